/* csp/engine/search/trips.h: local search on a tour, and on its trips if it carries a load. Tears a
 * few stretches out near one place, puts their places back where they cost least, and accepts the
 * result as annealing would (Christiaens and Vanden Berghe, "Slack induction by string removals for
 * vehicle routing problems", 2020). It knows of no other constraint, so it only yields a guide. */
#pragma once
#include "csp/engine/search/order.h"

typedef struct sd_trips sd_trips;

/* For a program with one tour, at a fixed point of level 0. Leaves `*trips` NULL if it is tiny. */
sd_status sd_trips_init(sd_order *order, sd_trips **trips);
/* Goes on until the kernel's work reaches the limit. Returns whether it found a better tour than
 * ever; it has then set the successors in `guide`. */
bool sd_trips_run(sd_trips *trips, uint64_t work_limit, int64_t *guide);
