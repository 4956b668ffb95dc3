/* mdp/sweep.h: one backup of every state. A sweep reads one array of values and writes another, so
 * threads do not change its result. */
#pragma once
#include "mdp/bellman.h"

typedef enum sd_pick {
    SD_PICK_NONE,  /* `policy` is unused */
    SD_PICK_FIRST, /* the first choice within `margin` of the best; the change's `low` is by that */
    SD_PICK_BETTER, /* `policy` changes only for a gain above `margin` */
} sd_pick;

typedef struct sd_sweep {
    const sd_bellman *problem;
    const double *values;
    double *next;
    sd_pick pick;
    uint32_t *policy;
    double margin;
    double *q; /* by choice: gets its value; optional */
    /* SD_PICK_BETTER needs the policy's rows, and `q`. There q[choice] + drift is a ceiling on the
     * choice's value, and only a choice that may beat the policy's is worked out. */
    const sd_sparse *chain;
    double drift;
    const double *successors; /* set by the sweep: what the problem's entries point into */
} sd_sweep;

/* Sweeps on the run's threads. O(entries). */
sd_status sd_sweep_run(sd_run *run, const sd_sweep *sweep, sd_change *change);
/* The same regardless of limits, for the one sweep that a stopped solve still needs. */
sd_change sd_sweep_now(const sd_sweep *sweep);
