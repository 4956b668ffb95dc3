#include "rl/tabular/ranking.h"

void sd_place_rank(sd_place *place, const sd_pair *pairs) {
    const sd_pair *own = pairs + place->first;
    double value = own[0].q;
    for (uint32_t i = 1; i < place->count; i++) value = SD_MAX(own[i].q, value);
    uint32_t first = 0, ties = 0, count = 0;
    for (uint32_t i = place->count; i-- > 0;) {
        uint32_t is_tied = own[i].q >= value;
        ties = ties << 4 * is_tied | (i & -is_tied);
        first ^= (first ^ i) & -is_tied;
        count += is_tied;
    }
    place->value = value;
    place->best = place->first + first;
    place->ties = ties;
    place->tie_count = (uint8_t)SD_MIN(count, SD_NARROW_PLACE);
}

void sd_place_begin(const sd_q_table *table, sd_place *place, size_t number) {
    sd_random random = sd_random_seed(table->actor.world->run->seed, SD_STREAM_SEARCH + number);
    sd_place_rank(place, table->pairs.items);
    sd_dice dice = sd_dice_from(&random);
    sd_place_pick(place, sd_ranking_of(table, false), &dice);
}

uint32_t sd_place_pick_wide(const sd_place *place, const sd_pair *pairs, sd_dice dice) {
    uint64_t ties = 0;
    for (uint32_t i = 0; i < place->count; i++) ties += pairs[place->first + i].q >= place->value;
    uint64_t skipped = (dice.state >> 32) * ties >> 32;
    for (uint32_t pair = place->first; pair < place->first + place->count; pair++)
        if (pairs[pair].q >= place->value && skipped-- == 0) return pair;
    return place->first; /* the values have overflowed */
}
