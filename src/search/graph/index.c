#include "search/graph/graph_search.h"

#include <math.h>

/* Denser graphs are not worth trying to contract, unless they are small. */
enum { MOST_ARCS_PER_NODE = 16, SMALL_GRAPH_ARCS = 1 << 17 };
enum { MOST_ARCS_SCANNED = 64 };
enum { WIDEST_LEVEL = 30 }; /* times √n */

/* Follows one more level of a breadth-first search, whose queue is `order`. */
static sd_status add_level(sd_run *run, const sd_adjacency *out, bool *is_met, uint32_t *order,
                           size_t *next, size_t *count) {
    for (size_t end = *count; *next < end; ++*next) {
        for (uint32_t i = out->first[order[*next]]; i < out->first[order[*next] + 1]; i++) {
            uint32_t to = out->arcs[i].to;
            SD_TRY(sd_tick(run, 2));
            if (!is_met[to]) order[(*count)++] = to;
            is_met[to] = true;
        }
    }
    return SD_OK;
}

/* A hierarchy needs a graph that small cuts divide, as they do one drawn on a plane: there the
 * levels of a breadth-first search hold about √n nodes. In a random or a social graph they hold far
 * more. */
static sd_status is_maplike(sd_run *run, const sd_graph *graph, bool *is) {
    uint32_t size = sd_graph_size(graph), *order = NULL;
    bool *is_met = NULL;
    size_t next = 0, count = 0, widest = 0;
    SD_TRY(SD_RESIZE(run, order, size));
    SD_TRY(SD_RESIZE(run, is_met, size));
    for (uint32_t root = 0; root < size; root++) {
        if (!is_met[root]) order[count++] = root;
        is_met[root] = true;
        while (next < count) {
            widest = SD_MAX(widest, count - next);
            SD_TRY(add_level(run, &graph->out, is_met, order, &next, &count));
        }
    }
    sd_block_free(order);
    sd_block_free(is_met);
    *is = (double)widest <= WIDEST_LEVEL * sqrt(size) &&
          graph->out.first[size] <= SD_MAX((size_t)MOST_ARCS_PER_NODE * size, SMALL_GRAPH_ARCS);
    return SD_OK;
}

/* Whether each arc has an opposite of the same cost. It gives up at a node with many arcs. */
static sd_status check_symmetry(sd_run *run, const sd_graph *graph, bool *is_symmetric) {
    const uint32_t *first = graph->out.first;
    const sd_arc *arcs = graph->out.arcs;
    *is_symmetric = true;
    for (uint32_t node = 0; node < sd_graph_size(graph) && *is_symmetric; node++) {
        for (uint32_t i = first[node]; i < first[node + 1] && *is_symmetric; i++) {
            uint32_t back = first[arcs[i].to];
            uint32_t end = SD_MIN(first[arcs[i].to + 1], back + MOST_ARCS_SCANNED);
            SD_TRY(sd_tick(run, 2));
            while (back < end && (arcs[back].to != node || arcs[back].cost != arcs[i].cost)) back++;
            *is_symmetric = back < end;
        }
    }
    return SD_OK;
}

/* An unnamed action is the node entered, so the way back along an edge is known as well. */
static sd_status list_arcs(sd_run *run, const sd_graph *graph, bool is_symmetric,
                           sd_tagged_graph *tagged) {
    const sd_adjacency *out = &graph->out;
    tagged->node_count = sd_graph_size(graph);
    tagged->is_symmetric = is_symmetric && graph->named.count == 0;
    SD_TRY(SD_RESERVE(run, tagged->arcs, out->first[tagged->node_count]));
    for (uint32_t node = 0; node < tagged->node_count; node++) {
        for (uint32_t i = out->first[node]; i < out->first[node + 1]; i++) {
            sd_arc arc = out->arcs[i];
            SD_TRY(sd_tick(run, 1));
            if (tagged->is_symmetric && arc.to <= node) continue;
            SD_TRY(SD_PUSH(run, tagged->arcs, (sd_tagged_arc){node, arc.to, arc.cost, arc.action}));
            if (tagged->is_symmetric)
                SD_TRY(SD_PUSH(run, tagged->arcs, (sd_tagged_arc){arc.to, node, arc.cost, node}));
        }
    }
    return SD_OK;
}

sd_status sd_graph_build_index(sd_run *run, sd_graph *graph) {
    sd_graph_index *index;
    bool may_contract, is_symmetric = graph->is_symmetric;
    SD_TRY(SD_ALLOC(run, index, 1));
    if (!is_symmetric) SD_TRY(check_symmetry(run, graph, &is_symmetric));
    if (is_symmetric) index->in = graph->out;
    else SD_TRY(sd_graph_reverse(run, graph, &index->in));
    SD_TRY(is_maplike(run, graph, &may_contract));
    if (may_contract) {
        sd_tagged_graph tagged = {0};
        SD_TRY(list_arcs(run, graph, is_symmetric, &tagged));
        SD_TRY(sd_hierarchy_build(run, &tagged, SD_LABEL_BYTES, &index->hierarchy));
        SD_VEC_FREE(tagged.arcs);
    }
    graph->index = index;
    return SD_OK;
}

const char *sd_graph_index_name(const sd_graph *graph) {
    return graph->index && graph->index->hierarchy ? sd_hierarchy_name(graph->index->hierarchy)
                                                   : NULL;
}

sd_status sd_graph_list_targets(const sd_problem *problem, sd_ends *targets) {
    sd_end *ends;
    SD_TRY(SD_ALLOC(problem->world->run, ends, problem->goals.count));
    for (size_t i = 0; i < problem->goals.count; i++)
        ends[i].node = (uint32_t)problem->goals.states.items[i];
    *targets = (sd_ends){ends, problem->goals.count};
    return SD_OK;
}

sd_status sd_graph_search_hierarchy(const sd_problem *problem, sd_answer *answer) {
    sd_run *run = problem->world->run;
    const sd_hierarchy *hierarchy = sd_graph_of(problem->world)->index->hierarchy;
    sd_end source = {.node = (uint32_t)*problem->start};
    sd_ends targets;
    sd_tagged_path path;
    answer->method = sd_hierarchy_name(hierarchy);
    SD_TRY(sd_count_node(run));
    SD_TRY(sd_graph_list_targets(problem, &targets));
    SD_TRY(sd_hierarchy_query(run, hierarchy, (sd_ends){&source, 1}, targets, &path));
    answer->expanded = path.visited;
    if (path.distance < INFINITY)
        return sd_graph_answer(problem, path.tags, path.length, path.distance, answer);
    answer->verdict = SD_INFEASIBLE;
    return SD_OK;
}
