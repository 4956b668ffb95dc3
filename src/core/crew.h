/* core/crew.h: threads that stand by to share one short loop after another, where starting threads
 * for each (parallel.h) would cost more than it saves.
 *
 * The thread that opened the crew is member 0. It alone ticks, and it takes parts like the others,
 * so a loop never waits for a member that has not begun. The others spin briefly between loops, and
 * then sleep. Parts see no run: they cannot allocate or fail. */
#pragma once
#include "core/run.h"

typedef struct sd_crew sd_crew;

/* Does one part of a loop, and returns its work in the units of sd_tick. */
typedef int64_t sd_part_fn(void *context, unsigned member, size_t part);

/* Starts up to `count` - 1 threads, which end when the run is released. If that is none, the crew
 * is NULL. */
sd_status sd_crew_open(sd_run *run, unsigned count, sd_crew **crew);
/* How many members it has: 1 if it is NULL. */
unsigned sd_crew_size(const sd_crew *crew);
/* Does parts 0 to `parts` - 1 once each, in any order, and waits for them. `crew` may be NULL.
 * After SD_STOPPED some are not done. */
sd_status sd_crew_share(sd_run *run, sd_crew *crew, size_t parts, sd_part_fn *body, void *context);
