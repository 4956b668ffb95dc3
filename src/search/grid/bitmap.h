/* search/grid/bitmap.h: a bit for each cell of a bordered grid, to scan 64 at a time. */
#pragma once
#include "model/grid.h"

/* Line `y` starts at word `y * pitch`. Lines come in multiples of 64, and spare bits are 0. */
typedef struct sd_bitmap {
    uint64_t *words;
    uint32_t pitch, lines;
} sd_bitmap;

/* An empty bitmap with the shape of `like`. Its words are a block. */
sd_status sd_bitmap_like(sd_run *run, const sd_bitmap *like, sd_bitmap *bitmap);
/* The cells that are not walls, with a line for each row. */
sd_status sd_bitmap_of_floor(sd_run *run, const sd_grid *grid, sd_bitmap *bitmap);
sd_status sd_bitmap_transpose(sd_run *run, const sd_bitmap *from, sd_bitmap *to);

/* The bits that lie one place before those of word `i`, or one place after. */
static inline uint64_t sd_bits_before(const uint64_t *words, size_t i) {
    return words[i] << 1 | (i ? words[i - 1] >> 63 : 0);
}
static inline uint64_t sd_bits_after(const uint64_t *words, size_t i) {
    return words[i] >> 1 | words[i + 1] << 63;
}

static inline bool sd_bitmap_has(const sd_bitmap *bitmap, int32_t place, int32_t line) {
    return bitmap->words[(uint32_t)line * bitmap->pitch + (uint32_t)place / 64] >> (place & 63) & 1;
}

/* How far it is from `place` to the next set bit of a line, going by `sign`; or, if it is more than
 * `limit`, some number that is. The line must have such a bit, and must not be the first. */
SD_INLINE int32_t sd_bitmap_scan(const sd_bitmap *bitmap, int32_t place, int32_t line, int sign,
                                 int32_t limit) {
    uint32_t first = (uint32_t)(place + sign), bit = first % 64;
    const uint64_t *word = bitmap->words + (uint32_t)line * bitmap->pitch + first / 64;
    for (int32_t distance = 1;; distance += 64, word += sign) {
        uint64_t bits = sign > 0 ? word[0] >> bit | word[1] << 1 << (63 - bit)
                                 : word[0] << (63 - bit) | word[-1] >> 1 >> bit;
        if (limit < distance + 63) bits |= sign > 0 ? UINT64_C(1) << 63 : 1;
        if (bits) return distance + (sign > 0 ? __builtin_ctzll(bits) : __builtin_clzll(bits));
    }
}
