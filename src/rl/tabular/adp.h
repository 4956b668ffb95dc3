/* rl/tabular/adp.h: adaptive dynamic programming: planning in the learned model.
 *
 * While learning, values follow the model by prioritised sweeping (Moore and Atkeson, 1993), with
 * the small backups of van Seijen and Sutton (2013): each Q-value is kept equal to the look-ahead
 * to the places' values, so a new value costs constant time for each arc that enters its place.
 * At the end the model is solved exactly. */
#pragma once
#include "rl/tabular/tabular.h"

/* Brings the values into line with a model that came from a checkpoint. */
sd_status sd_adp_resume(sd_tabular *learner);
/* Takes account of new Q-values in `place`. */
sd_status sd_adp_review(sd_tabular *learner, uint32_t place);
/* Takes account of a step that has been counted in the model, and sweeps. */
sd_status sd_adp_update(sd_tabular *learner, const sd_tabular_step *visit);
/* Sets values, Q-values and the policy to those of the model. Untried actions take no part. */
sd_status sd_adp_solve(sd_tabular *learner);
