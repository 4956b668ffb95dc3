/* mdp/ordering.h: an order for sweeping one strongly connected component, so that a state tends to
 * come after those that its best choice leads to.
 *
 * The order spreads backwards, level by level, from the state with the best prospects. A lesser
 * source joins in at the level where the walk from the best has become as costly as the difference.
 * O(entries + sources log sources). */
#pragma once
#include "mdp/bellman.h"
#include "mdp/graph.h"

typedef struct sd_ordering {
    const sd_bellman *problem;
    const sd_components *components;
    const sd_inflow *inflow;
    const double *values; /* of the states in earlier components */
    uint32_t component;
    uint32_t *position; /* by state: SD_NO_ID beforehand, and then its index in `states` */
    /* Results. */
    uint32_t *states, count;
    uint32_t levels;
    double floor; /* below the component's values, or at discount 1 probably so */
} sd_ordering;

sd_status sd_order_component(sd_run *run, sd_ordering *order);
