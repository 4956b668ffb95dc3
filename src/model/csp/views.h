/* model/csp/views.h: spares a model the nodes `weight * x + offset` that only an all_different
 * reads, for solvers that keep much for each node. */
#pragma once
#include "model/csp/model.h"

/* Sets `*folded` to an equivalent model in `run`, on the same variables, in which each
 * all_different reads such operands through its `views`; or to `model`, if it has none. */
sd_status sd_csp_fold_views(sd_run *run, const sd_csp_model *model, const sd_csp_model **folded);
