#include "core/writer.h"

#include "core/number.h"
#include "core/status.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static bool grow(sd_writer *out, size_t bytes) {
    size_t capacity = SD_MAX(out->length + bytes + 512, out->capacity + out->capacity / 2);
    size_t growth = capacity - out->capacity;
    if (!sd_budget_charge(out->budget, growth)) return false;
    char *text = realloc(out->text, capacity);
    if (!text) {
        sd_budget_refund(out->budget, growth);
        return false;
    }
    out->text = text;
    out->capacity = capacity;
    return true;
}

static inline bool has_room(sd_writer *out, size_t bytes) {
    if (SD_UNLIKELY(out->capacity - out->length < bytes) && !out->failed)
        out->failed = !grow(out, bytes);
    return !out->failed;
}

static inline void append(sd_writer *out, const char *bytes, size_t length) {
    if (length == 0 || !has_room(out, length)) return;
    memcpy(out->text + out->length, bytes, length);
    out->length += length;
}

static inline void begin_value(sd_writer *out) {
    if (out->needs_comma) append(out, ",", 1);
    out->needs_comma = true;
}

void sd_writer_release(sd_writer *out) {
    free(out->text);
    sd_budget_refund(out->budget, out->capacity);
    *out = (sd_writer){.budget = out->budget};
}

void sd_writer_clear(sd_writer *out) {
    out->length = 0;
    out->needs_comma = out->failed = false;
}

const char *sd_writer_text(sd_writer *out) {
    if (!has_room(out, 1)) return "";
    out->text[out->length] = '\0';
    return out->text;
}

void sd_write_bytes(sd_writer *out, const char *bytes, size_t length) {
    append(out, bytes, length);
    out->needs_comma = false;
}

void sd_write_written(sd_writer *out, const char *text, size_t length) {
    if (length == 0) return;
    begin_value(out);
    append(out, text, length);
}

static inline void open_with(sd_writer *out, const char *bracket) {
    begin_value(out);
    append(out, bracket, 1);
    out->needs_comma = false;
}

static inline void close_with(sd_writer *out, const char *bracket) {
    append(out, bracket, 1);
    out->needs_comma = true;
}

void sd_begin_object(sd_writer *out) { open_with(out, "{"); }
void sd_end_object(sd_writer *out) { close_with(out, "}"); }
void sd_begin_array(sd_writer *out) { open_with(out, "["); }
void sd_end_array(sd_writer *out) { close_with(out, "]"); }

sd_writer *sd_key(sd_writer *out, const char *key) {
    sd_write_string(out, key);
    sd_write_bytes(out, ":", 1);
    return out;
}

void sd_write_null(sd_writer *out) { sd_write_written(out, "null", 4); }

void sd_write_bool(sd_writer *out, bool value) {
    sd_write_written(out, value ? "true" : "false", value ? 4 : 5);
}

void sd_write_int(sd_writer *out, int64_t value) {
    begin_value(out);
    if (has_room(out, SD_NUMBER_BYTES))
        out->length += sd_format_int(out->text + out->length, value);
}

void sd_write_real(sd_writer *out, double value) {
    if (!isfinite(value)) {
        sd_write_null(out);
        return;
    }
    begin_value(out);
    if (has_room(out, SD_NUMBER_BYTES))
        out->length += sd_format_real(out->text + out->length, value);
}

/* The length of the multi-byte character at `c`, or 0 if it is not valid UTF-8. */
static size_t character_length(const unsigned char *c, size_t left) {
    size_t length = c[0] > 0xf4 ? 0 : c[0] >= 0xf0 ? 4 : c[0] >= 0xe0 ? 3 : c[0] >= 0xc2 ? 2 : 0;
    if (length == 0 || length > left) return 0;
    for (size_t i = 1; i < length; i++)
        if ((c[i] & 0xc0) != 0x80) return 0;
    bool overlong = (c[0] == 0xe0 && c[1] < 0xa0) || (c[0] == 0xf0 && c[1] < 0x90);
    bool no_character = (c[0] == 0xed && c[1] > 0x9f) || (c[0] == 0xf4 && c[1] > 0x8f);
    return overlong || no_character ? 0 : length;
}

static void append_escape(sd_writer *out, unsigned char c) {
    char escape[8];
    int length = c == '"' || c == '\\' ? sprintf(escape, "\\%c", c)
                 : c == '\n'           ? sprintf(escape, "\\n")
                                       : sprintf(escape, "\\u%04x", c < 0x80 ? c : 0xfffd);
    append(out, escape, (size_t)length);
}

static inline bool is_plain(unsigned char c) {
    return (c >= ' ') & (c < 0x80) & (c != '"') & (c != '\\');
}

/* Most texts are short and plain. False, with nothing written, if this one needs more care. */
static inline bool write_plain_text(sd_writer *out, const char *text, size_t length) {
    if (!has_room(out, length + sizeof ",\"\"")) return true;
    char *end = out->text + out->length;
    *end = ',';
    end += out->needs_comma;
    *end++ = '"';
    for (size_t i = 0; i < length; i++)
        if (!is_plain((unsigned char)(*end++ = text[i]))) return false;
    *end++ = '"';
    out->length = (size_t)(end - out->text);
    return out->needs_comma = true;
}

void sd_write_text(sd_writer *out, const char *text, size_t length) {
    if (write_plain_text(out, text, length)) return;
    const unsigned char *bytes = (const unsigned char *)text;
    size_t copied = 0;
    open_with(out, "\"");
    for (size_t i = 0; i < length;) {
        unsigned char c = bytes[i];
        size_t plain = c < 0x80 ? is_plain(c) : character_length(bytes + i, length - i);
        i += plain;
        if (plain) continue;
        append(out, text + copied, i - copied);
        append_escape(out, c);
        copied = ++i;
    }
    append(out, text + copied, length - copied);
    close_with(out, "\"");
}

void sd_write_string(sd_writer *out, const char *text) { sd_write_text(out, text, strlen(text)); }

void sd_write_time(sd_writer *out, int64_t time) {
    static _Thread_local time_t second = -1;
    static _Thread_local char text[40];
    if (second != time / 1000) {
        second = time / 1000;
        strftime(text, sizeof text, "%FT%T.000Z", gmtime_r(&second, &(struct tm){0}));
    }
    size_t length = strlen(text);
    for (size_t i = 2; i <= 4; i++, time /= 10) text[length - i] = (char)('0' + time % 10);
    sd_write_text(out, text, length);
}
