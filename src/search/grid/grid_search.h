/* search/grid/grid_search.h: `auto` on a grid. The solvers follow sd_domain's `solve`. */
#pragma once
#include "model/grid.h"
#include "search/problem.h"

#include <stdlib.h>

/* At most one of these is present: the first that suits the grid. */
typedef struct sd_grid_index {
    const struct sd_subgoals *subgoals;
    const struct sd_landmarks *landmarks;
    const struct sd_jump_maps *jump_maps;
} sd_grid_index;

sd_status sd_grid_build_index(sd_run *run, sd_grid *grid);
/* What the index is, or NULL if there is none. */
const char *sd_grid_index_name(const sd_grid *grid);

/* Whether shortest routes bend only at the corners of walls: one cost, and no corner is cut. */
static inline bool sd_grid_is_plain(const sd_grid *grid) {
    return grid->least_cost == grid->greatest_cost &&
           (!grid->has_diagonals || grid->free_sides == 2);
}

/* A hierarchy over the corners of a plain grid's walls: a subgoal graph (Uras, Koenig and
 * Hernández, 2013). `*subgoals` stays NULL if it would cost too much. Searching pays no heed to
 * `avoid`. */
sd_status sd_subgoals_build(sd_run *run, const sd_grid *grid, const struct sd_subgoals **subgoals);
sd_status sd_grid_search_subgoals(const sd_problem *problem, sd_answer *answer);

/* Jump point search (Harabor and Grastien, 2011 and 2014) on a plain grid with diagonals, to one
 * goal and with nothing to avoid. It makes its own maps if the index has none. */
sd_status sd_jump_maps_build(sd_run *run, const sd_grid *grid, const struct sd_jump_maps **maps);
sd_status sd_grid_search_jumps(const sd_problem *problem, sd_answer *answer);

/* A* on the grid's own arrays, for any problem; with the landmarks, if the index has them. */
sd_status sd_grid_search_astar(const sd_problem *problem, sd_answer *answer);

/* See sd_domain. */
sd_status sd_grid_find_nearest(const sd_problem *problem, sd_route *route);

/* Appends to `cells` those that `from` reaches, and sets their `is_marked`. A cell that is already
 * marked is not entered. */
typedef SD_VEC(uint32_t) sd_cells;
sd_status sd_grid_flood(sd_run *run, const sd_grid *grid, uint32_t from, bool *is_marked,
                        sd_cells *cells);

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

/* Makes the optimal answer on a plain grid that goes from the start by legs to each packed spot. */
sd_status sd_grid_answer(const sd_problem *problem, const uint32_t *waypoints, size_t count,
                         sd_answer *answer);
