#include "protocol/schema.h"
#include "server/pager.h"
#include "server/routes.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define SCHEMAS "#/components/schemas/"

/* The operation being written. */
typedef struct operation {
    sd_writer *out;
    const sd_http_route *route;
    const sd_kind *kind; /* NULL unless it solves */
} operation;

static const struct refusal {
    const char *status, *name, *description;
} refusals[] = {
    {"400", "malformed", "The body is not JSON, or a parameter is not valid."},
    {"401", "no_key", "The server has API keys, and this request has none of them."},
    {"403", "forbidden", "This Origin, Host or key may not make this call."},
    {"404", "not_found", "The caller has no such job or model."},
    {"413", "too_large", "The body, or all that the owner has stored, is too large."},
    {"422", "invalid", "The body is not a valid problem; `pointer` names the culprit."},
    {"429", "over_quota", "The owner is over a quota. Try again after Retry-After seconds."},
    {"503", "unavailable", "The server is full, or its store is away. See Retry-After."},
};

static void text(sd_writer *out, const char *key, const char *value) {
    sd_write_string(sd_key(out, key), value);
}

static void open_member(sd_writer *out, const char *key) { sd_begin_object(sd_key(out, key)); }

static void json(sd_writer *out, const char *key, const char *value) {
    sd_write_written(sd_key(out, key), value, strlen(value));
}

static void reference(sd_writer *out, const char *key, const char *prefix, const char *name) {
    char target[128];
    snprintf(target, sizeof target, "%s%s", prefix, name);
    open_member(out, key);
    text(out, "$ref", target);
    sd_end_object(out);
}

static void write_json_media(sd_writer *out, const char *media_type, const char *schema) {
    open_member(out, media_type);
    reference(out, "schema", SCHEMAS, schema);
    sd_end_object(out);
}

static void write_text_media(sd_writer *out, const char *media_type, const char *description) {
    open_member(out, media_type);
    open_member(out, "schema");
    text(out, "type", strcmp(media_type, SD_JSON) == 0 ? "object" : "string");
    if (description) text(out, "description", description);
    sd_end_object(out);
    sd_end_object(out);
}

static void write_parameter(sd_writer *out, const char *name, const char *place,
                            const sd_type *type, const char *description) {
    sd_begin_object(out);
    text(out, "name", name);
    text(out, "in", place);
    sd_write_bool(sd_key(out, "required"), strcmp(place, "path") == 0);
    text(out, "description", description);
    sd_schema_write(sd_key(out, "schema"), SCHEMAS, type);
    sd_end_object(out);
}

static void write_parameters(operation self) {
    sd_writer *out = self.out;
    sd_begin_array(sd_key(out, "parameters"));
    if (strstr(self.route->path, "{id}"))
        write_parameter(out, "id", "path", &sd_string, "As the server gave it.");
    if (self.route->traits & SD_PAGED) {
        write_parameter(out, "limit", "query", SD_INTEGER(1, SD_LONGEST_PAGE),
                        "The most items on the page; 100 by default.");
        write_parameter(out, "after", "query", &sd_string, "The `next` of the page before.");
    }
    if (self.route->traits & SD_WAITS)
        write_parameter(out, "Prefer", "header", &sd_string,
                        "`wait=N` holds the reply until the job ends, for at most N seconds.");
    if (self.kind) {
        write_parameter(out, "Prefer", "header", &sd_string,
                        "`respond-async` makes the request a job.");
        write_parameter(out, "Idempotency-Key", "header", &sd_string,
                        "For a job: the same key and request give the same job, not another.");
    }
    sd_end_array(out);
}

static void write_body(operation self) {
    char name[64];
    open_member(self.out, "requestBody");
    json(self.out, "required", "true");
    open_member(self.out, "content");
    write_json_media(self.out, SD_JSON, sd_http_route_fill(self.route->body, self.kind, name));
    if (self.kind) write_text_media(self.out, SD_NDJSON, "A batch: one request on each line.");
    sd_end_object(self.out);
    sd_end_object(self.out);
}

static void write_success(operation self, const char *status, const char *description,
                          const char *reply) {
    sd_writer *out = self.out;
    bool is_plain = strcmp(status, "200") == 0;
    char name[64];
    open_member(out, status);
    text(out, "description", description);
    if (reply && !is_plain)
        json(out, "headers",
             "{\"Location\":{\"description\":\"Its route.\",\"schema\":{\"type\":\"string\"}}}");
    if (reply) {
        open_member(out, "content");
        if (strchr(reply, '/')) write_text_media(out, reply, NULL);
        else write_json_media(out, SD_JSON, sd_http_route_fill(reply, self.kind, name));
        if (is_plain && self.route->traits & SD_STREAMS)
            write_text_media(out, SD_EVENT_STREAM,
                             "`progress` events, and then one `result` or `error` event.");
        if (is_plain && self.kind)
            write_text_media(out, SD_NDJSON, "For a batch: a result or a problem on each line.");
        sd_end_object(out);
    }
    sd_end_object(out);
}

