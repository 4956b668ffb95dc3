/* When to restart, what to forget, and what to do with a solution. */
#include "csp/engine/search/worker.h"

#include "csp/engine/kernel/build.h"
#include "csp/engine/relaxation/relaxation.h"
#include "csp/engine/search/beliefs.h"
#include "csp/engine/search/narrate.h"
#include "csp/engine/search/neighbourhoods.h"
#include "csp/engine/search/scout.h"

#include <math.h>

enum {
    LEARNING_RESTART_UNIT = 100,
    FEW_CONFLICTS = 50,
    PLAIN_RESTART_UNIT = 100,
    DIVE_RESTART_UNIT = 20,
    FIRST_REDUCTION = 2000,
    REDUCTION_GROWTH = 100,
    SCARCE_SOLUTIONS = 4000, /* conflicts from one to the next */
    RESTLESS_PERIOD = 2,
    SOLITARY_RESTARTS = 8, /* teach a plain search what to decide first, before it splits */
    SHARED_GLUE = 8,       /* of the loosest clauses that other threads are sent */
    WORK_PER_STEP = 20000,
};
#define PLAIN_RESTART_GROWTH 1.3
#define BRISK_DECAY 0.92 /* of activities on every other thread, so that the learners differ */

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
    if (worker->strategy == SD_STRATEGY_BELIEVING)
        period = (double)(DIVE_RESTART_UNIT * luby(index));
    if (worker->pool->options.is_restless) period = (double)(RESTLESS_PERIOD * luby(index));
    worker->restart_at = tree->conflicts + (uint64_t)fmin(period, 1e18);
}

static void plan_reduction(sd_worker *worker) {
    uint64_t period = FIRST_REDUCTION + REDUCTION_GROWTH * worker->reductions++;
    if (worker->pool->options.is_restless) period = RESTLESS_PERIOD + worker->reductions;
    worker->reduce_at = worker->tree.conflicts + period;
}

static void follow_start(sd_worker *worker) {
    const sd_pool *pool = worker->pool;
    sd_guide_to_values(worker->guide, &worker->tree.program, pool->start, pool->is_in_start);
    worker->tree.order.guide = worker->guide;
    worker->tree.order.is_hinted = true;
}

static sd_status status_of(sd_worker *worker, sd_tree_result outcome) {
    if (outcome == SD_EXHAUSTED) sd_pool_exhaust(worker->pool);
    return outcome == SD_HALTED ? SD_STOPPED : SD_OK;
}

sd_status sd_worker_init(sd_worker *worker, sd_run *run, sd_pool *pool, unsigned thread,
                         unsigned seat) {
    *worker = (sd_worker){pool,
                          .member = {NULL, pool, &worker->tree, thread},
                          .tree = {.model = pool->problem->model, .ceiling = SD_CSP_HUGE},
                          .guide_cost = SD_CSP_HUGE,
                          .root_bound = -SD_CSP_HUGE,
                          .climb.aim = -SD_CSP_HUGE};
    uint64_t seed = thread * SD_STRATEGIES + seat;
    sd_csp_program *program = &worker->tree.program;
    SD_TRY(sd_csp_program_compile(run, pool->problem, &pool->options, program));
    if (!sd_kernel_start(&program->kernel))
        return status_of(worker, run->halted ? SD_HALTED : SD_EXHAUSTED);
    SD_TRY(sd_order_init(&worker->tree.order, program, wants_many(pool), seed));
    SD_TRY(SD_ALLOC(run, worker->guide, program->kernel.side_count / 2));
    if (pool->start) follow_start(worker);
    if (pool->problem->optimises)
        sd_pool_raise_bound(pool, run, lower(&program->kernel, program->cost));
    return SD_OK;
}

