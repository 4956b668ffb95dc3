/* A state costs its place in the space, 12 bytes for its parent and g, and its frontier entry.
 *
 * A search of a graph or a grid begins like any other. Once it has met enough states it lists the
 * whole world: each state is then its own id, and its steps are read from its fan. So that the
 * frontier need not change at that point, it holds such a world's states from the start. */
#include "search/batch.h"
#include "search/engines.h"
#include "search/fan.h"
#include "search/frontier.h"
#include "search/metric.h"
#include "search/nearness.h"

#define CLOSED SD_MOST_STATES /* a bit of the state's parent */

enum { MOST_GOALS_COMPARED = 1 << 16 }; /* once a limit has been reached */

typedef struct search {
    sd_run *run;
    const sd_problem *problem;
    sd_search_strategy strategy;
    sd_answer *answer;
    sd_space space;
    sd_parents parents;
    SD_VEC(sd_nearness) costs;       /* by id: its g */
    const sd_metric_formula *metric; /* the heuristic, if it is such and is read */
    bool may_list, missed_reopening;
    uint32_t goal;
    sd_batch batch;
    sd_frontier frontier;
} search;

static double cost_of(const search *s, uint32_t id) { return sd_distance_of(s->costs.items[id]); }

/* Here and below, `topology` is SD_TOPOLOGY_NONE until the world has been listed. */
SD_INLINE sd_status enqueue(search *s, const sd_word *state, uint32_t id, double g,
                            sd_topology topology) {
    double key = g, h;
    if (s->strategy.weight > 0) {
        SD_TRY(sd_estimate_in(s->problem, s->metric, state, topology, &h));
        key = s->strategy.ignores_cost ? h : g + s->strategy.weight * SD_MAX(h, 0);
    }
    return sd_frontier_push(s->run, &s->frontier, key,
                            topology || s->may_list ? (uint32_t)*state : id,
                            !topology && !s->may_list);
}

SD_INLINE sd_status reach(search *s, const sd_word *state, uint32_t id, uint32_t parent, double g,
                          sd_topology topology) {
    if (!topology && id == s->parents.count) {
        SD_TRY(SD_PUSH(s->run, s->costs, sd_nearness_of(g)));
        SD_TRY(SD_PUSH(s->run, s->parents, parent));
        return enqueue(s, state, id, g, topology);
    }
    sd_nearness known = s->costs.items[id];
    if (sd_nearness_of(g) <= known || (s->strategy.ignores_cost && known)) return SD_OK;
    if (s->parents.items[id] & CLOSED) {
        if (!sd_is_cheaper(g, cost_of(s, id))) return SD_OK;
        if (!s->strategy.reopens) {
            s->missed_reopening = true;
            return SD_OK;
        }
        s->answer->reopened++;
    }
    s->costs.items[id] = sd_nearness_of(g);
    s->parents.items[id] = parent;
    return enqueue(s, state, id, g, topology);
}

static bool orders_by_lower_bound(const sd_search_strategy *strategy) {
    return !strategy->ignores_cost && strategy->weight <= 1;
}

/* Takes an entry off the frontier, and closes its state. `*id` is SD_NO_ID if there is nothing to
 * expand: the entry was stale, or a goal. */
SD_INLINE sd_status take(search *s, double *key, uint32_t *id, sd_topology topology) {
    uint32_t taken;
    bool is_goal;
    *id = SD_NO_ID;
    SD_TRY(sd_frontier_pop(s->run, &s->frontier, key, &taken));
    sd_word word = taken;
    if (!topology && s->may_list) taken = sd_space_find(&s->space, &word);
    if (s->parents.items[taken] & CLOSED) return sd_tick(s->run, 1);
    const sd_word *state = topology ? &word : sd_space_state(&s->space, taken);
    SD_TRY(sd_is_goal(s->problem, state, &is_goal));
    if (is_goal) {
        s->goal = taken;
        return SD_OK;
    }
    s->parents.items[ *id = taken] |= CLOSED;
    return sd_count_expansion(s->problem, state, cost_of(s, taken),
                              orders_by_lower_bound(&s->strategy) ? *key : NAN, s->answer);
}

static bool goes_on(const search *s) {
    return s->goal == SD_NO_ID && !sd_frontier_is_empty(&s->frontier);
}

