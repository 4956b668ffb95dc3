/* rl/tabular/ranking.h: keeps each place's greatest Q-value, and its next greedy action, ready.
 *
 * A place's Q-values change only when it is left, so that is when the tie for its next visit is
 * broken. The choice is as random as it would be later, but no step has to wait for it: `best` is
 * the pair, and `best_next` the place to which it leads, if that is sure.
 *
 * In a narrow place `ties` lists the `tie_count` best pairs, four bits each, counted from `first`.
 * In a wider one, `tie_count` only says whether there are several. */
#pragma once
#include "rl/tabular/q_table.h"

#define SD_NARROW_PLACE 8

/* Ranks the pairs of a place, of which it must have some. `best` becomes the first of the best. */
void sd_place_rank(sd_place *place, const sd_pair *pairs);
/* The same, with a tie broken by the seed. */
void sd_place_begin(const sd_q_table *table, sd_place *place, size_t number);
/* The best pair of a wide place that 32 random bits pick. */
uint32_t sd_place_pick_wide(const sd_place *place, const sd_pair *pairs, uint32_t luck);

SD_INLINE void sd_place_pick(sd_place *place, const sd_pair *pairs, uint32_t luck) {
    uint32_t best;
    if (SD_LIKELY(place->count <= SD_NARROW_PLACE))
        best = place->first + (place->ties >> 4 * ((uint64_t)luck * place->tie_count >> 32) & 15);
    else best = place->tie_count > 1 ? sd_place_pick_wide(place, pairs, luck) : place->best;
    place->best = best;
    place->best_next = pairs[best].last.next;
}

/* Sets the Q-value of the `best` pair of a ranked place, and picks its next greedy action. */
SD_INLINE void sd_place_set_best_q(sd_place *place, sd_pair *pairs, sd_pair *best, double q,
                                   uint32_t luck) {
    if (SD_UNLIKELY(islessgreater(q, best->q))) {
        bool stays_best = place->tie_count == 1 && q > best->q;
        best->q = q;
        if (stays_best) place->value = q;
        else sd_place_rank(place, pairs);
    }
    sd_place_pick(place, pairs, luck);
}

/* The same for any pair. */
SD_INLINE void sd_place_set_q(sd_place *place, sd_pair *pairs, sd_pair *pair, double q,
                              uint32_t luck) {
    bool matters = SD_MAX(q, pair->q) >= place->value, changes = q != pair->q;
    pair->q = q;
    if (SD_UNLIKELY(changes) && matters) sd_place_rank(place, pairs);
    sd_place_pick(place, pairs, luck);
}
