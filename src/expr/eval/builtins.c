/* The built-in functions. */
#include "expr/eval/reductions.h"

#include <float.h>

static sd_status number_argument(sd_eval *eval, const sd_node *node, uint32_t index,
                                 sd_value *value) {
    SD_TRY(sd_eval_node(eval, node->children[index], value));
    return sd_eval_as_number(eval, node, value);
}

static sd_status integer_argument(sd_eval *eval, const sd_node *node, uint32_t index,
                                  sd_value *value) {
    SD_TRY(sd_eval_node(eval, node->children[index], value));
    return sd_eval_as_integer(eval, node, value);
}

static sd_status call_range(sd_eval *eval, const sd_node *node, sd_value *result) {
    sd_value start = sd_value_int(0), stop, step = sd_value_int(1), distance;
    if (node->count > 1) SD_TRY(integer_argument(eval, node, 0, &start));
    SD_TRY(integer_argument(eval, node, node->count > 1, &stop));
    if (node->count > 2) SD_TRY(integer_argument(eval, node, 2, &step));
    sd_value ok = sd_calc_with(eval, SD_OP_NE, step, 0);
    SD_TRY(SD_REQUIRE(eval, node, ok, step.is_term, "the step of a range must not be zero"));
    SD_TRY(sd_eval_checked_calc(eval, node, SD_OP_SUB, stop, start, &distance));
    if (step.is_term || step.integer != 1) { /* rounds the quotient up */
        SD_TRY(sd_eval_arithmetic(eval, node, SD_TIMES, distance, sd_value_int(-1), &distance));
        SD_TRY(sd_eval_arithmetic(eval, node, SD_FLOOR_DIVIDE, distance, step, &distance));
        SD_TRY(sd_eval_arithmetic(eval, node, SD_TIMES, distance, sd_value_int(-1), &distance));
    }
    sd_span *span;
    SD_TRY(SD_SCRATCH(eval, span, 1));
    *span = (sd_span){start, step, sd_calc_with(eval, SD_OP_MAX, distance, 0)};
    *result = (sd_value){SD_SORT_RANGE, .span = span};
    return SD_OK;
}

static sd_status call_len(sd_eval *eval, const sd_node *node, sd_value *result) {
    SD_TRY(sd_eval_node(eval, node->children[0], result));
    return sd_eval_length(eval, node, *result, result);
}

static sd_status call_bool(sd_eval *eval, const sd_node *node, sd_value *result) {
    return sd_eval_node_truth(eval, node->children[0], result);
}

static sd_status call_float(sd_eval *eval, const sd_node *node, sd_value *result) {
    SD_TRY(number_argument(eval, node, 0, result));
    *result = sd_eval_to_real(eval, *result);
    return SD_OK;
}

/* A REAL result, which is as likely to be an integer as its argument was. */
static sd_value keep_sort(sd_eval *eval, sd_value argument, sd_value result) {
    if (argument.sort != SD_SORT_NUMBER) return result;
    return sd_value_of(eval->terms, SD_SORT_NUMBER, sd_value_term(eval->terms, result));
}

static sd_status call_abs(sd_eval *eval, const sd_node *node, sd_value *result) {
    sd_value value;
    SD_TRY(number_argument(eval, node, 0, &value));
    if (sd_value_is_real(value)) {
        *result = keep_sort(eval, value, sd_calc_with(eval, SD_OP_REAL_ABS, value, 0));
        return SD_OK;
    }
    sd_value ok = sd_calc_with(eval, SD_OP_NE, value, INT64_MIN);
    *result = sd_calc_with(eval, SD_OP_ABS, value, 0);
    return SD_REQUIRE(eval, node, ok, value.is_term, "overflow: integers have 64 bits");
}

static sd_status round_to_digits(sd_eval *eval, const sd_node *node, sd_value value,
                                 sd_value *result) {
    sd_value digits;
    SD_TRY(integer_argument(eval, node, 1, &digits));
    sd_value ok = sd_calc(eval, SD_OP_LE, sd_value_int(0), digits);
    SD_TRY(SD_REQUIRE(eval, node, ok, digits.is_term, "round takes 0 digits or more"));
    if (sd_value_is_integer(value)) *result = sd_calc_with(eval, SD_OP_ADD, value, 0);
    else *result = keep_sort(eval, value, sd_calc(eval, SD_OP_ROUND_TO, value, digits));
    return sd_tick(eval->run, 20);
}

/* floor, ceil, round and int. */
static sd_status call_rounding(sd_eval *eval, const sd_node *node, sd_value *result) {
    sd_value value;
    SD_TRY(number_argument(eval, node, 0, &value));
    if (node->count == 2) return round_to_digits(eval, node, value, result);
    if (sd_value_is_integer(value)) {
        *result = value;
        result->sort = SD_SORT_INT;
        return SD_OK;
    }
    if (node->builtin->op != SD_OP_TRUNCATE)
        value = sd_calc_with(eval, node->builtin->op, value, 0);
    return sd_eval_to_integer(eval, node, value, result);
}

