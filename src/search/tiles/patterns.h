/* search/tiles/patterns.h: additive pattern databases (Korf and Felner, 2002).
 *
 * The tiles are split into groups, and a table gives the fewest moves of one group's tiles that
 * bring it home from each placement; the groups' values add up to a lower bound. A tile is known
 * only by its home cell, so one set of tables serves every goal with the blank in the same cell. */
#pragma once
#include "model/tiles.h"

typedef struct sd_pattern_key {
    uint32_t width, height;
    uint32_t blank;      /* its home */
    uint32_t group_size; /* 1 gives the Manhattan distance; more needs at most 64 cells */
} sd_pattern_key;

/* A group's index is the sum of each tile's cell times its stride. */
typedef struct sd_pattern_member {
    uint32_t group, stride;
} sd_pattern_member;

typedef struct sd_patterns {
    sd_pattern_key key;
    uint32_t group_count;
    sd_pattern_member *members; /* by home cell */
    uint8_t **tables;           /* by group */
} sd_patterns;

/* Builds them in `run`, in time linear in the placements. */
sd_status sd_patterns_build(sd_run *run, sd_pattern_key key, sd_patterns *patterns);
/* About how many search nodes take as long as building them. */
double sd_patterns_cost(sd_pattern_key key);

/* cache.c: the process keeps the most recently used tables. These are thread-safe, and tables stay
 * valid until `run` is released. */

/* Sets `*patterns` to NULL unless they are cached. */
sd_status sd_patterns_find(sd_run *run, sd_pattern_key key, const sd_patterns **patterns);
sd_status sd_patterns_obtain(sd_run *run, sd_pattern_key key, const sd_patterns **patterns);
/* Adds to the nodes that all requests have searched for want of these tables; returns the sum. */
double sd_patterns_missed(sd_pattern_key key, double nodes);
