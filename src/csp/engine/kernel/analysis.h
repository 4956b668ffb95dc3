/* csp/engine/kernel/analysis.h: learns a clause from a conflict, by resolving back to the first
 * unique implication point and then dropping literals that the others imply (Marques-Silva and
 * Sakallah, "GRASP"; Sörensson and Biere, "Minimizing learned clauses"). */
#pragma once
#include "csp/engine/kernel/kernel.h"

typedef struct sd_mark {
    int64_t needed; /* how much of the event's bound matters */
    uint8_t state;
} sd_mark;

/* Ready when zeroed. */
typedef struct sd_analysis {
    /* The outcome. The first literal alone is of the conflict's level; the second is of `level`. */
    SD_VEC(sd_literal) clause;
    uint32_t level, glue;
    SD_VEC(sd_literal) involved; /* every literal met on the way */

    SD_VEC(sd_mark) marks;   /* by time */
    SD_VEC(uint32_t) marked; /* times */
    SD_VEC(uint32_t) kept;   /* times of the clause's literals below the conflict's level */
    SD_VEC(uint8_t) has_level;
    uint32_t *strongest; /* by side: the time of its literal in the clause, or 0 */
    uint32_t given, top, open;
} sd_analysis;

/* Analyses the last conflict, taking what holds at level `given` for granted. Returns false,
 * learning nothing, if the conflict lies at level `floor` (which is at least `given`) or below. */
bool sd_analyse(sd_kernel *kernel, sd_analysis *analysis, uint32_t given, uint32_t floor);
/* After backtracking, stores the clause and makes its first literal true. */
bool sd_analysis_assert(sd_kernel *kernel, const sd_analysis *analysis);
