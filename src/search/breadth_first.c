/* States are numbered as they arrive, so the space itself is the queue. */
#include "search/batch.h"
#include "search/engines.h"
#include "search/fan.h"

typedef struct search {
    const sd_problem *problem;
    sd_answer *answer;
    bool is_hasty;
    sd_space space;
    sd_parents parents;
    SD_VEC(double) costs; /* kept only for a trace */
    sd_batch batch;
    double least_step;
    uint32_t goal;
} search;

SD_INLINE sd_status test(search *s, uint32_t id) {
    bool is_goal;
    SD_TRY(sd_is_goal(s->problem, sd_space_state(&s->space, id), &is_goal));
    if (is_goal) s->goal = id;
    return SD_OK;
}

SD_INLINE sd_status reach(search *s, uint32_t id, uint32_t parent, double g) {
    sd_run *run = s->problem->world->run;
    if (id < s->parents.count) return SD_OK;
    SD_TRY(SD_PUSH(run, s->parents, parent));
    if (SD_UNLIKELY(run->trace)) SD_TRY(SD_PUSH(run, s->costs, g));
    return s->is_hasty && s->goal == SD_NO_ID ? test(s, id) : SD_OK;
}

static double cost_of(const search *s, uint32_t id) {
    return s->costs.items ? s->costs.items[id] : 0;
}

/* Gives a state its turn: it is either the goal, or to be expanded. */
SD_INLINE sd_status take(search *s, uint32_t id) {
    if (!s->is_hasty) SD_TRY(test(s, id));
    if (s->goal != SD_NO_ID) return SD_OK;
    return sd_count_expansion(s->problem, sd_space_state(&s->space, id), cost_of(s, id), NAN,
                              s->answer);
}

static sd_status fill_batch(search *s, uint32_t *next) {
    sd_batch_clear(&s->batch);
    do {
        SD_TRY(take(s, *next));
        if (s->goal != SD_NO_ID) break;
        SD_TRY(sd_batch_add(&s->batch, s->problem, &s->space, *next));
    } while (++*next < s->parents.count && sd_batch_has_room(&s->batch, &s->space));
    return SD_OK;
}

static sd_status reach_batch(search *s) {
    sd_batch *batch = &s->batch;
    uint32_t id;
    sd_batch_prefetch(batch, &s->space, NULL);
    s->answer->generated += batch->steps.list.count;
    for (size_t i = 0, step = 0; i < batch->count; i++) {
        double g = cost_of(s, batch->ids[i]);
        for (; step < batch->ends[i]; step++) {
            double cost = batch->steps.list.items[step].cost;
            s->least_step = SD_MIN(s->least_step, cost);
            SD_TRY(sd_batch_enter(batch, &s->space, step, &id));
            SD_TRY(reach(s, id, batch->ids[i], g + cost));
        }
    }
    return SD_OK;
}

SD_INLINE sd_status reach_fan(search *s, uint32_t parent, sd_topology topology) {
    sd_fan fan = sd_fan_of(s->problem, s->space.table.states.items[parent], topology);
    for (uint32_t first = 0; first < fan.lanes; first += fan.group) {
        unsigned open = sd_fan_open(fan, first);
        for (uint32_t lane = 0; lane < fan.group; lane++) {
            double cost = sd_fan_step(fan, first + lane).cost;
            if (SD_UNLIKELY(cost < s->least_step) && open >> lane & 1) s->least_step = cost;
        }
        s->answer->generated += sd_fan_count(open);
        for (open &= sd_fan_unmarked(fan, first, s->space.direct); open; open &= open - 1) {
            sd_arc step = sd_fan_step(fan, first + (uint32_t)__builtin_ctz(open));
            uint32_t id;
            sd_fan_prefetch(s->problem, step.to, topology);
            SD_TRY(sd_space_add_direct(&s->space, step.to, &id));
            SD_TRY(reach(s, id, parent, cost_of(s, parent) + step.cost));
        }
    }
    return sd_tick(s->problem->world->run, fan.lanes);
}

static bool goes_on(const search *s, uint32_t next) {
    return next < s->parents.count && s->goal == SD_NO_ID;
}

SD_INLINE sd_status sweep_fans(search *s, uint32_t next, sd_topology topology) {
    for (; goes_on(s, next); next++) {
        SD_TRY(take(s, next));
        if (s->goal == SD_NO_ID) SD_TRY(reach_fan(s, next, topology));
    }
    return SD_OK;
}

static sd_status sweep(search *s) {
    uint32_t next;
    SD_TRY(sd_space_add(&s->space, s->problem->start, &next));
    SD_TRY(reach(s, next, next, 0));
    while (goes_on(s, next)) {
        if (s->problem->topology && s->space.direct)
            return SD_BY_TOPOLOGY(s->problem->topology, sweep_fans, s, next);
        SD_TRY(fill_batch(s, &next));
        SD_TRY(reach_batch(s));
    }
    return SD_OK;
}

sd_status sd_search_breadth_first(const sd_problem *problem, const sd_search_strategy *strategy,
                                  sd_answer *answer) {
    search s = {
        .problem = problem,
        .answer = answer,
        .is_hasty = strategy->is_hasty && problem->world->step_cost > 0,
        .space = sd_space_of(problem->world, strategy->mode == SD_TREE_MODE),
        .least_step = INFINITY,
        .goal = SD_NO_ID,
    };
    sd_status status = sweep(&s);
    status = sd_space_conclude(problem, &s.space, &s.parents, status, s.goal, false, answer);
    if (answer->verdict == SD_FEASIBLE && status == SD_OK) {
        /* Any route has as many steps, and that many of its first steps were all seen. */
        double least = 0;
        for (size_t i = 0; i < answer->route.length; i++) least += s.least_step;
        if (answer->route.cost <= least) answer->verdict = SD_OPTIMAL;
    }
    sd_space_release(&s.space);
    SD_VEC_FREE(s.parents);
    return status;
}
