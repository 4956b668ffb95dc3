#include "server/allocator.h"

#include "core/budget.h"
#include "core/status.h"

#include <malloc.h>

enum { KEPT_SHARE = 32 };
#define MOST_KEPT (128 * SD_MEGABYTE)
/* Bigger blocks are mapped alone, and go back to the system when they are freed. */
#define SHARES_HEAP_BELOW (4 * SD_MEGABYTE)

static size_t kept; /* by each worker */

void sd_allocator_tune(size_t workers) {
    kept = SD_MIN(sd_process_budget.limit / KEPT_SHARE / workers, MOST_KEPT);
    mallopt(M_MMAP_THRESHOLD, (int)SD_MAX(kept / 4, SHARES_HEAP_BELOW));
    mallopt(M_TRIM_THRESHOLD, (int)kept);
    mallopt(M_ARENA_MAX, (int)workers + 2);
}

bool sd_allocator_has_surplus(void) {
    return sd_process_budget.peak > sd_process_budget.used + kept;
}

void sd_allocator_trim(void) {
    sd_process_budget.peak = sd_process_budget.used;
    malloc_trim(0);
}