sd_status sd_worker_assign(sd_worker *worker, sd_strategy strategy) {
    sd_tree *tree = &worker->tree;
    worker->strategy = strategy;
    worker->member.squad = worker->pool->squads[strategy];
    tree->shares = worker->member.squad != NULL;
    if (strategy == SD_STRATEGY_LEARNING && !wants_many(worker->pool))
        tree->shared_glue = SHARED_GLUE;
    if (worker->member.thread % 2) tree->order.decay = BRISK_DECAY;
    tree->learns = strategy == SD_STRATEGY_LEARNING || strategy == SD_STRATEGY_NEIGHBOURHOODS ||
                   strategy == SD_STRATEGY_SCOUTING;
    const sd_csp_problem *problem = worker->pool->problem;
    tree->order.raises_flags = !problem->optimises && !problem->hint &&
                               strategy == SD_STRATEGY_LEARNING &&
                               sd_beliefs_apply(&tree->program.kernel);
    plan_restart(worker);
    plan_reduction(worker);
    if (wants_many(worker->pool)) return SD_OK; /* the helpers below might decide any variable */
    switch (strategy) {
    case SD_STRATEGY_NEIGHBOURHOODS: return sd_neighbourhoods_init(worker);
    case SD_STRATEGY_BELIEVING:
        return sd_beliefs_init(&tree->program.kernel, worker->member.thread, &tree->beliefs);
    case SD_STRATEGY_RELAXING:
        SD_TRY(sd_relaxation_attach(&tree->program, &tree->relaxation));
        worker->is_spent = !tree->relaxation;
        return SD_OK;
    case SD_STRATEGY_SCOUTING: return sd_scout_init(worker);
    default: return SD_OK;
    }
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
static sd_tree_result tend_root(sd_worker *worker) {
    sd_pool *pool = worker->pool;
    sd_tree *tree = &worker->tree;
    sd_kernel *kernel = &tree->program.kernel;
    sd_tree_result outcome = sd_tree_settle(tree);
    if (outcome == SD_PAUSED && tree->shares) outcome = sd_squad_exchange(&worker->member);
    if (outcome != SD_PAUSED) return outcome;
    if (improves(pool)) sd_pool_raise_bound(pool, kernel->run, lower(kernel, tree->program.cost));
    worker->root_bound = lower(kernel, tree->program.cost);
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

/* Whether it now searches parts of its squad's tree. Solutions that are listed must not repeat. */
static bool splits(const sd_worker *worker) {
    if (!worker->member.squad || worker->tree.shared_glue) return false;
    if (wants_many(worker->pool)) return true;
    if (worker->tree.relaxation) return worker->restarts > 1;
    return !worker->climbs &&
           worker->restarts > (worker->pool->options.is_restless ? 1 : SOLITARY_RESTARTS);
}

static sd_tree_result restart(sd_worker *worker) {
    sd_tree *tree = &worker->tree;
    if (worker->member.holds_part) sd_squad_abandon(&worker->member);
    else sd_tree_restart(tree);
    tree->pauses_at_root = false;
    sd_tree_result outcome = tend_root(worker);
    if (outcome == SD_PAUSED && worker->climbs && !splits(worker)) {
        int64_t aim = sd_tree_next_aim(tree, &worker->climb);
        tree->pauses_at_root = aim < SD_CSP_HUGE;
        if (tree->pauses_at_root) sd_tree_decide(tree, at_most(tree->program.cost, aim));
    }
    tree->program.kernel.eager_level = tree->pauses_at_root;
    return outcome;
}

static sd_tree_result take_solution(sd_worker *worker) {
    sd_tree *tree = &worker->tree;
    if (tree->program.kernel.run->trace) sd_narrate_solution(tree);
    if (worker->pool->only_counts) worker->untallied++;
    else if (sd_pool_offer(worker->pool, &tree->program) != SD_OK) return SD_HALTED;
    if (worker->pool->is_done) return SD_PAUSED;
    bool came_easily = tree->conflicts - worker->solved_at < FEW_CONFLICTS;
    worker->solved_at = tree->conflicts;
    catch_up(worker);
    if (wants_many(worker->pool)) {
        if (worker->adapts) tree->learns = false;
        worker->restart_at = UINT64_MAX;
        return sd_tree_pass_solution(tree) ? SD_PAUSED : SD_EXHAUSTED;
    }
    worker->stride = came_easily ? 2 * worker->stride + 1 : worker->stride / 2;
    if (!tree->learns && (!came_easily || tree->relaxation)) return SD_PAUSED;
    sd_tree_result outcome = restart(worker);
    if (outcome == SD_PAUSED && tree->program.kernel.level == 0 && !splits(worker))
        aim_lower(worker);
    return outcome;
}

static sd_tree_result keep_house(sd_worker *worker) {
    sd_tree *tree = &worker->tree;
    if (tree->conflicts >= worker->reduce_at) {
        if (tree->learns) sd_clauses_reduce(&tree->program.kernel);
        plan_reduction(worker);
        bool is_stuck = tree->conflicts - worker->solved_at > SCARCE_SOLUTIONS;
        if (worker->adapts && !tree->learns && is_stuck) {
            tree->learns = true;
            worker->restart_at = worker->restarts = 0;
        }
    }
    if (tree->pauses_at_root && tree->program.kernel.level == 0) return restart(worker);
    bool is_called_off = worker->member.holds_part && worker->member.squad->is_abandoned;
    if (tree->conflicts < worker->restart_at && !is_called_off) return SD_PAUSED;
    worker->stride /= 4;
    if (worker->restart_at != UINT64_MAX) plan_restart(worker);
    /* After its first dive, branch and cut always climbs: depth first, it could spend long on
     * solutions far from the bound. */
    if (tree->relaxation && worker->pool->problem->optimises) {
        worker->climbs = true;
        worker->restart_at = UINT64_MAX;
    }
    return restart(worker);
}

static sd_tree_result begin_turn(sd_worker *worker, bool climbs) {
    sd_tree *tree = &worker->tree;
    bool has_news = catch_up(worker), turns = !tree->relaxation && climbs != worker->climbs;
    if (turns) worker->climbs = climbs;
    if (turns || (has_news && tree->learns)) return restart(worker);
    return tree->program.kernel.level == 0 ? tend_root(worker) : SD_PAUSED;
}

static sd_tree_result advance(sd_worker *worker, uint64_t work_limit) {
    sd_tree_result outcome =
        sd_tree_search(&worker->tree, work_limit, SD_MIN(worker->restart_at, worker->reduce_at));
    if (outcome == SD_SOLVED) return take_solution(worker);
    return outcome == SD_PAUSED ? keep_house(worker) : outcome;
}

static sd_tree_result enter_part(sd_worker *worker) {
    sd_tree_result outcome =
        worker->tree.program.kernel.level > 0 ? restart(worker) : tend_root(worker);
    if (outcome == SD_PAUSED)
        outcome = sd_squad_enter(&worker->member, worker->climbs, &worker->is_idle);
    return outcome;
}

/* In short steps, as the others may have news or need work. */
static sd_tree_result advance_with_squad(sd_worker *worker, uint64_t work_limit) {
    sd_membership *member = &worker->member;
    uint64_t stop = worker->tree.program.kernel.work +
                    (worker->pool->options.is_restless ? RESTLESS_PERIOD : WORK_PER_STEP);
    worker->tree.ceiling = worker->pool->ceiling;
    sd_tree_result outcome = splits(worker) && !member->holds_part
                                 ? enter_part(worker)
                                 : advance(worker, SD_MIN(work_limit, stop));
    if (!member->holds_part) return outcome;
    if (outcome == SD_PAUSED) sd_squad_share(member);
    return outcome == SD_EXHAUSTED ? sd_squad_finish(member) : outcome;
}

static sd_status search(sd_worker *worker, uint64_t work_limit, bool climbs) {
    const sd_kernel *kernel = &worker->tree.program.kernel;
    if (worker->tree.relaxation) sd_relaxation_resume(worker->tree.relaxation, work_limit);
    sd_tree_result outcome = begin_turn(worker, climbs);
    worker->is_idle = false;
    while (outcome == SD_PAUSED && kernel->work < work_limit && !worker->is_idle &&
           !worker->pool->is_done)
        outcome = (worker->member.squad ? advance_with_squad : advance)(worker, work_limit);
    uint64_t count = worker->untallied;
    worker->untallied = 0;
    if (count > 0) SD_TRY(sd_pool_tally(worker->pool, kernel->run, count));
    return status_of(worker, outcome);
}

sd_status sd_worker_run(sd_worker *worker, uint64_t work, bool climbs) {
    sd_kernel *kernel = &worker->tree.program.kernel;
    uint64_t limit = kernel->work + work;
    sd_status status = SD_OK;
    if (worker->neighbourhoods) status = sd_neighbourhoods_search(worker, limit);
    else if (worker->scout) status = sd_scout_search(worker, limit);
    else if (!worker->is_spent) status = search(worker, limit, climbs);
    worker->tree.stats.propagations += kernel->propagations;
    kernel->propagations = 0;
    sd_pool_account(worker->pool, kernel->run, &worker->tree.stats);
    return status;
}
