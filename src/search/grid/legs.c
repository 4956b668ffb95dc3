#include "search/grid/legs.h"

#include <math.h>

bool sd_legs_are_free(const sd_grid *grid, sd_spot from, sd_spot to) {
    sd_legs legs = sd_legs_between(grid, from, to);
    uint32_t cell = sd_grid_cell(grid, from);
    for (int leg = 0; leg < 2; leg++) {
        for (int32_t step = 0; step < legs.lengths[leg]; step++) {
            if (!(grid->moves[cell] >> legs.directions[leg] & 1)) return false;
            cell = sd_grid_step(grid, cell, legs.directions[leg]);
        }
    }
    return true;
}

sd_status sd_legs_answer(const sd_problem *problem, const uint32_t *waypoints, size_t count,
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
