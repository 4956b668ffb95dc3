/* csp/conflict.h: why a problem has no solution. */
#pragma once
#include "csp/graph.h"

typedef struct sd_csp_conflict {
    sd_csp_ids origins; /* ascending; their constraints cannot all hold */
    bool is_minimal;    /* without any one of them, the others can */
} sd_csp_conflict;

/* For a problem with no solution. Drops whole entries while the rest stay infeasible, and then
 * bindings, in blocks of halving size: about 2 k log(n / k) solves for a conflict of k among n. At
 * a limit it returns SD_STOPPED, and the conflict is the smallest so far. */
sd_status sd_csp_find_conflict(sd_run *run, const sd_csp_problem *problem,
                               sd_csp_conflict *conflict);

/* The first constraint that is false whatever the variables, or NULL. */
const sd_csp_constraint *sd_csp_find_absurdity(const sd_csp_model *model);
