/* game/drop/search.h: alpha-beta bound to the bitboards of games with gravity, as an sd_prover.
 *
 * A position is searched only if its player cannot win at once and has a safe move, and only with a
 * null window. All of its children are judged together before any is searched: one of them may be
 * known, by the model or the table, to reach the goal.
 *
 * This is a template. It needs what game/drop/lanes.h does, and SEARCH, MAX_WIDTH (a multiple of
 * LANES, at most 16), has_vectors (whether this processor does) and words_exceed (whether any word
 * of a vector is above a number). */
#pragma once
#include "game/drop/boards.h"
#include "game/prover.h"

#include <string.h>

enum {
    IS_NARROW = BOARD_WORDS == 1,
    /* A narrow entry's own bits: a score, whether it is a lower bound, and a column. */
    SCORE_BIAS = 32,
    SCORE_MASK = 63,
    LOWER_FLAG = 64,
    MOVE_SHIFT = 7,
    /* A rank is a promise, made positive, above the column. */
    COLUMN_BITS = 4,
    COLUMN_MASK = 15,
    RANK_BIAS = 1 << 22,
    BLOCKS = MAX_WIDTH / LANES,
};

typedef int score;

typedef struct searcher {
    sd_run *run;
    sd_memo_table *table;
    sd_status status;
    const sd_mnk *mnk;
    drop_shape shape;
    bool may_mirror;                         /* a position and its mirror image may both come up */
    bits columns[MAX_WIDTH], blocks[BLOCKS]; /* the cells of each */
} searcher;

typedef struct position {
    bits own, taken; /* `own` is the stones of the player to move */
    bits moves;      /* the safe ones */
    bits key;
    uint64_t hash;
    int stones;
    bool is_mirrored; /* the key is of the mirror image */
    uint32_t best;
} position;

/* By column. */
typedef struct move_list {
    lanes replies[BLOCKS], is_mirrored[BLOCKS];
    lanes keys[BLOCKS]; /* 0, which is in no table, where there is no move */
    uint64_t hashes[MAX_WIDTH];
    int32_t ranks[MAX_WIDTH]; /* 0 for a move that is not to be searched */
} move_list;

#include "game/alphabeta.h"

#define COLUMN(vectors, column) LANE((vectors)[(column) / LANES], (column) % LANES)

/* What the table knows of a position. */
typedef struct knowledge {
    int lower, upper;
    uint32_t move; /* earns `lower` */
} knowledge;

KERNEL uint64_t hash_of(const searcher *self, bits key) {
    if (IS_NARROW) return (uint64_t)key * self->table->multiplier;
    uint64_t words[2];
    memcpy(words, &key, sizeof key);
    return sd_hash_words(words, 2);
}

KERNEL knowledge look_up(searcher *self, bits key, uint64_t hash) {
    int far = SD_MNK_MAX_CELLS;
    if (IS_NARROW) {
        int data = sd_memo_find_narrow(self->table, hash), value = (data & SCORE_MASK) - SCORE_BIAS;
        return (knowledge){data & LOWER_FLAG ? value : -far,
                           data && !(data & LOWER_FLAG) ? value : far,
                           (uint32_t)data >> MOVE_SHIFT & COLUMN_MASK};
    }
    uint64_t words[2];
    memcpy(words, &key, sizeof key);
    sd_memo memo;
    sd_memo_find(self->table, words, hash, &memo);
    return (knowledge){memo.bound == SD_LOWER_BOUND ? (int)memo.value : -far,
                       memo.bound == SD_UPPER_BOUND ? (int)memo.value : far, memo.move};
}

OPERATION uint32_t oriented(const searcher *self, const position *at, uint32_t move) {
    return at->is_mirrored ? (uint32_t)self->shape.width - 1 - move : move;
}

