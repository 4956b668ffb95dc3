/* When to restart, what to forget, and what to do with a solution. */
#include "csp/engine/search/worker.h"

#include "csp/engine/kernel/build.h"
#include "csp/engine/kernel/clauses.h"
#include "csp/engine/relaxation/relaxation.h"
#include "csp/engine/search/narrate.h"
#include "csp/engine/search/neighbourhoods.h"

#include <math.h>

enum {
    LEARNING_RESTART_UNIT = 50,
    PLAIN_RESTART_UNIT = 100,
    FIRST_REDUCTION = 2000,
    REDUCTION_GROWTH = 100,
    SCARCE_SOLUTIONS = 4000, /* conflicts from one to the next */
    RESTLESS_PERIOD = 2,
};
#define PLAIN_RESTART_GROWTH 1.5

/* 1, 1, 2, 1, 1, 2, 4, ... (Luby, Sinclair and Zuckerman, 1993), from index 1. */
static uint64_t luby(uint64_t index) {
    while (index & (index + 1)) index -= (UINT64_C(1) << (63 - __builtin_clzll(index))) - 1;
    return (index + 1) / 2;
}

static void plan_restart(sd_worker *worker) {
    const sd_tree *tree = &worker->tree;
    uint64_t index = ++worker->restarts;
    double period = tree->learns ? (double)(LEARNING_RESTART_UNIT * luby(index))
                                 : PLAIN_RESTART_UNIT * pow(PLAIN_RESTART_GROWTH, (double)index);
    if (worker->pool->options.is_restless) period = (double)(RESTLESS_PERIOD * luby(index));
    worker->restart_at = tree->conflicts + (uint64_t)fmin(period, 1e18);
}

static void plan_reduction(sd_worker *worker) {
    uint64_t period = FIRST_REDUCTION + REDUCTION_GROWTH * worker->reductions++;
    if (worker->pool->options.is_restless) period = RESTLESS_PERIOD + worker->reductions;
    worker->reduce_at = worker->tree.conflicts + period;
}

static void follow_hint(sd_worker *worker) {
    const sd_csp_problem *problem = worker->pool->problem;
    const sd_kernel *kernel = &worker->tree.program.kernel;
    for (uint32_t variable = 0; variable < kernel->side_count / 2; variable++)
        worker->guide[variable] = SD_NO_PHASE;
    for (uint32_t variable = 0; variable < problem->model->variable_count; variable++) {
        if (!problem->is_hinted[variable]) continue;
        int64_t value = problem->hint[variable].integer;
        const sd_domain *domain = domain_of(kernel, variable_side(variable));
        worker->guide[variable_side(variable) / 2] = value;
        for (uint32_t rank = 0; domain && rank < domain->count; rank++)
            worker->guide[flag_of(domain, rank) / 2] = value_of(domain, rank) == value;
    }
    worker->tree.order.guide = worker->guide;
    worker->tree.order.is_hinted = true;
}

static sd_status status_of(sd_worker *worker, sd_outcome outcome) {
    if (outcome == SD_EXHAUSTED) sd_pool_exhaust(worker->pool);
    return outcome == SD_HALTED ? SD_STOPPED : SD_OK;
}

sd_status sd_worker_init(sd_worker *worker, sd_run *run, sd_pool *pool, uint64_t seed) {
    *worker = (sd_worker){pool, .tree = {.model = pool->problem->model, .ceiling = SD_CSP_HUGE},
                          .guide_cost = SD_CSP_HUGE};
    sd_program *program = &worker->tree.program;
    SD_TRY(sd_program_compile(run, pool->problem, &pool->options, program));
    if (!sd_kernel_start(&program->kernel))
        return status_of(worker, run->halted ? SD_HALTED : SD_EXHAUSTED);
    SD_TRY(sd_order_init(&worker->tree.order, program, wants_many(pool), seed));
    if (pool->problem->hint || pool->problem->optimises)
        SD_TRY(SD_ALLOC(run, worker->guide, program->kernel.side_count / 2));
    if (pool->problem->hint) follow_hint(worker);
    if (pool->problem->optimises)
        sd_pool_raise_bound(pool, run, lower(&program->kernel, program->cost));
    return SD_OK;
}

sd_status sd_worker_assign(sd_worker *worker, sd_strategy strategy) {
    sd_tree *tree = &worker->tree;
    worker->strategy = strategy;
    tree->learns = strategy != SD_STRATEGY_PLAIN;
    plan_restart(worker);
    plan_reduction(worker);
    if (strategy == SD_STRATEGY_NEIGHBOURHOODS) return sd_neighbourhoods_init(worker);
    if (strategy != SD_STRATEGY_RELAXING) return SD_OK;
    SD_TRY(sd_relaxation_attach(&tree->program, &tree->relaxation));
    if (wants_many(worker->pool)) tree->relaxation = NULL; /* it might decide any variable */
    return SD_OK;
}

