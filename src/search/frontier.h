/* search/frontier.h: ids in order of any keys, equal keys in order of arrival (or its reverse).
 * A small whole key has a bucket of its own, at 4 bytes and constant time an id; the rest share a
 * heap. No key can be in both, so ties never cross. */
#pragma once
#include "core/heap.h"

enum { SD_FRONTIER_BUCKETS = 4096 };

typedef struct sd_bucket {
    SD_VEC(uint32_t) ids;
    size_t taken;
} sd_bucket;

/* Empty when zeroed. */
typedef struct sd_frontier {
    bool latest_first;
    SD_VEC(sd_bucket) buckets;
    size_t in_buckets;
    size_t lowest; /* no bucket below this holds anything */
    sd_heap heap;
    uint32_t arrivals;
} sd_frontier;

static inline bool sd_frontier_is_empty(const sd_frontier *frontier) {
    return frontier->in_buckets == 0 && frontier->heap.count == 0;
}

SD_INLINE sd_status sd_frontier_push(sd_run *run, sd_frontier *frontier, double key, uint32_t id) {
    if (!(key >= 0 && key < SD_FRONTIER_BUCKETS && key == (int)key)) {
        uint32_t tie = frontier->latest_first ? --frontier->arrivals : frontier->arrivals++;
        return sd_heap_push(run, &frontier->heap, (sd_heap_entry){key, tie, id});
    }
    size_t index = (size_t)(int)key;
    while (SD_UNLIKELY(frontier->buckets.count <= index))
        SD_TRY(SD_PUSH(run, frontier->buckets, (sd_bucket){0}));
    SD_TRY(SD_PUSH(run, frontier->buckets.items[index].ids, id));
    if (frontier->in_buckets++ == 0 || index < frontier->lowest) frontier->lowest = index;
    return SD_OK;
}

/* The frontier must not be empty. */
SD_INLINE uint32_t sd_frontier_pop(sd_frontier *frontier, double *key) {
    sd_bucket *buckets = frontier->buckets.items;
    while (frontier->in_buckets && buckets[frontier->lowest].ids.count == 0) frontier->lowest++;
    *key = (int)frontier->lowest;
    if (frontier->heap.count && (!frontier->in_buckets || frontier->heap.items[0].key < *key)) {
        *key = frontier->heap.items[0].key;
        return sd_heap_pop(&frontier->heap).id;
    }
    sd_bucket *bucket = &buckets[frontier->lowest];
    uint32_t id = bucket->ids.items[frontier->latest_first ? --bucket->ids.count : bucket->taken++];
    frontier->in_buckets--;
    if (bucket->taken == bucket->ids.count) {
        bucket->taken = bucket->ids.count = 0;
        if (bucket->ids.capacity > 1024) SD_VEC_FREE(bucket->ids);
    }
    return id;
}

static inline void sd_frontier_release(sd_frontier *frontier) {
    for (size_t i = 0; i < frontier->buckets.count; i++)
        SD_VEC_FREE(frontier->buckets.items[i].ids);
    SD_VEC_FREE(frontier->buckets);
    SD_VEC_FREE(frontier->heap);
}
