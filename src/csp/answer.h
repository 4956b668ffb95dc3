/* csp/answer.h: an answer (solver.h), as those who call solvers see it. */
#pragma once
#include "csp/solver.h"

/* The most memory that listed solutions take; and never over a quarter of what the run has. */
#define SD_CSP_MAX_LISTED_BYTES (256 * SD_MEGABYTE)

/* Sees each solution before it is kept. Unless it returns SD_OK, the solution is not. */
typedef sd_status sd_csp_watcher(sd_run *run, void *context, const sd_csp_value *values,
                                 sd_csp_value cost);
void sd_csp_answer_watch(sd_csp_answer *answer, sd_csp_watcher *watcher, void *context);
/* Makes this the answer that a listener is told of. Its model must be whole. */
void sd_csp_answer_publish(sd_csp_answer *answer);

/* Makes a copy of a whole assignment the problem's hint. */
sd_status sd_csp_set_hint(sd_run *run, sd_csp_problem *problem, const sd_csp_value *values);
/* Reports the problem's hint if, with the fixed variables, it is a whole solution. */
sd_status sd_csp_report_hint(sd_run *run, sd_csp_answer *answer);
/* When counting: shows a solution without counting it, as it is among those tallied. */
sd_status sd_csp_report_example(sd_run *run, sd_csp_answer *answer, const sd_csp_value *values);

/* Puts the solutions held in order of cost, and then of arrival. */
void sd_csp_answer_sort(sd_csp_answer *answer);
const sd_csp_value *sd_csp_solution_at(const sd_csp_answer *answer, size_t index);
sd_csp_value sd_csp_cost_at(const sd_csp_answer *answer, size_t index);

/* Whether nothing is left to do: all that was wanted is found and proved. */
static inline bool sd_csp_is_settled(const sd_csp_answer *answer) {
    return answer->is_exhausted || sd_csp_has_enough(answer);
}
/* The proved bound on the cost of every solution, those held included. */
sd_csp_value sd_csp_proved_bound(const sd_csp_answer *answer);
/* How far the bound has come, from 0 at the least cost in range to 1 at the cutoff. Needs no lock,
 * even while other threads report. */
double sd_csp_proved_share(const sd_csp_answer *answer);
void sd_csp_stats_add(sd_csp_stats *total, const sd_csp_stats *more);

/* Runs a solver in a child run, unless the answer is settled. */
sd_status sd_csp_run_solver(sd_run *run, sd_csp_solver *solver, sd_csp_answer *answer);

static inline bool sd_csp_is_fixed(const sd_csp_problem *problem, uint32_t variable) {
    return problem->domains[variable].size == 1;
}
