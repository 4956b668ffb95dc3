#include "core/progress.h"

#define INTERVAL (100 * SD_MILLISECOND)

void sd_progress_poll(sd_run *run, int64_t now) {
    sd_progress *progress = run->progress;
    if (now - progress->published < INTERVAL) return;
    progress->published = now;
    progress->is_fresh = false;

    uint64_t nodes = 0;
    for (const sd_run *part = run; part; part = part->parent) nodes += part->nodes;
    sd_writer *event = &progress->event;
    sd_writer_clear(event);
    sd_begin_object(event);
    sd_write_int(sd_key(event, "elapsed_ms"), (now - run->started) / SD_MILLISECOND);
    sd_write_int(sd_key(event, "nodes"), (int64_t)nodes);
    if (!progress->report.failed)
        sd_write_written(event, progress->report.text, progress->report.length);
    sd_end_object(event);
    if (!event->failed)
        progress->listener.call(progress->listener.context, event->text, event->length);
}
