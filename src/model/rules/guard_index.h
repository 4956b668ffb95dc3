/* model/rules/guard_index.h: finds the few actions, among thousands, whose guards may hold.
 * It is a trie of the guards' tests of the form `cell == constant`, like the successor generator of
 * Fast Downward (Helmert, 2006). A look-up takes time for the branches that match, not for all. */
#pragma once
#include "model/rules/ground.h"

typedef struct sd_guard_index sd_guard_index;

/* Builds in `run`, with scratch memory from the grounding's. Unless it `is_needed`, gives NULL
 * where trying every guard would be as fast, to judge by the start. Rolled actions are always
 * marked. */
sd_status sd_guard_index_make(sd_run *run, sd_grounding *grounding, const sd_rules *rules,
                              bool is_needed, const sd_guard_index **index);

/* A set of ground actions: a bit for each, and a bit for each word of those that is not 0. */
typedef struct sd_candidates {
    uint64_t *bits, *summary;
} sd_candidates;

/* Adds each ground action whose guard may hold, and returns how many that is. */
uint32_t sd_guard_index_mark(const sd_guard_index *index, const sd_word *state,
                             sd_candidates candidates);
