#include "protocol/problem.h"
#include "server/headers.h"
#include "server/log.h"
#include "server/routes.h"
#include "server/server.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#define HEARTBEAT_INTERVAL (200 * SD_MILLISECOND)
/* Most requests are answered sooner, and so cost no system calls to watch. */
#define WATCH_AFTER (5 * SD_MILLISECOND)
enum { SMALLEST_GZIPPED = 1400, CLIENT_CLOSED_REQUEST = 499 };
/* However short the queue is set, jobs may be sent this many at a time. */
enum { FEWEST_CHECKS = 64 };

static void advance(sd_exchange *exchange, sd_handler *step);

const char *sd_exchange_header(const sd_exchange *exchange, const char *name) {
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

typedef struct item_search {
    const char *header, *name, *found;
} item_search;

static enum MHD_Result search_line(void *context, enum MHD_ValueKind kind, const char *header,
                                   const char *list) {
    item_search *search = context;
    if (strcasecmp(header, search->header) == 0) search->found = sd_header_item(list, search->name);
    return search->found ? MHD_NO : MHD_YES;
}

const char *sd_exchange_item(const sd_exchange *exchange, const char *header, const char *name) {
    item_search search = {header, name};
    MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, search_line, &search);
    return search.found;
}

static void write_problem(sd_exchange *exchange, unsigned status, const sd_error *error) {
    /* Uncharged: it is small, and may have to say that memory has run out. */
    sd_writer_release(&exchange->reply);
    exchange->reply.budget = NULL;
    exchange->is_reply_gzipped = false;
    exchange->status = status;
    *exchange->location = '\0';
    sd_problem_write(&exchange->reply, status, error, NULL);
}

void sd_exchange_refuse(sd_exchange *exchange, unsigned status, const char *format, ...) {
    sd_error error = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.detail, sizeof error.detail, format, arguments);
    va_end(arguments);
    write_problem(exchange, status, &error);
}

bool sd_exchange_check(sd_exchange *exchange, sd_status status, const sd_error *error) {
    if (status == SD_STOPPED) write_problem(exchange, MHD_HTTP_TOO_MANY_REQUESTS, error);
    else if (status != SD_OK) write_problem(exchange, sd_http_status(status), error);
    return status == SD_OK;
}

static bool has_room(sd_server *server, sd_lane lane) {
    const sd_config *config = &server->config;
    int64_t count = server->admitted[lane];
    if (lane == SD_CHECKING) return count < config->workers + SD_MAX(config->queue, FEWEST_CHECKS);
    return count < config->queue ||
           count + sd_runner_read_stats(server->runner).running < config->workers + config->queue;
}

bool sd_exchange_admit(sd_exchange *exchange, sd_lane lane) {
    sd_server *server = exchange->server;
    int64_t cap = server->config.owner_solves;
    if (cap && exchange->owner->admitted[lane] >= cap) {
        sd_exchange_refuse(exchange, MHD_HTTP_TOO_MANY_REQUESTS,
                           "an owner may have %" PRId64 " %s at once", cap,
                           lane == SD_CHECKING ? "new jobs being checked" : "solves under way");
        return false;
    }
    if (!has_room(server, lane)) {
        sd_exchange_refuse(
            exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "%s",
            lane == SD_CHECKING
                ? "too many new jobs are being checked; try again"
                : "every worker is busy and the queue is full; try again, or send the "
                  "request as a job, with Prefer: respond-async");
        return false;
    }
    server->admitted[lane]++;
    exchange->owner->admitted[lane]++;
    exchange->lane = lane;
    return exchange->is_admitted = true;
}

void sd_exchange_run(sd_exchange *exchange, sd_run *run, sd_error *error) {
    sd_run_init(run, error);
    run->cancel = &exchange->task.cancel;
    run->pacer = sd_task_pacer(&exchange->task);
    run->deadline = exchange->task.deadline;
}

static void run_work(sd_task *task) {
    sd_exchange *exchange = SD_CONTAINER(task, sd_exchange, task);
    exchange->work(exchange);
    if (exchange->takes_gzip && exchange->reply.length >= SMALLEST_GZIPPED &&
        !exchange->reply.failed)
        exchange->is_reply_gzipped = sd_gzip_deflate(&exchange->deflater, &exchange->reply, true);
}

