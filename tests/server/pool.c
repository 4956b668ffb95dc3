/* The pool's order of service, with tasks that do nothing but pace themselves. */
#include "server/pool.h"
#include "support/process.h"
#include "support/suite.h"

typedef struct sleeper {
    sd_task task;
    bool paces;
    unsigned threads;
    atomic_bool has_started, may_end, has_ended;
} sleeper;

static void sleep_until_told(sd_task *task) {
    sleeper *self = (sleeper *)task;
    sd_pacer pacer = sd_task_pacer(task);
    if (self->threads) self->threads = sd_task_widen(task, self->threads);
    self->has_started = true;
    while (!self->may_end && !task->cancel && sd_clock_now() < task->deadline) {
        pause_ms(1);
        if (self->paces) pacer.call(pacer.context, sd_clock_now());
    }
}

static void note_end(sd_task *task) { ((sleeper *)task)->has_ended = true; }

static void submit(sd_pool *pool, sleeper *self, int64_t deadline) {
    self->task = (sd_task){sleep_until_told, note_end, deadline};
    sd_pool_submit(pool, &self->task);
    sd_pool_dispatch(pool);
}

static bool ticked(sd_pool *pool, const atomic_bool *flag) {
    sd_pool_tick(pool, sd_clock_now());
    return *flag;
}

TEST(threads_take_turns_on_one_seat) {
    sd_pool *pool = sd_pool_new(1);
    sleeper tasks[20] = {0};
    for (size_t i = 0; i < SD_COUNT(tasks); i++) {
        tasks[i].paces = true;
        submit(pool, &tasks[i], SD_NEVER);
    }
    AWAIT(tasks[SD_COUNT(tasks) - 1].has_started);
    sd_pool_stats stats = sd_pool_read_stats(pool);
    ck_assert(stats.busy == 1 && stats.waiting == SD_COUNT(tasks) - 1);
    /* Whatever its rank, each gets a turn. */
    for (size_t i = SD_COUNT(tasks); i-- > 0;) {
        tasks[i].may_end = true;
        AWAIT(tasks[i].has_ended);
    }
    sd_pool_free(pool);
}

TEST(a_thread_that_never_paces_loses_its_seat) {
    sd_pool *pool = sd_pool_new(1);
    sleeper stuck = {0}, quick = {.may_end = true};
    submit(pool, &stuck, SD_NEVER);
    submit(pool, &quick, SD_NEVER);
    AWAIT(ticked(pool, &quick.has_ended));
    stuck.may_end = true;
    sd_pool_free(pool);
}

TEST(overdue_and_cancelled_tasks_get_threads_though_no_seat_is_free) {
    sd_pool *pool = sd_pool_new(1);
    sleeper stuck[3] = {0}, patient = {0}, overdue = {0}, cancelled = {0};
    for (size_t i = 0; i < SD_COUNT(stuck); i++) submit(pool, &stuck[i], SD_NEVER);
    AWAIT(ticked(pool, &stuck[2].has_started));
    submit(pool, &patient, SD_NEVER);
    submit(pool, &overdue, sd_clock_now() + 20 * SD_MILLISECOND);
    submit(pool, &cancelled, SD_NEVER);
    cancelled.task.cancel = true;
    AWAIT(ticked(pool, &overdue.has_ended) && cancelled.has_ended);
    ck_assert(!patient.has_started);
    patient.may_end = true;
    for (size_t i = 0; i < SD_COUNT(stuck); i++) stuck[i].may_end = true;
    sd_pool_free(pool);
    ck_assert(patient.has_ended);
}

TEST(extra_threads_come_from_idle_seats_and_go_back) {
    sd_pool *pool = sd_pool_new(4);
    sleeper narrow = {0}, wide = {.threads = 8};
    submit(pool, &narrow, SD_NEVER);
    submit(pool, &wide, SD_NEVER);
    AWAIT(wide.has_started);
    ck_assert_uint_eq(wide.threads, 3);
    wide.may_end = true;
    AWAIT(sd_pool_read_stats(pool).busy == 1);
    narrow.may_end = true;
    sd_pool_free(pool);
}
