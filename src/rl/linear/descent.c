#include "rl/linear/descent.h"

#include <string.h>

sd_status sd_descent_refuse(const sd_linear_learner *learner) {
    const sd_training *training = learner->training;
    bool blames_alpha = training->settings.alpha.is_given;
    return sd_invalid(
        training->run,
        blames_alpha ? SD_KEY(SD_KEY(NULL, "params"), "alpha") : SD_KEY(NULL, "features"),
        "the weights diverged in episode %llu; %s", (unsigned long long)training->episodes + 1,
        blames_alpha ? "lower alpha, or leave it out for a step that fits the features' sizes"
                     : "lower the discount, add a constant feature, or try policy_search");
}

sd_status sd_descent_forget(sd_linear_learner *learner) {
    if (!learner->eligibility) return SD_OK;
    memset(learner->eligibility, 0, learner->features->row_size * sizeof *learner->eligibility);
    return sd_tick(learner->training->run, learner->features->row_size / 8);
}

sd_status sd_descent_begin_episode(sd_linear_learner *learner) {
    const sd_training *training = learner->training;
    learner->alpha = sd_training_rate(training, training->settings.alpha);
    return sd_descent_forget(learner);
}

sd_status sd_descent_credit(sd_linear_learner *learner, const sd_component *terms) {
    const sd_training *training = learner->training;
    if (!learner->eligibility) return SD_OK;
    double fade = training->environment.discount * training->settings.lambda;
    for (uint32_t i = 0; i < learner->features->row_size; i++) learner->eligibility[i] *= fade;
    for (uint32_t i = 0; i < learner->features->active; i++)
        learner->eligibility[terms[i].index] += terms[i].value;
    return sd_tick(training->run, learner->features->row_size / 4);
}

/* The factor by which the default step size treats a feature as if it lay between -1 and 1. */
static double leveller(const sd_linear_learner *learner, uint32_t feature) {
    if (learner->training->settings.alpha.is_given) return 1;
    double square = learner->scales[feature] * learner->scales[feature];
    return square > 0 ? 1 / square : 0;
}

/* The default step size is the share of the error that an update removes, at most. */
static double step_size(sd_linear_learner *learner, const sd_component *terms, size_t count) {
    if (learner->training->settings.alpha.is_given) return learner->alpha;
    sd_descent_rescale(learner, terms, count);
    double norm = 0;
    for (size_t i = 0; i < count; i++)
        norm += terms[i].value * terms[i].value * leveller(learner, terms[i].feature);
    return learner->alpha / SD_MAX(norm, 1);
}

sd_status sd_descent_move(sd_linear_learner *learner, const sd_component *terms, size_t count,
                          double *weights, double error) {
    double step = step_size(learner, terms, count) * error;
    if (!learner->eligibility) {
        for (size_t i = 0; i < count; i++)
            weights[terms[i].index] += step * terms[i].value * leveller(learner, terms[i].feature);
        return SD_OK;
    }
    for (uint32_t i = 0; i < learner->features->list.count; i++) {
        const sd_feature *feature = &learner->features->list.items[i];
        double own_step = step * leveller(learner, i);
        for (uint32_t j = feature->first; j < feature->first + feature->size; j++)
            weights[j] += own_step * learner->eligibility[j];
    }
    return sd_tick(learner->training->run, learner->features->row_size / 4);
}
