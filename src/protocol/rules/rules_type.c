/* The `rules` model type. */
#include "protocol/check.h"
#include "protocol/registry.h"
#include "protocol/rules/scope_reader.h"
#include "protocol/rules/start_reader.h"
#include "protocol/value.h"
#include "search/domain.h"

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
    SD_TRY(sd_read_starts(reader, sd_get(json, "state"), SD_KEY(at, "state"), rules));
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

const sd_model_type sd_rules_type = {
    .name = "rules",
    .help = "Any world, given by its variables and its actions, without listing its states.",
    .fields = fields,
    .kinds = SD_KINDS(&sd_search_kind, &sd_game_kind, &sd_mdp_kind, &sd_rl_kind),
    .domain = &(const sd_search_domain){.goals_are_expressions = true},
    .read = read_model,
    .compile = compile,
    .describe = describe,
    .open = open_world,
    .read_state = sd_read_rules_state,
};
