/* core/progress.h: what a listener is told while a solve goes on.
 * A run publishes `elapsed_ms`, `nodes` and the solver's latest report several times a second.
 * A report is a few members (counters, `bound`, the best answer so far) named as in the result:
 *
 *     sd_writer *report = sd_progress_begin(run, found_better);
 *     if (report) sd_write_real(sd_key(report, "bound"), bound);
 */
#pragma once
#include "core/run.h"
#include "core/writer.h"

typedef struct sd_listener {
    /* Gets one JSON object, on the solving thread. */
    void (*call)(void *context, const char *text, size_t length);
    void *context;
} sd_listener;

typedef struct sd_progress {
    sd_listener listener;
    sd_writer report, event;
    int64_t published;
    bool is_fresh; /* the report has not been published yet */
} sd_progress;

/* Starts a report that replaces the last, and must be whole before the next tick. Returns NULL if
 * nobody listens, or if the last is still unpublished and there is no `news`. Cheap in any loop. */
SD_INLINE sd_writer *sd_progress_begin(sd_run *run, bool news) {
    sd_progress *progress = run->progress;
    if (SD_LIKELY(!progress) || (progress->is_fresh && !news)) return NULL;
    progress->is_fresh = true;
    sd_writer_clear(&progress->report);
    return &progress->report;
}

/* Publishes if it is time to. sd_run_poll calls it. */
void sd_progress_poll(sd_run *run, int64_t now);
