/* csp/check.h: the plain checker. It interprets a model's source on an assignment, and so owes
 * nothing to grounding or to any solver. */
#pragma once
#include "csp/solver.h"
#include "model/csp/source.h"

typedef struct sd_csp_checked {
    sd_value objective; /* with the penalties; an integer or a real */
    /* Optional: gets an item of `violated` for each soft entry that is broken. */
    sd_writer *violated;
} sd_csp_checked;

/* Fails with SD_INTERNAL unless `values` are a solution of a problem on a whole model. */
sd_status sd_csp_check(sd_run *run, const sd_csp_problem *problem, const sd_csp_value *values,
                       sd_csp_checked *checked);
