/* csp/local/forecast.h: what giving variables other values would do, found without doing it.
 *
 * This works for a variable that matters only through equalities with other values, each of which
 * is forbidden or has a price, and through what it adds to sums, each of which is the cost or is
 * held within constant limits. Colouring, seating, assignment and knapsacks are all of that kind.
 */
#pragma once
#include "csp/local/state.h"

#define SD_LOCAL_MOST_LISTED 1024 /* values of a variable; a bigger domain is only sampled */

/* What it brings if a variable equals this `follower`, which has a forecast. */
typedef struct sd_local_match {
    uint32_t follower;
    int32_t conflicts;
    int64_t cost;
} sd_local_match;

/* What one value of a variable adds to a sum, which must lie from `low` to `high`. */
typedef struct sd_local_share {
    int64_t *total;
    int64_t amount, low, high;
} sd_local_share;

/* One value of a variable: what its equalities would bring, given the values of the others. */
typedef struct sd_local_prospect {
    uint32_t first_share; /* they end where the next value's begin */
    int32_t conflicts;
    int64_t cost;
} sd_local_prospect;

typedef struct sd_local_outlook {
    sd_local_prospect *prospects;      /* by rank, and one more; NULL if there is no forecast */
    uint32_t first_match, match_count; /* by ascending follower */
    int64_t followed;                  /* the value that its followers' prospects take it to have */
} sd_local_outlook;

typedef struct sd_local_forecaster {
    sd_local_outlook *outlooks; /* by variable */
    SD_VEC(sd_local_share) shares;
    sd_local_match *matches; /* NULL if there are none */
} sd_local_forecaster;

typedef struct sd_local_change {
    int64_t conflicts, cost;
} sd_local_change;

/* Call it after sd_local_link. */
sd_status sd_local_forecaster_init(sd_local_state *state, sd_local_forecaster *forecaster);
/* Forecasts hold only if these follow each change: the first after a load, and the second just
 * before a commit. */
sd_status sd_local_follow_all(sd_local_forecaster *forecaster, const sd_local_state *state);
void sd_local_follow_trail(sd_local_forecaster *forecaster, const sd_local_state *state);

static inline bool sd_local_can_forecast(const sd_local_forecaster *forecaster, uint32_t variable) {
    return forecaster->outlooks[variable].prospects;
}

/* Each leaves the state, which must be settled, as it was. */
sd_local_change sd_local_forecast_set(const sd_local_forecaster *forecaster, sd_local_state *state,
                                      uint32_t variable, int64_t value);
/* The same for each of the variable's values, by rank. */
void sd_local_forecast_all(const sd_local_forecaster *forecaster, sd_local_state *state,
                           uint32_t variable, sd_local_change *changes);
/* Of two variables whose values differ. */
sd_local_change sd_local_forecast_exchange(const sd_local_forecaster *forecaster,
                                           sd_local_state *state, uint32_t a, uint32_t b);
