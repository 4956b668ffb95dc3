/* search/domain.h: what a type of model may tell a search beyond its successors.
 * Every member is optional: with none, a world gets all the named algorithms, and A* for `auto`. */
#pragma once
#include "search/problem.h"

typedef enum sd_heuristic_name {
    SD_HEURISTIC_MANHATTAN,
    SD_HEURISTIC_EUCLIDEAN,
    SD_HEURISTIC_OCTILE,
    SD_HEURISTIC_MISPLACED,
    SD_HEURISTIC_BEST, /* the model's best admissible one, or none */
} sd_heuristic_name;

typedef struct sd_search_domain {
    bool goals_are_expressions;
    sd_topology (*topology)(const sd_world *world);

    /* Each writes the state for a request that names none, or returns false. */
    bool (*default_start)(sd_world *world, sd_word *start);
    bool (*default_goal)(sd_world *world, sd_word *goal);
    /* Refuses, at `at`, a state that was read but that no route can start or end on. */
    sd_status (*admit)(sd_world *world, const sd_word *state, const sd_path *at);

    /* Makes a heuristic towards the problem's goals, or refuses the name at `at`. */
    sd_status (*heuristic)(const sd_problem *problem, sd_heuristic_name name, const sd_path *at,
                           sd_heuristic *heuristic);
    /* A quick proof that there is no route. Asked before any algorithm that is not being traced. */
    sd_status (*is_hopeless)(const sd_problem *problem, bool *is_hopeless);
    /* `auto`: an exact search that owes nothing to the problem's heuristic, which may not have been
     * made yet. The start is no goal. It sets the answer's `method`; or it leaves that NULL to
     * decline the problem, which then goes to A*. */
    sd_status (*solve)(const sd_problem *problem, sd_answer *answer);
    /* For a problem without a route: the cheapest one to a reachable state nearest to a goal. */
    sd_status (*nearest)(const sd_problem *problem, sd_route *route);
} sd_search_domain;

extern const sd_search_domain sd_graph_domain, sd_grid_domain, sd_tiles_domain;
