#include "mdp/packing.h"

static sd_status pack_choice(const sd_sparse *sparse, double discount,
                             const sd_packing_plan *packing, uint32_t state, uint32_t choice,
                             sd_sparse_builder *builder) {
    sd_sparse *packed = &builder->sparse;
    uint32_t first = packed->entries;
    double staying = 0, moving = 0, outside = 0;
    bool may_end = sparse->may_end[choice] || discount < 1;
    for (uint32_t i = sparse->first_entry[choice]; i < sparse->first_entry[choice + 1]; i++) {
        uint32_t target = sparse->target[i];
        double probability = sparse->probability[i];
        if (target == state) {
            staying += probability;
            continue;
        }
        moving += probability;
        if (packing->position[target] != SD_NO_ID) {
            SD_TRY(sd_sparse_add_entry(builder, packing->position[target], probability));
        } else {
            outside += probability * packing->values[target];
            may_end = true;
        }
    }
    double leaving = sd_chance_of_leaving(sparse, choice, discount, staying, moving);
    if (leaving == 0) return SD_OK; /* an endless loop, which loses */
    for (uint32_t i = first; i < packed->entries; i++) packed->probability[i] *= discount / leaving;
    return sd_sparse_end_choice(builder, sparse->action[choice],
                                (sparse->reward[choice] + discount * outside) / leaving, may_end);
}

/* The states come in no order that the processor can foresee. Each stage of the look-up is started
 * a few states after the one before. */
SD_INLINE void prefetch_rows(const sd_sparse *sparse, const sd_packing_plan *packing, uint32_t k) {
    enum { STAGE = 6 };
    if (k + 3 * STAGE >= packing->count) return;
    __builtin_prefetch(sparse->first_choice + packing->states[k + 3 * STAGE]);
    uint32_t choice = sparse->first_choice[packing->states[k + 2 * STAGE]];
    __builtin_prefetch(sparse->first_entry + choice);
    __builtin_prefetch(sparse->reward + choice);
    __builtin_prefetch(sparse->may_end + choice);
    __builtin_prefetch(sparse->action + choice);
    sd_prefetch_row(sparse, sparse->first_choice[packing->states[k + STAGE]]);
}

sd_status sd_pack(sd_run *run, const sd_sparse *sparse, double discount, sd_packing_plan packing,
                  sd_sparse *packed) {
    sd_sparse_builder builder = {.run = run};
    size_t choices = 0, entries = 0;
    for (uint32_t k = 0; k < packing.count; k++) {
        const uint32_t *range = sparse->first_choice + packing.states[k];
        choices += range[1] - range[0];
        entries += sparse->first_entry[range[1]] - sparse->first_entry[range[0]];
        SD_TRY(sd_tick(run, 1));
    }
    SD_TRY(sd_sparse_reserve(&builder, packing.count, choices, entries + 1));
    for (uint32_t k = 0; k < packing.count; k++) {
        uint32_t state = packing.states[k], before = builder.sparse.entries;
        prefetch_rows(sparse, &packing, k);
        for (uint32_t c = sparse->first_choice[state]; c < sparse->first_choice[state + 1]; c++)
            SD_TRY(pack_choice(sparse, discount, &packing, state, c, &builder));
        SD_TRY(sd_sparse_end_state(&builder));
        SD_TRY(sd_tick(run, 2 + builder.sparse.entries - before));
    }
    *packed = builder.sparse;
    return SD_OK;
}
