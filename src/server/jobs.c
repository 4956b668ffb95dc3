/* /v1/jobs. These routes know a job only through the store, so any node can answer for any job.
 * One that waits looks again ten times a second, and at once when this node ends the job. */
#include "protocol/problem.h"
#include "server/body.h"
#include "server/digest.h"
#include "server/pager.h"
#include "server/routes.h"
#include "server/server.h"
#include "server/solving.h"

#include <stdio.h>
#include <stdlib.h>

#define LOOK_INTERVAL (100 * SD_MILLISECOND)
#define CANCEL_WAIT (2 * SD_SECOND)
enum { LONGEST_WAIT_S = 600, ID_RANDOM_BYTES = 16 };

static const char *const state_names[] = {"queued", "running", "done", "failed", NULL};

const sd_type sd_job_type = {
    SD_FORM_OBJECT,
    "job",
    "A request that is solved in the background.",
    .fields = SD_FIELDS(
        {"id", &sd_string, .required = true},
        {"state", SD_TYPE(SD_FORM_CHOICE, .choices = state_names), .required = true},
        {"kind", &sd_string},
        {"created", &sd_string, "An RFC 3339 time, as are `started` and `ended`."},
        {"started", &sd_string}, {"ended", &sd_string},
        {"tries", &sd_integer, "How often it was started; more than once only if a node died."},
        {"progress", SD_MAP(&sd_any), "Until it ends: counters, bound and best answer so far."},
        {"result", SD_MAP(&sd_any), "When it is `done`: the result of its kind."},
        {"error", &sd_problem_type, "When it has `failed`."}),
};

const sd_type sd_job_page_type = {
    SD_FORM_OBJECT,
    "job_page",
    .fields = SD_FIELDS({"jobs", SD_ARRAY(&sd_job_type), .required = true}, SD_NEXT_FIELD),
};

/* Leaves the object open. */
static void begin_job(sd_writer *out, const sd_job_record *job) {
    sd_begin_object(out);
    sd_write_string(sd_key(out, "id"), job->id);
    sd_write_string(sd_key(out, "state"), state_names[job->state]);
    sd_write_string(sd_key(out, "kind"), job->kind);
    if (job->created) sd_write_time(sd_key(out, "created"), job->created);
    if (job->started) sd_write_time(sd_key(out, "started"), job->started);
    if (job->ended) sd_write_time(sd_key(out, "ended"), job->ended);
    if (job->tries) sd_write_int(sd_key(out, "tries"), SD_MIN(job->tries, SD_MAX_TRIES));
}

static void see_job(void *context, const sd_job_record *job) {
    sd_exchange *exchange = context;
    sd_writer *out = &exchange->reply;
    bool has_ended = exchange->watch.has_ended = sd_job_has_ended(job->state);
    sd_text text = has_ended              ? job->text
                   : job->progress.length ? job->progress
                                          : (sd_text){SD_NO_PROGRESS, strlen(SD_NO_PROGRESS)};
    if (!exchange->takes_events) {
        begin_job(out, job);
        sd_key(out, !has_ended ? "progress" : job->state == SD_JOB_DONE ? "result" : "error");
        sd_write_written(out, text.bytes, text.length);
        sd_end_object(out);
    } else if (has_ended) {
        sd_write_bytes(out, text.bytes, text.length);
        exchange->watch.has_failed = job->state == SD_JOB_FAILED;
    } else {
        sd_outbox_note_progress(&exchange->outbox, text.bytes, text.length);
    }
}

static void look(sd_exchange *exchange) {
    sd_store *store = exchange->server->store;
    sd_visitor visitor = {exchange, .job = see_job};
    sd_error error;
    sd_writer_clear(&exchange->reply);
    exchange->is_reply_gzipped = false;
    sd_status status =
        store->ops->read_job(store, sd_exchange_ref(exchange), SD_JOB_OUTCOME, visitor, &error);
    sd_exchange_check(exchange, status, &error);
}

static sd_handler after_look;