OPERATION void remember(searcher *self, const position *at, int depth, rating found,
                        sd_memo_bound bound, unsigned work) {
    uint32_t move = bound == SD_LOWER_BOUND ? oriented(self, at, at->best) : 0;
    if (IS_NARROW) {
        unsigned data = work << SD_NARROW_OWN_BITS | move << MOVE_SHIFT |
                        (bound == SD_LOWER_BOUND ? LOWER_FLAG : 0u) |
                        (unsigned)(found.value + SCORE_BIAS);
        succeeds(self, sd_memo_store_narrow(self->table, at->hash, (uint16_t)data));
        return;
    }
    uint64_t words[2];
    memcpy(words, &at->key, sizeof at->key);
    sd_memo memo = {found.value, move, .bound = (uint8_t)bound, .work = work & 31};
    succeeds(self, sd_memo_store(self->table, words, at->hash, memo));
}

KERNEL uint32_t first_column(const searcher *self, bits cells) {
    uint64_t low = (uint64_t)cells, high = (uint64_t)(cells >> 63 >> 1);
    return (uint32_t)((low ? __builtin_ctzll(low) : 64 + __builtin_ctzll(high)) /
                      self->shape.stride);
}

KERNEL lanes canonical(const searcher *self, lanes keys, lanes *is_mirrored) {
    *is_mirrored = (lanes){0};
    if (!self->may_mirror) return keys;
    lanes mirrored = drop_mirror(&self->shape, keys);
    *is_mirrored = lanes_before(mirrored, keys);
    return (mirrored & *is_mirrored) | (keys & ~*is_mirrored);
}

/* For each child, 0, or 1 more than a score that the model shows it is sure of. */
KERNEL lanes sure_scores(const searcher *self, int k, const position *at,
                         const drop_children *children) {
    drop_guarantee sure = drop_follow(&self->shape, k, children);
    lanes floor = (sure.holds & 1) + (sure.wins & ((sure.spared >> 1) + 1));
    lanes can_reply = lanes_any(children->replies);
    uint64_t trap = 1 + (unsigned)sd_mnk_win_score(self->shape.cells, at->stones + 3);
    return ((floor & can_reply) | (trap & ~can_reply)) & lanes_any(children->move);
}

KERNEL int width_of(const searcher *self) { return SD_MIN(self->shape.width, MAX_WIDTH); }

KERNEL int blocks_of(const searcher *self) {
    return BLOCKS == 1 ? 1 : (width_of(self) + LANES - 1) / LANES;
}

/* Where a board takes several vectors, those without a move are passed over. */
KERNEL bool has_moves(const searcher *self, const position *at, int block) {
    return BLOCKS == 1 || at->moves & self->blocks[block];
}

/* Plays every move. Says whether the model shows that one reaches the goal, or that none can. */
KERNEL bool settle_by_model(const searcher *self, int k, position *at, int goal,
                            drop_children *children, rating *best) {
    int sure = 0;
    for (int block = 0; block < blocks_of(self); block++) {
        if (!has_moves(self, at, block)) continue;
        lanes move;
        memcpy(&move, self->columns + block * LANES, sizeof move);
        drop_play(&self->shape, k, every_lane(at->own), every_lane(at->taken), at->stones,
                  move & every_lane(at->moves), &children[block]);
        lanes floors = sure_scores(self, k, at, &children[block]);
        if (!words_exceed(floors, (unsigned)SD_MAX(goal, 0))) continue;
        for (int i = 0; i < LANES; i++)
            sure = SD_MAX(sure, (int)LANE(floors, i) << COLUMN_BITS | (block * LANES + i));
    }
    int ceiling = sd_mnk_win_score(self->shape.cells, at->stones + 5);
    best->value = sure ? (sure >> COLUMN_BITS) - 1 : ceiling;
    at->best = sure & COLUMN_MASK;
    return sure || ceiling < goal;
}

