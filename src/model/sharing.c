/* Finds the distinct rows of a sparse MDP by hashing. O(entries). */
#include "model/sparse.h"

#include <string.h>

enum { LEAST_SAVING = 4 };

static bool is_same_row(const sd_sparse *a, uint32_t choice, const sd_sparse *b, uint32_t other) {
    size_t first = a->first_entry[choice], count = a->first_entry[choice + 1] - first;
    size_t start = b->first_entry[other];
    return b->first_entry[other + 1] - start == count &&
           memcmp(a->target + first, b->target + start, count * sizeof *a->target) == 0 &&
           memcmp(a->probability + first, b->probability + start, count * sizeof(double)) == 0;
}

/* Finds the choice's row among `rows`, or adds it. */
static sd_status intern_row(const sd_sparse *sparse, uint32_t choice, sd_state_table *hashes,
                            sd_sparse_builder *rows, uint32_t *row) {
    uint32_t first = sparse->first_entry[choice], end = sparse->first_entry[choice + 1];
    uint64_t hash = sd_hash_bytes(sparse->target + first, (end - first) * sizeof(uint32_t)) ^
                    sd_hash_bytes(sparse->probability + first, (end - first) * sizeof(double)) << 1;
    for (;; hash++) {
        SD_TRY(sd_tick(rows->run, 4 + end - first));
        SD_TRY(sd_state_table_add(rows->run, hashes, &hash, row));
        if (*row == rows->sparse.choices) break;
        if (is_same_row(sparse, choice, &rows->sparse, *row)) return SD_OK;
    }
    for (uint32_t i = first; i < end; i++)
        SD_TRY(sd_sparse_add_entry(rows, sparse->target[i], sparse->probability[i]));
    return sd_sparse_end_choice(rows, 0, 0, false);
}

sd_status sd_sparse_share_rows(sd_run *run, sd_sparse *sparse) {
    sd_sparse_builder rows = {.run = run}, choices = {.run = run};
    sd_state_table hashes = {.words = 1};
    bool pays = true;
    SD_TRY(sd_sparse_reserve(&rows, 0, 1, 1));
    for (uint32_t choice = 0; pays && choice < sparse->choices; choice++) {
        uint32_t row;
        SD_TRY(intern_row(sparse, choice, &hashes, &rows, &row));
        SD_TRY(sd_sparse_add_entry(&choices, row, 1));
        SD_TRY(sd_sparse_end_choice(&choices, 0, 0, false));
        pays = (size_t)rows.sparse.entries + sparse->choices < sparse->entries / LEAST_SAVING;
    }
    sd_state_table_release(&hashes);
    if (!pays) {
        sd_sparse_release(&rows.sparse);
        sd_sparse_release(&choices.sparse);
        return SD_OK;
    }
    sd_sharing *sharing;
    SD_TRY(SD_ALLOC(run, sharing, 1));
    *sharing = (sd_sharing){rows.sparse, choices.sparse};
    sparse->sharing = sharing;
    return SD_OK;
}
