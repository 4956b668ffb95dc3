/* The `rules` model type. */
#include "model/rules/walk.h"
#include "protocol/check.h"
#include "protocol/registry.h"
#include "protocol/rules/scope_reader.h"
#include "protocol/value.h"

enum { READS_STATE = SD_READS_VARIABLES, READS_BOTH = SD_READS_VARIABLES | SD_READS_NEXT };

static const sd_type settings_type = {SD_FORM_MAP, .items = &sd_expression_type};
static const sd_type set_type = {SD_FORM_EITHER, .name = "set",
                                 .options = SD_OPTIONS(&settings_type, SD_ARRAY(&settings_type))};

// clang-format off
#define EFFECT_FIELDS \
    {"for", &sd_for_type, \
     "Makes one for each binding of these clauses, which may read the state."}, \
    {"if", &sd_expression_type, "It applies only where this holds."}, \
    {"let", SD_MAP(&sd_expression_type), "Named expressions, each evaluated at its first use."}, \
    {"set", &set_type, \
     "New values, all computed from the old state. A key is a variable or a part of one, and " \
     "may end in `for` clauses. In an array of objects the later object wins."}, \
    {"reward", &sd_expression_type, \
     "For `mdp` and `rl`; it may read `next`. An outcome's is added to its action's."}
// clang-format on

static const sd_type outcome_type = {
    SD_FORM_OBJECT, .name = "outcome",
    .fields =
        SD_FIELDS({"p", &sd_expression_type, "Its probability.", .required = true}, EFFECT_FIELDS)};

static const sd_type action_type = {
    SD_FORM_OBJECT, .name = "action",
    .fields = SD_FIELDS(
        {"name", &sd_string,
         "Its label, to which the values of its `for` names are added: `pour(0,1)`.",
         .required = true},
        EFFECT_FIELDS, {"cost", &sd_expression_type, "For `search`; it may read `next`.", "1"},
        {"weight", &sd_expression_type, "In a game, how likely a random opponent is to play it.",
         "1"},
        {"outcomes", SD_SIZED(&outcome_type, 1, INT32_MAX),
         "Chance: one of these follows the action's own `set`."})};

static const sd_field fields[] = {
    {"constants", &sd_constants_type,
     "Values that expressions may name, and a request may replace."},
    {"define", &sd_define_type, "Named expressions and functions."},
    {"state", SD_MAP(&sd_state_variable_type), "The variables, by name.", .required = true},
    {"actions", SD_ARRAY(&action_type), "What can be done, in the order in which it is tried.",
     .required = true},
    {"terminal", &sd_expression_type, "Play ends where this holds, or where no action is legal."},
    {"player", &sd_expression_type, "In a game, whose turn it is, from 0."},
    {"utility", SD_EITHER(&sd_expression_type, SD_SIZED(&sd_expression_type, 1, SD_MAX_PLAYERS)),
     "What an ended game is worth: to player 0, whom all others oppose, or to each player."},
    {0},
};

static sd_status read_field(sd_run *run, sd_scope *scope, const json_t *json, const char *name,
                            unsigned may_read, const sd_path *at, const sd_expr **expr) {
    return sd_read_expr(run, scope, sd_get(json, name), may_read, SD_KEY(at, name), expr);
}

static sd_status read_lets(sd_run *run, sd_scope *scope, const json_t *lets, const sd_path *at,
                           sd_effect *effect) {
    const char *name, *source;
    json_t *json;
    json_object_foreach((json_t *)lets, name, json) {
        sd_definition *let;
        if (json_is_null(json)) continue;
        SD_TRY(sd_expression_source(run, json, &source));
        SD_TRY(sd_declare_let(run, scope, name, source, SD_KEY(at, name), &let));
        SD_TRY(SD_PUSH(run, effect->lets, let));
    }
    for (size_t i = 0; i < effect->lets.count; i++)
        effect->lets.items[i]->sees_locals = scope->locals.count;
    for (size_t i = 0; i < effect->lets.count; i++)
        SD_TRY(sd_parse_definition(run, scope, effect->lets.items[i]));
    return SD_OK;
}

static sd_status read_layer(sd_run *run, sd_scope *scope, const json_t *settings, uint32_t layer,
                            const sd_path *at, sd_effect *effect) {
    const char *key;
    json_t *json;
    json_object_foreach((json_t *)settings, key, json) {
        if (json_is_null(json)) continue;
        size_t outer_locals = scope->locals.count;
        sd_setting setting = {.layer = layer};
        SD_TRY(sd_parse_target(run, scope, key, SD_KEY(at, key), &setting.target, &setting.loops));
        SD_TRY(sd_read_expr(run, scope, json, READS_STATE, SD_KEY(at, key), &setting.value));
        SD_TRY(SD_PUSH(run, effect->settings, setting));
        scope->locals.count = outer_locals;
    }
    return SD_OK;
}

