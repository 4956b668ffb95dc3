/* rl/tabular/tabular.h: learners that keep a number for each state, or each state and action.
 *
 * Each converges to the true values, of its policy if passive and of the optimal one if active, as
 * every pair is tried without end and the step sizes shrink. None proves anything after finitely
 * many steps. Russell and Norvig, sections 22.2 and 22.3; Sutton and Barto, chapters 5, 6 and 8.
 *
 * An episode that is cut off bootstraps from the estimate of the state that it had reached. In a
 * game, Q-learning and SARSA play every side: player 0 maximises and the others minimise. */
#pragma once
#include "core/heap.h"
#include "rl/tabular/learned_model.h"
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

/* The places whose values are out of date, the most wrong first. */
typedef struct sd_sweep_queue {
    sd_heap heap;
    SD_VEC(double) priority; /* by place; 0 if it is not queued */
    int64_t credit;          /* the work that sweeping has yet to spend, in arcs and pairs */
    double threshold;        /* smaller errors are left for the final solve */
} sd_sweep_queue;

typedef struct sd_tabular {
    sd_tabular_method method;
    sd_training *training;
    sd_q_table table;
    bool keeps_model;
    sd_learned_model model;
    sd_sweep_queue queue;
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

/* The rest is shared by the files of this folder. */

#define SD_MAX_PATIENCE 100.0
#define SD_FEW_ACTIONS 4

/* Readies an episode. An early error fades as the updates reach over the horizon, so the default
 * step size stays large for about that many: 1/n in a bandit, and near 1 for long where rewards lie
 * far ahead. But the greatest of many noisy Q-values is too high, and Q-learning compounds that
 * over the horizon, so with chance and many actions its steps start smaller. */
SD_INLINE void sd_tabular_set_rates(sd_tabular *learner) {
    const sd_training *training = learner->training;
    learner->odds = sd_training_odds(training);
    if (training->settings.alpha.is_given) {
        learner->alpha = sd_training_rate(training, training->settings.alpha);
        return;
    }
    double horizon = SD_MIN(1 / (1 - training->environment.discount), SD_MAX_PATIENCE);
    double mean_length = (double)(training->earlier_steps + training->steps + 1) /
                         (double)(training->earlier_episodes + training->episodes + 1);
    learner->alpha = -1;
    learner->patience = SD_MAX(SD_MIN(horizon, mean_length), 1);
    bool is_biased = learner->method == SD_Q_LEARNING && training->environment.has_chance;
    uint32_t crowd = is_biased ? SD_MAX(learner->table.widest, SD_FEW_ACTIONS) - SD_FEW_ACTIONS : 0;
    learner->delay = (learner->patience - 1) * (1 + crowd);
}

SD_INLINE double sd_step_size(double alpha, double patience, double delay, double updates) {
    return alpha >= 0 ? alpha : patience / (delay + updates);
}

/* Notes an update in the trace, if there is one. */
sd_status sd_tabular_trace(const sd_tabular *learner, const sd_tabular_step *visit);
/* Learns from one step. `onward` is the pair taken next, or SD_NO_ID if there is none or the method
 * does not ask for it; `is_last` says that no step goes on from this one. */
sd_status sd_tabular_update(sd_tabular *learner, const sd_tabular_step *visit, uint32_t onward,
                            bool is_last);
/* Plays the episodes of epsilon-greedy Q-learning, just as the general loop would. */
sd_status sd_q_learning_play(sd_tabular *learner);
