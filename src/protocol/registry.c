#include "protocol/registry.h"

#include "protocol/value.h"

#include <assert.h>
#include <string.h>

static const sd_kind *const kinds[] = {&sd_search_kind, &sd_csp_kind, &sd_game_kind, &sd_mdp_kind,
                                       &sd_rl_kind};

#define TYPE_OF(name) &sd_##name##_type,
static const sd_model_type *const models[] = {SD_EACH_MODEL(TYPE_OF)};

const sd_kind *sd_kind_at(size_t index) { return index < SD_COUNT(kinds) ? kinds[index] : NULL; }

const sd_kind *sd_kind_find(const char *name) {
    const sd_kind *kind;
    for (size_t i = 0; (kind = sd_kind_at(i)); i++)
        if (strcmp(kind->name, name) == 0) break;
    return kind;
}

const sd_model_type *sd_model_type_at(size_t index) {
    return index < SD_COUNT(models) ? models[index] : NULL;
}

bool sd_kind_takes(const sd_kind *kind, const sd_model_type *type) {
    for (const sd_kind *const *taker = type->kinds; *taker; taker++)
        if (*taker == kind) return true;
    return false;
}

bool sd_algorithm_takes(const sd_algorithm *algorithm, const sd_model_type *type) {
    for (const char *const *name = algorithm->models; name && *name; name++)
        if (strcmp(*name, type->name) == 0) return true;
    return !algorithm->models;
}

bool sd_request_lists(const json_t *request, const char *list, const char *name) {
    const json_t *names = sd_get(request, list), *item;
    for (size_t i = 0; (item = json_array_get(names, i)); i++)
        if (strcmp(json_string_value(item), name) == 0) return true;
    return false;
}

bool sd_wants(const sd_call *call, const char *name) {
    if (sd_field_find(call->kind->result, name))
        return !sd_request_lists(call->request, "omit", name);
    assert(sd_field_find(call->kind->extras, name) || strcmp(name, "trace") == 0);
    return sd_request_lists(call->request, "include", name);
}

sd_writer *sd_result(sd_call *call, const char *name) {
    return sd_wants(call, name) ? sd_key(call->out, name) : NULL;
}
