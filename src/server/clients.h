/* server/clients.h: open connections, and the dropping of slow ones. For the I/O thread alone.
 * libmicrohttpd's own timeout measures idleness, which a byte now and then defeats; here each phase
 * of a request has a deadline, which moves only with the number of bytes that it carries. */
#pragma once
#include "core/clock.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

/* What libmicrohttpd and we hold for one connection, apart from bodies. */
#define SD_CONNECTION_BUFFER (32 << 10)
#define SD_CONNECTION_BYTES (SD_CONNECTION_BUFFER + (4 << 10))

typedef struct sd_client {
    LIST_ENTRY(sd_client) link;
    int socket;
    int64_t deadline;
    bool is_surplus; /* past the limit of connections or of memory: it gets no work done */
} sd_client;

typedef struct sd_clients {
    int64_t timeout, limit; /* set these, and zero the rest */
    LIST_HEAD(, sd_client) open;
    int64_t count, swept;
    uint64_t dropped;
    struct {
        int socket;
        int64_t until;
    } lingering[64];
    size_t lingering_count;
} sd_clients;

/* NULL if there is no memory. */
sd_client *sd_client_open(sd_clients *clients, int socket);
void sd_client_close(sd_clients *clients, sd_client *client);

/* Starts a phase in which the client has to send or to take `bytes`. */
void sd_client_expect(const sd_clients *clients, sd_client *client, size_t bytes);
/* Gives it the time for `bytes` more. */
void sd_client_credit(sd_client *client, size_t bytes);
/* Goes on discarding a refused upload for a moment after the connection closes. Otherwise the reset
 * would keep the refusal from a client that reads only when it has sent everything. */
void sd_client_linger(sd_clients *clients, const sd_client *client);

/* With `now` SD_NEVER, ends all lingering. */
void sd_clients_tick(sd_clients *clients, int64_t now);
