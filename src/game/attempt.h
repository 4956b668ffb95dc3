/* game/attempt.h: runs one solver on a share of the limits, and on several threads. */
#pragma once
#include "game/game.h"
#include "game/memo_table.h"

/* Improves `answer`. It may be run again with the same table, and on several threads at once, each
 * with a game, a table and an answer of its own. */
typedef sd_status sd_solver_fn(const sd_game *game, sd_memo_table *table, const void *settings,
                               sd_game_answer *answer);

typedef struct sd_attempt {
    sd_solver_fn *solver;
    const void *settings;
    sd_memo_table
        *table; /* in the game's run; NULL if the solver has none, and so uses one thread */
    uint64_t most_nodes; /* if not 0, a cap on a share below 1 */
    bool is_finished;
    bool is_long; /* it has gone on long enough for threads to pay */
} sd_attempt;

/* Gives the solver `share` of the time and nodes that are left. Below a share of 1, running out
 * only leaves `is_finished` false. */
sd_status sd_game_attempt(const sd_game *game, sd_attempt *attempt, double share,
                          sd_game_answer *answer);
