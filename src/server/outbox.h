/* server/outbox.h: the part of a streamed reply that has been written and not yet sent. One thread
 * writes while the I/O thread takes. */
#pragma once
#include "core/writer.h"

#include <pthread.h>

typedef struct sd_outbox {
    pthread_mutex_t lock;
    sd_writer unsent;
    size_t taken;
    sd_writer progress; /* the latest */
    bool has_new_progress;
} sd_outbox;

void sd_outbox_init(sd_outbox *outbox);
void sd_outbox_release(sd_outbox *outbox);

/* Adds `text`, and leaves it empty. If it has failed, or memory runs out, the outbox is broken: the
 * stream ends in a way that the reader sees as cut short. */
void sd_outbox_send(sd_outbox *outbox, sd_writer *text);
/* Moves up to `room` bytes to `buffer`, and returns how many. */
size_t sd_outbox_take(sd_outbox *outbox, char *buffer, size_t room);
size_t sd_outbox_length(sd_outbox *outbox);
bool sd_outbox_is_broken(sd_outbox *outbox);

/* Replaces the latest progress. It is an sd_listener's call, whose context is the outbox. */
void sd_outbox_note_progress(void *context, const char *text, size_t length);
/* Adds the latest progress as an event, if it is new or `repeats`, and returns whether it did.
 * While earlier bytes are unsent it does not: a slow reader gets fewer events, and never stale
 * ones. */
bool sd_outbox_send_progress(sd_outbox *outbox, bool repeats);
