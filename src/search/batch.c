#include "search/batch.h"

enum { MOST_FETCHED = 2 * SD_BATCH_STEPS };

static void fetch_direct(const sd_word *states, size_t count, const uint32_t *direct,
                         const double *by_id) {
    for (size_t i = 0; i < count; i++) __builtin_prefetch(&direct[states[i]]);
    for (size_t i = 0; by_id && i < count; i++)
        __builtin_prefetch(&by_id[SD_MAX(direct[states[i]], 1) - 1]);
}

/* A known state is nearly always in one of its first three slots. */
void sd_batch_fetch(const sd_batch *batch, const sd_space *space, const double *by_id) {
    const sd_state_table *table = &space->table;
    const sd_word *states = batch->steps.states.items;
    size_t count = SD_MIN(batch->steps.list.count, MOST_FETCHED);
    if (space->direct) return fetch_direct(states, count, space->direct, by_id);
    uint64_t hashes[MOST_FETCHED];
    uint32_t mask = table->mask;
    for (size_t i = 0; i < count; i++) {
        hashes[i] = sd_hash_words(states + i * table->words, table->words);
        __builtin_prefetch(&table->slots[hashes[i] & mask]);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t tag = (uint32_t)(hashes[i] >> 32) & ~mask, id = 0;
        for (unsigned probe = 3; probe-- > 0;) {
            uint32_t candidate = (table->slots[(hashes[i] + probe) & mask] ^ tag) - 1;
            id = candidate < table->count ? candidate : id;
        }
        __builtin_prefetch(sd_state_table_get(table, id));
        if (by_id) __builtin_prefetch(&by_id[id]);
    }
}
