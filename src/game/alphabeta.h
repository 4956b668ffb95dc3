/* game/alphabeta.h: the one alpha-beta of `auto`: fail-soft negamax with a transposition table and
 * null windows after the first move (principal variation search; Marsland and Campbell, 1982).
 * Threads that share a table put off a move that another is searching (ABDADA; Weill, 1996).
 *
 * This is a template. Before including it, once, define the types
 *   score      a number, for the player to move,
 *   searcher   one thread's context, with members `run`, `table` and `status`,
 *   position   with members `hash`, and `best`, which a search sets to its best move,
 *   move_list
 * and SEARCH, the attributes of the function; after it, define the operations declared here.
 * Once `status` is not SD_OK, values mean nothing. */
#pragma once
#include "game/table.h"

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
/* Plays a move, calls `search` on what follows, and takes the move back. */
OPERATION rating try_move(searcher *self, position *at, const move_list *moves, uint32_t move,
                          int depth, window bounds);
/* The upper end of a null window at `alpha`, or `beta` if null windows do not serve. */
OPERATION score null_beta(const searcher *self, window bounds);
/* Whether no other move can be better than one that is worth at least this. */
OPERATION bool is_unbeatable(const searcher *self, const position *at, rating found);
OPERATION void remember(searcher *self, const position *at, int depth, rating found, sd_bound bound,
                        unsigned work);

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

/* The moves that were left to other threads for now. */
typedef struct postponed {
    uint32_t moves[16];
    uint32_t count, taken;
    _Atomic uint32_t *claim; /* this thread's mark on the move that it is searching */
} postponed;

/* next_move for a thread among others. All of them search the first move together. */
SEARCH bool next_shared_move(searcher *self, const position *at, move_list *moves, postponed *later,
                             bool is_first, uint32_t *move) {
    while (next_move(moves, move)) {
        uint64_t mark = sd_hash_word(at->hash + *move);
        _Atomic uint32_t *slot = &self->table->busy[mark % SD_BUSY_SLOTS];
        if (is_first || later->count == SD_COUNT(later->moves)) return true;
        if (atomic_load_explicit(slot, memory_order_relaxed) != mark >> 32) {
            atomic_store_explicit(slot, (uint32_t)(mark >> 32), memory_order_relaxed);
            later->claim = slot;
            return true;
        }
        later->moves[later->count++] = *move;
    }
    if (later->taken == later->count) return false;
    *move = later->moves[later->taken++];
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
    postponed later;
    later.count = later.taken = 0;
    uint32_t move;
    for (bool is_first = true;; is_first = false) {
        later.claim = NULL;
        if (SD_UNLIKELY(self->table->is_shared)
                ? !next_shared_move(self, at, &moves, &later, is_first, &move)
                : !next_move(&moves, &move))
            break;
        bounds.alpha = SD_MAX(bounds.alpha, best.value);
        rating found = search_move(self, at, &moves, move, depth, bounds, is_first);
        if (later.claim) atomic_store_explicit(later.claim, 0, memory_order_relaxed);
        if (self->status != SD_OK) return best;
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
    sd_bound bound = best.value >= bounds.beta ? SD_LOWER_BOUND
                     : best.value <= alpha     ? SD_UPPER_BOUND
                                               : SD_EXACT;
    remember(self, at, depth, best, bound, sd_table_work(self->run->nodes - nodes_before));
    return best;
}

/* Whether a memo that goes deep enough answers for this window. */
OPERATION bool answers(const sd_memo *memo, window bounds) {
    return memo->bound == SD_EXACT ||
           (memo->bound == SD_LOWER_BOUND && memo->value >= bounds.beta) ||
           (memo->bound == SD_UPPER_BOUND && memo->value <= bounds.alpha);
}
