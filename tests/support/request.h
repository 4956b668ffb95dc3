/* Solves requests in process, with no sockets. Replies are the caller's to json_decref. */
#pragma once
#include "core/status.h"

#include <jansson.h>

/* The result or the problem document for a request. In `format`, ` stands for ". */
json_t *solve(const char *kind, const char *format, ...) SD_PRINTF(2, 3);
json_t *solve_json(const char *kind, const json_t *request);
json_t *solve_text(const char *kind, const char *text);

/* Stores and indexes a model, and returns its id. It is kept until forget_models. */
const char *store_model(const json_t *model);
void forget_models(void);

/* Parses JSON, in which ` stands for ". */
json_t *parse(const char *format, ...) SD_PRINTF(1, 2);
/* The value at a JSON Pointer, or NULL. */
json_t *find(const json_t *json, const char *pointer);
/* These fail the test, showing `json`, if there is no such value. */
double number_at(const json_t *json, const char *pointer);
const char *string_at(const json_t *json, const char *pointer);

/* Each fails the test unless `reply` is as described, and then frees it. Objects in `expected`
 * (written with `) may leave members out; null stands for an absent one; numbers match to 1e-9. */
void expect_reply(json_t *reply, const char *expected);
void expect_refusal(json_t *reply, const char *pointer, const char *detail_part);
