/* search/grid/corners.h: the subgoals of a plain grid, and which of them a cell sees.
 *
 * A subgoal is a free cell diagonally off a convex corner of a wall. Some shortest route between
 * any two cells bends only at subgoals, and between two bends crosses an area free of walls.
 *
 * A route only brushes past a corner, never heads into one. While it slants like a backslash, then,
 * it needs only the subgoals whose corner lies to their NE or SW; like a slash, only the others. */
#pragma once
#include "search/grid/bitmap.h"
#include "search/grid/grid_search.h"
#include "search/hierarchy/hierarchy.h"

enum { SD_BACKSLASH, SD_SLASH, SD_SLANTS };
enum { SD_BOTH_SLANTS = 1 << SD_BACKSLASH | 1 << SD_SLASH };

/* What ends a look in one slant: the walls, and its subgoals. */
typedef struct sd_stops {
    sd_bitmap rows, columns;
} sd_stops;

/* The subgoals among 64 cells of a row, and how many come before them. */
typedef struct sd_tally {
    uint64_t bits;
    uint32_t before;
} sd_tally;

typedef struct sd_corners {
    sd_stops stops[SD_SLANTS];
    sd_tally *tallies;
    SD_VEC(uint32_t) spots; /* packed, by subgoal */
} sd_corners;

/* Gives up, with `spots.count` above `most`, on a grid that has too many. */
sd_status sd_corners_find(sd_run *run, const sd_grid *grid, size_t most, sd_corners *corners);

/* A bit for each slant of which a spot is a subgoal. */
unsigned sd_corners_slants(const sd_corners *corners, sd_spot spot);

/* The length of the legs between two spots. Whole weights add up exactly, so equal routes tie.
 * Their ratio is a convergent of √2, close enough to order routes of up to ten million steps as √2
 * does. */
SD_INLINE double sd_legs_weight(const sd_grid *grid, sd_spot from, sd_spot to) {
    const double straight = 93222358, diagonal = 131836323;
    int32_t wide = abs(to.x - from.x), high = abs(to.y - from.y);
    double saving = grid->has_diagonals ? 2 * straight - diagonal : 0;
    return (wide + high) * straight - SD_MIN(wide, high) * saving;
}

typedef struct sd_lookout {
    sd_run *run;
    const sd_grid *grid;
    const sd_corners *corners;
    const sd_spot *other_end; /* of the route, for each end's bound; or NULL */
    SD_VEC(sd_end) seen;
    sd_spot from;
} sd_lookout;

/* A subgoal at `spot`, as seen from the lookout. */
SD_INLINE sd_end sd_lookout_end(const sd_lookout *self, uint32_t subgoal, sd_spot spot) {
    double distance = sd_legs_weight(self->grid, self->from, spot);
    double rest = self->other_end ? sd_legs_weight(self->grid, spot, *self->other_end) : 0;
    return (sd_end){distance, subgoal, distance + rest};
}

/* Appends to `seen` the subgoals that a spot sees: itself, straight ahead, and in the slants that
 * have a bit in `slants`. The legs to each are free, in either order. */
sd_status sd_look_around(sd_lookout *lookout, sd_spot from, unsigned slants);
