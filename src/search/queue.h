/* search/queue.h: an exact priority queue that is fast when keys grow by small steps, as in
 * Dijkstra's algorithm or A* with a consistent heuristic.
 *
 * Keys a little ahead wait unsorted in a ring of narrow buckets (Dial, 1969). When a bucket's turn
 * comes, its entries are sorted into the front: a few chains, each of one key. Whatever fits
 * neither goes to a heap, so a poor bucket width costs only speed. */
#pragma once
#include "core/heap.h"

#include <math.h>

enum { SD_QUEUE_RING = 4096, SD_QUEUE_BUCKETS_PER_STEP = 512, SD_QUEUE_CHAINS = 16 };

/* Nodes are known by their index in the pool, where 0 is none. */
typedef struct sd_queue_node {
    sd_heap_entry entry;
    uint32_t next; /* in its bucket, in its chain, or among the spare */
} sd_queue_node;

typedef struct sd_queue_chain {
    double key;
    uint32_t first, last;
} sd_queue_chain;

/* Empty when zeroed. It works so, but is fast only once it has been told its step. */
typedef struct sd_queue {
    double inverse_width; /* of a bucket */
    int64_t current;      /* buckets up to this one have left the ring */
    size_t chain_count;
    size_t filled_count; /* of the buckets */
    SD_VEC(sd_queue_node) pool;
    uint32_t spare;
    sd_heap heap;
    sd_queue_chain front[SD_QUEUE_CHAINS]; /* the least key last */
    uint64_t is_filled[SD_QUEUE_RING / 64];
    uint32_t ring[SD_QUEUE_RING]; /* the latest of each bucket */
} sd_queue;

static inline bool sd_queue_is_empty(const sd_queue *queue) {
    return (queue->filled_count | queue->chain_count | queue->heap.count) == 0;
}

/* Tells an empty queue how much keys usually grow by. */
void sd_queue_set_step(sd_queue *queue, double step);
/* Frees its memory. It must be zeroed before it is used again. */
void sd_queue_release(sd_queue *queue);

/* Behind the functions below. */
sd_status sd_queue_grow(sd_run *run, sd_queue *queue);
sd_status sd_queue_sort_in(sd_run *run, sd_queue *queue, uint32_t nodes);

static inline int64_t sd_queue_bucket(const sd_queue *queue, double key) {
    double place = key * queue->inverse_width;
    return SD_LIKELY(fabs(place) < 0x1p62) ? (int64_t)place : place < 0 ? 0 : INT64_C(1) << 62;
}

/* Ties are kept in order only if those of successive entries all rise, or all fall. */
SD_INLINE sd_status sd_queue_push(sd_run *run, sd_queue *queue, sd_heap_entry entry) {
    int64_t bucket = sd_queue_bucket(queue, entry.key);
    if (SD_UNLIKELY(bucket > queue->current + SD_QUEUE_RING))
        return sd_heap_push(run, &queue->heap, entry);
    if (SD_UNLIKELY(!queue->spare)) SD_TRY(sd_queue_grow(run, queue));
    uint32_t index = queue->spare;
    sd_queue_node *node = &queue->pool.items[index];
    queue->spare = node->next;
    node->entry = entry;
    if (bucket <= queue->current) {
        node->next = 0;
        return sd_queue_sort_in(run, queue, index);
    }
    size_t slot = (size_t)bucket % SD_QUEUE_RING;
    node->next = queue->ring[slot];
    queue->ring[slot] = index;
    queue->is_filled[slot / 64] |= UINT64_C(1) << slot % 64;
    queue->filled_count += node->next == 0;
    return SD_OK;
}

/* The ring must not be empty. */
SD_INLINE int64_t sd_queue_next_bucket(const sd_queue *queue) {
    for (uint64_t bucket = (uint64_t)queue->current + 1;; bucket = (bucket | 63) + 1) {
        uint64_t ahead = queue->is_filled[bucket % SD_QUEUE_RING / 64] >> bucket % 64;
        if (SD_LIKELY(ahead)) return (int64_t)bucket + __builtin_ctzll(ahead);
    }
}

/* Brings the least entry, if there is any, to the front or to the top of the heap. */
SD_INLINE sd_status sd_queue_settle(sd_run *run, sd_queue *queue) {
    if (queue->chain_count) return SD_OK;
    int64_t bucket = SD_LIKELY(queue->filled_count) ? sd_queue_next_bucket(queue) : INT64_MAX;
    if (SD_UNLIKELY(queue->heap.count || !queue->filled_count)) {
        int64_t top = queue->heap.count ? sd_queue_bucket(queue, queue->heap.items[0].key) : 0;
        if (top < bucket) {
            queue->current = SD_MAX(queue->current, top);
            return SD_OK;
        }
    }
    size_t slot = (size_t)bucket % SD_QUEUE_RING;
    uint32_t index = queue->ring[slot], others = queue->pool.items[index].next;
    queue->current = bucket;
    queue->ring[slot] = 0;
    queue->is_filled[slot / 64] ^= UINT64_C(1) << slot % 64;
    queue->front[0] = (sd_queue_chain){queue->pool.items[index].entry.key, index, index};
    queue->chain_count = 1;
    queue->filled_count--;
    return others ? sd_queue_sort_in(run, queue, others) : SD_OK;
}

/* The least entry of a settled queue that is not empty. */
SD_INLINE const sd_heap_entry *sd_queue_least(const sd_queue *queue) {
    if (SD_UNLIKELY(!queue->chain_count)) return queue->heap.items;
    const sd_heap_entry *first =
        &queue->pool.items[queue->front[queue->chain_count - 1].first].entry;
    if (!queue->heap.count || SD_LIKELY(first->key < queue->heap.items->key)) return first;
    return sd_heap_before(*queue->heap.items, *first) ? queue->heap.items : first;
}

/* Takes the least entry of a settled queue that is not empty. */
SD_INLINE sd_heap_entry sd_queue_take(sd_queue *queue) {
    if (SD_UNLIKELY(queue->heap.count) && sd_queue_least(queue) == queue->heap.items)
        return sd_heap_pop(&queue->heap);
    sd_queue_chain *chain = &queue->front[queue->chain_count - 1];
    uint32_t index = chain->first;
    sd_queue_node *node = &queue->pool.items[index];
    queue->chain_count -= index == chain->last;
    chain->first = node->next;
    node->next = queue->spare;
    queue->spare = index;
    return node->entry;
}
