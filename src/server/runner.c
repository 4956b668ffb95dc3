#include "server/runner.h"

#include "core/thread.h"
#include "protocol/problem.h"
#include "server/log.h"

#include <stdlib.h>

#define RENEW_INTERVAL (100 * SD_MILLISECOND)
#define TEND_INTERVAL (250 * SD_MILLISECOND)
#define RETRY_DELAY (500 * SD_MILLISECOND)

typedef struct job {
    sd_task task; /* first: the pool hands it back */
    sd_runner *runner;
    struct job *next;
    sd_claim claim;
    bool is_interrupted, has_failed_to_save;
    int64_t retry_at;
    /* The task's, until `has_run`. */
    sd_writer request, outcome;
    sd_summary summary;
    /* Guarded by the runner's lock. */
    sd_writer progress;
    bool has_run;
} job;

struct sd_runner {
    sd_runner_options options;
    pthread_t thread;
    /* The thread's own. */
    job *jobs;
    int64_t renewed, tended, claim_after;
    /* Guarded by the lock. */
    pthread_mutex_t lock;
    pthread_cond_t woken;
    bool has_news, has_cancel, is_draining, is_closing;
    sd_runner_stats stats;
};

static void raise_flag(sd_runner *runner, bool *flag) {
    pthread_mutex_lock(&runner->lock);
    *flag = runner->has_news = true;
    pthread_cond_signal(&runner->woken);
    pthread_mutex_unlock(&runner->lock);
}

static void note_progress(void *context, const char *text, size_t length) {
    job *self = context;
    pthread_mutex_lock(&self->runner->lock);
    sd_writer_clear(&self->progress);
    sd_write_bytes(&self->progress, text, length);
    pthread_mutex_unlock(&self->runner->lock);
}

static void fail_job(job *self, const char *detail) {
    sd_error error;
    sd_error_set(&error, SD_INTERNAL, NULL, "%s", detail);
    self->summary.status = error.status;
    sd_problem_write(&self->outcome, sd_http_status(error.status), &error, NULL);
}

static void run_job(sd_task *task) {
    job *self = (job *)task;
    sd_work_order order = {
        .kind = sd_kind_find(self->claim.kind),
        .owner = self->claim.owner,
        .request = {self->request.text, self->request.length},
        .started = sd_clock_now(),
        .listener = {note_progress, self},
        .asked = sd_clock_now(),
    };
    if (self->request.failed) self->outcome.failed = true;
    else if (!order.kind) fail_job(self, "this version of solverd does not know the job's kind");
    else if (self->claim.tries > SD_MAX_TRIES)
        fail_job(self, "the job was started three times, and each time its node died");
    else self->summary = sd_solver_run(self->runner->options.solver, task, &order, &self->outcome);
    sd_writer_release(&self->request);
}

static void job_has_run(sd_task *task) {
    raise_flag(((job *)task)->runner, &((job *)task)->has_run);
}

static void log_job(const job *self, const char *level, const char *event, const char *detail) {
    sd_writer *line = sd_log_begin(level, event);
    sd_write_string(sd_key(line, "job"), self->claim.id);
    sd_write_string(sd_key(line, "owner"), self->claim.owner);
    sd_write_string(sd_key(line, "kind"), self->claim.kind);
    sd_write_int(sd_key(line, "tries"), self->claim.tries);
    if (detail) sd_write_string(sd_key(line, "detail"), detail);
    sd_log_end();
}

static void free_job(job *self) {
    sd_writer_release(&self->request);
    sd_writer_release(&self->outcome);
    sd_writer_release(&self->progress);
    free(self);
}

/* A job on its last try is the last that this node starts, lest it take more down with it. */
static bool has_room(const sd_runner *runner) {
    unsigned count = 0;
    for (const job *each = runner->jobs; each; each = each->next, count++)
        if (each->claim.tries == SD_MAX_TRIES) return false;
    return count < runner->options.capacity;
}

static bool claim_one(sd_runner *runner) {
    job *self = malloc(sizeof *self);
    if (!self) return false;
    *self = (job){
        .task = {run_job, job_has_run},
        .runner = runner,
        .next = runner->jobs,
        .request = {&sd_process_budget},
        .outcome = {&sd_process_budget},
        .progress = {&sd_process_budget},
    };
    sd_store *store = runner->options.store;
    sd_error error;
    if (store->ops->claim_job(store, &self->claim, &self->request, &error) != SD_OK) {
        free_job(self);
        return false;
    }
    self->task.cancel = self->claim.is_cancelled;
    runner->jobs = self;
    pthread_mutex_lock(&runner->lock);
    runner->stats.running++;
    pthread_mutex_unlock(&runner->lock);
    sd_pool_submit(runner->options.solver->pool, &self->task);
    sd_pool_dispatch(runner->options.solver->pool);
    return true;
}

static void renew(sd_runner *runner, job *self) {
    pthread_mutex_lock(&runner->lock);
    sd_writer progress = self->progress;
    self->progress = (sd_writer){progress.budget};
    pthread_mutex_unlock(&runner->lock);

    sd_store *store = runner->options.store;
    sd_error error;
    sd_status status = store->ops->renew_job(store, &self->claim,
                                             (sd_text){progress.text, progress.length}, &error);
    if (status == SD_NOT_FOUND || self->claim.is_cancelled) self->task.cancel = true;
    sd_writer_release(&progress);
}

