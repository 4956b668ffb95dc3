#include "csp/engine/search/pool.h"

#include "csp/answer.h"

#include <string.h>

sd_status sd_pool_init(sd_pool *pool, sd_run *run, const sd_csp_problem *problem,
                       sd_csp_answer *answer) {
    *pool = (sd_pool){problem, .run = run, .threads = 1, .answer = answer,
                      .lock = PTHREAD_MUTEX_INITIALIZER};
    /* A solution that was reported is found once more, to learn the compiler's variables in it. */
    bool repeats = answer->held > 0 && !wants_many(pool);
    pool->ceiling = problem->optimises ? answer->cutoff.integer - !repeats : SD_CSP_HUGE;
    pool->bound = -SD_CSP_HUGE;
    pool->best_cost = SD_CSP_HUGE;
    pool->is_done = sd_csp_has_enough(answer);
    pool->only_counts = problem->counts && answer->held > 0;
    size_t count = problem->model->variable_count;
    SD_TRY(SD_ALLOC(run, pool->values, 2 * count));
    pool->start = problem->hint;
    pool->is_in_start = repeats || !problem->hint ? NULL : problem->is_hinted;
    if (repeats)
        pool->start = memcpy(pool->values + count, answer->best, count * sizeof *answer->best);
    return SD_OK;
}

void sd_pool_close(sd_pool *pool) { pthread_mutex_destroy(&pool->lock); }

sd_status sd_pool_tally(sd_pool *pool, sd_run *run, uint64_t count) {
    pthread_mutex_lock(&pool->lock);
    sd_status status = sd_csp_tally(run, pool->answer, SD_SMALL_COUNT(count));
    pthread_mutex_unlock(&pool->lock);
    return status;
}

static sd_status report(sd_pool *pool, sd_run *run, const sd_csp_value *values, int64_t cost) {
    SD_TRY(sd_csp_report(run, pool->answer, values, (sd_csp_value){cost}));
    pool->only_counts = pool->problem->counts;
    if (pool->problem->optimises) pool->ceiling = pool->answer->cutoff.integer - 1;
    if (sd_csp_has_enough(pool->answer)) pool->is_done = true;
    return SD_OK;
}

static sd_status take(sd_pool *pool, const sd_csp_program *program) {
    const sd_kernel *kernel = &program->kernel;
    int64_t cost = lower(kernel, program->cost);
    for (uint32_t variable = 0; variable < program->variable_count; variable++)
        pool->values[variable].integer = kernel->lower[variable_side(variable)];
    if (improves(pool) && cost < pool->best_cost) {
        if (!pool->best && SD_ALLOC(pool->run, pool->best, kernel->side_count / 2) != SD_OK)
            return sd_run_stop(kernel->run, SD_STOP_MEMORY);
        copy_solution(kernel, pool->best);
        pool->best_cost = cost;
    }
    return report(pool, kernel->run, pool->values, cost);
}

sd_status sd_pool_report(sd_pool *pool, sd_run *run, const sd_csp_value *values, int64_t cost) {
    pthread_mutex_lock(&pool->lock);
    sd_status status = pool->is_done ? SD_OK : report(pool, run, values, cost);
    pthread_mutex_unlock(&pool->lock);
    return status;
}

sd_status sd_pool_offer(sd_pool *pool, const sd_csp_program *program) {
    pthread_mutex_lock(&pool->lock);
    sd_status status = pool->is_done ? SD_OK : take(pool, program);
    pthread_mutex_unlock(&pool->lock);
    return status;
}

int64_t sd_pool_copy_best(sd_pool *pool, const sd_csp_program *program, int64_t *copy) {
    pthread_mutex_lock(&pool->lock);
    memcpy(copy, pool->best, program->kernel.side_count / 2 * sizeof *copy);
    int64_t cost = pool->best_cost;
    pthread_mutex_unlock(&pool->lock);
    return cost;
}

void sd_pool_raise_bound(sd_pool *pool, sd_run *run, int64_t bound) {
    if (bound <= pool->bound) return;
    pthread_mutex_lock(&pool->lock);
    if (bound > pool->bound) {
        pool->bound = bound;
        sd_csp_raise_bound(run, pool->answer, (sd_csp_value){bound});
        if (sd_csp_has_enough(pool->answer)) pool->is_done = true;
    }
    pthread_mutex_unlock(&pool->lock);
}

void sd_pool_exhaust(sd_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->answer->is_exhausted = true;
    pool->is_done = true;
    pthread_mutex_unlock(&pool->lock);
}

void sd_pool_account(sd_pool *pool, sd_run *run, sd_csp_stats *stats) {
    pthread_mutex_lock(&pool->lock);
    sd_csp_stats_add(&pool->answer->stats, stats);
    sd_csp_show_progress(run, pool->answer);
    pthread_mutex_unlock(&pool->lock);
    *stats = (sd_csp_stats){0};
}
