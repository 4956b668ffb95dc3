/* server/pool.h: runs tasks on a fixed number of seats, so that long ones never starve short ones.
 *
 * A task runs on a thread of its own, but only while it has a seat. Through its pacer it gives the
 * seat up, and sleeps, when another has a better claim:
 *
 *   - a task that has not started comes first, and keeps its seat for 2 ms;
 *   - then come those that have run for under 16 ms;
 *   - the rest share the time equally between two orders. One favours those that have run least, so
 *     a middling task passes a long one. The other is that of arrival, so that under overload some
 *     tasks finish, where all would get part of the way. When many wait and memory is short it is
 *     the only order, as a task that has started holds memory;
 *   - every 10 ms the one that has slept longest has a turn, so that all move forward.
 *
 * A task that is cancelled or past its deadline goes on without a seat, to give its answer. */
#pragma once
#include "core/run.h"

#include <pthread.h>
#include <sys/queue.h>

typedef struct sd_pool sd_pool;

typedef struct sd_task {
    void (*run)(struct sd_task *task);
    void (*ended)(struct sd_task *task); /* the pool's last touch; it may free the task */
    int64_t deadline;                    /* the task may change it while it runs */
    atomic_bool cancel;

    /* The pool's own. */
    sd_pool *pool;
    TAILQ_ENTRY(sd_task) link;
    enum sd_task_place { SD_TASK_FRESH, SD_TASK_PARKED, SD_TASK_SEATED, SD_TASK_STANDING } place;
    pthread_cond_t *wake; /* while it is parked */
    uint64_t arrival;
    int64_t service, reviewed; /* time run so far, and when that was last added to */
    int64_t safe_until, next_review;
    unsigned extra_seats;
    bool is_stuck;
} sd_task;

typedef struct sd_pool_stats {
    unsigned seats, busy, waiting;
} sd_pool_stats;

/* NULL if there is no memory or no thread. */
sd_pool *sd_pool_new(unsigned seats);
/* Waits for every task to end. */
void sd_pool_free(sd_pool *pool);

/* Queues a task. It may not start until sd_pool_dispatch, which can follow many of these. */
void sd_pool_submit(sd_pool *pool, sd_task *task);
void sd_pool_dispatch(sd_pool *pool);
/* Call about every 10 ms while tasks wait. Lets go those that are cancelled or overdue, and takes
 * the seat from one that has stopped calling its pacer. */
void sd_pool_tick(sd_pool *pool, int64_t now);

/* For a running task. */
sd_pacer sd_task_pacer(sd_task *task);
/* Takes idle seats until the task ends. Returns how many threads it may use, from 1 to `wanted`. */
unsigned sd_task_widen(sd_task *task, unsigned wanted);

sd_pool_stats sd_pool_read_stats(sd_pool *pool);
