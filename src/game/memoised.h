/* game/memoised.h: depth-first minimax that keeps each position's exact value, for games with one
 * utility in which many lines lead to few positions, as in Nim. It keeps no moves, so it needs far
 * less memory than game/graph.h, and it skips those after one that earns the most possible.
 * Time is linear in the moves of the positions that it meets. */
#pragma once
#include "game/attempt.h"

/* An sd_solver_fn with no table and no settings, for a game with no depth limit. It changes the
 * answer only by a proof, and gives up at once if it meets a cycle, or mostly new positions. */
sd_status sd_game_memoised(const sd_game *game, sd_memo_table *table, const void *settings,
                           sd_game_answer *answer);
