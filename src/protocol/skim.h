/* protocol/skim.h: finds where JSON values begin and end, without reading them.
 * It judges nothing: whatever it cannot follow is left for jansson to refuse. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

typedef struct sd_text {
    const char *bytes;
    size_t length;
} sd_text;

static inline sd_text sd_text_between(const char *begin, const char *end) {
    return (sd_text){begin, (size_t)(end - begin)};
}

/* The text without its byte order mark. */
sd_text sd_skim_mark(sd_text text);
/* The first byte at or after `at` that is not space, or `end`. */
const char *sd_skim_space(const char *at, const char *end);
/* Just past the value that starts at `at`, or NULL. */
const char *sd_skim_value(const char *at, const char *end);
/* From an object's start or the end of a member: the start of the next member's value, or NULL.
 * `key` is as written, without its quotes. */
const char *sd_skim_key(const char *at, const char *end, sd_text *key);
bool sd_text_is(sd_text text, const char *word);
bool sd_text_starts(sd_text text, const char *prefix);

/* Removes a byte order mark and the space between tokens, in place, so that one model has one text
 * however it was indented. Invalid JSON stays invalid. Returns the new length. */
size_t sd_json_minify(char *bytes, size_t length);
