#include "core/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static size_t put(sd_error *error, size_t length, const char *text, size_t count) {
    if (length + count >= sizeof error->pointer) return length;
    memcpy(error->pointer + length, text, count);
    return length + count;
}

static size_t put_path(sd_error *error, const sd_path *at) {
    if (!at) return 0;
    size_t length = put(error, put_path(error, at->up), "/", 1);
    if (!at->key) {
        char digits[24];
        return put(error, length, digits, (size_t)sprintf(digits, "%zu", at->index));
    }
    for (const char *c = at->key; *c; c++) {
        const char *escape = *c == '~' ? "~0" : *c == '/' ? "~1" : NULL;
        length = escape ? put(error, length, escape, 2) : put(error, length, c, 1);
    }
    return length;
}

void sd_error_set(sd_error *error, sd_status status, const sd_path *at, const char *format, ...) {
    error->status = status;
    error->column = 0;
    error->pointer[put_path(error, at)] = '\0';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->detail, sizeof error->detail, format, arguments);
    va_end(arguments);
}

void sd_error_append(sd_error *error, const char *format, ...) {
    size_t length = strlen(error->detail);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->detail + length, sizeof error->detail - length, format, arguments);
    va_end(arguments);
}
