/* search/hierarchy/climb.h: the way up from one side's ends to the nodes that have labels. */
#pragma once
#include "search/hierarchy/parts.h"
#include "search/nearness.h"

/* How a climb came to a node. */
typedef struct sd_trail {
    uint32_t below, link; /* SD_NO_ID at an end */
} sd_trail;

/* Set `side` and `places`, and zero the rest. */
typedef struct sd_climb {
    int side;
    sd_ends places;         /* its ends; after sd_climb_up, all the nodes that it reached */
    sd_state_table numbers; /* of the places, by node */
    SD_VEC(sd_end) reached;
    SD_VEC(sd_trail) trails;
} sd_climb;

/* Only for a hierarchy in which some nodes have no label. */
sd_status sd_climb_up(sd_run *run, const sd_hierarchy *hierarchy, sd_climb *climb);

/* The place of a node after sd_climb_up, or SD_NO_ID. */
static inline uint32_t sd_climb_find(const sd_climb *climb, uint32_t node) {
    return sd_state_table_find(&climb->numbers, &(uint64_t){node});
}

static inline sd_hubs sd_climb_label(const sd_hierarchy *hierarchy, const sd_climb *climb,
                                     size_t place) {
    return sd_hierarchy_hubs(hierarchy, climb->places.items[place].node, climb->side);
}

/* Enters how near each hub is by way of one place in a table by rank, if that is nearer. */
SD_INLINE sd_status sd_climb_spread(sd_run *run, const sd_hierarchy *hierarchy,
                                    const sd_climb *climb, size_t place, sd_nearness *table) {
    sd_hubs label = sd_climb_label(hierarchy, climb, place);
    double start = climb->places.items[place].distance;
    for (const sd_hub *hub = label.begin; hub < label.end; hub++)
        table[hub->rank] = SD_MAX(table[hub->rank], sd_nearness_of(start + hub->distance));
    return sd_tick(run, 1 + (label.end - label.begin) / 8);
}
