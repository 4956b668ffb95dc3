/* game/mcts.h: Monte Carlo tree search by UCT (Kocsis and Szepesvari, 2006), with chance, any
 * number of players, and exact values backed up as soon as they are known (Winands, Bjornsson and
 * Saito, 2008). Estimates tend to the true values; the answer is proved once the start's value is
 * exact. Without a depth, a position that repeats with no chance in between is worth 0.
 *
 * A simulation counts as one node. A new leaf is valued by a random playout, or by the evaluation
 * if there is one and no depth limit. Threads grow a tree each, and pool their counts at the start.
 */
#pragma once
#include "game/policy.h"

typedef struct sd_mcts {
    int64_t simulations; /* 0 for as many as the limits allow */
    double exploration;  /* in units of the range of the values seen */
    bool evaluates_leaves;
} sd_mcts;

#define SD_MCTS_EXPLORATION 0.7

/* At a limit it wraps the run up and returns SD_OK. If `policy` is not NULL, it gets the states
 * near the top of the tree. */
sd_status sd_game_mcts(const sd_game *game, const sd_mcts *settings, sd_game_answer *answer,
                       sd_game_policy *policy);
