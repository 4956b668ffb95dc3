/* rl/linear/temporal.h: approximate TD, approximate Q-learning and least squares: the learners that
 * take one step at a time, from the environment or from logs. */
#pragma once
#include "rl/linear/linear.h"

sd_status sd_temporal_learn(sd_linear_learner *learner);
