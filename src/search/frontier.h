/* search/frontier.h: ids in order of any keys, equal keys in order of arrival (or its reverse).
 * Where the frontier may grow huge, a small whole key has a bucket of its own, at 4 bytes an id;
 * the rest share a queue. No key can be in both, so ties never cross. */
#pragma once
#include "search/queue.h"

enum { SD_FRONTIER_BUCKETS = 4096 };

typedef struct sd_bucket {
    SD_VEC(uint32_t) ids;
    size_t taken;
} sd_bucket;

/* Zero it, and give `rest` its step. */
typedef struct sd_frontier {
    bool latest_first;
    SD_VEC(sd_bucket) buckets;
    size_t in_buckets;
    size_t lowest; /* no bucket below this holds anything */
    sd_queue rest;
    uint32_t arrivals;
} sd_frontier;

static inline bool sd_frontier_is_empty(const sd_frontier *frontier) {
    return frontier->in_buckets == 0 && sd_queue_is_empty(&frontier->rest);
}

SD_INLINE sd_status sd_frontier_push(sd_run *run, sd_frontier *frontier, double key, uint32_t id,
                                     bool uses_buckets) {
    if (!(uses_buckets && key >= 0 && key < SD_FRONTIER_BUCKETS && key == (int)key)) {
        uint32_t tie = frontier->latest_first ? --frontier->arrivals : frontier->arrivals++;
        return sd_queue_push(run, &frontier->rest, (sd_heap_entry){key, tie, id});
    }
    size_t index = (size_t)(int)key;
    while (SD_UNLIKELY(frontier->buckets.count <= index))
        SD_TRY(SD_PUSH(run, frontier->buckets, (sd_bucket){0}));
    SD_TRY(SD_PUSH(run, frontier->buckets.items[index].ids, id));
    if (frontier->in_buckets++ == 0 || index < frontier->lowest) frontier->lowest = index;
    return SD_OK;
}

/* The frontier must not be empty. */
SD_INLINE sd_status sd_frontier_pop(sd_run *run, sd_frontier *frontier, double *key, uint32_t *id) {
    sd_queue *rest = &frontier->rest;
    sd_bucket *buckets = frontier->buckets.items;
    while (frontier->in_buckets && buckets[frontier->lowest].ids.count == 0) frontier->lowest++;
    *key = (int)frontier->lowest;
    if (!frontier->in_buckets || !sd_queue_is_empty(rest)) {
        SD_TRY(sd_queue_settle(run, rest));
        if (!frontier->in_buckets || sd_queue_least(rest)->key < *key) {
            sd_heap_entry least = sd_queue_take(rest);
            *key = least.key;
            *id = least.id;
            return SD_OK;
        }
    }
    sd_bucket *bucket = &buckets[frontier->lowest];
    *id = bucket->ids.items[frontier->latest_first ? --bucket->ids.count : bucket->taken++];
    frontier->in_buckets--;
    if (bucket->taken == bucket->ids.count) {
        bucket->taken = bucket->ids.count = 0;
        if (bucket->ids.capacity > 1024) SD_VEC_FREE(bucket->ids);
    }
    return SD_OK;
}

/* Whether the next id surely has the same key as the one just taken. */
static inline bool sd_frontier_has_tie(const sd_frontier *frontier, double key) {
    const sd_queue *rest = &frontier->rest;
    if ((rest->chain_count || rest->heap.count) && sd_queue_least(rest)->key == key) return true;
    return frontier->in_buckets && key == (int)frontier->lowest &&
           frontier->buckets.items[frontier->lowest].ids.count;
}

static inline void sd_frontier_release(sd_frontier *frontier) {
    for (size_t i = 0; i < frontier->buckets.count; i++)
        SD_VEC_FREE(frontier->buckets.items[i].ids);
    SD_VEC_FREE(frontier->buckets);
    sd_queue_release(&frontier->rest);
}
