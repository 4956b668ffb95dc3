/* search/hierarchy/parts.h: the layout of a hierarchy, and the stages that build it.
 *
 * A link is an arc of the input or a shortcut over two earlier links. Rank 0 is the most important
 * node. The forward side holds the links by which a node leaves for more important ones; the
 * backward side, those by which it is entered from them. A symmetric graph stores one side for
 * both: there the reverse of link k is link k ^ 1. */
#pragma once
#include "core/state_table.h"
#include "search/hierarchy/hierarchy.h"

typedef struct sd_index_range {
    uint32_t first, count;
} sd_index_range;

typedef struct sd_neighbour {
    uint32_t node, link;
    double weight;
} sd_neighbour;

/* An entry of a label. Entries are sorted by hub, so the label's own node comes last. */
typedef struct sd_hub {
    double distance;
    uint32_t link;   /* the last one on the way up to the hub */
    uint16_t rank;   /* of the hub */
    uint16_t parent; /* the entry of the node below that link */
} sd_hub;

#define SD_MOST_LABELLED UINT16_MAX
#define SD_LONGEST_SPAN 128

typedef struct sd_hierarchy_node {
    sd_index_range label[SD_SIDES]; /* in `hubs`; empty unless the node is labelled */
} sd_hierarchy_node;

struct sd_hierarchy {
    uint32_t node_count, labelled_count;
    uint32_t reversal; /* 1 if symmetric, to turn a stored link into the backward side's; else 0 */
    sd_hierarchy_node *nodes;
    sd_hub *hubs;
    /* For climbing; freed if every node is labelled. */
    uint32_t *ranks;
    sd_index_range *upward[SD_SIDES]; /* by node, in `neighbours` */
    sd_neighbour *neighbours;

    /* By link: where its tags are, or past SD_LONGEST_SPAN where its two links are. */
    sd_index_range *spans;
    uint32_t *tags;
};

static inline bool sd_hierarchy_is_labelled(const sd_hierarchy *hierarchy) {
    return hierarchy->labelled_count == hierarchy->node_count;
}

typedef struct sd_hubs {
    const sd_hub *begin, *end;
} sd_hubs;

static inline sd_hubs sd_hierarchy_hubs(const sd_hierarchy *hierarchy, uint32_t node, int side) {
    sd_index_range label = hierarchy->nodes[node].label[side];
    return (sd_hubs){hierarchy->hubs + label.first, hierarchy->hubs + label.first + label.count};
}

typedef struct sd_link {
    uint32_t left, right; /* or an arc's tag and SD_NO_ID */
    uint32_t hops;        /* how many arcs it stands for */
} sd_link;

typedef SD_VEC(sd_link) sd_links;

/* Fills in `ranks`, `upward` and `neighbours`. Its work, in arcs looked at, is counted as nodes. */
sd_status sd_hierarchy_contract(sd_run *run, const sd_tagged_graph *graph, sd_hierarchy *hierarchy,
                                sd_links *links);
/* Fills in `nodes`, `hubs` and `labelled_count`. */
sd_status sd_hierarchy_label(sd_run *run, size_t label_bytes, sd_hierarchy *hierarchy);
