/* csp/engine/search/scout.h: local search as a strategy. The kind that suits the model proposes
 * values, and a short search that follows them confirms and completes the solution. */
#pragma once
#include "csp/engine/search/worker.h"

sd_status sd_scout_init(sd_worker *worker);
/* Searches until the kernel's work reaches the limit, or somewhat past it. */
sd_status sd_scout_search(sd_worker *worker, uint64_t work_limit);
