/* model/mnk_drop.h: what is known about k in a row under gravity, on bitboards: threats, pairing
 * bounds, dead stones, mirror images and which moves look good. Each function works on several
 * boards at once, one in each lane, so that all of a position's children are judged together.
 *
 * This is a template. Before including it, once, define
 *   bits           an unsigned integer with room for every cell's number,
 *   lanes          a vector of LANES of them, or `bits` itself,
 *   KERNEL         the attributes of an inline function that may use such vectors,
 *   LINE_LENGTH    k, as a constant or in terms of `shape`,
 *   lanes_any      for each lane, all ones if it is not zero,
 *   lanes_count    for each lane, how many bits are set.
 *
 * A line is named by its lowest cell, its start. It is open to a player while the other has no
 * stone in it. A threat is an empty cell that would complete a line. */
#pragma once
#include "model/mnk.h"

typedef struct drop_shape {
    int width, height, stride, cells, k;
    int steps[SD_MNK_DIRECTIONS];
    bits board, bottom;
    bits upper; /* the top row, and every second row below it */
    bits first_column;
} drop_shape;

static inline drop_shape drop_shape_of(const sd_mnk *mnk) {
    drop_shape shape = {mnk->width, mnk->height, mnk->stride, mnk->cells, mnk->k};
    for (int i = 0; i < SD_MNK_DIRECTIONS; i++) shape.steps[i] = mnk->steps[i];
    for (int x = 0; x < mnk->width; x++) shape.bottom |= (bits)1 << x * mnk->stride;
    shape.first_column = ((bits)1 << mnk->height) - 1;
    shape.board = shape.bottom * shape.first_column;
    for (int row = mnk->height - 1; row >= 0; row -= 2) shape.upper |= shape.bottom << row;
    return shape;
}

/* The starts of the lines that lie within `set`. */
KERNEL lanes drop_starts(const drop_shape *shape, lanes set, int step) {
    int length = 1;
    for (; 2 * length <= LINE_LENGTH; length *= 2) set &= set >> length * step;
    return length == LINE_LENGTH ? set : set & set >> (LINE_LENGTH - length) * step;
}

/* The cells of the lines that have these starts. */
KERNEL lanes drop_cells(const drop_shape *shape, lanes starts, int step) {
    int length = 1;
    for (; 2 * length <= LINE_LENGTH; length *= 2) starts |= starts << length * step;
    return length == LINE_LENGTH ? starts : starts | starts << (LINE_LENGTH - length) * step;
}

KERNEL lanes drop_any_line(const drop_shape *shape, lanes set) {
    lanes starts = {0};
    for (int i = 0; i < SD_MNK_DIRECTIONS; i++) starts |= drop_starts(shape, set, shape->steps[i]);
    return lanes_any(starts);
}

/* The cells above the lowest of `marks` in each column. */
KERNEL lanes drop_above(const drop_shape *shape, lanes marks) {
    lanes capped = marks | shape->bottom << shape->height;
    return ~(capped ^ (capped - shape->bottom)) & shape->board;
}

KERNEL lanes drop_playable(const drop_shape *shape, lanes taken) {
    return (taken + shape->bottom) & shape->board;
}

/* The moves after which the opponent cannot win at once. */
KERNEL lanes drop_safe_moves(lanes playable, lanes their_threats) {
    lanes forced = playable & their_threats;
    lanes moves = forced | (playable & ~lanes_any(forced));
    return moves & ~lanes_any(forced & (forced - 1)) & ~(their_threats >> 1);
}

/* What one player's open lines add up to. */
typedef struct drop_prospects {
    lanes threats;
    lanes covered; /* the cells of all of them */
    lanes open;    /* how many there are */
    lanes pairs;   /* how many lack two stones at most */
} drop_prospects;

KERNEL void drop_survey(const drop_shape *shape, lanes stones, lanes empty, drop_prospects *found) {
    found->threats = found->covered = found->open = found->pairs = (lanes){0};
    for (int i = 0; i < SD_MNK_DIRECTIONS; i++) {
        int step = shape->steps[i];
        lanes open = drop_starts(shape, stones | empty, step);
        /* The open lines that lack at most 0, 1 and 2 stones among the cells seen so far. */
        lanes whole = open & stones, lacks_one = open, lacks_two = open, shifted = stones;
        for (int j = 1; j < LINE_LENGTH; j++) {
            shifted >>= step;
            lacks_two = lacks_one | (lacks_two & shifted);
            lacks_one = whole | (lacks_one & shifted);
            whole &= shifted;
        }
        found->threats |= drop_cells(shape, lacks_one, step) & empty;
        found->covered |= drop_cells(shape, open, step);
        found->open += lanes_count(open);
        found->pairs += lanes_count(lacks_two);
    }
}

/* Positions, as the player who has just moved sees them. */
typedef struct drop_children {
    lanes move, own, taken, empty, playable;
    lanes replies; /* the opponent's safe moves */
    drop_prospects ours, theirs;
    bool is_odd; /* the number of empty cells */
} drop_children;

