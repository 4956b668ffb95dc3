/* search/grid/grid_search.h: `auto` on a grid. The solvers follow sd_search_domain's `solve`. */
#pragma once
#include "search/grid/legs.h"

/* Subgoals if they suit the grid; else whichever of the others do. */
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

static inline bool sd_grid_suits_jumps(const sd_grid *grid) {
    return sd_grid_is_plain(grid) && grid->has_diagonals;
}

/* A hierarchy over the corners of a plain grid's walls: a subgoal graph (Uras, Koenig and
 * Hernández, 2013). `*subgoals` stays NULL if it would cost too much. Searching pays no heed to
 * `avoid`. */
sd_status sd_subgoals_build(sd_run *run, const sd_grid *grid, const struct sd_subgoals **subgoals);
sd_status sd_grid_search_subgoals(const sd_problem *problem, sd_answer *answer);

/* Jump point search (Harabor and Grastien, 2011 and 2014) on a plain grid with diagonals, to one
 * goal and with nothing to avoid. It makes its own maps if the index has none, and uses any
 * landmarks. */
sd_status sd_jump_maps_build(sd_run *run, const sd_grid *grid, const struct sd_jump_maps **maps);
sd_status sd_grid_search_jumps(const sd_problem *problem, sd_answer *answer);

/* A* on the grid's own arrays, for any problem; with the landmarks, if the index has them. */
sd_status sd_grid_search_astar(const sd_problem *problem, sd_answer *answer);

/* See sd_search_domain. */
sd_status sd_grid_find_nearest(const sd_problem *problem, sd_route *route);
