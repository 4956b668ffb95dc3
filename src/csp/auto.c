#include "csp/auto.h"

#include "csp/engine/engine.h"
#include "csp/textbook/textbook.h"

#include <math.h>

/* Work is counted in combinations of values, each of up to some tens of nanoseconds. */
enum {
    TIME_A_WORK = 40, /* in nanoseconds, with room to spare */
    QUICK_WORK = 20000,
    QUICK_WORK_A_VARIABLE = 500, /* about what the engine spends on taking one in */
    TREE_WORK_A_VARIABLE = 4096,
    MOST_WORK = 200000000,
    WORK_A_NODE = 2000, /* so the engine's first try is short beside the dynamic program */
    LEAST_SAVING = 100, /* of a decomposition, over trying every assignment */
};

enum { LONG_PERMUTATION = 256, MOVES_A_VARIABLE = 10 };

/* The parts of the limits that a rugged problem's first and last runs of the engine are sure of. */
enum { FIRST_SHARE = 2, LAST_SHARE = 16 };
#define DOUBLING_PROOF (1.0 / 3) /* a proof that has come so far has twice the first share, */
#define MOST_SHARE 0.9           /* up to this */
enum { MOST_COUPLED = 4 };
#define RUGGED_COMBINATIONS 1e25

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

/* Runs a stage for at most so many nodes, and so large a share of the time that is left. */
static sd_status try_briefly(sd_run *run, sd_csp_solver *stage, const sd_csp_problem *problem,
                             uint64_t nodes, double share, sd_csp_answer *answer) {
    sd_run attempt;
    sd_run_fork(run, &attempt);
    attempt.node_limit = SD_MIN(attempt.node_limit, nodes);
    attempt.deadline -= (int64_t)((1 - share) * (double)(attempt.deadline - sd_clock_now()));
    return sd_run_join_slice(&attempt, stage(&attempt, problem, answer));
}

/* Leaves `ordering->work` infinite if dynamic programming would not pay. */
static sd_status plan(sd_run *run, const sd_csp_problem *problem, double quick,
                      sd_csp_ordering *ordering) {
    bool is_summed = problem->counts || problem->optimises;
    double most = is_summed ? fmin(MOST_WORK, combinations(problem) / LEAST_SAVING) : 0;
    uint32_t loop[2];
    /* A dynamic program that is cut short has no solution to show, where a search has. */
    if (problem->optimises)
        most = fmin(most, (double)(run->deadline - sd_clock_now()) / TIME_A_WORK);
    if (problem->optimises && problem->wanted > 1) most = fmin(most, 100 * quick);
    *ordering = (sd_csp_ordering){.work = INFINITY};
    SD_TRY(sd_csp_find_loop(run, problem, loop));
    if (loop[0] != SD_NO_ID)
        return most >= 1 ? sd_csp_order_by_elimination(run, problem, most, ordering) : SD_OK;
    most = fmax(most, QUICK_WORK + (double)TREE_WORK_A_VARIABLE * problem->model->variable_count);
    SD_TRY(sd_csp_order_forest(run, problem, ordering));
    if (ordering->work > most) ordering->work = INFINITY;
    return SD_OK;
}

/* A count that the engine does not finish is dropped, as the next method starts afresh. */
static sd_status count_wholly(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    sd_csp_answer own;
    SD_TRY(sd_csp_answer_init(run, problem, &own));
    sd_status status = run_engine(run, problem, &own);
    sd_csp_stats_add(&answer->stats, &own.stats);
    SD_TRY(status);
    if (own.held) SD_TRY(sd_csp_report_example(run, answer, own.best));
    SD_TRY(sd_csp_tally(run, answer, &own.count));
    answer->is_exhausted = true;
    return SD_OK;
}

static sd_status try_structure(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    double quick = QUICK_WORK + (double)QUICK_WORK_A_VARIABLE * problem->model->variable_count;
    sd_csp_ordering ordering;
    SD_TRY(plan(run, problem, quick, &ordering));
    if (!isfinite(ordering.work)) return SD_OK;
    /* The engine often proves an optimum, or counts a few, long before a large table is filled. */
    if ((problem->counts || (problem->optimises && problem->wanted == 1)) && ordering.work > quick)
        SD_TRY(try_briefly(run, problem->counts ? count_wholly : run_engine, problem,
                           (uint64_t)(ordering.work / WORK_A_NODE), 1, answer));
    if (sd_csp_is_settled(answer)) return SD_OK;
    return run_method(run, ordering.is_forest ? "tree" : "tree_decomposition", sd_csp_solve_along,
                      problem, &ordering, answer);
}

static bool may_search_locally(const sd_csp_problem *problem) {
    return problem->params && problem->wanted == 1;
}

static sd_status search_locally(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    const sd_csp_auto_params *own = problem->params;
    if (problem->optimises)
        return run_method(run, "annealing", sd_local_annealing, problem, own->annealing, answer);
    return run_method(run, "min_conflicts", sd_local_min_conflicts, problem, own->min_conflicts,
                      answer);
}

/* Propagating an all_different of n takes n^2 steps, which a loose problem need not pay. */
static sd_status try_repair(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    const sd_csp_model *model = problem->model;
    bool is_long = false;
    for (uint32_t i = 0; i < model->constraint_count; i++) {
        const sd_csp_node *node = &model->nodes[model->constraints[i].node];
        is_long |= node->op == SD_CSP_ALL_DIFFERENT && node->count >= LONG_PERMUTATION;
    }
    if (!is_long || problem->optimises || !may_search_locally(problem)) return SD_OK;
    return try_briefly(run, search_locally, problem,
                       (uint64_t)MOVES_A_VARIABLE * model->variable_count, 0.5, answer);
}