/* Member by member: clearing or copying so large a struct costs as much as the work itself. */
KERNEL void drop_play(const drop_shape *shape, bits own, bits taken, int stones, lanes move,
                      drop_children *at) {
    at->move = move;
    at->own = move | own;
    at->taken = move | taken;
    at->empty = ~at->taken & shape->board;
    at->playable = drop_playable(shape, at->taken);
    at->is_odd = (shape->cells - stones - 1) & 1;
    drop_survey(shape, at->own, at->empty, &at->ours);
    drop_survey(shape, at->taken ^ at->own, at->empty, &at->theirs);
    at->replies = drop_safe_moves(at->playable, at->ours.threats);
}

typedef struct drop_guarantee {
    lanes holds;  /* all ones if the follower cannot lose */
    lanes wins;   /* all ones if it must win, */
    lanes spared; /* leaving at least this many cells empty */
} drop_guarantee;

/* What the player who has just moved can force by only following: the empty cells are paired, and
 * it answers each move in the other cell of the pair (Allis's claimeven and baseinverse, 1988).
 * Cells pair off down each column from the top; those left over are playable, and pair with each
 * other. With an odd number of empty cells, one column pairs off below a threat instead. */
KERNEL drop_guarantee drop_follow(const drop_shape *shape, const drop_children *at) {
    lanes claimed = at->empty & ~at->playable & shape->upper, is_paired = ~(lanes){0};
    if (at->is_odd) {
        lanes lower_threats = at->ours.threats & ~at->playable & ~shape->upper;
        lanes summit = (shape->board + (lower_threats & -lower_threats)) & ~shape->board;
        claimed ^= (summit - (summit >> shape->height)) & at->empty & ~at->playable;
        is_paired = lanes_any(lower_threats);
    }
    lanes unreached = drop_above(shape, at->ours.threats & claimed);
    lanes conceded = shape->board & ~(at->own | claimed | unreached);
    lanes holds = is_paired & ~drop_any_line(shape, conceded);
    return (drop_guarantee){holds | ~lanes_any(at->theirs.covered),
                            holds & drop_any_line(shape, at->own | claimed),
                            lanes_count(unreached)};
}

/* The cells of the lines within `set` that are not yet full. */
KERNEL lanes drop_unfinished(const drop_shape *shape, lanes set, lanes taken) {
    lanes cells = {0};
    for (int i = 0; i < SD_MNK_DIRECTIONS; i++) {
        int step = shape->steps[i];
        lanes starts = drop_starts(shape, set, step) & ~drop_starts(shape, taken, step);
        cells |= drop_cells(shape, starts, step);
    }
    return cells;
}

/* One player's stones, and a mark above each column's. Never 0. */
KERNEL lanes drop_plain_key(const drop_shape *shape, lanes own, lanes taken) {
    return own + taken + shape->bottom;
}

/* A key that only equivalent positions share. A dead stone lies in no line that is open to its
 * owner, so its colour is forgotten wherever the other colour would open no line either. */
KERNEL lanes drop_key(const drop_shape *shape, const drop_children *at) {
    lanes other = at->taken ^ at->own;
    lanes dead = (at->own & ~at->ours.covered) | (other & ~at->theirs.covered);
    lanes helps_own = drop_unfinished(shape, at->own | dead | at->empty, at->taken);
    lanes helps_other = drop_unfinished(shape, other | dead | at->empty, at->taken);
    lanes own = (at->own | (dead & ~helps_own)) & ~(dead & helps_own & ~helps_other);
    return drop_plain_key(shape, own, at->taken);
}

KERNEL lanes drop_mirror(const drop_shape *shape, lanes set) {
    lanes mirrored = {0};
    for (int x = 0; x < shape->width; x++, set >>= shape->stride)
        mirrored = mirrored << shape->stride | (set & (2 * shape->first_column + 1));
    return mirrored;
}

/* How promising a position is for the player who has just moved. Only differences matter. The
 * weights were fitted to shrink the searches of random Connect Four positions. */
KERNEL lanes drop_promise(const drop_shape *shape, const drop_children *at) {
    lanes threats = at->ours.threats, lasting = threats & ~at->playable;
    lanes buried = drop_above(shape, at->theirs.threats);
    lanes dangers = at->theirs.threats & ~drop_above(shape, threats);
    /* The rows that fall to this player if both just fill the board up. */
    bits favoured = at->is_odd ? ~shape->upper : shape->upper;
    lanes good = 68 * lanes_count(lasting & ~buried & favoured) +
                 20 * lanes_count(lasting & ~buried & ~favoured) +
                 5 * lanes_count(lasting & buried) +
                 54 * lanes_count(threats & threats >> 1 & ~buried) +
                 14 * lanes_count(lasting >> 1 & at->playable) + 5 * at->ours.pairs;
    lanes bad = 11 * lanes_count(at->replies) + 6 * lanes_count(threats & at->playable) +
                6 * lanes_count(dangers >> 1 & at->playable) + 2 * at->theirs.open;
    return good - bad;
}
