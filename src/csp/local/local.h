/* csp/local/local.h: local search on a ground model. Each method seeks one solution, or the best,
 * and proves nothing but that a cost has reached the least that its range allows. Each goes on
 * until a limit while it has no solution, and stops by itself once it has long found no better one.
 * A node is one move tried, or one genome scored. */
#pragma once
#include "csp/local/genetic.h"
#include "csp/solver.h"

/* The problem's `params`, which must be given. */
typedef struct sd_local_params {
    double noise;     /* min_conflicts: the chance of a random move */
    int64_t restarts; /* hill_climbing; if negative, as many as pay */
    double hot, cold; /* annealing: the first and last temperature; 0 to fit them to the model */
    sd_genetic_settings genetic;
    bool may_give_up; /* even with no solution */
} sd_local_params;

/* From a greedy start, gives a random conflicted variable its least conflicting value (Minton et
 * al., 1992). */
sd_csp_solver sd_local_min_conflicts;
/* Steepest ascent from random starts; fewer conflicts come before a lower cost. */
sd_csp_solver sd_local_hill_climbing;
/* Simulated annealing (Kirkpatrick et al., 1983), in rounds of growing length. */
sd_csp_solver sd_local_annealing;
/* genetic.h, with a penalty for conflicts. */
sd_csp_solver sd_local_genetic;
