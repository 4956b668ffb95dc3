/* A state costs its place in the space, 12 bytes for its parent and g, and its frontier entry. */
#include "search/engines.h"
#include "search/frontier.h"
#include "search/space.h"

#define CLOSED SD_MOST_STATES /* a bit of the state's parent */

typedef struct search {
    const sd_problem *problem;
    sd_strategy strategy;
    sd_answer *answer;
    sd_space space;
    sd_parents parents;
    SD_VEC(double) costs;
    sd_frontier frontier;
    sd_steps steps;
    bool missed_reopening;
    uint32_t goal;
} search;

SD_INLINE sd_status enqueue(search *s, const sd_word *state, uint32_t id, double g) {
    double key = g, h;
    if (s->strategy.weight > 0) {
        SD_TRY(sd_estimate(s->problem, state, &h));
        key = s->strategy.ignores_cost ? h : g + s->strategy.weight * SD_MAX(h, 0);
    }
    return sd_frontier_push(s->problem->world->run, &s->frontier, key, id);
}

SD_INLINE sd_status reach(search *s, const sd_word *state, uint32_t parent, double g) {
    sd_run *run = s->problem->world->run;
    uint32_t id;
    SD_TRY(sd_space_add(&s->space, state, &id));
    if (id == s->parents.count) {
        SD_TRY(SD_PUSH(run, s->costs, g));
        SD_TRY(SD_PUSH(run, s->parents, parent));
        return enqueue(s, state, id, g);
    }
    if (g >= s->costs.items[id] || s->strategy.ignores_cost) return SD_OK;
    if (s->parents.items[id] & CLOSED) {
        if (!sd_is_cheaper(g, s->costs.items[id])) return SD_OK;
        if (!s->strategy.reopens) {
            s->missed_reopening = true;
            return SD_OK;
        }
        s->answer->reopened++;
    }
    s->costs.items[id] = g;
    s->parents.items[id] = parent;
    return enqueue(s, state, id, g);
}

/* The first steps are all there is to tell how keys will grow. The frontier is empty at that point.
 */
static void tune_frontier(search *s) {
    double total = 0;
    for (size_t i = 0; i < s->steps.list.count; i++) total += s->steps.list.items[i].cost;
    sd_queue_release(&s->frontier.rest);
    sd_queue_init(&s->frontier.rest, total / (double)SD_MAX(s->steps.list.count, 1), 1);
}

static sd_status expand(search *s, uint32_t id, double bound) {
    sd_world *world = s->problem->world;
    const sd_word *state = sd_space_state(&s->space, id);
    double g = s->costs.items[id];
    SD_TRY(sd_count_expansion(s->problem, state, g, bound, s->answer));
    s->parents.items[id] |= CLOSED;
    sd_steps_cut(world, &s->steps, 0);
    SD_TRY(sd_successors(s->problem, state, &s->steps));
    sd_space_prefetch(&s->space, &s->steps);
    if (SD_UNLIKELY(id == 0)) tune_frontier(s);
    SD_TRY(sd_tick(world->run, (int64_t)s->steps.states.count));
    s->answer->generated += s->steps.list.count;
    for (size_t i = 0; i < s->steps.list.count; i++) {

        SD_TRY(reach(s, s->steps.states.items + i * world->words, id,
                     g + s->steps.list.items[i].cost));
    }
    return SD_OK;
}

static bool orders_by_lower_bound(const sd_strategy *strategy) {
    return !strategy->ignores_cost && strategy->weight <= 1;
}

static sd_status sweep(search *s) {
    bool has_bound = orders_by_lower_bound(&s->strategy);
    SD_TRY(reach(s, s->problem->start, 0, 0));
    while (!sd_frontier_is_empty(&s->frontier)) {
        double key;
        uint32_t id;
        SD_TRY(sd_frontier_pop(s->problem->world->run, &s->frontier, &key, &id));
        if (s->parents.items[id] & CLOSED) {
            SD_TRY(sd_tick(s->problem->world->run, 2));
            continue;
        }
        bool is_goal;
        SD_TRY(sd_is_goal(s->problem, sd_space_state(&s->space, id), &is_goal));
        if (is_goal) {
            s->goal = id;
            break;
        }
        SD_TRY(expand(s, id, has_bound ? key : NAN));
    }
    return SD_OK;
}

sd_status sd_search_best_first(const sd_problem *problem, const sd_strategy *strategy,
                               sd_answer *answer) {
    search s = {
        .problem = problem,
        .strategy = *strategy,
        .answer = answer,
        .space = sd_space_of(problem->world, strategy->mode == SD_TREE_MODE),
        .frontier.latest_first = strategy->is_hasty,
        .goal = SD_NO_ID,
    };
    if (!problem->heuristic.formula && !strategy->ignores_cost) s.strategy.weight = 0;
    sd_status status = sweep(&s);
    sd_frontier_release(&s.frontier);
    SD_VEC_FREE(s.costs);
    status = sd_space_conclude(problem, &s.space, &s.parents, status, s.goal,
                               !strategy->ignores_cost, answer);
    if (answer->verdict == SD_FEASIBLE && s.goal != SD_NO_ID &&
        orders_by_lower_bound(&s.strategy) && !s.missed_reopening) {
        answer->verdict = SD_OPTIMAL;
        answer->rests_on_heuristic = s.strategy.weight > 0;
    }
    sd_space_release(&s.space);
    SD_VEC_FREE(s.parents);
    return status;
}
