#include "game/memo_table.h"

#include <string.h>

enum {
    FIRST_PAIR_BITS = 9,
    /* Narrow entries are cheap to find again, so a crowded table that stays in cache is faster. */
    CROWDING_BITS = 2,
    CACHED_BYTES = 8 << 20,
    /* Giving memory back takes time too, and must fit within a reply's slack. */
    LARGEST_BYTES = 1 << 30,
};

static uint64_t *wide_entry(const sd_memo_table *table, uint64_t *pair, unsigned which) {
    return pair + which * (SD_MEMO_WORDS + table->key_words);
}

static sd_memo memo_of(const uint64_t *entry) {
    sd_memo memo;
    memcpy(&memo, entry, sizeof memo);
    return memo;
}

static bool holds(const sd_memo_table *table, const uint64_t *entry, const uint64_t *key) {
    uint32_t same = 0;
    while (same < table->key_words && entry[SD_MEMO_WORDS + same] == key[same]) same++;
    return same == table->key_words;
}

void sd_memo_find(const sd_memo_table *table, const uint64_t *key, uint64_t hash, sd_memo *memo) {
    uint64_t *pair = sd_memo_wide_pair(table, hash);
    *memo = (sd_memo){0};
    for (unsigned i = 0; i < 2 && memo->bound == SD_NO_BOUND; i++)
        if (holds(table, wide_entry(table, pair, i), key))
            *memo = memo_of(wide_entry(table, pair, i));
}

static void fill(const sd_memo_table *table, uint64_t *entry, const uint64_t *key, sd_memo memo) {
    memcpy(entry, &memo, sizeof memo);
    for (uint32_t i = 0; i < table->key_words; i++) entry[SD_MEMO_WORDS + i] = key[i];
}

/* Returns whether the key is new to the table. */
static bool put_wide(sd_memo_table *table, const uint64_t *key, uint64_t hash, sd_memo memo) {
    uint64_t *entry = sd_memo_wide_pair(table, hash), *second = wide_entry(table, entry, 1);
    if (!holds(table, entry, key) &&
        (holds(table, second, key) || memo_of(second).work < memo_of(entry).work))
        entry = second;
    bool is_new = !holds(table, entry, key);
    fill(table, entry, key, memo);
    return is_new;
}

static bool put_wide_entry(sd_memo_table *table, const uint64_t *entry) {
    const uint64_t *key = entry + SD_MEMO_WORDS;
    return put_wide(table, key, sd_hash_words(key, table->key_words), memo_of(entry));
}

sd_status sd_memo_store(sd_memo_table *table, const uint64_t *key, uint64_t hash, sd_memo memo) {
    uint64_t *record = sd_memo_announce(table, memo.work);
    if (record) fill(table, record, key, memo);
    return put_wide(table, key, hash, memo) ? sd_memo_count_store(table) : SD_OK;
}

sd_status sd_memo_store_record(sd_memo_table *table, const uint64_t *record) {
    if (!table->key_words) sd_memo_put_narrow(table, record[0], (uint16_t)record[1]);
    else if (!put_wide_entry(table, record)) return SD_OK;
    return sd_memo_count_store(table);
}

static size_t bytes_of(const sd_memo_table *table, unsigned shift) {
    return (table->pair_words * sizeof *table->words) << (64 - shift);
}

/* False if it does not fit. */
static bool try_to_allocate(sd_memo_table *table, unsigned shift) {
    bool is_crowded = !table->key_words && bytes_of(table, shift) <= CACHED_BYTES;
    table->shift = shift;
    table->room = (int64_t)1 << (64 - shift + (is_crowded ? CROWDING_BITS : 0));
    table->words = sd_arena_resize(&table->run->arena, NULL, bytes_of(table, shift), 1);
    return table->words;
}

static sd_status allocate(sd_memo_table *table, unsigned shift) {
    return try_to_allocate(table, shift) ? SD_OK : sd_run_stop(table->run, SD_STOP_MEMORY);
}

sd_status sd_memo_table_init(sd_run *run, uint32_t key_words, sd_memo_table *table) {
    *table =
        (sd_memo_table){run, .key_words = key_words, .pair_words = 2 * (SD_MEMO_WORDS + key_words)};
    unsigned shift = 64 - FIRST_PAIR_BITS;
    while (shift < 63 && bytes_of(table, shift) > sd_memory_left(run) / 4) shift++;
    return allocate(table, shift);
}

sd_status sd_memo_table_init_narrow(sd_run *run, unsigned key_bits, sd_memo_table *table) {
    unsigned stored_bits = 64 - SD_NARROW_DATA_BITS;
    *table = (sd_memo_table){run, .pair_words = 2,
                             .implied_bits = key_bits - SD_MIN(key_bits, stored_bits),
                             .multiplier = UINT64_C(0x9e3779b97f4a7c15) << (64 - key_bits)};
    return allocate(table, 64 - SD_MAX(FIRST_PAIR_BITS, table->implied_bits));
}

static void move_pair(const sd_memo_table *old, size_t index, sd_memo_table *table) {
    uint64_t *pair = old->words + index * old->pair_words;
    for (unsigned i = 0; i < 2; i++) {
        if (old->key_words) {
            const uint64_t *entry = wide_entry(old, pair, i);
            if (memo_of(entry).bound != SD_NO_BOUND) put_wide_entry(table, entry);
        } else if (pair[i]) {
            uint64_t check = pair[i] >> SD_NARROW_DATA_BITS << SD_NARROW_DATA_BITS;
            uint64_t hash = index << old->shift | check >> old->implied_bits;
            sd_memo_put_narrow(table, hash, (uint16_t)pair[i]);
        }
    }
}

static sd_status move_all(const sd_memo_table *old, sd_memo_table *table) {
    for (size_t i = 0; i < (size_t)1 << (64 - old->shift); i++) {
        move_pair(old, i, table);
        SD_TRY(sd_tick(table->run, old->pair_words));
    }
    return SD_OK;
}

sd_status sd_memo_table_copy(sd_run *run, const sd_memo_table *from, size_t most_bytes,
                             sd_memo_table *copy) {
    unsigned shift = from->shift;
    while (64 - shift > SD_MAX(from->implied_bits, 1) && bytes_of(from, shift) > most_bytes)
        shift++;
    *copy = *from;
    copy->run = run;
    SD_TRY(allocate(copy, shift));
    return move_all(from, copy);
}

sd_status sd_memo_table_grow(sd_memo_table *table) {
    size_t spare = SD_MIN(sd_memory_left(table->run) / 4 * 3, LARGEST_BYTES);
    sd_memo_table grown = *table;
    if (bytes_of(table, table->shift - 1) > spare / SD_MAX(table->news.tables, 1) ||
        !try_to_allocate(&grown, table->shift - 1)) {
        table->room = INT64_MAX;
        return SD_OK;
    }
    SD_TRY(move_all(table, &grown));
    sd_block_free(table->words);
    *table = grown;
    return SD_OK;
}
