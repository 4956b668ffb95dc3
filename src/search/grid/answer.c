#include "search/grid/grid_search.h"

#include <math.h>

sd_status sd_grid_answer(const sd_problem *problem, const uint32_t *waypoints, size_t count,
                         sd_answer *answer) {
    const sd_grid *grid = sd_grid_of(problem->world);
    sd_route *route = &answer->route;
    sd_spot start = sd_grid_spot(grid, *problem->start), from = start;
    int64_t firsts = 0, seconds = 0;
    for (size_t i = 0; i < count; from = sd_spot_unpack(waypoints[i++])) {
        sd_legs legs = sd_legs_between(grid, from, sd_spot_unpack(waypoints[i]));
        firsts += legs.lengths[0];
        seconds += legs.lengths[1];
    }
    SD_TRY(sd_route_begin(problem, (size_t)(firsts + seconds), route));
    route->cost =
        grid->least_cost * ((double)firsts * (grid->has_diagonals ? M_SQRT2 : 1) + (double)seconds);

    sd_action *action = route->actions;
    sd_word *state = route->states, cell = *state++;
    from = start;
    for (size_t i = 0; i < count; from = sd_spot_unpack(waypoints[i++])) {
        sd_legs legs = sd_legs_between(grid, from, sd_spot_unpack(waypoints[i]));
        for (int leg = 0; leg < 2; leg++) {
            sd_direction direction = legs.directions[leg];
            sd_word offset = (sd_word)grid->offsets[direction];
            for (int32_t step = 0; step < legs.lengths[leg]; step++) {
                *action++ = direction;
                *state++ = cell += offset;
            }
        }
    }
    answer->verdict = SD_OPTIMAL;
    return SD_OK;
}
