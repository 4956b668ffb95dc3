/* rl/training.h: what every learner is given, and the record that it keeps of its episodes.
 *
 * Episode n draws from its own stream of the seed, so a run that goes on from a checkpoint does not
 * play the same episodes again. A step of learning is one node of `limits.nodes`. */
#pragma once
#include "csp/local/genetic.h"
#include "rl/environment.h"
#include "rl/experience.h"
#include "rl/exploration.h"

/* A rate that moves in a straight line from the first episode to the last. */
typedef struct sd_schedule {
    double from, to;
    bool is_given;
} sd_schedule;

typedef struct sd_rl_settings {
    sd_schedule alpha, epsilon;
    sd_exploration exploration;
    bool adds_epsilon; /* random actions on top of a rule that counts tries */
    bool known_transitions;
    int64_t backups; /* of prioritised sweeping: the most after one step */
    int64_t sweep_work,
        sweep_head_start; /* the arcs that it may visit: for each step, and besides */
    double lambda, ridge;
    bool spans_all_actions; /* in logs, a maximum is not confined to the actions shown */
    int64_t population, trials;
    double crossover, mutation;
    int64_t elite;
    sd_genetic_selection selection;
} sd_rl_settings;

#define SD_MAX_CURVE_POINTS 262144

/* A point for every `stride` episodes. When there are too many points, the stride doubles. */
typedef struct sd_curve {
    SD_VEC(double) returns; /* means */
    SD_VEC(double) regrets; /* totals so far; empty unless the optimum is known */
    uint64_t stride, pending;
    double pending_sum, regret;
} sd_curve;

typedef struct sd_training {
    sd_run *run;
    sd_environment environment;
    sd_experience *experience; /* NULL to learn from the environment */
    sd_rl_settings settings;
    /* Learning ends at whichever comes first, and schedules follow the nearer. */
    uint64_t planned_episodes, planned_steps;
    uint64_t episodes, steps;
    uint64_t earlier_episodes, earlier_steps; /* of the checkpoint */
    sd_curve curve;
    /* Adds the answer so far to a report of progress; may be NULL. */
    void (*report)(const void *learner, sd_writer *out);
    const void *learner;
} sd_training;

static inline bool sd_training_goes_on(const sd_training *training) {
    return training->episodes < training->planned_episodes &&
           training->steps < training->planned_steps;
}

/* The generator of the episode that is about to be played. */
static inline sd_random sd_training_random(const sd_training *training) {
    return sd_random_seed(training->run->seed, training->earlier_episodes + training->episodes);
}

/* From 0 in the first episode to 1 in the last. */
static inline double sd_training_progress(const sd_training *training) {
    double by_episodes =
        (double)training->episodes / (double)SD_MAX(training->planned_episodes - 1, 1);
    double by_steps = (double)training->steps / (double)training->planned_steps;
    return SD_MAX(by_episodes, by_steps);
}

static inline double sd_training_rate(const sd_training *training, sd_schedule schedule) {
    if (schedule.from == schedule.to) return schedule.from;
    return schedule.from + (schedule.to - schedule.from) * sd_training_progress(training);
}

/* The odds, for sd_dice_explore, of a random action in this episode. */
static inline uint64_t sd_training_odds(const sd_training *training) {
    sd_exploration_rule rule = training->settings.exploration.rule;
    if (rule != SD_EXPLORE_EPSILON_GREEDY && !training->settings.adds_epsilon)
        return sd_odds(rule == SD_EXPLORE_RANDOM);
    return sd_odds(sd_training_rate(training, training->settings.epsilon));
}

SD_INLINE sd_status sd_training_count_step(sd_training *training) {
    SD_TRY(sd_count_node(training->run));
    training->steps++;
    return SD_OK;
}

sd_status sd_training_record_fully(sd_training *training, double earned, double optimum);

/* Counts a whole episode, given its discounted return and the optimal value of its start. */
SD_INLINE sd_status sd_training_record(sd_training *training, double earned, double optimum) {
    sd_curve *curve = &training->curve;
    bool is_plain = curve->stride == 1 && curve->returns.count < curve->returns.capacity &&
                    curve->returns.count < SD_MAX_CURVE_POINTS && !curve->regrets.items &&
                    !training->run->progress;
    if (!is_plain) return sd_training_record_fully(training, earned, optimum);
    training->episodes++;
    curve->regret += optimum - earned;
    curve->returns.items[curve->returns.count++] = earned;
    return sd_tick(training->run, 1);
}

/* Refuses the request, as its values or returns are not finite. */
sd_status sd_training_refuse_overflow(const sd_training *training);

/* Puts the last episodes on the curve, where they fall short of a stride. */
void sd_training_close(sd_training *training);

/* Learns from the logged steps from `step` up to `end`, which are one episode. */
typedef sd_status sd_replay_fn(void *learner, const sd_logged *step, const sd_logged *end);
/* One pass over the experience, in order, with each episode recorded. */
sd_status sd_training_replay(sd_training *training, sd_replay_fn *replay, void *learner);
