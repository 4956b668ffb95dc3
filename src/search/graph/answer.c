#include "search/graph/graph_search.h"

/* Keeps the part of a route up to its first goal, less its cycles. What goes is free of cost. */
static sd_status straighten(const sd_problem *problem, sd_route *route) {
    sd_run *run = problem->world->run;
    sd_state_table nodes = {.words = 1};
    uint32_t *ids, *last_visits;
    SD_TRY(SD_ALLOC(run, ids, route->length + 1));
    SD_TRY(SD_ALLOC(run, last_visits, route->length + 1));
    for (uint32_t i = 0; i <= route->length; i++) {
        SD_TRY(sd_state_table_add(run, &nodes, &route->states[i], &ids[i]));
        last_visits[ids[i]] = i;
        if (sd_state_set_lists(&problem->goals, &route->states[i], 1)) route->length = i;
    }
    size_t kept = 0;
    for (uint32_t i = last_visits[0]; i < route->length; i = last_visits[ids[i + 1]]) {
        route->actions[kept] = route->actions[i];
        route->states[++kept] = route->states[i + 1];
    }
    route->length = kept;
    return SD_OK;
}

sd_status sd_graph_answer(const sd_problem *problem, sd_action *actions, size_t length, double cost,
                          sd_answer *answer) {
    const sd_graph *graph = sd_graph_of(problem->world);
    sd_word *states;
    SD_TRY(SD_ALLOC(problem->world->run, states, length + 1));
    states[0] = *problem->start;
    if (graph->named.count)
        for (size_t i = 0; i < length; i++) states[i + 1] = sd_graph_target(graph, actions[i]);
    else
        for (size_t i = 0; i < length; i++) states[i + 1] = actions[i];
    answer->route = (sd_route){cost, length, actions, states};
    if (graph->least_cost <= cost * SD_ROUNDING) SD_TRY(straighten(problem, &answer->route));
    answer->verdict = SD_OPTIMAL;
    return SD_OK;
}
