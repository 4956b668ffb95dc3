/* game/deepening.h: iterative deepening, for games in which one side gains what the other loses.
 * Each round searches further ahead, ordered by what the last left in the table, until a value
 * rests on no guess or `game->depth` is reached. The answer is that of the last whole round. */
#pragma once
#include "game/attempt.h"

/* What one search says of a position. */
typedef struct sd_rating {
    double value; /* player 0's */
    uint32_t choice;
    bool has_choice; /* not if the game is over, or the depth is 0 */
    bool is_proved;
    bool is_final;    /* looking further would not change it */
    bool saw_cycle;   /* in this search or an earlier one */
    double staleness; /* about how often it met an old position, for each new one */
} sd_rating;

typedef struct sd_rater {
    sd_status (*make_table)(const sd_game *game, sd_memo_table *table);
    /* One thread's context. */
    sd_status (*open)(const sd_game *game, sd_memo_table *table, void **context);
    sd_status (*rate)(void *context, const sd_word *state, int depth, sd_rating *rating);
} sd_rater;

/* For any model. It tries every move, and so can prove. Chance nodes are pruned by the bounds on
 * utility (Star1; Ballard, 1983). A repeated position is searched like any other, so nothing in the
 * table depends on the path to it. */
extern const sd_rater sd_world_rater;
/* For m-n-k games, by the built-in evaluation. It follows forcing moves further, and tries only the
 * most urgent of the others, so it proves nothing. */
extern const sd_rater sd_board_rater;

typedef struct sd_deepening {
    const sd_rater *rater;
    /* End early, unproved, once the game seems to go round in circles or to be very long. */
    bool yields;
    /* If it yields, then also after so many nodes, once the game seems to have few positions. */
    uint64_t patience;
} sd_deepening;

/* An sd_solver_fn, whose settings are an sd_deepening. */
sd_status sd_game_deepen(const sd_game *game, sd_memo_table *table, const void *settings,
                         sd_game_answer *answer);
