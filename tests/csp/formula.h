/* Random expressions, with an evaluator of their own that shares nothing with the product. */
#pragma once
#include "core/random.h"

#include <stdbool.h>
#include <stdio.h>

/* The variables are the array `x`, then `y`, the boolean `b` and the string `s`, whose values count
 * here as 0, 1 and 2. Formulas also read FORMULA_CONSTANTS, and perhaps a `for` name `i`. */
enum { MOST_X = 7, SCALARS = 3, MOST_VARIABLES = MOST_X + SCALARS, MOST_FORMULAS = 2000 };

#define FORMULA_CONSTANTS                                                                          \
    "{\"t\": [3, -2, 0, 5], \"m\": [[1, -4, 2], [0, 3, 3], [-1, 6, 2]], "                          \
    "\"price\": {\"red\": 4, \"green\": -1}}"

typedef struct formula formula;

typedef struct formula_maker {
    sd_random *random;
    int x_count;
    int usable[MOST_VARIABLES], usable_count; /* the variables to draw on */
    bool has_index;                           /* `i` is bound, below x_count */
    bool is_local;                            /* nothing reads the whole of `x` */
    int used;
    struct formula {
        int op, count;
        int64_t number;
        const formula *parts[13];
    } formulas[MOST_FORMULAS];
} formula_maker;

const formula *random_truth(formula_maker *maker, int depth);
const formula *random_number(formula_maker *maker, int depth);
const formula *random_global(formula_maker *maker, int depth);

typedef struct formula_context {
    int x_count;
    const int64_t *values;
    int64_t index;
    bool has_failed;
} formula_context;

int64_t formula_value(const formula *f, formula_context *context);
void formula_print(const formula *f, int x_count, FILE *out);

/* From `low` to `high`, inclusive. */
static inline int draw(sd_random *random, int low, int high) {
    return low + (int)sd_random_below(random, (uint64_t)(high - low) + 1);
}
