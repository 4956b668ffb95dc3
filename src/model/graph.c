#include "model/graph.h"

/* Arcs are placed by counting sort. With node n's count at `first[n + 2]`, this leaves its first
 * place at `first[n + 1]`; placing its arcs then moves that on to the next node's. */
static sd_status make_room(sd_run *run, uint32_t size, sd_adjacency *adjacency) {
    for (uint32_t node = 0; node < size; node++)
        adjacency->first[node + 2] += adjacency->first[node + 1];
    return SD_ALLOC(run, adjacency->arcs, adjacency->first[size + 1]);
}

SD_INLINE sd_status place(sd_run *run, sd_graph *graph, sd_edge edge, uint32_t name) {
    sd_action action = edge.to;
    if (name != SD_NO_ID) {
        action = sd_graph_size(graph) + (uint32_t)graph->named.count;
        SD_TRY(SD_PUSH(run, graph->named, (sd_named_action){edge.to, name}));
    }
    graph->out.arcs[graph->out.first[edge.from + 1]++] = (sd_arc){edge.to, action, edge.cost};
    return SD_OK;
}

static bool has_return(const sd_graph *graph, sd_edge edge) {
    return !graph->is_directed && edge.from != edge.to;
}

static sd_status count_arcs(sd_run *run, sd_graph *graph) {
    double least = INFINITY, greatest = 0, total = 0;
    SD_TRY(SD_ALLOC(run, graph->out.first, (size_t)sd_graph_size(graph) + 2));
    for (size_t i = 0; i < graph->edges.count; i++) {
        sd_edge edge = graph->edges.items[i];
        if (i % 256 == 0) SD_TRY(sd_tick(run, 256));
        graph->out.first[edge.from + 2]++;
        if (has_return(graph, edge)) graph->out.first[edge.to + 2]++;
        least = SD_MIN(least, edge.cost);
        greatest = SD_MAX(greatest, edge.cost);
        total += edge.cost;
    }
    graph->edge_count = graph->edges.count;
    graph->least_cost = SD_MIN(least, greatest);
    graph->greatest_cost = greatest;
    graph->mean_cost = total / (double)SD_MAX(graph->edge_count, 1);
    return SD_OK;
}

static sd_status find_cost_per_length(sd_run *run, sd_graph *graph) {
    double least_square = INFINITY;
    for (size_t i = 0; i < graph->edges.count; i++) {
        sd_edge edge = graph->edges.items[i];
        sd_point from = graph->points[edge.from], to = graph->points[edge.to];
        double square = (to.x - from.x) * (to.x - from.x) + (to.y - from.y) * (to.y - from.y);
        if (i % 256 == 0) SD_TRY(sd_tick(run, 256));
        if (SD_UNLIKELY(edge.cost * edge.cost < least_square * square))
            least_square = edge.cost * edge.cost / square;
    }
    graph->cost_per_length = least_square < INFINITY ? sqrt(least_square) : 1;
    return SD_OK;
}

sd_status sd_graph_compile(sd_run *run, sd_graph *graph) {
    if (graph->points) SD_TRY(find_cost_per_length(run, graph));
    SD_TRY(count_arcs(run, graph));
    SD_TRY(make_room(run, sd_graph_size(graph), &graph->out));
    for (size_t i = 0; i < graph->edges.count; i++) {
        sd_edge edge = graph->edges.items[i];
        uint32_t name = i < graph->edge_names.count ? graph->edge_names.items[i] : SD_NO_ID;
        if (i % 256 == 0) SD_TRY(sd_tick(run, 256));
        SD_TRY(place(run, graph, edge, name));
        if (has_return(graph, edge))
            SD_TRY(place(run, graph, (sd_edge){edge.to, edge.from, edge.cost}, name));
    }
    SD_VEC_FREE(graph->edges);
    SD_VEC_FREE(graph->edge_names);
    return SD_OK;
}

sd_status sd_graph_reverse(sd_run *run, const sd_graph *graph, sd_adjacency *in) {
    const sd_adjacency *out = &graph->out;
    uint32_t size = sd_graph_size(graph);
    SD_TRY(SD_ALLOC(run, in->first, (size_t)size + 2));
    for (uint32_t i = 0; i < out->first[size]; i++) {
        SD_TRY(sd_tick(run, 1));
        in->first[out->arcs[i].to + 2]++;
    }
    SD_TRY(make_room(run, size, in));
    for (uint32_t node = 0; node < size; node++) {
        for (uint32_t i = out->first[node]; i < out->first[node + 1]; i++) {
            sd_arc arc = out->arcs[i];
            SD_TRY(sd_tick(run, 1));
            in->arcs[in->first[arc.to + 1]++] = (sd_arc){node, arc.action, arc.cost};
        }
    }
    return SD_OK;
}

static sd_status fork_world(const sd_world *world, sd_run *run, sd_world **forked) {
    return sd_graph_open(run, sd_graph_of(world), forked);
}

static void write_state(sd_world *world, const sd_word *state, sd_writer *out) {
    sd_write_label(out, sd_graph_of(world)->nodes.list.items[*state]);
}

static sd_label action_label(sd_world *world, sd_action action) {
    const sd_graph *graph = sd_graph_of(world);
    uint32_t size = sd_graph_size(graph);
    return action < size ? graph->nodes.list.items[action]
                         : graph->names.list.items[graph->named.items[action - size].name];
}

static sd_status successors(sd_world *world, const sd_word *state, sd_steps *steps) {
    const sd_adjacency *out = &sd_graph_of(world)->out;
    const sd_arc *arcs = out->arcs + out->first[*state];
    size_t count = out->first[*state + 1] - out->first[*state], first = steps->list.count;
    SD_TRY(SD_RESERVE(world->run, steps->list, first + count));
    SD_TRY(SD_RESERVE(world->run, steps->states, first + count));
    for (size_t i = 0; i < count; i++) {
        steps->list.items[first + i] = (sd_step){arcs[i].action, .cost = arcs[i].cost};
        steps->states.items[first + i] = arcs[i].to;
    }
    steps->list.count = steps->states.count = first + count;
    return SD_OK;
}

sd_status sd_graph_open(sd_run *run, const sd_graph *graph, sd_world **world) {
    static const sd_world_ops ops = {
        .fork = fork_world,
        .write_state = write_state,
        .action_label = action_label,
        .successors = successors,
    };
    sd_graph_world *self;
    SD_TRY(SD_ALLOC(run, self, 1));
    *self = (sd_graph_world){{&ops, run, .words = 1, .dense_states = sd_graph_size(graph)}, graph};
    if (graph->least_cost == graph->greatest_cost) self->world.step_cost = graph->least_cost;
    *world = &self->world;
    return SD_OK;
}
