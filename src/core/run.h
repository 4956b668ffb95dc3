/* core/run.h: the one context of a solve: its limits, its memory, and where its fault goes.
 *
 * Every loop whose length depends on the request calls sd_tick or sd_count_node. Once a limit is
 * reached they return SD_STOPPED, and keep doing so. A solver then calls sd_run_wrap_up, builds
 * its best answer so far and returns SD_OK; `stopped` still tells the caller what happened.
 *
 * A run belongs to one thread and must not be copied. A child run (sd_run_fork) serves as scratch
 * memory, as a slice of the parent's limits, or as the context of another thread. */
#pragma once
#include "core/arena.h"
#include "core/clock.h"
#include "core/status.h"

typedef enum sd_stop {
    SD_STOP_FINISHED,
    SD_STOP_TIME,
    SD_STOP_MEMORY,
    SD_STOP_NODES,
    SD_STOP_CANCELLED,
} sd_stop;

/* What an answer promises: a result's `status`. */
typedef enum sd_verdict {
    SD_UNKNOWN,
    SD_OPTIMAL,
    SD_FEASIBLE,
    SD_APPROXIMATE,
    SD_INFEASIBLE,
} sd_verdict;

/* Called on the solving thread each time the run reads the clock. It may block, to give way. */
typedef struct sd_pacer {
    void (*call)(void *context, int64_t now);
    void *context;
} sd_pacer;

typedef struct sd_run {
    int64_t fuel; /* work left until the clock is next read */
    uint64_t nodes, node_limit;
    bool halted;
    sd_stop stopped; /* the first limit reached */
    int64_t started, deadline;
    const atomic_bool *cancel; /* may be NULL; those of the ancestors count too */
    uint64_t seed;
    unsigned threads; /* how many this solve may use, its own included */
    sd_error *error;
    sd_arena arena;
    sd_budget budget;
    size_t reserve; /* memory held back for sd_run_wrap_up */
    uintptr_t stack_floor;
    struct sd_run *parent;
    sd_pacer pacer;
    struct sd_progress *progress; /* NULL unless someone listens */
    struct sd_trace *trace;       /* NULL unless asked for */
} sd_run;

/* Starts a run on this thread with one thread, seed 0 and no limit but the process's memory. */
void sd_run_init(sd_run *run, sd_error *error);
void sd_run_limit_memory(sd_run *run, size_t bytes);
/* Frees the run's memory. */
void sd_run_release(sd_run *run);

/* Starts a child with an empty arena and what is left of the parent's limits, which the caller may
 * tighten (`deadline`, `node_limit`, `budget.limit`). */
void sd_run_fork(sd_run *parent, sd_run *child);
/* Frees the child's memory, adds its nodes to the parent's, and returns `status`. SD_STOPPED stops
 * the parent for the child's reason. */
sd_status sd_run_join(sd_run *child, sd_status status);
/* The same for a child with tighter limits: SD_STOPPED only if the parent is out as well. */
sd_status sd_run_join_slice(sd_run *child, sd_status status);

/* Stops the run, and returns SD_STOPPED. */
static inline __attribute__((cold)) sd_status sd_run_stop(sd_run *run, sd_stop reason) {
    if (run->stopped == SD_STOP_FINISHED) run->stopped = reason;
    run->halted = true;
    run->fuel = 0;
    return SD_STOPPED;
}
/* Checks the clock and for a cancel now. */
sd_status sd_run_poll(sd_run *run);
/* Lets a run that may have stopped build its answer: frees the memory reserve, lifts the node limit
 * and the cancel, and moves the deadline to a short backstop. Only for work that is proportional
 * to the answer, such as following a path or checking an assignment. */
void sd_run_wrap_up(sd_run *run);

/* Accounts for `work` units, each of roughly 1 to 100 ns. */
SD_INLINE sd_status sd_tick(sd_run *run, int64_t work) {
    return SD_LIKELY((run->fuel -= work) > 0) ? SD_OK : sd_run_poll(run);
}

/* Accounts for one unit of `limits.nodes`, and ticks. */
SD_INLINE sd_status sd_count_node(sd_run *run) {
    if (SD_UNLIKELY(run->nodes >= run->node_limit)) return sd_run_stop(run, SD_STOP_NODES);
    run->nodes++;
    return sd_tick(run, 4);
}

/* Call in each recursion whose depth the request decides. Stops for memory near the stack's end. */
SD_INLINE sd_status sd_check_stack(sd_run *run) {
    bool deep = (uintptr_t)__builtin_frame_address(0) < run->stack_floor;
    return SD_UNLIKELY(deep) ? sd_run_stop(run, SD_STOP_MEMORY) : SD_OK;
}
/* The `stack_floor` of the calling thread. */
uintptr_t sd_stack_floor(void);
/* The stack of every thread that solves. */
#define SD_STACK_BYTES (16 * SD_MEGABYTE)

/* `return sd_invalid(run, at, "format", ...)` refuses the request, blaming the place `at`. */
#define sd_invalid(run, at, ...) sd_fail((run)->error, SD_INVALID, at, __VA_ARGS__)
