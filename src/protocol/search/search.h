/* protocol/search/search.h: the steps of the `search` kind, whose task is an sd_search. */
#pragma once
#include "protocol/registry.h"
#include "search/solve.h"

/* No sum of such costs overflows. */
#define SD_MAX_COST 1e100

/* Reads the start, the goals, `avoid` and the heuristic. The search already has its domain. */
sd_status sd_search_read(sd_call *call, sd_search *search);

void sd_search_write_stats(sd_call *call, sd_writer *out);
void sd_search_write(sd_call *call);
