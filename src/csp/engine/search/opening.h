/* csp/engine/search/opening.h: what is tried before the problem is compiled. A bin packing has a
 * flag for each item and bin, and is often solved in less time than it takes to make those. */
#pragma once
#include "csp/solver.h"

/* Reports a solution and a bound, if the problem is a packing. One solution must be wanted. */
sd_status sd_opening_pack(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer);
