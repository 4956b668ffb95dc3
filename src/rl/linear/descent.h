/* rl/linear/descent.h: the gradient step of the learners with features, its default size, and the
 * eligibility that passes it back to earlier states. */
#pragma once
#include "rl/linear/linear.h"

/* Notes the sizes of some features in `scales`. */
static inline void sd_descent_rescale(sd_linear_learner *learner, const sd_component *terms,
                                      size_t count) {
    for (size_t i = 0; i < count; i++) {
        double *scale = &learner->scales[terms[i].feature];
        *scale = SD_MAX(*scale, fabs(terms[i].value));
    }
}

/* Sets the step size for an episode, and forgets the eligibility. */
sd_status sd_descent_begin_episode(sd_linear_learner *learner);
sd_status sd_descent_forget(sd_linear_learner *learner);
/* Notes `reward` among those by which divergence is judged. */
static inline void sd_descent_note_reward(sd_linear_learner *learner, double reward) {
    learner->largest_reward = SD_MAX(learner->largest_reward, fabs(reward));
}
/* Fades the eligibility, if there is one, and adds the terms of a state to it. */
sd_status sd_descent_credit(sd_linear_learner *learner, const sd_component *terms);
/* Refuses the request, and names the cure. */
sd_status sd_descent_refuse(const sd_linear_learner *learner);

/* Behind sd_descent_step. */
sd_status sd_descent_move(sd_linear_learner *learner, const sd_component *terms, size_t count,
                          double *weights, double error);

/* No true value is this many times the largest reward. */
#define SD_DIVERGED 1e8

/* Moves the sum of `terms` with the weights from `start` on towards `target`. */
SD_INLINE sd_status sd_descent_step(sd_linear_learner *learner, const sd_component *terms,
                                    size_t count, size_t start, double target) {
    double *weights = learner->weights.items + start;
    double error = target - sd_dot(terms, count, weights), step = learner->alpha * error;
    if (!(fabs(error) <= SD_DIVERGED * SD_MAX(learner->largest_reward, 1)))
        return sd_descent_refuse(learner);
    if (learner->eligibility || !learner->training->settings.alpha.is_given)
        return sd_descent_move(learner, terms, count, weights, error);
    for (size_t i = 0; i < count; i++) weights[terms[i].index] += step * terms[i].value;
    return SD_OK;
}
