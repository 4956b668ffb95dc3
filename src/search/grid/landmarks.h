/* search/grid/landmarks.h: a consistent heuristic from the triangle inequality (Goldberg and
 * Harrelson, 2005). It holds for any costs and moves, and stays a lower bound whatever is avoided.
 *
 * A lane holds each cell's distance from a landmark, or its distance to one, negated: either way no
 * move raises it by more than the move costs. Costs are scaled and rounded down, so that is exact.
 */
#pragma once
#include "model/grid.h"

enum { SD_MOST_LANES = 16 };

typedef struct sd_landmarks {
    double unit;      /* the cost that 1 stands for in a lane */
    bool *is_covered; /* by cell: whether it lies in the largest region, as the landmarks do */
    size_t lane_count;
    int32_t *lanes; /* by cell, then lane */
} sd_landmarks;

/* Each lane takes a search of the whole grid, and 4 bytes a cell. `lane_count` is even, and at
 * most SD_MOST_LANES. */
sd_status sd_landmarks_build(sd_run *run, const sd_grid *grid, size_t lane_count,
                             const sd_landmarks **landmarks);

static inline const int32_t *sd_landmarks_lanes(const sd_landmarks *landmarks, uint32_t cell) {
    return landmarks->lanes + cell * landmarks->lane_count;
}

/* Behind sd_landmarks_bound. */
SD_INLINE int32_t sd_greatest_rise(const int32_t *from, const int32_t *to, size_t count) {
    int32_t most = 0;
    for (size_t lane = 0; lane < count; lane++) most = SD_MAX(most, to[lane] - from[lane]);
    return most;
}

/* The least that it can cost to go from `cell` to one whose lanes are `goal`, or greater. */
SD_INLINE double sd_landmarks_bound(const sd_landmarks *landmarks, uint32_t cell,
                                    const int32_t *goal) {
    const int32_t *lanes = sd_landmarks_lanes(landmarks, cell);
    size_t count = landmarks->lane_count;
    return landmarks->unit * (count == SD_MOST_LANES ? sd_greatest_rise(lanes, goal, SD_MOST_LANES)
                                                     : sd_greatest_rise(lanes, goal, count));
}
