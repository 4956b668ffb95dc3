#include "expr/eval/reductions.h"

typedef struct reducer {
    sd_consumer base;
    const sd_node *node;
    sd_value total;
    size_t undecided; /* of a quantifier: the place among the conditions that says so */
    sd_collector candidates;
} reducer;

static sd_status take_addend(sd_eval *eval, sd_consumer *base, sd_value item, sd_term when) {
    reducer *self = (reducer *)base;
    if (when == SD_TRUE && sd_is_small_integer(eval, item) &&
        sd_is_small_integer(eval, self->total)) {
        self->total = sd_calc(eval, SD_OP_ADD, self->total, item);
        return SD_OK;
    }
    SD_TRY(sd_eval_as_number(eval, self->node, &item));
    sd_value zero = self->total.sort == SD_SORT_REAL ? sd_value_real(0) : sd_value_int(0);
    SD_TRY(sd_eval_select(eval, self->node, sd_truth_of(when), item, zero, &item));
    return sd_eval_arithmetic(eval, self->node, SD_PLUS, self->total, item, &self->total);
}

sd_status sd_eval_call_sum(sd_eval *eval, const sd_node *node, sd_value *result) {
    reducer self = {{take_addend}, node, sd_value_int(0)};
    if (node->count == 2) SD_TRY(sd_eval_node(eval, node->children[1], &self.total));
    SD_TRY(sd_eval_as_number(eval, node, &self.total));
    SD_TRY(sd_eval_consume(eval, node->children[0], &self.base));
    *result = self.total;
    return SD_OK;
}

static sd_status take_truth(sd_eval *eval, sd_consumer *base, sd_value item, sd_term when) {
    reducer *self = (reducer *)base;
    bool is_any = self->node->builtin->op == SD_OP_OR;
    if (item.sort == SD_SORT_ARRAY)
        return sd_eval_refuse(
            eval, self->node,
            "each item is a whole row, which is always true; write %s(%s(row) for row in ...)",
            self->node->builtin->name, self->node->builtin->name);
    SD_TRY(sd_eval_truth(eval, self->node, item, &item));
    if (when != SD_TRUE)
        item = is_any ? sd_calc(eval, SD_OP_AND, sd_truth_of(when), item)
                      : sd_calc(eval, SD_OP_OR, sd_not(eval, sd_truth_of(when)), item);
    self->total = sd_calc(eval, self->node->builtin->op, self->total, item);
    base->is_done = sd_condition_of(self->total) == is_any;
    if (self->total.is_term)
        eval->inner->conditions.items[self->undecided] =
            (is_any ? sd_not(eval, self->total) : self->total).term;
    return SD_OK;
}

sd_status sd_eval_call_quantifier(sd_eval *eval, const sd_node *node, sd_value *result) {
    reducer self = {{take_truth},
                    node,
                    sd_value_bool(node->builtin->op == SD_OP_AND),
                    eval->inner->conditions.count};
    sd_branch branch = sd_eval_enter(eval);
    SD_TRY(SD_PUSH(eval->run, eval->inner->conditions, SD_TRUE));
    sd_status status = sd_eval_consume(eval, node->children[0], &self.base);
    *result = self.total;
    return sd_eval_leave(eval, &branch, status, NULL);
}

/* `best`, unless `item` is strictly better. */
static sd_status better(sd_eval *eval, const sd_node *node, sd_value best, sd_value item,
                        sd_value *result) {
    sd_op op = node->builtin->op;
    bool varies = best.is_term || item.is_term;
    if (varies && sd_value_is_integer(best) && sd_value_is_integer(item)) {
        *result = sd_calc(eval, op, best, item);
        if (best.sort == item.sort) result->sort = best.sort;
        return SD_OK;
    }
    if (best.sort == SD_SORT_REAL && item.sort == SD_SORT_REAL) {
        *result = sd_calc(eval, op == SD_OP_MIN ? SD_OP_REAL_MIN : SD_OP_REAL_MAX, best, item);
        return SD_OK;
    }
    sd_value wins;
    SD_TRY(sd_eval_compare(eval, node, op == SD_OP_MIN ? SD_LESS : SD_GREATER, item, best, &wins));
    return sd_eval_select(eval, node, wins, item, best, result);
}

