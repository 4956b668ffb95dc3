/* core/status.h: how a fallible function ends, and where a fault lies.
 * The code that finds a fault describes it once; callers pass the status up. */
#pragma once
#include <stddef.h>

typedef enum sd_status {
    SD_OK,
    SD_STOPPED,     /* a limit was reached: no error, and the run knows which limit */
    SD_MALFORMED,   /* not JSON */
    SD_INVALID,     /* JSON, but not a valid problem */
    SD_NOT_FOUND,   /* no such model or job */
    SD_TOO_LARGE,   /* past a stated limit of size */
    SD_UNAVAILABLE, /* a resource of the server is full or away; trying again may work */
    SD_INTERNAL,    /* our own fault, such as an answer that failed its check */
} sd_status;

/* A place in the request, as a chain of frames. NULL is the root. */
typedef struct sd_path {
    const struct sd_path *up;
    const char *key; /* NULL for an array item */
    size_t index;
} sd_path;

#define SD_KEY(up, key) (&(sd_path){(up), (key), 0})
#define SD_INDEX(up, index) (&(sd_path){(up), NULL, (index)})

typedef struct sd_error {
    sd_status status;
    unsigned column;    /* in an expression, from 1; else 0 */
    char pointer[1024]; /* RFC 6901 */
    char detail[768];
} sd_error;

#define SD_TRY(call)                                                                               \
    do {                                                                                           \
        sd_status tried_ = (call);                                                                 \
        if (SD_UNLIKELY(tried_ != SD_OK)) return tried_;                                           \
    } while (0)

#define SD_LIKELY(x) __builtin_expect(!!(x), 1)
#define SD_UNLIKELY(x) __builtin_expect(!!(x), 0)
#define SD_INLINE static inline __attribute__((always_inline))
#define SD_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define SD_COUNT(array) (sizeof(array) / sizeof *(array))
#define SD_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SD_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Describes a fault, cutting text that does not fit. Never allocates. */
void sd_error_set(sd_error *error, sd_status status, const sd_path *at, const char *format, ...)
    SD_PRINTF(4, 5) __attribute__((cold));
/* Adds to the detail of a fault already described, such as the state in which it arose. */
void sd_error_append(sd_error *error, const char *format, ...) SD_PRINTF(2, 3);

/* Describes a fault and yields its status: `return sd_fail(...)`. */
#define sd_fail(error, status, at, ...) (sd_error_set(error, status, at, __VA_ARGS__), (status))
