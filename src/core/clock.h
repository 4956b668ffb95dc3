/* core/clock.h: monotonic time, in nanoseconds; and the date. */
#pragma once
#include <stdint.h>
#include <time.h>

#define SD_MILLISECOND INT64_C(1000000)
#define SD_SECOND INT64_C(1000000000)
#define SD_NEVER INT64_MAX

static inline int64_t sd_clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SD_SECOND + now.tv_nsec;
}

/* Milliseconds since 1970. */
static inline int64_t sd_clock_unix_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / SD_MILLISECOND;
}

static inline double sd_clock_ms(int64_t duration) { return (double)duration / 1e6; }
