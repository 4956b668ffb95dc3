/* csp/engine/search/packer.h: local search for bin packing, on the ground model alone.
 *
 * It starts from first fit, the largest item first, and empties the last bin each time that none is
 * overfull. A move trades up to two items of one bin for up to two of another, and is accepted as
 * annealing would. A bin's strain is the square root of its excess, or less so of its room, which
 * gathers the room into gaps that items fit. If the cost is the capacity, it levels instead: it
 * lowers the capacity each time, and the strain is the square of the room.
 *
 * It heeds `!=`, `all_different` and `==` with a constant, but knows of no other constraint, so
 * what it finds must be checked. */
#pragma once
#include "csp/engine/compile/bins.h"

typedef struct sd_packer sd_packer;

/* Leaves `*packer` NULL unless the first packing's sizes are set, and its items can be kept apart.
 * Other packings of those items are further dimensions.
 */
sd_status sd_packer_init(sd_run *run, const sd_csp_problem *problem, const sd_packings *packings,
                         uint64_t seed, sd_packer **packer);
/* Adds to `*work` until it reaches the limit, or no packing could be better. Returns whether it
 * found a better one than ever; it has then set the items' `values`, which is by variable. */
bool sd_packer_run(sd_packer *packer, uint64_t *work, uint64_t work_limit, sd_csp_value *values);
bool sd_packer_is_spent(const sd_packer *packer);
/* Before the first run: every solution has an item in the bin of this value, or in a later one. */
int64_t sd_packer_least_last_bin(const sd_packer *packer);