static bool can_refuse_with(const sd_http_route *route, const sd_kind *kind, const char *status) {
    bool is_api = strncmp(route->path, "/v1/", strlen("/v1/")) == 0;
    if (strstr("400", status)) return route->body || route->traits & SD_PAGED;
    if (strstr("401", status)) return route->right != SD_ANYONE;
    if (strstr("404", status)) return kind || strstr(route->path, "{id}");
    if (strstr("413 422", status)) return route->body;
    if (strstr("429", status)) return is_api;
    if (strstr("503", status)) return is_api || route->handle == sd_get_readiness;
    return true;
}

static void write_responses(operation self) {
    const sd_http_route *route = self.route;
    open_member(self.out, "responses");
    if (!route->reply) write_success(self, "204", "It is gone.", NULL);
    else
        write_success(self, "200", self.kind ? "The result, also when a limit was reached." : "OK.",
                      route->reply);
    if (route->handle == sd_post_model)
        write_success(self, "201", "The model is new.", route->reply);
    if (self.kind) write_success(self, "202", "The job is stored.", sd_job_type.name);
    for (size_t i = 0; i < SD_COUNT(refusals); i++)
        if (can_refuse_with(route, self.kind, refusals[i].status))
            reference(self.out, refusals[i].status, "#/components/responses/", refusals[i].name);
    sd_end_object(self.out);
}

static void write_operation(operation self) {
    const sd_http_route *route = self.route;
    char filled[64] = "";
    for (size_t i = 0; route->method[i]; i++) filled[i] = (char)tolower(route->method[i]);
    open_member(self.out, filled);
    text(self.out, "operationId", sd_http_route_fill(route->operation, self.kind, filled));
    text(self.out, "summary", sd_http_route_fill(route->summary, self.kind, filled));
    text(self.out, "description", self.kind ? self.kind->help : route->description);
    if (route->right == SD_ANYONE) json(self.out, "security", "[]");
    write_parameters(self);
    if (route->body) write_body(self);
    write_responses(self);
    sd_end_object(self.out);
}

/* Writes a path with all of its methods, which are neighbours in the table. Returns the next. */
static const sd_http_route *write_path(sd_writer *out, const sd_http_route *first,
                                       const sd_kind *kind) {
    char path[64];
    const sd_http_route *route = first;
    open_member(out, sd_http_route_fill(first->path, kind, path));
    for (; route->path && strcmp(route->path, first->path) == 0; route++)
        write_operation((operation){out, route, kind});
    sd_end_object(out);
    return route;
}

static void write_components(sd_writer *out) {
    open_member(out, "components");
    json(out, "securitySchemes",
         "{\"key\":{\"type\":\"http\",\"scheme\":\"bearer\","
         "\"description\":\"The SECRET of an API key, if the server has any.\"}}");
    open_member(out, "responses");
    for (size_t i = 0; i < SD_COUNT(refusals); i++) {
        open_member(out, refusals[i].name);
        text(out, "description", refusals[i].description);
        open_member(out, "content");
        write_json_media(out, SD_PROBLEM_JSON, "problem");
        sd_end_object(out);
        sd_end_object(out);
    }
    sd_end_object(out);
    sd_schema_write_definitions(sd_key(out, "schemas"), SCHEMAS,
                                SD_OPTIONS(&sd_job_type, &sd_job_page_type, &sd_stored_model_type,
                                           &sd_model_page_type, &sd_health_type));
    sd_end_object(out);
}

void sd_openapi_write(sd_writer *out) {
    sd_begin_object(out);
    text(out, "openapi", "3.1.0");
    open_member(out, "info");
    text(out, "title", "solverd");
    text(out, "version", SD_VERSION);
    text(out, "description",
         "POST a problem as JSON, and get back a plan, an assignment, a value or a policy, with an "
         "honest status, on time.");
    sd_end_object(out);
    json(out, "servers", "[{\"url\":\"/\"}]");
    json(out, "security", "[{\"key\":[]},{}]");
    open_member(out, "paths");
    for (size_t i = 0; sd_kind_at(i); i++) write_path(out, sd_solve_route, sd_kind_at(i));
    for (const sd_http_route *route = sd_solve_route + 1; route->path;)
        route = write_path(out, route, NULL);
    sd_end_object(out);
    write_components(out);
    sd_end_object(out);
}
