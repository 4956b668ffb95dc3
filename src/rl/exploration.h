/* rl/exploration.h: the rules by which an active learner tries actions that do not look best.
 * Russell and Norvig, section 22.3; Auer, Cesa-Bianchi and Fischer (2002) for UCB. */
#pragma once
#include "core/random.h"
#include "core/status.h"

#include <stdbool.h>

typedef enum sd_exploration_rule {
    SD_EXPLORE_EPSILON_GREEDY,
    SD_EXPLORE_RANDOM,
    SD_EXPLORE_GREEDY,
    /* These count tries. */
    SD_EXPLORE_BONUS,
    SD_EXPLORE_OPTIMISTIC,
    SD_EXPLORE_UCB,
} sd_exploration_rule;

typedef struct sd_exploration {
    sd_exploration_rule rule;
    double k, r_plus, c; /* NAN until they are given or scaled to the rewards */
    int64_t n_e;
} sd_exploration;

static inline bool sd_exploration_counts(const sd_exploration *exploration) {
    return exploration->rule >= SD_EXPLORE_BONUS;
}

/* Whether the rule's hope is passed back in updates, which draws a learner from afar. */
static inline bool sd_exploration_spreads(const sd_exploration *exploration) {
    return exploration->rule == SD_EXPLORE_BONUS || exploration->rule == SD_EXPLORE_OPTIMISTIC;
}

/* What an update takes an action to be worth, given its estimate `u` and its `tries`. */
static inline double sd_exploration_hope(const sd_exploration *exploration, double u,
                                         double tries) {
    if (exploration->rule == SD_EXPLORE_BONUS) return u + exploration->k / SD_MAX(tries, 1);
    bool is_new = exploration->rule == SD_EXPLORE_OPTIMISTIC && tries < (double)exploration->n_e;
    return is_new ? exploration->r_plus : u;
}

/* What a choice takes it to be worth; `log_visits` is the logarithm of the state's visits. */
static inline double sd_exploration_appeal(const sd_exploration *exploration, double u,
                                           double tries, double log_visits) {
    if (tries == 0 && sd_exploration_counts(exploration) &&
        exploration->rule != SD_EXPLORE_OPTIMISTIC)
        return INFINITY;
    if (exploration->rule == SD_EXPLORE_UCB) return u + exploration->c * sqrt(log_visits / tries);
    return sd_exploration_hope(exploration, u, tries);
}

/* A probability as a number of chances in 2^32. */
static inline uint64_t sd_odds(double probability) {
    return (uint64_t)(int64_t)(probability * 0x1p32);
}

/* With these odds, picks one of `count` actions at random. Either way it leaves 32 unused random
 * bits in `luck`, unless that is NULL. */
SD_INLINE bool sd_explores(sd_random *random, uint64_t odds, uint32_t count, uint32_t *index,
                           uint32_t *luck) {
    uint64_t bits = sd_random_bits(random);
    if (luck) *luck = (uint32_t)(bits >> 32);
    if (SD_LIKELY((uint32_t)bits >= odds)) return false;
    *index = (uint32_t)sd_random_below(random, count);
    return true;
}

/* The greatest of a stream of scores. Start it as SD_NO_LEADER. */
typedef struct sd_leader {
    double score;
    uint32_t index, ties;
} sd_leader;

#define SD_NO_LEADER ((sd_leader){-INFINITY, 0, 0})

/* A tie goes to each with equal chance, or to the first if `random` is NULL. */
SD_INLINE void sd_leader_offer(sd_leader *leader, uint32_t index, double score, sd_random *random) {
    if (score > leader->score) *leader = (sd_leader){score, index, 1};
    else if (random && score == leader->score && sd_random_below(random, ++leader->ties) == 0)
        leader->index = index;
}
