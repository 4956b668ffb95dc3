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

/* A probability as a number of chances in 2^64. */
static inline uint64_t sd_odds(double probability) {
    return probability >= 1 ? UINT64_MAX : (uint64_t)(int64_t)(probability * 0x1p63) * 2;
}

/* The chance in one episode's choices. It is a multiplicative congruential generator, which costs
 * a step one instruction; only its high bits are used. The multiplier is Steele and Vigna's. */
typedef struct sd_dice {
    uint64_t state;
} sd_dice;

static inline sd_dice sd_dice_from(sd_random *random) {
    return (sd_dice){sd_random_bits(random) | 1};
}

SD_INLINE uint64_t sd_dice_roll(sd_dice *dice) {
    return dice->state *= UINT64_C(0xf1357aea2e62a9c5);
}

/* Whether to take a random action. */
SD_INLINE bool sd_dice_explore(sd_dice *dice, uint64_t odds) { return sd_dice_roll(dice) <= odds; }

SD_INLINE uint32_t sd_dice_below(sd_dice *dice, uint32_t count) {
    return (uint32_t)((sd_dice_roll(dice) >> 32) * count >> 32);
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
