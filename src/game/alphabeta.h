/* game/alphabeta.h: the one alpha-beta of `auto`: fail-soft negamax with a transposition table and
 * null windows after the first move (principal variation search; Marsland and Campbell, 1982).
 * Several threads may run it on one position: see game/party.h.
 *
 * This is a template. Before including it, once, define the types
 *   score      a number, for the player to move,
 *   searcher   one thread's context, with members `run`, `table` and `status`,
 *   position   with members `hash`, and `best`, which a search sets to its best move,
 *   move_list
 * and SEARCH, the attributes of the function; after it, define the operations declared here.
 * Once `status` is not SD_OK, values mean nothing. */
#pragma once
#include "game/party.h"

typedef struct rating {
    score value;
    bool is_proved; /* it rests on no guess */
} rating;

typedef struct window {
    score alpha, beta;
} window;

#define OPERATION SEARCH inline __attribute__((always_inline))

/* Whether what is known without searching settles the position. If so, sets `*best`; otherwise
 * lists its moves, and sets `*best` to what the player can count on without any of them. */
OPERATION bool settle(searcher *self, position *at, int depth, window bounds, move_list *moves,
                      rating *best);
/* Takes the most promising move that is left. */
OPERATION bool next_move(move_list *moves, uint32_t *move);
/* A move as it is in the symmetric image of the position that `hash` is of. */
OPERATION uint32_t oriented(const searcher *self, const position *at, uint32_t move);
/* Plays a move, calls `search` on what follows, and takes the move back. */
OPERATION rating try_move(searcher *self, position *at, const move_list *moves, uint32_t move,
                          int depth, window bounds);
/* The upper end of a null window at `alpha`, or `beta` if null windows do not serve. */
OPERATION score null_beta(const searcher *self, window bounds);
/* Whether no other move can be better than one that is worth at least this. */
OPERATION bool is_unbeatable(const searcher *self, const position *at, rating found);
OPERATION void remember(searcher *self, const position *at, int depth, rating found,
                        sd_memo_bound bound, unsigned work);

OPERATION bool succeeds(searcher *self, sd_status status) {
    if (SD_UNLIKELY(status != SD_OK)) self->status = status;
    return status == SD_OK;
}

OPERATION rating search_move(searcher *self, position *at, const move_list *moves, uint32_t move,
                             int depth, window bounds, bool is_first) {
    window tried = {bounds.alpha, is_first ? bounds.beta : null_beta(self, bounds)};
    for (;; tried.beta = bounds.beta) {
        rating found = try_move(self, at, moves, move, depth, tried);
        bool passes = found.value >= tried.beta && found.value < bounds.beta;
        if (!passes || self->status != SD_OK) return found;
    }
}

/* Whether this thread has others, and has spent enough on a position to share it with them. */
OPERATION bool is_shared(const searcher *self, uint64_t nodes_before) {
    return SD_UNLIKELY(self->table->mate) && self->run->nodes - nodes_before >= SD_SPLIT_NODES;
}

SEARCH bool next_shared_move(searcher *self, const position *at, move_list *moves, sd_split *split,
                             bool parts, uint32_t *move) {
    if (!succeeds(self, sd_mate_confer(self->table->mate))) return false;
    while (next_move(moves, move)) {
        if (!parts ||
            sd_mate_claim(self->table->mate, split, at->hash, oriented(self, at, *move)) ||
            split->count == SD_COUNT(split->postponed))
            return true;
        split->postponed[split->count++] = *move;
    }
    if (split->taken == split->count) return false;
    *move = split->postponed[split->taken++];
    return true;
}

/* The position's value if it lies within the window; otherwise a bound on it, beyond the window. */
SEARCH rating search(searcher *self, position *at, int depth, window bounds) {
    move_list moves;
    rating best = {0};
    if (!succeeds(self, sd_count_node(self->run))) return best;
    if (settle(self, at, depth, bounds, &moves, &best)) return best;

    uint64_t nodes_before = self->run->nodes;
    score alpha = bounds.alpha;
    sd_split split;
    split.count = split.taken = 0;
    uint32_t move;
    for (unsigned tried = 0; self->status == SD_OK; tried++) {
        split.claim = NULL;
        if (is_shared(self, nodes_before)
                ? !next_shared_move(self, at, &moves, &split,
                                    sd_party_parts(tried, self->run->nodes - nodes_before), &move)
                : !next_move(&moves, &move))
            break;
        bounds.alpha = SD_MAX(bounds.alpha, best.value);
        rating found = search_move(self, at, &moves, move, depth, bounds, tried == 0);
        if (split.claim && sd_mate_release(self->table->mate, &split)) {
            self->status = SD_OK;
            return search(self, at, depth, (window){alpha, bounds.beta});
        }
        best.is_proved &= found.is_proved;
        bool is_enough = found.value > bounds.alpha && is_unbeatable(self, at, found);
        if (found.value >= bounds.beta || is_enough) {
            best = found;
            at->best = move;
            break;
        }
        if (found.value > best.value) {
            best.value = found.value;
            at->best = move;
        }
    }
    if (self->status != SD_OK) return best;
    sd_memo_bound bound = best.value >= bounds.beta ? SD_LOWER_BOUND
                          : best.value <= alpha     ? SD_UPPER_BOUND
                                                    : SD_EXACT;
    remember(self, at, depth, best, bound, sd_memo_work(self->run->nodes - nodes_before));
    if (is_shared(self, nodes_before) && bound != SD_UPPER_BOUND)
        sd_mate_revoke(self->table->mate, at->hash);
    return best;
}

/* Whether a memo that goes deep enough answers for this window. */
OPERATION bool answers(const sd_memo *memo, window bounds) {
    return memo->bound == SD_EXACT ||
           (memo->bound == SD_LOWER_BOUND && memo->value >= bounds.beta) ||
           (memo->bound == SD_UPPER_BOUND && memo->value <= bounds.alpha);
}
