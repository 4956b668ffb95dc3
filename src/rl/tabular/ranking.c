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
    sd_random random = sd_random_seed(table->walker.world->run->seed, SD_STREAM_SEARCH + number);
    sd_place_rank(place, table->pairs.items);
    sd_place_pick(place, table->pairs.items, (uint32_t)sd_random_bits(&random));
}

uint32_t sd_place_pick_wide(const sd_place *place, const sd_pair *pairs, uint32_t luck) {
    uint64_t ties = 0;
    for (uint32_t i = 0; i < place->count; i++) ties += pairs[place->first + i].q >= place->value;
    uint64_t skipped = luck * ties >> 32;
    uint32_t pair = place->first;
    while (!(pairs[pair].q >= place->value) || skipped-- > 0) pair++;
    return pair;
}
