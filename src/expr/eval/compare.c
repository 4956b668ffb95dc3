/* Truth, equality, order and membership. */
#include "expr/eval/loops.h"

static bool is_textual(sd_value value) {
    return value.sort == SD_SORT_SYMBOL || value.sort == SD_SORT_LABEL;
}

static sd_label text_of(const sd_eval *eval, sd_value symbol) {
    return sd_scope_symbol_text(eval->scope, symbol.integer);
}

sd_status sd_eval_truth(sd_eval *eval, const sd_node *node, sd_value value, sd_value *truth) {
    if (value.sort == SD_SORT_BOOL) {
        *truth = value.is_term ? sd_truth_of(sd_eval_decide(eval, value.term)) : value;
        return SD_OK;
    }
    if (sd_value_is_real(value)) {
        *truth = sd_not(eval, sd_calc(eval, SD_OP_REAL_EQ, value, sd_value_real(0)));
        return SD_OK;
    }
    if (!sd_value_is_scalar(value)) SD_TRY(sd_eval_length(eval, node, value, &value));
    *truth = sd_calc_with(eval, SD_OP_NE, value, 0);
    int64_t empty = is_textual(value) ? sd_scope_find_symbol(eval->scope, (sd_label){"", 0}) : -1;
    if (empty >= 0)
        *truth = sd_calc(eval, SD_OP_AND, *truth, sd_calc_with(eval, SD_OP_NE, value, empty));
    return SD_OK;
}

static long double exactly(sd_value known) {
    return known.sort == SD_SORT_REAL ? (long double)known.real : (long double)known.integer;
}

/* `op` is EQ, LT or LE. An integer meets a real by its exact value. */
static sd_status compare_numbers(sd_eval *eval, sd_op op, sd_value a, sd_value b, sd_value *truth) {
    if (sd_value_is_integer(a) && sd_value_is_integer(b)) {
        *truth = sd_calc(eval, op, a, b);
    } else if (!a.is_term && !b.is_term) {
        long double x = exactly(a), y = exactly(b);
        *truth = sd_value_bool(op == SD_OP_EQ ? x == y : op == SD_OP_LT ? x < y : x <= y);
    } else {
        if (sd_value_is_integer(a)) SD_TRY(sd_eval_require_exact(eval, a));
        if (sd_value_is_integer(b)) SD_TRY(sd_eval_require_exact(eval, b));
        sd_op real_op = op == SD_OP_EQ   ? SD_OP_REAL_EQ
                        : op == SD_OP_LT ? SD_OP_REAL_LT
                                         : SD_OP_REAL_LE;
        *truth = sd_calc(eval, real_op, sd_eval_to_real(eval, a), sd_eval_to_real(eval, b));
    }
    return SD_OK;
}

static sd_status equal_scalars(sd_eval *eval, sd_value a, sd_value b, sd_value *truth) {
    if (is_textual(a) == is_textual(b)) {
        if (!is_textual(a)) return compare_numbers(eval, SD_OP_EQ, a, b, truth);
        *truth = sd_calc(eval, SD_OP_EQ, a, b);
        return SD_OK;
    }
    sd_value label = is_textual(a) ? a : b, number = is_textual(a) ? b : a;
    *truth = sd_value_bool(false);
    if (label.sort == SD_SORT_SYMBOL) return SD_OK;
    label.sort = SD_SORT_INT;
    SD_TRY(compare_numbers(eval, SD_OP_EQ, label, number, truth));
    if (number.sort <= SD_SORT_INT && sd_eval_known_range(eval, number).high < SD_FIRST_SYMBOL)
        return SD_OK;
    *truth = sd_calc(eval, SD_OP_AND, *truth, sd_calc_with(eval, SD_OP_LT, label, SD_FIRST_SYMBOL));
    return SD_OK;
}

static sd_status equal(sd_eval *eval, const sd_node *node, sd_value a, sd_value b, sd_value *truth);

static sd_status equal_items(sd_eval *eval, const sd_node *node, sd_value a, sd_value b, int64_t k,
                             sd_value *truth) {
    SD_TRY(sd_eval_index(eval, node, a, sd_value_int(k), &a));
    SD_TRY(sd_eval_index(eval, node, b, sd_value_int(k), &b));
    return equal(eval, node, a, b, truth);
}

static sd_status equal_lists(sd_eval *eval, const sd_node *node, sd_value a, sd_value b,
                             sd_value *truth) {
    sd_value length, other;
    SD_TRY(sd_eval_length(eval, node, a, &length));
    SD_TRY(sd_eval_length(eval, node, b, &other));
    *truth = sd_calc(eval, SD_OP_EQ, length, other);
    sd_value shorter = sd_calc(eval, SD_OP_MIN, length, other);
    int64_t most = sd_eval_known_range(eval, shorter).high;
    for (int64_t k = 0; k < most && sd_condition_of(*truth) != SD_FALSE; k++) {
        SD_TRY(sd_tick(eval->run, 1));
        sd_value is_past = sd_calc_with(eval, SD_OP_LE, shorter, k), same = sd_value_bool(true);
        sd_branch branch = sd_eval_enter(eval);
        SD_TRY(sd_eval_assume(eval, sd_condition_of(sd_not(eval, is_past))));
        eval->inner->is_guessing |= is_past.is_term;
        sd_status status = equal_items(eval, node, a, b, k, &same);
        SD_TRY(sd_eval_leave(eval, &branch, status, NULL));
        *truth = sd_calc(eval, SD_OP_AND, *truth, sd_calc(eval, SD_OP_OR, is_past, same));
    }
    return SD_OK;
}

