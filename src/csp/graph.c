#include "csp/graph.h"

#include <math.h>

enum { MOST_PAIRS = 4000000 };

sd_status sd_csp_graph_init(sd_run *run, uint32_t count, sd_csp_graph *graph) {
    *graph = (sd_csp_graph){.count = count, .edges = {.words = 1}};
    return SD_ALLOC(run, graph->neighbours, count);
}

static uint64_t edge_key(uint32_t a, uint32_t b) {
    return (uint64_t)SD_MIN(a, b) << 32 | SD_MAX(a, b);
}

bool sd_csp_graph_has_edge(const sd_csp_graph *graph, uint32_t a, uint32_t b) {
    return sd_state_table_find(&graph->edges, &(uint64_t){edge_key(a, b)}) != SD_NO_ID;
}

sd_status sd_csp_graph_join(sd_run *run, sd_csp_graph *graph, const uint32_t *variables,
                            size_t count) {
    for (size_t i = 0; i < count; i++) {
        SD_TRY(sd_tick(run, 1 + (int64_t)i));
        for (size_t j = 0; j < i; j++) {
            uint32_t a = variables[i], b = variables[j], known = graph->edges.count, id;
            SD_TRY(sd_state_table_add(run, &graph->edges, &(uint64_t){edge_key(a, b)}, &id));
            if (id < known) continue;
            SD_TRY(SD_PUSH(run, graph->neighbours[a], b));
            SD_TRY(SD_PUSH(run, graph->neighbours[b], a));
        }
    }
    return SD_OK;
}

sd_status sd_csp_each_scope(sd_run *run, const sd_csp_problem *problem, sd_csp_scope_fn *visit,
                            void *context) {
    const sd_csp_model *model = problem->model;
    uint32_t hard = model->constraint_count;
    uint32_t all = hard + (problem->optimises ? sd_csp_term_count(model) : 0);
    sd_csp_walk walk;
    bool stop = false;
    SD_TRY(sd_csp_walk_init(run, model, &walk));
    for (uint32_t i = 0; i < all && !stop; i++) {
        sd_csp_walk_begin(&walk);
        sd_csp_walk_add(&walk, i < hard ? model->constraints[i].node
                                        : sd_csp_term_at(model, i - hard).node);
        SD_TRY(sd_csp_walk_end(run, &walk));
        uint32_t count = 0;
        for (uint32_t k = 0; k < walk.variable_count; k++)
            if (!sd_csp_is_fixed(problem, walk.found[k])) walk.found[count++] = walk.found[k];
        SD_TRY(visit(context, walk.found, count, &stop));
    }
    return SD_OK;
}

typedef struct building {
    sd_run *run;
    const sd_csp_problem *problem;
    sd_csp_graph *graph;
    double most_combinations, most_edges, pairs;
    bool *fits;
} building;

static sd_status add_scope(void *context, const uint32_t *variables, uint32_t count, bool *stop) {
    building *b = context;
    double combinations = 1;
    for (uint32_t i = 0; i < count; i++)
        combinations *= (double)b->problem->domains[variables[i]].size;
    if (count > 2) b->pairs += (double)count * (count - 1) / 2;
    *stop = combinations > b->most_combinations || b->pairs > MOST_PAIRS ||
            b->graph->edges.count > b->most_edges;
    *b->fits = !*stop;
    return *stop ? SD_OK : sd_csp_graph_join(b->run, b->graph, variables, count);
}

/* In any order, some variable has as many earlier neighbours as there are edges for each variable.
 */
static double most_edges(const sd_csp_problem *problem, double most_combinations) {
    uint64_t smallest = UINT64_MAX;
    uint32_t open = 0;
    for (uint32_t v = 0; v < problem->model->variable_count; v++) {
        if (sd_csp_is_fixed(problem, v)) continue;
        smallest = SD_MIN(smallest, problem->domains[v].size);
        open++;
    }
    return smallest < 2 || open == 0 ? INFINITY
                                     : open * log(most_combinations) / log((double)smallest);
}

sd_status sd_csp_graph_build(sd_run *run, const sd_csp_problem *problem, double most_combinations,
                             sd_csp_graph *graph, bool *fits) {
    *fits = true;
    SD_TRY(sd_csp_graph_init(run, problem->model->variable_count, graph));
    return sd_csp_each_scope(run, problem, add_scope,
                             &(building){run, problem, graph, most_combinations,
                                         most_edges(problem, most_combinations), 0, fits});
}

sd_status sd_csp_leaders_init(sd_run *run, uint32_t count, uint32_t **leaders) {
    SD_TRY(SD_ALLOC(run, *leaders, count));
    for (uint32_t i = 0; i < count; i++) {
        SD_TRY(sd_tick(run, 1));
        (*leaders)[i] = i;
    }
    return SD_OK;
}
