/* rl/linear/tries.h: counts of tries for approximate Q-learning, whose states may never recur.
 *
 * Each weight counts the steps in which its feature was not 0. An action has been tried as often as
 * the rarest of its features: exactly, if each state has a feature to itself, and with a tile
 * coding as often as in the least known tile. */
#pragma once
#include "rl/linear/linear.h"

/* Counts a step with these terms, which are indexed among all the weights. */
void sd_tries_add(sd_linear_learner *learner, const sd_component *terms);
/* The option that the exploration rule picks. Overwrites the learner's `to`. */
uint32_t sd_tries_choose(sd_linear_learner *learner, const sd_situation *situation,
                         sd_random *random);
/* What the exploration rule hopes that a situation is worth. Overwrites the learner's `to`. */
double sd_tries_outlook(sd_linear_learner *learner, const sd_situation *situation);
