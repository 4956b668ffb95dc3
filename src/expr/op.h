/* expr/op.h: the scalar operations, and Python's arithmetic, written once for the evaluator, the
 * constant folder and the virtual machine.
 *
 * Every operation is total: overflow wraps, and division by zero gives 0. Whether Python would have
 * raised an error is a separate question (eval.h). A number is 64 bits: an integer, a truth value
 * (0 or 1), a symbol (value.h), or the bits of a double. */
#pragma once
#include "core/status.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* X(name, result), over integers `a` and `b`, or the same bits as reals `x` and `y`. */
#define SD_INTEGER_OPS(X)                                                                          \
    X(ADD, (int64_t)((uint64_t)a + (uint64_t)b))                                                   \
    X(SUB, (int64_t)((uint64_t)a - (uint64_t)b))                                                   \
    X(MUL, (int64_t)((uint64_t)a * (uint64_t)b))                                                   \
    X(DIV, sd_floor_divide(a, b))                                                                  \
    X(MOD, sd_floor_modulo(a, b))                                                                  \
    X(POW, sd_power(a, b).value)                                                                   \
    X(MIN, SD_MIN(a, b))                                                                           \
    X(MAX, SD_MAX(a, b))                                                                           \
    X(ABS, a < 0 ? (int64_t)(0 - (uint64_t)a) : a)                                                 \
    X(EQ, a == b)                                                                                  \
    X(NE, a != b)                                                                                  \
    X(LT, a < b)                                                                                   \
    X(LE, a <= b)                                                                                  \
    X(NOT, a ^ 1) /* these three take truth values only */                                         \
    X(AND, (a & b))                                                                                \
    X(OR, a | b)
/* These read reals and give integers. */
#define SD_MEASURING_OPS(X)                                                                        \
    X(REAL_EQ, x == y)                                                                             \
    X(REAL_LT, x < y)                                                                              \
    X(REAL_LE, x <= y)                                                                             \
    X(IS_FINITE, fabs(x) < INFINITY)                                                               \
    X(TRUNCATE, fabs(x) < 0x1p63 ? (int64_t)x : INT64_MIN)
/* These give reals. */
#define SD_REAL_OPS(X)                                                                             \
    X(TO_REAL, (double)a)                                                                          \
    X(REAL_ADD, x + y)                                                                             \
    X(REAL_SUB, x - y)                                                                             \
    X(REAL_MUL, (x * y))                                                                           \
    X(REAL_DIV, x / y)                                                                             \
    X(REAL_FLOOR_DIV, sd_real_floor_divide(x, y))                                                  \
    X(REAL_MOD, sd_real_floor_modulo(x, y))                                                        \
    X(REAL_POW, y == 2 ? x * x : pow(x, y))                                                        \
    X(ROUND_TO, sd_round_to(x, b))                                                                 \
    X(REAL_MIN, y < x ? y : x)                                                                     \
    X(REAL_MAX, y > x ? y : x)                                                                     \
    X(REAL_ABS, fabs(x))                                                                           \
    X(FLOOR, floor(x))                                                                             \
    X(CEIL, ceil(x))                                                                               \
    X(ROUND, nearbyint(x))                                                                         \
    X(SQRT, sqrt(x))                                                                               \
    X(EXP, exp(x))                                                                                 \
    X(LOG, log(x))                                                                                 \
    X(SIN, sin(x))                                                                                 \
    X(COS, cos(x))
/* For packed states and run-time checks. Strict grounding (eval.h) never makes these. */
#define SD_MACHINE_OPS(X)                                                                          \
    X(BIT_AND, (a & b))                                                                            \
    X(BIT_OR, a | b)                                                                               \
    X(BIT_XOR, a ^ b)                                                                              \
    X(SHIFT_LEFT, (int64_t)((uint64_t)a << (b & 63)))                                              \
    X(SHIFT_RIGHT, (int64_t)((uint64_t)a >> (b & 63)))                                             \
    X(COUNT_BITS, __builtin_popcountll((uint64_t)a))                                               \
    X(ADD_OVERFLOWS, __builtin_add_overflow(a, b, &(int64_t){0}))                                  \
    X(SUB_OVERFLOWS, __builtin_sub_overflow(a, b, &(int64_t){0}))                                  \
    X(MUL_OVERFLOWS, __builtin_mul_overflow(a, b, &(int64_t){0}))                                  \
    X(POW_OVERFLOWS, sd_power(a, b).overflows)

