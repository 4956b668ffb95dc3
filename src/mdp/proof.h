/* mdp/proof.h: bounds on the error of any values, however they were found, and policies that earn
 * them. Each bound holds both for the optimal values and for those of the policy. */
#pragma once
#include "mdp/loops.h"
#include "mdp/picking.h"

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

/* At discount 1 a small residual proves nothing by itself. Let every step pay a bonus a little
 * above the residual, and let values + x solve that MDP even roughly. Then no true backup can raise
 * values + x, nor lower values - x under any policy of tied choices, so the truth lies between
 * (after Hartmanns and Kaminski, "Optimistic value iteration", 2020).
 *
 * `merged` has no loops that pay nothing. The caller sets `proof->tie`, which may be widened. Gives
 * up after `most_backups`, as it must if tied choices can make play last for an age. */
sd_status sd_prove_undiscounted(sd_run *run, const sd_bellman *merged, const double *values,
                                double largest_offset, uint64_t most_backups, sd_proof *proof);

/* Where that proof gave up, or gave too much: lowers the bound, towards `wanted`, but only on how
 * far the truth can lie above the values. Tied choices linger on plateaus of nearly equal value, as
 * where the goal is all but sure. Letting play move freely about each plateau can only raise the
 * values, and leaves nowhere to linger. Ever rougher plateaus are tried. */
sd_status sd_prove_ceiling(sd_run *run, const sd_bellman *merged, const double *values,
                           double wanted, uint64_t most_backups, sd_proof *proof);

/* The other half: a policy, and a bound on how far what it earns can lie below the values. Let
 * every step cost a toll, and solve that MDP even roughly. Its greedy policy does not linger, and
 * with no toll to pay earns at least those values. `picking` is of the model before merging, and
 * only its tied choices are used. */
sd_status sd_prove_floor(sd_run *run, sd_picking picking, uint64_t most_backups, sd_proof *proof);