static sd_status real_function(sd_eval *eval, const sd_node *node, uint32_t index,
                               sd_value *result) {
    sd_op op = node->builtin->op;
    const char *message = op == SD_OP_SQRT  ? "sqrt takes a finite number, zero or greater"
                          : op == SD_OP_LOG ? "log takes a finite number above zero"
                                            : "overflow: the number is too large";
    SD_TRY(number_argument(eval, node, index, result));
    bool is_whole = sd_value_is_integer(*result);
    if ((op == SD_OP_SQRT || op == SD_OP_LOG) && (is_whole || eval->is_strict)) {
        /* Terms that say where the argument lies give the result a finite range. */
        sd_value least = is_whole ? sd_value_int(op == SD_OP_LOG)
                                  : sd_value_real(op == SD_OP_LOG ? DBL_TRUE_MIN : 0);
        sd_value ok = sd_calc(eval, is_whole ? SD_OP_LE : SD_OP_REAL_LE, least, *result);
        SD_TRY(SD_REQUIRE(eval, node, ok, result->is_term, "%s", message));
        if (ok.is_term)
            *result = sd_calc(eval, is_whole ? SD_OP_MAX : SD_OP_REAL_MAX, *result, least);
    }
    *result = sd_calc_with(eval, op, sd_eval_to_real(eval, *result), 0);
    return sd_eval_require_finite(eval, node, *result, message);
}

static sd_status call_real(sd_eval *eval, const sd_node *node, sd_value *result) {
    SD_TRY(real_function(eval, node, 0, result));
    if (node->count == 1) return SD_OK;
    sd_value base;
    SD_TRY(real_function(eval, node, 1, &base));
    return sd_eval_arithmetic(eval, node, SD_DIVIDE, *result, base, result);
}

/* zip, and enumerate, which zips a count with its one argument. */
static sd_status call_zip(sd_eval *eval, const sd_node *node, sd_value *result) {
    uint32_t counts = node->builtin->most == 1, length = UINT32_MAX;
    sd_list *lists;
    SD_TRY(SD_SCRATCH(eval, lists, node->count));
    for (uint32_t i = 0; i < node->count; i++) {
        SD_TRY(sd_eval_node(eval, node->children[i], result));
        SD_TRY(sd_eval_fixed_items(eval, node, *result, &lists[i]));
        length = SD_MIN(length, lists[i].count);
    }
    sd_collector rows = {0};
    for (uint32_t k = 0; k < length; k++) {
        sd_collector row = {0};
        if (counts) SD_TRY(sd_eval_collect(eval, &row, sd_value_int(k), SD_TRUE));
        for (uint32_t i = 0; i < node->count; i++)
            SD_TRY(sd_eval_collect(eval, &row, lists[i].items[k], SD_TRUE));
        SD_TRY(sd_eval_collected(eval, &row, result));
        SD_TRY(sd_eval_collect(eval, &rows, *result, SD_TRUE));
    }
    return sd_eval_collected(eval, &rows, result);
}

const sd_builtin sd_builtins[] = {
    {"abs", 1, 1, call_abs},
    {"all", 1, 1, sd_eval_call_quantifier, SD_OP_AND},
    {"any", 1, 1, sd_eval_call_quantifier, SD_OP_OR},
    {"bool", 1, 1, call_bool},
    {"ceil", 1, 1, call_rounding, SD_OP_CEIL},
    {"cos", 1, 1, call_real, SD_OP_COS},
    {"enumerate", 1, 1, call_zip},
    {"exp", 1, 1, call_real, SD_OP_EXP},
    {"float", 1, 1, call_float},
    {"floor", 1, 1, call_rounding, SD_OP_FLOOR},
    {"int", 1, 1, call_rounding, SD_OP_TRUNCATE},
    {"len", 1, 1, call_len},
    {"log", 1, 2, call_real, SD_OP_LOG},
    {"max", 1, UINT32_MAX, sd_eval_call_extreme, SD_OP_MAX},
    {"min", 1, UINT32_MAX, sd_eval_call_extreme, SD_OP_MIN},
    {"range", 1, 3, call_range},
    {"round", 1, 2, call_rounding, SD_OP_ROUND},
    {"sin", 1, 1, call_real, SD_OP_SIN},
    {"sqrt", 1, 1, call_real, SD_OP_SQRT},
    {"sum", 1, 2, sd_eval_call_sum},
    {"zip", 1, UINT32_MAX, call_zip},
    {0},
};
