/* search/survey.h: questions about a whole state space. Avoided states are no part of it. */
#pragma once
#include "search/problem.h"

/* Counts the states that the start reaches, itself included, by way of goals too. */
sd_status sd_count_states(const sd_problem *problem, uint64_t *count);

typedef enum sd_finding { SD_UNDECIDED, SD_HOLDS, SD_FAILS } sd_finding;

/* What is known of a heuristic. Each finding is a proof, even if the check was stopped. */
typedef struct sd_heuristic_report {
    sd_finding admissible, consistent;
    /* If either fails: a state whose estimate `h` is too high. Where `next` is NULL, a goal can be
     * reached from it for `cost`; otherwise `action` enters `next` for `cost`, and h falls by more.
     */
    const sd_word *state, *next;
    double h, next_h, cost;
    sd_action action;
} sd_heuristic_report;

/* Checks the heuristic on every state of a graph or a grid, and elsewhere on the reachable states.
 * One pass over the steps proves consistency. Failing that, admissibility takes Dijkstra's
 * algorithm backwards from the goals, and memory for every step. */
sd_status sd_check_heuristic(const sd_problem *problem, sd_heuristic_report *report);

/* Looks for an estimate that exceeds the cost of the rest of `route`. */
sd_status sd_check_heuristic_along(const sd_problem *problem, const sd_route *route,
                                   sd_heuristic_report *report);