/* Saves the outcome of a job that has run, or gives the job back. False if that must be retried. */
static bool settle(sd_runner *runner, job *self, int64_t now) {
    sd_store *store = runner->options.store;
    sd_error error;
    if (self->is_interrupted || self->outcome.failed || self->summary.lacked_store) {
        runner->claim_after = now + RETRY_DELAY;
        log_job(self, "info", "job_released", NULL);
        return store->ops->release_job(store, &self->claim, &error) != SD_UNAVAILABLE;
    }
    bool is_done = self->summary.status == SD_OK;
    sd_status status =
        store->ops->finish_job(store, &self->claim, is_done ? SD_JOB_DONE : SD_JOB_FAILED,
                               (sd_text){self->outcome.text, self->outcome.length}, &error);
    if (status == SD_UNAVAILABLE) {
        if (!self->has_failed_to_save) log_job(self, "error", "job_not_saved", error.detail);
        self->has_failed_to_save = true;
        return false;
    }
    if (status != SD_OK) return true;
    log_job(self, is_done ? "info" : "warning", is_done ? "job_done" : "job_failed", NULL);
    pthread_mutex_lock(&runner->lock);
    ++*(is_done ? &runner->stats.done : &runner->stats.failed);
    pthread_mutex_unlock(&runner->lock);
    runner->options.job_ended(runner->options.context, self->claim.id);
    return true;
}

/* When closing, a job that cannot be settled is left for the next node to take over. */
static void mind_jobs(sd_runner *runner, int64_t now, bool renews, bool is_closing) {
    for (job **place = &runner->jobs, *self; (self = *place);) {
        pthread_mutex_lock(&runner->lock);
        bool has_run = self->has_run;
        pthread_mutex_unlock(&runner->lock);
        if (is_closing && !has_run && !self->task.cancel)
            self->task.cancel = self->is_interrupted = true;

        bool is_due = has_run && (now >= self->retry_at || is_closing);
        if (is_due && (settle(runner, self, now) || is_closing)) {
            *place = self->next;
            free_job(self);
            pthread_mutex_lock(&runner->lock);
            runner->stats.running--;
            pthread_mutex_unlock(&runner->lock);
            continue;
        }
        if (is_due) self->retry_at = now + RETRY_DELAY;
        if (renews) renew(runner, self);
        place = &self->next;
    }
}

static void tend(sd_runner *runner, bool is_first) {
    sd_store *store = runner->options.store;
    sd_error error;
    int64_t backlog = 0;
    bool is_up = store->ops->tend(store, &backlog, &error) == SD_OK;
    pthread_mutex_lock(&runner->lock);
    bool was_up = runner->stats.is_store_up || is_first;
    runner->stats.is_store_up = is_up;
    runner->stats.backlog = backlog;
    pthread_mutex_unlock(&runner->lock);
    if (was_up && !is_up) sd_log("error", "store_away", "detail", error.detail);
    if (!was_up && is_up) sd_log("info", "store_back", NULL, NULL);
}

static void *run(void *argument) {
    sd_runner *runner = argument;
    for (;;) {
        pthread_mutex_lock(&runner->lock);
        if (!runner->has_news) sd_condition_wait(&runner->woken, &runner->lock, RENEW_INTERVAL);
        int64_t now = sd_clock_now();
        bool renews = runner->has_cancel || now - runner->renewed >= RENEW_INTERVAL;
        bool is_closing = runner->is_closing, claims = !runner->is_draining && !is_closing;
        runner->has_news = runner->has_cancel = false;
        pthread_mutex_unlock(&runner->lock);

        if (!is_closing && now - runner->tended >= TEND_INTERVAL) {
            tend(runner, false);
            runner->tended = now;
        }
        if (renews) runner->renewed = now;
        mind_jobs(runner, now, renews, is_closing);
        if (is_closing && !runner->jobs) return NULL;
        if (is_closing) sd_pool_tick(runner->options.solver->pool, now);
        while (claims && now >= runner->claim_after && has_room(runner)) claims = claim_one(runner);
    }
}

sd_runner *sd_runner_new(sd_runner_options options) {
    sd_runner *runner = malloc(sizeof *runner);
    if (!runner) return NULL;
    *runner = (sd_runner){.options = options, .lock = PTHREAD_MUTEX_INITIALIZER, .has_news = true};
    sd_condition_init(&runner->woken);
    tend(runner, true);
    if (sd_thread_start(&runner->thread, run, runner)) return runner;
    free(runner);
    return NULL;
}

void sd_runner_free(sd_runner *runner) {
    if (!runner) return;
    raise_flag(runner, &runner->is_closing);
    pthread_join(runner->thread, NULL);
    free(runner);
}

void sd_runner_notice_job(sd_runner *runner) { raise_flag(runner, &runner->has_news); }
void sd_runner_notice_cancel(sd_runner *runner) { raise_flag(runner, &runner->has_cancel); }
void sd_runner_drain(sd_runner *runner) { raise_flag(runner, &runner->is_draining); }

sd_runner_stats sd_runner_read_stats(sd_runner *runner) {
    pthread_mutex_lock(&runner->lock);
    sd_runner_stats stats = runner->stats;
    pthread_mutex_unlock(&runner->lock);
    return stats;
}
