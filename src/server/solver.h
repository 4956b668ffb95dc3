/* server/solver.h: sd_solve as the daemon calls it: within its caps, on a task of its pool, and
 * with its stored models. Thread-safe. */
#pragma once
#include "protocol/solve.h"
#include "server/pool.h"
#include "store/cache.h"

enum { SD_MAX_KINDS = 8, SD_VERDICTS = SD_INFEASIBLE + 1, SD_STOPS = SD_STOP_CANCELLED + 1 };

typedef struct sd_solver {
    sd_pool *pool;
    sd_cache *cache;
    int64_t max_time_ms;
    size_t default_memory, max_memory;
    atomic_uint_fast64_t results[SD_MAX_KINDS][SD_VERDICTS][SD_STOPS]; /* by sd_kind_index */
} sd_solver;

typedef struct sd_work_order {
    const sd_kind *kind;
    const char *owner;
    sd_text request;
    int64_t started; /* when its time begins to count */
    sd_listener listener;
    bool validate_only;
    int64_t asked; /* when it was sent, which for a line of a batch is earlier */
} sd_work_order;

typedef struct sd_summary {
    sd_status status;
    bool lacked_store;     /* the request names a model, and the store is away */
    const char *algorithm; /* these three describe a result */
    sd_verdict verdict;
    sd_stop stopped;
} sd_summary;

/* The inverse of sd_kind_at. */
size_t sd_kind_index(const sd_kind *kind);

/* When the answer is due. Takes time in proportion to the request's length. */
int64_t sd_solver_deadline(const sd_solver *solver, sd_text request, int64_t started);

/* Appends the result or the problem to `reply`. Sets the deadline of `task`, the caller's own, if
 * that is 0. */
sd_summary sd_solver_run(sd_solver *solver, sd_task *task, const sd_work_order *order,
                         sd_writer *reply);
