/* csp/engine/search/rents.h: a bound on a cost that charges for the bins in use.
 *
 * A flag of the cost is a bin's rent if lowering it empties the bin. That is found by trying, so it
 * does not matter how the model says it. No solution rents fewer bins than its items need. */
#pragma once
#include "csp/engine/compile/program.h"

/* At a fixed point of level 0, where it leaves the kernel. Sets a lower bound on the cost. */
sd_status sd_rents_bound(sd_csp_program *program, const sd_packing *packing, int64_t *bound);
