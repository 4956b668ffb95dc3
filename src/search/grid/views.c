#include "search/grid/views.h"

enum { MOST_CELLS = 1100 * 1100, LEAST_CELLS_PER_SUBGOAL = 16 };

static sd_status list_views(sd_lookout *look, size_t most, sd_views *views) {
    const sd_grid *grid = look->grid;
    uint32_t size = sd_grid_size(grid);
    SD_TRY(SD_RESIZE(look->run, views->first, (size_t)size + 1));
    for (uint32_t cell = 0; cell < size; cell++) {
        look->seen.count = 0;
        if (grid->terrain[cell] != SD_WALL)
            SD_TRY(sd_look_around(look, sd_grid_spot(grid, cell), SD_BOTH_SLANTS));
        SD_TRY(sd_tick(look->run, 1));
        if (views->subgoals.count + look->seen.count > most) break;
        for (size_t i = 0; i < look->seen.count; i++)
            SD_TRY(SD_PUSH(look->run, views->subgoals, (uint16_t)look->seen.items[i].node));
        views->first[++views->cells] = (uint32_t)views->subgoals.count;
    }
    return SD_RESIZE(look->run, views->subgoals.items, views->subgoals.count);
}

sd_status sd_views_build(sd_run *run, const sd_grid *grid, const sd_corners *corners, size_t most,
                         sd_views *views) {
    uint32_t size = sd_grid_size(grid);
    if (size > MOST_CELLS || corners->spots.count == 0 || corners->spots.count > UINT16_MAX ||
        corners->spots.count * LEAST_CELLS_PER_SUBGOAL > size)
        return SD_OK;
    sd_run attempt;
    sd_run_fork(run, &attempt);
    attempt.deadline -= (attempt.deadline - sd_clock_now()) / 2;
    sd_views listed = {0};
    sd_lookout look = {&attempt, grid, corners};
    sd_status status = list_views(&look, most, &listed);
    SD_VEC_FREE(look.seen);
    if (status == SD_OK && sd_arena_adopt(&run->arena, &attempt.arena)) *views = listed;
    return sd_run_join_slice(&attempt, status);
}

sd_status sd_views_look(const sd_views *views, sd_lookout *lookout, sd_spot from) {
    uint32_t cell = sd_grid_cell(lookout->grid, from);
    if (cell >= views->cells) return sd_look_around(lookout, from, SD_BOTH_SLANTS);
    const uint32_t *first = views->first + cell;
    SD_TRY(SD_RESERVE(lookout->run, lookout->seen, lookout->seen.count + first[1] - first[0]));
    lookout->from = from;
    for (uint32_t i = first[0]; i < first[1]; i++) {
        uint32_t subgoal = views->subgoals.items[i];
        sd_spot spot = sd_spot_unpack(lookout->corners->spots.items[subgoal]);
        lookout->seen.items[lookout->seen.count++] = sd_lookout_end(lookout, subgoal, spot);
    }
    return sd_tick(lookout->run, first[1] - first[0]);
}
