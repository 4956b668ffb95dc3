/* search/problem.h: a route problem over any world, and its answer. */
#pragma once
#include "model/world.h"

#include <string.h>

/* Some states: those listed, and those that pass any of the tests. Empty when zeroed. */
typedef struct sd_state_set {
    SD_VEC(sd_word) states; /* `count` states, end to end; a short list may repeat one */
    size_t count;
    sd_state_table table; /* of a long list */
    SD_VEC(const sd_formula *) tests;
} sd_state_set;

sd_status sd_state_set_add(sd_world *world, sd_state_set *set, const sd_word *state);

static inline bool sd_state_set_is_empty(const sd_state_set *set) {
    return set->count == 0 && set->tests.count == 0;
}

static inline bool sd_same_state(const sd_word *a, const sd_word *b, uint32_t words) {
    uint32_t same = 0;
    if (words == 1) return *a == *b;
    while (same < words && a[same] == b[same]) same++;
    return same == words;
}

/* Leaves the tests aside. */
static inline bool sd_state_set_lists(const sd_state_set *set, const sd_word *state,
                                      uint32_t words) {
    if (set->table.count) return sd_state_table_find(&set->table, state) != SD_NO_ID;
    for (size_t i = 0; i < set->count; i++)
        if (sd_same_state(set->states.items + i * words, state, words)) return true;
    return false;
}

SD_INLINE sd_status sd_state_set_has(sd_world *world, const sd_state_set *set, const sd_word *state,
                                     bool *has) {
    *has = sd_state_set_lists(set, state, world->words);
    for (size_t i = 0; i < set->tests.count && !*has; i++) {
        double value;
        SD_TRY(set->tests.items[i]->number(set->tests.items[i], world, state, NULL, &value));
        *has = value != 0;
    }
    return SD_OK;
}

/* What is known of a heuristic before any search. */
typedef enum sd_trust {
    SD_TRUST_UNKNOWN,
    SD_TRUST_ADMISSIBLE,
    SD_TRUST_DOUBTED, /* it takes some move to cost more than it does */
} sd_trust;

typedef struct sd_heuristic {
    const sd_formula *formula; /* NULL is zero everywhere */
    sd_trust trust;
} sd_heuristic;

/* Whether a world is a graph or a grid, whose arrays a search may read (fan.h). Every word below
 * its `dense_states` is then a state. */
typedef enum sd_topology {
    SD_TOPOLOGY_NONE,
    SD_TOPOLOGY_GRAPH,
    SD_TOPOLOGY_GRID_4,
    SD_TOPOLOGY_GRID_8,
} sd_topology;

typedef struct sd_problem {
    sd_world *world;
    const sd_word *start;
    sd_state_set goals;
    sd_state_set avoid; /* never entered; the start may be one, and is left */
    sd_heuristic heuristic;
    sd_topology topology;
} sd_problem;

SD_INLINE sd_status sd_is_goal(const sd_problem *problem, const sd_word *state, bool *is_goal) {
    return sd_state_set_has(problem->world, &problem->goals, state, is_goal);
}

SD_INLINE sd_status sd_estimate(const sd_problem *problem, const sd_word *state, double *value) {
    const sd_formula *formula = problem->heuristic.formula;
    *value = 0;
    return formula ? formula->number(formula, problem->world, state, NULL, value) : SD_OK;
}

/* Behind sd_successors: removes those of the steps from `first` on that enter avoided states. */
sd_status sd_drop_avoided(const sd_problem *problem, sd_steps *steps, size_t first);

/* Appends the steps out of `state` that enter no avoided state. */
SD_INLINE sd_status sd_successors(const sd_problem *problem, const sd_word *state,
                                  sd_steps *steps) {
    size_t first = steps->list.count;
    SD_TRY(problem->world->ops->successors(problem->world, state, steps));
    return sd_state_set_is_empty(&problem->avoid) ? SD_OK : sd_drop_avoided(problem, steps, first);
}

/* Of the steps from `state` to `next`, which is one of its successors, the first or else the
 * `cheapest`. `scratch` is any list. */
sd_status sd_find_step(sd_world *world, const sd_word *state, const sd_word *next, bool cheapest,
                       sd_steps *scratch, sd_step *step);

/* Sums of the same costs in another order differ by rounding; this much is not a difference. */
#define SD_ROUNDING 0x1p-44

static inline bool sd_is_cheaper(double cost, double than) {
    return cost < than * (1 - SD_ROUNDING);
}

typedef struct sd_route {
    double cost;
    size_t length;      /* in steps */
    sd_action *actions; /* `length` of them */
    sd_word *states;    /* `length + 1` of them, from the start */
} sd_route;

/* Makes room for a route of `length` steps, and sets its first state to the start. */
sd_status sd_route_begin(const sd_problem *problem, size_t length, sd_route *route);

/* Zeroed before a search. It stays meaningful when the search returns SD_STOPPED. */
typedef struct sd_answer {
    /* SD_OPTIMAL and SD_FEASIBLE come with a route. */
    sd_verdict verdict;
    bool rests_on_heuristic; /* SD_OPTIMAL holds only if the heuristic is admissible */
    sd_route route;
    const char *method; /* what ran, where that was the solver's choice */
    uint64_t expanded, generated, reopened, iterations;
} sd_answer;

/* Gives its verdict to the answer, route and all, of an exact search that returned `status`. */
static inline void sd_answer_settle(sd_answer *answer, sd_status status) {
    if (answer->route.states) answer->verdict = status == SD_OK ? SD_OPTIMAL : SD_FEASIBLE;
    else answer->verdict = status == SD_OK ? SD_INFEASIBLE : SD_UNKNOWN;
}

/* Given an answer that was found without regard to the avoided states, all of them listed: whether
 * it stands, as it does unless its route enters one. If not, it is zeroed. */
bool sd_answer_survives_avoiding(const sd_problem *problem, sd_answer *answer);
