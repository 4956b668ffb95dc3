/* game/drop/boards.h: what is known about k in a row under gravity, on bitboards: threats, pairing
 * bounds, dead stones, mirror images and which moves look good. Each function works on several
 * boards at once, one in each lane, so that all of a position's children are judged together.
 *
 * This is a template, which needs what game/drop/lanes.h does. `k` is passed apart from the shape,
 * so that it can be a constant.
 *
 * A line is named by its lowest cell, its start. It is open to a player while the other has no
 * stone in it. A threat is an empty cell that would complete a line. */
#pragma once
#include "game/drop/lanes.h"
#include "model/mnk.h"

typedef struct drop_shape {
    lanes board, bottom;
    lanes upper; /* the top row, and every second row below it */
    int width, height, stride, cells;
    int steps[SD_MNK_DIRECTIONS];
    bits first_column;
} drop_shape;

KERNEL void drop_measure(const sd_mnk *mnk, drop_shape *shape) {
    bits bottom = 0, upper = 0, column = ((bits)1 << mnk->height) - 1;
    for (int x = 0; x < mnk->width; x++) bottom |= (bits)1 << x * mnk->stride;
    for (int row = mnk->height - 1; row >= 0; row -= 2) upper |= bottom << row;
    *shape = (drop_shape){every_lane(bottom * column),
                          every_lane(bottom),
                          every_lane(upper),
                          mnk->width,
                          mnk->height,
                          mnk->stride,
                          mnk->cells,
                          .first_column = column};
    for (int i = 0; i < SD_MNK_DIRECTIONS; i++) shape->steps[i] = mnk->steps[i];
}

/* The starts of the lines that lie within `set`. */
KERNEL lanes drop_starts(int k, lanes set, int step) {
    int length = 1;
    for (; 2 * length <= k; length *= 2) set &= lanes_down(set, length * step);
    return length == k ? set : set & lanes_down(set, (k - length) * step);
}

/* The cells of the lines that have these starts. */
KERNEL lanes drop_cells(int k, lanes starts, int step) {
    int length = 1;
    for (; 2 * length <= k; length *= 2) starts |= lanes_up(starts, length * step);
    return length == k ? starts : starts | lanes_up(starts, (k - length) * step);
}

KERNEL lanes drop_any_line(const drop_shape *shape, int k, lanes set) {
    lanes starts = {0};
    for (int i = 0; i < SD_MNK_DIRECTIONS; i++) starts |= drop_starts(k, set, shape->steps[i]);
    return lanes_any(starts);
}

/* The cells above the lowest of `marks` in each column. */
KERNEL lanes drop_above(const drop_shape *shape, lanes marks) {
    lanes capped = marks | lanes_up(shape->bottom, shape->height);
    return ~(capped ^ lanes_subtract(capped, shape->bottom)) & shape->board;
}

KERNEL lanes drop_playable(const drop_shape *shape, lanes taken) {
    return lanes_add(taken, shape->bottom) & shape->board;
}

/* The moves after which the opponent cannot win at once. */
KERNEL lanes drop_safe_moves(lanes playable, lanes their_threats) {
    lanes forced = playable & their_threats;
    lanes moves = forced | (playable & ~lanes_any(forced));
    return moves & ~lanes_any(forced & lanes_subtract(forced, every_lane(1))) &
           ~lanes_down(their_threats, 1);
}

/* What one player's open lines add up to. */
typedef struct drop_prospects {
    lanes threats;
    lanes covered; /* the cells of all of them */
    lanes open;    /* how many there are */
    lanes pairs;   /* how many lack two stones at most */
} drop_prospects;

