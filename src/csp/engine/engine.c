#include "csp/engine/engine.h"

#include "csp/answer.h"
#include "csp/engine/search/opening.h"
#include "csp/engine/search/portfolio.h"
#include "csp/engine/search/squad.h"

enum { NEAR_NODES = 2000, NEAR_NODES_PER_VARIABLE = 4 };

static sd_status run_member(sd_run *run, unsigned thread, void *pool) {
    return sd_portfolio_run(run, thread, pool);
}

static sd_status run_threads(sd_run *run, sd_pool *pool) {
    if (pool->is_done) return SD_OK;
    if (pool->threads == 1) return sd_portfolio_run(run, 0, pool);
    for (sd_strategy strategy = 0; strategy < SD_STRATEGIES; strategy++)
        if (proves(strategy) || wants_many(pool))
            SD_TRY(sd_squad_init(pool, &pool->squads[strategy]));
    return sd_race(run, pool->threads, run_member, pool);
}

static sd_status solve(sd_run *run, const sd_csp_problem *problem, sd_engine_options options,
                       unsigned threads, sd_csp_answer *answer) {
    sd_pool pool;
    SD_TRY(sd_pool_init(&pool, run, problem, answer));
    pool.options = options;
    pool.threads = SD_MIN(threads, SD_MAX_THREADS);
    sd_status status = run_threads(run, &pool);
    sd_pool_close(&pool);
    return status;
}

static sd_engine_options options_of(const sd_csp_problem *problem) {
    return problem->params ? *(const sd_engine_options *)problem->params : (sd_engine_options){0};
}

/* A solution near the hint is found soon or not at all, and a proof needs the symmetries broken. */
static sd_status look_near_hint(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    uint64_t nodes =
        NEAR_NODES + NEAR_NODES_PER_VARIABLE * (uint64_t)problem->model->variable_count;
    sd_run slice;
    sd_run_fork(run, &slice);
    slice.node_limit = SD_MIN(slice.node_limit, nodes);
    return sd_run_join_slice(&slice, solve(&slice, problem, options_of(problem), 1, answer));
}

sd_status sd_csp_engine_auto(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    sd_engine_options options = options_of(problem);
    if (problem->wanted == 1) {
        if (!is_free_to_choose(problem, &options)) SD_TRY(look_near_hint(run, problem, answer));
        if (sd_csp_is_settled(answer)) return SD_OK;
        options.may_stray = true;
        SD_TRY(sd_opening_pack(run, problem, answer));
    }
    return solve(run, problem, options, run->threads, answer);
}

sd_status sd_csp_learning(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    sd_engine_options options = options_of(problem);
    options.strategies = 1 << SD_STRATEGY_LEARNING;
    return solve(run, problem, options, 1, answer);
}
