/* protocol/solve.h: a request's text in, a result's text out. All that a server or a command line
 * needs. Thread-safe; a calling thread needs SD_STACK_BYTES of stack. */
#pragma once
#include "core/progress.h"
#include "protocol/registry.h"

#define SD_DEFAULT_TIME_MS 10000
#define SD_DEFAULT_MEMORY_MB 2048

/* What surrounds one request. Every member may be zero. */
typedef struct sd_host {
    int64_t started;       /* when `time_ms` begins to count; 0 is now */
    int64_t max_time_ms;   /* a longer `time_ms` is cut to this */
    size_t default_memory; /* bytes, where the request has no `memory_mb` */
    size_t max_memory;     /* a larger `memory_mb` is cut to this */
    const atomic_bool *cancel;
    sd_pacer pacer;
    sd_listener listener;
    bool validate_only; /* stop after `prepare`, and write nothing */

    void *context; /* of the calls below */
    /* Lends a stored model until return_model, or fails with SD_NOT_FOUND at `at`. */
    sd_status (*borrow_model)(void *context, sd_run *run, const char *id, const sd_path *at,
                              const sd_model **model);
    void (*return_model)(void *context, const sd_model *model);
    /* How many threads, from 1 to `wanted`, the solve may use until sd_solve returns. Called at
     * most once, and only for more than one. */
    unsigned (*grant_threads)(void *context, unsigned wanted);
} sd_host;

typedef struct sd_outcome {
    sd_error error; /* unless SD_OK */
    sd_verdict verdict;
    sd_stop stopped;
    const char *algorithm; /* static text, or NULL */
    sd_writer id;          /* the request's `id` as JSON, if it was read; release it */
} sd_outcome;

/* Appends the result to `reply` and returns SD_OK, also when a limit was reached. Otherwise leaves
 * `reply` as it was, and `outcome->error` describes the fault. Never returns SD_STOPPED. With the
 * deadline past or the cancel set it answers `unknown` at once. */
sd_status sd_solve(const sd_kind *kind, sd_text request, const sd_host *host, sd_writer *reply,
                   sd_outcome *outcome);

/* The request's `limits.time_ms`, or the default, for a queue to expire it by. Skims the text, at
 * about a gigabyte a second. */
int64_t sd_request_time_ms(sd_text request);

const char *sd_verdict_name(sd_verdict verdict);
const char *sd_stop_name(sd_stop stop);