KERNEL void drop_survey(const drop_shape *shape, int k, lanes stones, lanes empty,
                        drop_prospects *found) {
    found->threats = found->covered = found->open = found->pairs = (lanes){0};
    for (int i = 0; i < SD_MNK_DIRECTIONS; i++) {
        int step = shape->steps[i];
        lanes open = drop_starts(k, stones | empty, step);
        /* The open lines that lack at most 0, 1 and 2 stones among the cells seen so far. */
        lanes whole = open & stones, lacks_one = open, lacks_two = open, shifted = stones;
        for (int j = 1; j < k; j++) {
            shifted = lanes_down(shifted, step);
            lacks_two = lacks_one | (lacks_two & shifted);
            lacks_one = whole | (lacks_one & shifted);
            whole &= shifted;
        }
        found->threats |= drop_cells(k, lacks_one, step) & empty;
        found->covered |= drop_cells(k, open, step);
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
KERNEL void drop_play(const drop_shape *shape, int k, lanes own, lanes taken, int stones,
                      lanes move, drop_children *at) {
    at->move = move;
    at->own = move | own;
    at->taken = move | taken;
    at->empty = ~at->taken & shape->board;
    at->playable = drop_playable(shape, at->taken);
    at->is_odd = (shape->cells - stones - 1) & 1;
    drop_survey(shape, k, at->own, at->empty, &at->ours);
    drop_survey(shape, k, at->taken ^ at->own, at->empty, &at->theirs);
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
KERNEL drop_guarantee drop_follow(const drop_shape *shape, int k, const drop_children *at) {
    lanes claimed = at->empty & ~at->playable & shape->upper, is_paired = ~(lanes){0};
    if (at->is_odd) {
        lanes lower_threats = at->ours.threats & ~at->playable & ~shape->upper;
        lanes first = lower_threats & lanes_subtract((lanes){0}, lower_threats);
        lanes summit = lanes_add(shape->board, first) & ~shape->board;
        claimed ^=
            lanes_subtract(summit, lanes_down(summit, shape->height)) & at->empty & ~at->playable;
        is_paired = lanes_any(lower_threats);
    }
    lanes unreached = drop_above(shape, at->ours.threats & claimed);
    lanes conceded = shape->board & ~(at->own | claimed | unreached);
    lanes holds = is_paired & ~drop_any_line(shape, k, conceded);
    return (drop_guarantee){holds | ~lanes_any(at->theirs.covered),
                            holds & drop_any_line(shape, k, at->own | claimed),
                            lanes_count(unreached)};
}

/* The cells of the lines within `set` that are not yet full. */
KERNEL lanes drop_unfinished(const drop_shape *shape, int k, lanes set, lanes taken) {
    lanes cells = {0};
    for (int i = 0; i < SD_MNK_DIRECTIONS; i++) {
        int step = shape->steps[i];
        lanes starts = drop_starts(k, set, step) & ~drop_starts(k, taken, step);
        cells |= drop_cells(k, starts, step);
    }
    return cells;
}

/* One player's stones, and a mark above each column's. Never 0. */
KERNEL lanes drop_plain_key(const drop_shape *shape, lanes own, lanes taken) {
    return own | lanes_add(taken, shape->bottom);
}

/* A key that only equivalent positions share. A dead stone lies in no line that is open to its
 * owner, so its colour is forgotten wherever the other colour would open no line either. */
KERNEL lanes drop_key(const drop_shape *shape, int k, const drop_children *at) {
    lanes other = at->taken ^ at->own;
    lanes dead = (at->own & ~at->ours.covered) | (other & ~at->theirs.covered);
    lanes helps_own = drop_unfinished(shape, k, at->own | dead | at->empty, at->taken);
    lanes helps_other = drop_unfinished(shape, k, other | dead | at->empty, at->taken);
    lanes own = (at->own | (dead & ~helps_own)) & ~(dead & helps_own & ~helps_other);
    return drop_plain_key(shape, own, at->taken);
}

KERNEL lanes drop_mirror(const drop_shape *shape, lanes set) {
    lanes mirrored = {0}, column = every_lane(2 * shape->first_column + 1);
    for (int x = 0; x < shape->width; x++, set = lanes_down(set, shape->stride))
        mirrored = lanes_up(mirrored, shape->stride) | (set & column);
    return mirrored;
}

/* How promising a position is for the player who has just moved. Only differences matter. The
 * weights were fitted to shrink the searches of random Connect Four positions. */
KERNEL lanes drop_promise(const drop_shape *shape, const drop_children *at) {
    lanes threats = at->ours.threats, lasting = threats & ~at->playable;
    lanes buried = drop_above(shape, at->theirs.threats);
    lanes dangers = at->theirs.threats & ~drop_above(shape, threats);
    /* The rows that fall to this player if both just fill the board up. */
    lanes favoured = at->is_odd ? ~shape->upper : shape->upper;
    lanes good = 68 * lanes_count(lasting & ~buried & favoured) +
                 20 * lanes_count(lasting & ~buried & ~favoured) +
                 5 * lanes_count(lasting & buried) +
                 54 * lanes_count(threats & lanes_down(threats, 1) & ~buried) +
                 14 * lanes_count(lanes_down(lasting, 1) & at->playable) + 5 * at->ours.pairs;
    lanes bad = 11 * lanes_count(at->replies) + 6 * lanes_count(threats & at->playable) +
                6 * lanes_count(lanes_down(dangers, 1) & at->playable) + 2 * at->theirs.open;
    return good - bad;
}
