/* mdp/bellman.h: the Bellman equation of a sparse MDP, and what all its solvers share. */
#pragma once
#include "core/crew.h"
#include "mdp/mdp.h"

typedef struct sd_bellman {
    sd_sparse sparse;
    double discount;
    uint32_t longest_row;
    bool may_end;  /* some choice may */
    bool may_loop; /* some policy may have no finite values */
    sd_mdp_watcher watcher;
    sd_crew *crew; /* NULL for one thread */
} sd_bellman;

sd_bellman sd_bellman_of(const sd_sparse *sparse, double discount);
/* Sets `crew` to as many of the run's threads as the model's size repays. */
sd_status sd_bellman_hire(sd_run *run, sd_bellman *problem);

/* Whether it is cheap to solve so well that every true tie is seen. */
static inline bool sd_is_small(const sd_bellman *problem) {
    return problem->sparse.entries <= 1 << 15;
}

/* A bound on the rounding error of a backup among values up to `magnitude`, that of normalising the
 * probabilities included. A reward far larger than the values is in no choice that matters. */
static inline double sd_rounding(const sd_bellman *problem, double magnitude) {
    return (problem->longest_row + 4.0) * DBL_EPSILON * magnitude;
}

/* What a sweep did to the values. */
typedef struct sd_change {
    double low, high;  /* the least and the greatest rise */
    double magnitude;  /* of the values before and after; INFINITY after an overflow */
    uint32_t switches; /* of a state's choice */
    double total;      /* of the rises; only after a sweep in place */
} sd_change;

static inline sd_change sd_no_change(void) { return (sd_change){INFINITY, -INFINITY}; }

/* Adds a state whose value went from `old` to `best`, by a choice worth `picked`. A NaN makes the
 * magnitude infinite. */
SD_INLINE void sd_change_note(sd_change *change, double old, double picked, double best) {
    double size = fabs(best) + fabs(best - old);
    change->low = SD_MIN(change->low, picked - old);
    change->high = SD_MAX(change->high, best - old);
    change->magnitude = SD_MAX(change->magnitude, SD_MIN(size, INFINITY));
}

void sd_change_merge(sd_change *total, sd_change part);

/* Calls `visit` on ranges that cover the states, on the problem's threads, and merges the results.
 */
typedef sd_change sd_range_fn(const void *context, uint32_t from, uint32_t to);
sd_status sd_each_range(sd_run *run, const sd_bellman *problem, sd_range_fn *visit,
                        const void *context, sd_change *change);

/* Starts to fetch a choice's entries, or the first few. */
SD_INLINE void sd_prefetch_row(const sd_sparse *sparse, uint32_t choice) {
    size_t entry = sparse->first_entry[choice];
    __builtin_prefetch(sparse->target + entry);
    __builtin_prefetch(sparse->target + entry + 8);
    __builtin_prefetch(sparse->probability + entry);
    __builtin_prefetch(sparse->probability + entry + 8);
}

/* Where play never ends, a rise that all states share can be added in closed form, so only the
 * spread of the rises counts (MacQueen 1966). */
static inline double sd_residual(const sd_bellman *problem, sd_change change) {
    return problem->may_end ? SD_MAX(change.high, -change.low) : (change.high - change.low) / 2;
}

/* Accounts for `count` backups as nodes, and for `work` entries. */
static inline sd_status sd_count_backups(sd_run *run, uint64_t count, uint64_t work) {
    if (run->nodes + count > run->node_limit) return sd_run_stop(run, SD_STOP_NODES);
    run->nodes += count;
    return sd_tick(run, (int64_t)(count + work / 4));
}

/* An attempt is a child run that may fail, for want of memory or after `most_backups`, without
 * stopping its parent: joining it then returns SD_OK. */
void sd_fork_attempt(sd_run *parent, sd_run *child, uint64_t most_backups);
sd_status sd_join_attempt(sd_run *child, sd_status status);

/* The backups worth spending on a side problem that may have no finite solution. */
static inline uint64_t sd_fair_effort(uint64_t states) {
    return (1 << 16) + 256 * states + 32 * SD_MIN(states * states, 1 << 20);
}

/* Refuses values that are infinite, or nearly. */
sd_status sd_refuse_overflow(sd_run *run, const double *values, uint32_t count, uint32_t *culprit);

/* Tells the watcher, if anyone listens. `change` led to the values of `step`, or from them. */
void sd_watch(sd_run *run, const sd_bellman *problem, sd_mdp_step step, sd_change change);

/* Decides when an iteration is over. Set `target` and `patience`, and zero the rest. */
typedef struct sd_finish {
    double target;     /* the residual to reach */
    uint32_t patience; /* how many steps near the rounding floor may bring no progress */
    uint32_t waited;
    double least;
} sd_finish;

/* True once the residual is at the target, is as small as rounding allows, or has overflowed. */
bool sd_is_finished(sd_finish *finish, const sd_bellman *problem, sd_change change);
