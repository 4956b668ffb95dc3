/* model/mnk.h: k in a row on a board of any size, with or without gravity.
 *
 * A cell is numbered column by column from the bottom left, with one spare number above each
 * column, so that no line of neighbours wraps round an edge. A state is two bit sets of `plane`
 * words, player 0's stones then player 1's, and a last word: twice the number of stones, plus 1 if
 * the last of them won. An action is the column with gravity, else `y * width + x` from the top. */
#pragma once
#include "model/world.h"

enum {
    SD_MNK_MAX_SIDE = 64,
    SD_MNK_MAX_CELLS = 1024,
    SD_MNK_MAX_PLANE = (SD_MNK_MAX_CELLS + SD_MNK_MAX_SIDE) / 64,
    SD_MNK_MAX_WORDS = 2 * SD_MNK_MAX_PLANE + 1,
    SD_MNK_DIRECTIONS = 4,
};

/* k cells in a row: `first`, `first + step` and so on. */
typedef struct sd_mnk_line {
    uint16_t first, step;
} sd_mnk_line;

typedef struct sd_mnk {
    int width, height, k;
    bool gravity;
    /* The rest is set by sd_mnk_compile. */
    int cells;
    int stride; /* between columns */
    int span;   /* above every cell's number */
    int steps[SD_MNK_DIRECTIONS];
    uint32_t plane;
    SD_VEC(sd_mnk_line) lines;
    /* If a player's stones fit one word: the cells that each action could fill. Else NULL. */
    uint64_t *slots;
    /* What a line that only one player has entered is worth to it, by its stones there. */
    int32_t worth[SD_MNK_MAX_SIDE + 2];
} sd_mnk;

sd_status sd_mnk_compile(sd_run *run, sd_mnk *mnk);
sd_status sd_mnk_open(sd_run *run, const sd_mnk *mnk, sd_world **world);

static inline int sd_mnk_cell(const sd_mnk *mnk, int x, int y) {
    return x * mnk->stride + mnk->height - 1 - y;
}

static inline bool sd_mnk_owns(const sd_mnk *mnk, const sd_word *state, int player, int cell) {
    return state[(unsigned)player * mnk->plane + (unsigned)cell / 64] >> (cell & 63) & 1;
}

static inline int sd_mnk_stones(const sd_mnk *mnk, const sd_word *state) {
    return (int)(state[2 * mnk->plane] >> 1);
}

static inline bool sd_mnk_is_won(const sd_mnk *mnk, const sd_word *state) {
    return state[2 * mnk->plane] & 1;
}

static inline bool sd_mnk_is_over(const sd_mnk *mnk, const sd_word *state) {
    return sd_mnk_is_won(mnk, state) || sd_mnk_stones(mnk, state) == mnk->cells;
}

static inline int sd_mnk_action_limit(const sd_mnk *mnk) {
    return mnk->gravity ? mnk->width : mnk->cells;
}

/* Whether stones that fit a word, as `slots` says, make a line. `k` is the board's. */
SD_INLINE bool sd_mnk_has_line(const sd_mnk *mnk, uint64_t stones, int k) {
    uint64_t found = 0;
    for (int i = 0; i < SD_MNK_DIRECTIONS; i++) {
        uint64_t starts = stones;
        int length = 1;
        for (; 2 * length <= k; length *= 2) starts &= starts >> length * mnk->steps[i];
        found |= starts & starts >> (k - length) * mnk->steps[i];
    }
    return found;
}

/* The cell that an action below the limit would fill, or -1 if there is no room. */
int sd_mnk_target(const sd_mnk *mnk, const sd_word *state, sd_action action);
/* The action that fills a cell. */
sd_action sd_mnk_action(const sd_mnk *mnk, int cell);
/* The place of a legal action in the state's list of actions. */
uint32_t sd_mnk_choice(const sd_mnk *mnk, const sd_word *state, sd_action action);
/* Plays a legal action, in place. */
void sd_mnk_play(const sd_mnk *mnk, sd_word *state, sd_action action);

/* Exact solvers score a position for the player to move: 0 for a draw, else by how soon the game
 * is won, negated for the loser. This is the score of a win by the `stone`th stone of the game: at
 * least 1, or 0 if the board has no room for so many. */
static inline int sd_mnk_win_score(int cells, int stone) {
    return SD_MAX((cells + 2 - stone) / 2, 0);
}

/* The built-in evaluation: the balance of the lines' worth, squeezed between -1 and 1. */
extern const sd_formula sd_mnk_evaluation;
double sd_mnk_squeeze(const sd_mnk *mnk, int64_t balance);

/* Plays uniformly at random to the end of an unfinished game, and returns player 0's utility. */
int sd_mnk_playout(const sd_mnk *mnk, const sd_word *state, sd_random *random);
