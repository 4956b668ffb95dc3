/* search/graph/graph_search.h: `auto` on a graph. The solvers follow sd_search_domain's `solve`. */
#pragma once
#include "model/graph.h"
#include "search/hierarchy/hierarchy.h"
#include "search/problem.h"

typedef struct sd_graph_index {
    sd_adjacency in; /* for searching backwards; the graph's `out` if it is symmetric */
    const sd_hierarchy *hierarchy; /* NULL if it would have cost too much; its tags are actions */
} sd_graph_index;

sd_status sd_graph_build_index(sd_run *run, sd_graph *graph);
/* What the index is, or NULL if there is none. */
const char *sd_graph_index_name(const sd_graph *graph);

/* The problem's goals, as a hierarchy takes them. */
sd_status sd_graph_list_targets(const sd_problem *problem, sd_ends *targets);

/* Needs a hierarchy, and pays no heed to `avoid`. */
sd_status sd_graph_search_hierarchy(const sd_problem *problem, sd_answer *answer);

/* Needs a hierarchy, by whose distances A* finds a way round what is avoided. If that takes long it
 * gives up, leaving the answer's `method` NULL. */
sd_status sd_graph_search_detour(const sd_problem *problem, sd_answer *answer);

/* Delta-stepping (Meyer and Sanders, 2003) on one thread, from both ends if arcs can be followed
 * backwards. It takes about linear time, and hands over to uniform-cost search if not. */
sd_status sd_graph_search_stepping(const sd_problem *problem, sd_answer *answer);

/* Makes the optimal answer of some actions, which it keeps, cutting out any cycle. */
sd_status sd_graph_answer(const sd_problem *problem, sd_action *actions, size_t length, double cost,
                          sd_answer *answer);
