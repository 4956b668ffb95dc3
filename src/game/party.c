#include "game/party.h"

#include "core/parallel.h"

enum {
    CLAIM_ROWS = 256,
    ROW_SLOTS = 16,
    MOVE_BITS = 10,
    RING_WORDS = 1 << 14,
    FEWEST_RECORDS = 8,
    SEED_BYTES = 1 << 20,
};

/* Only its thread writes this. The counts are of records, from the start. */
typedef struct mailbox {
    uint64_t *ring;
    char apart[128]; /* keeps the counts off the cache lines of the others' */
    atomic_size_t sent;
    char aside[128];
    atomic_size_t read[SD_MAX_THREADS]; /* by sender */
} mailbox;

struct sd_party {
    unsigned size;
    size_t ring_records;
    sd_memo_table seed; /* the entries that took most work before the party was made */
    mailbox *mailboxes;
    atomic_int depth; /* of the latest round that any thread has begun */
    /* A position's claims share a row. Each is part of its hash above a move; 0 is none. */
    _Atomic uint32_t claims[CLAIM_ROWS][ROW_SLOTS];
};

sd_status sd_party_make(sd_run *run, const sd_memo_table *table, sd_party **made) {
    uint32_t words = sd_memo_record_words(table);
    SD_TRY(SD_ALLOC(run, *made, 1));
    sd_party *party = *made;
    party->size = run->threads;
    size_t spare = sd_memory_left(run) / 4 / party->size;
    party->ring_records = FEWEST_RECORDS;
    while (2 * party->ring_records * words <= SD_MIN(RING_WORDS, spare / sizeof(uint64_t)))
        party->ring_records *= 2;
    SD_TRY(SD_ALLOC(run, party->mailboxes, party->size));
    for (unsigned i = 0; i < party->size; i++)
        SD_TRY(SD_ALLOC(run, party->mailboxes[i].ring, party->ring_records * words));
    return sd_memo_table_copy(run, table, SD_MIN(SEED_BYTES, spare), &party->seed);
}

sd_status sd_party_join(sd_party *party, unsigned index, sd_run *run, sd_memo_table *table) {
    if (index > 0) SD_TRY(sd_memo_table_copy(run, &party->seed, SEED_BYTES, table));
    SD_TRY(SD_ALLOC(run, table->mate, 1));
    *table->mate = (sd_mate){party, index, table};
    table->news = (sd_memo_news){party->mailboxes[index].ring, party->ring_records - 1,
                                 .limit = party->ring_records, .tables = party->size};
    return SD_OK;
}

int sd_mate_next_depth(sd_mate *mate, int done, int wished) {
    int latest = mate->party->depth;
    while (latest <= done)
        if (atomic_compare_exchange_weak(&mate->party->depth, &latest, wished)) return wished;
    return latest;
}

static void send(sd_mate *mate) {
    const sd_party *party = mate->party;
    sd_memo_news *news = &mate->table->news;
    atomic_size_t *sent = &party->mailboxes[mate->index].sent;
    if (news->count > mate->sent)
        atomic_store_explicit(sent, mate->sent = news->count, memory_order_release);
    if (news->limit - news->count > party->ring_records / 2) return;
    size_t oldest = news->count;
    for (unsigned i = 0; i < party->size; i++) {
        size_t read = party->mailboxes[i].read[mate->index];
        if (i != mate->index) oldest = SD_MIN(oldest, read);
    }
    news->limit = oldest + party->ring_records;
}

static sd_status receive(sd_mate *mate, unsigned sender) {
    const sd_party *party = mate->party;
    const mailbox *from = &party->mailboxes[sender];
    atomic_size_t *read = &party->mailboxes[mate->index].read[sender];
    size_t first = *read, end = from->sent, mask = party->ring_records - 1;
    uint32_t words = sd_memo_record_words(mate->table);
    for (size_t i = first; i < end; i++) __builtin_prefetch(from->ring + (i & mask) * words);
    for (size_t i = first; i < end; i++)
        SD_TRY(sd_memo_store_record(mate->table, from->ring + (i & mask) * words));
    atomic_store_explicit(read, end, memory_order_release);
    return SD_OK;
}

sd_status sd_mate_confer(sd_mate *mate) {
    send(mate);
    for (sd_split *split = mate->innermost; split; split = split->above)
        if (*split->claim != split->mark) mate->revoked = split;
    for (unsigned i = 0; i < mate->party->size; i++) {
        sd_status status = i == mate->index ? SD_OK : receive(mate, i);
        if (status == SD_OK) continue;
        mate->revoked = NULL;
        return status;
    }
    return mate->revoked ? SD_STOPPED : SD_OK;
}

static _Atomic uint32_t *row_of(const sd_mate *mate, uint64_t hash) {
    return mate->party->claims[sd_hash_word(hash) % CLAIM_ROWS];
}

static uint32_t tag_of(uint64_t hash) {
    return (uint32_t)(sd_hash_word(hash) >> (32 + MOVE_BITS)) | 1;
}

bool sd_mate_claim(sd_mate *mate, sd_split *split, uint64_t hash, uint32_t move) {
    _Atomic uint32_t *slot = row_of(mate, hash) + move % ROW_SLOTS;
    uint32_t seen = 0, mark = tag_of(hash) << MOVE_BITS | move % (1 << MOVE_BITS);
    if (atomic_compare_exchange_strong(slot, &seen, mark)) {
        split->claim = slot;
        split->mark = mark;
        split->above = mate->innermost;
        mate->innermost = split;
        return true;
    }
    return seen != mark;
}

bool sd_mate_release(sd_mate *mate, sd_split *split) {
    send(mate);
    mate->innermost = split->above;
    atomic_compare_exchange_strong(split->claim, &split->mark, 0);
    if (mate->revoked != split) return false;
    mate->revoked = NULL;
    return true;
}

void sd_mate_revoke(sd_mate *mate, uint64_t hash) {
    _Atomic uint32_t *row = row_of(mate, hash);
    send(mate);
    for (unsigned i = 0; i < ROW_SLOTS; i++)
        if (row[i] >> MOVE_BITS == tag_of(hash)) row[i] = 0;
}
