/* server/routes.h: the one table of routes, which drives dispatch, keys, metrics and OpenAPI. */
#pragma once
#include "server/exchange.h"

enum { SD_MAX_ROUTES = 16, SD_METHODS_BYTES = 48 };

typedef enum sd_route_trait {
    SD_PAGED = 1,   /* takes `limit` and `after` */
    SD_WAITS = 2,   /* honours Prefer: wait */
    SD_STREAMS = 4, /* honours Accept: text/event-stream */
} sd_route_trait;

typedef struct sd_http_route {
    const char *method;
    const char *path; /* may hold `{id}`, or `{kind}`, which stands for a route of each kind */
    sd_right right;
    sd_handler *handle;
    const char *operation, *summary, *description;
    /* Names of schemas, which may start with `{kind}`; or for `reply`, a media type. */
    const char *body, *reply;
    unsigned traits;
} sd_http_route;

/* Ends with a zero item. */
extern const sd_http_route sd_routes[];
/* The first is the one that has `{kind}`. */
#define sd_solve_route (&sd_routes[0])

/* Sets the exchange's `route`, `kind` and `id` from its method and path, if a route matches. */
void sd_http_route_match(sd_exchange *exchange);
/* Answers an exchange that matched none with 405, or with 404 and the nearest route. */
void sd_http_route_refuse(sd_exchange *exchange);
/* The value of an Allow header; empty if no route has this path. */
void sd_http_route_methods(const char *path, char methods[SD_METHODS_BYTES]);
/* Copies `pattern` with the name of `kind`, which may be NULL, in place of `{kind}`. */
const char *sd_http_route_fill(const char *pattern, const sd_kind *kind, char filled[64]);

sd_handler sd_post_solve;                                                      /* solving.c */
sd_handler sd_post_job, sd_get_job, sd_get_jobs, sd_cancel_job, sd_delete_job; /* jobs.c */
sd_handler sd_post_model, sd_get_model, sd_get_models, sd_delete_model;        /* models.c */
sd_handler sd_get_algorithms, sd_get_health, sd_get_readiness, sd_get_metrics, sd_get_openapi,
    sd_get_page; /* pages.c */

extern const sd_type sd_job_type, sd_job_page_type, sd_stored_model_type, sd_model_page_type,
    sd_health_type;

/* Wakes those who wait for a job. From any thread. */
void sd_announce_job_ended(void *server, const char *id);
/* Writes the OpenAPI 3.1 document. */
void sd_openapi_write(sd_writer *out);