/* States of one key share a batch only where no successor could come between them, or order is
 * free. */
static sd_status fill_batch(search *s) {
    bool may_share = s->strategy.weight == 0 || s->strategy.is_hasty;
    double key;
    sd_batch_clear(&s->batch);
    do {
        uint32_t id;
        SD_TRY(take(s, &key, &id, SD_TOPOLOGY_NONE));
        if (id != SD_NO_ID) SD_TRY(sd_batch_add(&s->batch, s->problem, &s->space, id));
    } while (may_share && s->goal == SD_NO_ID && sd_batch_has_room(&s->batch, &s->space) &&
             sd_frontier_has_tie(&s->frontier, key));
    return SD_OK;
}

/* How much keys will grow by. Most worlds tell that only by their first steps. */
static double usual_step(const search *s) {
    const sd_steps *steps = &s->batch.steps;
    if (s->problem->topology == SD_TOPOLOGY_GRAPH) return sd_graph_of(s->problem->world)->mean_cost;
    double total = 0;
    for (size_t i = 0; i < steps->list.count; i++) total += steps->list.items[i].cost;
    return total / (double)SD_MAX(steps->list.count, 1);
}

static sd_status reach_batch(search *s) {
    sd_batch *batch = &s->batch;
    uint32_t id;
    sd_batch_prefetch(batch, &s->space, s->costs.items);
    if (SD_UNLIKELY(s->answer->generated == 0)) sd_queue_set_step(&s->frontier.rest, usual_step(s));
    s->answer->generated += batch->steps.list.count;
    for (size_t i = 0, step = 0; i < batch->count; i++) {
        double g = cost_of(s, batch->ids[i]);
        for (; step < batch->ends[i]; step++) {
            SD_TRY(sd_batch_enter(batch, &s->space, step, &id));
            SD_TRY(reach(s, sd_batch_state(batch, &s->space, step), id, batch->ids[i],
                         g + batch->steps.list.items[step].cost, SD_TOPOLOGY_NONE));
        }
    }
    return SD_OK;
}

/* The lanes of a group that enter a new state, or a known one for less. */
SD_INLINE unsigned find_gains(const search *s, sd_fan fan, uint32_t first, double g) {
    unsigned gains = 0;
    for (uint32_t lane = fan.group; lane-- > 0;) {
        sd_arc step = sd_fan_step(fan, first + lane);
        if (fan.topology == SD_TOPOLOGY_GRAPH && s->metric)
            __builtin_prefetch(s->metric->points + step.to);
        gains = 2 * gains + (sd_nearness_of(g + step.cost) > s->costs.items[step.to]);
    }
    return gains;
}

/* What the first group of a state's fan may gain, as long as the state has this g. */
typedef struct outlook {
    uint32_t state;
    unsigned gains;
    sd_nearness cost;
} outlook;

SD_INLINE outlook look_out(const search *s, uint32_t state, sd_topology topology) {
    sd_fan fan = sd_fan_of(s->problem, state, topology);
    return (outlook){state, find_gains(s, fan, 0, cost_of(s, state)), s->costs.items[state]};
}

SD_INLINE sd_status reach_fan(search *s, outlook from, sd_topology topology) {
    sd_fan fan = sd_fan_of(s->problem, from.state, topology);
    double g = sd_distance_of(from.cost);
    for (uint32_t first = 0;;) {
        unsigned open = sd_fan_open(fan, first);
        s->answer->generated += sd_fan_count(open);
        for (open &= from.gains; open; open &= open - 1) {
            sd_arc step = sd_fan_step(fan, first + (uint32_t)__builtin_ctz(open));
            sd_fan_prefetch(s->problem, step.to, topology);
            SD_TRY(reach(s, &(sd_word){step.to}, step.to, from.state, g + step.cost, topology));
        }
        if (SD_LIKELY((first += fan.group) >= fan.lanes)) return SD_OK;
        from.gains = find_gains(s, fan, first, g);
        SD_TRY(sd_tick(s->run, fan.group));
    }
}

/* Finding gains is a long chain of reads. Looking out from the likely next state, before reaching
 * from this one, lets the processor do both at once. */
