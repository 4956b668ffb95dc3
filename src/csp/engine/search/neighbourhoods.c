/* What is kept of the solution is decided at level 1, and taken for granted: the clauses learned
 * under it are short, and are dropped afterwards. Each kind of neighbourhood grows while it can be
 * searched to the end, shrinks while it cannot, and is picked as often as it has paid. */
#include "csp/engine/search/neighbourhoods.h"

#include "csp/engine/kernel/clauses.h"
#include "csp/engine/search/relatives.h"

enum { CONFLICTS_PER_ROUND = 100, FIRST_SIZE = 12 };
#define GROWTH 1.05

typedef struct record {
    double size;
    double gain, work; /* fading sums */
} record;

typedef struct sd_neighbourhoods {
    sd_relatives relatives;
    record records[SD_KINSHIPS];
} sd_neighbourhoods;

sd_status sd_neighbourhoods_init(sd_worker *worker) {
    sd_tree *tree = &worker->tree;
    SD_TRY(SD_ALLOC(tree->program.kernel.run, worker->neighbourhoods, 1));
    for (sd_kinship kinship = 0; kinship < SD_KINSHIPS; kinship++)
        worker->neighbourhoods->records[kinship] =
            (record){worker->pool->options.is_restless ? 1 : FIRST_SIZE, 1, 1};
    sd_order_prefer_orderings(&tree->order);
    tree->is_local = true;
    tree->order.guide = NULL;
    tree->order.is_hinted = false;
    return sd_relatives_init(&worker->neighbourhoods->relatives, &tree->program, tree->model,
                             tree->order.standings, tree->order.random);
}

static sd_kinship choose_kinship(sd_neighbourhoods *self) {
    double rates[SD_KINSHIPS], total = 0, best = 0;
    for (sd_kinship kinship = 0; kinship < SD_KINSHIPS; kinship++) {
        const record *own = &self->records[kinship];
        rates[kinship] = sd_relatives_has(&self->relatives, kinship) ? own->gain / own->work : -1;
        best = fmax(best, rates[kinship]);
    }
    for (sd_kinship kinship = 0; kinship < SD_KINSHIPS; kinship++)
        total += rates[kinship] = rates[kinship] < 0 ? 0 : rates[kinship] + best / 8 + 1e-300;
    double left = total * sd_random_unit(&self->relatives.random);
    for (sd_kinship kinship = SD_KINSHIPS - 1; kinship > 0; kinship--)
        if ((left -= rates[kinship]) < 0) return kinship;
    return SD_KIN_RANDOM;
}

static bool is_kept(const sd_worker *worker, sd_side side) {
    uint32_t variable = variable_behind(&worker->tree.program, side);
    return variable == SD_NO_ID || !worker->neighbourhoods->relatives.is_free[variable];
}

static bool keep_value(sd_worker *worker, sd_side side) {
    sd_kernel *kernel = &worker->tree.program.kernel;
    const sd_reason given = {SD_BY_FACT};
    const sd_domain *domain = domain_of(kernel, side);
    int64_t value = worker->guide[side / 2];
    if (domain) return infer(kernel, raised(flag_of(domain, rank_of(domain, value))), given);
    return infer(kernel, at_least(side_view(side), value), given) &&
           infer(kernel, at_most(side_view(side), value), given);
}

/* Tasks keep their order and not their times, so that they can close up. Where there are no
 * orderings to say that, they may start earlier. */
static bool keep_the_rest(sd_worker *worker) {
    const sd_csp_program *program = &worker->tree.program;
    sd_kernel *kernel = &worker->tree.program.kernel;
    const sd_relatives *relatives = &worker->neighbourhoods->relatives;
    for (size_t i = 0; i < relatives->keys.count; i++) {
        sd_side side = variable_side(relatives->keys.items[i]);
        if (!is_kept(worker, side)) continue;
        if (!worker->tree.order.standings[side / 2].is_start) {
            if (!keep_value(worker, side)) return false;
        } else if (program->has_cumulative &&
                   !infer(kernel, at_most(side_view(side), worker->guide[side / 2]),
                          (sd_reason){SD_BY_FACT})) {
            return false;
        }
    }
    for (size_t i = 0; i < program->orderings.count; i++) {
        const sd_disjunction *own = &program->orderings.items[i];
        if (is_kept(worker, own->first) && is_kept(worker, own->second) &&
            !keep_value(worker, own->flag))
            return false;
    }
    return true;
}

/* Takes every better solution within the neighbourhood, until it has none or time is up. */
static sd_tree_result explore(sd_worker *worker) {
    sd_tree *tree = &worker->tree;
    sd_kernel *kernel = &tree->program.kernel;
    uint64_t limit = tree->conflicts + CONFLICTS_PER_ROUND;
    for (;;) {
        sd_tree_result outcome = sd_tree_search(tree, UINT64_MAX, limit);
        if (outcome != SD_SOLVED) return outcome;
        copy_solution(kernel, worker->guide);
        worker->guide_cost = lower(kernel, tree->program.cost);
        if (worker->guide_cost < worker->pool->best_cost &&
            sd_pool_offer(worker->pool, &tree->program) != SD_OK)
            return SD_HALTED;
        tree->ceiling = worker->guide_cost - 1;
        tree->conflicts++;
        sd_tree_backtrack(tree, tree->base);
    }
}

static sd_status run_round(sd_worker *worker) {
    sd_neighbourhoods *self = worker->neighbourhoods;
    sd_tree *tree = &worker->tree;
    sd_kernel *kernel = &tree->program.kernel;
    sd_kinship kinship = choose_kinship(self);
    record *own = &self->records[kinship];
    uint64_t work = kernel->work;
    int64_t cost = worker->guide_cost;
    size_t clauses = kernel->clauses.count;
    sd_relatives_pick(&self->relatives, kinship, (size_t)own->size, worker->guide);
    sd_kernel_descend(kernel);
    SD_TRY(sd_tick(kernel->run, (int64_t)self->relatives.keys.count + 1));
    tree->base = tree->floor = 1;
    tree->ceiling = cost;
    tree->has_failed = !keep_the_rest(worker);
    sd_tree_result outcome = explore(worker);
    if (outcome == SD_HALTED) return SD_STOPPED;
    sd_tree_backtrack(tree, 0);
    sd_clauses_truncate(kernel, clauses);
    kernel->work += 64;
    own->size = outcome == SD_EXHAUSTED
                    ? fmin(own->size * GROWTH, (double)self->relatives.keys.count)
                    : fmax(own->size / GROWTH, 2);
    own->gain = 0.98 * own->gain + (worker->guide_cost < cost);
    own->work = 0.98 * own->work + (double)(kernel->work - work);
    return SD_OK;
}

sd_status sd_neighbourhoods_search(sd_worker *worker, uint64_t work_limit) {
    sd_pool *pool = worker->pool;
    while (worker->tree.program.kernel.work < work_limit && !pool->is_done) {
        if (pool->best_cost < worker->guide_cost)
            worker->guide_cost = sd_pool_copy_best(pool, &worker->tree.program, worker->guide);
        SD_TRY(run_round(worker));
    }
    return SD_OK;
}
