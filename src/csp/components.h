/* csp/components.h: independent subproblems, solved apart. Counts multiply and costs add. */
#pragma once
#include "csp/graph.h"

/* The components of the constraint graph, in order of their first variables. Fixed variables are
 * in none; what reads only those goes with the first. Takes time linear in the model. */
sd_status sd_csp_split(sd_run *run, const sd_csp_problem *problem, sd_csp_selection **components,
                       uint32_t *count);

/* Runs a complete solver on each component of the answer's problem, and puts the results together.
 * Each component gets a solution before any gets more time. The answer must live in `run`, which
 * may have been wrapped up when this returns SD_STOPPED. */
sd_status sd_csp_solve_apart(sd_run *run, sd_csp_solver *solver, sd_csp_answer *answer);

/* A problem on part of another's model. It must not move. */
typedef struct sd_csp_subproblem {
    sd_csp_model model;
    sd_csp_problem problem;    /* seeks one solution, of any cost */
    const uint32_t *variables; /* each one's number in the other problem */
} sd_csp_subproblem;

sd_status sd_csp_subproblem_init(sd_run *run, const sd_csp_problem *whole, sd_csp_walk *walk,
                                 const sd_csp_selection *selection, sd_csp_subproblem *sub);
