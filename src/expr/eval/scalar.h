/* expr/eval/scalar.h: Python's operators on values, known or not. Each is written once, in terms of
 * sd_calc, which computes what is known and makes a term of what is not. */
#pragma once
#include "expr/eval/machinery.h"

static inline sd_sort sd_sort_of_op(sd_op op) {
    bool is_test = (op >= SD_OP_EQ && op <= SD_OP_IS_FINITE) || op >= SD_OP_ADD_OVERFLOWS;
    return is_test ? SD_SORT_BOOL : sd_op_gives_real(op) ? SD_SORT_REAL : SD_SORT_INT;
}

sd_value sd_eval_calc_term(sd_eval *eval, sd_op op, sd_value a, sd_value b);

/* One operation (op.h), with no check and no conversion. */
SD_INLINE sd_value sd_calc(sd_eval *eval, sd_op op, sd_value a, sd_value b) {
    if (a.is_term || b.is_term) return sd_eval_calc_term(eval, op, a, b);
    return (sd_value){(uint8_t)sd_sort_of_op(op), .integer = sd_op_apply(op, a.integer, b.integer)};
}

SD_INLINE sd_value sd_calc_with(sd_eval *eval, sd_op op, sd_value a, int64_t b) {
    return sd_calc(eval, op, a, sd_value_int(b));
}

static inline sd_value sd_not(sd_eval *eval, sd_value truth) {
    return sd_calc_with(eval, SD_OP_NOT, truth, 0);
}

/* A condition as a BOOL, and back. Neither needs `terms` for what is known. */
static inline sd_value sd_truth_of(sd_term condition) {
    return condition <= SD_TRUE ? sd_value_bool(condition)
                                : (sd_value){SD_SORT_BOOL, true, condition};
}
static inline sd_term sd_condition_of(sd_value truth) {
    return truth.is_term ? truth.term : (sd_term)truth.integer;
}

/* Whether a value is an integer so small that no sum or product of two such can overflow. Most
 * are, and for those sd_calc is all of the arithmetic. */
SD_INLINE bool sd_is_small_integer(const sd_eval *eval, sd_value value) {
    if (!sd_value_is_integer(value)) return false;
    if (!value.is_term) return value.integer == (int32_t)value.integer;
    const sd_term_node *term = sd_term_at(eval->terms, value.term);
    return term->low >= INT32_MIN && term->high <= INT32_MAX;
}

/* Each refuses a value of another sort. An integer may be a BOOL. */
sd_status sd_eval_as_number(sd_eval *eval, const sd_node *node, sd_value *value);
sd_status sd_eval_as_integer(sd_eval *eval, const sd_node *node, sd_value *value);
/* A number as a REAL. */
sd_value sd_eval_to_real(sd_eval *eval, sd_value number);
sd_status sd_eval_require_finite(sd_eval *eval, const sd_node *node, sd_value real,
                                 const char *message);
/* While grounding: leaves a number that a real may not hold exactly to the interpreter. */
sd_status sd_eval_require_exact(sd_eval *eval, sd_value number);
/* A whole REAL as an INT. */
sd_status sd_eval_to_integer(sd_eval *eval, const sd_node *node, sd_value whole, sd_value *integer);

/* ADD, SUB, MUL or POW of integers, which fails on overflow. */
sd_status sd_eval_checked_calc(sd_eval *eval, const sd_node *node, sd_op op, sd_value a, sd_value b,
                               sd_value *result);
sd_status sd_eval_arithmetic(sd_eval *eval, const sd_node *node, sd_operation operation, sd_value a,
                             sd_value b, sd_value *result);

sd_status sd_eval_truth(sd_eval *eval, const sd_node *node, sd_value value, sd_value *truth);
sd_status sd_eval_compare(sd_eval *eval, const sd_node *node, sd_relation relation, sd_value a,
                          sd_value b, sd_value *truth);
