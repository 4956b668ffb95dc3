#include "search/hierarchy/parts.h"

#include <string.h>

/* The bound on the work of contraction, in arcs looked at: a few seconds' worth, and more for a
 * graph so large that even a good hierarchy needs it. */
enum { LEAST_WORK = 500 * 1000 * 1000, WORK_PER_NODE = 5000 };

enum { MOST_TAGS = 1 << 26 };

typedef struct unpacking {
    sd_run *run;
    const sd_link *links;
    sd_index_range *spans;
    SD_VEC(uint32_t) tags;
    SD_VEC(uint32_t) pending;
} unpacking;

/* Spells out a link. Each link within it that has no span yet gets its part of this one. */
static sd_status unpack(unpacking *self, uint32_t whole) {
    size_t end = self->tags.count + self->links[whole].hops;
    if (end > MOST_TAGS) return sd_run_stop(self->run, SD_STOP_MEMORY);
    SD_TRY(SD_RESERVE(self->run, self->tags, end));
    SD_TRY(SD_PUSH(self->run, self->pending, whole));
    while (self->pending.count) {
        uint32_t id = self->pending.items[--self->pending.count];
        uint32_t *next = self->tags.items + self->tags.count;
        sd_link link = self->links[id];
        SD_TRY(sd_tick(self->run, 1));
        if (self->spans[id].count) {
            memcpy(next, self->tags.items + self->spans[id].first, link.hops * sizeof *next);
            self->tags.count += link.hops;
            continue;
        }
        self->spans[id] = (sd_index_range){(uint32_t)self->tags.count, link.hops};
        if (link.right == SD_NO_ID) {
            self->tags.items[self->tags.count++] = link.left;
            continue;
        }
        SD_TRY(SD_PUSH(self->run, self->pending, link.right));
        SD_TRY(SD_PUSH(self->run, self->pending, link.left));
    }
    return SD_OK;
}

static sd_status split(unpacking *self, uint32_t whole, bool *is_used) {
    sd_link link = self->links[whole];
    if (link.hops > MOST_TAGS) return sd_run_stop(self->run, SD_STOP_MEMORY);
    self->spans[whole] = (sd_index_range){(uint32_t)self->tags.count, link.hops};
    is_used[link.left] = is_used[link.right] = true;
    SD_TRY(SD_PUSH(self->run, self->tags, link.left));
    return SD_PUSH(self->run, self->tags, link.right);
}

/* Marks the links that a path can be made of: some were replaced, and a label skips most. */
static sd_status find_used(sd_run *run, const sd_hierarchy *hierarchy, bool *is_used) {
    for (uint32_t node = 0; node < hierarchy->node_count; node++) {
        for (int side = 0; side < SD_SIDES; side++) {
            sd_index_range label = hierarchy->nodes[node].label[side],
                           up = hierarchy->upward[side][node];
            uint32_t reversal = side == SD_BACKWARD ? hierarchy->reversal : 0;
            SD_TRY(sd_tick(run, 1 + label.count / 4));
            for (uint32_t i = 0; i + 1 < label.count; i++)
                is_used[hierarchy->hubs[label.first + i].link ^ reversal] = true;
            for (uint32_t i = 0; label.count == 0 && i < up.count; i++)
                is_used[hierarchy->neighbours[up.first + i].link ^ reversal] = true;
        }
    }
    return SD_OK;
}

/* The newest links come first, as they contain the older ones. */
static sd_status unpack_all(sd_run *run, sd_hierarchy *hierarchy, const sd_links *links) {
    bool *is_used = NULL;
    SD_TRY(SD_RESIZE(run, is_used, links->count));
    SD_TRY(find_used(run, hierarchy, is_used));
    SD_TRY(SD_ALLOC(run, hierarchy->spans, links->count));
    unpacking self = {run, links->items, hierarchy->spans};
    for (uint32_t id = (uint32_t)links->count; id-- > 0;)
        if (is_used[id] && self.spans[id].count == 0)
            SD_TRY(links->items[id].hops > SD_LONGEST_SPAN ? split(&self, id, is_used)
                                                           : unpack(&self, id));
    sd_block_free(is_used);
    SD_TRY(SD_RESIZE(run, self.tags.items, self.tags.count));
    hierarchy->tags = self.tags.items;
    return SD_OK;
}

static void drop_climbing(sd_hierarchy *hierarchy) {
    if (!hierarchy->reversal) sd_block_free(hierarchy->upward[SD_BACKWARD]);
    sd_block_free(hierarchy->upward[SD_FORWARD]);
    sd_block_free(hierarchy->neighbours);
    sd_block_free(hierarchy->ranks);
    hierarchy->upward[SD_FORWARD] = hierarchy->upward[SD_BACKWARD] = NULL;
    hierarchy->neighbours = NULL;
    hierarchy->ranks = NULL;
}

static sd_status build(sd_run *run, const sd_tagged_graph *graph, size_t label_bytes,
                       sd_hierarchy **built) {
    sd_hierarchy *hierarchy;
    sd_links links = {0};
    SD_TRY(SD_ALLOC(run, hierarchy, 1));
    *hierarchy = (sd_hierarchy){graph->node_count, .reversal = graph->is_symmetric};
    SD_TRY(sd_hierarchy_contract(run, graph, hierarchy, &links));
    SD_TRY(sd_hierarchy_label(run, label_bytes, hierarchy));
    SD_TRY(unpack_all(run, hierarchy, &links));
    SD_VEC_FREE(links);
    if (sd_hierarchy_is_labelled(hierarchy)) drop_climbing(hierarchy);
    *built = hierarchy;
    return SD_OK;
}

sd_status sd_hierarchy_build(sd_run *run, const sd_tagged_graph *graph, size_t label_bytes,
                             const sd_hierarchy **hierarchy) {
    sd_run attempt;
    sd_run_fork(run, &attempt);
    attempt.node_limit = SD_MAX(LEAST_WORK, (uint64_t)WORK_PER_NODE * graph->node_count);
    attempt.deadline -= (attempt.deadline - sd_clock_now()) / 5;
    sd_hierarchy *built = NULL;
    sd_status status = build(&attempt, graph, label_bytes, &built);
    *hierarchy = built && sd_arena_adopt(&run->arena, &attempt.arena) ? built : NULL;
    attempt.nodes = 0;
    return sd_run_join_slice(&attempt, status);
}

const char *sd_hierarchy_name(const sd_hierarchy *hierarchy) {
    return sd_hierarchy_is_labelled(hierarchy) ? "hub_labels" : "contraction_hierarchy";
}
