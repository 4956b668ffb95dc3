#include "model/rules/walk.h"

#include "core/number.h"

/* A probability written as 1 - p - q can miss 0 by a rounding error. */
#define ROUNDING_SLACK 1e-12

static sd_status read_known(sd_eval *eval, const sd_variable *variable, sd_value offset,
                            bool is_next, sd_value *value) {
    const sd_walker *walker = (sd_walker *)eval;
    const sd_placement *packing = &walker->rules->layout.packings[variable->index];
    int64_t cell = sd_layout_unpack_cell(packing, (uint32_t)offset.integer,
                                         is_next ? walker->next : walker->state);
    *value = sd_value_known(variable->sort, cell);
    return SD_OK;
}

sd_status sd_walk_read_packed(sd_eval *eval, const sd_variable *variable, sd_value offset,
                              bool is_next, sd_value *value) {
    const sd_layout *layout = eval->context;
    const sd_placement *packing = &layout->packings[variable->index];
    return sd_layout_decode(
        eval, packing,
        sd_layout_code_term(eval, layout, is_next ? layout->words : 0, packing, offset), value);
}

static sd_status read_written(sd_eval *eval, const sd_variable *variable, sd_value offset,
                              bool is_next, sd_value *value) {
    SD_TRY(sd_walk_read_packed(eval, variable, offset, false, value));
    return is_next ? sd_walk_overlay_writes((sd_walker *)eval, variable, offset, value) : SD_OK;
}

sd_status sd_walker_init(sd_run *run, const sd_rules *rules, sd_terms *terms, sd_walker *walker) {
    *walker = (sd_walker){
        {run, NULL, terms, terms ? read_written : read_known, (void *)&rules->layout}, rules};
    SD_TRY(SD_ALLOC(run, walker->latest_of_cell, rules->scope.cell_count));
    SD_TRY(SD_ALLOC(run, walker->latest_unknown_of_variable, rules->scope.variables.count));
    return sd_eval_prepare(&walker->eval, &rules->scope);
}

static sd_status real_value(sd_eval *eval, const sd_expr *expr, sd_value *real) {
    SD_TRY(sd_eval_node_number(eval, expr->root, real));
    *real = sd_eval_to_real(eval, *real);
    return SD_OK;
}

static sd_status require_at_least(sd_eval *eval, const sd_expr *expr, const char *noun,
                                  sd_value real, double least) {
    sd_value ok = sd_calc(eval, SD_OP_REAL_LE, sd_value_real(least), real);
    return SD_REQUIRE(eval, expr->root, ok, real.is_term,
                      "a %s must not be negative, but this is %g", noun, real.real);
}

/* Narrows the branch at hand, and `when`, to where `test` holds. */
static sd_status restrict_to(sd_eval *eval, sd_value test, sd_term *when) {
    *when = sd_condition_of(sd_calc(eval, SD_OP_AND, sd_truth_of(*when), test));
    return test.is_term ? sd_eval_assume(eval, test.term) : SD_OK;
}

static sd_status qualify(sd_walker *walker, sd_visit *visit, const sd_effect *effect,
                         sd_term when) {
    sd_eval *eval = &walker->eval;
    sd_value test;
    if (effect->guard) {
        SD_TRY(sd_eval_node_truth(eval, effect->guard->root, &test));
        SD_TRY(restrict_to(eval, test, &when));
    }
    if (effect->probability && when != SD_FALSE) {
        SD_TRY(real_value(eval, effect->probability, &visit->probability));
        SD_TRY(require_at_least(eval, effect->probability, "probability", visit->probability,
                                -ROUNDING_SLACK));
        SD_TRY(restrict_to(eval, sd_calc(eval, SD_OP_REAL_LT, sd_value_real(0), visit->probability),
                           &when));
    }
    return when == SD_FALSE ? SD_OK : visit->call(walker, visit, when);
}

static sd_status visit_binding(sd_eval *eval, sd_term when, void *context) {
    sd_walker *walker = (sd_walker *)eval;
    sd_visit *visit = context;
    const sd_effect *effect = visit->outcome ? visit->outcome : &visit->rule->own;
    bool is_wanted = true;
    if (visit->wants) SD_TRY(visit->wants(walker, visit, &is_wanted));
    if (!is_wanted) return SD_OK;
    for (size_t i = 0; i < effect->lets.count; i++) sd_eval_forget(eval, effect->lets.items[i]);
    sd_branch branch = sd_eval_enter(eval);
    sd_status status = sd_eval_leave(eval, &branch, qualify(walker, visit, effect, when), NULL);
    sd_label label;
    if (status == SD_INVALID && !visit->outcome && !eval->terms &&
        sd_walk_label(walker, visit->rule, &label) == SD_OK)
        sd_error_append(eval->run->error, ", for action %s", sd_label_show(label).text);
    return status == SD_OK ? sd_tick(eval->run, 1 + (int64_t)effect->lets.count) : status;
}

sd_status sd_walk_bindings(sd_walker *walker, sd_visit visit) {
    const sd_loops *loops = visit.outcome ? &visit.outcome->loops : &visit.rule->own.loops;
    if (!visit.position) return sd_eval_bindings(&walker->eval, loops, visit_binding, &visit);
    return sd_eval_binding_at(&walker->eval, loops, visit.position, visit.positions, visit_binding,
                              &visit);
}