static void hand_back(sd_task *task) {
    sd_exchange *exchange = SD_CONTAINER(task, sd_exchange, task);
    sd_mailbox_post(&exchange->server->mailbox, &exchange->letter);
}

static void take_back(sd_letter *letter) {
    sd_exchange *exchange = SD_CONTAINER(letter, sd_exchange, letter);
    exchange->is_working = false;
    advance(exchange, exchange->then);
}

void sd_exchange_hand_off(sd_exchange *exchange, sd_pool *pool, sd_handler *work,
                          sd_handler *then) {
    exchange->work = work;
    exchange->then = then;
    exchange->is_working = true;
    sd_pool_submit(pool, &exchange->task);
}

void sd_exchange_sleep(sd_exchange *exchange, int64_t until, sd_handler *then) {
    exchange->wake_at = exchange->is_awoken ? 0 : until;
    exchange->is_awoken = false;
    exchange->then = then;
}

void sd_exchange_wake(sd_exchange *exchange) {
    if (exchange->is_working) exchange->is_awoken = true;
    else advance(exchange, exchange->then);
}

void sd_exchange_suspend(sd_exchange *exchange) {
    exchange->is_suspended = true;
    MHD_suspend_connection(exchange->connection);
}

static void resume(sd_exchange *exchange) {
    if (exchange->is_suspended) MHD_resume_connection(exchange->connection);
    exchange->is_suspended = false;
}

void sd_exchange_stream(sd_exchange *exchange, sd_delivery delivery) {
    exchange->delivery = delivery;
    resume(exchange);
}

static void feed_stream(sd_exchange *exchange, int64_t now) {
    bool repeats = now - exchange->last_event >= HEARTBEAT_INTERVAL;
    if (sd_outbox_send_progress(&exchange->outbox, repeats)) exchange->last_event = now;
    if (sd_outbox_length(&exchange->outbox)) resume(exchange);
}

static void watch(sd_exchange *exchange, bool is_watched) {
    if (exchange->is_watched == is_watched || !exchange->client) return;
    exchange->is_watched = is_watched;
    epoll_ctl(exchange->server->hang_ups, is_watched ? EPOLL_CTL_ADD : EPOLL_CTL_DEL,
              exchange->client->socket,
              &(struct epoll_event){EPOLLRDHUP | EPOLLONESHOT, {.ptr = exchange}});
}

static void log_exchange(const sd_exchange *exchange, unsigned status, int64_t duration) {
    sd_writer *line = sd_log_begin(status >= 500 ? "error" : "info", "request");
    sd_write_string(sd_key(line, "request_id"), exchange->request_id);
    sd_write_string(sd_key(line, "method"), exchange->method);
    sd_write_string(sd_key(line, "path"), exchange->path);
    sd_write_int(sd_key(line, "status"), status);
    sd_write_real(sd_key(line, "ms"), sd_clock_ms(duration - duration % 1000));
    sd_write_int(sd_key(line, "bytes_in"), (int64_t)exchange->received);
    sd_write_int(sd_key(line, "bytes_out"), (int64_t)exchange->sent);
    if (exchange->owner) sd_write_string(sd_key(line, "owner"), exchange->owner->name);
    if (exchange->summary.algorithm) {
        sd_write_string(sd_key(line, "algorithm"), exchange->summary.algorithm);
        sd_write_string(sd_key(line, "result"), sd_verdict_name(exchange->summary.verdict));
        sd_write_string(sd_key(line, "stopped"), sd_stop_name(exchange->summary.stopped));
    }
    if (status >= 500 && exchange->reply.length && !exchange->is_reply_gzipped)
        sd_write_written(sd_key(line, "problem"), exchange->reply.text, exchange->reply.length);
    sd_log_end();
}

static void destroy(sd_exchange *exchange) {
    sd_server *server = exchange->server;
    unsigned status = !exchange->has_response          ? CLIENT_CLOSED_REQUEST
                      : exchange->delivery == SD_WHOLE ? exchange->status
                                                       : MHD_HTTP_OK;
    int64_t duration = sd_clock_now() - exchange->began;
    sd_metrics_count(&server->metrics, exchange, status, duration);
    if (!server->config.quiet || status >= 500) log_exchange(exchange, status, duration);
    sd_writer_release(&exchange->body);
    sd_writer_release(&exchange->reply);
    sd_writer_release(&exchange->note);
    sd_outbox_release(&exchange->outbox);
    sd_deflater_release(&exchange->deflater);
    server->exchanges--;
    free(exchange);
}

