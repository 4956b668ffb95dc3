/* csp/engine/relaxation/linear.h: a program's constraints as linear inequalities, in integers.
 *
 * A variable that has a domain, or is defined by one, is replaced by that domain's flags. What
 * cannot be said linearly is left out, so every solution of the program satisfies these. */
#pragma once
#include "csp/engine/compile/program.h"
#include "csp/engine/relaxation/simplex.h"

/* No variable, weight or bound here is larger, so that exact sums of products cannot overflow. */
#define SD_LINEAR_LARGEST (INT64_C(1) << 40)

/* min <= the sum of the entries <= max. Their values are whole numbers times `scale`. */
typedef struct sd_inequality {
    sd_coefficient *entries;
    uint32_t count;
    uint32_t idleness; /* solves in a row in which it was slack */
    int64_t min, max;
    double scale; /* a power of two that brings the largest weight to about 1 */
    bool is_active;
} sd_inequality;

typedef struct sd_linear {
    const sd_csp_program *program;
    const sd_kernel *kernel;
    uint32_t *column_of;              /* by variable of the kernel, from 1; else 0 */
    const sd_tabulated **definitions; /* likewise */
    SD_VEC(sd_side) columns;
    SD_VEC(sd_inequality) inequalities;
    sd_inequality objective; /* the cost is this sum plus `objective_offset` */
    sd_wide objective_offset;
    size_t size;         /* entries in all */
    size_t domain_count; /* so many inequalities come first, and give each variable one value */
    bool is_whole;       /* the objective and every domain are there */
    size_t model_count;  /* the inequalities after so many are cuts */

    SD_VEC(sd_wide) weights; /* of the sum under way, by column */
    SD_VEC(uint32_t) used;
    sd_wide constant;
    bool is_too_large;
    bool is_closed; /* to new columns */
} sd_linear;

/* Reads the program as it stands at level 0. Leaves no objective if it is not fit for a simplex. */
sd_status sd_linear_init(sd_linear *linear, const sd_csp_program *program);

/* Adds to the sum under way. */
void sd_linear_add(sd_linear *linear, sd_wide weight, sd_side side);
/* The same, for a side that is not to be replaced. */
void sd_linear_add_column(sd_linear *linear, sd_wide weight, sd_side side);
/* Keeps min <= sum <= max, unless it says nothing or is too large, and starts a new sum. Returns
 * whether it was kept. */
bool sd_linear_keep(sd_linear *linear, sd_wide min, sd_wide max);
#define SD_UNBOUNDED ((sd_wide)1 << 120)

static inline int64_t whole_weight(const sd_inequality *inequality, uint32_t index) {
    return (int64_t)(inequality->entries[index].value / inequality->scale);
}
