/* search/wave.h: a queue for keys that never fall below the last one taken, and whose ties may go
 * either way. Keys equal to the last go on a stack, which makes A* dive along a plateau. */
#pragma once
#include "search/problem.h"
#include "search/queue.h"

/* Zero it, and give `rest` its step. */
typedef struct sd_wave {
    double key; /* the last one taken */
    SD_VEC(uint32_t) ties;
    sd_queue rest;
} sd_wave;

static inline bool sd_wave_is_empty(const sd_wave *wave) {
    return wave->ties.count == 0 && sd_queue_is_empty(&wave->rest);
}

/* A key that differs from the last only by rounding counts as equal to it. */
SD_INLINE sd_status sd_wave_push(sd_run *run, sd_wave *wave, double key, uint32_t id) {
    if (key <= wave->key * (1 + SD_ROUNDING)) return SD_PUSH(run, wave->ties, id);
    return sd_queue_push(run, &wave->rest, (sd_heap_entry){key, 0, id});
}

/* The wave must not be empty. */
SD_INLINE sd_status sd_wave_pop(sd_run *run, sd_wave *wave, uint32_t *id) {
    if (wave->ties.count) {
        *id = wave->ties.items[--wave->ties.count];
        return SD_OK;
    }
    SD_TRY(sd_queue_settle(run, &wave->rest));
    sd_heap_entry least = sd_queue_take(&wave->rest);
    wave->key = least.key;
    *id = least.id;
    return SD_OK;
}

static inline void sd_wave_release(sd_wave *wave) {
    SD_VEC_FREE(wave->ties);
    sd_queue_release(&wave->rest);
}
