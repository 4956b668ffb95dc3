/* csp/engine/search/worker.h: one strategy on a kernel of its own, which runs a turn at a time. */
#pragma once
#include "csp/engine/search/squad.h"

typedef struct sd_worker {
    sd_pool *pool;
    sd_strategy strategy;
    sd_membership member;
    sd_tree tree;
    int64_t *guide;     /* the best solution that it knows of, or the hint */
    int64_t guide_cost; /* SD_CSP_HUGE unless it is a solution */
    int64_t root_bound; /* on the cost, by its own proof */
    bool is_spent;      /* its strategy has nothing more to offer on this model */
    bool is_idle;       /* its last turn ended early, as its squad had no part for it */
    uint64_t untallied; /* solutions that it has counted in this turn */
    bool adapts;        /* when enumerating, it learns only while solutions are scarce */

    uint64_t restart_at, reduce_at, solved_at; /* in conflicts */
    uint64_t simplify_at;                      /* in work */
    uint64_t restarts, reductions;
    int64_t stride; /* how far below the ceiling the next solution is sought first */
    bool climbs;    /* it looks only just above the bound, to raise that */
    sd_aim climb;

    struct sd_neighbourhoods *neighbourhoods;
    struct sd_scout *scout;
} sd_worker;

/* Compiles the problem, and propagates. That may already end the pool. */
sd_status sd_worker_init(sd_worker *worker, sd_run *run, sd_pool *pool, unsigned thread,
                         unsigned seat);
/* Gives it a strategy, before its first turn. */
sd_status sd_worker_assign(sd_worker *worker, sd_strategy strategy);
/* Works about so much more, or until the pool is done. With `climbs`, it works on the bound. */
sd_status sd_worker_run(sd_worker *worker, uint64_t work, bool climbs);
