#include "model/rules/ground.h"

enum { MAX_GROUND_OUTCOMES = 1 << 18, MAX_TERMS = 1 << 21 };

typedef struct grounder {
    sd_walker walker;
    sd_grounding *out;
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

static sd_status ground_outcome(sd_walker *walker, const sd_visit *visit, sd_term when) {
    grounder *self = (grounder *)walker;
    sd_grounding *out = self->out;
    sd_run *run = walker->eval.run;
    if (out->outcomes.count >= MAX_GROUND_OUTCOMES || out->terms.nodes.count >= MAX_TERMS)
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

static sd_status walk_total(sd_walker *walker, const sd_visit *visit, sd_value *total) {
    grounder *self = (grounder *)walker;
    self->total = sd_value_real(0);
    SD_TRY(sd_walk_outcomes(walker, (sd_visit){ground_outcome, .rule = visit->rule}));
    *total = self->total;
    return sd_walk_check_total(walker, visit->rule, *total);
}

static sd_status ground_action(sd_walker *walker, const sd_visit *visit, sd_term guard) {
    sd_grounding *out = ((grounder *)walker)->out;
    sd_run *run = walker->eval.run;
    sd_label label;
    sd_ground_action action = {.guard = guard,
                               .is_sure = visit->rule->outcomes.count == 0,
                               .first_outcome = (uint32_t)out->outcomes.count};
    SD_TRY(sd_walk_label(walker, visit->rule, &label));
    SD_TRY(sd_labels_add(run, &out->labels, label, &action.label));
    if (action.label == out->first_with_label.count)
        SD_TRY(SD_PUSH(run, out->first_with_label, SD_NO_ID));
    action.next_with_label = out->first_with_label.items[action.label];
    out->first_with_label.items[action.label] = (uint32_t)out->actions.count;
    SD_TRY(ground_part(walker, walk_total, visit, &action.total));
    SD_TRY(ground_part(walker, walk_weight, visit, &action.weight));
    action.outcome_count = (uint32_t)out->outcomes.count - action.first_outcome;
    return SD_PUSH(run, out->actions, action);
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

static sd_status walk_terminal(sd_walker *walker, const sd_visit *unused, sd_value *truth) {
    *truth = sd_value_bool(false);
    return walker->rules->terminal ? sd_eval_test(&walker->eval, walker->rules->terminal, truth)
                                   : SD_OK;
}

sd_status sd_rules_ground(sd_run *run, const sd_rules *rules, sd_grounding *grounding) {
    grounder self = {.out = grounding};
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
        SD_TRY(sd_walk_bindings(&self.walker,
                                (sd_visit){split_names, .rule = &rules->rules.items[i]}));
    grounding->guards_fail = eval->fails;
    grounding->may_miss_actions = eval->fails != SD_FALSE && eval->has_deferred;
    return SD_OK;
}
