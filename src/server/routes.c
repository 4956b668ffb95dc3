#include "server/routes.h"

#include "core/suggest.h"
#include "server/assets.h"

#include <stdio.h>
#include <string.h>

const sd_http_route sd_routes[] = {
    {"POST", "/v1/{kind}", SD_SOLVE_KEY, sd_post_solve, "solve_{kind}", "Solve a problem: {kind}",
     .body = "{kind}_request", .reply = "{kind}_result", .traits = SD_STREAMS},
    {"GET", "/v1/jobs", SD_FULL_KEY, sd_get_jobs, "list_jobs", "List your jobs",
     "Newest first, without their progress and results.", .reply = "job_page", .traits = SD_PAGED},
    {"GET", "/v1/jobs/{id}", SD_SOLVE_KEY, sd_get_job, "get_job", "Get, await or follow a job",
     "The job's state, with its progress while it runs and its result or error once it has ended.",
     .reply = "job", .traits = SD_WAITS | SD_STREAMS},
    {"DELETE", "/v1/jobs/{id}", SD_FULL_KEY, sd_delete_job, "delete_job", "Delete a job",
     "Stops the job and forgets it."},
    {"POST", "/v1/jobs/{id}/cancel", SD_SOLVE_KEY, sd_cancel_job, "cancel_job", "Cancel a job",
     "The job ends as `done`, with its best answer so far. Harmless on a job that has ended.",
     .reply = "job"},
    {"POST", "/v1/models", SD_FULL_KEY, sd_post_model, "store_model", "Store a model",
     "Validates, compiles, indexes and stores a model. Its `id`, a hash of its content, can then "
     "stand for it in any request.",
     .body = "model", .reply = "stored_model"},
    {"GET", "/v1/models", SD_FULL_KEY, sd_get_models, "list_models", "List your models",
     "Newest first.", .reply = "model_page", .traits = SD_PAGED},
    {"GET", "/v1/models/{id}", SD_SOLVE_KEY, sd_get_model, "get_model", "Describe a model",
     "Its type, its sizes and the index that it was given.", .reply = "stored_model"},
    {"DELETE", "/v1/models/{id}", SD_FULL_KEY, sd_delete_model, "delete_model", "Delete a model",
     "Solves that are using it go on."},
    {"GET", "/v1/algorithms", SD_SOLVE_KEY, sd_get_algorithms, "list_algorithms",
     "List the algorithms", "Each one's kind, models, params with their defaults, and guarantee.",
     .reply = "algorithms"},
    {"GET", "/healthz", SD_ANYONE, sd_get_health, "check_health", "Liveness",
     "Answers at once, however busy the workers are.", .reply = "health"},
    {"GET", "/readyz", SD_ANYONE, sd_get_readiness, "check_readiness", "Readiness",
     "503 while the store is away or the server is shutting down.", .reply = "health"},
    {"GET", "/metrics", SD_FULL_KEY, sd_get_metrics, "get_metrics", "Metrics",
     "Counters and gauges in the Prometheus text format.", .reply = "text/plain"},
    {"GET", "/openapi.json", SD_ANYONE, sd_get_openapi, "get_openapi", "This document",
     "The API as OpenAPI 3.1.", .reply = SD_JSON},
    {"GET", "/", SD_ANYONE, sd_get_page, "get_playground", "The playground",
     "A page for trying requests in a browser.", .reply = "text/html"},
    {0},
};
_Static_assert(SD_COUNT(sd_routes) <= SD_MAX_ROUTES, "metrics have a row for each, and for none");

typedef struct match {
    const sd_kind *kind;
    char id[SD_ID_BYTES + 1];
} match;

static bool matches(const sd_http_route *route, const char *path, match *found) {
    *found = (match){0};
    if (route->handle == sd_get_page) return sd_asset_find(path);
    for (const char *pattern = route->path;; pattern++) {
        if (*pattern != '{') {
            /* A last slash is forgiven. */
            if (!*pattern) return !path[*path == '/'];
            if (*pattern != *path++) return false;
            continue;
        }
        size_t length = strcspn(path, "/");
        memcpy(found->id, path, SD_MIN(length, sizeof found->id - 1));
        if (!length || (pattern[1] == 'k' && !(found->kind = sd_kind_find(found->id))))
            return false;
        path += length;
        pattern = strchr(pattern, '}');
    }
}

void sd_http_route_match(sd_exchange *exchange) {
    const char *method = strcmp(exchange->method, "HEAD") == 0 ? "GET" : exchange->method;
    match found;
    for (const sd_http_route *route = sd_routes; route->path; route++) {
        if (strcmp(route->method, method) != 0 || !matches(route, exchange->path, &found)) continue;
        exchange->route = route;
        exchange->kind = found.kind;
        memcpy(exchange->id, found.id, sizeof exchange->id);
        return;
    }
}

void sd_http_route_methods(const char *path, char methods[SD_METHODS_BYTES]) {
    char *end = methods;
    *end = '\0';
    for (const sd_http_route *route = sd_routes; route->path; route++)
        if (matches(route, path, &(match){0}))
            end += sprintf(end, "%s%s", end > methods ? ", " : "", route->method);
}

const char *sd_http_route_fill(const char *pattern, const sd_kind *kind, char filled[64]) {
    const char *place = kind ? strstr(pattern, "{kind}") : NULL;
    if (!place) return pattern;
    snprintf(filled, 64, "%.*s%s%s", (int)(place - pattern), pattern, kind->name,
             place + strlen("{kind}"));
    return filled;
}

void sd_http_route_refuse(sd_exchange *exchange) {
    char methods[SD_METHODS_BYTES], paths[SD_MAX_KINDS][64];
    sd_http_route_methods(exchange->path, methods);
    if (*methods) {
        sd_exchange_refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "%s takes %s, not %s",
                           exchange->path, methods, exchange->method);
        return;
    }
    sd_suggestion suggestion = {.typed = exchange->path};
    for (size_t i = 0; sd_kind_at(i); i++)
        sd_suggest_offer(&suggestion,
                         sd_http_route_fill(sd_solve_route->path, sd_kind_at(i), paths[i]));
    for (const sd_http_route *route = sd_routes; route->path; route++)
        if (!strchr(route->path, '{')) sd_suggest_offer(&suggestion, route->path);
    sd_error error;
    sd_error_set(&error, SD_NOT_FOUND, NULL, "there is no route %s", exchange->path);
    sd_suggest_append(&suggestion, &error);
    if (!suggestion.best) sd_error_append(&error, "; /openapi.json lists them all");
    sd_exchange_check(exchange, error.status, &error);
}
