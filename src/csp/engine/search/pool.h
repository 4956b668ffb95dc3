/* csp/engine/search/pool.h: what the searches for one problem share: the answer, and the best
 * solution with the compiler's variables in it. Any thread may call these; one lock guards it. */
#pragma once
#include "core/parallel.h"
#include "csp/engine/compile/program.h"

#include <pthread.h>

typedef struct sd_pool {
    const sd_csp_problem *problem;
    sd_engine_options options;
    const sd_csp_value *start; /* the best solution from before, else the hint, else NULL */
    const bool *is_in_start;   /* by variable; NULL if all are */
    sd_run *run;               /* the parent of every search's run */
    unsigned threads;
    struct sd_squad *squads[SD_STRATEGIES]; /* NULL for a strategy whose searches work alone */

    /* These may be read without the lock. */
    _Atomic int64_t ceiling;   /* the greatest cost still wanted */
    _Atomic int64_t bound;     /* no wanted solution costs less */
    _Atomic int64_t best_cost; /* SD_CSP_HUGE until there is a `best` */
    atomic_size_t footprint;   /* the memory of a search; 0 until the first has had a turn */
    atomic_bool is_done;
    atomic_bool only_counts; /* solutions are counted, and the one to show is there */

    pthread_mutex_t lock;
    sd_csp_answer *answer;
    int64_t *best; /* by variable of a kernel */
    sd_csp_value *values;
} sd_pool;

sd_status sd_pool_init(sd_pool *pool, sd_run *run, const sd_csp_problem *problem,
                       sd_csp_answer *answer);
void sd_pool_close(sd_pool *pool);

/* Takes the solution that a program is fixed to. */
sd_status sd_pool_offer(sd_pool *pool, const sd_csp_program *program);
/* Counts solutions that are not offered. */
sd_status sd_pool_tally(sd_pool *pool, sd_run *run, uint64_t count);
/* Takes a solution that lacks the compiler's variables. */
sd_status sd_pool_report(sd_pool *pool, sd_run *run, const sd_csp_value *values, int64_t cost);
/* Copies the best solution, and returns its cost. */
int64_t sd_pool_copy_best(sd_pool *pool, const sd_csp_program *program, int64_t *copy);
void sd_pool_raise_bound(sd_pool *pool, sd_run *run, int64_t bound);
/* Takes a proof that nothing more is wanted. */
void sd_pool_exhaust(sd_pool *pool);
/* Adds to the answer's counters, and zeroes `stats`. */
void sd_pool_account(sd_pool *pool, sd_run *run, sd_csp_stats *stats);

static inline bool wants_many(const sd_pool *pool) { return pool->problem->wanted > 1; }

/* Whether the one best solution is sought. */
static inline bool improves(const sd_pool *pool) {
    return pool->problem->optimises && !wants_many(pool);
}

static inline void copy_solution(const sd_kernel *kernel, int64_t *copy) {
    for (sd_side side = 0; side < kernel->side_count; side += 2)
        copy[side / 2] = kernel->lower[side];
}
