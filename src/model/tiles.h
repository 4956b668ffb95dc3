/* model/tiles.h: the sliding-tile puzzle on any rectangle. Cells are numbered by rows, tile 0 is
 * the blank, and an action is the blank's move. */
#pragma once
#include "model/world.h"

#define SD_TILES_MAX_CELLS 1024

typedef uint16_t sd_tile;

enum { SD_TILES_NORTH, SD_TILES_SOUTH, SD_TILES_EAST, SD_TILES_WEST, SD_TILES_MOVES };

typedef struct sd_tiles {
    uint32_t width, height, cells;
    uint32_t bits, per_word; /* a state packs each cell's tile, and none spans two words */
} sd_tiles;

sd_tiles sd_tiles_make(uint32_t width, uint32_t height);
sd_status sd_tiles_open(sd_run *run, const sd_tiles *tiles, sd_world **world);
const sd_tiles *sd_tiles_of(const sd_world *world);

void sd_tiles_pack(const sd_tiles *tiles, const sd_tile *board, sd_word *state);
/* Returns the blank's cell. */
uint32_t sd_tiles_unpack(const sd_tiles *tiles, const sd_word *state, sd_tile *board);
/* Moves the tile at `from` into the blank's cell. */
void sd_tiles_slide(const sd_world *world, sd_word *state, uint32_t from, uint32_t blank);
/* Whether one board can be made into the other (Johnson and Story, 1879). */
bool sd_tiles_reaches(const sd_tiles *tiles, const sd_word *from, const sd_word *to);

/* The cell that a move leads to, or SD_NO_ID at the edge. A move's opposite is `move ^ 1`. */
static inline uint32_t sd_tiles_neighbour(const sd_tiles *tiles, uint32_t cell, sd_action move) {
    switch (move) {
    case SD_TILES_NORTH: return cell >= tiles->width ? cell - tiles->width : SD_NO_ID;
    case SD_TILES_SOUTH: return cell + tiles->width < tiles->cells ? cell + tiles->width : SD_NO_ID;
    case SD_TILES_EAST: return (cell + 1) % tiles->width ? cell + 1 : SD_NO_ID;
    default: return cell % tiles->width ? cell - 1 : SD_NO_ID;
    }
}

static inline uint32_t sd_tiles_distance(const sd_tiles *tiles, uint32_t a, uint32_t b) {
    uint32_t ax = a % tiles->width, ay = a / tiles->width, bx = b % tiles->width,
             by = b / tiles->width;
    return (ax > bx ? ax - bx : bx - ax) + (ay > by ? ay - by : by - ay);
}