static void look_again(sd_exchange *exchange) {
    sd_exchange_hand_off(exchange, exchange->server->errands, look, after_look);
}

static void after_look(sd_exchange *exchange) {
    if (exchange->status != MHD_HTTP_OK) return;
    if (exchange->takes_events && exchange->delivery == SD_WHOLE)
        sd_exchange_stream(exchange, SD_EVENTS);
    if (exchange->watch.has_failed) exchange->status = MHD_HTTP_INTERNAL_SERVER_ERROR;
    int64_t now = sd_clock_now();
    if (exchange->watch.has_ended || now >= exchange->watch.until) return;

    /* A node that is shutting down waits only as long as it has jobs of its own. */
    const sd_server *server = exchange->server;
    if (!exchange->task.cancel &&
        (!server->is_draining || sd_runner_read_stats(server->runner).running))
        sd_exchange_sleep(exchange, SD_MIN(now + LOOK_INTERVAL, exchange->watch.until), look_again);
    else if (exchange->takes_events)
        sd_exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                           "this stream was closed, and the job goes on; ask for it again");
}

void sd_get_job(sd_exchange *exchange) {
    const char *wait = sd_exchange_item(exchange, "Prefer", "wait");
    double seconds = wait ? strtod(wait + strspn(wait, " =\""), NULL) : 0;
    int64_t duration = (int64_t)(fmin(fmax(seconds, 0), LONGEST_WAIT_S) * SD_SECOND);
    exchange->watch.until = exchange->takes_events ? SD_NEVER : exchange->arrived + duration;
    look_again(exchange);
}

typedef struct announcement {
    sd_letter letter;
    sd_server *server;
    char id[SD_ID_BYTES];
} announcement;

static void wake_watchers(sd_letter *letter) {
    announcement *self = (announcement *)letter;
    for (sd_exchange *each = LIST_FIRST(&self->server->pending), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        bool is_watching = each->then == look_again || each->then == after_look;
        if (is_watching && strcmp(each->id, self->id) == 0) sd_exchange_wake(each);
    }
    free(self);
}

void sd_announce_job_ended(void *server, const char *id) {
    announcement *self = malloc(sizeof *self);
    if (!self) return;
    *self = (announcement){{.open = wake_watchers}, server};
    snprintf(self->id, sizeof self->id, "%s", id);
    sd_mailbox_post(&self->server->mailbox, &self->letter);
}

static void write_brief(void *context, const sd_job_record *job) {
    begin_job(context, job);
    sd_end_object(context);
}

/* `note` holds the idempotency key, if there is one. */
static void add(sd_exchange *exchange) {
    sd_store *store = exchange->server->store;
    unsigned char random[ID_RANDOM_BYTES];
    char fresh_id[SD_ID_BYTES], key[SD_ID_BYTES], fingerprint[SD_ID_BYTES];
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(fresh_id, sizeof fresh_id, random, sizeof random);
    exchange->body.length = sd_json_minify(exchange->body.text, exchange->body.length);
    sd_new_job job = {
        {exchange->owner->name, fresh_id}, exchange->kind->name, sd_text_of(&exchange->body)};
    if (exchange->note.length) {
        sd_digest(key, "", sd_text_of(&exchange->note));
        sd_digest(fingerprint, job.kind, job.request);
        job.idempotency_key = key;
        job.fingerprint = fingerprint;
    }
    sd_error error;
    if (!sd_exchange_check(exchange, store->ops->add_job(store, &job, exchange->id, &error),
                           &error))
        return;

    sd_runner_notice_job(exchange->server->runner);
    exchange->status = MHD_HTTP_ACCEPTED;
    exchange->reply.budget = NULL; /* the job is accepted, and its id must reach the caller */
    snprintf(exchange->location, sizeof exchange->location, "/v1/jobs/%s", exchange->id);
    sd_visitor visitor = {&exchange->reply, .job = write_brief};
    if (strcmp(exchange->id, fresh_id) == 0 ||
        store->ops->read_job(store, sd_exchange_ref(exchange), SD_JOB_NO_TEXT, visitor, &error) !=
            SD_OK)
        write_brief(&exchange->reply, &(sd_job_record){exchange->id, job.kind, SD_JOB_QUEUED});
}