/* The event's data stays in `reply`, which follows the outbox, and so is never copied. */
static void frame_last_event(sd_exchange *exchange) {
    const char *name = exchange->status == MHD_HTTP_OK ? "result" : "error";
    char text[32];
    sd_writer head = {0};
    sd_write_bytes(&head, text, (size_t)sprintf(text, "event: %s\ndata: ", name));
    sd_outbox_send_progress(&exchange->outbox, false);
    sd_outbox_send(&exchange->outbox, &head);
    sd_writer_release(&head);
    sd_write_bytes(&exchange->reply, "\n\n", 2);
}

static void conclude(sd_exchange *exchange) {
    exchange->is_answered = true;
    if (exchange->is_pending) LIST_REMOVE(exchange, link);
    exchange->is_pending = false;
    if (exchange->is_admitted) {
        exchange->server->admitted[exchange->lane]--;
        exchange->owner->admitted[exchange->lane]--;
    }
    if (!exchange->connection) {
        destroy(exchange);
        return;
    }
    watch(exchange, false);
    sd_writer_release(&exchange->body);
    if (exchange->reply.failed)
        sd_exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                           "no memory is free for the reply");
    if (exchange->delivery == SD_EVENTS) frame_last_event(exchange);
    size_t unsent = exchange->delivery == SD_WHOLE ? 0 : sd_outbox_length(&exchange->outbox);
    sd_client_expect(&exchange->server->clients, exchange->client, unsent + exchange->reply.length);
    resume(exchange);
}

static void advance(sd_exchange *exchange, sd_handler *step) {
    exchange->then = NULL;
    if (step) step(exchange);
    if (!exchange->is_working && !exchange->then) {
        conclude(exchange);
        return;
    }
    if (!exchange->is_pending) LIST_INSERT_HEAD(&exchange->server->pending, exchange, link);
    exchange->is_pending = true;
    if (exchange->delivery != SD_WHOLE) feed_stream(exchange, sd_clock_now());
}

sd_exchange *sd_exchange_new(sd_server *server, struct MHD_Connection *connection,
                             sd_client *client) {
    sd_exchange *exchange = malloc(sizeof *exchange);
    if (!exchange) return NULL;
    *exchange = (sd_exchange){
        .server = server,
        .connection = connection,
        .client = client,
        .began = sd_clock_now(),
        .task = {run_work, hand_back, SD_NEVER},
        .letter = {.open = take_back},
        .body = {&sd_process_budget},
        .reply = {&sd_process_budget},
        .note = {&sd_process_budget},
        .status = MHD_HTTP_OK,
        .media_type = SD_JSON,
    };
    sd_outbox_init(&exchange->outbox);
    server->exchanges++;
    return exchange;
}

void sd_exchange_begin(sd_exchange *exchange, sd_handler *step) {
    exchange->has_begun = true;
    exchange->arrived = sd_clock_now();
    exchange->client->deadline = SD_NEVER;
    advance(exchange, step);
}

void sd_exchange_detach(sd_exchange *exchange) {
    watch(exchange, false);
    exchange->connection = NULL;
    exchange->client = NULL;
    exchange->is_suspended = false;
    exchange->task.cancel = true;
    if (!exchange->is_pending) destroy(exchange);
}

void sd_exchanges_tick(sd_server *server, int64_t now) {
    struct epoll_event gone[1024];
    int count = epoll_wait(server->hang_ups, gone, SD_COUNT(gone), 0);
    for (int i = 0; i < count; i++) ((sd_exchange *)gone[i].data.ptr)->task.cancel = true;

    for (sd_exchange *exchange = LIST_FIRST(&server->pending), *next; exchange; exchange = next) {
        next = LIST_NEXT(exchange, link);
        if (now - exchange->arrived >= WATCH_AFTER) watch(exchange, true);
        if (!exchange->is_working && (now >= exchange->wake_at || exchange->task.cancel))
            advance(exchange, exchange->then);
        else if (exchange->delivery != SD_WHOLE) feed_stream(exchange, now);
    }
}
