/* core/writer.h: a sink for nested values, kept as compact JSON text.
 * Models describe states and actions to it, and algorithms their steps. When its budget refuses
 * more room, `failed` is set and later writes do nothing, so callers need not check each one. */
#pragma once
#include "core/budget.h"

#include <stdint.h>

typedef struct sd_writer {
    sd_budget *budget; /* set this, and zero the rest */
    char *text;        /* not NUL-terminated; see sd_writer_text */
    size_t length, capacity;
    bool needs_comma, failed;
} sd_writer;

void sd_writer_release(sd_writer *out);
/* Forgets the text and any failure, keeping the room. */
void sd_writer_clear(sd_writer *out);
/* The text so far, NUL-terminated, until the next write; "" after a failure. */
const char *sd_writer_text(sd_writer *out);

void sd_begin_object(sd_writer *out);
void sd_end_object(sd_writer *out);
void sd_begin_array(sd_writer *out);
void sd_end_array(sd_writer *out);
/* Returns `out`, for the value: `sd_write_int(sd_key(out, "n"), n)`. */
sd_writer *sd_key(sd_writer *out, const char *key);

void sd_write_null(sd_writer *out);
void sd_write_bool(sd_writer *out, bool value);
void sd_write_int(sd_writer *out, int64_t value);
/* Infinities and NaN are written as null. */
void sd_write_real(sd_writer *out, double value);
/* Bytes that are not UTF-8 become U+FFFD. */
void sd_write_string(sd_writer *out, const char *text);
void sd_write_text(sd_writer *out, const char *text, size_t length);
/* A value, or several members, already written by another writer. */
void sd_write_written(sd_writer *out, const char *text, size_t length);
/* Bytes around values, such as a newline. The next value gets no comma. */
void sd_write_bytes(sd_writer *out, const char *bytes, size_t length);
/* Writes milliseconds since 1970 as an RFC 3339 time. */
void sd_write_time(sd_writer *out, int64_t time);