SD_INLINE sd_status sweep_fans(search *s, sd_topology topology) {
    sd_queue *queue = &s->frontier.rest;
    for (outlook next = {SD_NO_ID}; goes_on(s);) {
        double key;
        uint32_t state;
        SD_TRY(take(s, &key, &state, topology));
        if (state == SD_NO_ID) continue;
        outlook from = next;
        if (from.state != state || from.cost != s->costs.items[state])
            from = look_out(s, state, topology);
        if (!sd_queue_is_empty(queue)) {
            SD_TRY(sd_queue_settle(s->run, queue));
            next = look_out(s, sd_queue_least(queue)->id, topology);
        }
        SD_TRY(reach_fan(s, from, topology));
    }
    return SD_OK;
}

/* Moves the records from the states' ids to their words. */
static sd_status list_world(search *s) {
    sd_nearness *costs = NULL;
    uint32_t *parents = NULL;
    SD_TRY(SD_RESIZE(s->run, costs, s->problem->world->dense_states));
    SD_TRY(SD_RESIZE(s->run, parents, s->problem->world->dense_states));
    for (uint32_t id = 0; id < s->parents.count; id++) {
        uint32_t parent = s->parents.items[id];
        sd_word state = *sd_space_state(&s->space, id);
        SD_TRY(sd_tick(s->run, 4));
        costs[state] = s->costs.items[id];
        parents[state] = (uint32_t)*sd_space_state(&s->space, parent & ~CLOSED) | (parent & CLOSED);
    }
    SD_VEC_FREE(s->costs);
    SD_VEC_FREE(s->parents);
    s->costs.items = costs;
    s->parents.items = parents;
    sd_space_release(&s->space);
    s->space.is_listed = true;
    return SD_OK;
}

static sd_status sweep_listed(search *s) {
    SD_TRY(list_world(s));
    return SD_BY_TOPOLOGY(s->problem->topology, sweep_fans, s);
}

static sd_status sweep(search *s) {
    uint32_t start, listed_from = UINT32_MAX;
    if (s->problem->topology)
        listed_from = sd_space_forgo_direct(&s->space, sizeof(sd_nearness) + sizeof(uint32_t));
    s->may_list = listed_from != UINT32_MAX;
    SD_TRY(sd_space_add(&s->space, s->problem->start, &start));
    SD_TRY(reach(s, s->problem->start, start, start, 0, SD_TOPOLOGY_NONE));
    do {
        SD_TRY(fill_batch(s));
        if (s->goal == SD_NO_ID) SD_TRY(reach_batch(s));
    } while (goes_on(s) && sd_space_count(&s->space) < listed_from);
    return goes_on(s) ? sweep_listed(s) : SD_OK;
}

/* Of the listed goals that have been generated; or SD_NO_ID. */
static uint32_t cheapest_goal(const search *s) {
    const sd_state_set *goals = &s->problem->goals;
    uint32_t cheapest = SD_NO_ID;
    sd_nearness nearest = 0;
    for (size_t i = 0; !s->space.is_tree && i < SD_MIN(goals->count, MOST_GOALS_COMPARED); i++) {
        const sd_word *state = goals->states.items + i * s->problem->world->words;
        uint32_t id = s->space.is_listed ? (uint32_t)*state : sd_space_find(&s->space, state);
        if ((s->space.is_listed || id < s->parents.count) && s->costs.items[id] > nearest)
            nearest = s->costs.items[cheapest = id];
    }
    return cheapest;
}

sd_status sd_search_best_first(const sd_problem *problem, const sd_search_strategy *strategy,
                               sd_answer *answer) {
    search s = {
        .run = problem->world->run,
        .problem = problem,
        .strategy = *strategy,
        .answer = answer,
        .space = sd_space_of(problem->world, strategy->mode == SD_TREE_MODE),
        .frontier.latest_first = strategy->is_hasty,
        .goal = SD_NO_ID,
    };
    if (!problem->heuristic.formula && !strategy->ignores_cost) s.strategy.weight = 0;
    if (s.strategy.weight > 0) s.metric = sd_metric_to_one_goal(problem->heuristic.formula);
    sd_status status = sweep(&s);
    if (status == SD_STOPPED && s.goal == SD_NO_ID) s.goal = cheapest_goal(&s);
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
