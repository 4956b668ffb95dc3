#include "model/rules/ground.h"

enum {
    /* Limits on a rough count of instructions. */
    MAX_UNROLLED_SIZE = 400000,
    MAX_SIZE = 1500000,
    /* Shorter loops are always unrolled. */
    FEW_ACTIONS = 16,
    FEW_OUTCOMES = 128,
    FEW_CASES = 1000, /* of positions and values together, where names depend on the state */
    /* Unrolled code past this size leaves the processor's caches, and runs this much slower. */
    CACHED_SIZE = 100000,
    COST_OF_MISSING = 3,
    LONG_ACTION = 500, /* beside which the overhead of a rolled loop is small */
};

typedef struct grounder {
    sd_walker walker;
    sd_grounding *out;
    bool unrolls;
    sd_value total; /* of the action at hand */
} grounder;

typedef sd_status part_fn(sd_walker *walker, const sd_visit *visit, sd_value *value);

/* Grounds a part with a `fails` of its own, which takes the conditions around it for granted. */
static sd_status ground_part(sd_walker *walker, part_fn *walk, const sd_visit *visit,
                             sd_ground_part *part) {
    sd_eval *eval = &walker->eval;
    sd_value value = sd_value_real(1);
    bool is_alive;
    sd_branch branch = sd_eval_enter(eval);
    sd_eval_isolate(eval, false);
    sd_status status = walk(walker, visit, &value);
    part->fails = sd_eval_rejoin(eval, &branch);
    SD_TRY(sd_eval_leave(eval, &branch, status, &is_alive));
    part->value = sd_value_term(eval->terms, is_alive ? value : sd_value_real(1));
    return SD_OK;
}

static sd_status walk_cost(sd_walker *walker, const sd_visit *visit, sd_value *value) {
    return sd_walk_amount(walker, visit->rule->cost, "cost", value);
}

static sd_status walk_weight(sd_walker *walker, const sd_visit *visit, sd_value *value) {
    return sd_walk_amount(walker, visit->rule->weight, "weight", value);
}

static sd_status walk_transition(sd_walker *walker, const sd_visit *visit, sd_value *unused) {
    sd_ground_outcome *outcome = visit->context;
    SD_TRY(sd_walk_writes(walker, visit));
    SD_TRY(ground_part(walker, walk_cost, visit, &outcome->cost));
    return ground_part(walker, sd_walk_reward, visit, &outcome->reward);
}

static size_t size_of(const sd_grounding *out) {
    return out->terms.nodes.count + 12 * out->outcomes.count + 2 * out->writes.count;
}

static sd_status ground_outcome(sd_walker *walker, const sd_visit *visit, sd_term when) {
    grounder *self = (grounder *)walker;
    sd_grounding *out = self->out;
    sd_run *run = walker->eval.run;
    if (size_of(out) > (self->unrolls ? MAX_UNROLLED_SIZE : MAX_SIZE))
        return sd_run_stop(run, SD_STOP_MEMORY);
    sd_ground_outcome outcome = {when, sd_value_term(&out->terms, visit->probability),
                                 .first_write = (uint32_t)out->writes.count};
    sd_visit transition = *visit;
    sd_ground_part writes;
    transition.context = &outcome;
    SD_TRY(ground_part(walker, walk_transition, &transition, &writes));
    outcome.fails = writes.fails;
    for (; writes.fails != SD_TRUE && outcome.write_count < walker->writes.count;
         outcome.write_count++)
        SD_TRY(SD_PUSH(run, out->writes, walker->writes.items[outcome.write_count]));
    sd_value share;
    SD_TRY(sd_eval_select(&walker->eval, NULL, sd_truth_of(when), visit->probability,
                          sd_value_real(0), &share));
    self->total = sd_calc(&walker->eval, SD_OP_REAL_ADD, self->total, share);
    return SD_PUSH(run, out->outcomes, outcome);
}

static sd_status walk_bindings(sd_walker *walker, const sd_visit *visit, sd_value *unused) {
    return sd_walk_bindings(walker, *visit);
}

