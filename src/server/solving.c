/* POST /v1/{kind}: one request, answered whole or as events, or a batch of them. */
#include "server/solving.h"

#include "protocol/problem.h"
#include "server/body.h"
#include "server/routes.h"
#include "server/server.h"

#include <string.h>

/* The I/O thread finds the deadline of a body this short; a worker, that of any other. */
#define LONGEST_SKIMMED (64 << 10)
/* A batch is many short tasks, and pauses while its caller is this far behind in reading. */
#define BATCH_SLICE (2 * SD_MILLISECOND)
#define BATCH_AHEAD SD_MEGABYTE

void sd_hand_to_solver(sd_exchange *exchange, sd_handler *work, sd_handler *then) {
    sd_solver *solver = &exchange->server->solver;
    bool is_skimmed = exchange->body.length <= LONGEST_SKIMMED && !exchange->is_body_gzipped;
    exchange->task.deadline =
        is_skimmed ? sd_solver_deadline(solver, sd_text_of(&exchange->body), exchange->arrived) : 0;
    sd_exchange_hand_off(exchange, solver->pool, work, then);
}

void sd_solve_for(sd_exchange *exchange, sd_work_order order) {
    order.kind = exchange->kind;
    order.asked = exchange->arrived;
    order.owner = exchange->owner->name;
    exchange->summary =
        sd_solver_run(&exchange->server->solver, &exchange->task, &order, &exchange->reply);
    exchange->status = sd_http_status(exchange->summary.status);
}

static void solve(sd_exchange *exchange) {
    if (!sd_body_inflate_in_time(exchange)) return;
    sd_work_order order = {.request = sd_text_of(&exchange->body), .started = exchange->arrived};
    if (exchange->takes_events)
        order.listener = (sd_listener){sd_outbox_note_progress, &exchange->outbox};
    sd_solve_for(exchange, order);
    sd_writer_release(&exchange->body);
}

/* The next line that is not blank, or an empty text. */
static sd_text next_line(sd_exchange *exchange) {
    const sd_writer *body = &exchange->body;
    if (exchange->next_line == body->length) return (sd_text){0};
    const char *end = body->text + body->length;
    const char *start = sd_skim_space(body->text + exchange->next_line, end);
    const char *stop = memchr(start, '\n', (size_t)(end - start));
    exchange->next_line = (size_t)((stop ? stop : end) - body->text);
    return sd_text_between(start, stop ? stop : end);
}

static void send_lines(sd_exchange *exchange, bool is_last) {
    if (exchange->is_reply_gzipped &&
        !sd_gzip_deflate(&exchange->deflater, &exchange->reply, is_last))
        exchange->reply.failed = true;
    if (exchange->reply.failed) exchange->reply.length = 0;
    sd_outbox_send(&exchange->outbox, &exchange->reply);
}

/* Once the exchange is cancelled every line is answered at once, so each still has its reply. */
static void solve_lines(sd_exchange *exchange) {
    int64_t now = sd_clock_now(), until = now + BATCH_SLICE;
    bool is_last = false;
    while (!is_last && now < until) {
        sd_text line = next_line(exchange);
        if (line.length) {
            exchange->task.deadline = 0;
            sd_solve_for(exchange, (sd_work_order){.request = line, .started = now});
            sd_write_bytes(&exchange->reply, "\n", 1);
        }
        is_last = exchange->next_line == exchange->body.length;
        send_lines(exchange, is_last);
        now = sd_clock_now();
    }
    exchange->summary = (sd_summary){0};
    exchange->task.deadline = SD_NEVER;
}

static void continue_batch(sd_exchange *exchange) {
    if (exchange->next_line == exchange->body.length || !exchange->connection) return;
    sd_client *client = exchange->client;
    size_t unsent = sd_outbox_length(&exchange->outbox);
    if (unsent <= BATCH_AHEAD) {
        client->deadline = SD_NEVER;
        sd_exchange_hand_off(exchange, exchange->server->solver.pool, solve_lines, continue_batch);
    } else if (exchange->task.cancel) {
        sd_outbox_send(&exchange->outbox, &(sd_writer){.failed = true});
    } else {
        if (client->deadline == SD_NEVER)
            sd_client_expect(&exchange->server->clients, client, unsent);
        sd_exchange_sleep(exchange, 0, continue_batch);
    }
}

static void open_batch(sd_exchange *exchange) {
    if (exchange->status != MHD_HTTP_OK) return;
    exchange->is_reply_gzipped = exchange->takes_gzip && exchange->body.length;
    sd_exchange_stream(exchange, SD_LINES);
    continue_batch(exchange);
}

/* Before the stream opens, so that a fault is the reply's status. */
static void inflate_batch(sd_exchange *exchange) { sd_body_inflate(exchange); }

static void post_batch(sd_exchange *exchange, bool is_job) {
    if (is_job || exchange->takes_events)
        sd_exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST,
                           "a batch is answered a line at a time, and cannot be a job or an event "
                           "stream; send its requests one by one");
    else if (sd_exchange_admit(exchange, SD_SOLVING))
        sd_exchange_hand_off(exchange, exchange->server->solver.pool, inflate_batch, open_batch);
}

void sd_post_solve(sd_exchange *exchange) {
    bool is_job = sd_exchange_item(exchange, "Prefer", "respond-async");
    if (sd_exchange_item(exchange, "Content-Type", SD_NDJSON)) {
        post_batch(exchange, is_job);
    } else if (is_job) {
        sd_post_job(exchange);
    } else if (sd_exchange_admit(exchange, SD_SOLVING)) {
        if (exchange->takes_events) {
            sd_outbox_note_progress(&exchange->outbox, SD_NO_PROGRESS, strlen(SD_NO_PROGRESS));
            sd_exchange_stream(exchange, SD_EVENTS);
        }
        sd_hand_to_solver(exchange, solve, NULL);
    }
}
