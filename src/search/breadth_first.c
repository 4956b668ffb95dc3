/* States are numbered as they arrive, so the space itself is the queue. */
#include "search/engines.h"
#include "search/space.h"

typedef struct search {
    const sd_problem *problem;
    sd_answer *answer;
    bool is_hasty;
    sd_space space;
    sd_parents parents;
    SD_VEC(double) costs; /* kept only for a trace */
    sd_steps steps;
    double least_step;
    uint32_t goal;
} search;

SD_INLINE sd_status test(search *s, uint32_t id) {
    bool is_goal;
    SD_TRY(sd_is_goal(s->problem, sd_space_state(&s->space, id), &is_goal));
    if (is_goal) s->goal = id;
    return SD_OK;
}

SD_INLINE sd_status reach(search *s, const sd_word *state, uint32_t parent, double g) {
    sd_run *run = s->problem->world->run;
    uint32_t id;
    SD_TRY(sd_space_add(&s->space, state, &id));
    if (id < s->parents.count) return SD_OK;
    SD_TRY(SD_PUSH(run, s->parents, parent));
    if (SD_UNLIKELY(run->trace)) SD_TRY(SD_PUSH(run, s->costs, g));
    return s->is_hasty && s->goal == SD_NO_ID ? test(s, id) : SD_OK;
}

static sd_status expand(search *s, uint32_t id) {
    sd_world *world = s->problem->world;
    const sd_word *state = sd_space_state(&s->space, id);
    double g = s->costs.items ? s->costs.items[id] : 0;
    SD_TRY(sd_count_expansion(s->problem, state, g, NAN, s->answer));
    sd_steps_cut(world, &s->steps, 0);
    SD_TRY(sd_successors(s->problem, state, &s->steps));
    sd_space_prefetch(&s->space, &s->steps);
    s->answer->generated += s->steps.list.count;
    for (size_t i = 0; i < s->steps.list.count; i++) {
        double cost = s->steps.list.items[i].cost;
        s->least_step = SD_MIN(s->least_step, cost);
        SD_TRY(sd_tick(world->run, world->words));
        SD_TRY(reach(s, s->steps.states.items + i * world->words, id, g + cost));
    }
    return SD_OK;
}

static sd_status sweep(search *s) {
    SD_TRY(reach(s, s->problem->start, 0, 0));
    for (uint32_t id = 0; id < s->parents.count; id++) {
        if (!s->is_hasty) SD_TRY(test(s, id));
        if (s->goal != SD_NO_ID) break;
        SD_TRY(expand(s, id));
    }
    return SD_OK;
}

sd_status sd_search_breadth_first(const sd_problem *problem, const sd_strategy *strategy,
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
    if (answer->verdict == SD_FEASIBLE && s.goal != SD_NO_ID) {
        /* Any route has as many steps, and that many of its first steps were all seen. */
        double least = 0;
        for (size_t i = 0; i < answer->route.length; i++) least += s.least_step;
        if (answer->route.cost <= least) answer->verdict = SD_OPTIMAL;
    }
    sd_space_release(&s.space);
    SD_VEC_FREE(s.parents);
    return status;
}