/* An item that is surely there joins the one before it, if that is too. */
static sd_status take_candidate(sd_eval *eval, sd_consumer *base, sd_value item, sd_term when) {
    reducer *self = (reducer *)base;
    sd_collector *all = &self->candidates;
    if (when != SD_TRUE || all->count == 0 || all->present[all->count - 1] != SD_TRUE)
        return sd_eval_collect(eval, all, item, when);
    return better(eval, self->node, all->items[all->count - 1], item, &all->items[all->count - 1]);
}

/* From the last to the first, starting from a value that all of them match or beat. Where each is
 * known to beat those after it, that gives a search for the first that is there. */
static sd_status best_integer(sd_eval *eval, const sd_node *node, const sd_collector *all,
                              sd_value *best) {
    sd_op op = node->builtin->op;
    sd_range hull = sd_eval_known_range(eval, all->items[0]);
    for (uint32_t i = 1; i < all->count; i++)
        hull = sd_range_join(hull, sd_eval_known_range(eval, all->items[i]), false);
    sd_value worst = *best = sd_value_int(op == SD_OP_MIN ? hull.high : hull.low);
    for (uint32_t i = all->count; i-- > 0;) {
        SD_TRY(sd_tick(eval->run, 4));
        sd_value item = all->items[i], is_there = sd_truth_of(all->present[i]);
        sd_value joined = sd_calc(eval, op, item, *best);
        if (!item.is_term && !joined.is_term && joined.integer == item.integer) {
            SD_TRY(sd_eval_select(eval, node, is_there, item, *best, best));
        } else {
            SD_TRY(sd_eval_select(eval, node, is_there, item, worst, &item));
            *best = sd_calc(eval, op, *best, item);
        }
    }
    return SD_OK;
}

static sd_status best_candidate(sd_eval *eval, const sd_node *node, const sd_collector *all,
                                sd_value *best, sd_value *exists) {
    bool are_integers = all->count > 1;
    for (uint32_t i = 0; i < all->count; i++) are_integers &= all->items[i].sort == SD_SORT_INT;
    *exists = sd_value_bool(false);
    for (uint32_t i = 0; i < all->count; i++) {
        SD_TRY(sd_tick(eval->run, 4));
        sd_value item = all->items[i], is_there = sd_truth_of(all->present[i]), joined;
        if (i == 0) *best = item;
        if (i > 0 && !are_integers) {
            SD_TRY(better(eval, node, *best, item, &joined));
            SD_TRY(sd_eval_select(eval, node, *exists, joined, item, &joined));
            SD_TRY(sd_eval_select(eval, node, is_there, joined, *best, best));
        }
        *exists = sd_calc(eval, SD_OP_OR, *exists, is_there);
    }
    return are_integers ? best_integer(eval, node, all, best) : SD_OK;
}

sd_status sd_eval_call_extreme(sd_eval *eval, const sd_node *node, sd_value *result) {
    reducer self = {{take_candidate, true}, node};
    sd_value fallback, exists, item;
    if (node->has_default) SD_TRY(sd_eval_node(eval, node->children[1], &fallback));
    if (node->has_default || node->count == 1) {
        SD_TRY(sd_eval_consume(eval, node->children[0], &self.base));
    } else {
        for (uint32_t i = 0; i < node->count; i++) {
            SD_TRY(sd_eval_node(eval, node->children[i], &item));
            SD_TRY(take_candidate(eval, &self.base, item, SD_TRUE));
        }
    }
    SD_TRY(best_candidate(eval, node, &self.candidates, result, &exists));
    if (node->has_default) return sd_eval_select(eval, node, exists, *result, fallback, result);
    return SD_REQUIRE(eval, node, exists, false, "%s of nothing: give it a \"default=\"",
                      node->builtin->name);
}
