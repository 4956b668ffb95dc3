/* The `graph` model: its declaration, and its JSON. */
#include "protocol/check.h"
#include "protocol/search/search.h"
#include "protocol/states.h"
#include "protocol/value.h"
#include "search/graph/graph_search.h"

enum { FROM, TO, COST, ACTION };

static const sd_type edge_type = {
    SD_FORM_ROW,
    .fields =
        SD_FIELDS({"from", &sd_label_type, "The node that the edge leaves.", .required = true},
                  {"to", &sd_label_type, "The node that it enters.", .required = true},
                  {"cost", SD_NUMBER(0, SD_MAX_COST), "What taking it costs.", "1"},
                  {"action", &sd_label_type, "Its name in a route; by default, the node entered."}),
};

static const sd_field fields[] = {
    {"edges", SD_PACKABLE(&edge_type),
     "Rows [from, to, cost, action]. Successors come in this order.", .required = true},
    {"directed", &sd_boolean, "If false, each edge can be taken both ways.", "true"},
    {"nodes", SD_BULK(&sd_label_type), "Nodes beyond those of the edges, such as isolated ones."},
    {"coordinates", SD_STATE_MAP(SD_SIZED(SD_NUMBER(-SD_MAX_COST, SD_MAX_COST), 2, 2)),
     "The [x, y] of every node, for the named heuristics."},
    {0},
};

static sd_status read_edge(sd_run *run, sd_graph *graph, const json_t *row, const sd_path *at) {
    const json_t *cost = sd_cell(row, &edge_type, COST), *action = sd_cell(row, &edge_type, ACTION);
    sd_edge edge = {.cost = cost ? json_number_value(cost) : 1};
    if (graph->edges.count == SD_GRAPH_MAX_EDGES)
        return sd_invalid(run, at, "a graph has at most %zu edges", SD_GRAPH_MAX_EDGES);
    SD_TRY(
        sd_labels_add(run, &graph->nodes, sd_label_of(sd_cell(row, &edge_type, FROM)), &edge.from));
    SD_TRY(sd_labels_add(run, &graph->nodes, sd_label_of(sd_cell(row, &edge_type, TO)), &edge.to));
    if (action) {
        uint32_t name;
        SD_TRY(sd_labels_add(run, &graph->names, sd_label_of(action), &name));
        while (graph->edge_names.count < graph->edges.count)
            SD_TRY(SD_PUSH(run, graph->edge_names, SD_NO_ID));
        SD_TRY(SD_PUSH(run, graph->edge_names, name));
    }
    return SD_PUSH(run, graph->edges, edge);
}

static sd_status find_node(sd_run *run, const sd_graph *graph, const json_t *json,
                           const sd_path *at, uint32_t *node) {
    if (!json_is_string(json) && !sd_is_int(json))
        return sd_expected(run, json, "a node: a string or an integer", at);
    *node = sd_labels_find(&graph->nodes, sd_label_of(json));
    if (*node != SD_NO_ID) return SD_OK;
    return sd_labels_refuse(run, &graph->nodes, sd_label_of(json), "node", at);
}

typedef struct placing {
    sd_run *run;
    sd_graph *graph;
} placing;

static sd_status place_node(void *context, const json_t *key, const sd_path *key_at,
                            const json_t *value, const sd_path *value_at) {
    placing *self = context;
    uint32_t node;
    SD_TRY(find_node(self->run, self->graph, key, key_at, &node));
    if (!isnan(self->graph->points[node].x))
        return sd_invalid(self->run, key_at, "this node is listed twice");
    self->graph->points[node] = (sd_point){json_number_value(json_array_get(value, 0)),
                                           json_number_value(json_array_get(value, 1))};
    return SD_OK;
}

static sd_status read_coordinates(sd_reader *reader, sd_graph *graph, const json_t *json,
                                  const sd_path *at) {
    sd_run *run = reader->run;
    if (!sd_map_is_listed(json)) return sd_expected(run, json, "a map from nodes to [x, y]", at);
    SD_TRY(SD_ALLOC(run, graph->points, sd_graph_size(graph)));
    for (uint32_t node = 0; node < sd_graph_size(graph); node++) graph->points[node].x = NAN;
    SD_TRY(sd_each_pair(reader, json, at, place_node, &(placing){run, graph}));
    for (uint32_t node = 0; node < sd_graph_size(graph); node++)
        if (isnan(graph->points[node].x))
            return sd_invalid(run, at, "the node %s has no coordinates; give all of them, or none",
                              sd_label_show(graph->nodes.list.items[node]).text);
    return SD_OK;
}

static sd_status read_graph(sd_reader *reader, const json_t *json, const sd_path *at, void **data) {
    sd_run *run = reader->run;
    sd_graph *graph;
    uint32_t node;
    SD_TRY(SD_ALLOC(run, graph, 1));
    *data = graph;
    graph->is_directed = !json_is_false(sd_get(json, "directed"));

    const sd_path *nodes_at = SD_KEY(at, "nodes"), *edges_at = SD_KEY(at, "edges");
    sd_rows rows = sd_rows_of(reader, sd_get(json, "nodes"), nodes_at);
    while (sd_rows_next(&rows))
        SD_TRY(sd_labels_add(run, &graph->nodes, sd_label_of(rows.item), &node));
    SD_TRY(rows.status);
    rows = sd_rows_of(reader, sd_get(json, "edges"), edges_at);
    while (sd_rows_next(&rows)) SD_TRY(read_edge(run, graph, rows.item, &rows.at));
    SD_TRY(rows.status);

    const json_t *points = sd_get(json, "coordinates");
    return points ? read_coordinates(reader, graph, points, SD_KEY(at, "coordinates")) : SD_OK;
}

static sd_status compile(sd_run *run, void *data) { return sd_graph_compile(run, data); }

static sd_status build_index(sd_run *run, void *data) { return sd_graph_build_index(run, data); }

static void describe(const void *data, sd_writer *out) {
    const sd_graph *graph = data;
    sd_write_int(sd_key(out, "nodes"), sd_graph_size(graph));
    sd_write_int(sd_key(out, "edges"), (int64_t)graph->edge_count);
    if (sd_graph_index_name(graph))
        sd_write_string(sd_key(out, "index"), sd_graph_index_name(graph));
}

static sd_status open_world(sd_run *run, const void *data, sd_world **world) {
    return sd_graph_open(run, data, world);
}

static sd_status read_state(sd_world *world, const json_t *json, const sd_path *at,
                            sd_word *state) {
    uint32_t node = 0;
    SD_TRY(find_node(world->run, sd_graph_of(world), json, at, &node));
    *state = node;
    return SD_OK;
}

const sd_model_type sd_graph_type = {
    .name = "graph",
    .help =
        "Nodes joined by edges that have costs, such as a road network. A state is a node's label.",
    .fields = fields,
    .kinds = SD_KINDS(&sd_search_kind),
    .domain = &sd_graph_domain,
    .read = read_graph,
    .compile = compile,
    .index = build_index,
    .describe = describe,
    .open = open_world,
    .read_state = read_state,
};
