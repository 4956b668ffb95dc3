/* core/state_table.h: packed states, each stored once and numbered from 0 in order of arrival.
 * Costs the state's own words and 5 to 11 bytes more, and up to 1 MB while it is small. Any
 * fixed-size key of words will do. */
#pragma once
#include "core/hash.h"
#include "core/memory.h"

#define SD_NO_ID UINT32_MAX

typedef struct sd_state_table {
    uint32_t words; /* set this (1 or more), and zero the rest */
    uint32_t count, capacity;
    uint32_t mask;
    /* 0 is empty. Under `mask` lies the id plus 1; above it, bits of the hash that spare most
     * comparisons. */
    uint32_t *slots;
    SD_VEC(uint64_t) states;
} sd_state_table;

/* Valid until the next state is added. */
static inline const uint64_t *sd_state_table_get(const sd_state_table *table, uint32_t id) {
    return table->states.items + (size_t)id * table->words;
}

/* The slot that holds `state`, or else the empty one where it would go. */
SD_INLINE uint32_t *sd_state_table_probe(const sd_state_table *table, const uint64_t *state,
                                         uint64_t hash) {
    uint32_t mask = table->mask, tag = (uint32_t)(hash >> 32) & ~mask;
    for (uint32_t i = (uint32_t)hash & mask;; i = (i + 1) & mask) {
        uint32_t slot = table->slots[i];
        if (slot == 0) return &table->slots[i];
        if ((slot & ~mask) != tag) continue;
        const uint64_t *known = sd_state_table_get(table, (slot & mask) - 1);
        uint32_t same = 0;
        while (same < table->words && known[same] == state[same]) same++;
        if (same == table->words) return &table->slots[i];
    }
}

/* The state's id, or SD_NO_ID. */
static inline uint32_t sd_state_table_find(const sd_state_table *table, const uint64_t *state) {
    if (!table->slots) return SD_NO_ID;
    uint64_t hash = sd_hash_words(state, table->words);
    return (*sd_state_table_probe(table, state, hash) & table->mask) - 1;
}

sd_status sd_state_table_grow(sd_run *run, sd_state_table *table);

/* Finds or adds `state`, which must not point into the table. It is new if `*id` is the count
 * before the call. */
SD_INLINE sd_status sd_state_table_add(sd_run *run, sd_state_table *table, const uint64_t *state,
                                       uint32_t *id) {
    if (SD_UNLIKELY(table->count >= table->capacity)) SD_TRY(sd_state_table_grow(run, table));
    uint64_t hash = sd_hash_words(state, table->words);
    uint32_t *slot = sd_state_table_probe(table, state, hash);
    if (*slot == 0) {
        SD_TRY(SD_RESERVE(run, table->states, table->states.count + table->words));
        for (uint32_t i = 0; i < table->words; i++)
            table->states.items[table->states.count++] = state[i];
        *slot = ((uint32_t)(hash >> 32) & ~table->mask) | ++table->count;
    }
    *id = (*slot & table->mask) - 1;
    return SD_OK;
}

/* Frees the slots alone. States can still be got by id, but no longer found or added. */
void sd_state_table_close(sd_state_table *table);
/* Frees the table's memory early, and leaves it empty. */
void sd_state_table_release(sd_state_table *table);
