#include "protocol/stored.h"

#include "protocol/model.h"

#include <stdlib.h>

static sd_status read_text(sd_run *run, sd_text text, const sd_path *at, sd_model *model) {
    sd_reader reader;
    const json_t *json;
    sd_status status = sd_reader_open(&reader, run, text, &json);
    if (status == SD_OK) status = sd_model_identify(run, json, at, &model->type);
    if (status == SD_OK) status = sd_model_read(&reader, json, at, model);
    sd_reader_release(&reader);
    return status;
}

/* A model serves without its index, so running out of time or memory here is no failure. */
static sd_status add_index(sd_run *run, int64_t index_time, sd_model *model) {
    sd_run indexing;
    sd_run_fork(run, &indexing);
    int64_t now = sd_clock_now();
    if (index_time < indexing.deadline - now) indexing.deadline = now + index_time;
    sd_status status = model->type->index(&indexing, model->data);
    if (status == SD_OK && !sd_arena_adopt(&run->arena, &indexing.arena))
        return sd_run_stop(run, SD_STOP_MEMORY);
    bool gave_up = status == SD_STOPPED && indexing.stopped != SD_STOP_CANCELLED;
    return sd_run_join(&indexing, gave_up ? SD_OK : status);
}

static sd_status build(sd_run *run, sd_text text, int64_t index_time, sd_model *model) {
    SD_TRY(read_text(run, text, NULL, model));
    SD_TRY(sd_model_compile(run, model));
    if (sd_field_find(model->type->fields, "constants")) {
        model->source.length = text.length;
        SD_TRY(sd_copy_text(run, text.bytes, text.length, &model->source.bytes));
    }
    if (index_time > 0 && model->type->index) SD_TRY(add_index(run, index_time, model));
    return sd_arena_adopt(&model->arena, &run->arena) ? SD_OK : sd_run_stop(run, SD_STOP_MEMORY);
}

sd_status sd_model_load(sd_run *run, sd_text text, int64_t index_time, sd_model **model) {
    sd_model *loaded = malloc(sizeof *loaded);
    if (!loaded) return sd_run_stop(run, SD_STOP_MEMORY);
    *loaded = (sd_model){.is_stored = true, .arena = {.budget = &sd_process_budget}};
    sd_run building;
    sd_run_fork(run, &building);
    sd_status status = sd_run_join(&building, build(&building, text, index_time, loaded));
    if (status == SD_OK) *model = loaded;
    else sd_model_free(loaded);
    return status;
}

void sd_model_free(sd_model *model) {
    sd_arena_release(&model->arena);
    free(model);
}

void sd_model_describe(const sd_model *model, sd_writer *out) {
    sd_write_string(sd_key(out, "type"), model->type->name);
    sd_begin_array(sd_key(out, "kinds"));
    const sd_kind *kind;
    for (size_t i = 0; (kind = sd_kind_at(i)); i++)
        if (sd_kind_takes(kind, model->type)) sd_write_string(out, kind->name);
    sd_end_array(out);
    if (model->type->describe) model->type->describe(model->data, out);
}
