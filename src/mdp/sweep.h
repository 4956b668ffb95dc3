/* mdp/sweep.h: one backup of every state. A sweep reads one array of values and writes another, so
 * threads do not change its result. */
#pragma once
#include "mdp/bellman.h"

typedef enum sd_pick {
    SD_PICK_NONE,  /* `policy` is unused */
    SD_PICK_FIRST, /* the first choice within `margin` of the best; the change's `low` is by that */
    SD_PICK_BETTER, /* `policy` changes only for a gain above `margin` */
} sd_pick;

/* Lets a sweep skip the choices that cannot have caught up, since none has risen by more than the
 * values have (Hastings 1976). That changes no result. */
typedef struct sd_ceilings {
    double *of; /* by choice: with `drift` added, its value or more. NULL skips nothing. */
    double drift;
    const sd_sparse *chain; /* of a policy whose choices are hard to beat (chain.h) */
} sd_ceilings;

/* Allows for a move of the values since the last sweep. */
void sd_ceilings_raise(sd_ceilings *ceilings, const sd_bellman *problem, sd_change move);

typedef struct sd_sweep {
    const sd_bellman *problem;
    const double *values;
    double *next;
    sd_pick pick;
    uint32_t *policy;
    double margin;
    double *q; /* by choice: gets its value; optional, and not with ceilings */
    sd_ceilings ceilings;
} sd_sweep;

/* Sweeps on the problem's threads. O(entries). */
sd_status sd_sweep_run(sd_run *run, const sd_sweep *sweep, sd_change *change);
/* The same regardless of limits, for the one sweep that a stopped solve still needs. */
sd_change sd_sweep_now(const sd_sweep *sweep);

/* Makes `*values` the sweep's result, and their old array the room for the next. */
static inline void sd_sweep_accept(sd_sweep *sweep, double **values) {
    double *old = *values;
    sweep->values = *values = sweep->next;
    sweep->next = old;
}
