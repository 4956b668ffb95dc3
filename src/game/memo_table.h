/* game/memo_table.h: a transposition table, which starts small, grows with use and then forgets.
 *
 * An entry holds its position's whole key, so a hit is never a collision. A wide entry is a few
 * words. A narrow one, for keys of one word, is a single word, with part of the key implied by its
 * place. Entries come in pairs, and a newcomer replaces the one that took less work.
 *
 * A table belongs to one thread. An entry travels to another as a record (game/party.h). */
#pragma once
#include "core/hash.h"
#include "core/memory.h"

typedef enum sd_memo_bound { SD_NO_BOUND, SD_LOWER_BOUND, SD_UPPER_BOUND, SD_EXACT } sd_memo_bound;

/* What a search found out about a position. */
typedef struct sd_memo {
    double value;
    uint32_t move;
    int16_t depth;
    uint8_t bound; /* an sd_memo_bound */
    uint8_t work : 7;
    bool is_proved : 1; /* it rests on no guess */
} sd_memo;

enum { SD_MEMO_WORDS = sizeof(sd_memo) / sizeof(uint64_t) };
enum { SD_NEWSWORTHY_WORK = 5 }; /* as sd_memo_work counts it */

/* A ring of records of the entries that took real work. Those past `limit` are left out. */
typedef struct sd_memo_news {
    uint64_t *ring;
    size_t mask, count, limit;
    unsigned tables; /* that exchange news, and share the memory; 0 if it is alone */
} sd_memo_news;

typedef struct sd_memo_table {
    sd_run *run; /* whose memory this is */
    uint64_t *words;
    uint32_t key_words;    /* 0 if narrow */
    uint32_t pair_words;   /* the size of two entries */
    unsigned shift;        /* takes a hash to the number of its pair */
    unsigned implied_bits; /* of a narrow entry's hash */
    uint64_t multiplier;   /* takes a narrow key to its hash, one to one */
    int64_t room;          /* stores left until it grows */
    struct sd_mate *mate;  /* NULL unless its thread is in a party */
    sd_memo_news news;
} sd_memo_table;

sd_status sd_memo_table_init(sd_run *run, uint32_t key_words, sd_memo_table *table);
sd_status sd_memo_table_init_narrow(sd_run *run, unsigned key_bits, sd_memo_table *table);
/* A table in `run` with the best entries of another that fit in about `most_bytes`. */
sd_status sd_memo_table_copy(sd_run *run, const sd_memo_table *from, size_t most_bytes,
                             sd_memo_table *copy);
/* Doubles if memory allows. */
sd_status sd_memo_table_grow(sd_memo_table *table);

/* A record is a wide entry, or a narrow one's hash and data. */
static inline uint32_t sd_memo_record_words(const sd_memo_table *table) {
    return SD_MEMO_WORDS + table->key_words;
}
sd_status sd_memo_store_record(sd_memo_table *table, const uint64_t *record);

/* Room in the news for the record of an entry that took so much work, or NULL. */
SD_INLINE uint64_t *sd_memo_announce(sd_memo_table *table, unsigned work) {
    sd_memo_news *news = &table->news;
    if (SD_LIKELY(news->count == news->limit || work < SD_NEWSWORTHY_WORK)) return NULL;
    return news->ring + (news->count++ & news->mask) * sd_memo_record_words(table);
}

/* The amount of work that an entry records, from 1 to 31. */
static inline unsigned sd_memo_work(uint64_t nodes) {
    return (unsigned)SD_MIN(64 - __builtin_clzll(nodes | 1), 31);
}

/* The pair of a wide table in which a hash belongs: for each entry, its memo and then its key. */
SD_INLINE uint64_t *sd_memo_wide_pair(const sd_memo_table *table, uint64_t hash) {
    return table->words + (hash >> table->shift) * table->pair_words;
}

SD_INLINE void sd_memo_prefetch(const sd_memo_table *table, uint64_t hash) {
    __builtin_prefetch(sd_memo_wide_pair(table, hash));
    __builtin_prefetch(sd_memo_wide_pair(table, hash) + table->pair_words - 1);
}

/* `memo->bound` is SD_NO_BOUND if the key is not there. `hash` is sd_hash_words of the key. */
void sd_memo_find(const sd_memo_table *table, const uint64_t *key, uint64_t hash, sd_memo *memo);
sd_status sd_memo_store(sd_memo_table *table, const uint64_t *key, uint64_t hash, sd_memo memo);

/* A narrow entry is 48 bits of hash, then 5 of work and 11 of the user's own. 0 is none. */
enum { SD_NARROW_OWN_BITS = 11, SD_NARROW_DATA_BITS = 16 };

SD_INLINE uint64_t *sd_memo_pair(const sd_memo_table *table, uint64_t hash) {
    return table->words + 2 * (hash >> table->shift);
}

SD_INLINE bool sd_memo_matches(const sd_memo_table *table, uint64_t entry, uint64_t hash) {
    return (entry ^ hash << table->implied_bits) >> SD_NARROW_DATA_BITS == 0;
}

SD_INLINE uint16_t sd_memo_find_narrow(const sd_memo_table *table, uint64_t hash) {
    const uint64_t *pair = sd_memo_pair(table, hash);
    uint64_t first = pair[0];
    uint64_t second = pair[1];
    second &= -(uint64_t)sd_memo_matches(table, second, hash);
    return (uint16_t)(sd_memo_matches(table, first, hash) ? first : second);
}

SD_INLINE void sd_memo_put_narrow(sd_memo_table *table, uint64_t hash, uint16_t data) {
    uint64_t *pair = sd_memo_pair(table, hash);
    uint64_t first = pair[0];
    uint64_t second = pair[1];
    bool is_new = !sd_memo_matches(table, first, hash),
         is_cheaper = (uint16_t)second < (uint16_t)first;
    bool takes_second = is_new & (sd_memo_matches(table, second, hash) | is_cheaper);
    uint64_t check = hash << table->implied_bits >> SD_NARROW_DATA_BITS << SD_NARROW_DATA_BITS;
    pair[takes_second] = check | data;
}

SD_INLINE sd_status sd_memo_count_store(sd_memo_table *table) {
    return SD_LIKELY(--table->room > 0) ? SD_OK : sd_memo_table_grow(table);
}

SD_INLINE sd_status sd_memo_store_narrow(sd_memo_table *table, uint64_t hash, uint16_t data) {
    uint64_t *record = sd_memo_announce(table, data >> SD_NARROW_OWN_BITS);
    if (record) record[0] = hash, record[1] = data;
    sd_memo_put_narrow(table, hash, data);
    return sd_memo_count_store(table);
}
