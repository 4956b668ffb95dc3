#include "game/table.h"

#include <string.h>

enum {
    FIRST_PAIR_BITS = 9,
    /* Narrow entries are cheap to find again, so a crowded table that stays in cache is faster. */
    CROWDING_BITS = 2,
    CACHED_BYTES = 8 << 20,
    MEMO_WORDS = sizeof(sd_memo) / sizeof(uint64_t),
    /* Giving memory back takes time too, and must fit within a reply's slack. */
    LARGEST_BYTES = 1 << 30,
};

/* A wide pair is a lock, then for each entry its memo and its key. */
static uint64_t *wide_pair(const sd_table *table, uint64_t hash) {
    return table->words + (hash >> table->shift) * table->pair_words;
}

static uint64_t *wide_entry(const sd_table *table, uint64_t *pair, unsigned which) {
    return pair + 1 + which * (MEMO_WORDS + table->key_words);
}

static sd_memo memo_of(const uint64_t *entry) {
    sd_memo memo;
    memcpy(&memo, entry, sizeof memo);
    return memo;
}

static bool holds(const sd_table *table, const uint64_t *entry, const uint64_t *key) {
    uint32_t same = 0;
    while (same < table->key_words && entry[MEMO_WORDS + same] == key[same]) same++;
    return same == table->key_words;
}

/* Nobody waits for a lock: a pair in use is a miss, or a store that is forgotten. */
static bool try_lock(const sd_table *table, uint64_t *pair) {
    return !table->is_shared || !__atomic_exchange_n(pair, 1, __ATOMIC_ACQUIRE);
}

static void unlock(const sd_table *table, uint64_t *pair) {
    if (table->is_shared) __atomic_store_n(pair, 0, __ATOMIC_RELEASE);
}

void sd_table_find(sd_table *table, const uint64_t *key, uint64_t hash, sd_memo *memo) {
    uint64_t *pair = wide_pair(table, hash);
    *memo = (sd_memo){0};
    if (!try_lock(table, pair)) return;
    for (unsigned i = 0; i < 2 && memo->bound == SD_NO_BOUND; i++)
        if (holds(table, wide_entry(table, pair, i), key))
            *memo = memo_of(wide_entry(table, pair, i));
    unlock(table, pair);
}

/* Returns whether the key is new to the table. */
static bool put_wide(sd_table *table, const uint64_t *key, uint64_t hash, sd_memo memo) {
    uint64_t *pair = wide_pair(table, hash);
    if (!try_lock(table, pair)) return false;
    uint64_t *entry = wide_entry(table, pair, 0), *second = wide_entry(table, pair, 1);
    if (!holds(table, entry, key) &&
        (holds(table, second, key) || memo_of(second).work < memo_of(entry).work))
        entry = second;
    bool is_new = !holds(table, entry, key);
    memcpy(entry, &memo, sizeof memo);
    memcpy(entry + MEMO_WORDS, key, table->key_words * sizeof *key);
    unlock(table, pair);
    return is_new;
}

sd_status sd_table_store(sd_table *table, const uint64_t *key, uint64_t hash, sd_memo memo) {
    return put_wide(table, key, hash, memo) ? sd_table_count_store(table) : SD_OK;
}

static size_t bytes_of(const sd_table *table, unsigned shift) {
    return (table->pair_words * sizeof *table->words) << (64 - shift);
}

static sd_status allocate(sd_table *table, unsigned shift) {
    table->words = NULL;
    table->shift = shift;
    bool is_crowded = !table->key_words && bytes_of(table, shift) <= CACHED_BYTES;
    table->room = (int64_t)1 << (64 - shift + (is_crowded ? CROWDING_BITS : 0));
    return SD_RESIZE(table->run, table->words, bytes_of(table, shift) / sizeof *table->words);
}

sd_status sd_table_init(sd_run *run, uint32_t key_words, sd_table *table) {
    *table =
        (sd_table){run, .key_words = key_words, .pair_words = 1 + 2 * (MEMO_WORDS + key_words)};
    unsigned shift = 64 - FIRST_PAIR_BITS;
    while (shift < 63 && bytes_of(table, shift) > sd_memory_left(run) / 4) shift++;
    return allocate(table, shift);
}

sd_status sd_table_init_narrow(sd_run *run, unsigned key_bits, sd_table *table) {
    unsigned stored_bits = 64 - SD_NARROW_DATA_BITS;
    *table =
        (sd_table){run, .pair_words = 2, .implied_bits = key_bits - SD_MIN(key_bits, stored_bits),
                   .multiplier = UINT64_C(0x9e3779b97f4a7c15) << (64 - key_bits)};
    return allocate(table, 64 - SD_MAX(FIRST_PAIR_BITS, table->implied_bits));
}

static void move_pair(const sd_table *old, size_t index, sd_table *table) {
    uint64_t *pair = old->words + index * old->pair_words;
    for (unsigned i = 0; i < 2; i++) {
        if (old->key_words) {
            const uint64_t *entry = wide_entry(old, pair, i), *key = entry + MEMO_WORDS;
            if (memo_of(entry).bound != SD_NO_BOUND)
                put_wide(table, key, sd_hash_words(key, old->key_words), memo_of(entry));
        } else if (pair[i]) {
            uint64_t check = pair[i] >> SD_NARROW_DATA_BITS << SD_NARROW_DATA_BITS;
            uint64_t hash = index << old->shift | check >> old->implied_bits;
            sd_table_put_narrow(table, hash, (uint16_t)pair[i]);
        }
    }
}

sd_status sd_table_grow(sd_table *table) {
    unsigned shift = table->shift - 1;
    if (bytes_of(table, shift) > SD_MIN(sd_memory_left(table->run) / 4 * 3, LARGEST_BYTES)) {
        table->room = INT64_MAX;
        return SD_OK;
    }
    sd_table grown = *table;
    SD_TRY(allocate(&grown, shift));
    for (size_t i = 0; i < (size_t)1 << (64 - table->shift); i++) {
        move_pair(table, i, &grown);
        SD_TRY(sd_tick(table->run, table->pair_words));
    }
    sd_block_free(table->words);
    *table = grown;
    return SD_OK;
}

sd_status sd_table_share(sd_table *table) {
    if (!table->busy) SD_TRY(SD_ALLOC(table->run, table->busy, SD_BUSY_SLOTS));
    table->is_shared = true;
    return sd_table_grow(table);
}
