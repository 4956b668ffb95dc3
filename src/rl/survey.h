/* rl/survey.h: the two looks at a model that are more than sampling. Neither teaches the learner a
 * value: one gives its settings a scale, and the other is the yardstick of its regret. */
#pragma once
#include "rl/training.h"

/* Gives `k`, `r_plus` and `c` their defaults, from the rewards near the starts or in the logs. */
sd_status sd_survey_rewards(sd_training *training);

/* Solves the model exactly, by `deadline`, for the environment's `optimal`; that stays NULL if the
 * time or half of the memory does not suffice. The starts must be listed. */
sd_status sd_survey_optimum(sd_environment *environment, int64_t deadline);