#define SD_OP_NAME(name, result) SD_OP_##name,
// clang-format off
typedef enum sd_op {
    SD_INTEGER_OPS(SD_OP_NAME)
    SD_MEASURING_OPS(SD_OP_NAME)
    SD_REAL_OPS(SD_OP_NAME)
    SD_MACHINE_OPS(SD_OP_NAME)
    /* The rest exist only as terms, whose members (term.h) are: */
    SD_OP_CONSTANT, /* `low` */
    SD_OP_CELL,     /* the value of cell `b` */
    SD_OP_CELL_AT,  /* the value of cell `b + a`, one of `c` cells */
    SD_OP_TABLE,    /* `numbers[b + a]`, one of `c` numbers */
    SD_OP_ELEMENT,  /* the term `lists[b + a]`, one of `c` terms */
    SD_OP_IF,       /* `b if a else c` */
    SD_OP_CUSTOM,   /* a host's function, tagged `a`, of the `c` terms from `lists[b]` on */
} sd_op;
// clang-format on

static inline double sd_real_of_bits(int64_t bits) {
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static inline int64_t sd_bits_of_real(double real) {
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static inline int64_t sd_floor_divide(int64_t a, int64_t b) {
    if (b == 0 || b == -1) return (int64_t)((uint64_t)a * (uint64_t)b);
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static inline int64_t sd_floor_modulo(int64_t a, int64_t b) {
    if (b == 0 || b == -1) return 0;
    int64_t rest = a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

typedef struct sd_checked {
    int64_t value;
    bool overflows;
} sd_checked;

/* A negative exponent counts as 0. */
sd_checked sd_power(int64_t base, int64_t exponent);
double sd_real_floor_divide(double x, double y);
double sd_real_floor_modulo(double x, double y);
/* To `digits` decimal places, 0 or more. */
double sd_round_to(double x, int64_t digits);
/* `a / b`, rounded once. `b` must not be 0. */
double sd_true_divide(int64_t a, int64_t b);

static inline bool sd_op_gives_real(sd_op op) { return op >= SD_OP_TO_REAL && op <= SD_OP_COS; }
static inline bool sd_op_compares_integers(sd_op op) { return op >= SD_OP_EQ && op <= SD_OP_LE; }
/* Whether an operation before SD_OP_CONSTANT ignores `b`. */
static inline bool sd_op_is_unary(sd_op op) {
    return op == SD_OP_ABS || op == SD_OP_NOT || (op >= SD_OP_IS_FINITE && op <= SD_OP_TO_REAL) ||
           (op >= SD_OP_REAL_ABS && op <= SD_OP_COS) || op == SD_OP_COUNT_BITS;
}

// clang-format off
#define SD_INTEGER_CASE(name, result) case SD_OP_##name: return result;
#define SD_REAL_CASE(name, result) case SD_OP_##name: return sd_bits_of_real(result);
// clang-format on

/* Applies an operation before SD_OP_CONSTANT. */
SD_INLINE int64_t sd_op_apply(sd_op op, int64_t a, int64_t b) {
    double x = sd_real_of_bits(a), y = sd_real_of_bits(b);
    switch (op) {
        SD_INTEGER_OPS(SD_INTEGER_CASE)
        SD_MEASURING_OPS(SD_INTEGER_CASE)
        SD_REAL_OPS(SD_REAL_CASE)
        SD_MACHINE_OPS(SD_INTEGER_CASE)
    default: return 0;
    }
}
