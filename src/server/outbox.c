#include "server/outbox.h"

#include "core/status.h"

#include <string.h>

#define PROGRESS_HEAD "event: progress\ndata: "

void sd_outbox_init(sd_outbox *outbox) {
    *outbox = (sd_outbox){PTHREAD_MUTEX_INITIALIZER, .unsent = {&sd_process_budget},
                          .progress = {&sd_process_budget}};
}

void sd_outbox_release(sd_outbox *outbox) {
    sd_writer_release(&outbox->unsent);
    sd_writer_release(&outbox->progress);
}

void sd_outbox_send(sd_outbox *outbox, sd_writer *text) {
    pthread_mutex_lock(&outbox->lock);
    if (outbox->unsent.length || outbox->unsent.failed) {
        sd_write_bytes(&outbox->unsent, text->text, text->length);
        outbox->unsent.failed |= text->failed;
    } else {
        sd_writer emptied = outbox->unsent;
        outbox->unsent = *text;
        *text = emptied;
    }
    pthread_mutex_unlock(&outbox->lock);
    sd_writer_clear(text);
}

size_t sd_outbox_take(sd_outbox *outbox, char *buffer, size_t room) {
    pthread_mutex_lock(&outbox->lock);
    size_t count = SD_MIN(room, outbox->unsent.length - outbox->taken);
    if (count) memcpy(buffer, outbox->unsent.text + outbox->taken, count);
    outbox->taken += count;
    if (outbox->taken == outbox->unsent.length) outbox->taken = outbox->unsent.length = 0;
    pthread_mutex_unlock(&outbox->lock);
    return count;
}

size_t sd_outbox_length(sd_outbox *outbox) {
    pthread_mutex_lock(&outbox->lock);
    size_t length = outbox->unsent.length;
    pthread_mutex_unlock(&outbox->lock);
    return length;
}

bool sd_outbox_is_broken(sd_outbox *outbox) {
    pthread_mutex_lock(&outbox->lock);
    bool is_broken = outbox->unsent.failed;
    pthread_mutex_unlock(&outbox->lock);
    return is_broken;
}

void sd_outbox_note_progress(void *context, const char *text, size_t length) {
    sd_outbox *outbox = context;
    pthread_mutex_lock(&outbox->lock);
    sd_writer_clear(&outbox->progress);
    sd_write_bytes(&outbox->progress, text, length);
    outbox->has_new_progress = true;
    pthread_mutex_unlock(&outbox->lock);
}

bool sd_outbox_send_progress(sd_outbox *outbox, bool repeats) {
    pthread_mutex_lock(&outbox->lock);
    sd_writer *unsent = &outbox->unsent;
    bool sends =
        !unsent->length && outbox->progress.length && (repeats || outbox->has_new_progress);
    if (sends) {
        sd_write_bytes(unsent, PROGRESS_HEAD, strlen(PROGRESS_HEAD));
        sd_write_bytes(unsent, outbox->progress.text, outbox->progress.length);
        sd_write_bytes(unsent, "\n\n", 2);
        if (unsent->failed) sd_writer_clear(unsent);
        outbox->has_new_progress = false;
    }
    pthread_mutex_unlock(&outbox->lock);
    return sends;
}
