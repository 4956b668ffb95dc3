#include "csp/auto.h"

#include "csp/engine/engine.h"
#include "csp/textbook/textbook.h"

#include <math.h>

/* Work is counted in combinations of values, each of some tens of nanoseconds. */
enum {
    QUICK_WORK = 20000,
    QUICK_WORK_A_VARIABLE = 500, /* about what the engine spends on taking one in */
    TREE_WORK_A_VARIABLE = 4096,
    MOST_WORK = 200000000,
    WORK_A_NODE = 2000, /* so the engine's first try is short beside the dynamic program */
    LEAST_SAVING = 100, /* of a decomposition, over trying every assignment */
};

static sd_status run_method(sd_run *run, const char *name, sd_csp_solver *solver,
                            const sd_csp_problem *problem, const void *params,
                            sd_csp_answer *answer) {
    const sd_csp_auto_params *own = problem->params;
    sd_csp_problem given = *problem;
    given.params = params;
    if (own && problem->model->node_count >= own->choice->size)
        *own->choice = (sd_csp_choice){name, problem->model->node_count};
    return solver(run, &given, answer);
}

static sd_status run_engine(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    if (run->trace) return run_method(run, "learning", sd_csp_learning, problem, NULL, answer);
    return run_method(run, "portfolio", sd_csp_engine_auto, problem, NULL, answer);
}

/* With no constraints, domains of any size give a solution and a count at once. */
static sd_status solve_freely(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    sd_csp_value *values;
    sd_count count = {1};
    SD_TRY(SD_ALLOC(run, values, problem->model->variable_count));
    for (uint32_t v = 0; v < problem->model->variable_count; v++) {
        bool is_hinted = problem->hint && problem->is_hinted[v];
        values[v] = is_hinted ? problem->hint[v] : problem->domains[v].min;
        SD_TRY(sd_count_multiply(run, &count, SD_SMALL_COUNT(problem->domains[v].size)));
    }
    if (!problem->counts) return sd_csp_report(run, answer, values, (sd_csp_value){0});
    SD_TRY(sd_csp_report_example(run, answer, values));
    SD_TRY(sd_csp_tally(run, answer, &count));
    answer->is_exhausted = true;
    return SD_OK;
}

static double combinations(const sd_csp_problem *problem) {
    double product = 1;
    for (uint32_t v = 0; v < problem->model->variable_count && product < 1e30; v++)
        product *= (double)problem->domains[v].size;
    return product;
}

/* The engine often proves an optimum long before a large table is filled. */
static sd_status try_engine(sd_run *run, const sd_csp_problem *problem, double work,
                            sd_csp_answer *answer) {
    sd_run attempt;
    sd_run_fork(run, &attempt);
    attempt.node_limit = SD_MIN(attempt.node_limit, (uint64_t)(work / WORK_A_NODE));
    return sd_run_join_slice(&attempt, run_engine(&attempt, problem, answer));
}

static sd_status try_structure(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    double variables = problem->model->variable_count;
    double quick = QUICK_WORK + QUICK_WORK_A_VARIABLE * variables;
    bool is_summed = problem->counts || problem->optimises;
    double most = is_summed ? fmin(MOST_WORK, combinations(problem) / LEAST_SAVING) : 0;
    uint32_t loop[2];
    sd_csp_ordering ordering;
    if (problem->optimises && problem->wanted > 1) most = fmin(most, 100 * quick);
    SD_TRY(sd_csp_find_loop(run, problem, loop));
    bool is_tree = loop[0] == SD_NO_ID;
    if (is_tree) most = fmax(most, QUICK_WORK + TREE_WORK_A_VARIABLE * variables);
    if (most < 1) return SD_OK;
    SD_TRY(sd_csp_order_by_elimination(run, problem, most, &ordering));
    if (!isfinite(ordering.work)) return SD_OK;
    if (problem->optimises && problem->wanted == 1 && ordering.work > quick)
        SD_TRY(try_engine(run, problem, ordering.work, answer));
    if (sd_csp_is_settled(answer)) return SD_OK;
    if (is_tree) return run_method(run, "tree", sd_csp_tree, problem, NULL, answer);
    return run_method(run, "tree_decomposition", sd_csp_tree_decomposition, problem, &ordering,
                      answer);
}

sd_status sd_csp_auto(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    bool is_free = problem->model->constraint_count == 0 && !problem->optimises;
    if (is_free && (problem->counts || problem->wanted == 1) && !run->trace)
        return run_method(run, "tree", solve_freely, problem, NULL, answer);
    sd_run study;
    size_t held = answer->held;
    sd_run_fork(run, &study);
    sd_status status = try_structure(&study, problem, answer);
    /* The engine needs far less memory, and can take over unless it would repeat solutions. */
    bool can_go_on =
        study.stopped == SD_STOP_MEMORY && (problem->wanted == 1 || answer->held == held);
    SD_TRY(can_go_on ? sd_run_join_slice(&study, status) : sd_run_join(&study, status));
    return sd_csp_is_settled(answer) ? SD_OK : run_engine(run, problem, answer);
}
