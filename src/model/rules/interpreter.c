#include "model/rules/interpreter.h"

#include "model/expr_formula.h"

static sd_walker *start_walk(sd_rules_world *world, const sd_word *state, const sd_word *next) {
    sd_walker *walker = &world->walker;
    sd_eval_reset(&walker->eval);
    walker->eval.scope = &world->rules->scope;
    walker->state = state;
    walker->next = next;
    return walker;
}

/* What one operation wants of each legal binding. */
typedef struct errand {
    sd_rules_world *world;
    sd_action action;
    sd_actions *actions;
    sd_steps *steps;
    double *weight;
    bool wants_costs, is_done;
} errand;

static sd_status add_step(sd_walker *walker, const sd_visit *visit, sd_term when) {
    const errand *self = visit->context;
    sd_word *next;
    sd_value amount;
    SD_TRY(sd_walk_writes(walker, visit));
    SD_TRY(sd_steps_add(&self->world->base, self->steps,
                        (sd_step){self->action, .probability = visit->probability.real}, &next));
    sd_walk_apply_writes(walker, next);
    walker->next = next;
    if (self->wants_costs) SD_TRY(sd_walk_amount(walker, visit->rule->cost, "cost", &amount));
    else SD_TRY(sd_walk_reward(walker, visit, &amount));
    sd_step *step = &self->steps->list.items[self->steps->list.count - 1];
    *(self->wants_costs ? &step->cost : &step->reward) = amount.real;
    return sd_tick(walker->eval.run, self->world->base.words / 8);
}

static sd_status add_steps(sd_walker *walker, const sd_rule *rule, errand *self) {
    size_t first = self->steps->list.count;
    SD_TRY(sd_walk_outcomes(walker, (sd_visit){add_step, self, rule}));
    return sd_walk_check_total(walker, rule, sd_value_real(sd_rules_normalise(self->steps, first)));
}

static sd_status list_binding(sd_walker *walker, const sd_visit *visit, sd_term when) {
    errand *self = visit->context;
    sd_label label;
    bool is_repeated;
    SD_TRY(sd_walk_label(walker, visit->rule, &label));
    SD_TRY(sd_rules_number_label(self->world, label, &self->action));
    SD_TRY(sd_rules_note_listed(self->world, self->action, &is_repeated));
    if (is_repeated)
        return sd_invalid(walker->eval.run, visit->rule->own.at,
                          "two legal actions have one label");
    if (self->steps) return add_steps(walker, visit->rule, self);
    return SD_PUSH(walker->eval.run, *self->actions, self->action);
}

static sd_status list_all(sd_walker *walker, errand *self) {
    const sd_rules *rules = walker->rules;
    sd_value has_ended = sd_value_bool(false);
    if (rules->terminal) SD_TRY(sd_eval_test(&walker->eval, rules->terminal, &has_ended));
    self->world->list_count++;
    for (size_t i = 0; !has_ended.integer && i < rules->rules.count; i++)
        SD_TRY(sd_walk_bindings(walker, (sd_visit){list_binding, self, &rules->rules.items[i]}));
    return SD_OK;
}

sd_status sd_interpret_list(sd_rules_world *world, const sd_word *state, sd_actions *actions,
                            sd_steps *steps) {
    errand self = {world, .actions = actions, .steps = steps, .wants_costs = true};
    return sd_blame_state(&world->base, state, list_all(start_walk(world, state, NULL), &self));
}

static sd_status has_label(sd_walker *walker, const sd_visit *visit, bool *is_wanted) {
    errand *self = visit->context;
    sd_label label;
    if (!self->is_done) SD_TRY(sd_walk_label(walker, visit->rule, &label));
    *is_wanted = !self->is_done &&
                 strcmp(label.text, sd_rules_label(&self->world->base, self->action).text) == 0;
    return SD_OK;
}

static sd_status serve_binding(sd_walker *walker, const sd_visit *visit, sd_term when) {
    errand *self = visit->context;
    self->is_done = true;
    if (self->steps) return add_steps(walker, visit->rule, self);
    sd_value weight;
    SD_TRY(sd_walk_amount(walker, visit->rule->weight, "weight", &weight));
    *self->weight = weight.real;
    return SD_OK;
}

/* Finds the legal binding that has the errand's label, and serves it. */
static sd_status serve(errand self, const sd_word *state) {
    sd_world *base = &self.world->base;
    sd_walker *walker = start_walk(self.world, state, NULL);
    const char *label = sd_rules_label(base, self.action).text;
    for (size_t i = 0; i < walker->rules->rules.count && !self.is_done; i++) {
        const sd_rule *rule = &walker->rules->rules.items[i];
        SD_TRY(sd_tick(base->run, 1));
        if (strncmp(label, rule->name, strlen(rule->name)) != 0) continue;
        sd_visit visit = {serve_binding, &self, rule, .wants = has_label};
        SD_TRY(sd_blame_state(base, state, sd_walk_bindings(walker, visit)));
    }
    return self.is_done ? SD_OK
                        : sd_fail(base->run->error, SD_INTERNAL, NULL,
                                  "the action %.80s is not legal here", label);
}

sd_status sd_interpret_outcomes(sd_rules_world *world, const sd_word *state, sd_action action,
                                sd_steps *steps) {
    return serve((errand){world, action, .steps = steps}, state);
}

sd_status sd_interpret_weight(sd_rules_world *world, const sd_word *state, sd_action action,
                              double *weight) {
    return serve((errand){world, action, .weight = weight}, state);
}

typedef struct dial {
    const sd_odometer *odometer;
    uint64_t setting;
} dial;

static sd_value read_dial(sd_eval *eval, void *context, uint32_t clause, sd_value length) {
    const dial *self = context;
    return sd_value_int((int64_t)sd_odometer_read(self->odometer, clause, self->setting));
}

static sd_status number_binding(sd_walker *walker, const sd_visit *visit, sd_term when) {
    errand *self = visit->context;
    sd_label label;
    self->is_done = true;
    SD_TRY(sd_walk_label(walker, visit->rule, &label));
    return sd_rules_number_label(self->world, label, &self->action);
}

sd_status sd_interpret_setting(sd_rules_world *world, const sd_rolled_code *rolled,
                               uint64_t setting, const sd_word *state, sd_action *action) {
    errand self = {world};
    sd_visit visit = {number_binding, &self, rolled->rule, .position = read_dial,
                      .positions = &(dial){&rolled->loops.odometer, setting}};
    SD_TRY(sd_walk_bindings(start_walk(world, state, NULL), visit));
    *action = self.action;
    return self.is_done
               ? SD_OK
               : sd_fail(world->base.run->error, SD_INTERNAL, NULL, "an illegal action was listed");
}

sd_status sd_interpret_value(sd_rules_world *world, const sd_compiled *compiled,
                             const sd_word *state, const sd_word *next, sd_value *value) {
    sd_eval *eval = &start_walk(world, state, next)->eval;
    return sd_blame_state(&world->base, state, compiled->evaluate(eval, compiled->expr, value));
}
