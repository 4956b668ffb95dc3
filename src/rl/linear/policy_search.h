/* rl/linear/policy_search.h: looks for weights whose greedy policy earns most, with no values.
 *
 * Each round, the champion and some candidates play the same fresh episodes (Ng and Jordan, 2000).
 * The best candidate takes over if it beats the champion there and holds its own in a longer
 * rematch, so luck seldom replaces a good policy. The learner's weights are always the champion's.
 * Russell and Norvig, section 22.5. */
#pragma once
#include "rl/linear/linear.h"

/* The candidates are the champion with noise added, some with little and some with much. */
sd_status sd_policy_search_climb(sd_linear_learner *learner);
/* The candidates are a generation of the genetic algorithm, whose fitness is the mean return. */
sd_status sd_policy_search_breed(sd_linear_learner *learner);
