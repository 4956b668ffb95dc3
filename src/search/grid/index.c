#include "search/grid/grid_search.h"
#include "search/grid/landmarks.h"

/* A larger grid gets fewer, to keep the index within seconds and 300 MB. The fewest do not repay
 * their reading in a search by jump points. */
static size_t count_lanes(const sd_grid *grid) {
    uint32_t size = sd_grid_size(grid);
    if (size <= 1100 * 1100) return SD_MOST_LANES;
    if (size <= 2100 * 2100) return 8;
    return size <= 4200 * 4200 && !sd_grid_suits_jumps(grid) ? 4 : 0;
}

sd_status sd_grid_build_index(sd_run *run, sd_grid *grid) {
    sd_grid_index *index;
    SD_TRY(SD_ALLOC(run, index, 1));
    if (sd_grid_is_plain(grid)) SD_TRY(sd_subgoals_build(run, grid, &index->subgoals));
    if (!index->subgoals && count_lanes(grid))
        SD_TRY(sd_landmarks_build(run, grid, count_lanes(grid), &index->landmarks));
    if (!index->subgoals && sd_grid_suits_jumps(grid))
        SD_TRY(sd_jump_maps_build(run, grid, &index->jump_maps));
    grid->index = index;
    return SD_OK;
}

const char *sd_grid_index_name(const sd_grid *grid) {
    const sd_grid_index *index = grid->index;
    if (!index) return NULL;
    return index->subgoals    ? "subgoal_hierarchy"
           : index->landmarks ? "landmarks"
           : index->jump_maps ? "jump_points"
                              : NULL;
}
