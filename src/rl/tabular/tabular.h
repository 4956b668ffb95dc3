/* rl/tabular/tabular.h: learners that keep a number for each state, or each state and action.
 *
 * Each converges to the true values, of its policy if passive and of the optimal one if active, as
 * every pair is tried without end and the step sizes shrink. None proves anything after finitely
 * many steps. Russell and Norvig, sections 22.2 and 22.3; Sutton and Barto, chapters 5, 6 and 8.
 *
 * An episode that is cut off bootstraps from the estimate of the state that it had reached. In a
 * game, Q-learning and SARSA play every side: player 0 maximises and the others minimise. */
#pragma once
#include "rl/tabular/learned_model.h"
#include "rl/tabular/sweep_queue.h"
#include "rl/trials.h"

typedef enum sd_tabular_method {
    SD_DIRECT_EVALUATION, /* the mean reward-to-go of every visit */
    SD_PASSIVE_TD,
    SD_PASSIVE_ADP,
    SD_ACTIVE_ADP,
    SD_ACTIVE_TD, /* learns V(s) by TD, and a model with which to look ahead */
    SD_Q_LEARNING,
    SD_SARSA,
} sd_tabular_method;

typedef struct sd_tabular_step {
    uint32_t place, pair;
    sd_arrival arrival;
} sd_tabular_step;

typedef struct sd_tabular {
    sd_tabular_method method;
    sd_training *training;
    sd_q_table table;
    bool keeps_model;
    sd_learned_model model;
    sd_sweep_queue queue;
    int64_t credit;               /* the work that sweeping has yet to spend, in arcs and pairs */
    double threshold;             /* smaller errors are left for the final solve */
    SD_VEC(sd_tabular_step) path; /* direct evaluation's episode so far */
    /* This episode's step size; or if it is negative, that of a pair's nth update is
     * patience / (delay + n). */
    double alpha, patience, delay;
    uint64_t odds;
    sd_dice dice;
} sd_tabular;

static inline bool sd_tabular_is_passive(sd_tabular_method method) {
    return method <= SD_PASSIVE_ADP;
}
static inline bool sd_tabular_plans(sd_tabular_method method) {
    return method == SD_PASSIVE_ADP || method == SD_ACTIVE_ADP;
}
static inline bool sd_tabular_learns_q(sd_tabular_method method) { return method >= SD_Q_LEARNING; }

/* With `wants_model`, a learner that needs no model counts the transitions too. A checkpoint may be
 * put into the table and the model between this call and the next. */
sd_status sd_tabular_open(sd_tabular *learner, sd_training *training, sd_tabular_method method,
                          bool wants_model);
sd_status sd_tabular_learn(sd_tabular *learner);
/* Makes each place's `value` and `best` the answer, even if learning was stopped. */
sd_status sd_tabular_finish(sd_tabular *learner);
/* The greedy policy, which acts at random in states that the learner never met. */
sd_agent sd_tabular_agent(const sd_tabular *learner);
