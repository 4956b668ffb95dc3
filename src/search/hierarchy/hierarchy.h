/* search/hierarchy/hierarchy.h: an exact shortest-path index over any weighted graph.
 *
 * It is a contraction hierarchy (Geisberger, Sanders, Schultes and Delling, 2008) whose most
 * important nodes, as many as a cap on memory allows, also have hub labels (Abraham, Delling,
 * Goldberg and Werneck, 2012). A query climbs from each end until it stands on labelled nodes,
 * which on a graph of modest size it does from the outset, and then joins their labels. Shortcuts
 * are stored unpacked, in long pieces, so a path is a few copies. */
#pragma once
#include "core/memory.h"

typedef struct sd_hierarchy sd_hierarchy;

/* The sides of a search from both ends. */
enum { SD_FORWARD, SD_BACKWARD, SD_SIDES };

typedef struct sd_tagged_arc {
    uint32_t from, to;
    double weight;
    uint32_t tag; /* what a path reports for this arc */
} sd_tagged_arc;

typedef struct sd_tagged_graph {
    uint32_t node_count;
    SD_VEC(sd_tagged_arc) arcs;
    bool is_symmetric; /* arcs 2i and 2i + 1 are each other's reverse */
} sd_tagged_graph;

/* Beyond this, more labels gain little over climbing. */
#define SD_LABEL_BYTES (96 * SD_MEGABYTE)

/* Leaves `*hierarchy` NULL, holding no memory, if the graph does not contract within a bound on
 * work or within most of the run's time: dense and random graphs do not. */
sd_status sd_hierarchy_build(sd_run *run, const sd_tagged_graph *graph, size_t label_bytes,
                             const sd_hierarchy **hierarchy);

/* "hub_labels", or "contraction_hierarchy" if some nodes have none. */
const char *sd_hierarchy_name(const sd_hierarchy *hierarchy);

/* A node at which a path may begin or end, for an added `distance`. */
typedef struct sd_end {
    double distance;
    uint32_t node;
    double bound; /* no path by way of this end is shorter; 0 will do */
} sd_end;

typedef struct sd_ends {
    const sd_end *items;
    size_t count;
} sd_ends;

typedef struct sd_tagged_path {
    double distance; /* INFINITY if there is no path */
    uint32_t source; /* the node at which it begins */
    uint32_t *tags;
    size_t length;
    uint64_t visited; /* nodes climbed through, and labels read */
} sd_tagged_path;

/* A shortest path from any source to any target. It may go round cycles that weigh nothing. */
sd_status sd_hierarchy_query(sd_run *run, const sd_hierarchy *hierarchy, sd_ends sources,
                             sd_ends targets, sd_tagged_path *path);

/* Tells the distance from one node after another to the nearest of some targets, which must outlive
 * it. It belongs to `run`. */
typedef struct sd_guide sd_guide;
sd_status sd_guide_open(sd_run *run, const sd_hierarchy *hierarchy, sd_ends targets,
                        sd_guide **guide);
/* INFINITY if there is no path. */
sd_status sd_guide_distance(sd_guide *guide, uint32_t node, double *distance);
