/* core/parallel.h: one solve on several threads.
 *
 * Each member gets a child run of its own, which is released when all have ended: results go into
 * memory that the parent allocated. Member 0 runs on the calling thread, and alone reports progress
 * and trace. Either every member starts or none does. The node limit is split evenly.
 * For many short loops, see crew.h. */
#pragma once
#include "core/run.h"

#define SD_MAX_THREADS 64

typedef sd_status sd_member_fn(sd_run *run, unsigned member, void *context);

/* Runs `count` members (1 to `run->threads`) and waits for them. A member that returns anything
 * but SD_OK cancels the others, and its status and fault become the parent's. */
sd_status sd_parallel(sd_run *run, unsigned count, sd_member_fn *body, void *context);
/* The same, but the first member to return ends the race, even with SD_OK. */
sd_status sd_race(sd_run *run, unsigned count, sd_member_fn *body, void *context);

/* Forks one member's run, for threads that are started some other way. Only member 0 reports. */
void sd_member_fork(sd_run *run, unsigned index, sd_error *error, atomic_bool *cancel,
                    sd_run *child);
