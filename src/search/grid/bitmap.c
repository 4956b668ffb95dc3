#include "search/grid/bitmap.h"

#include <endian.h>
#include <string.h>

/* One word more lets sd_bits_after read past the last. */
static sd_status make(sd_run *run, uint32_t pitch, uint32_t lines, sd_bitmap *bitmap) {
    *bitmap = (sd_bitmap){NULL, pitch, lines};
    return SD_RESIZE(run, bitmap->words, (size_t)pitch * lines + 1);
}

sd_status sd_bitmap_like(sd_run *run, const sd_bitmap *like, sd_bitmap *bitmap) {
    return make(run, like->pitch, like->lines, bitmap);
}

/* Gathers up to 64 cells' bits. A multiplication brings eight bytes of 0 or 1 into one byte. */
static uint64_t pack(const sd_terrain *cells, size_t count) {
    uint8_t is_floor[64] = {0};
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) is_floor[i] = cells[i] != SD_WALL;
    for (size_t i = 0; i < 64; i += 8) {
        uint64_t bytes;
        memcpy(&bytes, is_floor + i, sizeof bytes);
        bits |= le64toh(bytes) * UINT64_C(0x0102040810204080) >> 56 << i;
    }
    return bits;
}

sd_status sd_bitmap_of_floor(sd_run *run, const sd_grid *grid, sd_bitmap *bitmap) {
    SD_TRY(make(run, (grid->stride + 63) / 64, (grid->height + 2 + 63) / 64 * 64, bitmap));
    for (size_t y = 1; y <= grid->height; y++) {
        const sd_terrain *row = grid->terrain + y * grid->stride;
        uint64_t *word = bitmap->words + y * bitmap->pitch;
        size_t x = 0;
        SD_TRY(sd_tick(run, bitmap->pitch));
        for (; x + 64 <= grid->stride; x += 64) *word++ = pack(row + x, 64);
        if (x < grid->stride) *word = pack(row + x, grid->stride - x);
    }
    return SD_OK;
}

/* Swaps the off-diagonal halves of the block, then of each quarter, and so on down to bits. */
static void transpose_block(uint64_t block[64]) {
    uint64_t mask = UINT32_MAX;
    for (unsigned half = 32; half; half /= 2, mask ^= mask << half) {
        for (unsigned base = 0; base < 64; base += 2 * half) {
            for (unsigned i = base; i < base + half; i++) {
                uint64_t change = (block[i] >> half ^ block[i + half]) & mask;
                block[i] ^= change << half;
                block[i + half] ^= change;
            }
        }
    }
}

sd_status sd_bitmap_transpose(sd_run *run, const sd_bitmap *from, sd_bitmap *to) {
    SD_TRY(make(run, from->lines / 64, from->pitch * 64, to));
    for (size_t band = 0; band < to->pitch; band++) {
        for (size_t word = 0; word < from->pitch; word++) {
            uint64_t block[64];
            SD_TRY(sd_tick(run, 16));
            for (size_t i = 0; i < 64; i++)
                block[i] = from->words[(band * 64 + i) * from->pitch + word];
            transpose_block(block);
            for (size_t i = 0; i < 64; i++)
                to->words[(word * 64 + i) * to->pitch + band] = block[i];
        }
    }
    return SD_OK;
}
