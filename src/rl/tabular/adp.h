/* rl/tabular/adp.h: adaptive dynamic programming: planning in the learned model.
 *
 * While learning, values follow the model by prioritised sweeping (Moore and Atkeson, 1993), with
 * the small backups of van Seijen and Sutton (2013): each Q-value is kept equal to the look-ahead
 * to the places' values, so a new value costs constant time for each arc that enters its place.
 * At the end the model is solved exactly. */
#pragma once
#include "rl/tabular/tabular.h"

/* Readies sweeping, and brings the values into line with any model from a checkpoint. */
sd_status sd_adp_begin(sd_tabular *learner);
/* Takes account of new Q-values in `place`. */
sd_status sd_adp_review(sd_tabular *learner, uint32_t place);
/* Takes account of a step that has been counted in the model, and sweeps. `next` is SD_NO_ID if it
 * was `done`. */
sd_status sd_adp_update(sd_tabular *learner, uint32_t place, uint32_t id, double reward,
                        uint32_t next);
/* Sets values, Q-values and the policy to those of the model. Untried actions take no part. */
sd_status sd_adp_solve(sd_tabular *learner);

/* How much a pair counts in the value of a passive learner's policy, and the sum for a place. */
double sd_adp_share(const sd_tabular *learner, uint32_t pair);
double sd_adp_total_share(const sd_tabular *learner, const sd_place *place);
/* The value that a place's Q-values call for. */
double sd_adp_due_value(const sd_tabular *learner, const sd_place *place);

/* Behind sd_adp_worth. */
double sd_adp_loop_value(const sd_tabular *learner, uint32_t id);

/* A pair's Q-value; but one that always comes straight back counts as what it would earn for ever.
 * Backed up a round at a time, a stale value would fade only by the discount, and hold the learner
 * there. */
SD_INLINE double sd_adp_worth(const sd_tabular *learner, const sd_place *place, uint32_t id) {
    const sd_pair *pair = &learner->table.pairs.items[id];
    bool may_loop = (&learner->table.places.items[pair->last.next] == place) &
                    (pair->last.seen != SD_SEEN_SEVERAL);
    return SD_UNLIKELY(may_loop) ? sd_adp_loop_value(learner, id) : pair->q;
}
