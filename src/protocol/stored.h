/* protocol/stored.h: models that outlive a request. */
#pragma once
#include "protocol/registry.h"

/* Validates and compiles the model in `text`, within `run`'s limits (SD_STOPPED if they are
 * reached). If `index_time` is above 0 it also indexes, for at most that long. The model is charged
 * to the process budget, and is safe to share between threads. */
sd_status sd_model_load(sd_run *run, sd_text text, int64_t index_time, sd_model **model);
void sd_model_free(sd_model *model);
/* Writes the members `type`, `kinds` and the type's own. */
void sd_model_describe(const sd_model *model, sd_writer *out);