static sd_status equal(sd_eval *eval, const sd_node *node, sd_value a, sd_value b,
                       sd_value *truth) {
    if (sd_value_is_scalar(a) && sd_value_is_scalar(b)) return equal_scalars(eval, a, b, truth);
    SD_TRY(sd_check_stack(eval->run));
    *truth = sd_value_bool(false);
    if (sd_value_is_scalar(a) || sd_value_is_scalar(b)) return SD_OK;
    if (a.sort == SD_SORT_OBJECT || b.sort == SD_SORT_OBJECT)
        return sd_eval_refuse(eval, node, "objects cannot be compared");
    return equal_lists(eval, node, a, b, truth);
}

static sd_status less(sd_eval *eval, const sd_node *node, sd_value a, sd_value b, sd_value *truth);

static sd_status greater(sd_eval *eval, const sd_node *node, sd_value a, sd_value b,
                         sd_value *truth) {
    return less(eval, node, b, a, truth);
}

static sd_status order(sd_eval *eval, const sd_node *node, sd_op op, sd_value a, sd_value b,
                       sd_value *truth);

/* The first items that differ decide, or else the lengths. */
static sd_status order_lists(sd_eval *eval, const sd_node *node, sd_op op, sd_value a, sd_value b,
                             sd_value *truth) {
    sd_list left, right;
    SD_TRY(sd_eval_fixed_items(eval, node, a, &left));
    SD_TRY(sd_eval_fixed_items(eval, node, b, &right));
    sd_value tied = sd_value_bool(true);
    *truth = sd_value_bool(false);
    for (uint32_t k = 0; k < SD_MIN(left.count, right.count) && sd_condition_of(tied); k++) {
        sd_value same, before = sd_value_bool(false);
        SD_TRY(sd_tick(eval->run, 1));
        SD_TRY(equal(eval, node, left.items[k], right.items[k], &same));
        if (sd_condition_of(same) != SD_TRUE)
            SD_TRY(order(eval, node, op, left.items[k], right.items[k], &before));
        if (op == SD_OP_LE) before = sd_calc(eval, SD_OP_AND, before, sd_not(eval, same));
        *truth = sd_calc(eval, SD_OP_OR, *truth, sd_calc(eval, SD_OP_AND, tied, before));
        tied = sd_calc(eval, SD_OP_AND, tied, same);
    }
    if (sd_op_apply(op, left.count, right.count)) *truth = sd_calc(eval, SD_OP_OR, *truth, tied);
    return SD_OK;
}

static sd_status order_texts(sd_eval *eval, const sd_node *node, sd_op op, sd_value a, sd_value b,
                             sd_value *truth) {
    if (op == SD_OP_LE) {
        SD_TRY(less(eval, node, b, a, truth));
        *truth = sd_not(eval, *truth);
        return SD_OK;
    }
    if (a.is_term) return sd_eval_by_cases(eval, node, a, less, b, truth);
    if (b.is_term) return sd_eval_by_cases(eval, node, b, greater, a, truth);
    *truth = sd_value_bool(strcmp(text_of(eval, a).text, text_of(eval, b).text) < 0);
    return sd_tick(eval->run, text_of(eval, a).number / 16);
}

static sd_status order(sd_eval *eval, const sd_node *node, sd_op op, sd_value a, sd_value b,
                       sd_value *truth) {
    SD_TRY(sd_check_stack(eval->run));
    if (a.sort == SD_SORT_SYMBOL && b.sort == SD_SORT_SYMBOL)
        return order_texts(eval, node, op, a, b, truth);
    if (is_textual(a) && is_textual(b))
        return sd_eval_unsupported(eval, node, "whether an order is of strings or of numbers");
    if (!sd_value_is_scalar(a) && !sd_value_is_scalar(b))
        return order_lists(eval, node, op, a, b, truth);
    SD_TRY(sd_eval_as_number(eval, node, &a));
    SD_TRY(sd_eval_as_number(eval, node, &b));
    return compare_numbers(eval, op, a, b, truth);
}

static sd_status less(sd_eval *eval, const sd_node *node, sd_value a, sd_value b, sd_value *truth) {
    return order(eval, node, SD_OP_LT, a, b, truth);
}

static sd_status has_text(sd_eval *eval, const sd_node *node, sd_value whole, sd_value part,
                          sd_value *truth);

static sd_status is_text_in(sd_eval *eval, const sd_node *node, sd_value part, sd_value whole,
                            sd_value *truth) {
    return has_text(eval, node, whole, part, truth);
}

