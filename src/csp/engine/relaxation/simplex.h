/* csp/engine/relaxation/simplex.h: a dual simplex for small linear programs whose bounds change
 * between solves (Koberstein, "The dual simplex method", 2005).
 *
 * Every variable and every row has two finite bounds, so any basis is dual feasible and there is no
 * first phase. The inverse of the basis is kept whole, and updated where it is not zero. Pricing is
 * by steepest edge, and the ratio test flips bounds. Results are approximate: proofs must be made
 * from the multipliers in exact arithmetic. */
#pragma once
#include "core/state_table.h"

typedef struct sd_coefficient {
    double value;
    uint32_t index;
} sd_coefficient;

/* A column, or the slack of a row: minus its activity. */
typedef struct sd_unknown {
    double min, max, value;
    double cost, reduced; /* the reduced cost of a row's slack is minus the row's multiplier */
    double alpha;         /* its entry in the pivot row; 0 between pivots */
    uint32_t position;    /* in the basis, or SD_NO_ID */
} sd_unknown;

typedef struct sd_simplex_row {
    const sd_coefficient *entries; /* the caller's */
    uint32_t count, tag;
} sd_simplex_row;

typedef struct sd_simplex {
    sd_run *run;
    uint32_t column_count, row_count, capacity;
    sd_unknown *unknowns; /* the columns, then the slacks */
    sd_simplex_row *rows;
    uint32_t *basis;
    double *inverse; /* `capacity` to a row */
    double *norms;   /* squared, of its rows */
    double objective;

    SD_VEC(sd_coefficient) by_column; /* the rows again */
    uint32_t *column_starts;
    bool is_indexed;
    double *shift, *column; /* scratch, by row */
    sd_coefficient *nonzeros;
    SD_VEC(uint32_t) touched;
    SD_VEC(sd_coefficient) ratios;

    uint32_t age;     /* pivots since the inverse was made afresh */
    uint32_t culprit; /* after SD_SIMPLEX_INFEASIBLE: the row of the inverse that shows it */
    double direction; /* and the sign with which it gives the multipliers */
    uint64_t work, pivots;
} sd_simplex;

typedef enum sd_simplex_outcome {
    SD_SIMPLEX_OPTIMAL,
    SD_SIMPLEX_TOO_COSTLY,
    SD_SIMPLEX_INFEASIBLE,
    SD_SIMPLEX_UNFINISHED,
} sd_simplex_outcome;

enum { SD_SIMPLEX_MOST_ROWS = 2048 };

/* The caller then sets each column's `cost` and `reduced` alike, and its bounds. */
sd_status sd_simplex_init(sd_simplex *lp, sd_run *run, uint32_t column_count);
/* min <= row <= max. There must be fewer than the most rows. */
sd_status sd_simplex_add_row(sd_simplex *lp, sd_simplex_row row, double min, double max);
/* The row's slack must be basic. The last row takes its number. */
void sd_simplex_drop_row(sd_simplex *lp, uint32_t row);
/* Takes in any change to the columns' bounds, and pivots until the objective passes `cutoff`. */
sd_simplex_outcome sd_simplex_solve(sd_simplex *lp, double cutoff, uint32_t pivot_limit);

static inline sd_unknown *slack_of(const sd_simplex *lp, uint32_t row) {
    return &lp->unknowns[lp->column_count + row];
}

static inline double *inverse_row(const sd_simplex *lp, uint32_t position) {
    return lp->inverse + (size_t)position * lp->capacity;
}