/* Leaves the effect's names among the locals. */
static sd_status read_effect(sd_run *run, sd_scope *scope, const json_t *json, const sd_path *at,
                             sd_effect *effect) {
    SD_TRY(sd_copy_path(run, at, &effect->at));
    SD_TRY(sd_read_for(run, scope, sd_get(json, "for"), SD_KEY(at, "for"), &effect->loops));
    SD_TRY(read_lets(run, scope, sd_get(json, "let"), SD_KEY(at, "let"), effect));
    SD_TRY(read_field(run, scope, json, "if", READS_STATE, at, &effect->guard));
    SD_TRY(read_field(run, scope, json, "p", READS_STATE, at, &effect->probability));
    const json_t *set = sd_get(json, "set");
    const sd_path *set_at = SD_KEY(at, "set");
    if (json_is_object(set)) SD_TRY(read_layer(run, scope, set, 0, set_at, effect));
    for (uint32_t i = 0; i < json_array_size(set); i++)
        SD_TRY(read_layer(run, scope, json_array_get(set, i), i, SD_INDEX(set_at, i), effect));
    return read_field(run, scope, json, "reward", READS_BOTH, at, &effect->reward);
}

static sd_status read_rule(sd_run *run, sd_scope *scope, const json_t *json, const sd_path *at,
                           sd_rule *rule) {
    sd_label name = sd_label_of(sd_get(json, "name"));
    if (name.number == 0) return sd_invalid(run, SD_KEY(at, "name"), "an action needs a name");
    SD_TRY(sd_copy_text(run, name.text, (size_t)name.number, &rule->name));
    SD_TRY(read_effect(run, scope, json, at, &rule->own));
    SD_TRY(read_field(run, scope, json, "cost", READS_BOTH, at, &rule->cost));
    SD_TRY(read_field(run, scope, json, "weight", READS_STATE, at, &rule->weight));
    const json_t *outcomes = sd_get(json, "outcomes");
    size_t own_locals = scope->locals.count;
    for (size_t i = 0; i < json_array_size(outcomes); i++) {
        sd_effect outcome = {0};
        SD_TRY(read_effect(run, scope, json_array_get(outcomes, i),
                           SD_INDEX(SD_KEY(at, "outcomes"), i), &outcome));
        SD_TRY(SD_PUSH(run, rule->outcomes, outcome));
        scope->locals.count = own_locals;
    }
    scope->locals.count = 0;
    return SD_OK;
}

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

static sd_status read_starts(sd_reader *reader, const json_t *variables, const sd_path *at,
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

static sd_status read_utilities(sd_run *run, const json_t *json, const sd_path *at,
                                sd_rules *rules) {
    bool is_list = json_is_array(json);
    for (size_t i = 0; i < (is_list ? json_array_size(json) : json != NULL); i++) {
        sd_compiled utility = {0};
        SD_TRY(sd_read_expr(run, &rules->scope, is_list ? json_array_get(json, i) : json,
                            READS_STATE, is_list ? SD_INDEX(at, i) : at, &utility.expr));
        SD_TRY(SD_PUSH(run, rules->utilities, utility));
    }
    return SD_OK;
}

static sd_status read_model(sd_reader *reader, const json_t *json, const sd_path *at, void **data) {
    sd_run *run = reader->run;
    sd_rules *rules;
    SD_TRY(SD_ALLOC(run, rules, 1));
    *data = rules;
    sd_scope *scope = &rules->scope;
    sd_scope_init(scope, NULL);
    SD_TRY(sd_read_scope(reader, json, "state", at, scope));
    SD_TRY(read_starts(reader, sd_get(json, "state"), SD_KEY(at, "state"), rules));
    const json_t *actions = sd_get(json, "actions");
    for (size_t i = 0; i < json_array_size(actions); i++) {
        sd_rule rule = {0};
        SD_TRY(read_rule(run, scope, json_array_get(actions, i), SD_INDEX(SD_KEY(at, "actions"), i),
                         &rule));
        SD_TRY(SD_PUSH(run, rules->rules, rule));
    }
    SD_TRY(read_field(run, scope, json, "terminal", READS_STATE, at, &rules->terminal));
    SD_TRY(read_field(run, scope, json, "player", READS_STATE, at, &rules->player.expr));
    return read_utilities(run, sd_get(json, "utility"), SD_KEY(at, "utility"), rules);
}

static sd_status compile(sd_run *run, void *data) { return sd_rules_compile(run, data); }

static void describe(const void *data, sd_writer *out) { sd_rules_describe(data, out); }

static sd_status open_world(sd_run *run, const void *data, sd_world **world) {
    return sd_rules_open(run, data, world);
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

static sd_status read_state(sd_world *world, const json_t *json, const sd_path *at,
                            sd_word *state) {
    bool *given = NULL;
    SD_TRY(SD_RESIZE(world->run, given, sd_rules_of(world)->scope.cell_count + 1));
    sd_status status = fill_state(world, json, at, given, state);
    sd_block_free(given);
    return status;
}

const sd_model_type sd_rules_type = {
    .name = "rules",
    .help = "Any world, given by its variables and its actions, without listing its states.",
    .fields = fields,
    .read = read_model,
    .compile = compile,
    .describe = describe,
    .open = open_world,
    .read_state = read_state,
};
