/* store/store.h: models and jobs that outlive the process, in SQLite or in Redis.
 *
 * Every call may block, and is safe from any thread. A write has happened durably, or not at all,
 * when it returns. A store that is away or full fails with SD_UNAVAILABLE; another owner's model or
 * job is SD_NOT_FOUND. Several processes, the nodes, may share one store.
 *
 * A job is queued, claimed by one node at a time, and finished. Each claim has a new ticket, and
 * only the newest ticket can renew or finish the job, so a node that was given up for dead cannot
 * overwrite the work of the node that took over. */
#pragma once
#include "core/status.h"
#include "core/writer.h"
#include "protocol/skim.h"

/* The version of the layout of both stores. */
#define SD_STORE_FORMAT 1

enum { SD_ID_BYTES = 65, SD_OWNER_BYTES = 65, SD_KIND_BYTES = 16 };

typedef struct sd_store_options {
    const char *folder;    /* for SQLite; it must exist */
    const char *redis_url; /* if set, Redis is used */
    int64_t job_ttl_ms;    /* how long an ended job is kept */
    int64_t lease_ms;      /* Redis: a claim not renewed for this long is taken over */
    /* Caps; 0 is none. */
    int64_t backlog;     /* unfinished jobs */
    int64_t owner_jobs;  /* one owner's unfinished jobs */
    int64_t owner_bytes; /* one owner's models, requests and results */
} sd_store_options;

/* Names one model or job. */
typedef struct sd_ref {
    const char *owner, *id;
} sd_ref;

/* Picks an owner's models or jobs, newest first. */
typedef struct sd_page {
    const char *owner;
    int64_t before; /* only serial numbers below this */
    int64_t limit;
} sd_page;

/* Times are milliseconds since 1970, or 0 for not yet. */
typedef struct sd_model_record {
    const char *id;
    int64_t serial, created, bytes;
    sd_text description; /* JSON members */
} sd_model_record;

typedef enum sd_job_state {
    SD_JOB_QUEUED,
    SD_JOB_RUNNING,
    SD_JOB_DONE,
    SD_JOB_FAILED
} sd_job_state;

typedef struct sd_job_record {
    const char *id, *kind;
    sd_job_state state;
    int64_t serial, created, started, ended, tries, ticket;
    sd_text progress; /* empty in a listing */
    sd_text text;     /* empty unless asked for */
} sd_job_record;

typedef enum sd_job_text {
    SD_JOB_NO_TEXT,
    SD_JOB_OUTCOME, /* the result or the problem, once the job has ended */
    SD_JOB_REQUEST, /* the request, while the job is queued */
} sd_job_text;

/* A record lives only as long as the call that it is passed to. */
typedef struct sd_visitor {
    void *context;
    void (*model)(void *context, const sd_model_record *model);
    void (*job)(void *context, const sd_job_record *job);
} sd_visitor;

typedef struct sd_new_job {
    sd_ref ref;
    const char *kind;
    sd_text request;
    const char *idempotency_key; /* may be NULL */
    const char *fingerprint;     /* of kind and request, where there is a key */
} sd_new_job;

typedef struct sd_claim {
    char id[SD_ID_BYTES], owner[SD_OWNER_BYTES], kind[SD_KIND_BYTES];
    int64_t ticket;
    int64_t tries; /* claims so far, this one included, that were not released */
    bool is_cancelled;
} sd_claim;

typedef struct sd_store sd_store;

typedef struct sd_store_ops {
    /* Keeps a model, unless the owner has it. SD_TOO_LARGE past `owner_bytes`. */
    sd_status (*put_model)(sd_store *store, sd_ref model, sd_text text, sd_text description,
                           bool *is_new, sd_error *error);
    /* Whether the owner has the model. Gives up within milliseconds, as solves wait for it. */
    sd_status (*find_model)(sd_store *store, sd_ref model, sd_error *error);
    /* Appends the text of a model that any owner has. */
    sd_status (*read_model)(sd_store *store, const char *id, sd_writer *text, sd_error *error);
    sd_status (*describe_model)(sd_store *store, sd_ref model, sd_visitor visitor, sd_error *error);
    sd_status (*list_models)(sd_store *store, sd_page page, sd_visitor visitor, sd_error *error);
    sd_status (*delete_model)(sd_store *store, sd_ref model, sd_error *error);

    /* Queues a job and copies its id to `id`; for a key that the owner has used, copies that job's
     * id instead, or fails with SD_INVALID if the fingerprints differ. Fails with SD_UNAVAILABLE
     * past `backlog`, SD_STOPPED past `owner_jobs` and SD_TOO_LARGE past `owner_bytes`. */
    sd_status (*add_job)(sd_store *store, const sd_new_job *job, char id[SD_ID_BYTES],
                         sd_error *error);
    sd_status (*read_job)(sd_store *store, sd_ref job, sd_job_text with, sd_visitor visitor,
                          sd_error *error);
    sd_status (*list_jobs)(sd_store *store, sd_page page, sd_visitor visitor, sd_error *error);
    /* Marks an unfinished job, for whoever claims or renews it to see. */
    sd_status (*cancel_job)(sd_store *store, sd_ref job, sd_error *error);
    sd_status (*delete_job)(sd_store *store, sd_ref job, sd_error *error);

    /* Takes a dead node's job, or else the oldest queued one, and appends its request.
     * SD_NOT_FOUND if there is none. If `request->failed` is set the claim still stands. */
    sd_status (*claim_job)(sd_store *store, sd_claim *claim, sd_writer *request, sd_error *error);
    /* The next three fail with SD_NOT_FOUND if the job was deleted, ended or taken over. */
    /* Keeps the claim alive, saves `progress` unless it is empty, and updates `is_cancelled`. */
    sd_status (*renew_job)(sd_store *store, sd_claim *claim, sd_text progress, sd_error *error);
    /* Ends the job. One that is still queued can be ended with the ticket of its record. */
    sd_status (*finish_job)(sd_store *store, const sd_claim *claim, sd_job_state state,
                            sd_text outcome, sd_error *error);
    /* Queues the job again, and does not count this try. */
    sd_status (*release_job)(sd_store *store, const sd_claim *claim, sd_error *error);

    /* Call several times a second: reconnects, drops expired jobs and counts unfinished ones. */
    sd_status (*tend)(sd_store *store, int64_t *backlog, sd_error *error);
    void (*close)(sd_store *store);
} sd_store_ops;

struct sd_store {
    const sd_store_ops *ops;
    sd_store_options options; /* its strings must outlive the store */
};

/* Refuses a store of another format. Succeeds even if Redis is away. */
sd_status sd_store_open(const sd_store_options *options, sd_store **store, sd_error *error);

static inline bool sd_job_has_ended(sd_job_state state) { return state >= SD_JOB_DONE; }
