/* game/prover.h: exact searches of m-n-k games, in scores (sd_mnk_win_score). */
#pragma once
#include "game/memo_table.h"
#include "model/mnk.h"

typedef struct sd_prover {
    bool (*fits)(const sd_mnk *mnk);
    sd_status (*make_table)(sd_run *run, const sd_mnk *mnk, sd_memo_table *table);
    /* One thread's context. */
    sd_status (*open)(sd_run *run, const sd_mnk *mnk, sd_memo_table *table, void **context);
    /* Tests whether the player to move in an unfinished game scores `goal` or more. If so, `*bound`
     * is a lower bound that reaches the goal, and `*action` earns it; otherwise `*bound` is an
     * upper bound below the goal. */
    sd_status (*test)(void *context, const sd_word *state, int goal, int *bound, sd_action *action);
} sd_prover;

/* Under gravity, on bitboards: by the kind of vector, and the bits of a board. */
extern const sd_prover sd_drop_avx512_64, sd_drop_avx512_128, sd_drop_avx2_64, sd_drop_avx2_128,
    sd_drop_portable_64, sd_drop_portable_128;
/* Fits every game. */
extern const sd_prover sd_board_prover;

/* All of this build's, the fastest first, and then NULL. */
extern const sd_prover *const sd_provers[];
/* The first that fits. */
const sd_prover *sd_prover_for(const sd_mnk *mnk);
