/* model/graph.h: a world listed edge by edge. A state is a node's number.
 *
 * An action below the number of nodes is named after the node that it enters; the others are the
 * `named` edges. Either way an action tells where it leads. */
#pragma once
#include "model/world.h"

#define SD_GRAPH_MAX_EDGES ((size_t)1 << 29)

typedef struct sd_point {
    double x, y;
} sd_point;

typedef struct sd_edge {
    uint32_t from, to;
    double cost;
} sd_edge;

typedef struct sd_arc {
    uint32_t to;
    sd_action action;
    double cost;
} sd_arc;

/* Node n's arcs are those from `first[n]` up to `first[n + 1]`, in the order of their edges. A few
 * spare arcs follow the last, so that so many can be read from any node on. */
enum { SD_SPARE_ARCS = 4 };
typedef struct sd_adjacency {
    uint32_t *first;
    sd_arc *arcs;
} sd_adjacency;

typedef struct sd_named_action {
    uint32_t to, name;
} sd_named_action;

typedef struct sd_graph {
    bool is_directed;
    sd_labels nodes, names;
    sd_point *points; /* one for each node, or NULL */
    /* Until it is compiled. `edge_names` may stop short; SD_NO_ID is no name either. */
    SD_VEC(sd_edge) edges;
    SD_VEC(uint32_t) edge_names;

    size_t edge_count;
    sd_adjacency out;
    SD_VEC(sd_named_action) named;
    /* Each arc is known to have an opposite of the same cost: the graph is undirected, or lists
     * each edge beside its opposite. */
    bool is_symmetric;
    double least_cost, greatest_cost, mean_cost;
    double cost_per_length; /* the least of any edge, as the crow flies; 0 without coordinates */
    const struct sd_graph_index *index; /* a search's, on a stored model; or NULL */
} sd_graph;

typedef struct sd_graph_world {
    sd_world world;
    const sd_graph *graph;
} sd_graph_world;

static inline const sd_graph *sd_graph_of(const sd_world *world) {
    return ((const sd_graph_world *)world)->graph;
}

static inline uint32_t sd_graph_size(const sd_graph *graph) {
    return (uint32_t)graph->nodes.list.count;
}

/* The node that `action` enters. */
static inline uint32_t sd_graph_target(const sd_graph *graph, sd_action action) {
    uint32_t size = sd_graph_size(graph);
    return action < size ? action : graph->named.items[action - size].to;
}

/* Turns the edges into `out`. */
sd_status sd_graph_compile(sd_run *run, sd_graph *graph);
/* The arcs of a compiled graph by the node that they enter, with `to` the node that they leave. */
sd_status sd_graph_reverse(sd_run *run, const sd_graph *graph, sd_adjacency *in);
/* Refuses a compiled graph, at `at`, if one node seems to have been written in two ways. */
sd_status sd_graph_check_spelling(sd_run *run, const sd_graph *graph, const sd_path *at);
sd_status sd_graph_open(sd_run *run, const sd_graph *graph, sd_world **world);
