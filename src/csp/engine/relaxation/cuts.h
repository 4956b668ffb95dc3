/* csp/engine/relaxation/cuts.h: inequalities that every solution satisfies, and that the current
 * solution of the simplex breaks. Each function adds those that it finds to `linear`, and
 * returns the work done. */
#pragma once
#include "csp/engine/relaxation/linear.h"

/* Something that a tour gathers from its customers, in trips of limited capacity. */
typedef struct sd_load {
    const sd_tour *tour;
    const int64_t *demands; /* by place, 0 but for customers; NULL if the tour has no load */
    int64_t capacity;
} sd_load;

/* Looks for a tour's load, at a fixed point of level 0. */
sd_status sd_cuts_find_load(sd_kernel *kernel, const sd_tour *tour, sd_load *load);
/* `flow` has, for each two places, how much of the tour goes between them either way. */
uint64_t sd_cuts_capacity(sd_linear *linear, const double *flow, const sd_load *load);
/* Those, and that no proper subset of the places holds a cycle (Dantzig, Fulkerson and Johnson,
 * 1954). With all of the latter, the relaxation gives the Held-Karp bound. */
uint64_t sd_cuts_tour(sd_linear *linear, const sd_simplex *lp, const sd_load *load);
/* Rounds a row of the simplex. */
uint64_t sd_cuts_round(sd_linear *linear, const sd_simplex *lp, uint32_t row);
