#include "expr/eval/collection.h"

/* Reals hold every integer up to this. */
#define EXACT_LIMIT 0x1p53

sd_value sd_eval_calc_term(sd_eval *eval, sd_op op, sd_value a, sd_value b) {
    sd_terms *terms = eval->terms;
    sd_term left = sd_value_term(terms, a), right = sd_value_term(terms, b);
    sd_term result = sd_term_op(terms, op, left, right);
    if (sd_op_compares_integers(op)) result = sd_eval_decide(eval, result);
    return sd_value_of(terms, sd_sort_of_op(op), result);
}

sd_status sd_eval_as_number(sd_eval *eval, const sd_node *node, sd_value *value) {
    if (value->sort <= SD_SORT_REAL || value->sort == SD_SORT_NUMBER) return SD_OK;
    if (value->sort != SD_SORT_LABEL)
        return sd_eval_refuse(eval, node, "expected a number, got %s", sd_sort_name(value->sort));
    sd_value label = *value, ok = sd_calc_with(eval, SD_OP_LT, label, SD_FIRST_SYMBOL);
    *value = sd_calc_with(eval, SD_OP_MIN, label, SD_FIRST_SYMBOL - 1);
    return SD_REQUIRE(eval, node, ok, true, "expected a number");
}

sd_status sd_eval_as_integer(sd_eval *eval, const sd_node *node, sd_value *value) {
    if (sd_value_is_integer(*value)) return SD_OK;
    if (value->sort == SD_SORT_LABEL) return sd_eval_as_number(eval, node, value);
    if (value->sort == SD_SORT_NUMBER)
        return sd_eval_unsupported(eval, node, "whether this is an integer");
    return sd_eval_refuse(eval, node, "expected an integer, got %s%s", sd_sort_name(value->sort),
                          value->sort == SD_SORT_REAL ? "; use // to divide, or int()" : "");
}

sd_value sd_eval_to_real(sd_eval *eval, sd_value number) {
    if (!sd_value_is_real(number)) return sd_calc_with(eval, SD_OP_TO_REAL, number, 0);
    return number.is_term ? sd_value_of(eval->terms, SD_SORT_REAL, number.term) : number;
}

static sd_value is_below(sd_eval *eval, sd_value real, double limit) {
    sd_value size = sd_calc_with(eval, SD_OP_REAL_ABS, real, 0);
    return sd_calc(eval, SD_OP_REAL_LT, size, sd_value_real(limit));
}

sd_status sd_eval_require_finite(sd_eval *eval, const sd_node *node, sd_value real,
                                 const char *message) {
    sd_value ok = sd_calc_with(eval, SD_OP_IS_FINITE, real, 0);
    return SD_REQUIRE(eval, node, ok, real.is_term, "%s", message);
}

sd_status sd_eval_require_exact(sd_eval *eval, sd_value number) {
    if (eval->is_strict) return SD_OK;
    sd_value ok = is_below(eval, sd_eval_to_real(eval, number), EXACT_LIMIT);
    return sd_eval_defer_when(eval, sd_condition_of(sd_not(eval, ok)));
}

static sd_status refuse_range(sd_eval *eval, const sd_node *node) {
    eval->inner->is_guessing = false;
    return sd_eval_refuse(eval, node,
                          "this can overflow 64 bits for some values; give the variables tighter "
                          "bounds");
}

sd_status sd_eval_to_integer(sd_eval *eval, const sd_node *node, sd_value whole,
                             sd_value *integer) {
    sd_value ok = is_below(eval, whole, 0x1p63);
    *integer = sd_calc_with(eval, SD_OP_TRUNCATE, whole, 0);
    return SD_REQUIRE(eval, node, ok, whole.is_term, "overflow: integers have 64 bits");
}

sd_status sd_eval_checked_calc(sd_eval *eval, const sd_node *node, sd_op op, sd_value a, sd_value b,
                               sd_value *result) {
    bool varies = a.is_term || b.is_term;
    *result = sd_calc(eval, op, a, b);
    if (varies) {
        if (sd_range_of(op, sd_value_range(eval->terms, a), sd_value_range(eval->terms, b),
                        &(sd_range){0}))
            return SD_OK;
        if (eval->is_strict) return refuse_range(eval, node);
    }
    sd_op test = op == SD_OP_POW ? SD_OP_POW_OVERFLOWS : SD_OP_ADD_OVERFLOWS + (op - SD_OP_ADD);
    sd_value ok = sd_not(eval, sd_calc(eval, test, a, b));
    return SD_REQUIRE(eval, node, ok, varies, "overflow: integers have 64 bits");
}

static sd_status require_divisor(sd_eval *eval, const sd_node *node, sd_value divisor) {
    sd_value ok = sd_value_is_real(divisor)
                      ? sd_not(eval, sd_calc(eval, SD_OP_REAL_EQ, divisor, sd_value_real(0)))
                      : sd_calc_with(eval, SD_OP_NE, divisor, 0);
    return SD_REQUIRE(eval, node, ok, divisor.is_term, "division by zero");
}

/* The divisor is not 0. Terms that say so give the quotient a finite range. */
static sd_status divide_by_integer(sd_eval *eval, const sd_node *node, sd_value real,
                                   sd_value divisor, sd_value *result) {
    sd_value above = sd_eval_to_real(eval, sd_calc_with(eval, SD_OP_MAX, divisor, 1));
    sd_value below = sd_eval_to_real(eval, sd_calc_with(eval, SD_OP_MIN, divisor, -1));
    return sd_eval_select(eval, node, sd_calc(eval, SD_OP_LE, sd_value_int(0), divisor),
                          sd_calc(eval, SD_OP_REAL_DIV, real, above),
                          sd_calc(eval, SD_OP_REAL_DIV, real, below), result);
}

