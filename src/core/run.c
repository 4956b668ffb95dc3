#include "core/run.h"

#include "core/progress.h"

#include <pthread.h>

enum {
    WORK_PER_POLL = 8192,
    RESERVE_SHARE = 16,
    STACK_MARGIN = 512 << 10, /* for the calls below the last check */
};
#define WRAP_UP_BACKSTOP (2 * SD_SECOND)

uintptr_t sd_stack_floor(void) {
    static _Thread_local uintptr_t floor;
    pthread_attr_t attributes;
    if (!floor && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *lowest;
        size_t size;
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
        floor = (uintptr_t)lowest + size - SD_MIN(size, SD_STACK_BYTES) + STACK_MARGIN;
    }
    return floor;
}

void sd_run_init(sd_run *run, sd_error *error) {
    *run = (sd_run){
        .fuel = WORK_PER_POLL,
        .node_limit = UINT64_MAX,
        .started = sd_clock_now(),
        .deadline = SD_NEVER,
        .threads = 1,
        .error = error,
        .arena = {.budget = &run->budget},
        .budget = {.parent = &sd_process_budget, .limit = SIZE_MAX},
        .stack_floor = sd_stack_floor(),
    };
}

void sd_run_limit_memory(sd_run *run, size_t bytes) {
    run->reserve = bytes / RESERVE_SHARE;
    run->budget.limit = bytes - run->reserve;
}

void sd_run_release(sd_run *run) { sd_arena_release(&run->arena); }

void sd_run_fork(sd_run *parent, sd_run *child) {
    *child = (sd_run){
        .fuel = parent->fuel,
        .node_limit = parent->node_limit - SD_MIN(parent->nodes, parent->node_limit),
        .halted = parent->halted,
        .stopped = parent->halted ? parent->stopped : SD_STOP_FINISHED,
        .started = parent->started,
        .deadline = parent->deadline,
        .seed = parent->seed,
        .threads = parent->threads,
        .error = parent->error,
        .arena = {.budget = &child->budget},
        .budget = {.parent = &parent->budget, .limit = SIZE_MAX},
        .stack_floor = parent->stack_floor,
        .parent = parent,
        .pacer = parent->pacer,
        .progress = parent->progress,
        .trace = parent->trace,
    };
}

sd_status sd_run_join(sd_run *child, sd_status status) {
    sd_run *parent = child->parent;
    sd_run_release(child);
    parent->nodes += child->nodes;
    parent->fuel = SD_MIN(parent->fuel, child->fuel);
    return status == SD_STOPPED ? sd_run_stop(parent, child->stopped) : status;
}

sd_status sd_run_join_slice(sd_run *child, sd_status status) {
    if (status != SD_STOPPED) return sd_run_join(child, status);
    sd_run *parent = child->parent;
    sd_run_join(child, SD_OK);
    if (parent->nodes >= parent->node_limit) return sd_run_stop(parent, SD_STOP_NODES);
    return sd_run_poll(parent);
}

static bool is_cancelled(const sd_run *run) {
    for (; run; run = run->parent)
        if (run->cancel && atomic_load_explicit(run->cancel, memory_order_relaxed)) return true;
    return false;
}

sd_status sd_run_poll(sd_run *run) {
    if (run->halted) return sd_run_stop(run, run->stopped);
    int64_t now = sd_clock_now();
    if (is_cancelled(run)) return sd_run_stop(run, SD_STOP_CANCELLED);
    if (now >= run->deadline) return sd_run_stop(run, SD_STOP_TIME);
    if (run->progress) sd_progress_poll(run, now);
    if (run->pacer.call) run->pacer.call(run->pacer.context, now);
    run->fuel = WORK_PER_POLL;
    return SD_OK;
}

void sd_run_wrap_up(sd_run *run) {
    int64_t backstop = sd_clock_now() + WRAP_UP_BACKSTOP;
    run->halted = false;
    run->deadline = SD_MAX(run->deadline, backstop);
    run->node_limit = UINT64_MAX;
    run->cancel = NULL;
    run->pacer.call = NULL;
    run->budget.limit += run->reserve;
    run->reserve = 0;
}
