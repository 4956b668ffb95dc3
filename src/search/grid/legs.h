/* search/grid/legs.h: routes on a plain grid as a few waypoints, joined by straight legs. */
#pragma once
#include "model/grid.h"
#include "search/problem.h"

#include <stdlib.h>

/* A spot in one word. */
static inline uint32_t sd_spot_pack(sd_spot spot) {
    return (uint32_t)spot.y << 16 | (uint32_t)spot.x;
}
static inline sd_spot sd_spot_unpack(uint32_t packed) {
    return (sd_spot){(int32_t)(packed & 0xffff), (int32_t)(packed >> 16)};
}

/* A way between two spots that heeds no walls: a first leg, diagonal or else vertical, then a
 * straight one. */
typedef struct sd_legs {
    sd_direction directions[2];
    int32_t lengths[2];
} sd_legs;

static inline sd_legs sd_legs_between(const sd_grid *grid, sd_spot from, sd_spot to) {
    int32_t dx = to.x - from.x, dy = to.y - from.y, wide = abs(dx), high = abs(dy);
    sd_direction across = SD_EAST + (dx < 0), along = SD_NORTH + (dy > 0);
    if (!grid->has_diagonals) return (sd_legs){{along, across}, {high, wide}};
    return (sd_legs){{SD_NORTH_EAST + 2 * (dy > 0) + (dx < 0), wide > high ? across : along},
                     {SD_MIN(wide, high), abs(wide - high)}};
}

/* Whether every step of the legs between two spots is legal. */
bool sd_legs_are_free(const sd_grid *grid, sd_spot from, sd_spot to);

/* Makes the optimal answer on a plain grid that goes from the start by legs to each packed spot. */
sd_status sd_legs_answer(const sd_problem *problem, const uint32_t *waypoints, size_t count,
                         sd_answer *answer);
