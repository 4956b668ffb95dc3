/* csp/engine/search/neighbourhoods.h: large-neighbourhood search (Shaw, CP 1998). Keeps most of a
 * solution, and searches briefly among the rest for one that is no worse. */
#pragma once
#include "csp/engine/search/worker.h"

sd_status sd_neighbourhoods_init(sd_worker *worker);
/* Searches until the kernel's work reaches the limit. The pool must have a best solution. */
sd_status sd_neighbourhoods_search(sd_worker *worker, uint64_t work_limit);
