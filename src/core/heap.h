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
    return (a.key < b.key) | ((a.key <= b.key) & (a.tie < b.tie));
}

static inline sd_status sd_heap_push(sd_run *run, sd_heap *heap, sd_heap_entry entry) {
    SD_TRY(SD_RESERVE(run, *heap, heap->count + 1));
    size_t i = heap->count++;
    for (; i > 0 && sd_heap_before(entry, heap->items[(i - 1) / 4]); i = (i - 1) / 4)
        heap->items[i] = heap->items[(i - 1) / 4];
    heap->items[i] = entry;
    return SD_OK;
}

/* Which of four entries is the least is too hard to foresee for branches. */
static inline size_t sd_heap_least_of_four(const sd_heap_entry *four) {
    size_t left = sd_heap_before(four[1], four[0]),
           right = 2 + (size_t)sd_heap_before(four[3], four[2]);
    return left + ((right - left) & -(size_t)sd_heap_before(four[right], four[left]));
}

/* The heap must not be empty. */
static inline sd_heap_entry sd_heap_pop(sd_heap *heap) {
    sd_heap_entry *items = heap->items, least = items[0], last = items[--heap->count];
    size_t i = 0;
    for (size_t first; (first = 4 * i + 1) < heap->count;) {
        size_t best = first;
        if (first + 4 <= heap->count) best += sd_heap_least_of_four(items + first);
        else
            for (size_t child = first + 1; child < heap->count; child++)
                if (sd_heap_before(items[child], items[best])) best = child;
        if (!sd_heap_before(items[best], last)) break;
        items[i] = items[best];
        i = best;
    }
    items[i] = last;
    return least;
}
