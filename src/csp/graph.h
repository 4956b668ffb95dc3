/* csp/graph.h: the constraint graph. Two variables are neighbours if a constraint or a term of the
 * cost reads both. A fixed variable is as good as a constant, and has no neighbours. */
#pragma once
#include "csp/answer.h"
#include "model/csp/part.h"

typedef struct sd_csp_graph {
    uint32_t count;
    sd_csp_ids *neighbours;
    sd_state_table edges;
} sd_csp_graph;

/* With no edges. */
sd_status sd_csp_graph_init(sd_run *run, uint32_t count, sd_csp_graph *graph);
bool sd_csp_graph_has_edge(const sd_csp_graph *graph, uint32_t a, uint32_t b);
/* Makes every two of some distinct variables neighbours. */
sd_status sd_csp_graph_join(sd_run *run, sd_csp_graph *graph, const uint32_t *variables,
                            size_t count);

/* Sees the variables, none of them fixed, of a constraint or a term. May set `*stop`. */
typedef sd_status sd_csp_scope_fn(void *context, const uint32_t *variables, uint32_t count,
                                  bool *stop);
sd_status sd_csp_each_scope(sd_run *run, const sd_csp_problem *problem, sd_csp_scope_fn *visit,
                            void *context);

/* Clears `*fits`, and gives up, if there are millions of edges, or once it is plain that in any
 * order some variable and its earlier neighbours have more than `most_combinations`. */
sd_status sd_csp_graph_build(sd_run *run, const sd_csp_problem *problem, double most_combinations,
                             sd_csp_graph *graph, bool *fits);

/* Disjoint sets, where each of `leaders` starts as its own index. The least member leads. */
static inline uint32_t sd_csp_leader(uint32_t *leaders, uint32_t member) {
    while (leaders[member] != member) member = leaders[member] = leaders[leaders[member]];
    return member;
}

/* Returns false if they were one set already. */
static inline bool sd_csp_unite(uint32_t *leaders, uint32_t a, uint32_t b) {
    a = sd_csp_leader(leaders, a);
    b = sd_csp_leader(leaders, b);
    leaders[SD_MAX(a, b)] = SD_MIN(a, b);
    return a != b;
}

sd_status sd_csp_leaders_init(sd_run *run, uint32_t count, uint32_t **leaders);
