/* core/heap.h: a 4-ary min-heap of (key, tie, id). It has no decrease-key: push the id again, and
 * skip the stale entry when it comes out. */
#pragma once
#include "core/memory.h"

typedef struct sd_heap_entry {
    double key;
    uint32_t tie; /* among equal keys, the lower comes first */
    uint32_t id;
} sd_heap_entry;

/* Empty when zeroed. The least entry is `items[0]`. */
typedef SD_VEC(sd_heap_entry) sd_heap;

static inline bool sd_heap_before(sd_heap_entry a, sd_heap_entry b) {
    return a.key < b.key || (a.key == b.key && a.tie < b.tie);
}

static inline sd_status sd_heap_push(sd_run *run, sd_heap *heap, sd_heap_entry entry) {
    SD_TRY(SD_RESERVE(run, *heap, heap->count + 1));
    size_t i = heap->count++;
    for (; i > 0 && sd_heap_before(entry, heap->items[(i - 1) / 4]); i = (i - 1) / 4)
        heap->items[i] = heap->items[(i - 1) / 4];
    heap->items[i] = entry;
    return SD_OK;
}

/* The heap must not be empty. */
static inline sd_heap_entry sd_heap_pop(sd_heap *heap) {
    sd_heap_entry *items = heap->items, least = items[0], last = items[--heap->count];
    size_t i = 0;
    for (size_t first; (first = 4 * i + 1) < heap->count;) {
        size_t best = first, end = SD_MIN(first + 4, heap->count);
        for (size_t child = first + 1; child < end; child++)
            if (sd_heap_before(items[child], items[best])) best = child;
        if (!sd_heap_before(items[best], last)) break;
        items[i] = items[best];
        i = best;
    }
    items[i] = last;
    return least;
}
