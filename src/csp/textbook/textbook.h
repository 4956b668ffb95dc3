/* csp/textbook/textbook.h: the methods of a first course (Russell and Norvig, Artificial
 * Intelligence: A Modern Approach, chapter 6). All but `consistency` are complete: they find, list,
 * count and optimise. None takes a continuous model, and each lists every value of every domain.
 * Below, n variables have at most d values each. */
#pragma once
#include "csp/structure.h"
#include "csp/textbook/network.h"

#define SD_CSP_MAX_LISTED_VALUES 50000000 /* of all domains together */

typedef struct sd_csp_backtracking_params {
    enum { SD_CSP_NO_FILTER, SD_CSP_FORWARD_CHECKING, SD_CSP_AC3 } filter;
    enum { SD_CSP_FIRST_VARIABLE, SD_CSP_FEWEST_VALUES } variable;
    enum { SD_CSP_FIRST_VALUE, SD_CSP_LEAST_CONSTRAINING } value;
} sd_csp_backtracking_params;

/* Depth-first search, with branch and bound. Ties go to the earlier variable and value, but fixed
 * variables and hinted values come first. O(d^n) time. The params are required. */
sd_csp_solver sd_csp_backtracking;

/* For a constraint graph that is a forest: makes each parent arc consistent with its children, from
 * the leaves up, and then assigns from the root down with no backtracking. O(n d^2). */
sd_csp_solver sd_csp_tree;
/* Solves the forest that is left by each consistent assignment of a cycle cutset of c variables
 * (Dechter, 1990). O(d^c n d^2). */
sd_csp_solver sd_csp_cutset;
/* Solves each bag of a tree decomposition of width w, and passes up what its shared variables can
 * be (Dechter and Pearl, 1989). O(n d^(w+1)). */
sd_csp_solver sd_csp_tree_decomposition;
/* What those three do once they have their sd_csp_ordering, which is the params. */
sd_csp_solver sd_csp_solve_along;

/* The values that a variable has left are its `present` ranks. They are not listed, which for a
 * huge domain would take longer than a limit allows. */
typedef sd_csp_variable sd_csp_remaining;

#define SD_CSP_MAX_K 8

/* Enforces strong k-consistency (Freuder, 1978) in O(n^k d^k) time a pass, and sets `*domains`, by
 * variable, in `run`. If a domain empties, the answer is exhausted; if each is left with one value,
 * that solution is reported too. At a limit it wraps up, and the domains are those so far. */
sd_status sd_csp_consistency(sd_run *run, const sd_csp_problem *problem, uint32_t k,
                             sd_csp_answer *answer, const sd_csp_remaining **domains);
