/* server/mailbox.h: how other threads hand things to the I/O thread. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct sd_letter {
    struct sd_letter *next;
    void (*open)(struct sd_letter *letter); /* on the I/O thread; it may free the letter */
} sd_letter;

typedef struct sd_mailbox {
    _Atomic(sd_letter *) newest;
    int bell; /* an eventfd that is written when the first letter arrives; wait edge-triggered */
} sd_mailbox;

/* The struct of `type` whose `member` is at `pointer`. */
#define SD_CONTAINER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

void sd_mailbox_post(sd_mailbox *mailbox, sd_letter *letter);
/* Opens every letter, oldest first. */
void sd_mailbox_collect(sd_mailbox *mailbox);
