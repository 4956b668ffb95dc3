/* mdp/packing.h: some states of an MDP, copied in a chosen order into an MDP of their own.
 *
 * The copy has the same values, and its discount is 1. The original discount is folded into its
 * probabilities, the values of the states left outside into its rewards, and each choice's chance
 * of staying put into both: a backup then does at once what endless backups of that state would. */
#pragma once
#include "mdp/bellman.h"

typedef struct sd_packing_plan {
    const uint32_t *states; /* in the order of the copy */
    uint32_t count;
    const uint32_t *position; /* by state: its index in `states`, or SD_NO_ID if it is outside */
    const double *values;     /* by state: read only for those outside */
} sd_packing_plan;

sd_status sd_pack(sd_run *run, const sd_sparse *sparse, double discount, sd_packing_plan packing,
                  sd_sparse *packed);

/* The discounted chance that a choice does not stay put, given its chances of staying and of
 * entering another state. It is exactly 0 for an undiscounted choice that only stays. */
SD_INLINE double sd_chance_of_leaving(const sd_sparse *sparse, uint32_t choice, double discount,
                                      double staying, double moving) {
    if (staying == 0) return 1;
    if (sparse->may_end[choice]) return SD_MAX(1 - discount * staying, DBL_EPSILON);
    return 1 - discount + discount * moving;
}
