/* The targets' labels are spread over a table, in which a labelled node looks up its hubs. Any
 * other node asks its upward neighbours, and each answer is kept. */
#include "search/hierarchy/climb.h"

#include <math.h>

struct sd_guide {
    sd_run *run;
    const sd_hierarchy *hierarchy;
    sd_climb targets;
    sd_nearness *table; /* by rank */
    sd_state_table asked;
    SD_VEC(double) answers;
};

sd_status sd_guide_open(sd_run *run, const sd_hierarchy *hierarchy, sd_ends targets,
                        sd_guide **guide) {
    sd_guide *self;
    SD_TRY(SD_ALLOC(run, self, 1));
    *self = (sd_guide){run, hierarchy, {SD_BACKWARD, targets}, .asked.words = 1};
    if (!sd_hierarchy_is_labelled(hierarchy)) SD_TRY(sd_climb_up(run, hierarchy, &self->targets));
    SD_TRY(SD_ALLOC(run, self->table, hierarchy->labelled_count));
    for (size_t place = 0; place < self->targets.places.count; place++)
        SD_TRY(sd_climb_spread(run, hierarchy, &self->targets, place, self->table));
    *guide = self;
    return SD_OK;
}

/* A hub that no target has reads as NaN, which is never less. */
static sd_status ask_hubs(const sd_guide *self, sd_hubs label, double *distance) {
    double least[2] = {INFINITY, INFINITY};
    for (const sd_hub *low = label.begin, *high = label.end - 1; low <= high; low++, high--) {
        least[0] = SD_MIN(sd_distance_of(self->table[low->rank]) + low->distance, least[0]);
        least[1] = SD_MIN(sd_distance_of(self->table[high->rank]) + high->distance, least[1]);
    }
    *distance = SD_MIN(least[0], least[1]);
    return sd_tick(self->run, 1 + (label.end - label.begin) / 8);
}

static sd_status ask_neighbours(sd_guide *self, uint32_t node, double *distance) {
    sd_index_range upward = self->hierarchy->upward[SD_FORWARD][node];
    uint32_t place = sd_climb_find(&self->targets, node);
    *distance = place == SD_NO_ID ? INFINITY : self->targets.places.items[place].distance;
    SD_TRY(sd_check_stack(self->run));
    for (uint32_t i = 0; i < upward.count; i++) {
        sd_neighbour next = self->hierarchy->neighbours[upward.first + i];
        double rest;
        SD_TRY(sd_guide_distance(self, next.node, &rest));
        *distance = SD_MIN(*distance, next.weight + rest);
    }
    return sd_tick(self->run, 1 + upward.count);
}

sd_status sd_guide_distance(sd_guide *guide, uint32_t node, double *distance) {
    sd_hubs label = sd_hierarchy_hubs(guide->hierarchy, node, SD_FORWARD);
    if (sd_hierarchy_is_labelled(guide->hierarchy)) return ask_hubs(guide, label, distance);
    uint32_t id;
    SD_TRY(sd_state_table_add(guide->run, &guide->asked, &(uint64_t){node}, &id));
    if (id == guide->answers.count) {
        SD_TRY(SD_PUSH(guide->run, guide->answers, NAN));
        SD_TRY(label.begin < label.end ? ask_hubs(guide, label, distance)
                                       : ask_neighbours(guide, node, distance));
        guide->answers.items[id] = *distance;
    }
    *distance = guide->answers.items[id];
    return SD_OK;
}
