/* Finds the distinct rows of a sparse MDP by hashing. O(entries). */
#include "model/sparse.h"

#include <string.h>

enum { LEAST_SAVING = 4, LONG_ROW = 16, FIRST_LOOK = 2048, ENTRIES_AHEAD = 512 };

typedef struct finder {
    sd_run *run;
    const sd_sparse *sparse;
    sd_state_table hashes;
    SD_VEC(uint32_t) first_choice; /* by distinct row */
    uint32_t *row_of;
    size_t entries; /* of the distinct rows */
} finder;

static bool is_same_row(const sd_sparse *sparse, uint32_t one, uint32_t other) {
    size_t a = sparse->first_entry[one], b = sparse->first_entry[other];
    size_t count = sd_sparse_length(sparse, one);
    return sd_sparse_length(sparse, other) == count &&
           memcmp(sparse->target + a, sparse->target + b, count * sizeof *sparse->target) == 0 &&
           memcmp(sparse->probability + a, sparse->probability + b, count * sizeof(double)) == 0;
}

/* A hash of the first, middle and last entries, which tell most rows apart. */
static uint64_t glance(const sd_sparse *sparse, size_t first, size_t count) {
    uint64_t hash = count;
    for (size_t half = 0; count > 0 && half <= 2; half++) {
        size_t i = first + (count - 1) * half / 2;
        uint64_t bits;
        memcpy(&bits, &sparse->probability[i], sizeof bits);
        hash = sd_hash_word(hash + bits) + sparse->target[i];
    }
    return hash;
}

/* Finds the choice's row, or adds it. */
static sd_status intern_row(finder *self, uint32_t choice) {
    const sd_sparse *sparse = self->sparse;
    size_t first = sparse->first_entry[choice], count = sd_sparse_length(sparse, choice);
    uint32_t *row = &self->row_of[choice];
    for (size_t i = first + ENTRIES_AHEAD; i < first + count + ENTRIES_AHEAD; i += 8) {
        __builtin_prefetch(sparse->target + i);
        __builtin_prefetch(sparse->probability + i);
    }
    for (uint64_t hash = glance(sparse, first, count);;) {
        SD_TRY(sd_tick(self->run, 4 + (int64_t)count / 4));
        SD_TRY(sd_state_table_add(self->run, &self->hashes, &hash, row));
        if (*row == self->first_choice.count) break;
        if (is_same_row(sparse, choice, self->first_choice.items[*row])) return SD_OK;
        hash =
            sd_hash_word(hash + sd_hash_bytes(sparse->target + first, count * sizeof(uint32_t))) +
            sd_hash_bytes(sparse->probability + first, count * sizeof(double));
    }
    self->entries += count;
    return SD_PUSH(self->run, self->first_choice, choice);
}

sd_status sd_sparse_share_rows(sd_run *run, sd_sparse *sparse, bool is_patient) {
    if (sparse->sharing || (!is_patient && sparse->entries / LONG_ROW < sparse->choices))
        return SD_OK;
    finder self = {run, sparse, .hashes = {.words = 1}};
    bool pays = true;
    SD_TRY(SD_RESIZE(run, self.row_of, sparse->choices));
    for (uint32_t choice = 0; pays && choice < sparse->choices; choice++) {
        SD_TRY(intern_row(&self, choice));
        pays = self.entries + sparse->choices < sparse->entries / LEAST_SAVING &&
               (is_patient || self.first_choice.count < FIRST_LOOK + choice / 2);
    }
    sd_state_table_release(&self.hashes);
    if (!pays) {
        SD_VEC_FREE(self.first_choice);
        sd_block_free(self.row_of);
        return SD_OK;
    }
    sd_sharing *sharing;
    SD_TRY(SD_ALLOC(run, sharing, 1));
    *sharing =
        (sd_sharing){(uint32_t)self.first_choice.count, self.first_choice.items, self.row_of};
    sparse->sharing = sharing;
    return SD_OK;
}
