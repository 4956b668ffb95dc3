#include "protocol/states.h"

#include "model/table.h"
#include "protocol/check.h"
#include "protocol/value.h"

#include <string.h>

static const sd_type *const pair_type = SD_STATE_PAIR(&sd_any);

static sd_status each_member(sd_reader *reader, const json_t *map, const sd_path *at,
                             sd_pair_fn *visit, void *context) {
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)map, name, value) {
        SD_TRY(sd_tick(reader->run, 4));
        if (json_is_null(value)) continue;
        json_t *key = json_string_nocheck(name);
        if (!key) return sd_run_stop(reader->run, SD_STOP_MEMORY);
        sd_status status = visit(context, key, SD_KEY(at, name), value, SD_KEY(at, name));
        json_decref(key);
        SD_TRY(status);
    }
    return SD_OK;
}

/* `keys` are the states of any items that are values alone; it may be NULL. */
static sd_status each_item(sd_reader *reader, const json_t *map, const sd_path *at,
                           const json_t *keys, sd_pair_fn *visit, void *context) {
    const sd_path keys_at = {.key = "states"};
    sd_rows rows = sd_rows_of(reader, map, at), states = sd_rows_of(reader, keys, &keys_at);
    bool is_parallel = false, has_state = true;
    while (sd_rows_next(&rows)) {
        const json_t *item = rows.item;
        bool is_pair = json_is_array(item) || json_is_object(item);
        if (rows.at.index == 0) is_parallel = keys && !is_pair;
        if (is_pair == is_parallel)
            return sd_expected(
                reader->run, item,
                is_parallel
                    ? "a value alone, like the first"
                    : "a [state, value] pair, or \"states\" in the request for values alone",
                &rows.at);
        if (is_parallel && !(has_state = sd_rows_next(&states))) break;
        if (is_parallel && !json_is_null(item))
            SD_TRY(visit(context, states.item, &states.at, item, &rows.at));
        if (is_pair && sd_cell(item, pair_type, 1))
            SD_TRY(visit(context, sd_cell(item, pair_type, 0),
                         SD_CELL(&rows.at, item, pair_type, 0), sd_cell(item, pair_type, 1),
                         SD_CELL(&rows.at, item, pair_type, 1)));
    }
    SD_TRY(rows.status);
    bool is_uneven = is_parallel && (!has_state || sd_rows_next(&states));
    SD_TRY(states.status);
    if (is_uneven) return sd_invalid(reader->run, at, "expected one value for each of \"states\"");
    return SD_OK;
}

sd_status sd_each_pair(sd_reader *reader, const json_t *map, const sd_path *at, sd_pair_fn *visit,
                       void *context) {
    return json_is_object(map) ? each_member(reader, map, at, visit, context)
                               : each_item(reader, map, at, NULL, visit, context);
}

typedef struct state_visit {
    const sd_model_type *type;
    sd_world *world;
    sd_word *initial, *state;
    sd_state_fn *visit;
    void *context;
} state_visit;

static sd_status visit_state(void *context, const json_t *key, const sd_path *key_at,
                             const json_t *value, const sd_path *value_at) {
    state_visit *self = context;
    memcpy(self->state, self->initial, self->world->words * sizeof *self->state);
    SD_TRY(self->type->read_state(self->world, key, key_at, self->state));
    return self->visit(self->context, self->state, value, value_at);
}

sd_status sd_each_state(sd_call *call, sd_world *world, const char *field, sd_state_fn *visit,
                        void *context) {
    state_visit self = {call->model->type, world, .visit = visit, .context = context};
    SD_TRY(SD_ALLOC(call->run, self.initial, world->words));
    SD_TRY(SD_ALLOC(call->run, self.state, world->words));
    sd_random random = sd_random_seed(call->run->seed, 0);
    if (world->ops->initial) SD_TRY(world->ops->initial(world, &random, self.initial));

    const json_t *map = sd_get(call->request, field);
    const sd_path at = {.key = field};
    if (json_is_object(map)) return each_member(call->reader, map, &at, visit_state, &self);
    return each_item(call->reader, map, &at, sd_get(call->request, "states"), visit_state, &self);
}

sd_status sd_check_state_spelling(sd_call *call, const sd_world *world, const sd_word *starts,
                                  size_t start_count) {
    const sd_table *table = sd_table_of(world);
    if (!table || call->model->is_stored) return SD_OK;
    return sd_table_check_spelling(call->run, table, starts, start_count,
                                   SD_KEY(SD_KEY(NULL, "model"), "transitions"));
}

sd_status sd_read_cell(sd_run *run, const json_t *json, uint32_t width, uint32_t height,
                       const sd_path *at, uint32_t *x, uint32_t *y) {
    const json_t *column = json_array_get(json, 0), *row = json_array_get(json, 1);
    if (json_object_size(json) == 2) column = sd_get(json, "x"), row = sd_get(json, "y");
    if (json_array_size(json) > 2 || !sd_is_int(column) || !sd_is_int(row))
        return sd_expected(run, json, "a cell: [x, y], two integers", at);
    long long across = sd_int(column), down = sd_int(row);
    if (across < 0 || across >= width || down < 0 || down >= height)
        return sd_invalid(run, at,
                          "the cell [%lld,%lld] is outside the grid, where x runs from 0 to %u and "
                          "y from 0 to %u, from the top left",
                          across, down, width - 1, height - 1);
    *x = (uint32_t)across;
    *y = (uint32_t)down;
    return SD_OK;
}

sd_status sd_read_formula(sd_call *call, sd_world *world, const json_t *json, sd_formula_use use,
                          const sd_path *at, const sd_formula **formula) {
    if (!world->ops->compile)
        return sd_invalid(call->run, at, "a %s model takes no expressions",
                          call->model->type->name);
    const char *source;
    SD_TRY(sd_expression_source(call->run, json, &source));
    SD_TRY(sd_copy_path(call->run, at, &at));
    return world->ops->compile(world, source, use, at, formula);
}
