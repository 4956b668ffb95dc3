/* rl/linear/linear.h: learners whose values are weighted sums of features.
 *
 * With suitable step sizes approximate TD converges to the fixed point that least squares solves
 * for (Tsitsiklis and Van Roy, 1997). The others promise nothing, and approximate Q-learning can
 * diverge, which is a fault that names its cure. Sutton and Barto, chapters 9, 10 and 12. */
#pragma once
#include "core/number.h"
#include "rl/linear/situation.h"
#include "rl/training.h"
#include "rl/trials.h"

typedef enum sd_linear_method {
    /* Of V(s). */
    SD_APPROXIMATE_TD,
    SD_SELF_PLAY,
    SD_LEAST_SQUARES_VALUES,
    /* Of Q(s, a). */
    SD_LEAST_SQUARES_Q,
    SD_APPROXIMATE_Q,
    /* Of a policy: only the order of the Q-values means anything. */
    SD_POLICY_SEARCH,
    SD_GENETIC_SEARCH,
} sd_linear_method;

#define SD_MAX_LEAST_SQUARES 4096

/* The system `matrix` w = `vector`, which least squares adds up. */
typedef struct sd_sums {
    size_t size;
    double *matrix, *vector;
    bool is_partial; /* they are being made again, so the weights know more than they do */
} sd_sums;

typedef struct sd_linear_learner {
    sd_linear_method method;
    sd_training *training;
    const sd_features *features;
    size_t rows;
    SD_VEC(double) weights;
    SD_VEC(double) tries; /* by weight, if the exploration rule counts them */
    double *scales; /* by feature: the largest size seen, by which default steps are divided */
    double largest_reward;
    sd_sums sums;
    SD_VEC(double) population; /* the genetic search's: members of `genome_size` weights */
    size_t genome_size;

    sd_actor actor;
    sd_situation situations[2];
    sd_component *from, *to; /* of an option */
    double *rise;            /* least squares' room for the change in each term */
    double *eligibility;     /* one row's; NULL unless lambda is above 0 */
    double alpha;
} sd_linear_learner;

static inline bool sd_linear_learns_values(sd_linear_method method) {
    return method <= SD_LEAST_SQUARES_VALUES;
}
static inline bool sd_linear_adds_sums(sd_linear_method method) {
    return method == SD_LEAST_SQUARES_VALUES || method == SD_LEAST_SQUARES_Q;
}

static inline bool sd_linear_counts_tries(const sd_linear_learner *learner) {
    return sd_exploration_counts(&learner->training->settings.exploration);
}

/* A checkpoint may be put into the weights between this call and sd_linear_learn. */
sd_status sd_linear_open(sd_linear_learner *learner, sd_training *training, sd_linear_method method,
                         const sd_features *features);
/* Gives each of the environment's names a row of weights, and least squares room for them. */
sd_status sd_linear_widen(sd_linear_learner *learner);
sd_status sd_linear_learn(sd_linear_learner *learner);
/* Makes the weights the answer, even if learning was stopped. */
sd_status sd_linear_finish(sd_linear_learner *learner);
/* The policy that the learner ends with: the followed one, if it is passive. */
sd_agent sd_linear_agent(const sd_linear_learner *learner);

/* Writes `weights` as {action: {feature: weight}}, with those that no action owns under "*". */
void sd_linear_write(const sd_linear_learner *learner, const double *weights, sd_writer *out);
/* The key of a row in that form. */
const char *sd_linear_row_key(const sd_linear_learner *learner, size_t row,
                              char number[SD_NUMBER_BYTES]);

/* Notes the weights in the trace, if there is one. `state` may be NULL. */
sd_status sd_linear_trace(const sd_linear_learner *learner, const sd_word *state, const char *key,
                          double value);
