/* csp/engine/kernel/literal.h: the statements that the engine reasons with.
 *
 * Every variable is an integer with two sides: side 2v is variable v, and side 2v + 1 is its
 * negation. An upper bound is the other side's lower bound, so a literal is always "side >= bound",
 * and needs no Boolean variable to stand for it (Bit-Monnot, "Enhancing hybrid CP-SAT search for
 * disjunctive scheduling", ECAI 2023). Variable 0 is the constant 0. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef __int128 sd_wide;
typedef uint32_t sd_side;
/* A side of a 0/1 variable, as a statement: the even side says 1, the odd side says 0. */
typedef sd_side sd_flag;

typedef struct __attribute__((packed, aligned(4))) sd_literal {
    int64_t bound;
    sd_side side;
} sd_literal;

/* A side plus a constant. */
typedef struct sd_view {
    int64_t offset;
    sd_side side;
} sd_view;

enum { SD_FLAG_FALSE = 0, SD_FLAG_TRUE = 1 };
#define SD_FALSE ((sd_literal){1, SD_FLAG_FALSE})
#define SD_TRUE ((sd_literal){0, SD_FLAG_TRUE})

static inline sd_literal negation(sd_literal literal) {
    return (sd_literal){1 - literal.bound, literal.side ^ 1};
}

static inline sd_literal raised(sd_flag flag) { return (sd_literal){~flag & 1, flag}; }
static inline sd_literal lowered(sd_flag flag) { return raised(flag ^ 1); }

static inline sd_view constant_view(int64_t value) { return (sd_view){value, 0}; }
static inline sd_view side_view(sd_side side) { return (sd_view){0, side}; }
/* 1 if the flag is raised, else 0. */
static inline sd_view flag_view(sd_flag flag) { return (sd_view){flag & 1, flag}; }
static inline sd_view negated(sd_view view) { return (sd_view){-view.offset, view.side ^ 1}; }

static inline sd_view shifted(sd_view view, int64_t by) {
    return (sd_view){view.offset + by, view.side};
}

/* No variable reaches 2^62 in magnitude, so a bound beyond that can be cut short. */
static inline int64_t clamp_bound(sd_wide bound) {
    const int64_t huge = INT64_C(1) << 62;
    return bound > huge ? huge : bound < -huge ? -huge : (int64_t)bound;
}

static inline sd_literal at_least(sd_view view, sd_wide bound) {
    return (sd_literal){clamp_bound(bound - view.offset), view.side};
}

static inline sd_literal at_most(sd_view view, sd_wide bound) {
    return at_least(negated(view), -bound);
}

/* Rounds down, for a positive divisor. */
static inline sd_wide floor_divide(sd_wide dividend, int64_t divisor) {
    if (divisor == 1) return dividend;
    if (dividend == (int64_t)dividend)
        return (int64_t)dividend / divisor - ((int64_t)dividend % divisor < 0);
    return dividend / divisor - (dividend % divisor < 0);
}