static sd_status ground_rolled(sd_walker *walker, sd_visit visit, const sd_odometer *outer,
                               sd_odometer **odometer, sd_term *fails) {
    sd_ground_part part;
    SD_TRY(SD_ALLOC(walker->eval.run, *odometer, 1));
    **odometer = sd_odometer_inside(outer);
    visit.position = sd_odometer_add_wheel;
    visit.positions = *odometer;
    SD_TRY(ground_part(walker, walk_bindings, &visit, &part));
    *fails = (*odometer)->is_unfit ? SD_TRUE : part.fails;
    return SD_OK;
}

static sd_status ground_effect(sd_walker *walker, sd_visit visit, sd_ground_action *action) {
    sd_grounding *out = ((grounder *)walker)->out;
    sd_odometer tried = sd_odometer_inside(action->odometer), *odometer;
    if (visit.outcome->loops.first)
        SD_TRY(sd_odometer_try(&walker->eval, &(sd_rolled_names){&visit.outcome->loops}, &tried));
    if (tried.is_unfit || tried.turns <= FEW_OUTCOMES) return sd_walk_bindings(walker, visit);
    size_t index = out->outcomes.count;
    sd_term fails;
    SD_TRY(ground_rolled(walker, visit, action->odometer, &odometer, &fails));
    if (out->outcomes.count == index)
        SD_TRY(SD_PUSH(walker->eval.run, out->outcomes, (sd_ground_outcome){.fails = SD_TRUE}));
    out->outcomes.items[index].odometer = odometer;
    out->outcomes.items[index].when_fails = fails;
    action->has_rolled_outcomes = true;
    return SD_OK;
}

static sd_status walk_total(sd_walker *walker, const sd_visit *visit, sd_value *total) {
    grounder *self = (grounder *)walker;
    sd_ground_action *action = visit->context;
    sd_visit each = {ground_outcome, .rule = visit->rule};
    self->total = sd_value_real(0);
    if (visit->rule->outcomes.count == 0) SD_TRY(sd_walk_outcomes(walker, each));
    for (size_t i = 0; i < visit->rule->outcomes.count; i++) {
        each.outcome = &visit->rule->outcomes.items[i];
        SD_TRY(ground_effect(walker, each, action));
    }
    *total = self->total;
    return action->has_rolled_outcomes ? SD_OK : sd_walk_check_total(walker, visit->rule, *total);
}

static sd_status file_label(sd_walker *walker, sd_ground_action *action) {
    sd_grounding *out = ((grounder *)walker)->out;
    sd_label label;
    sd_action id;
    SD_TRY(sd_walk_label(walker, action->rule, &label));
    SD_TRY(sd_labels_add(walker->eval.run, &out->labels, label, &id));
    if (id == out->first_with_label.count)
        SD_TRY(SD_PUSH(walker->eval.run, out->first_with_label, SD_NO_ID));
    action->key = sd_term_int(&out->terms, id);
    action->next_with_label = out->first_with_label.items[id];
    out->first_with_label.items[id] = (uint32_t)out->actions.count;
    return SD_OK;
}

static sd_status make_key(sd_walker *walker, sd_ground_action *action) {
    sd_rolled_names names = {&action->rule->own.loops};
    SD_TRY(sd_rolled_names_read(&walker->eval, SD_TRUE, &names));
    action->has_moving_labels = names.are_moving;
    action->key = names.are_moving ? names.key : sd_odometer_setting(walker->eval.terms);
    action->keys = names.are_moving ? names.cases : UINT64_C(1) << action->odometer->end_bit;
    walker->eval.inner->is_guessing |= names.are_moving; /* as in split_names */
    return SD_OK;
}

static sd_status ground_action(sd_walker *walker, const sd_visit *visit, sd_term guard) {
    sd_grounding *out = ((grounder *)walker)->out;
    sd_ground_action action = {visit->rule, visit->positions, .next_with_label = SD_NO_ID,
                               .guard = guard, .first_outcome = (uint32_t)out->outcomes.count};
    sd_visit parts = {.context = &action, .rule = visit->rule};
    SD_TRY((action.odometer ? make_key : file_label)(walker, &action));
    SD_TRY(ground_part(walker, walk_total, &parts, &action.total));
    SD_TRY(ground_part(walker, walk_weight, &parts, &action.weight));
    action.outcome_count = (uint32_t)out->outcomes.count - action.first_outcome;
    return SD_PUSH(walker->eval.run, out->actions, action);
}