static void validate(sd_exchange *exchange) {
    if (!sd_body_inflate(exchange)) return;
    sd_solve_for(exchange, (sd_work_order){.request = sd_text_of(&exchange->body),
                                           .started = sd_clock_now(),
                                           .validate_only = true});
}

static void after_validation(sd_exchange *exchange) {
    if (exchange->status != MHD_HTTP_OK) return;
    if (exchange->task.cancel || exchange->note.failed)
        sd_exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "the job could not be checked");
    else sd_exchange_hand_off(exchange, exchange->server->errands, add, NULL);
}

void sd_post_job(sd_exchange *exchange) {
    const char *key = sd_exchange_header(exchange, "Idempotency-Key");
    if (key) sd_write_bytes(&exchange->note, key, strlen(key));
    if (sd_exchange_admit(exchange, SD_CHECKING))
        sd_hand_to_solver(exchange, validate, after_validation);
}

/* No node need take a queued job just to end it. If one does so meanwhile, it sees the cancel. */
static void end_if_queued(void *context, const sd_job_record *job) {
    sd_exchange *exchange = context;
    const sd_kind *kind = sd_kind_find(job->kind);
    if (job->state != SD_JOB_QUEUED || !kind) return;
    sd_task cancelled = {.deadline = SD_NEVER, .cancel = true};
    sd_work_order order = {kind, exchange->owner->name, job->text, sd_clock_now(),
                           .asked = exchange->arrived};
    sd_writer outcome = {&sd_process_budget};
    sd_summary summary = sd_solver_run(&exchange->server->solver, &cancelled, &order, &outcome);

    sd_store *store = exchange->server->store;
    sd_claim claim = {.ticket = job->ticket};
    snprintf(claim.id, sizeof claim.id, "%s", job->id);
    sd_error error;
    if (summary.status == SD_OK)
        store->ops->finish_job(store, &claim, SD_JOB_DONE, sd_text_of(&outcome), &error);
    sd_writer_release(&outcome);
}

static void cancel(sd_exchange *exchange) {
    sd_store *store = exchange->server->store;
    sd_ref ref = sd_exchange_ref(exchange);
    sd_error error;
    if (!sd_exchange_check(exchange, store->ops->cancel_job(store, ref, &error), &error)) return;
    sd_runner_notice_cancel(exchange->server->runner);
    store->ops->read_job(store, ref, SD_JOB_REQUEST, (sd_visitor){exchange, .job = end_if_queued},
                         &error);
    look(exchange);
}

void sd_cancel_job(sd_exchange *exchange) {
    exchange->takes_events = false;
    exchange->watch.until = exchange->arrived + CANCEL_WAIT;
    sd_exchange_hand_off(exchange, exchange->server->errands, cancel, after_look);
}

static void drop(sd_exchange *exchange) {
    sd_store *store = exchange->server->store;
    sd_error error;
    exchange->status = MHD_HTTP_NO_CONTENT;
    sd_status status = store->ops->delete_job(store, sd_exchange_ref(exchange), &error);
    if (sd_exchange_check(exchange, status, &error))
        sd_runner_notice_cancel(exchange->server->runner);
}

void sd_delete_job(sd_exchange *exchange) {
    sd_exchange_hand_off(exchange, exchange->server->errands, drop, NULL);
}

static void list_one(void *context, const sd_job_record *job) {
    sd_pager *page = context;
    if (sd_pager_takes(page, job->serial)) write_brief(page->out, job);
}

static void list(sd_exchange *exchange) {
    sd_pager_fill(exchange, "jobs", exchange->server->store->ops->list_jobs,
                  (sd_visitor){.job = list_one});
}

void sd_get_jobs(sd_exchange *exchange) { sd_pager_begin(exchange, list); }
