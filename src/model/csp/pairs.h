/* model/csp/pairs.h: a sort that keeps to a deadline, for lists as long as a model or a domain. */
#pragma once
#include "core/run.h"

typedef struct __attribute__((may_alias)) sd_csp_pair {
    int64_t key, value;
} sd_csp_pair;

/* Ascending by key, and then by value; in place, in linear time. With no `run` it never stops. */
sd_status sd_csp_sort_pairs(sd_run *run, sd_csp_pair *pairs, size_t count);

/* Ticks, if there is a run. */
SD_INLINE sd_status sd_csp_tick_any(sd_run *run, int64_t work) {
    return run ? sd_tick(run, work) : SD_OK;
}
