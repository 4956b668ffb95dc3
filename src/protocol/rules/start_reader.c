#include "protocol/rules/start_reader.h"

#include "model/rules/walk.h"
#include "protocol/check.h"
#include "protocol/rules/scope_reader.h"
#include "protocol/value.h"

static const sd_field uniform_fields[] = {{"uniform", SD_SIZED(&sd_number, 2, 2), .required = true},
                                          {0}};

static sd_status read_uniform(sd_reader *reader, const sd_scope *scope, const sd_variable *variable,
                              const json_t *json, const sd_path *at, sd_start *start) {
    SD_TRY(sd_check_fields(reader, json, uniform_fields, NULL, at));
    const json_t *bounds = sd_get(json, "uniform");
    at = SD_KEY(at, "uniform");
    if (variable->values)
        return sd_invalid(reader->run, at,
                          "a variable with \"values\" cannot be drawn from an interval");
    sd_variable one = *variable;
    one.rank = 0;
    one.cell_count = 1;
    start->kind = SD_START_UNIFORM;
    SD_TRY(sd_read_cells(reader->run, scope, &one, json_array_get(bounds, 0), SD_INDEX(at, 0),
                         false, &start->low, NULL));
    SD_TRY(sd_read_cells(reader->run, scope, &one, json_array_get(bounds, 1), SD_INDEX(at, 1),
                         false, &start->high, NULL));
    bool is_reversed = variable->sort == SD_SORT_REAL
                           ? sd_real_of_bits(start->low) > sd_real_of_bits(start->high)
                           : start->low > start->high;
    return is_reversed ? sd_invalid(reader->run, at, "the lower bound must come first") : SD_OK;
}

/* The first of a variable's cells that is not marked, or its count. */
static uint32_t first_missing(const sd_variable *variable, const bool *given) {
    uint32_t offset = 0;
    while (offset < variable->cell_count && given[variable->first_cell + offset]) offset++;
    return offset;
}

/* Fills `count` cells, which have `depth` indices in common. */
static sd_status fill_cells(sd_eval *eval, const sd_node *node, const sd_variable *variable,
                            sd_value value, uint32_t depth, int64_t *cells, uint32_t count) {
    if (sd_value_is_scalar(value) || depth == variable->rank) {
        SD_TRY(sd_convert_to_cell(eval, node, variable, &value));
        int64_t cell = value.integer;
        for (uint32_t i = 0; i < count; i++) cells[i] = cell;
        if (sd_variable_holds(variable, cell)) return sd_tick(eval->run, count);
        sd_status status = sd_eval_refuse(eval, node, "%.60s cannot be ", variable->name);
        sd_explain_cell(eval->run->error, eval->scope, variable, cell);
        return status;
    }
    sd_value length, item;
    SD_TRY(sd_eval_length(eval, node, value, &length));
    if (length.integer != variable->shape[depth])
        return sd_eval_refuse(eval, node, "expected %u items, as the shape of %.60s says, got %lld",
                              variable->shape[depth], variable->name, (long long)length.integer);
    for (uint32_t i = 0; i < variable->shape[depth]; i++) {
        uint32_t part = count / variable->shape[depth];
        SD_TRY(sd_eval_index(eval, node, value, sd_value_int(i), &item));
        SD_TRY(fill_cells(eval, node, variable, item, depth + 1, cells + i * part, part));
    }
    return SD_OK;
}

/* A string is a constant expression, unless it may be meant as one of the variable's values. */
static bool is_expression(const sd_scope *scope, const sd_variable *variable, const json_t *init) {
    if (!json_is_string(init)) return false;
    if (variable->sort <= SD_SORT_REAL) return true;
    return variable->rank > 0 && json_string_value(init)[0] == '[' &&
           !sd_variable_holds(variable, sd_scope_find_symbol(scope, sd_label_of(init)));
}

static sd_status compute_init(sd_run *run, sd_rules *rules, const sd_variable *variable,
                              const json_t *init, const sd_path *at) {
    const sd_expr *expr;
    sd_eval eval = {run};
    sd_value value;
    SD_TRY(sd_read_expr(run, &rules->scope, init, 0, at, &expr));
    SD_TRY(sd_eval_value(&eval, expr, &value));
    return fill_cells(&eval, expr->root, variable, value, 0,
                      rules->start_cells + variable->first_cell, variable->cell_count);
}

