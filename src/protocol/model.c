#include "protocol/model.h"

#include "core/suggest.h"
#include "protocol/check.h"
#include "protocol/value.h"

#include <string.h>

static const sd_field type_field[] = {{"type", &sd_string, .required = true}, {0}};

sd_status sd_model_identify(sd_run *run, const json_t *json, const sd_path *at,
                            const sd_model_type **type) {
    if (!json_is_object(json)) return sd_expected(run, json, "a model: an object with a type", at);
    const char *name = json_string_value(sd_get(json, "type"));
    for (size_t i = 0; name && (*type = sd_model_type_at(i)); i++)
        if (strcmp((*type)->name, name) == 0) return SD_OK;
    if (!name && sd_get(json, "model"))
        return sd_invalid(run, SD_KEY(at, "model"), "expected the model alone, not a request");

    if (name)
        sd_error_set(run->error, SD_INVALID, SD_KEY(at, "type"), "unknown model type \"%.80s\"",
                     name);
    else sd_error_set(run->error, SD_INVALID, SD_KEY(at, "type"), "a model needs a \"type\"");
    sd_suggestion suggestion = {.typed = name ? name : ""};
    for (size_t i = 0; (*type = sd_model_type_at(i)); i++)
        sd_suggest_offer(&suggestion, (*type)->name);
    sd_suggest_append(&suggestion, run->error);
    for (size_t i = 0; !suggestion.best && (*type = sd_model_type_at(i)); i++)
        sd_error_append(run->error, "%s %s", i ? "" : "; expected one of:", (*type)->name);
    return SD_INVALID;
}

sd_status sd_model_read(sd_reader *reader, const json_t *json, const sd_path *at, sd_model *model) {
    SD_TRY(sd_check_fields(reader, json, type_field, model->type->fields, at));
    return model->type->read(reader, json, at, &model->data);
}

sd_status sd_model_compile(sd_run *run, sd_model *model) {
    return model->type->compile ? model->type->compile(run, model->data) : SD_OK;
}
