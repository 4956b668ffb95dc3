/* mdp/proof.h: bounds on the error of any values, however they were found, and policies that earn
 * them. Each bound holds both for the optimal values and for those of the policy. */
#pragma once
#include "mdp/loops.h"

typedef struct sd_proof {
    double bound;    /* INFINITY if none was found */
    double residual; /* of the values */
    double rounding; /* of a backup; INFINITY if the values have overflowed */
    double tie;      /* choices this close to the best count as tied */
} sd_proof;

/* Below discount 1, from one sweep: the truth lies between the values plus the least rise, and plus
 * the greatest, each over 1 - discount (Porteus 1971). With `may_shift`, moves the values to the
 * middle where that is sound. `sweep` is SD_PICK_FIRST, and `change` is what it did. */
sd_proof sd_prove_discounted(const sd_bellman *problem, sd_change change, bool may_shift,
                             double *values);

/* At discount 1 a small residual proves nothing by itself. Let each choice be paid its advantage
 * over `values` and a bonus a little above the residual. If x solves that MDP even roughly, then no
 * backup can raise values + x, nor lower values - x under any policy of tied choices, and the truth
 * lies between (after Hartmanns and Kaminski, "Optimistic value iteration", 2020). `merged` has no
 * loops that pay nothing. Gives up after `most_backups`. */
sd_status sd_prove_undiscounted(sd_run *run, const sd_bellman *merged, const double *values,
                                double tie, double largest_offset, uint64_t most_backups,
                                sd_proof *proof);

/* At discount 1: the first tied choice in each state, but another where play would never end. */
sd_status sd_pick_ending_policy(sd_run *run, const sd_bellman *problem, const sd_loops *loops,
                                const double *values, double tie, uint32_t *policy);