static sd_status read_init(sd_reader *reader, sd_rules *rules, const sd_variable *variable,
                           const json_t *init, bool *given) {
    const sd_path *at = SD_KEY(variable->at, "init");
    int64_t *cells = rules->start_cells + variable->first_cell;
    int64_t any = variable->sort != SD_SORT_REAL
                      ? variable->range.low
                      : sd_bits_of_real(fmin(fmax(0, variable->real_low), variable->real_high));
    for (uint32_t i = 0; i < variable->cell_count; i++) cells[i] = any;
    sd_start *start = &rules->starts[variable->index];
    if (!init) start->kind = SD_START_MISSING;
    if (!init) return SD_OK;
    if (is_expression(&rules->scope, variable, init))
        return compute_init(reader->run, rules, variable, init, at);
    if (json_is_object(init)) return read_uniform(reader, &rules->scope, variable, init, at, start);
    SD_TRY(sd_read_cells(reader->run, &rules->scope, variable, init, at, false, cells,
                         given + variable->first_cell));
    uint32_t missing = first_missing(variable, given);
    if (missing == variable->cell_count) return SD_OK;
    return sd_invalid(reader->run, at, "%s needs a value, not null",
                      sd_variable_cell_name(variable, missing).text);
}

sd_status sd_read_starts(sd_reader *reader, const json_t *variables, const sd_path *at,
                         sd_rules *rules) {
    const sd_scope *scope = &rules->scope;
    if (scope->cell_count > SD_MAX_STATE_CELLS)
        return sd_invalid(reader->run, at, "a state may have %u cells, not %u", SD_MAX_STATE_CELLS,
                          scope->cell_count);
    bool *given;
    SD_TRY(SD_ALLOC(reader->run, given, scope->cell_count));
    SD_TRY(SD_ALLOC(reader->run, rules->start_cells, scope->cell_count));
    SD_TRY(SD_ALLOC(reader->run, rules->starts, scope->variables.count));
    for (size_t i = 0; i < scope->variables.count; i++) {
        const sd_variable *variable = scope->variables.items[i];
        SD_TRY(read_init(reader, rules, variable, sd_get(sd_get(variables, variable->name), "init"),
                         given));
    }
    return SD_OK;
}

/* What the JSON leaves out is the variable's `init`; where that is random, it is what was drawn
 * into `state`. */
static sd_status fill_state(sd_world *world, const json_t *json, const sd_path *at, bool *given,
                            sd_word *state) {
    const sd_rules *rules = sd_rules_of(world);
    int64_t *cells = sd_rules_cells(world);
    SD_TRY(sd_read_assignment(world->run, &rules->scope, json, at, false, cells, given));
    for (size_t v = 0; v < rules->scope.variables.count; v++) {
        const sd_variable *variable = rules->scope.variables.items[v];
        sd_start_kind kind = rules->starts[v].kind;
        for (uint32_t i = 0, cell = variable->first_cell; i < variable->cell_count; i++, cell++) {
            if (given[cell]) continue;
            cells[cell] = kind == SD_START_UNIFORM
                              ? sd_layout_unpack_cell(&rules->layout.packings[v], i, state)
                              : rules->start_cells[cell];
            if (kind != SD_START_FIXED &&
                (!world->ops->initial || !sd_variable_holds(variable, cells[cell])))
                return sd_invalid(world->run, at,
                                  "%s needs a value here, as it has no fixed \"init\"",
                                  sd_variable_cell_name(variable, i).text);
        }
    }
    sd_layout_pack(&rules->layout, cells, state);
    return sd_tick(world->run, rules->scope.cell_count);
}

sd_status sd_read_rules_state(sd_world *world, const json_t *json, const sd_path *at,
                              sd_word *state) {
    bool *given = NULL;
    SD_TRY(SD_RESIZE(world->run, given, sd_rules_of(world)->scope.cell_count + 1));
    sd_status status = fill_state(world, json, at, given, state);
    sd_block_free(given);
    return status;
}
