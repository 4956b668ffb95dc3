/* server/server.h: the daemon, and what its parts share.
 *
 * One I/O thread makes every call to libmicrohttpd and never blocks. It hands solves to the
 * solver's pool, and calls on the store to the pool of errands; both hand them back through the
 * mailbox. */
#pragma once
#include "server/exchange.h"
#include "server/metrics.h"
#include "server/runner.h"

typedef struct sd_server {
    /* Set at the start, and safe from any thread. */
    sd_config config;
    sd_store *store;
    sd_solver solver;
    sd_pool *errands;
    sd_runner *runner;
    sd_mailbox mailbox;

    /* The I/O thread's own. */
    struct MHD_Daemon *daemon;
    sd_keyring keyring;
    sd_clients clients;
    sd_metrics metrics;
    LIST_HEAD(, sd_exchange) pending;      /* have a whole request and no whole answer */
    int hang_ups;                          /* an epoll set of pending exchanges' sockets */
    int64_t exchanges, admitted[SD_LANES]; /* under way */
    bool checks_host, is_draining;
} sd_server;

/* Serves until SIGTERM or SIGINT, and drains. Fails only if it cannot start. The calling thread
 * must be the process's only one. */
sd_status sd_serve(const sd_config *config, sd_error *error);
