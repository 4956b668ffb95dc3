/* rl/tabular/episodes.h: how the tabular learners act, and go through their episodes. */
#pragma once
#include "rl/tabular/tabular.h"

sd_status sd_tabular_play(sd_tabular *learner);
/* Plays the episodes of epsilon-greedy Q-learning, just as sd_tabular_play would. */
sd_status sd_q_learning_play(sd_tabular *learner);
/* One pass over the logs. */
sd_status sd_tabular_replay(sd_tabular *learner);
/* Makes `best` the pair that the given policy takes in a place. */
sd_status sd_tabular_consult(sd_q_table *table, uint32_t place);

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
