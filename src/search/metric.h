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

/* `scale` times the distance to the nearest goal. */
typedef struct sd_metric_formula {
    sd_formula formula;
    sd_heuristic_name name;
    double scale;
    size_t goal_count;
    sd_point *goals;
    const sd_point *points; /* a graph's; NULL on a grid */
} sd_metric_formula;

SD_INLINE double sd_metric_to_goal(const sd_metric_formula *self, size_t goal, sd_point from) {
    return self->scale *
           sd_metric(self->name, self->goals[goal].x - from.x, self->goals[goal].y - from.y);
}

/* Makes one for the problem's goals, on a grid or on a graph with coordinates. */
sd_status sd_metric_make(const sd_problem *problem, sd_heuristic_name name, double scale,
                         const sd_formula **formula);
/* `formula` if it is such a one, with a single goal; else NULL. */
const sd_metric_formula *sd_metric_to_one_goal(const sd_formula *formula);

/* sd_estimate, without a call on a graph if `metric`, from sd_metric_to_one_goal, is not NULL. */
SD_INLINE sd_status sd_estimate_in(const sd_problem *problem, const sd_metric_formula *metric,
                                   const sd_word *state, sd_topology topology, double *value) {
    if (topology != SD_TOPOLOGY_GRAPH || !metric) return sd_estimate(problem, state, value);
    *value = sd_metric_to_goal(metric, 0, metric->points[*state]);
    return SD_OK;
}
