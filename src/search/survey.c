#include "search/survey.h"

#include "core/heap.h"
#include "search/batch.h"

/* A step, in the list of those that enter one state. */
typedef struct entrance {
    double cost;
    uint32_t from;
    uint32_t next; /* the index of another, plus 1 */
} entrance;

typedef struct survey {
    const sd_problem *problem;
    sd_world *world;
    sd_heuristic_report *report;
    bool is_listed; /* then a state is its own id, and `space` is unused */
    sd_word listed;
    sd_space space;
    sd_batch batch;
    SD_VEC(double) estimates; /* NaN until needed */
    uint32_t *first_entrance;
    SD_VEC(entrance) entrances;
    double *distances;
    sd_heap heap;
} survey;

typedef sd_status step_fn(survey *s, uint32_t from, uint32_t to, const sd_step *step);

static uint32_t state_count(const survey *s) {
    return s->is_listed ? (uint32_t)s->world->dense_states : sd_space_count(&s->space);
}

/* Valid until the next call. */
static const sd_word *state_of(survey *s, uint32_t id) {
    s->listed = id;
    return s->is_listed ? &s->listed : sd_space_state(&s->space, id);
}

/* The start is the one avoided state that a route may leave. */
static sd_status is_left_out(survey *s, uint32_t id, bool *is_out) {
    *is_out = false;
    if (!s->is_listed || id == *s->problem->start) return SD_OK;
    return sd_state_set_has(s->world, &s->problem->avoid, state_of(s, id), is_out);
}

static sd_status each_listed_step(survey *s, step_fn *visit) {
    sd_steps *steps = &s->batch.steps;
    for (uint32_t from = 0; from < state_count(s); from++) {
        bool is_out;
        SD_TRY(sd_tick(s->world->run, 2 + (int64_t)steps->list.count));
        SD_TRY(is_left_out(s, from, &is_out));
        sd_batch_clear(&s->batch);
        if (!is_out) SD_TRY(sd_successors(s->problem, state_of(s, from), steps));
        for (size_t i = 0; i < steps->list.count; i++)
            SD_TRY(visit(s, from, (uint32_t)steps->states.items[i], &steps->list.items[i]));
    }
    return SD_OK;
}

/* Discovers the states as it goes. `visit` may be NULL. */
static sd_status each_reachable_step(survey *s, step_fn *visit) {
    sd_batch *batch = &s->batch;
    uint32_t to;
    SD_TRY(sd_space_add(&s->space, s->problem->start, &to));
    for (uint32_t next = 0; next < state_count(s);) {
        sd_batch_clear(batch);
        do {
            SD_TRY(sd_count_node(s->world->run));
            SD_TRY(sd_batch_add(batch, s->problem, &s->space, next));
        } while (++next < state_count(s) && sd_batch_has_room(batch, &s->space));
        sd_batch_prefetch(batch, &s->space, NULL);
        for (size_t i = 0, step = 0; i < batch->count; i++) {
            for (; step < batch->ends[i]; step++) {
                SD_TRY(sd_batch_enter(batch, &s->space, step, &to));
                if (visit) SD_TRY(visit(s, batch->ids[i], to, &batch->steps.list.items[step]));
            }
        }
    }
    return SD_OK;
}

static sd_status each_step(survey *s, step_fn *visit) {
    return s->is_listed ? each_listed_step(s, visit) : each_reachable_step(s, visit);
}

sd_status sd_count_states(const sd_problem *problem, uint64_t *count) {
    survey s = {problem, problem->world, .space = sd_space_of(problem->world, false)};
    sd_status status = each_reachable_step(&s, NULL);
    *count = state_count(&s);
    sd_space_release(&s.space);
    return status;
}

static bool exceeds(double estimate, double cost) {
    return estimate - cost > 16 * SD_ROUNDING * fabs(cost);
}

static sd_status keep_state(sd_world *world, const sd_word *state, const sd_word **kept) {
    sd_word *copy;
    SD_TRY(SD_ALLOC(world->run, copy, world->words));
    *kept = memcpy(copy, state, world->words * sizeof *copy);
    return SD_OK;
}

static sd_status report_overestimate(sd_world *world, const sd_word *state, double h, double cost,
                                     sd_heuristic_report *report) {
    SD_TRY(keep_state(world, state, &state));
    *report = (sd_heuristic_report){SD_FAILS, SD_FAILS, .state = state, .h = h, .cost = cost};
    return SD_OK;
}

static sd_status estimate(survey *s, uint32_t id, double *h) {
    while (s->estimates.count <= id) SD_TRY(SD_PUSH(s->world->run, s->estimates, NAN));
    if (isnan(s->estimates.items[id]))
        SD_TRY(sd_estimate(s->problem, state_of(s, id), &s->estimates.items[id]));
    *h = s->estimates.items[id];
    return SD_OK;
}

