/* mdp/picking.h: at discount 1, a policy that earns given values. Being greedy is not enough: a
 * loop that pays nothing ties with the way out, and so does one that ends only after an age. */
#pragma once
#include "mdp/bellman.h"

typedef struct sd_picking {
    const sd_bellman *problem;
    const double *values;
    double tie;           /* choices this close to a state's best are tied with it */
    const bool *is_inner; /* as in sd_free_loops, and always tied; may be NULL */
    const uint32_t *rest; /* as in sd_free_loops; may be NULL */
    uint32_t *policy;     /* the result */
} sd_picking;

/* The undiscounted value of the state's best choice. */
double sd_best_q(const sd_sparse *sparse, uint32_t state, const double *values);

/* The first tied choice in each state, but another where play would never end. With `may_linger`,
 * also where it would last more than a hundred steps for each state of the model. */
sd_status sd_pick_first(sd_run *run, sd_picking picking, bool may_linger);
