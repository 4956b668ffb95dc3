/* server/allocator.h: how much freed memory malloc keeps for the next solve. Fresh pages cost a
 * large solve up to a quarter of its time; but kept ones are in no budget, so they are held to a
 * small share of it. Thread-safe once tuned. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Call once sd_process_budget has its limit. */
void sd_allocator_tune(size_t workers);
/* Whether more has been freed since the last trim than is worth keeping. */
bool sd_allocator_has_surplus(void);
/* Gives free pages back to the system, which can take milliseconds. */
void sd_allocator_trim(void);
