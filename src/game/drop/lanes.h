/* game/drop/lanes.h: several bitboards side by side in one vector, each in a lane of one or two
 * words. Bitwise operators work on lanes as they are. A lane may instead hold a number, which is in
 * each of its words, and to which arithmetic operators apply.
 *
 * This is a template. Before including it, once, define
 *   BOARD_WORDS   1 or 2,
 *   lanes         a vector of an even number of uint64_t,
 *   KERNEL        the attributes of an inline function that may use such vectors,
 *   words_count   for each word, how many bits are set,
 *   words_swap    exchanges the words of each pair. */
#pragma once

enum { LANES = sizeof(lanes) / sizeof(uint64_t) / BOARD_WORDS };

/* lanes_any is all ones in each lane that is not zero. Shifts are by 1 to 63 bits. lanes_before is
 * all ones where one board comes before another in some fixed order. */
#if BOARD_WORDS == 1

typedef uint64_t bits;
#define LANE(vector, index) (vector)[index]

KERNEL lanes every_lane(bits board) { return (lanes){0} + board; }
KERNEL lanes lanes_any(lanes set) { return (lanes)(set != 0); }
KERNEL lanes lanes_count(lanes set) { return words_count(set); }
KERNEL lanes lanes_down(lanes set, int shift) { return set >> shift; }
KERNEL lanes lanes_up(lanes set, int shift) { return set << shift; }
KERNEL lanes lanes_add(lanes a, lanes b) { return a + b; }
KERNEL lanes lanes_subtract(lanes a, lanes b) { return a - b; }
KERNEL lanes lanes_before(lanes a, lanes b) { return (lanes)(a < b); }

#else

typedef unsigned __int128 bits;
#define LANE(vector, index) ((bits)(vector)[2 * (index) + 1] << 64 | (vector)[2 * (index)])

KERNEL lanes low_words(void) {
    lanes low = {0};
    for (int i = 0; i < LANES; i++) low[2 * i] = UINT64_MAX;
    return low;
}

KERNEL lanes every_lane(bits board) {
    return (low_words() & (uint64_t)board) | (~low_words() & (uint64_t)(board >> 64));
}

KERNEL lanes lanes_any(lanes set) { return (lanes)((set | words_swap(set)) != 0); }
KERNEL lanes lanes_count(lanes set) { return words_count(set) + words_swap(words_count(set)); }

KERNEL lanes lanes_down(lanes set, int shift) {
    return set >> shift | (words_swap(set) << (64 - shift) & low_words());
}

KERNEL lanes lanes_up(lanes set, int shift) {
    return set << shift | (words_swap(set) >> (64 - shift) & ~low_words());
}

/* A comparison that holds is -1. */
KERNEL lanes lanes_add(lanes a, lanes b) {
    return a + b - (words_swap((lanes)(a + b < a)) & ~low_words());
}

KERNEL lanes lanes_subtract(lanes a, lanes b) {
    return a - b + (words_swap((lanes)(a < b)) & ~low_words());
}

KERNEL lanes lanes_before(lanes a, lanes b) {
    return lanes_any((lanes)(a < b) & (low_words() | words_swap((lanes)(a == b))));
}

#endif
