/* protocol/model.h: a model's JSON to its data, whatever its type. */
#pragma once
#include "protocol/registry.h"

/* Finds the type that `json` names. */
sd_status sd_model_identify(sd_run *run, const json_t *json, const sd_path *at,
                            const sd_model_type **type);
/* Checks and reads a model whose `type` is set. It is then ready to compile. */
sd_status sd_model_read(sd_reader *reader, const json_t *json, const sd_path *at, sd_model *model);
sd_status sd_model_compile(sd_run *run, sd_model *model);
