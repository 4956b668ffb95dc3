#include "csp/engine/engine.h"

#include "csp/engine/search/opening.h"
#include "csp/engine/search/portfolio.h"
#include "csp/engine/search/squad.h"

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

static sd_status solve(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer,
                       bool only_learns) {
    sd_pool pool;
    SD_TRY(sd_pool_init(&pool, run, problem, answer));
    if (only_learns) pool.options.strategies = 1 << SD_STRATEGY_LEARNING;
    else pool.threads = SD_MIN(run->threads, SD_MAX_THREADS);
    sd_status status = run_threads(run, &pool);
    sd_pool_close(&pool);
    return status;
}

sd_status sd_csp_engine_auto(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    if (is_free_to_choose(problem)) SD_TRY(sd_opening_pack(run, problem, answer));
    return solve(run, problem, answer, false);
}

sd_status sd_csp_learning(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    return solve(run, problem, answer, true);
}
