/* search/batch.h: the successors of several states at once. In a space too big for the cache,
 * nearly all the time goes in waiting for the table; a batch asks for all that it will need before
 * it waits. */
#pragma once
#include "search/space.h"

enum { SD_BATCH_STATES = 64, SD_BATCH_STEPS = 128, SD_CACHED_STATES = 1 << 16 };

/* Empty when zeroed. The steps of `ids[i]` end at `ends[i]`, where those of the next begin. */
typedef struct sd_batch {
    size_t count;
    uint32_t ids[SD_BATCH_STATES];
    size_t ends[SD_BATCH_STATES];
    sd_steps steps;
    size_t guess_count;
    /* By step: the likeliest id of the state that it enters. */
    uint32_t guesses[2 * SD_BATCH_STEPS];
} sd_batch;

static inline void sd_batch_clear(sd_batch *batch) {
    batch->count = batch->guess_count = batch->steps.list.count = batch->steps.states.count = 0;
}

/* In a small space a batch is one state. */
static inline bool sd_batch_has_room(const sd_batch *batch, const sd_space *space) {
    return sd_space_count(space) >= SD_CACHED_STATES && batch->count < SD_BATCH_STATES &&
           batch->steps.list.count < SD_BATCH_STEPS;
}

SD_INLINE sd_status sd_batch_add(sd_batch *batch, const sd_problem *problem, const sd_space *space,
                                 uint32_t id) {
    size_t first = batch->steps.states.count;
    SD_TRY(sd_successors(problem, sd_space_state(space, id), &batch->steps));
    batch->ids[batch->count] = id;
    batch->ends[batch->count++] = batch->steps.list.count;
    return sd_tick(space->world->run, (int64_t)(batch->steps.states.count - first));
}

/* Behind sd_batch_prefetch. */
void sd_batch_fetch(sd_batch *batch, const sd_space *space, const uint64_t *by_id);

/* Starts fetching what adding the successors will read, and their items of `by_id`, if given. */
static inline void sd_batch_prefetch(sd_batch *batch, const sd_space *space,
                                     const uint64_t *by_id) {
    if (sd_space_count(space) >= SD_CACHED_STATES && !space->is_tree)
        sd_batch_fetch(batch, space, by_id);
}

static inline const sd_word *sd_batch_state(const sd_batch *batch, const sd_space *space,
                                            size_t step) {
    return batch->steps.states.items + step * space->table.words;
}

/* sd_space_add for the state that a step enters. A right guess spares a probe. */
SD_INLINE sd_status sd_batch_enter(const sd_batch *batch, sd_space *space, size_t step,
                                   uint32_t *id) {
    const sd_word *state = sd_batch_state(batch, space, step);
    if (step < batch->guess_count) {
        *id = batch->guesses[step];
        if (sd_same_state(sd_space_state(space, *id), state, space->table.words)) return SD_OK;
    }
    return sd_space_add(space, state, id);
}
