/* model/rules/odometer.h: loops that stay rolled, because unrolling them would take too much code.
 * Their body is grounded once, over one position for each `for` clause. The positions are bit
 * fields of a routine's argument, and the routine is run for each setting of them. */
#pragma once
#include "core/random.h"
#include "expr/eval/scalar.h"
#include "expr/program.h"

enum { SD_MAX_WHEELS = 8 };

/* With no wheels it has one setting. */
typedef struct sd_odometer {
    uint32_t wheels;
    uint32_t counts[SD_MAX_WHEELS]; /* the most positions that each may have */
    /* How many it has in a state, given the outer wheels. If the loop is empty or fails that is 1,
     * for the body to find out. */
    sd_term lengths[SD_MAX_WHEELS];
    uint8_t shifts[SD_MAX_WHEELS];
    uint32_t end_bit;  /* where the next wheel would start */
    uint64_t turns;    /* the product of the counts */
    bool is_unfit;     /* it ran out of wheels or bits, or has too many settings to try */
    bool is_unbounded; /* some length is a term whose bound is too high to unroll */
} sd_odometer;

/* One whose wheels lie above those of `outer`, which may be NULL. */
static inline sd_odometer sd_odometer_inside(const sd_odometer *outer) {
    return (sd_odometer){.end_bit = outer ? outer->end_bit : 0, .turns = 1};
}

static inline sd_term sd_odometer_setting(sd_terms *terms) {
    return sd_term_cell(terms, SD_ARGUMENT_CELL, 1, SD_FALSE, SD_ANY_RANGE, false);
}

/* An sd_position_fn for grounding, which adds a wheel to the sd_odometer. */
sd_value sd_odometer_add_wheel(sd_eval *eval, void *odometer, uint32_t clause, sd_value length);

/* What the names of a rolled loop are bound to. */
typedef struct sd_rolled_names {
    const sd_loops *loops; /* set this, and zero the rest */
    bool is_reached;
    bool are_moving; /* the positions alone do not decide their values */
    bool have_key;   /* their values can be told apart by `key`, */
    sd_term key;
    uint64_t cases; /* which is below this */
} sd_rolled_names;

/* An sd_binding_fn that fills in an sd_rolled_names. */
sd_status sd_rolled_names_read(sd_eval *eval, sd_term when, void *context);
/* Grounds the clauses alone as rolled loops, to see whether that works and how long they are. */
sd_status sd_odometer_try(sd_eval *eval, sd_rolled_names *found, sd_odometer *odometer);

static inline uint64_t sd_odometer_read(const sd_odometer *odometer, uint32_t wheel,
                                        uint64_t setting) {
    uint64_t mask = UINT64_MAX >> __builtin_clzll((odometer->counts[wheel] - 1) | 1);
    return setting >> odometer->shifts[wheel] & mask;
}

/* Any setting, each as likely. */
static inline uint64_t sd_odometer_draw(const sd_odometer *odometer, sd_random *random) {
    uint64_t setting = 0;
    for (uint32_t wheel = 0; wheel < odometer->wheels; wheel++)
        setting |= sd_random_below(random, odometer->counts[wheel]) << odometer->shifts[wheel];
    return setting;
}

/* Moves to the next setting, in the order of the loops, where each wheel has `lengths` positions.
 * Returns the outermost wheel that moved on, or -1 after the last setting. */
static inline int sd_odometer_turn(const sd_odometer *odometer, const uint32_t *lengths,
                                   uint64_t *setting) {
    for (uint32_t wheel = odometer->wheels; wheel-- > 0;) {
        uint64_t position = sd_odometer_read(odometer, wheel, *setting);
        bool wraps = position + 1 >= lengths[wheel];
        *setting += (wraps ? -position : 1) << odometer->shifts[wheel];
        if (!wraps) return (int)wheel;
    }
    return -1;
}
