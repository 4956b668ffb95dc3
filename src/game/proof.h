/* game/proof.h: solves an m-n-k position exactly, by a series of null-window tests of its score.
 * The winner hurries and the loser holds out. Time is exponential in the empty cells. */
#pragma once
#include "game/attempt.h"

/* An sd_solver_fn, whose settings are the sd_prover that made the table. Until the proof is whole,
 * it changes the answer only to a move that is sure not to lose. */
sd_status sd_mnk_prove(const sd_game *game, sd_memo_table *table, const void *settings,
                       sd_game_answer *answer);
