/* game/textbook.h: minimax, alpha-beta, expectimax and max^n, as a first course gives them (Russell
 * and Norvig, "Adversarial Search and Games"; Luckhardt and Irani, 1986). They are one depth-first
 * walk, which differs only in how each player picks (sd_game_mover) and in whether it prunes. Ties
 * go to the child that is searched first. Time is O(b^d), and memory O(bd).
 *
 * Without a depth limit, a position that repeats on the path is worth 0. That is exact, unless
 * chance lies on the cycle or the players have utilities of their own. */
#pragma once
#include "game/attempt.h"

/* The order in which a player's children are searched. */
typedef enum sd_child_order {
    SD_ORDER_MODEL,
    SD_ORDER_REVERSE,
    SD_ORDER_BEST,  /* by their true values, which searches that are not counted find first */
    SD_ORDER_WORST, /* likewise */
    SD_ORDER_EVALUATION,
    SD_ORDER_RANDOM,
} sd_child_order;

typedef struct sd_textbook {
    bool prunes;
    sd_child_order order;
} sd_textbook;

/* An sd_solver_fn with no table, whose settings are an sd_textbook. Cut short, it leaves the best
 * of the actions that it finished. */
sd_status sd_game_textbook(const sd_game *game, sd_memo_table *table, const void *settings,
                           sd_game_answer *answer);
