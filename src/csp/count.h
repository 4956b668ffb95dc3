/* csp/count.h: counts of solutions, of any size. */
#pragma once
#include "core/memory.h"
#include "core/writer.h"

/* Zero when zeroed. Copy one with sd_count_set, as it may own a block of its run. */
typedef struct sd_count {
    uint64_t small;   /* the value, if there are no digits */
    uint64_t *digits; /* in base 10^18, the lowest first */
    uint32_t length, capacity;
} sd_count;

#define SD_COUNT_BASE UINT64_C(1000000000000000000)
#define SD_SMALL_COUNT(value) (&(sd_count){.small = (value)})

static inline bool sd_count_is_zero(const sd_count *count) {
    return !count->digits && count->small == 0;
}

static inline bool sd_count_is_one(const sd_count *count) {
    return !count->digits && count->small == 1;
}

/* The value, or UINT64_MAX if it is 10^18 or more. */
static inline uint64_t sd_count_clamp(const sd_count *count) {
    return count->digits || count->small >= SD_COUNT_BASE ? UINT64_MAX : count->small;
}

/* Behind the functions below. */
sd_status sd_count_add_digits(sd_run *run, sd_count *count, const sd_count *term);
sd_status sd_count_multiply_digits(sd_run *run, sd_count *count, const sd_count *factor);

/* Each changes its first count, which must not be the second, and leaves it alone on failure. */
sd_status sd_count_set(sd_run *run, sd_count *count, const sd_count *value);

static inline sd_status sd_count_add(sd_run *run, sd_count *count, const sd_count *term) {
    uint64_t sum;
    if (count->digits || term->digits || __builtin_add_overflow(count->small, term->small, &sum))
        return sd_count_add_digits(run, count, term);
    count->small = sum;
    return SD_OK;
}

static inline sd_status sd_count_multiply(sd_run *run, sd_count *count, const sd_count *factor) {
    uint64_t product;
    if (count->digits || factor->digits ||
        __builtin_mul_overflow(count->small, factor->small, &product))
        return sd_count_multiply_digits(run, count, factor);
    count->small = product;
    return SD_OK;
}

/* Frees its memory early, and leaves it zero. */
static inline void sd_count_clear(sd_count *count) {
    if (count->digits) sd_block_free(count->digits);
    *count = (sd_count){0};
}

/* As a number, or past 2^53 as a string of digits. */
void sd_write_count(sd_writer *out, const sd_count *count);
