/* rl/trials.h: episodes played by policies that do not learn, on as many threads as the run has.
 * Each episode has a stream of the seed to itself, so the threads do not change the outcome. */
#pragma once
#include "rl/environment.h"

/* A fixed policy. It is shared by threads, so all that `act` changes is the actor's. */
typedef struct sd_agent {
    /* Points `*index` at one of the actor's legal actions. */
    sd_status (*act)(const struct sd_agent *agent, sd_actor *actor, uint32_t *index);
    const void *learner;
    const double *weights;
} sd_agent;

/* Follows the environment's policy. */
extern const sd_agent sd_following_agent;

typedef struct sd_trial {
    double earned, optimum;
    uint64_t steps;
    bool is_whole; /* no limit of the run cut it short */
} sd_trial;

/* Every agent plays the same `episodes`, those of the streams from `first_stream` on. */
typedef struct sd_trials {
    const sd_agent *agents;
    size_t agent_count, episodes;
    uint64_t first_stream;
    bool counts_nodes;
    sd_trial *results; /* agent by agent; the caller's memory */
} sd_trials;

/* Those who play batch after batch of trials, under one deadline and until one fails. Set `actor`,
 * which is the calling thread's, and zero the rest. Other threads end with the run. */
typedef struct sd_trial_team {
    sd_actor *actor;
    uint64_t steps; /* played by the calling thread alone */
    struct sd_crew *crew;
    struct sd_trial_worker *each; /* by thread */
    atomic_bool has_failed;
} sd_trial_team;

/* In a game an agent is player 0, and the others are random. */
sd_status sd_trials_play(sd_trial_team *team, const sd_trials *trials);

typedef struct sd_scorecard {
    uint64_t episodes;
    uint64_t wins, losses; /* returns above and below 0 */
    double mean, squares;  /* the sum of squared distances from the mean */
} sd_scorecard;

/* Plays fresh episodes: as many as `wanted`, or if that is negative up to 1000, fewer where they
 * are long. If the run stops, the evaluation covers those played by then. */
sd_status sd_trials_evaluate(const sd_environment *environment, const sd_agent *agent,
                             int64_t wanted, sd_scorecard *evaluation);

static inline double sd_scorecard_stderr(const sd_scorecard *evaluation) {
    double count = (double)evaluation->episodes;
    return count > 1 ? sqrt(evaluation->squares / (count - 1) / count) : 0;
}
