#include "server/http.h"

#include "server/gate.h"
#include "server/routes.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A refusal waits for a body this short, and so keeps the connection open. */
    LONGEST_DISCARDED = 256 << 10,
    STREAM_BLOCK = 16 << 10,
    SURPLUS_CONNECTIONS = 256,
};

#define CONTENT_SECURITY_POLICY                                                                    \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "              \
    "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "                   \
    "frame-ancestors 'none'"

static void add_cors_headers(const sd_exchange *exchange, struct MHD_Response *response) {
    MHD_add_response_header(response, "Access-Control-Allow-Origin", exchange->origin);
    MHD_add_response_header(response, "Access-Control-Expose-Headers",
                            "Location, Retry-After, X-Request-Id, Preference-Applied");
    if (strcmp(exchange->method, "OPTIONS") != 0) return;
    const char *asked = sd_exchange_header(exchange, "Access-Control-Request-Headers");
    MHD_add_response_header(response, "Access-Control-Allow-Methods", "GET, POST, DELETE");
    MHD_add_response_header(response, "Access-Control-Allow-Headers",
                            asked && *asked ? asked
                                            : "Authorization, Content-Type, Content-Encoding, "
                                              "Idempotency-Key, Prefer, X-Request-Id");
    MHD_add_response_header(response, "Access-Control-Max-Age", "7200");
    if (sd_exchange_header(exchange, "Access-Control-Request-Private-Network"))
        MHD_add_response_header(response, "Access-Control-Allow-Private-Network", "true");
}

static void add_whole_headers(const sd_exchange *exchange, struct MHD_Response *response) {
    unsigned status = exchange->status;
    if (status != MHD_HTTP_NO_CONTENT)
        MHD_add_response_header(response, "Content-Type",
                                status >= 400 ? SD_PROBLEM_JSON : exchange->media_type);
    if (exchange->is_reply_gzipped) MHD_add_response_header(response, "Content-Encoding", "gzip");
    if (*exchange->location) MHD_add_response_header(response, "Location", exchange->location);
    if (status == MHD_HTTP_ACCEPTED)
        MHD_add_response_header(response, "Preference-Applied", "respond-async");
    if (status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
    if (status == MHD_HTTP_TOO_MANY_REQUESTS || status == MHD_HTTP_SERVICE_UNAVAILABLE)
        MHD_add_response_header(response, "Retry-After", "1");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED) {
        char methods[SD_METHODS_BYTES];
        sd_http_route_methods(exchange->path, methods);
        MHD_add_response_header(response, "Allow", methods);
    }
    if (exchange->route && exchange->route->handle == sd_get_page) {
        MHD_add_response_header(response, "Content-Security-Policy", CONTENT_SECURITY_POLICY);
        MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
        MHD_add_response_header(response, "Referrer-Policy", "no-referrer");
    }
}

static void add_stream_headers(const sd_exchange *exchange, struct MHD_Response *response) {
    bool is_lines = exchange->delivery == SD_LINES;
    MHD_add_response_header(response, "Content-Type", is_lines ? SD_NDJSON : SD_EVENT_STREAM);
    MHD_add_response_header(response, "X-Accel-Buffering", "no");
    if (is_lines && exchange->is_reply_gzipped)
        MHD_add_response_header(response, "Content-Encoding", "gzip");
}

static ssize_t read_stream(void *context, uint64_t position, char *buffer, size_t room) {
    sd_exchange *exchange = context;
    size_t count = sd_outbox_take(&exchange->outbox, buffer, room);
    if (!count && exchange->is_answered) {
        sd_outbox_send(&exchange->outbox, &exchange->reply);
        count = sd_outbox_take(&exchange->outbox, buffer, room);
    }
    exchange->sent += count;
    if (count) return (ssize_t)count;
    if (sd_outbox_is_broken(&exchange->outbox)) return MHD_CONTENT_READER_END_WITH_ERROR;
    if (exchange->is_answered) return MHD_CONTENT_READER_END_OF_STREAM;
    sd_exchange_suspend(exchange);
    return 0;
}

