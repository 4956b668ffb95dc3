/* csp/engine/propagators/propagators.h: the constraints that are not built into the kernel.
 * Each function adds one to a kernel that is being built, and fails as kernel/build.h says. Arrays
 * are kept, not copied, so they must live as long as the run. */
#pragma once
#include "csp/engine/kernel/build.h"

/* result >= the least of the options whose flag is raised; with no `flags`, of them all. */
void sd_post_hull(sd_kernel *kernel, sd_view result, const sd_view *options, const sd_flag *flags,
                  uint32_t count);
/* result == left * right. */
void sd_post_product(sd_kernel *kernel, sd_view result, sd_view left, sd_view right);

/* result == cells[rank]. */
void sd_post_lookup(sd_kernel *kernel, sd_view result, sd_domain *index, const int64_t *cells);
/* result == cells[rank of row * count of columns + rank of column]. */
void sd_post_matrix(sd_kernel *kernel, sd_view result, sd_domain *row, sd_domain *column,
                    const int64_t *cells);
/* The ranks of the domains are one of the rows, which differ and are `count` long. */
void sd_post_table(sd_kernel *kernel, sd_domain **domains, uint32_t count, const uint32_t *rows,
                   size_t row_count);

/* The views differ. Reasons on bounds alone. */
void sd_post_hall(sd_kernel *kernel, const sd_view *views, uint32_t count, bool is_redundant);
/* The same, with less reasoning and for less. The views lie within `least` and `most`. */
void sd_post_distinct(sd_kernel *kernel, const sd_view *views, uint32_t count, int64_t least,
                      int64_t most);
/* Strengthens groups that make the choices differ. Does nothing past 64 open values. */
void sd_post_matching(sd_kernel *kernel, const sd_choice *choices, uint32_t count);
/* Successors that differ, and lie within 0 and `count` - 1, form no short cycle. */
void sd_post_circuit(sd_kernel *kernel, const sd_choice *successors, uint32_t count);

typedef struct sd_item {
    sd_domain *domain;
    int64_t size;   /* from 1 to 2^30 */
    sd_flag *flags; /* by bin; one is raised */
} sd_item;

/* Strengthens rows that keep the sizes in each bin within its capacity, of at most 2^30. */
void sd_post_packing(sd_kernel *kernel, const sd_item *items, uint32_t item_count,
                     const int64_t *capacities, uint32_t bin_count);
/* A lower bound on the bins of one positive capacity that hold the sizes. Adds to `*work`. */
uint32_t sd_packing_bins_needed(const int64_t *sizes, uint32_t count, int64_t capacity,
                                uint64_t *work);

typedef struct sd_activity {
    sd_view start, duration, demand;
} sd_activity;

/* The tasks that run at any time demand at most the capacity, which each would fit alone. */
void sd_post_cumulative(sd_kernel *kernel, const sd_activity *tasks, uint32_t count,
                        sd_view capacity);
/* Strengthens that by the energy in each window of time, and with a capacity of 1 by edge finding.
 * Takes the tasks' least durations and demands. */
void sd_post_energy(sd_kernel *kernel, const sd_activity *tasks, uint32_t count, int64_t capacity);

/* What evaluating propagators share: by node, and for sd_csp_evaluate. */
typedef struct sd_evaluation {
    const sd_csp_model *model;
    sd_csp_value *values;
    struct sd_csp_interval *bounds;
    int64_t *scratch;
} sd_evaluation;

typedef struct sd_input {
    uint32_t node;
    sd_view view;
} sd_input;

/* If `guard`, result == the last of the `steps`: nodes, each of whose operands is an input or an
 * earlier step. Works for any operation, but only from the inputs to the result. */
void sd_post_formula(sd_kernel *kernel, const sd_evaluation *evaluation, sd_flag guard,
                     sd_view result, const sd_input *inputs, uint32_t input_count,
                     const uint32_t *steps, uint32_t step_count);
