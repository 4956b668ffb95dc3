/* Labels nodes from the most important down. A node's candidates are the hubs of its upward
 * neighbours. One is dropped if a more important hub lies on as short a way to it, unless the way
 * to a hub that is kept passes through it: so a label holds the whole of each of its paths. */
#include "search/hierarchy/parts.h"

#include <math.h>

enum { MOST_WORK = 200 * 1000 * 1000 }; /* entries looked at */

typedef struct candidate {
    uint32_t link;
    uint16_t parent; /* a rank */
    uint16_t place;  /* in the finished label */
    bool is_kept;
} candidate;

typedef struct labelling {
    sd_run *run;
    sd_hierarchy *hierarchy;
    SD_VEC(sd_hub) hubs;
    uint64_t work;
    /* By rank. */
    uint32_t nodes[SD_MOST_LABELLED];
    double distances[SD_MOST_LABELLED]; /* INFINITY unless it is a candidate */
    candidate candidates[SD_MOST_LABELLED];
    uint64_t is_candidate[SD_MOST_LABELLED / 64 + 1];
    /* The candidates' ranks, in order. */
    uint16_t sorted[SD_MOST_LABELLED];
    size_t count;
} labelling;

static void gather(labelling *self, uint16_t rank, int side) {
    const sd_hierarchy *hierarchy = self->hierarchy;
    sd_index_range upward = hierarchy->upward[side][self->nodes[rank]];
    for (uint32_t i = 0; i < upward.count; i++) {
        sd_neighbour up = hierarchy->neighbours[upward.first + i];
        sd_index_range label = hierarchy->nodes[up.node].label[side];
        const sd_hub *hubs = self->hubs.items + label.first;
        self->work += label.count;
        for (uint32_t j = 0; j < label.count; j++) {
            sd_hub hub = hubs[j];
            double distance = up.weight + hub.distance;
            if (distance >= self->distances[hub.rank]) continue;
            self->distances[hub.rank] = distance;
            self->is_candidate[hub.rank / 64] |= UINT64_C(1) << hub.rank % 64;
            self->candidates[hub.rank] = j + 1 == label.count
                                             ? (candidate){up.link, rank}
                                             : (candidate){hub.link, hubs[hub.parent].rank};
        }
    }
    self->count = 0;
    for (unsigned word = 0; word <= rank / 64u; word++)
        for (uint64_t *bits = &self->is_candidate[word]; *bits; *bits &= *bits - 1)
            self->sorted[self->count++] = (uint16_t)(word * 64 + (unsigned)__builtin_ctzll(*bits));
    self->sorted[self->count++] = rank;
    self->distances[rank] = 0;
    self->candidates[rank] = (candidate){SD_NO_ID, rank, .is_kept = true};
}

static bool is_covered(labelling *self, uint16_t rank, int side) {
    sd_index_range label = self->hierarchy->nodes[self->nodes[rank]].label[!side];
    const sd_hub *hubs = self->hubs.items + label.first;
    double distance = self->distances[rank];
    uint32_t i = label.count - 1;
    while (i > 0 && self->distances[hubs[i - 1].rank] + hubs[i - 1].distance > distance) i--;
    self->work += label.count - i;
    return i > 0;
}

static sd_status make_label(labelling *self, uint16_t rank, int side) {
    uint64_t work = self->work;
    gather(self, rank, side);
    uint16_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        candidate *hub = &self->candidates[self->sorted[i]];
        if (!hub->is_kept && is_covered(self, self->sorted[i], side)) continue;
        hub->is_kept = self->candidates[hub->parent].is_kept = true;
        hub->place = kept++;
    }
    SD_TRY(SD_RESERVE(self->run, self->hubs, self->hubs.count + kept));
    self->hierarchy->nodes[self->nodes[rank]].label[side] =
        (sd_index_range){(uint32_t)self->hubs.count, kept};
    for (size_t i = 0; i < self->count; i++) {
        uint16_t at = self->sorted[i];
        candidate hub = self->candidates[at];
        if (hub.is_kept)
            self->hubs.items[self->hubs.count++] =
                (sd_hub){self->distances[at], hub.link, at, self->candidates[hub.parent].place};
        self->distances[at] = INFINITY;
    }
    return sd_tick(self->run, (int64_t)(self->work - work + rank / 64) / 4);
}

sd_status sd_hierarchy_label(sd_run *run, size_t label_bytes, sd_hierarchy *hierarchy) {
    labelling *self = NULL;
    SD_TRY(SD_ALLOC(run, hierarchy->nodes, hierarchy->node_count));
    SD_TRY(SD_RESIZE(run, self, 1));
    self->run = run;
    self->hierarchy = hierarchy;
    uint32_t most = SD_MIN(hierarchy->node_count, SD_MOST_LABELLED);
    size_t most_hubs = SD_MIN(label_bytes, sd_memory_left(run) / 4) / sizeof(sd_hub);
    for (uint32_t node = 0; node < hierarchy->node_count; node++)
        if (hierarchy->ranks[node] < most) self->nodes[hierarchy->ranks[node]] = node;
    for (uint32_t rank = 0; rank < most; rank++) self->distances[rank] = INFINITY;

    uint16_t rank = 0;
    for (; rank < most && self->hubs.count < most_hubs && self->work < MOST_WORK; rank++) {
        sd_index_range *label = hierarchy->nodes[self->nodes[rank]].label;
        SD_TRY(make_label(self, rank, SD_FORWARD));
        if (hierarchy->reversal) label[SD_BACKWARD] = label[SD_FORWARD];
        else SD_TRY(make_label(self, rank, SD_BACKWARD));
    }
    hierarchy->labelled_count = rank;
    SD_TRY(SD_RESIZE(run, self->hubs.items, self->hubs.count));
    hierarchy->hubs = self->hubs.items;
    sd_block_free(self);
    return SD_OK;
}