/* The same for `/`, `//` or `%` by a real, which may be known to keep clear of 0. */
static sd_status divide_by_real(sd_eval *eval, const sd_node *node, sd_op op, sd_value real,
                                sd_value divisor, sd_value *result) {
    sd_range range = sd_term_range(eval->terms, divisor.term);
    double low = sd_real_of_bits(range.low), high = sd_real_of_bits(range.high), least = 0;
    if (low <= 0 && high >= 0) SD_TRY(sd_term_least_size(eval->terms, divisor.term, &least));
    sd_value above = sd_calc(eval, SD_OP_REAL_MAX, divisor, sd_value_real(least));
    sd_value below = sd_calc(eval, SD_OP_REAL_MIN, divisor, sd_value_real(-least));
    *result = sd_calc(eval, op, real, least > 0 ? above : divisor);
    if (least == 0 || low == 0) return SD_OK;
    return sd_eval_select(eval, node, sd_calc(eval, SD_OP_REAL_LE, sd_value_real(0), divisor),
                          *result, sd_calc(eval, op, real, below), result);
}

static sd_status real_arithmetic(sd_eval *eval, const sd_node *node, sd_operation operation,
                                 sd_value a, sd_value b, sd_value *result) {
    sd_op op = SD_OP_REAL_ADD + operation;
    a = sd_eval_to_real(eval, a);
    if (operation == SD_DIVIDE && b.is_term && sd_value_is_integer(b))
        return divide_by_integer(eval, node, a, b, result);
    b = sd_eval_to_real(eval, b);
    if (eval->is_strict && b.is_term && operation >= SD_DIVIDE && operation <= SD_MODULO)
        SD_TRY(divide_by_real(eval, node, op, a, b, result));
    else *result = sd_calc(eval, op, a, b);
    if (operation == SD_POWER)
        return sd_eval_require_finite(eval, node, *result,
                                      "this power has no real value, or overflows");
    if (!eval->is_strict) return SD_OK;
    return sd_eval_require_finite(eval, node, *result, "overflow: the number is too large");
}

/* Where an operand may be an integer or a real, reals stand in for as long as they are exact. */
static sd_status inexact_arithmetic(sd_eval *eval, const sd_node *node, sd_operation operation,
                                    sd_value a, sd_value b, sd_value *result) {
    SD_TRY(sd_eval_require_exact(eval, a));
    SD_TRY(sd_eval_require_exact(eval, b));
    SD_TRY(real_arithmetic(eval, node, operation, a, b, result));
    if (operation == SD_DIVIDE) return SD_OK;
    *result = sd_value_of(eval->terms, SD_SORT_NUMBER, sd_value_term(eval->terms, *result));
    return sd_eval_require_exact(eval, *result);
}

static sd_status floor_divide(sd_eval *eval, const sd_node *node, sd_value a, sd_value b,
                              sd_value *result) {
    sd_value ok = sd_calc(eval, SD_OP_OR, sd_calc_with(eval, SD_OP_NE, a, INT64_MIN),
                          sd_calc_with(eval, SD_OP_NE, b, -1));
    *result = sd_calc(eval, SD_OP_DIV, a, b);
    if (ok.is_term && eval->is_strict) return refuse_range(eval, node);
    return SD_REQUIRE(eval, node, ok, a.is_term || b.is_term, "overflow: integers have 64 bits");
}

static sd_status integer_arithmetic(sd_eval *eval, const sd_node *node, sd_operation operation,
                                    sd_value a, sd_value b, sd_value *result) {
    switch (operation) {
    case SD_DIVIDE:
        if (a.is_term || b.is_term) return inexact_arithmetic(eval, node, operation, a, b, result);
        *result = sd_value_real(sd_true_divide(a.integer, b.integer));
        return SD_OK;
    case SD_FLOOR_DIVIDE: return floor_divide(eval, node, a, b, result);
    case SD_MODULO: *result = sd_calc(eval, SD_OP_MOD, a, b); return SD_OK;
    case SD_POWER: {
        sd_range exponent = sd_eval_known_range(eval, b);
        if (exponent.high < 0) return real_arithmetic(eval, node, operation, a, b, result);
        if (exponent.low < 0) return inexact_arithmetic(eval, node, operation, a, b, result);
        return sd_eval_checked_calc(eval, node, SD_OP_POW, a, b, result);
    }
    default: return sd_eval_checked_calc(eval, node, SD_OP_ADD + operation, a, b, result);
    }
}

sd_status sd_eval_arithmetic(sd_eval *eval, const sd_node *node, sd_operation operation, sd_value a,
                             sd_value b, sd_value *result) {
    if (operation == SD_PLUS && !sd_value_is_scalar(a) && !sd_value_is_scalar(b))
        return sd_eval_concatenate(eval, node, a, b, result);
    if (operation == SD_TIMES && sd_value_is_scalar(a) != sd_value_is_scalar(b))
        return sd_value_is_scalar(b) ? sd_eval_repeat(eval, node, a, b, result)
                                     : sd_eval_repeat(eval, node, b, a, result);
    SD_TRY(sd_eval_as_number(eval, node, &a));
    SD_TRY(sd_eval_as_number(eval, node, &b));
    if (operation >= SD_DIVIDE && operation <= SD_MODULO) SD_TRY(require_divisor(eval, node, b));
    if (sd_value_is_integer(a) && sd_value_is_integer(b))
        return integer_arithmetic(eval, node, operation, a, b, result);
    if (a.sort == SD_SORT_REAL || b.sort == SD_SORT_REAL)
        return real_arithmetic(eval, node, operation, a, b, result);
    return inexact_arithmetic(eval, node, operation, a, b, result);
}
