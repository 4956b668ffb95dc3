#include "search/grid/grid_search.h"

/* The square of the straight-line distance to the nearest goal. */
static int64_t gap_to_goals(const sd_problem *problem, uint32_t cell) {
    const sd_grid *grid = sd_grid_of(problem->world);
    sd_spot from = sd_grid_spot(grid, cell);
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < problem->goals.count; i++) {
        sd_spot goal = sd_grid_spot(grid, problem->goals.states.items[i]);
        int64_t dx = goal.x - from.x, dy = goal.y - from.y;
        least = SD_MIN(least, dx * dx + dy * dy);
    }
    return least;
}

static sd_status list_closest(const sd_problem *problem, sd_cells *cells) {
    sd_run *run = problem->world->run;
    const sd_grid *grid = sd_grid_of(problem->world);
    bool *is_marked = NULL;
    SD_TRY(SD_RESIZE(run, is_marked, sd_grid_size(grid)));
    for (size_t i = 0; i < problem->avoid.count; i++)
        is_marked[problem->avoid.states.items[i]] = true;
    SD_TRY(sd_grid_flood(run, grid, (uint32_t)*problem->start, is_marked, cells));
    sd_block_free(is_marked);
    int64_t least = INT64_MAX;
    size_t kept = 0;
    for (size_t i = 0; i < cells->count; i++) {
        SD_TRY(sd_tick(run, (int64_t)problem->goals.count));
        int64_t gap = gap_to_goals(problem, cells->items[i]);
        if (gap < least) least = gap, kept = 0;
        if (gap == least) cells->items[kept++] = cells->items[i];
    }
    cells->count = kept;
    return SD_OK;
}

sd_status sd_grid_find_nearest(const sd_problem *problem, sd_route *route) {
    sd_cells closest = {0};
    SD_TRY(list_closest(problem, &closest));
    if (closest.items[0] == *problem->start) return sd_route_begin(problem, 0, route);
    sd_problem instead = {problem->world, problem->start, .avoid = problem->avoid};
    sd_answer answer = {0};
    for (size_t i = 0; i < closest.count; i++)
        SD_TRY(sd_state_set_add(problem->world, &instead.goals, &(sd_word){closest.items[i]}));
    SD_VEC_FREE(closest);
    SD_TRY(sd_grid_search_astar(&instead, &answer));
    *route = answer.route;
    return SD_OK;
}
