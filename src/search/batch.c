#include "search/batch.h"

enum { PROBES = 4 }; /* a known state is nearly always within so many slots of its own */

static void fetch_direct(const sd_word *states, size_t count, const uint32_t *direct,
                         const uint64_t *by_id) {
    for (size_t i = 0; i < count; i++) __builtin_prefetch(&direct[states[i]]);
    for (size_t i = 0; by_id && i < count; i++)
        __builtin_prefetch(&by_id[SD_MAX(direct[states[i]], 1) - 1]);
}

void sd_batch_fetch(sd_batch *batch, const sd_space *space, const uint64_t *by_id) {
    const sd_state_table *table = &space->table;
    const sd_word *states = batch->steps.states.items;
    size_t count = SD_MIN(batch->steps.list.count, SD_COUNT(batch->guesses));
    if (space->direct) return fetch_direct(states, count, space->direct, by_id);
    uint64_t hashes[SD_COUNT(batch->guesses)];
    uint32_t mask = table->mask;
    for (size_t i = 0; i < count; i++) {
        hashes[i] = sd_hash_words(states + i * table->words, table->words);
        __builtin_prefetch(&table->slots[hashes[i] & mask]);
        __builtin_prefetch(&table->slots[(hashes[i] + PROBES - 1) & mask]);
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t tag = (uint32_t)(hashes[i] >> 32) & ~mask, id = table->count - 1;
        /* An empty slot, or one with another tag, gives a number past every id. */
        for (unsigned probe = 0; probe < PROBES; probe++) {
            uint32_t candidate = (table->slots[(hashes[i] + probe) & mask] ^ tag) - 1;
            id = SD_MIN(id, candidate);
        }
        batch->guesses[i] = id;
        __builtin_prefetch(sd_state_table_get(table, id));
        if (by_id) __builtin_prefetch(&by_id[id]);
    }
    batch->guess_count = count;
}