/* The children's table entries are on their way while the moves are being ranked. */
KERNEL void list_moves(const searcher *self, int k, const position *at,
                       const drop_children *children, move_list *moves) {
    for (int block = 0; block < blocks_of(self); block++) {
        if (!has_moves(self, at, block)) continue;
        lanes keys = canonical(self, drop_key(&self->shape, k, &children[block]),
                               &moves->is_mirrored[block]);
        moves->keys[block] = keys & lanes_any(children[block].move);
        moves->replies[block] = children[block].replies;
        for (int x = block * LANES; x < (block + 1) * LANES; x++) {
            moves->hashes[x] = hash_of(self, COLUMN(moves->keys, x));
            if (IS_NARROW) __builtin_prefetch(sd_memo_pair(self->table, moves->hashes[x]));
            else sd_memo_prefetch(self->table, moves->hashes[x]);
        }
    }
    memset(moves->ranks, 0, sizeof moves->ranks);
    for (int block = 0; block < blocks_of(self); block++) {
        if (!has_moves(self, at, block)) continue;
        lanes ranks = (drop_promise(&self->shape, &children[block]) + RANK_BIAS) << COLUMN_BITS;
        ranks &= lanes_any(children[block].move);
        for (int i = 0; i < LANES; i++) moves->ranks[block * LANES + i] = (int32_t)LANE(ranks, i);
    }
}

KERNEL bool judge_children(const searcher *self, int k, position *at, int goal, move_list *moves,
                           rating *best) {
    drop_children children[BLOCKS];
    if (settle_by_model(self, k, at, goal, children, best)) return true;
    list_moves(self, k, at, children, moves);
    return false;
}

/* Apart from the search, which is then as small as it can be for four in a row. */
SEARCH __attribute__((noinline)) bool judge_for_any_k(const searcher *self, position *at, int goal,
                                                      move_list *moves, rating *best) {
    return judge_children(self, self->mnk->k, at, goal, moves, best);
}

/* Whether the table shows that some move reaches the goal. Drops those that it shows do not. */
KERNEL bool settle_by_table(searcher *self, position *at, int goal, move_list *moves,
                            rating *best) {
    int refuted = -SD_MNK_MAX_CELLS, assured = refuted * (1 << COLUMN_BITS);
    for (int x = 0; x < width_of(self); x++) {
        if (IS_NARROW ? !has_moves(self, at, x / LANES) : !moves->ranks[x]) continue;
        knowledge known = look_up(self, COLUMN(moves->keys, x), moves->hashes[x]);
        bool falls_short = -known.lower < goal;
        moves->ranks[x] = (moves->ranks[x] | x) & -(!falls_short & (moves->ranks[x] != 0));
        refuted = SD_MAX(refuted, falls_short ? -known.lower : refuted);
        assured = SD_MAX(assured, -known.upper * (1 << COLUMN_BITS) + x);
    }
    bool is_reached = assured >> COLUMN_BITS >= goal;
    best->value = is_reached ? assured >> COLUMN_BITS : refuted;
    at->best = assured & COLUMN_MASK;
    return is_reached;
}

OPERATION bool settle(searcher *self, position *at, int depth, window bounds, move_list *moves,
                      rating *best) {
    int cells = self->shape.cells, goal = bounds.beta;
    int floor = -sd_mnk_win_score(cells, at->stones + 4);
    int ceiling = sd_mnk_win_score(cells, at->stones + 3);
    if (floor >= goal || ceiling < goal) {
        best->value = floor >= goal ? floor : ceiling;
        at->best = first_column(self, at->moves);
        return true;
    }
    knowledge known = look_up(self, at->key, at->hash);
    if (known.lower >= goal || known.upper < goal) {
        best->value = known.lower >= goal ? known.lower : known.upper;
        at->best = oriented(self, at, known.move);
        return true;
    }
    if (self->mnk->k == 4 ? judge_children(self, 4, at, goal, moves, best)
                          : judge_for_any_k(self, at, goal, moves, best))
        return true;
    return settle_by_table(self, at, goal, moves, best);
}

OPERATION bool next_move(move_list *moves, uint32_t *move) {
    int32_t top = 0;
    for (int x = 0; x < MAX_WIDTH; x++) top = SD_MAX(top, moves->ranks[x]);
    *move = top & COLUMN_MASK;
    moves->ranks[*move] = 0;
    return top != 0;
}

