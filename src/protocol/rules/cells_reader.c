/* The values of variables: a start, a pinned assignment, a hint. */
#include "core/suggest.h"
#include "expr/eval.h"
#include "protocol/check.h"
#include "protocol/rules/scope_reader.h"
#include "protocol/value.h"

typedef struct target {
    sd_run *run;
    const sd_scope *scope;
    const sd_variable *variable;
    bool any_value;
    int64_t *cells;
    bool *given;
} target;

static sd_status refuse_cell(const target *self, const json_t *json, const sd_path *at,
                             int64_t cell) {
    sd_status status = sd_invalid(self->run, at, "%.60s cannot be ", self->variable->name);
    if (json_is_string(json))
        sd_explain_string(self->run->error, self->scope, self->variable, json_string_value(json));
    else sd_explain_cell(self->run->error, self->scope, self->variable, cell);
    return status;
}

static sd_status read_cell(const target *self, const json_t *json, const sd_path *at,
                           int64_t *cell) {
    sd_sort sort = self->variable->sort;
    bool takes_strings = sort == SD_SORT_SYMBOL || sort == SD_SORT_LABEL;
    if (json_is_string(json) && takes_strings) {
        *cell = sd_scope_find_symbol(self->scope, sd_label_of(json));
        if (*cell < 0) return refuse_cell(self, json, at, 0);
    } else if (sort == SD_SORT_REAL && json_is_number(json)) {
        *cell = sd_bits_of_real(json_number_value(json) + 0.0);
    } else if (sort <= SD_SORT_INT && json_is_boolean(json)) {
        *cell = json_is_true(json);
    } else if (sd_is_int(json) &&
               (sort <= SD_SORT_INT || (sort == SD_SORT_LABEL && sd_int(json) < SD_FIRST_SYMBOL))) {
        *cell = sd_int(json);
    } else {
        return sd_expected(self->run, json, sort == SD_SORT_REAL ? "a number" : sd_sort_name(sort),
                           at);
    }
    if (self->any_value || sd_variable_holds(self->variable, *cell)) return SD_OK;
    return refuse_cell(self, json, at, *cell);
}

/* Reads the `count` cells from `first` on, which have `depth` indices in common. */
static sd_status read_part(const target *self, const json_t *json, const sd_path *at,
                           uint32_t depth, uint32_t first, uint32_t count) {
    if (json_is_null(json)) return SD_OK;
    if (!json_is_array(json) || depth == self->variable->rank) {
        int64_t cell = 0;
        SD_TRY(read_cell(self, json, at, &cell));
        for (uint32_t i = first; i < first + count; i++) {
            SD_TRY(sd_tick(self->run, 1));
            self->cells[i] = cell;
            if (self->given) self->given[i] = true;
        }
        return SD_OK;
    }
    uint32_t length = self->variable->shape[depth];
    if (json_array_size(json) != length)
        return sd_invalid(self->run, at, "expected %u items, as the shape of %.60s says, got %zu",
                          length, self->variable->name, json_array_size(json));
    for (uint32_t i = 0; i < length; i++)
        SD_TRY(read_part(self, json_array_get(json, i), SD_INDEX(at, i), depth + 1,
                         first + i * (count / length), count / length));
    return SD_OK;
}

sd_status sd_read_cells(sd_run *run, const sd_scope *scope, const sd_variable *variable,
                        const json_t *json, const sd_path *at, bool any_value, int64_t *cells,
                        bool *given) {
    target self = {run, scope, variable, any_value, cells, given};
    return read_part(&self, json, at, 0, 0, variable->cell_count);
}

static sd_status refuse_variable(sd_run *run, const sd_scope *scope, const char *name,
                                 const sd_path *at) {
    sd_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < scope->variables.count && sd_tick(run, 8) == SD_OK; i++)
        sd_suggest_offer(&suggestion, scope->variables.items[i]->name);
    sd_status status = sd_invalid(run, at, "unknown variable \"%.60s\"", name);
    sd_suggest_append(&suggestion, run->error);
    return status;
}

sd_status sd_read_assignment(sd_run *run, const sd_scope *scope, const json_t *json,
                             const sd_path *at, bool any_value, int64_t *cells, bool *given) {
    if (!json_is_object(json))
        return sd_expected(run, json, "an object of variables and their values", at);
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)json, name, value) {
        const sd_variable *variable = sd_scope_find_variable(scope, name);
        if (!variable) return refuse_variable(run, scope, name, SD_KEY(at, name));
        uint32_t first = variable->first_cell;
        SD_TRY(sd_read_cells(run, scope, variable, value, SD_KEY(at, name), any_value,
                             cells + first, given ? given + first : NULL));
    }
    return SD_OK;
}
