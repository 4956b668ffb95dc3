/* csp/engine/search/beliefs.h: estimates how likely each flag is to be raised in a solution, by
 * belief propagation over the domains and groups, and decides the likeliest (Pesant, "From support
 * propagation to belief propagation in constraint programming", JAIR 2019). On Latin squares and
 * their kin this goes wrong far less often than any count of conflicts. */
#pragma once
#include "csp/engine/compile/program.h"

typedef struct sd_beliefs sd_beliefs;

/* Whether groups of which exactly one flag is raised are most of the model. */
bool sd_beliefs_apply(const sd_kernel *kernel);
/* At a fixed point of level 0. */
sd_status sd_beliefs_init(sd_kernel *kernel, uint64_t seed, sd_beliefs **beliefs);
/* Returns false if no flag that it knows of is open. */
bool sd_beliefs_choose(sd_beliefs *beliefs, sd_literal *decision);
