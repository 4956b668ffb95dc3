#include "core/state_table.h"

/* A table that fits the cache is kept sparse and grows in long steps: its time goes to mispredicted
 * probes and to rehashing. */
enum { SPARSE_BELOW = 1 << 17 };

sd_status sd_state_table_grow(sd_run *run, sd_state_table *table) {
    if (table->mask >= UINT32_MAX / 2) return sd_run_stop(run, SD_STOP_MEMORY);
    uint32_t growth = table->mask < SPARSE_BELOW / 2 ? 4 : 2;
    uint32_t mask = table->slots ? growth * (table->mask + 1) - 1 : 63, *slots = NULL;
    SD_TRY(SD_RESIZE(run, slots, (size_t)mask + 1));
    for (uint32_t id = 0; id < table->count; id++) {
        if (sd_tick(run, table->words) != SD_OK) {
            sd_block_free(slots);
            return SD_STOPPED;
        }
        uint64_t hash = sd_hash_words(sd_state_table_get(table, id), table->words);
        uint32_t i = (uint32_t)hash & mask;
        while (slots[i]) i = (i + 1) & mask;
        slots[i] = ((uint32_t)(hash >> 32) & ~mask) | (id + 1);
    }
    sd_block_free(table->slots);
    table->slots = slots;
    table->mask = mask;
    table->capacity = mask < SPARSE_BELOW ? mask / 3 : mask - mask / 4;
    return SD_OK;
}

void sd_state_table_close(sd_state_table *table) {
    sd_block_free(table->slots);
    table->slots = NULL;
    table->mask = table->capacity = 0;
}

void sd_state_table_release(sd_state_table *table) {
    sd_block_free(table->slots);
    sd_block_free(table->states.items);
    *table = (sd_state_table){.words = table->words};
}
