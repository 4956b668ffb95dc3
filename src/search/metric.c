#include "search/metric.h"

typedef struct metric_formula {
    sd_formula formula;
    sd_heuristic_name name;
    double scale;
    sd_locate_fn *locate;
    sd_point *goals;
    size_t goal_count;
} metric_formula;

static sd_status measure(const sd_formula *formula, sd_world *world, const sd_word *state,
                         const sd_word *next, double *value) {
    const metric_formula *self = (const metric_formula *)formula;
    sd_point from = self->locate(world, *state);
    double least = INFINITY;
    for (size_t i = 0; i < self->goal_count; i++) {
        double distance =
            sd_metric(self->name, self->goals[i].x - from.x, self->goals[i].y - from.y);
        least = SD_MIN(least, distance);
    }
    *value = self->scale * least;
    return sd_tick(world->run, (int64_t)self->goal_count / 4);
}

sd_status sd_metric_formula(const sd_problem *problem, sd_heuristic_name name, double scale,
                            sd_locate_fn *locate, const sd_formula **formula) {
    sd_run *run = problem->world->run;
    metric_formula *self;
    SD_TRY(SD_ALLOC(run, self, 1));
    *self = (metric_formula){{measure}, name, scale, locate, .goal_count = problem->goals.count};
    SD_TRY(SD_ALLOC(run, self->goals, self->goal_count));
    for (size_t i = 0; i < self->goal_count; i++)
        self->goals[i] = locate(problem->world, problem->goals.states.items[i]);
    *formula = &self->formula;
    return SD_OK;
}
