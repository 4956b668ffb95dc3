/* csp/engine/relaxation/cuts.h: inequalities that every solution satisfies, and that the current
 * solution of the simplex breaks. Each function adds those that it finds to `linear`. */
#pragma once
#include "csp/engine/relaxation/linear.h"

/* No proper subset of a tour's places holds a cycle (Dantzig, Fulkerson and Johnson, 1954). With
 * all of these, the relaxation gives the Held-Karp bound. Returns the work done. */
uint64_t sd_cuts_subtours(sd_linear *linear, const sd_simplex *lp, const sd_tour *tour);
