/* csp/engine/search/walk.h: local search on a program's linear inequalities, which gain weight
 * while they stay broken (Morris, "The breakout method", 1993; Luteberget and Sartor, "Feasibility
 * Jump", 2023). The cost is one more inequality. A move changes one variable, or has two swap their
 * values, which keeps counts as they are.
 *
 * The inequalities may leave constraints out, so what it finds is only a guide for a search. */
#pragma once
#include "csp/engine/compile/program.h"

typedef struct sd_walk sd_walk;

/* Whether the program is mostly sums and clauses. */
bool sd_walk_applies(const sd_csp_program *program);
/* At a fixed point of level 0. Leaves `*walk` NULL if there is nothing to walk on. */
sd_status sd_walk_init(sd_csp_program *program, uint64_t seed, sd_walk **walk);

/* Goes on from a solution, which is by variable of the kernel. */
void sd_walk_load(sd_walk *walk, const int64_t *solution);
/* Moves until the kernel's work reaches the limit, or nothing is left to gain. Returns whether it
 * came to a point that breaks nothing; it has then filled `guide` in from the best. */
bool sd_walk_run(sd_walk *walk, int64_t ceiling, uint64_t work_limit, int64_t *guide);
