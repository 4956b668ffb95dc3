/* mdp/settling.h: sweeps in place (Gauss-Seidel), which need no memory. Each state gets at once the
 * value that it would reach if it alone were backed up for ever. */
#pragma once
#include "mdp/bellman.h"

typedef struct sd_settling {
    const sd_bellman *problem;
    double *values;
    bool is_backward;
    /* The rest may be left zero. */
    const uint32_t *states; /* if given, only these `count` */
    uint32_t count;
    uint32_t *policy; /* changes for a gain above `margin` */
    double margin;
} sd_settling;

/* One sweep. `*change` gets the greatest move as both `high` and `-low`. O(entries). */
sd_status sd_settle(sd_run *run, sd_settling sweep, sd_change *change);

/* Where moves go in the order of the states, judged by a sample. */
typedef struct sd_flow {
    double moving; /* the chance of another state */
    double onward; /* the chance of a later state, less that of an earlier one */
    double stride; /* the mean distance, as a share of all the states */
} sd_flow;

/* A sweep carries news furthest against the flow. */
sd_flow sd_flow_of(const sd_sparse *sparse);
static inline bool sd_flow_leaps(sd_flow flow) { return flow.stride > 0.125; }
