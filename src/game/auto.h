/* game/auto.h: picks the solvers that suit a game, and shares the limits among them. */
#pragma once
#include "game/game.h"

/* The game must not be over. Sets `answer->method` to the solver that gave the answer. */
sd_status sd_game_auto(const sd_game *game, sd_game_answer *answer);

/* Solves an m-n-k position exactly, with all that is left of the limits. */
sd_status sd_game_prove(const sd_game *game, sd_game_answer *answer);
