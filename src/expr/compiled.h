/* expr/compiled.h: one expression as a program, for when it is evaluated in many states. */
#pragma once
#include "expr/eval.h"
#include "expr/program.h"

/* sd_eval_number, sd_eval_test or sd_eval_label. */
typedef sd_status sd_eval_fn(sd_eval *eval, const sd_expr *expr, sd_value *value);

/* An expression that is just `(cells[cell] >> shift & mask) ^ flipped`, and so needs no program. */
typedef struct sd_plain_read {
    uint32_t cell; /* SD_NO_ID if the expression is anything more */
    uint32_t shift;
    uint64_t mask, flipped;
} sd_plain_read;

typedef struct sd_compiled {
    const sd_expr *expr;
    sd_eval_fn *evaluate; /* the interpreter's way to the same value */
    sd_program *program;  /* NULL if the expression is too large to compile */
    sd_sort sort;         /* a number or a test is given as a REAL */
    uint32_t real_cell;   /* the real cell that is the whole expression, or SD_NO_ID */
    sd_plain_read whole;  /* the same for a whole number */
    sd_parts parts;       /* for sd_compiled_update, if there are any */
    bool has_range;       /* a number's, in every state */
    double low, high;
} sd_compiled;

/* Checks and compiles an expression. `read` and `context` are as in sd_eval. */
sd_status sd_compiled_make(sd_run *run, const sd_expr *expr, sd_eval_fn *evaluate, sd_read_fn *read,
                           void *context, sd_compiled *compiled);

/* Returns false if the interpreter must be asked. */
SD_INLINE bool sd_compiled_run(sd_run *run, const sd_compiled *compiled, const uint64_t *cells,
                               sd_value *value) {
    int64_t bits;
    if (!compiled->program || !sd_program_run(run, compiled->program, 0, cells, &bits, NULL, 0))
        return false;
    *value = sd_value_known(compiled->sort, bits);
    return true;
}

/* The same for a number or a test. */
SD_INLINE bool sd_compiled_number(sd_run *run, const sd_compiled *compiled, const uint64_t *cells,
                                  double *number) {
    return compiled->program && sd_program_run(run, compiled->program, 0, cells, number, NULL, 0);
}

/* One thread's parts of an expression, and the cells that they were computed from. Zero it but for
 * `of`. */
typedef struct sd_kept_parts {
    const sd_compiled *of;
    uint64_t *cells, *values, total;
} sd_kept_parts;

/* The number of an expression that has parts. Computes only those whose cells have changed. */
sd_status sd_compiled_update(sd_run *run, sd_kept_parts *kept, const uint64_t *cells,
                             double *number);
