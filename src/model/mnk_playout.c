/* Random games. Both kinds keep a list of open slots: the empty cells, or under gravity the lowest
 * empty cell of each column that has one. */
#include "model/mnk.h"

#include <string.h>

enum { MARGIN = SD_MNK_MAX_SIDE + 2, MAX_SPAN = 64 * SD_MNK_MAX_PLANE };

typedef struct slots {
    uint16_t cell[SD_MNK_MAX_CELLS];
    uint16_t top[SD_MNK_MAX_CELLS]; /* the last cell that this slot will offer */
    uint32_t count;
} slots;

static void open_slots(const sd_mnk *mnk, const sd_word *state, slots *open) {
    open->count = 0;
    for (int x = 0; x < mnk->width; x++) {
        int bottom = x * mnk->stride, top = bottom + mnk->height - 1;
        if (mnk->gravity) {
            int cell = sd_mnk_target(mnk, state, (sd_action)x);
            open->cell[open->count] = (uint16_t)cell;
            open->top[open->count] = (uint16_t)top;
            open->count += cell >= 0;
            continue;
        }
        for (int cell = bottom; cell <= top; cell++) {
            open->cell[open->count] = open->top[open->count] = (uint16_t)cell;
            open->count += !sd_mnk_owns(mnk, state, 0, cell) && !sd_mnk_owns(mnk, state, 1, cell);
        }
    }
}

SD_INLINE int draw_cell(slots *open, uint32_t *count, sd_random *random) {
    uint64_t slot = sd_random_below(random, *count);
    int cell = open->cell[slot]++;
    if (cell == open->top[slot]) {
        open->cell[slot] = open->cell[--*count];
        open->top[slot] = open->top[*count];
    }
    return cell;
}

SD_INLINE int play_bits(const sd_mnk *mnk, const sd_word *state, slots *open, sd_random *random,
                        int k) {
    int player = sd_mnk_stones(mnk, state) & 1, sign = 1 - 2 * player;
    uint64_t mover = state[player], other = state[1 - player];
    for (uint32_t count = open->count; count > 0; sign = -sign) {
        uint64_t grown = mover | (uint64_t)1 << draw_cell(open, &count, random);
        if (sd_mnk_has_line(mnk, grown, k)) return sign;
        mover = other;
        other = grown;
    }
    return 0;
}

static int play_cells(const sd_mnk *mnk, const sd_word *state, slots *open, sd_random *random) {
    int8_t padded[MAX_SPAN + 2 * MARGIN], *owner = padded + MARGIN;
    memset(padded, 0, (size_t)mnk->span + 2 * MARGIN);
    for (int cell = 0; cell < mnk->span; cell++)
        owner[cell] = (int8_t)(sd_mnk_owns(mnk, state, 0, cell) - sd_mnk_owns(mnk, state, 1, cell));
    int sign = sd_mnk_stones(mnk, state) & 1 ? -1 : 1;
    for (uint32_t count = open->count; count > 0; sign = -sign) {
        int cell = draw_cell(open, &count, random);
        owner[cell] = (int8_t)sign;
        for (int i = 0; i < SD_MNK_DIRECTIONS; i++) {
            int step = mnk->steps[i], length = 1;
            for (int other = cell + step; owner[other] == sign; other += step) length++;
            for (int other = cell - step; owner[other] == sign; other -= step) length++;
            if (length >= mnk->k) return sign;
        }
    }
    return 0;
}

int sd_mnk_playout(const sd_mnk *mnk, const sd_word *state, sd_random *random) {
    slots open;
    open_slots(mnk, state, &open);
    if (!mnk->slots) return play_cells(mnk, state, &open, random);
    if (mnk->k == 4) return play_bits(mnk, state, &open, random, 4);
    return play_bits(mnk, state, &open, random, mnk->k);
}
