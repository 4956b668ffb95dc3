#include "search/metric.h"

#include "model/grid.h"

SD_INLINE sd_point locate(const sd_metric_formula *self, const sd_world *world, sd_word state) {
    if (self->points) return self->points[state];
    sd_spot spot = sd_grid_spot(sd_grid_of(world), state);
    return (sd_point){spot.x, spot.y};
}

static sd_status measure_to_one(const sd_formula *formula, sd_world *world, const sd_word *state,
                                const sd_word *next, double *value) {
    const sd_metric_formula *self = (const sd_metric_formula *)formula;
    *value = sd_metric_to_goal(self, 0, locate(self, world, *state));
    return SD_OK;
}

static sd_status measure_to_nearest(const sd_formula *formula, sd_world *world,
                                    const sd_word *state, const sd_word *next, double *value) {
    const sd_metric_formula *self = (const sd_metric_formula *)formula;
    sd_point from = locate(self, world, *state);
    double least = INFINITY;
    for (size_t i = 0; i < self->goal_count; i++) {
        double distance = sd_metric_to_goal(self, i, from);
        least = SD_MIN(least, distance);
    }
    *value = least;
    return sd_tick(world->run, (int64_t)self->goal_count / 4);
}

sd_status sd_metric_make(const sd_problem *problem, sd_heuristic_name name, double scale,
                         const sd_formula **formula) {
    sd_world *world = problem->world;
    size_t count = problem->goals.count;
    sd_metric_formula *self;
    SD_TRY(SD_ALLOC(world->run, self, 1));
    *self =
        (sd_metric_formula){{count == 1 ? measure_to_one : measure_to_nearest}, name, scale, count};
    if (problem->topology == SD_TOPOLOGY_GRAPH) self->points = sd_graph_of(world)->points;
    SD_TRY(SD_ALLOC(world->run, self->goals, count));
    for (size_t i = 0; i < count; i++)
        self->goals[i] = locate(self, world, problem->goals.states.items[i]);
    *formula = &self->formula;
    return SD_OK;
}

const sd_metric_formula *sd_metric_to_one_goal(const sd_formula *formula) {
    return formula && formula->number == measure_to_one ? (const sd_metric_formula *)formula : NULL;
}
