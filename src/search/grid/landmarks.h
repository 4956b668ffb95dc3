/* search/grid/landmarks.h: a consistent heuristic from the triangle inequality (Goldberg and
 * Harrelson, 2005). It holds for any costs and moves, and stays a lower bound whatever is avoided.
 *
 * A lane holds each cell's distance from a landmark, or its distance to one, negated: either way no
 * move raises it by more than the move costs. Costs are scaled and rounded down, so that is exact.
 */
#pragma once
#include "model/grid.h"

enum { SD_LANES = 16 };

typedef struct sd_bearings {
    int32_t lanes[SD_LANES];
} sd_bearings;

typedef struct sd_landmarks {
    double unit;           /* the cost that 1 stands for in a lane */
    bool *is_covered;      /* by cell: whether it lies in the largest region, as the landmarks do */
    sd_bearings *bearings; /* by cell */
} sd_landmarks;

/* Takes 16 searches of the whole grid, and 65 bytes a cell. */
sd_status sd_landmarks_build(sd_run *run, const sd_grid *grid, const sd_landmarks **landmarks);

static inline double sd_landmarks_bound(const sd_landmarks *landmarks, uint32_t cell,
                                        const sd_bearings *goal) {
    const int32_t *lanes = landmarks->bearings[cell].lanes;
    int32_t most = 0;
    for (int lane = 0; lane < SD_LANES; lane++)
        most = SD_MAX(most, goal->lanes[lane] - lanes[lane]);
    return most * landmarks->unit;
}
