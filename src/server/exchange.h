/* server/exchange.h: one request and its answer, as a route sees them.
 *
 * A route is a chain of steps on the I/O thread. A step may hand work to a pool, or sleep, naming
 * the step that follows; when one does neither, `status` and `reply` are the answer. While work
 * runs it owns the members marked so, and must not read headers: the connection may be gone.
 *
 * An answer may be streamed. In an event stream `reply` becomes the last event: `result` if
 * `status` is 200, and otherwise `error`. An exchange is freed when both its chain and its request
 * are over. */
#pragma once
#include "server/clients.h"
#include "server/gzip.h"
#include "server/keys.h"
#include "server/mailbox.h"
#include "server/outbox.h"
#include "server/solver.h"

#include <microhttpd.h>

#define SD_JSON "application/json"
#define SD_PROBLEM_JSON "application/problem+json"
#define SD_EVENT_STREAM "text/event-stream"
#define SD_NDJSON "application/x-ndjson"

typedef struct sd_exchange sd_exchange;
typedef void sd_handler(sd_exchange *exchange);

typedef enum sd_delivery { SD_WHOLE, SD_EVENTS, SD_LINES } sd_delivery;

struct sd_exchange {
    /* The request, which does not change once its route has begun. */
    struct sd_server *server;
    const struct sd_http_route *route; /* NULL if none matched */
    const sd_kind *kind;               /* `{kind}` in the route's path */
    sd_owner *owner;                   /* NULL where no key is needed */
    char method[8], path[160], request_id[65];
    int64_t began, arrived; /* its first and last byte */
    bool takes_gzip, takes_events;

    /* The work's, while it runs. */
    sd_task task; /* `task.cancel` is set when the caller hangs up or the drain ends */
    sd_writer body, reply;
    sd_writer note;           /* from one step of a route to the next */
    char id[SD_ID_BYTES + 1]; /* `{id}` in the path, or of what was made; cut, it matches none */
    bool is_body_gzipped, is_reply_gzipped;
    unsigned status;
    const char *media_type;
    char location[96];
    sd_summary summary; /* for the log */
    sd_deflater deflater;
    union { /* a route's own */
        size_t next_line;
        sd_page page;
        struct {
            int64_t until;
            bool has_ended, has_failed;
        } watch;
    };

    sd_outbox outbox;

    /* The I/O thread's own. */
    struct MHD_Connection *connection; /* NULL once the request is over */
    sd_client *client;
    const char *origin; /* if it may call; it lives as long as the request */
    LIST_ENTRY(sd_exchange) link;
    sd_letter letter;
    sd_handler *work, *then;
    sd_delivery delivery;
    sd_lane lane;
    int64_t wake_at, last_event;
    size_t received, sent;
    bool is_working, is_pending, is_answered, is_suspended, is_watched;
    bool is_admitted, is_awoken, has_begun, has_response, is_refused_early;
};

/* For steps. */

/* NULL if the header is absent. */
const char *sd_exchange_header(const sd_exchange *exchange, const char *name);
/* As sd_header_item, in a header whose list may be spread over several lines. */
const char *sd_exchange_item(const sd_exchange *exchange, const char *header, const char *name);
/* Runs `work` on a pool, and afterwards `then`, which may be NULL. */
void sd_exchange_hand_off(sd_exchange *exchange, sd_pool *pool, sd_handler *work, sd_handler *then);
/* `then` follows at `until`, or sooner if the exchange is woken or cancelled. */
void sd_exchange_sleep(sd_exchange *exchange, int64_t until, sd_handler *then);
/* Makes the answer a stream, of 200, whose head is sent at once. */
void sd_exchange_stream(sd_exchange *exchange, sd_delivery delivery);
/* Counts the exchange in its lane until it is answered, or refuses it: the lane is full, or its
 * owner is at the cap. */
bool sd_exchange_admit(sd_exchange *exchange, sd_lane lane);

/* For work. */

/* Starts a run that gives way to other tasks, and stops at the task's deadline or cancel. */
void sd_exchange_run(sd_exchange *exchange, sd_run *run, sd_error *error);

/* For steps and for work. */

/* Makes the answer a problem. */
void sd_exchange_refuse(sd_exchange *exchange, unsigned status, const char *format, ...)
    SD_PRINTF(3, 4);
/* The same if `status` is not SD_OK, where SD_STOPPED is a quota. Returns whether it is SD_OK. */
bool sd_exchange_check(sd_exchange *exchange, sd_status status, const sd_error *error);

static inline sd_ref sd_exchange_ref(const sd_exchange *exchange) {
    return (sd_ref){exchange->owner->name, exchange->id};
}
static inline sd_text sd_text_of(const sd_writer *writer) {
    return (sd_text){writer->text, writer->length};
}

/* For the server. */

/* NULL if there is no memory. */
sd_exchange *sd_exchange_new(struct sd_server *server, struct MHD_Connection *connection,
                             sd_client *client);
/* Runs the first step; NULL for a request that has been refused. */
void sd_exchange_begin(sd_exchange *exchange, sd_handler *step);
/* Parks the connection until there is something to send. */
void sd_exchange_suspend(sd_exchange *exchange);
/* The request is over, answered or not. */
void sd_exchange_detach(sd_exchange *exchange);
/* Ends the present sleep, or else the next, at once. The exchange may be freed. */
void sd_exchange_wake(sd_exchange *exchange);
/* Call about every 10 ms while any is pending: wakes sleepers, feeds streams, notices hang-ups. */
void sd_exchanges_tick(struct sd_server *server, int64_t now);
