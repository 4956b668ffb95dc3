#include "rl/experience.h"

sd_status sd_experience_show(sd_run *run, sd_experience *experience, uint32_t state, uint32_t name,
                             uint32_t *pair) {
    experience->pairs.words = 1;
    SD_TRY(sd_state_table_add(run, &experience->pairs, &(uint64_t){(uint64_t)state << 32 | name},
                              pair));
    if (*pair < experience->shown.count) return SD_OK;
    return SD_PUSH(run, experience->shown, (sd_move){.name = name});
}

static uint32_t state_of(const sd_experience *experience, size_t pair) {
    return (uint32_t)(experience->pairs.states.items[pair] >> 32);
}

sd_status sd_experience_close(sd_run *run, sd_experience *experience) {
    size_t count = experience->shown.count;
    uint32_t *first, *moved_to = NULL;
    sd_move *grouped = NULL;
    SD_TRY(SD_ALLOC(run, first, (size_t)experience->states.count + 2));
    SD_TRY(SD_RESIZE(run, moved_to, count + 1));
    SD_TRY(SD_RESIZE(run, grouped, count + 1));
    for (size_t pair = 0; pair < count; pair++) {
        SD_TRY(sd_tick(run, 1));
        first[state_of(experience, pair) + 2]++;
    }
    for (uint32_t state = 0; state < experience->states.count; state++)
        first[state + 2] += first[state + 1];
    for (size_t pair = 0; pair < count; pair++) {
        SD_TRY(sd_tick(run, 1));
        moved_to[pair] = first[state_of(experience, pair) + 1]++;
        grouped[moved_to[pair]] = experience->shown.items[pair];
    }
    for (size_t i = 0; i < experience->steps.count; i++) {
        SD_TRY(sd_tick(run, 1));
        experience->steps.items[i].pair = moved_to[experience->steps.items[i].pair];
    }
    sd_block_free(moved_to);
    sd_block_free(experience->shown.items);
    sd_state_table_release(&experience->pairs);
    experience->shown.items = grouped;
    experience->shown.capacity = count + 1;
    experience->first_shown = first;
    return SD_OK;
}