sd_status sd_walk_outcomes(sd_walker *walker, sd_visit visit) {
    visit.probability = sd_value_real(1);
    if (visit.rule->outcomes.count == 0) return visit.call(walker, &visit, SD_TRUE);
    for (size_t i = 0; i < visit.rule->outcomes.count; i++) {
        visit.outcome = &visit.rule->outcomes.items[i];
        SD_TRY(sd_walk_bindings(walker, visit));
    }
    return SD_OK;
}

sd_status sd_walk_reward(sd_walker *walker, const sd_visit *outcome, sd_value *reward) {
    sd_eval *eval = &walker->eval;
    const sd_expr *first = outcome->rule->own.reward,
                  *second = outcome->outcome ? outcome->outcome->reward : NULL;
    *reward = sd_value_real(0);
    if (first || second) SD_TRY(real_value(eval, first ? first : second, reward));
    if (!first || !second) return SD_OK;
    sd_value more;
    SD_TRY(real_value(eval, second, &more));
    *reward = sd_calc(eval, SD_OP_REAL_ADD, *reward, more);
    return sd_eval_require_finite(eval, second->root, *reward,
                                  "overflow: the reward is not a finite number");
}

sd_status sd_walk_amount(sd_walker *walker, const sd_expr *expr, const char *noun,
                         sd_value *amount) {
    *amount = sd_value_real(1);
    if (!expr) return SD_OK;
    SD_TRY(real_value(&walker->eval, expr, amount));
    return require_at_least(&walker->eval, expr, noun, *amount, 0);
}

sd_status sd_walk_check_total(sd_walker *walker, const sd_rule *rule, sd_value total) {
    sd_eval *eval = &walker->eval;
    sd_value miss = sd_calc_with(eval, SD_OP_REAL_ABS,
                                 sd_calc(eval, SD_OP_REAL_SUB, total, sd_value_real(1)), 0);
    sd_value ok =
        sd_calc(eval, SD_OP_REAL_LE, miss, sd_value_real(SD_PROBABILITY_SLACK * (1 + 1e-9)));
    sd_node place = {.at = SD_KEY(rule->own.at, "outcomes")};
    return SD_REQUIRE(eval, &place, ok, total.is_term, "the probabilities sum to %.10g, not 1",
                      total.real);
}

static sd_status append(sd_walker *walker, const char *text, size_t length) {
    SD_TRY(SD_RESERVE(walker->eval.run, walker->label, walker->label.count + length + 1));
    memcpy(walker->label.items + walker->label.count, text, length);
    walker->label.count += length;
    walker->label.items[walker->label.count] = '\0';
    return sd_tick(walker->eval.run, 1 + (int64_t)length / 16);
}

static sd_status append_scalar(sd_walker *walker, sd_value value) {
    char digits[SD_NUMBER_BYTES];
    if (value.sort == SD_SORT_SYMBOL) {
        sd_label text = sd_scope_symbol_text(walker->eval.scope, value.integer);
        return append(walker, text.text, (size_t)text.number);
    }
    if (value.sort == SD_SORT_BOOL)
        return append(walker, value.integer ? "true" : "false", value.integer ? 4 : 5);
    if (value.sort == SD_SORT_INT)
        return append(walker, digits, sd_format_int(digits, value.integer));
    return isfinite(value.real) ? append(walker, digits, sd_format_real(digits, value.real))
                                : append(walker, "inf", 3);
}

/* A list is [a,b], and an object {key:a}. */
static sd_status append_value(sd_walker *walker, const sd_node *node, sd_value value) {
    if (value.is_term) return sd_eval_unsupported(&walker->eval, node, "this label");
    if (sd_value_is_scalar(value)) return append_scalar(walker, value);
    bool is_object = value.sort == SD_SORT_OBJECT;
    sd_list items;
    SD_TRY(sd_check_stack(walker->eval.run));
    if (is_object) items = *value.list;
    else SD_TRY(sd_eval_fixed_items(&walker->eval, node, value, &items));
    SD_TRY(append(walker, is_object ? "{" : "[", 1));
    for (uint32_t i = 0; i < items.count; i++) {
        SD_TRY(append(walker, ",", i > 0));
        if (is_object) SD_TRY(append_scalar(walker, sd_value_symbol(items.keys[i])));
        SD_TRY(append(walker, ":", is_object));
        SD_TRY(append_value(walker, node, items.items[i]));
    }
    return append(walker, is_object ? "}" : "]", 1);
}

sd_status sd_walk_label(sd_walker *walker, const sd_rule *rule, sd_label *label) {
    const sd_loops *loops = &rule->own.loops;
    walker->label.count = 0;
    SD_TRY(append(walker, rule->name, strlen(rule->name)));
    for (size_t i = 0; i < loops->names.count; i++) {
        SD_TRY(append(walker, i ? "," : "(", 1));
        SD_TRY(append_value(walker, loops->first->source,
                            sd_eval_bound(&walker->eval, loops->names.items[i])));
    }
    SD_TRY(append(walker, ")", loops->names.count > 0));
    *label = (sd_label){walker->label.items, (int64_t)walker->label.count};
    return SD_OK;
}