static sd_status has_text(sd_eval *eval, const sd_node *node, sd_value whole, sd_value part,
                          sd_value *truth) {
    if (!is_textual(whole) || !is_textual(part))
        return sd_eval_refuse(eval, node, "cannot look for %s in %s", sd_sort_name(part.sort),
                              sd_sort_name(whole.sort));
    if (whole.is_term) return sd_eval_by_cases(eval, node, whole, has_text, part, truth);
    if (part.is_term) return sd_eval_by_cases(eval, node, part, is_text_in, whole, truth);
    *truth = sd_value_bool(strstr(text_of(eval, whole).text, text_of(eval, part).text));
    return sd_tick(eval->run, text_of(eval, whole).number / 16);
}

/* Terms find an item's place in a range by a subtraction, which must not overflow. */
static sd_status require_modest(sd_eval *eval, const sd_node *node, sd_value integer) {
    sd_value is_huge = sd_calc(eval, SD_OP_OR, sd_calc_with(eval, SD_OP_LT, integer, INT64_MIN / 4),
                               sd_calc(eval, SD_OP_LT, sd_value_int(INT64_MAX / 4), integer));
    if (sd_condition_of(is_huge) == SD_FALSE) return SD_OK;
    if (eval->is_strict)
        return sd_eval_unsupported(eval, node, "whether so large a number is in a range");
    return sd_eval_defer_when(eval, sd_condition_of(is_huge));
}

static bool is_known(const sd_span *span) {
    return !span->start.is_term && !span->step.is_term && !span->length.is_term;
}

static sd_value is_in_span(sd_eval *eval, const sd_span *span, sd_value item) {
    if (is_known(span) && !item.is_term) {
        __int128 offset = (__int128)item.integer - span->start.integer;
        __int128 steps = offset / span->step.integer;
        return sd_value_bool(steps * span->step.integer == offset && steps >= 0 &&
                             steps < span->length.integer);
    }
    sd_value distance = sd_calc(eval, SD_OP_SUB, item, span->start);
    sd_value place = sd_calc(eval, SD_OP_DIV, distance, span->step);
    sd_value truth =
        sd_calc_with(eval, SD_OP_EQ, sd_calc(eval, SD_OP_MOD, distance, span->step), 0);
    truth = sd_calc(eval, SD_OP_AND, truth, sd_calc(eval, SD_OP_LE, sd_value_int(0), place));
    return sd_calc(eval, SD_OP_AND, truth, sd_calc(eval, SD_OP_LT, place, span->length));
}

typedef struct finder {
    sd_consumer base;
    const sd_node *node;
    sd_value wanted, found;
} finder;

static sd_status take_candidate(sd_eval *eval, sd_consumer *base, sd_value item, sd_term when) {
    finder *self = (finder *)base;
    sd_value same;
    SD_TRY(equal(eval, self->node, self->wanted, item, &same));
    same = sd_calc(eval, SD_OP_AND, sd_truth_of(when), same);
    self->found = sd_calc(eval, SD_OP_OR, self->found, same);
    base->is_done = sd_condition_of(self->found) == SD_TRUE;
    return SD_OK;
}

static sd_status contains(sd_eval *eval, const sd_node *node, sd_value collection, sd_value item,
                          sd_value *truth) {
    if (sd_value_is_scalar(collection)) return has_text(eval, node, collection, item, truth);
    if (collection.sort == SD_SORT_RANGE && sd_value_is_integer(item)) {
        const sd_span *span = collection.span;
        if (item.is_term || !is_known(span)) {
            SD_TRY(require_modest(eval, node, item));
            SD_TRY(require_modest(eval, node, span->start));
        }
        *truth = is_in_span(eval, span, item);
        return SD_OK;
    }
    finder self = {{take_candidate}, node, item, sd_value_bool(false)};
    SD_TRY(sd_eval_consume_value(eval, node, collection, &self.base));
    *truth = self.found;
    return SD_OK;
}

sd_status sd_eval_compare(sd_eval *eval, const sd_node *node, sd_relation relation, sd_value a,
                          sd_value b, sd_value *truth) {
    switch (relation) {
    case SD_LESS: return order(eval, node, SD_OP_LT, a, b, truth);
    case SD_AT_MOST: return order(eval, node, SD_OP_LE, a, b, truth);
    case SD_GREATER: return order(eval, node, SD_OP_LT, b, a, truth);
    case SD_AT_LEAST: return order(eval, node, SD_OP_LE, b, a, truth);
    case SD_IN:
    case SD_NOT_IN: SD_TRY(contains(eval, node, b, a, truth)); break;
    default:
        if (sd_value_is_scalar(a) != sd_value_is_scalar(b))
            return sd_eval_refuse(eval, node, "this compares %s with %s; is an index missing?",
                                  sd_sort_name(a.sort), sd_sort_name(b.sort));
        SD_TRY(equal(eval, node, a, b, truth));
    }
    if (relation == SD_UNEQUAL || relation == SD_NOT_IN) *truth = sd_not(eval, *truth);
    return SD_OK;
}
