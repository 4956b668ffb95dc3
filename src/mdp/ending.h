/* mdp/ending.h: policies under which play ends. At discount 1 no others earn their values. */
#pragma once
#include "model/sparse.h"

typedef struct sd_ending {
    /* By choice: those that a policy may switch to. NULL means all. */
    const bool *allowed;
    /* By state: where play may come to rest instead, a choice that pays nothing and enters only
     * such states; otherwise SD_NO_ID. NULL means nowhere. */
    const uint32_t *rest;
} sd_ending;

/* Changes `policy` in the states from which it can neither end nor rest, and in those where it is
 * SD_NO_ID. Working back from the ends, each takes the choice most likely to make progress, so that
 * play does not merely end in theory. A state with no such choice keeps its own, or takes the
 * first that is allowed. O(entries log states). */
sd_status sd_policy_mend(sd_run *run, const sd_sparse *sparse, sd_ending ending, uint32_t *policy);

/* Finds a state on a loop that no choice can end or leave, or SD_NO_ID. O(entries). */
sd_status sd_find_trap(sd_run *run, const sd_sparse *sparse, uint32_t *state);