static sd_status check_step(survey *s, uint32_t from, uint32_t to, const sd_step *step) {
    if (s->report->consistent == SD_FAILS) return SD_OK;
    sd_heuristic_report fault = {
        .consistent = SD_FAILS, .cost = step->cost, .action = step->action};
    SD_TRY(estimate(s, from, &fault.h));
    SD_TRY(estimate(s, to, &fault.next_h));
    if (!exceeds(fault.h, step->cost + fault.next_h)) return SD_OK;
    SD_TRY(keep_state(s->world, state_of(s, from), &fault.state));
    SD_TRY(keep_state(s->world, state_of(s, to), &fault.next));
    *s->report = fault;
    return SD_OK;
}

static sd_status check_distance(survey *s, uint32_t id, double distance) {
    double h;
    SD_TRY(estimate(s, id, &h));
    if (!exceeds(h, distance)) return SD_OK;
    return report_overestimate(s->world, state_of(s, id), h, distance, s->report);
}

/* Checks each goal's estimate, and queues the goal at distance 0. */
static sd_status check_goals(survey *s) {
    for (uint32_t id = 0; id < state_count(s) && s->report->admissible != SD_FAILS; id++) {
        bool is_goal, is_out;
        SD_TRY(sd_tick(s->world->run, 1));
        SD_TRY(sd_is_goal(s->problem, state_of(s, id), &is_goal));
        if (!is_goal) continue;
        SD_TRY(is_left_out(s, id, &is_out));
        if (is_out) continue;
        SD_TRY(check_distance(s, id, 0));
        SD_TRY(sd_heap_push(s->world->run, &s->heap, (sd_heap_entry){.id = id}));
    }
    return SD_OK;
}

static sd_status add_entrance(survey *s, uint32_t from, uint32_t to, const sd_step *step) {
    sd_run *run = s->world->run;
    if (s->entrances.count == UINT32_MAX) return sd_run_stop(run, SD_STOP_MEMORY);
    SD_TRY(SD_PUSH(run, s->entrances, (entrance){step->cost, from, s->first_entrance[to]}));
    s->first_entrance[to] = (uint32_t)s->entrances.count;
    return SD_OK;
}

static sd_status check_true_costs(survey *s) {
    sd_run *run = s->world->run;
    SD_TRY(SD_RESIZE(run, s->first_entrance, state_count(s)));
    SD_TRY(each_step(s, add_entrance));
    SD_TRY(SD_RESIZE(run, s->distances, state_count(s)));
    for (uint32_t id = 0; id < state_count(s); id++) {
        SD_TRY(sd_tick(run, 1));
        s->distances[id] = INFINITY;
    }
    for (size_t i = 0; i < s->heap.count; i++) s->distances[s->heap.items[i].id] = 0;
    while (s->heap.count && s->report->admissible != SD_FAILS) {
        sd_heap_entry top = sd_heap_pop(&s->heap);
        SD_TRY(sd_tick(run, 4));
        if (top.key > s->distances[top.id]) continue;
        SD_TRY(check_distance(s, top.id, top.key));
        for (uint32_t i = s->first_entrance[top.id]; i; i = s->entrances.items[i - 1].next) {
            entrance step = s->entrances.items[i - 1];
            double distance = top.key + step.cost;
            SD_TRY(sd_tick(run, 1));
            if (distance >= s->distances[step.from]) continue;
            s->distances[step.from] = distance;
            SD_TRY(sd_heap_push(run, &s->heap, (sd_heap_entry){distance, 0, step.from}));
        }
    }
    return SD_OK;
}

static sd_status check(survey *s) {
    sd_heuristic_report *report = s->report;
    SD_TRY(each_step(s, check_step));
    SD_TRY(check_goals(s));
    if (report->consistent != SD_FAILS) report->consistent = SD_HOLDS;
    else if (report->admissible != SD_FAILS) SD_TRY(check_true_costs(s));
    if (report->admissible != SD_FAILS) report->admissible = SD_HOLDS;
    return SD_OK;
}

sd_status sd_check_heuristic(const sd_problem *problem, sd_heuristic_report *report) {
    survey s = {problem, problem->world, report, problem->topology != SD_TOPOLOGY_NONE,
                .space = sd_space_of(problem->world, false)};
    sd_status status = check(&s);
    sd_space_release(&s.space);
    SD_VEC_FREE(s.estimates);
    SD_VEC_FREE(s.entrances);
    SD_VEC_FREE(s.heap);
    sd_block_free(s.first_entrance);
    sd_block_free(s.distances);
    return status;
}

sd_status sd_check_heuristic_along(const sd_problem *problem, const sd_route *route,
                                   sd_heuristic_report *report) {
    sd_world *world = problem->world;
    sd_steps steps = {0};
    double rest = 0, h;
    for (size_t i = route->length + 1; i-- > 0;) {
        const sd_word *state = route->states + i * world->words;
        sd_step step = {0};
        if (i < route->length)
            SD_TRY(sd_find_step(world, state, state + world->words, true, &steps, &step));
        rest += step.cost;
        SD_TRY(sd_estimate(problem, state, &h));
        if (exceeds(h, rest)) return report_overestimate(world, state, h, rest, report);
    }
    return SD_OK;
}
