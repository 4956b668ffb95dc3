/* search/metric.h: the distances on a plane that the named heuristics stand for. */
#pragma once
#include "model/graph.h"
#include "search/domain.h"

#include <math.h>

SD_INLINE double sd_metric(sd_heuristic_name name, double dx, double dy) {
    dx = fabs(dx), dy = fabs(dy);
    if (name == SD_HEURISTIC_MANHATTAN) return dx + dy;
    if (name == SD_HEURISTIC_EUCLIDEAN) return sqrt(dx * dx + dy * dy);
    return SD_MAX(dx, dy) + (M_SQRT2 - 1) * SD_MIN(dx, dy);
}

typedef sd_point sd_locate_fn(const sd_world *world, sd_word state);

/* Makes the formula `scale` times the distance to the nearest of the problem's goals. */
sd_status sd_metric_formula(const sd_problem *problem, sd_heuristic_name name, double scale,
                            sd_locate_fn *locate, const sd_formula **formula);