/* A label needs known values, so a name that is bound to a term is grounded case by case. */
static sd_status split_names(sd_walker *walker, const sd_visit *visit, sd_term guard) {
    sd_eval *eval = &walker->eval;
    const sd_effect *own = &visit->rule->own;
    size_t name = 0;
    while (name < own->loops.names.count &&
           !sd_eval_bound(eval, own->loops.names.items[name]).is_term)
        name++;
    if (name == own->loops.names.count) return ground_action(walker, visit, guard);
    sd_value *bound = &eval->inner->slots.items[own->loops.names.items[name].slot].value,
             whole = *bound, cases;
    SD_TRY(sd_check_stack(eval->run));
    SD_TRY(sd_eval_cases(eval, own->loops.first->source, whole, &cases));
    sd_value index = {SD_SORT_INT, true, cases.term};
    sd_range reach = sd_eval_known_range(eval, index);
    for (int64_t k = SD_MAX(reach.low, 0); k <= reach.high && k < cases.list->count; k++) {
        SD_TRY(sd_tick(eval->run, 4));
        sd_value is_it = sd_calc_with(eval, SD_OP_EQ, index, k);
        sd_term narrower = sd_condition_of(sd_calc(eval, SD_OP_AND, sd_truth_of(guard), is_it));
        if (narrower == SD_FALSE) continue;
        sd_branch branch = sd_eval_enter(eval);
        SD_TRY(sd_eval_assume(eval, sd_condition_of(is_it)));
        eval->inner->is_guessing = true;
        *bound = cases.list->items[k];
        for (size_t i = 0; i < own->lets.count; i++) sd_eval_forget(eval, own->lets.items[i]);
        sd_status status = split_names(walker, visit, narrower);
        *bound = whole;
        SD_TRY(sd_eval_leave(eval, &branch, status, NULL));
    }
    return SD_OK;
}

/* Whether no other rule can make one of this rule's labels. */
static bool owns_labels(const sd_rules *rules, const sd_rule *rule) {
    size_t length = strcspn(rule->name, "(");
    for (const sd_rule *other = rules->rules.items; other < rules->rules.items + rules->rules.count;
         other++)
        if (other != rule && strcspn(other->name, "(") == length &&
            strncmp(other->name, rule->name, length) == 0)
            return false;
    return true;
}

static sd_value middle_position(sd_eval *eval, void *unused, uint32_t clause, sd_value length) {
    return sd_value_int(SD_MAX(sd_eval_known_range(eval, length).high, 0) / 2);
}

/* Grounds the binding at some positions, only to see how large it is: UINT32_MAX if it leaves work
 * to the interpreter. */
static sd_status measure_binding(grounder *self, const sd_rule *rule, sd_position_fn *position,
                                 uint64_t *size) {
    sd_grounding *out = self->out;
    size_t actions = out->actions.count, outcomes = out->outcomes.count, writes = out->writes.count;
    size_t before = size_of(out);
    sd_odometer odometer = sd_odometer_inside(NULL);
    sd_visit visit = {ground_action, .rule = rule, .position = position, .positions = &odometer};
    sd_eval *eval = &self->walker.eval;
    bool had_deferred = eval->has_deferred;
    sd_branch branch = sd_eval_enter(eval);
    eval->has_deferred = false;
    eval->inner->is_guessing = true;
    sd_status status = ground_part(&self->walker, walk_bindings, &visit, &(sd_ground_part){0});
    *size = eval->has_deferred ? UINT32_MAX : size_of(out) - before;
    eval->has_deferred = had_deferred;
    out->actions.count = actions;
    out->outcomes.count = outcomes;
    out->writes.count = writes;
    return sd_eval_leave(eval, &branch, status, NULL);
}

