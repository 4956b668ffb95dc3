/* search/grid/views.h: what each cell of a plain grid sees, listed ahead. On an open map, looking
 * around takes as long as the rest of a query. */
#pragma once
#include "search/grid/corners.h"

/* Cell c, if below `cells`, sees the subgoals from `first[c]` up to `first[c + 1]`. */
typedef struct sd_views {
    uint32_t cells, *first;
    SD_VEC(uint16_t) subgoals;
} sd_views;

/* Lists cells until they see `most` subgoals in all; none where a look is short anyway, or if
 * stopped. */
sd_status sd_views_build(sd_run *run, const sd_grid *grid, const sd_corners *corners, size_t most,
                         sd_views *views);

/* sd_look_around in both slants, from the lists if the cell has one. */
sd_status sd_views_look(const sd_views *views, sd_lookout *lookout, sd_spot from);

/* Starts fetching a cell's list. */
static inline void sd_views_prefetch(const sd_views *views, sd_word cell) {
    if (cell < views->cells) __builtin_prefetch(views->subgoals.items + views->first[cell]);
}
