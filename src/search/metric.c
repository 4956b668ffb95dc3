#include "search/metric.h"

#include "model/graph.h"
#include "model/grid.h"

typedef struct metric_formula {
    sd_formula formula;
    sd_heuristic_name name;
    double scale;
    bool is_graph;
    sd_point *goals;
    size_t goal_count;
} metric_formula;

SD_INLINE sd_point locate(const metric_formula *self, const sd_world *world, sd_word state) {
    if (self->is_graph) return sd_graph_of(world)->points[state];
    sd_spot spot = sd_grid_spot(sd_grid_of(world), state);
    return (sd_point){spot.x, spot.y};
}

SD_INLINE double distance_to(const metric_formula *self, size_t goal, sd_point from) {
    return sd_metric(self->name, self->goals[goal].x - from.x, self->goals[goal].y - from.y);
}

static sd_status measure_to_one(const sd_formula *formula, sd_world *world, const sd_word *state,
                                const sd_word *next, double *value) {
    const metric_formula *self = (const metric_formula *)formula;
    *value = self->scale * distance_to(self, 0, locate(self, world, *state));
    return SD_OK;
}

static sd_status measure_to_nearest(const sd_formula *formula, sd_world *world,
                                    const sd_word *state, const sd_word *next, double *value) {
    const metric_formula *self = (const metric_formula *)formula;
    sd_point from = locate(self, world, *state);
    double least = INFINITY;
    for (size_t i = 0; i < self->goal_count; i++) {
        double distance = distance_to(self, i, from);
        least = SD_MIN(least, distance);
    }
    *value = self->scale * least;
    return sd_tick(world->run, (int64_t)self->goal_count / 4);
}

sd_status sd_metric_formula(const sd_problem *problem, sd_heuristic_name name, double scale,
                            const sd_formula **formula) {
    sd_run *run = problem->world->run;
    metric_formula *self;
    SD_TRY(SD_ALLOC(run, self, 1));
    *self = (metric_formula){{problem->goals.count == 1 ? measure_to_one : measure_to_nearest},
                             name,
                             scale,
                             problem->layout == SD_LAYOUT_GRAPH,
                             .goal_count = problem->goals.count};
    SD_TRY(SD_ALLOC(run, self->goals, self->goal_count));
    for (size_t i = 0; i < self->goal_count; i++)
        self->goals[i] = locate(self, problem->world, problem->goals.states.items[i]);
    *formula = &self->formula;
    return SD_OK;
}