/* Catches up with what the pool knows. Returns whether there is a new best solution. */
static bool catch_up(sd_worker *worker) {
    sd_pool *pool = worker->pool;
    sd_tree *tree = &worker->tree;
    tree->ceiling = pool->ceiling;
    if (pool->best_cost >= worker->guide_cost) return false;
    if (worker->guide_cost == SD_CSP_HUGE) sd_order_prefer_orderings(&tree->order);
    worker->guide_cost = sd_pool_copy_best(pool, &tree->program, worker->guide);
    tree->order.guide = tree->learns ? worker->guide : NULL;
    tree->order.is_hinted = false;
    return true;
}

/* Does what can only be done at level 0. */
static sd_outcome tend_root(sd_worker *worker) {
    sd_pool *pool = worker->pool;
    sd_tree *tree = &worker->tree;
    sd_kernel *kernel = &tree->program.kernel;
    sd_outcome outcome = sd_tree_settle(tree);
    if (outcome != SD_PAUSED) return outcome;
    if (pool->problem->optimises && !wants_many(pool))
        sd_pool_raise_bound(pool, kernel->run, lower(kernel, tree->program.cost));
    bool is_due =
        kernel->root_changes > kernel->side_count / 64 && kernel->work >= worker->simplify_at;
    if (is_due || pool->options.is_restless) {
        uint64_t before = kernel->work;
        sd_kernel_simplify(kernel);
        worker->simplify_at = kernel->work + 16 * (kernel->work - before);
    }
    return is_halted(kernel) ? SD_HALTED : SD_PAUSED;
}

/* While better solutions come without a struggle, asks for ever larger steps. */
static void aim_lower(sd_worker *worker) {
    sd_tree *tree = &worker->tree;
    const sd_kernel *kernel = &tree->program.kernel;
    int64_t room = width(kernel, tree->program.cost.side);
    worker->stride = SD_MIN(worker->stride, room / 2);
    if (worker->stride == 0) return;
    sd_tree_decide(tree,
                   at_most(tree->program.cost, upper(kernel, tree->program.cost) - worker->stride));
}

static sd_outcome restart(sd_worker *worker) {
    sd_tree_restart(&worker->tree);
    return tend_root(worker);
}

static sd_outcome take_solution(sd_worker *worker) {
    sd_tree *tree = &worker->tree;
    if (tree->program.kernel.run->trace) sd_narrate_solution(tree);
    if (sd_pool_offer(worker->pool, &tree->program) != SD_OK) return SD_HALTED;
    if (worker->pool->is_done) return SD_PAUSED;
    bool came_easily = tree->conflicts - worker->solved_at < LEARNING_RESTART_UNIT;
    worker->solved_at = tree->conflicts;
    catch_up(worker);
    if (wants_many(worker->pool)) {
        if (worker->adapts) tree->learns = false;
        worker->restart_at = UINT64_MAX;
        return sd_tree_pass_solution(tree) ? SD_PAUSED : SD_EXHAUSTED;
    }
    worker->stride = came_easily ? 2 * worker->stride + 1 : worker->stride / 2;
    if (!tree->learns && !came_easily) return SD_PAUSED;
    sd_outcome outcome = restart(worker);
    if (outcome == SD_PAUSED) aim_lower(worker);
    return outcome;
}

static sd_outcome keep_house(sd_worker *worker) {
    sd_tree *tree = &worker->tree;
    if (tree->conflicts >= worker->reduce_at) {
        if (tree->learns) sd_clauses_reduce(&tree->program.kernel);
        plan_reduction(worker);
        if (worker->adapts && !tree->learns &&
            tree->conflicts - worker->solved_at > SCARCE_SOLUTIONS) {
            tree->learns = true;
            worker->restart_at = worker->restarts = 0;
        }
    }
    if (tree->conflicts < worker->restart_at) return SD_PAUSED;
    worker->stride /= 4;
    plan_restart(worker);
    return restart(worker);
}

static sd_status search(sd_worker *worker, uint64_t work_limit) {
    sd_tree *tree = &worker->tree;
    sd_outcome outcome = SD_PAUSED;
    if (catch_up(worker) && tree->learns) sd_tree_restart(tree);
    if (tree->program.kernel.level == 0) outcome = tend_root(worker);
    while (outcome == SD_PAUSED && tree->program.kernel.work < work_limit &&
           !worker->pool->is_done) {
        outcome = sd_tree_search(tree, work_limit, SD_MIN(worker->restart_at, worker->reduce_at));
        if (outcome == SD_SOLVED) outcome = take_solution(worker);
        else if (outcome == SD_PAUSED) outcome = keep_house(worker);
    }
    return status_of(worker, outcome);
}

sd_status sd_worker_run(sd_worker *worker, uint64_t work) {
    sd_kernel *kernel = &worker->tree.program.kernel;
    uint64_t limit = kernel->work + work;
    sd_status status =
        worker->neighbourhoods ? sd_neighbourhoods_search(worker, limit) : search(worker, limit);
    worker->tree.stats.propagations += kernel->propagations;
    kernel->propagations = 0;
    sd_pool_account(worker->pool, kernel->run, &worker->tree.stats);
    return status;
}
