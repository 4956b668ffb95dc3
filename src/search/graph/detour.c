/* Avoiding nodes makes no way shorter, so the hierarchy's distances are a consistent heuristic, and
 * an exact one beyond the obstacle (Strasser and Zeitz, 2021). */
#include "search/engines.h"
#include "search/graph/graph_search.h"

/* An estimate costs as much as twenty plain expansions. Past this share of the graph, and a few
 * nodes more, a search from both ends is the better bet. */
enum { GUIDED_SHARE = 64, ALWAYS_GUIDED = 256 };

typedef struct guidance {
    sd_formula formula;
    sd_guide *guide;
} guidance;

static sd_status estimate(const sd_formula *formula, sd_world *world, const sd_word *state,
                          const sd_word *next, double *value) {
    return sd_guide_distance(((const guidance *)formula)->guide, (uint32_t)*state, value);
}

static sd_status search_within(sd_run *slice, sd_problem problem, sd_answer *answer) {
    const sd_graph *graph = sd_graph_of(problem.world);
    guidance heuristic = {{estimate}};
    sd_ends targets;
    SD_TRY(sd_graph_open(slice, graph, &problem.world));
    SD_TRY(sd_graph_list_targets(&problem, &targets));
    SD_TRY(sd_guide_open(slice, graph->index->hierarchy, targets, &heuristic.guide));
    problem.heuristic.formula = &heuristic.formula;
    sd_search_strategy strategy = {.weight = 1, .reopens = true, .is_hasty = true};
    return sd_search_best_first(&problem, &strategy, answer);
}

sd_status sd_graph_search_detour(const sd_problem *problem, sd_answer *answer) {
    sd_run *run = problem->world->run, slice;
    sd_run_fork(run, &slice);
    uint64_t most = ALWAYS_GUIDED + sd_graph_size(sd_graph_of(problem->world)) / GUIDED_SHARE;
    slice.node_limit = SD_MIN(slice.node_limit, most);
    sd_answer found = {.method = "guided_astar"};
    sd_status status = search_within(&slice, *problem, &found);
    found.rests_on_heuristic = false;
    if (found.route.states && !sd_arena_adopt(&run->arena, &slice.arena))
        return sd_run_join_slice(&slice, sd_run_stop(&slice, SD_STOP_MEMORY));
    bool has_ended = status == SD_OK;
    status = sd_run_join_slice(&slice, status);
    if (has_ended || status != SD_OK) *answer = found;
    else answer->expanded = found.expanded;
    return status;
}
