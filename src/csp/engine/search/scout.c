#include "csp/engine/search/scout.h"

#include "csp/answer.h"
#include "csp/engine/search/packer.h"
#include "csp/engine/search/trips.h"
#include "csp/engine/search/walk.h"
#include "csp/local/local.h"

enum {
    CONFLICTS_PER_GUIDE = 50,
    MOST_MISSES = 3,
    WORK_PER_MOVE = 150,
    FIRST_MOVES_PER_VARIABLE = 40
};

/* With neither `trips` nor `walk`, it runs the general local search in ever longer attempts. */
typedef struct sd_scout {
    sd_trips *trips;
    sd_walk *walk;
    uint64_t moves;
    int64_t loaded_cost;
    uint32_t misses; /* proposals in a row that were no solution */

    sd_packer *packer; /* has every other turn, for as long as its proposals get better */
    bool is_packing;
    sd_csp_value *packed; /* by variable */
    bool *is_item;
    int64_t packed_cost;
} sd_scout;

static sd_status add_packer(sd_worker *worker) {
    sd_scout *self = worker->scout;
    sd_csp_program *program = &worker->tree.program;
    sd_run *run = program->kernel.run;
    uint64_t seed = worker->tree.order.random.state;
    SD_TRY(sd_packer_init(run, worker->pool->problem, &program->packings, seed, &self->packer));
    if (!self->packer) return SD_OK;
    SD_TRY(SD_ALLOC(run, self->packed, program->variable_count));
    SD_TRY(SD_ALLOC(run, self->is_item, program->variable_count));
    const sd_packing *packing = &program->packings.items[0];
    for (uint32_t i = 0; i < packing->item_count; i++) self->is_item[packing->variables[i]] = true;
    self->packed_cost = SD_CSP_HUGE;
    return SD_OK;
}

sd_status sd_scout_init(sd_worker *worker) {
    sd_tree *tree = &worker->tree;
    SD_TRY(SD_ALLOC(tree->program.kernel.run, worker->scout, 1));
    sd_scout *self = worker->scout;
    self->moves = FIRST_MOVES_PER_VARIABLE * (uint64_t)tree->program.variable_count;
    self->loaded_cost = SD_CSP_HUGE;
    tree->order.guide = worker->guide;
    tree->order.is_hinted = true;
    SD_TRY(add_packer(worker));
    if (tree->program.tours.count == 1) return sd_trips_init(&tree->order, &self->trips);
    if (!sd_walk_applies(&tree->program)) return SD_OK;
    return sd_walk_init(&tree->program, sd_random_bits(&tree->order.random), &self->walk);
}

/* A solution of the general local search needs no confirming, but the pool needs it completed. */
static sd_status attempt(sd_run *run, sd_worker *worker, bool *has_proposal) {
    sd_csp_problem problem = *worker->pool->problem;
    problem.params = &(sd_local_params){.noise = 0.05, .restarts = -1};
    sd_csp_answer answer;
    SD_TRY(sd_csp_answer_init(run, &problem, &answer));
    sd_status status =
        (problem.optimises ? sd_local_annealing : sd_local_min_conflicts)(run, &problem, &answer);
    if (answer.held == 0 || (problem.optimises && answer.best_cost.integer > worker->pool->ceiling))
        return status;
    sd_guide_to_values(worker->guide, &worker->tree.program, answer.best, NULL);
    *has_proposal = true;
    SD_TRY(sd_pool_report(worker->pool, run->parent, answer.best, answer.best_cost.integer));
    return status;
}

static sd_status search_generally(sd_worker *worker, bool *has_proposal) {
    sd_kernel *kernel = &worker->tree.program.kernel;
    sd_run slice;
    sd_run_fork(kernel->run, &slice);
    slice.node_limit = SD_MIN(slice.node_limit, worker->scout->moves);
    slice.seed = sd_random_bits(&worker->tree.order.random);
    sd_status status = attempt(&slice, worker, has_proposal);
    kernel->work +=
        WORK_PER_MOVE * slice.nodes + 16 * (uint64_t)worker->tree.model->node_count + 1000;
    if (status == SD_STOPPED) worker->scout->moves *= 2;
    return sd_run_join_slice(&slice, status);
}

static bool pack(sd_worker *worker, uint64_t work_limit) {
    sd_scout *self = worker->scout;
    sd_csp_program *program = &worker->tree.program;
    bool has_found = sd_packer_run(self->packer, &program->kernel.work, work_limit, self->packed);
    if (has_found) sd_guide_to_values(worker->guide, program, self->packed, self->is_item);
    if (sd_packer_is_spent(self->packer)) self->packer = NULL;
    return has_found;
}

static sd_status propose(sd_worker *worker, uint64_t work_limit, bool *has_proposal) {
    sd_scout *self = worker->scout;
    sd_pool *pool = worker->pool;
    if (self->walk && pool->best_cost < self->loaded_cost) {
        self->loaded_cost = sd_pool_copy_best(pool, &worker->tree.program, worker->guide);
        sd_walk_load(self->walk, worker->guide);
    }
    clear_guide(worker->guide, &worker->tree.program.kernel);
    self->is_packing = self->packer && !self->is_packing;
    if (self->is_packing) *has_proposal = pack(worker, work_limit);
    else if (self->trips) *has_proposal = sd_trips_run(self->trips, work_limit, worker->guide);
    else if (self->walk)
        *has_proposal = sd_walk_run(self->walk, pool->ceiling, work_limit, worker->guide);
    else return search_generally(worker, has_proposal);
    return is_halted(&worker->tree.program.kernel) ? SD_STOPPED : SD_OK;
}

/* The ceiling is never imposed, so that level 0 stays as the local search knows it. */
static sd_status confirm(sd_worker *worker) {
    sd_tree *tree = &worker->tree;
    sd_scout *self = worker->scout;
    sd_tree_result outcome =
        sd_tree_search(tree, UINT64_MAX, tree->conflicts + CONFLICTS_PER_GUIDE);
    if (outcome == SD_HALTED) return SD_STOPPED;
    if (outcome == SD_EXHAUSTED) sd_pool_exhaust(worker->pool);
    int64_t cost =
        outcome == SD_SOLVED ? lower(&tree->program.kernel, tree->program.cost) : SD_CSP_HUGE;
    bool is_gain = cost < worker->pool->best_cost;
    if (is_gain) {
        SD_TRY(sd_pool_offer(worker->pool, &tree->program));
        if (!self->is_packing) self->loaded_cost = cost;
    }
    if (self->is_packing && cost >= self->packed_cost) self->packer = NULL;
    if (self->is_packing) self->packed_cost = cost;
    else self->misses = is_gain || (self->trips && outcome == SD_SOLVED) ? 0 : self->misses + 1;
    worker->is_spent = self->misses >= MOST_MISSES && !self->packer;
    sd_tree_backtrack(tree, 0);
    return SD_OK;
}

sd_status sd_scout_search(sd_worker *worker, uint64_t work_limit) {
    while (worker->tree.program.kernel.work < work_limit && !worker->pool->is_done &&
           !worker->is_spent) {
        bool has_proposal = false;
        SD_TRY(propose(worker, work_limit, &has_proposal));
        if (has_proposal && !worker->pool->is_done) SD_TRY(confirm(worker));
    }
    return SD_OK;
}
