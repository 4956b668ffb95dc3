/* rl/survey.h: the looks at a model that are more than sampling. None teaches the learner a
 * value: they give its settings a scale, and its regret a yardstick. */
#pragma once
#include "rl/training.h"

/* Gives `k`, `r_plus` and `c` their defaults, from the rewards near the starts or in the logs. */
sd_status sd_survey_rewards(sd_training *training);

/* Counts the actions of the states near the starts: of all states, in a small model. */
sd_status sd_survey_choices(const sd_environment *environment, size_t *choices);

/* Solves the model exactly, by `deadline`, for the environment's `optimal`; that stays NULL if the
 * time or half of the memory does not suffice. The starts must be listed. */
sd_status sd_survey_optimum(sd_environment *environment, int64_t deadline);