static enum MHD_Result respond(sd_exchange *exchange) {
    bool is_whole = exchange->delivery == SD_WHOLE;
    struct MHD_Response *response =
        is_whole ? MHD_create_response_from_buffer(exchange->reply.length, exchange->reply.text,
                                                   MHD_RESPMEM_PERSISTENT)
                 : MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK, read_stream,
                                                     exchange, NULL);
    if (!response) return MHD_NO;
    (is_whole ? add_whole_headers : add_stream_headers)(exchange, response);
    if (exchange->origin) add_cors_headers(exchange, response);
    if (!is_whole || strcmp(exchange->method, "POST") != 0)
        MHD_add_response_header(response, "Cache-Control", "no-store");
    if (exchange->origin) MHD_add_response_header(response, "Vary", "Origin");
    MHD_add_response_header(response, "X-Request-Id", exchange->request_id);
    if (exchange->server->is_draining || exchange->client->is_surplus)
        MHD_add_response_header(response, "Connection", "close");

    exchange->has_response = true;
    if (is_whole) exchange->sent = exchange->reply.length;
    enum MHD_Result result = MHD_queue_response(
        exchange->connection, is_whole ? exchange->status : MHD_HTTP_OK, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result take_head(sd_exchange *exchange, const char *method, const char *path) {
    const char *declared = sd_exchange_header(exchange, "Content-Length");
    uint64_t length = declared ? strtoull(declared, NULL, 10) : 0;
    sd_client_expect(&exchange->server->clients, exchange->client, 0);
    if (sd_gate_check(exchange, method, path) && sd_gate_check_size(exchange, length))
        return MHD_YES;
    if (length <= LONGEST_DISCARDED && !sd_exchange_header(exchange, "Expect")) return MHD_YES;
    exchange->is_refused_early = true;
    sd_exchange_begin(exchange, NULL);
    return respond(exchange);
}

/* libmicrohttpd cannot answer in mid-upload, so the rest of a refused body is discarded. */
static void take_body(sd_exchange *exchange, const char *bytes, size_t length) {
    exchange->received += length;
    if (exchange->status != MHD_HTTP_OK) return;
    sd_client_credit(exchange->client, length);
    if (sd_gate_check_size(exchange, exchange->received))
        sd_write_bytes(&exchange->body, bytes, length);
    if (exchange->body.failed)
        sd_exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                           "no memory is free for the body");
    if (exchange->status != MHD_HTTP_OK) sd_writer_release(&exchange->body);
}

static sd_client *client_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

/* Called with the head, with each piece of the body, at its end, and after each resume. */
static enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *bytes,
                                  size_t *length, void **state) {
    sd_exchange *exchange = *state;
    if (!exchange) {
        sd_client *client = client_of(connection);
        *state = exchange = client ? sd_exchange_new(server, connection, client) : NULL;
        return exchange ? take_head(exchange, method, path) : MHD_NO;
    }
    if (*length) {
        take_body(exchange, bytes, *length);
        *length = 0;
        return MHD_YES;
    }
    if (!exchange->has_begun)
        sd_exchange_begin(exchange,
                          exchange->status == MHD_HTTP_OK ? exchange->route->handle : NULL);
    if (exchange->is_answered || exchange->delivery != SD_WHOLE) return respond(exchange);
    sd_exchange_suspend(exchange);
    return MHD_YES;
}

static void on_request_over(void *context, struct MHD_Connection *connection, void **state,
                            enum MHD_RequestTerminationCode reason) {
    sd_server *server = context;
    sd_exchange *exchange = *state;
    if (!exchange) return;
    *state = NULL;
    if (exchange->is_refused_early) sd_client_linger(&server->clients, exchange->client);
    sd_client_expect(&server->clients, exchange->client, 0);
    sd_exchange_detach(exchange);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode event) {
    sd_server *server = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        int socket =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        *client = sd_client_open(&server->clients, socket);
    } else if (*client) {
        sd_client_close(&server->clients, *client);
    }
}

bool sd_http_start(sd_server *server, int listener) {
    /* Past its own limit libmicrohttpd lets clients wait in silence; below it, we refuse them. */
    unsigned limit = (unsigned)server->clients.limit + SURPLUS_CONNECTIONS;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener},
        {MHD_OPTION_CONNECTION_LIMIT, limit},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, SD_CONNECTION_BUFFER},
        {MHD_OPTION_CONNECTION_TIMEOUT, server->config.client_timeout_s},
        {MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1},
        {MHD_OPTION_END},
    };
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, server,
        MHD_OPTION_ARRAY, options, MHD_OPTION_NOTIFY_COMPLETED, on_request_over, server,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server, MHD_OPTION_END);
    return server->daemon;
}