OPERATION rating try_move(searcher *self, position *at, const move_list *moves, uint32_t move,
                          int depth, window bounds) {
    position child = {.own = at->taken ^ at->own,
                      .taken = at->taken | (at->moves & self->columns[move]),
                      .moves = COLUMN(moves->replies, move),
                      .key = COLUMN(moves->keys, move),
                      .hash = moves->hashes[move],
                      .stones = at->stones + 1,
                      .is_mirrored = COLUMN(moves->is_mirrored, move) != 0};
    return (rating){-search(self, &child, 0, (window){-bounds.beta, -bounds.alpha}).value};
}

OPERATION score null_beta(const searcher *self, window bounds) { return bounds.beta; }

OPERATION bool is_unbeatable(const searcher *self, const position *at, rating found) {
    return false;
}

SEARCH bits stones_of(const searcher *self, const sd_word *state, int player) {
    const sd_word *plane = state + (unsigned)player * self->mnk->plane;
    return self->mnk->plane == 1 ? plane[0] : (bits)plane[1] << 63 << 1 | plane[0];
}

SEARCH sd_status test_goal(void *context, const sd_word *state, int goal, int *bound,
                           sd_action *action) {
    searcher *self = context;
    const drop_shape *shape = &self->shape;
    int stones = sd_mnk_stones(self->mnk, state);
    lanes own = every_lane(stones_of(self, state, stones & 1));
    lanes other = every_lane(stones_of(self, state, ~stones & 1)), taken = own | other;
    lanes empty = ~taken & shape->board, playable = drop_playable(shape, taken);
    drop_prospects ours, theirs;
    drop_survey(shape, self->mnk->k, own, empty, &ours);
    drop_survey(shape, self->mnk->k, other, empty, &theirs);
    bits wins = LANE(ours.threats & playable, 0);
    bits moves = LANE(drop_safe_moves(playable, theirs.threats), 0);
    if (wins || !moves) {
        bits blocks = LANE(theirs.threats & playable, 0);
        *bound = wins ? sd_mnk_win_score(shape->cells, stones + 1)
                      : -sd_mnk_win_score(shape->cells, stones + 2);
        *action = first_column(self, wins ? wins : blocks ? blocks : LANE(playable, 0));
        return SD_OK;
    }
    self->may_mirror = LANE(own & drop_mirror(shape, other), 0) == 0;
    lanes is_mirrored, keys = canonical(self, drop_plain_key(shape, other, taken), &is_mirrored);
    position at = {
        LANE(own, 0), LANE(taken, 0),           moves, LANE(keys, 0), hash_of(self, LANE(keys, 0)),
        stones,       LANE(is_mirrored, 0) != 0};
    *bound = search(self, &at, 0, (window){goal - 1, goal}).value;
    *action = at.best;
    return self->status;
}

SEARCH sd_status open_searcher(sd_run *run, const sd_mnk *mnk, sd_memo_table *table,
                               void **context) {
    char *room; /* vectors are aligned more strictly than an arena is */
    SD_TRY(SD_ALLOC(run, room, sizeof(searcher) + sizeof(lanes)));
    searcher *self = (searcher *)(room + -(uintptr_t)room % sizeof(lanes));
    *self = (searcher){run, table, .mnk = mnk};
    drop_measure(mnk, &self->shape);
    for (int x = 0; x < mnk->width; x++) {
        self->columns[x] = self->shape.first_column << x * mnk->stride;
        self->blocks[x / LANES] |= self->columns[x];
    }
    *context = self;
    return SD_OK;
}

static sd_status make_table(sd_run *run, const sd_mnk *mnk, sd_memo_table *table) {
    return IS_NARROW ? sd_memo_table_init_narrow(run, (unsigned)mnk->span, table)
                     : sd_memo_table_init(run, 2, table);
}

/* No shift may be by a word or more. */
static bool fits(const sd_mnk *mnk) {
    return mnk->gravity && mnk->k > 2 && mnk->width <= MAX_WIDTH && mnk->span <= 64 * BOARD_WORDS &&
           mnk->k / 2 * (mnk->stride + 1) < 64 && has_vectors();
}
