/* rl/tabular/ranking.h: keeps each place's greatest Q-value, and its next greedy action, ready.
 *
 * A place's Q-values change only when it is left, so that is when the tie for its next visit is
 * broken. The choice is as random as it would be later, but no step has to wait for it.
 * The place keeps that pair as `best`, and a copy of its `shortcut`.
 *
 * In a narrow place `ties` lists the `tie_count` best pairs, four bits each, counted from `first`.
 * In a wider one, `tie_count` only says whether there are several. */
#pragma once
#include "expr/op.h"
#include "rl/tabular/q_table.h"

#define SD_NARROW_PLACE 8

/* Ranks the pairs of a place, of which it must have some. `best` becomes the first of the best. */
void sd_place_rank(sd_place *place, const sd_pair *pairs);
/* The same, with a tie broken by the seed. */
void sd_place_begin(const sd_q_table *table, sd_place *place, size_t number);
/* One of the best pairs of a wide place. */
uint32_t sd_place_pick_wide(const sd_place *place, const sd_pair *pairs, sd_dice dice);

/* The arrays of a table, and what the compiler may assume of a place in it. */
typedef struct sd_ranking {
    sd_pair *pairs;
    const uint32_t *shortcuts;
    bool is_narrow;
} sd_ranking;

SD_INLINE sd_ranking sd_ranking_of(const sd_q_table *table, bool is_narrow) {
    return (sd_ranking){table->pairs.items, table->shortcuts.items, is_narrow};
}

/* Picks a ranked place's next greedy action. */
SD_INLINE void sd_place_pick(sd_place *place, sd_ranking table, sd_dice *dice) {
    uint32_t tie = sd_dice_below(dice, place->tie_count);
    if (table.is_narrow || place->count <= SD_NARROW_PLACE)
        place->best = place->first + (place->ties >> 4 * tie & 15);
    else if (place->tie_count > 1) place->best = sd_place_pick_wide(place, table.pairs, *dice);
    place->shortcut = table.shortcuts[place->best];
}

/* Sets a Q-value of a ranked place, and picks again. */
SD_INLINE void sd_place_set_q(sd_place *place, sd_ranking table, sd_pair *pair, double q,
                              sd_dice *dice) {
    double old = pair->q;
    pair->q = q;
    /* Whether a best value has changed: one branch, where two would each be hard to predict. */
    int64_t is_high = SD_MAX(q, old) >= place->value;
    if (SD_UNLIKELY((sd_bits_of_real(q) ^ sd_bits_of_real(old)) & -is_high)) {
        bool stays_best = !table.is_narrow && place->count > SD_NARROW_PLACE &&
                          place->tie_count == 1 && old == place->value && q > old;
        if (stays_best) place->value = q;
        else sd_place_rank(place, table.pairs);
    }
    sd_place_pick(place, table, dice);
}
