#include "server/mailbox.h"

#include <sys/eventfd.h>

void sd_mailbox_post(sd_mailbox *mailbox, sd_letter *letter) {
    sd_letter *newest = mailbox->newest;
    do letter->next = newest;
    while (!atomic_compare_exchange_weak(&mailbox->newest, &newest, letter));
    if (!newest) eventfd_write(mailbox->bell, 1);
}

void sd_mailbox_collect(sd_mailbox *mailbox) {
    sd_letter *oldest = NULL, *next;
    for (sd_letter *letter = atomic_exchange(&mailbox->newest, NULL); letter; letter = next) {
        next = letter->next;
        letter->next = oldest;
        oldest = letter;
    }
    for (; oldest; oldest = next) {
        next = oldest->next;
        oldest->open(oldest);
    }
}
