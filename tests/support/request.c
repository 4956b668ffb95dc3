#include "support/request.h"

#include "protocol/problem.h"
#include "protocol/solve.h"
#include "protocol/stored.h"
#include "support/suite.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static struct {
    char id[24];
    sd_model *model;
} stored[64];
static size_t stored_count;

static const char *show(const json_t *json) {
    static char text[1500];
    char *whole = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    snprintf(text, sizeof text, "%s", whole ? whole : "nothing");
    free(whole);
    return text;
}

static sd_status borrow_model(void *context, sd_run *run, const char *id, const sd_path *at,
                              const sd_model **model) {
    for (size_t i = 0; i < stored_count; i++) {
        *model = stored[i].model;
        if (strcmp(stored[i].id, id) == 0) return SD_OK;
    }
    return sd_fail(run->error, SD_NOT_FOUND, at, "no such model");
}

static unsigned grant_threads(void *context, unsigned wanted) { return wanted; }

json_t *solve_text(const char *kind, const char *text) {
    EXPECT(sd_kind_find(kind), "no kind %s", kind);
    sd_host host = {.borrow_model = borrow_model, .grant_threads = grant_threads};
    sd_writer reply = {0};
    sd_outcome outcome;
    sd_status status =
        sd_solve(sd_kind_find(kind), (sd_text){text, strlen(text)}, &host, &reply, &outcome);
    if (status != SD_OK)
        sd_problem_write(&reply, sd_http_status(status), &outcome.error, &outcome.id);
    json_t *json = json_loadb(reply.text, reply.length, JSON_REJECT_DUPLICATES, NULL);
    EXPECT(json, "the reply is not JSON: %.1000s", sd_writer_text(&reply));
    sd_writer_release(&reply);
    sd_writer_release(&outcome.id);
    return json;
}

json_t *solve_json(const char *kind, const json_t *request) {
    char *text = json_dumps(request, JSON_COMPACT);
    json_t *reply = solve_text(kind, text);
    free(text);
    return reply;
}

SD_PRINTF(1, 0) static char *expand(const char *format, va_list arguments) {
    char *text;
    EXPECT(vasprintf(&text, format, arguments) >= 0, "out of memory");
    for (char *c = text; (c = strchr(c, '`'));) *c = '"';
    return text;
}

json_t *solve(const char *kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = expand(format, arguments);
    va_end(arguments);
    json_t *reply = solve_text(kind, text);
    free(text);
    return reply;
}

json_t *parse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = expand(format, arguments);
    va_end(arguments);
    json_error_t error;
    json_t *json = json_loads(text, JSON_DECODE_ANY, &error);
    EXPECT(json, "%s: %.1000s", error.text, text);
    free(text);
    return json;
}

const char *store_model(const json_t *model) {
    EXPECT(stored_count < SD_COUNT(stored), "too many stored models");
    char *text = json_dumps(model, JSON_COMPACT);
    sd_error error = {0};
    sd_run run;
    sd_run_init(&run, &error);
    sd_status status = sd_model_load(&run, (sd_text){text, strlen(text)}, 120 * SD_SECOND,
                                     &stored[stored_count].model);
    EXPECT(status == SD_OK, "not stored: %s at %s", error.detail, error.pointer);
    sd_run_release(&run);
    free(text);
    snprintf(stored[stored_count].id, sizeof stored->id, "m%zu", stored_count);
    return stored[stored_count++].id;
}

void forget_models(void) {
    while (stored_count) sd_model_free(stored[--stored_count].model);
}

json_t *find(const json_t *json, const char *pointer) {
    while (json && *pointer == '/') {
        size_t length = strcspn(++pointer, "/");
        json = json_is_array(json) ? json_array_get(json, strtoul(pointer, NULL, 10))
                                   : json_object_getn(json, pointer, length);
        pointer += length;
    }
    return (json_t *)json;
}

double number_at(const json_t *json, const char *pointer) {
    EXPECT(json_is_number(find(json, pointer)), "no number at %s in %s", pointer, show(json));
    return json_number_value(find(json, pointer));
}

const char *string_at(const json_t *json, const char *pointer) {
    EXPECT(json_is_string(find(json, pointer)), "no string at %s in %s", pointer, show(json));
    return json_string_value(find(json, pointer));
}

static bool matches(const json_t *actual, json_t *expected) {
    const char *key;
    size_t index;
    json_t *part;
    if (json_is_null(expected)) return !actual || json_is_null(actual);
    if (json_is_number(expected) && json_is_number(actual)) {
        double wanted = json_number_value(expected);
        return fabs(json_number_value(actual) - wanted) <= 1e-9 * fmax(1, fabs(wanted));
    }
    if (json_is_object(expected) && json_is_object(actual)) {
        json_object_foreach(expected, key, part) {
            if (!matches(json_object_get(actual, key), part)) return false;
        }
        return true;
    }
    if (json_is_array(expected) && json_is_array(actual)) {
        json_array_foreach(expected, index, part) {
            if (!matches(json_array_get(actual, index), part)) return false;
        }
        return json_array_size(actual) == json_array_size(expected);
    }
    return json_equal(actual, expected);
}

void expect_reply(json_t *reply, const char *expected) {
    json_t *wanted = parse("%s", expected);
    ck_assert_msg(matches(reply, wanted), "expected %.500s, got %s", expected, show(reply));
    json_decref(wanted);
    json_decref(reply);
}

void expect_refusal(json_t *reply, const char *pointer, const char *detail_part) {
    ck_assert_msg(strcmp(string_at(reply, "/pointer"), pointer) == 0 &&
                      strstr(string_at(reply, "/detail"), detail_part),
                  "expected \"%s\" at %s, got %s", detail_part, pointer, show(reply));
    json_decref(reply);
}