static sd_status count_coupling(void *context, const uint32_t *variables, uint32_t count,
                                bool *stop) {
    *(uint32_t *)context += count >= 2 && count <= MOST_COUPLED;
    return SD_OK;
}

/* Whether a large problem's cost lies mostly in how a few variables go together, as in a seating
 * plan or a layout. Bounds on such a cost are weak, so a proof is unlikely. */
static sd_status is_rugged(sd_run *run, const sd_csp_problem *problem, bool *rugged) {
    sd_csp_model costs = *problem->model;
    sd_csp_problem of_costs = *problem;
    uint32_t terms = sd_csp_term_count(&costs), couplings = 0;
    *rugged = false;
    if (terms < costs.variable_count || combinations(problem) < RUGGED_COMBINATIONS) return SD_OK;
    costs.constraint_count = 0;
    of_costs.model = &costs;
    SD_TRY(sd_csp_each_scope(run, &of_costs, count_coupling, &couplings));
    *rugged = couplings >= costs.variable_count && couplings > terms / 2;
    return SD_OK;
}

static sd_status anneal_while_it_pays(sd_run *run, const sd_csp_problem *problem,
                                      sd_csp_answer *answer) {
    const sd_csp_auto_params *own = problem->params;
    sd_local_params annealing = *own->annealing;
    sd_csp_problem given = *problem;
    annealing.may_give_up = true;
    given.params = &(sd_csp_auto_params){own->choice, .annealing = &annealing};
    uint64_t nodes = run->node_limit - run->nodes;
    return try_briefly(run, search_locally, &given, nodes - nodes / LAST_SHARE,
                       1 - 1.0 / LAST_SHARE, answer);
}

/* Runs a later stage, whose method is named only if it improves the answer or proves it. */
static sd_status follow_on(sd_run *run, sd_csp_solver *stage, const sd_csp_problem *problem,
                           sd_csp_answer *answer) {
    sd_csp_choice *choice = ((const sd_csp_auto_params *)problem->params)->choice,
                  earlier = *choice;
    int64_t before = answer->cutoff.integer;
    sd_status status = stage(run, problem, answer);
    if (!sd_csp_is_settled(answer) && answer->cutoff.integer == before) *choice = earlier;
    return status;
}

typedef struct trial {
    const sd_csp_answer *answer;
    sd_pacer pacer; /* the run's own */
    int64_t began, time;
    atomic_bool is_over;
} trial;

static void judge_trial(void *context, int64_t now) {
    trial *t = context;
    double share = exp2(sd_csp_proved_share(t->answer) / DOUBLING_PROOF) / FIRST_SHARE;
    if ((double)(now - t->began) > fmin(share, MOST_SHARE) * (double)t->time) t->is_over = true;
    if (t->pacer.call) t->pacer.call(t->pacer.context, now);
}

/* Runs the engine for a share of the time that grows as its bound rises. */
static sd_status try_proof(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    int64_t now = sd_clock_now();
    trial t = {answer, run->pacer, now, run->deadline - now};
    sd_run attempt;
    sd_run_fork(run, &attempt);
    attempt.node_limit /= FIRST_SHARE;
    attempt.pacer = (sd_pacer){judge_trial, &t};
    attempt.cancel = &t.is_over;
    return sd_run_join_slice(&attempt, run_engine(&attempt, problem, answer));
}

/* The engine goes first, as it proves more slowly from a solution that it is given. What annealing
 * gains grows only with the logarithm of its time, so it loses little by waiting. */
static sd_status try_annealing(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    bool rugged = false;
    if (problem->optimises && may_search_locally(problem) && !run->trace)
        SD_TRY(is_rugged(run, problem, &rugged));
    if (!rugged) return SD_OK;
    SD_TRY(try_proof(run, problem, answer));
    if (sd_csp_is_settled(answer)) return SD_OK;
    SD_TRY(follow_on(run, anneal_while_it_pays, problem, answer));
    return sd_csp_is_settled(answer) ? SD_OK : follow_on(run, run_engine, problem, answer);
}

/* Runs one stage. Lack of memory ends only the stage, unless the next would repeat solutions. */
static sd_status run_stage(sd_run *run, sd_csp_solver *stage, const sd_csp_problem *problem,
                           sd_csp_answer *answer) {
    if (sd_csp_is_settled(answer)) return SD_OK;
    sd_run child;
    size_t held = answer->held;
    sd_run_fork(run, &child);
    sd_status status = stage(&child, problem, answer);
    bool goes_on = child.stopped == SD_STOP_MEMORY &&
                   (problem->wanted == 1 || answer->held == held) &&
                   (!problem->counts || sd_count_is_zero(&answer->count));
    return goes_on ? sd_run_join_slice(&child, status) : sd_run_join(&child, status);
}

sd_status sd_csp_auto(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    bool is_free = problem->model->constraint_count == 0 && !problem->optimises;
    if (is_free && (problem->counts || problem->wanted == 1) && !run->trace)
        return run_method(run, "tree", solve_freely, problem, NULL, answer);
    SD_TRY(run_stage(run, try_structure, problem, answer));
    SD_TRY(run_stage(run, try_repair, problem, answer));
    SD_TRY(run_stage(run, try_annealing, problem, answer));
    SD_TRY(run_stage(run, run_engine, problem, answer));
    if (may_search_locally(problem)) SD_TRY(run_stage(run, search_locally, problem, answer));
    return sd_csp_is_settled(answer) ? SD_OK : sd_run_stop(run, SD_STOP_MEMORY);
}
