#include "search/graph/graph_search.h"
#include "search/metric.h"

/* The greatest factor by which the metric stays at or below every edge's cost. */
static sd_status find_scale(sd_run *run, const sd_graph *graph, sd_heuristic_name name,
                            double *scale) {
    double least = INFINITY;
    for (uint32_t node = 0; node < sd_graph_size(graph); node++) {
        sd_point from = graph->points[node];
        SD_TRY(sd_tick(run, 1 + graph->out.first[node + 1] - graph->out.first[node]));
        for (uint32_t i = graph->out.first[node]; i < graph->out.first[node + 1]; i++) {
            sd_arc arc = graph->out.arcs[i];
            sd_point to = graph->points[arc.to];
            double length = sd_metric(name, to.x - from.x, to.y - from.y);
            if (arc.cost < least * length) least = arc.cost / length;
        }
    }
    *scale = least < INFINITY ? least : 1;
    return SD_OK;
}

static sd_status make_heuristic(const sd_problem *problem, sd_heuristic_name name,
                                const sd_path *at, sd_heuristic *heuristic) {
    sd_run *run = problem->world->run;
    const sd_graph *graph = sd_graph_of(problem->world);
    bool is_best = name == SD_HEURISTIC_BEST;
    if (name == SD_HEURISTIC_MISPLACED)
        return sd_invalid(run, at, "\"misplaced\" is a heuristic for tiles, not for a graph");
    if (!graph->points)
        return is_best ? SD_OK
                       : sd_invalid(run, at, "this heuristic needs the model's coordinates");
    double scale = graph->cost_per_length;
    if (is_best) name = SD_HEURISTIC_EUCLIDEAN;
    if (name != SD_HEURISTIC_EUCLIDEAN) SD_TRY(find_scale(run, graph, name, &scale));
    heuristic->trust = is_best || scale >= 1 - SD_ROUNDING ? SD_TRUST_ADMISSIBLE : SD_TRUST_DOUBTED;
    return sd_metric_make(problem, name, is_best ? scale : 1, &heuristic->formula);
}

static sd_status solve(const sd_problem *problem, sd_answer *answer) {
    const sd_graph_index *index = sd_graph_of(problem->world)->index;
    if (index && index->hierarchy) {
        SD_TRY(sd_graph_search_hierarchy(problem, answer));
        if (sd_answer_survives_avoiding(problem, answer)) return SD_OK;
        SD_TRY(sd_graph_search_detour(problem, answer));
        if (answer->method) return SD_OK;
    }
    return sd_graph_search_stepping(problem, answer);
}

static sd_topology topology(const sd_world *world) { return SD_TOPOLOGY_GRAPH; }

const sd_search_domain sd_graph_domain = {
    .topology = topology,
    .heuristic = make_heuristic,
    .solve = solve,
};
