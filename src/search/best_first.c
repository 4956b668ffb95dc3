/* A state costs its place in the space, 12 bytes for its parent and g, and its frontier entry. */
#include "search/batch.h"
#include "search/engines.h"
#include "search/frontier.h"

#define CLOSED SD_MOST_STATES /* a bit of the state's parent */

typedef struct search {
    const sd_problem *problem;
    sd_strategy strategy;
    sd_answer *answer;
    sd_space space;
    sd_parents parents;
    SD_VEC(double) costs;
    sd_frontier frontier;
    sd_batch batch;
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

SD_INLINE sd_status reach(search *s, const sd_word *state, uint32_t id, uint32_t parent, double g) {
    sd_run *run = s->problem->world->run;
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
    const sd_steps *steps = &s->batch.steps;
    double total = 0;
    for (size_t i = 0; i < steps->list.count; i++) total += steps->list.items[i].cost;
    sd_queue_release(&s->frontier.rest);
    sd_queue_init(&s->frontier.rest, total / (double)SD_MAX(steps->list.count, 1), 1);
}

static bool orders_by_lower_bound(const sd_strategy *strategy) {
    return !strategy->ignores_cost && strategy->weight <= 1;
}

/* States of one key share a batch only where no successor could come between them, or order is
 * free. */
static sd_status fill_batch(search *s) {
    bool may_share = s->strategy.weight == 0 || s->strategy.is_hasty, is_goal;
    double key;
    sd_batch_clear(&s->batch);
    do {
        uint32_t id;
        SD_TRY(sd_frontier_pop(s->problem->world->run, &s->frontier, &key, &id));
        SD_TRY(sd_tick(s->problem->world->run, 1));
        if (s->parents.items[id] & CLOSED) continue;
        const sd_word *state = sd_space_state(&s->space, id);
        SD_TRY(sd_is_goal(s->problem, state, &is_goal));
        if (is_goal) {
            s->goal = id;
            break;
        }
        SD_TRY(sd_count_expansion(s->problem, state, s->costs.items[id],
                                  orders_by_lower_bound(&s->strategy) ? key : NAN, s->answer));
        s->parents.items[id] |= CLOSED;
        SD_TRY(sd_batch_add(&s->batch, s->problem, &s->space, id));
    } while (may_share && sd_batch_has_room(&s->batch, &s->space) &&
             sd_frontier_has_tie(&s->frontier, key));
    return SD_OK;
}

static sd_status reach_batch(search *s) {
    sd_batch *batch = &s->batch;
    uint32_t id;
    sd_batch_prefetch(batch, &s->space, s->costs.items);
    if (SD_UNLIKELY(s->answer->generated == 0)) tune_frontier(s);
    s->answer->generated += batch->steps.list.count;
    for (size_t i = 0, step = 0; i < batch->count; i++) {
        double g = s->costs.items[batch->ids[i]];
        for (; step < batch->ends[i]; step++) {
            SD_TRY(sd_batch_enter(batch, &s->space, step, &id));
            SD_TRY(reach(s, sd_batch_state(batch, &s->space, step), id, batch->ids[i],
                         g + batch->steps.list.items[step].cost));
        }
    }
    return SD_OK;
}

static sd_status sweep(search *s) {
    uint32_t start;
    SD_TRY(sd_space_add(&s->space, s->problem->start, &start));
    SD_TRY(reach(s, s->problem->start, start, start, 0));
    while (!sd_frontier_is_empty(&s->frontier)) {
        SD_TRY(fill_batch(s));
        if (s->goal != SD_NO_ID) break;
        SD_TRY(reach_batch(s));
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
    if (answer->verdict == SD_FEASIBLE && status == SD_OK && orders_by_lower_bound(&s.strategy) &&
        !s.missed_reopening) {
        answer->verdict = SD_OPTIMAL;
        answer->rests_on_heuristic = s.strategy.weight > 0;
    }
    sd_space_release(&s.space);
    SD_VEC_FREE(s.parents);
    return status;
}
