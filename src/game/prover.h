/* game/prover.h: exact searches of m-n-k games, in scores (sd_mnk_win_score). */
#pragma once
#include "game/table.h"
#include "model/mnk.h"

typedef struct sd_prover {
    bool (*fits)(const sd_mnk *mnk);
    sd_status (*make_table)(sd_run *run, const sd_mnk *mnk, sd_table *table);
    /* One thread's context. */
    sd_status (*open)(sd_run *run, const sd_mnk *mnk, sd_table *table, void **context);
    /* Tests whether the player to move in an unfinished game scores `goal` or more. If so, `*bound`
     * is a lower bound that reaches the goal, and `*action` earns it; otherwise `*bound` is an
     * upper bound below the goal. */
    sd_status (*test)(void *context, const sd_word *state, int goal, int *bound, sd_action *action);
} sd_prover;

/* Under gravity, on bitboards: four in a row on two kinds of vector; then any k, in 64 and in 128
 * bits. */
extern const sd_prover sd_drop_avx512_prover, sd_drop_avx2_prover, sd_drop_word_prover,
    sd_drop_wide_prover;
/* Fits every game. */
extern const sd_prover sd_board_prover;

/* The fastest that fits. */
const sd_prover *sd_prover_for(const sd_mnk *mnk);
