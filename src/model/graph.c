#include "model/graph.h"

#include <string.h>

enum { EDGES_PER_TICK = 1024 };

/* Arcs are placed by counting sort. With node n's count at `first[n + 2]`, this leaves its first
 * place at `first[n + 1]`; placing its arcs then moves that on to the next node's. */
static sd_status make_room(sd_run *run, uint32_t size, sd_adjacency *adjacency) {
    uint32_t *first = adjacency->first, total = 0;
    for (size_t node = 0; node < size; node++) first[node + 2] = total += first[node + 2];
    /* A block that grows is not zeroed, which would take as long as filling it. */
    SD_TRY(SD_RESIZE(run, adjacency->arcs, 0));
    SD_TRY(SD_RESIZE(run, adjacency->arcs, (size_t)total + SD_SPARE_ARCS));
    memset(adjacency->arcs + total, 0, SD_SPARE_ARCS * sizeof(sd_arc));
    return SD_OK;
}

static bool has_return(const sd_graph *graph, sd_edge edge) {
    return !graph->is_directed && edge.from != edge.to;
}

/* What is known of the edges so far. */
typedef struct tally {
    double least, greatest, total;
    double least_square; /* of a cost per length */
} tally;

SD_INLINE void tally_edge(tally *seen, sd_edge edge, const sd_point *points) {
    seen->least = SD_MIN(seen->least, edge.cost);
    seen->greatest = SD_MAX(seen->greatest, edge.cost);
    seen->total += edge.cost;
    if (!points) return;
    double dx = points[edge.to].x - points[edge.from].x,
           dy = points[edge.to].y - points[edge.from].y;
    double square = dx * dx + dy * dy;
    if (SD_UNLIKELY(edge.cost * edge.cost < seen->least_square * square))
        seen->least_square = edge.cost * edge.cost / square;
}

static void record_tally(sd_graph *graph, tally seen) {
    graph->edge_count = graph->edges.count;
    graph->least_cost = SD_MIN(seen.least, seen.greatest);
    graph->greatest_cost = seen.greatest;
    graph->mean_cost = seen.total / (double)SD_MAX(graph->edge_count, 1);
    if (graph->points)
        graph->cost_per_length = seen.least_square < INFINITY ? sqrt(seen.least_square) : 1;
}

static sd_status count_arcs(sd_run *run, sd_graph *graph) {
    SD_TRY(SD_ALLOC(run, graph->out.first, (size_t)sd_graph_size(graph) + 2));
    const sd_graph self = *graph; /* a copy, which no store can be taken to change */
    for (size_t first = 0; first < self.edges.count; first += EDGES_PER_TICK) {
        SD_TRY(sd_tick(run, EDGES_PER_TICK));
        for (size_t i = first; i < SD_MIN(first + EDGES_PER_TICK, self.edges.count); i++) {
            sd_edge edge = self.edges.items[i];
            self.out.first[edge.from + 2]++;
            if (has_return(&self, edge)) self.out.first[edge.to + 2]++;
        }
    }
    return SD_OK;
}

SD_INLINE sd_status place(sd_run *run, sd_graph *graph, sd_adjacency out, sd_edge edge,
                          uint32_t name) {
    sd_action action = edge.to;
    if (SD_UNLIKELY(name != SD_NO_ID)) {
        action = sd_graph_size(graph) + (uint32_t)graph->named.count;
        SD_TRY(SD_PUSH(run, graph->named, (sd_named_action){edge.to, name}));
    }
    out.arcs[out.first[edge.from + 1]++] = (sd_arc){edge.to, action, edge.cost};
    return SD_OK;
}

/* Placing waits on memory, which hides the arithmetic of the tally. */
static sd_status place_arcs(sd_run *run, sd_graph *graph) {
    const sd_graph self = *graph;
    tally seen = {.least = INFINITY, .least_square = INFINITY};
    for (size_t first = 0; first < self.edges.count; first += EDGES_PER_TICK) {
        SD_TRY(sd_tick(run, EDGES_PER_TICK));
        for (size_t i = first; i < SD_MIN(first + EDGES_PER_TICK, self.edges.count); i++) {
            sd_edge edge = self.edges.items[i];
            uint32_t name = i < self.edge_names.count ? self.edge_names.items[i] : SD_NO_ID;
            SD_TRY(place(run, graph, self.out, edge, name));
            if (has_return(&self, edge))
                SD_TRY(place(run, graph, self.out, (sd_edge){edge.to, edge.from, edge.cost}, name));
            tally_edge(&seen, edge, self.points);
        }
    }
    record_tally(graph, seen);
    return SD_OK;
}

static sd_status find_symmetry(sd_run *run, sd_graph *graph) {
    const sd_edge *edges = graph->edges.items;
    size_t paired = 0;
    while (graph->is_directed && paired + 1 < graph->edges.count) {
        sd_edge there = edges[paired], back = edges[paired + 1];
        if (there.from != back.to || there.to != back.from || there.cost != back.cost) break;
        if ((paired += 2) % EDGES_PER_TICK == 0) SD_TRY(sd_tick(run, EDGES_PER_TICK));
    }
    graph->is_symmetric = !graph->is_directed || paired == graph->edges.count;
    return SD_OK;
}

sd_status sd_graph_compile(sd_run *run, sd_graph *graph) {
    SD_TRY(find_symmetry(run, graph));
    SD_TRY(count_arcs(run, graph));
    SD_TRY(make_room(run, sd_graph_size(graph), &graph->out));
    SD_TRY(place_arcs(run, graph));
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
    const sd_point *points = sd_graph_of(world)->points;
    const sd_arc *arcs = out->arcs + out->first[*state];
    size_t count = out->first[*state + 1] - out->first[*state], first = steps->list.count;
    SD_TRY(SD_RESERVE(world->run, steps->list, first + count));
    SD_TRY(SD_RESERVE(world->run, steps->states, first + count));
    for (size_t i = 0; i < count; i++) {
        steps->list.items[first + i] = (sd_step){arcs[i].action, .cost = arcs[i].cost};
        steps->states.items[first + i] = arcs[i].to;
        /* A search soon wants the next node's place and arcs. */
        if (points) __builtin_prefetch(points + arcs[i].to);
        __builtin_prefetch(out->arcs + out->first[arcs[i].to]);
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
