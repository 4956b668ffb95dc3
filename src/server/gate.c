#include "server/gate.h"

#include "server/headers.h"
#include "server/routes.h"
#include "server/server.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

#define ID_CHARACTERS "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_.:"

#define REFUSE(exchange, ...) (sd_exchange_refuse(exchange, __VA_ARGS__), false)

static void copy(char *to, size_t room, const char *from) {
    size_t length = strnlen(from, room - 1);
    memcpy(to, from, length);
    to[length] = '\0';
}

/* Keeps the id that a proxy gave, so that its log and ours can be joined. */
static void name_request(sd_exchange *exchange) {
    static uint64_t next_id;
    const char *given = sd_exchange_header(exchange, "X-Request-Id");
    if (given && *given && !given[strspn(given, ID_CHARACTERS)]) {
        copy(exchange->request_id, sizeof exchange->request_id, given);
        return;
    }
    if (!next_id) randombytes_buf(&next_id, sizeof next_id);
    sodium_bin2hex(exchange->request_id, sizeof exchange->request_id, (unsigned char *)&next_id,
                   sizeof next_id);
    next_id++;
}

/* With no key to ask for, Host is what stops a foreign page whose name resolves to loopback. */
static bool check_origin(sd_exchange *exchange) {
    const sd_server *server = exchange->server;
    const char *host = sd_exchange_header(exchange, "Host");
    const char *origin = sd_exchange_header(exchange, "Origin");
    bool is_foreign = server->checks_host && host && !sd_is_loopback_host(host);
    if (origin && sd_origin_may_call(origin, is_foreign ? NULL : host, server->config.cors_origin))
        exchange->origin = origin;
    if (is_foreign)
        return REFUSE(
            exchange, MHD_HTTP_FORBIDDEN,
            "a server with no API keys answers only to a loopback Host, not to \"%.200s\"; "
            "give it --api-key",
            host);
    if (origin && !exchange->origin)
        return REFUSE(exchange, MHD_HTTP_FORBIDDEN,
                      "pages from %.200s may not call this server; see --cors-origin", origin);
    return true;
}

static bool check_key(sd_exchange *exchange, sd_right needed) {
    const sd_server *server = exchange->server;
    const char *authorization = sd_exchange_header(exchange, "Authorization");
    sd_right right = sd_keyring_check(&server->keyring, authorization, &exchange->owner);
    if (right == SD_ANYONE)
        return REFUSE(exchange, MHD_HTTP_UNAUTHORIZED, "%s: send Authorization: Bearer SECRET",
                      authorization ? "this is not one of the server's API keys"
                                    : "this server needs an API key");
    if (right < needed)
        return REFUSE(exchange, MHD_HTTP_FORBIDDEN,
                      "this key may only solve: it cannot store, list or delete");
    return true;
}

static bool check_load(sd_exchange *exchange) {
    const sd_server *server = exchange->server;
    int64_t rate = server->config.owner_rate;
    if (server->is_draining)
        return REFUSE(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "the server is shutting down");
    if (exchange->client->is_surplus)
        return REFUSE(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                      "the server has no room for another connection");
    if (rate && !sd_owner_spend(exchange->owner, rate, exchange->began))
        return REFUSE(exchange, MHD_HTTP_TOO_MANY_REQUESTS,
                      "an owner may send %" PRId64 " requests a second", rate);
    return true;
}

static bool check_encodings(sd_exchange *exchange) {
    const char *encoding = sd_exchange_header(exchange, "Content-Encoding");
    exchange->takes_events = strcmp(exchange->method, "HEAD") != 0 &&
                             sd_exchange_item(exchange, "Accept", SD_EVENT_STREAM);
    exchange->takes_gzip =
        !exchange->takes_events && sd_exchange_item(exchange, "Accept-Encoding", "gzip");
    if (!encoding || !*encoding || strcasecmp(encoding, "identity") == 0) return true;
    if (strcasecmp(encoding, "gzip") != 0 && strcasecmp(encoding, "x-gzip") != 0)
        return REFUSE(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                      "the only Content-Encoding is gzip, not \"%.40s\"", encoding);
    exchange->is_body_gzipped = exchange->route->body != NULL;
    return true;
}

bool sd_gate_check(sd_exchange *exchange, const char *method, const char *path) {
    copy(exchange->method, sizeof exchange->method, method);
    copy(exchange->path, sizeof exchange->path, path);
    name_request(exchange);
    sd_http_route_match(exchange);
    if (!check_origin(exchange)) return false;
    if (strcmp(method, "OPTIONS") == 0) {
        exchange->status = MHD_HTTP_NO_CONTENT;
        return false;
    }
    bool is_api = strncmp(path, "/v1/", strlen("/v1/")) == 0;
    sd_right needed = exchange->route ? exchange->route->right : is_api ? SD_SOLVE_KEY : SD_ANYONE;
    if (needed != SD_ANYONE && !check_key(exchange, needed)) return false;
    if (!exchange->route) {
        sd_http_route_refuse(exchange);
        return false;
    }
    return (!is_api || check_load(exchange)) && check_encodings(exchange);
}

bool sd_gate_check_size(sd_exchange *exchange, uint64_t bytes) {
    int64_t limit_mb = exchange->server->config.max_body_mb;
    if (!exchange->route->body && bytes > 64 << 10)
        return REFUSE(exchange, MHD_HTTP_CONTENT_TOO_LARGE, "this route takes no body");
    if (bytes > (uint64_t)limit_mb * SD_MEGABYTE)
        return REFUSE(exchange, MHD_HTTP_CONTENT_TOO_LARGE,
                      "the body is larger than the limit of %" PRId64 " MB (--max-body-mb)",
                      limit_mb);
    return true;
}
