/* search/metric.h: the distances on a plane that the named heuristics stand for. */
#pragma once
#include "search/domain.h"

#include <math.h>

SD_INLINE double sd_metric(sd_heuristic_name name, double dx, double dy) {
    dx = fabs(dx), dy = fabs(dy);
    if (name == SD_HEURISTIC_MANHATTAN) return dx + dy;
    if (name == SD_HEURISTIC_EUCLIDEAN) return sqrt(dx * dx + dy * dy);
    return SD_MAX(dx, dy) + (M_SQRT2 - 1) * SD_MIN(dx, dy);
}

/* Makes the formula `scale` times the distance to the nearest of the problem's goals, on a grid
 * or on a graph with coordinates. */
sd_status sd_metric_formula(const sd_problem *problem, sd_heuristic_name name, double scale,
                            const sd_formula **formula);