/* Many long actions run faster as one routine, unless knowing the names makes them far shorter. */
static sd_status is_better_rolled(grounder *self, const sd_rule *rule, uint64_t turns,
                                  bool *rolls) {
    uint64_t unrolled, rolled;
    SD_TRY(measure_binding(self, rule, middle_position, &unrolled));
    *rolls = unrolled >= LONG_ACTION && unrolled < UINT32_MAX && unrolled * turns > CACHED_SIZE;
    if (!*rolls) return SD_OK;
    SD_TRY(measure_binding(self, rule, sd_odometer_add_wheel, &rolled));
    *rolls = rolled < COST_OF_MISSING * unrolled;
    return SD_OK;
}

static sd_status should_roll(grounder *self, const sd_rule *rule, bool *rolls) {
    sd_walker *walker = &self->walker;
    sd_odometer tried = sd_odometer_inside(NULL);
    sd_rolled_names found = {&rule->own.loops};
    if (found.loops->first) SD_TRY(sd_odometer_try(&walker->eval, &found, &tried));
    uint64_t bindings = tried.turns * (found.are_moving ? found.cases : 1), size = 0;
    *rolls = !tried.is_unfit && found.have_key && bindings > FEW_ACTIONS;
    if (*rolls && self->unrolls && found.are_moving) {
        SD_TRY(measure_binding(self, rule, sd_odometer_add_wheel, &size));
        *rolls = size < UINT32_MAX && bindings > FEW_CASES;
    } else if (*rolls && self->unrolls && !tried.is_unbounded) {
        SD_TRY(is_better_rolled(self, rule, tried.turns, rolls));
    }
    if (!*rolls) return SD_OK;
    *rolls = owns_labels(walker->rules, rule);
    return sd_tick(walker->eval.run, (int64_t)walker->rules->rules.count);
}

static sd_status ground_rule(grounder *self, const sd_rule *rule) {
    sd_walker *walker = &self->walker;
    sd_odometer *odometer;
    bool rolls;
    SD_TRY(should_roll(self, rule, &rolls));
    if (!rolls) return sd_walk_bindings(walker, (sd_visit){split_names, .rule = rule});
    size_t index = self->out->actions.count;
    sd_term fails;
    SD_TRY(ground_rolled(walker, (sd_visit){ground_action, .rule = rule}, NULL, &odometer, &fails));
    if (self->out->actions.count == index)
        SD_TRY(SD_PUSH(walker->eval.run, self->out->actions,
                       (sd_ground_action){rule, odometer, .next_with_label = SD_NO_ID,
                                          .total.fails = SD_TRUE}));
    self->out->actions.items[index].guard_fails = fails;
    self->out->has_rolled_actions = true;
    return SD_OK;
}

static sd_status walk_terminal(sd_walker *walker, const sd_visit *unused, sd_value *truth) {
    *truth = sd_value_bool(false);
    return walker->rules->terminal ? sd_eval_test(&walker->eval, walker->rules->terminal, truth)
                                   : SD_OK;
}

sd_status sd_rules_ground(sd_run *run, const sd_rules *rules, bool unrolls,
                          sd_grounding *grounding) {
    grounder self = {.out = grounding, .unrolls = unrolls};
    sd_eval *eval = &self.walker.eval;
    SD_TRY(sd_terms_init(run, &grounding->terms));
    grounding->terms.for_machine = true;
    SD_TRY(sd_walker_init(run, rules, &grounding->terms, &self.walker));
    SD_TRY(ground_part(&self.walker, walk_terminal, NULL, &grounding->terminal));
    /* The actions are grounded only for states that are not terminal. */
    if (grounding->terminal.value > SD_TRUE)
        SD_TRY(sd_eval_assume(eval, sd_term_not(eval->terms, grounding->terminal.value)));
    sd_eval_isolate(eval, false);
    for (size_t i = 0; i < rules->rules.count; i++)
        SD_TRY(ground_rule(&self, &rules->rules.items[i]));
    grounding->guards_fail = eval->fails;
    grounding->may_miss_actions = eval->fails != SD_FALSE && eval->has_deferred;
    return SD_OK;
}
