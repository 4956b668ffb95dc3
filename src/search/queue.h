/* search/queue.h: an exact priority queue that is fast when keys grow by small steps, as in
 * Dijkstra's algorithm or A* with a consistent heuristic.
 *
 * Keys a little ahead wait unsorted in a ring of buckets, and enter a small heap a bucket at a
 * time. All others go straight to the heap, so a poor bucket width costs only speed. */
#pragma once
#include "core/heap.h"

enum { SD_QUEUE_RING = 1024, SD_QUEUE_BUCKETS_PER_STEP = 64 };

typedef struct sd_queue_node {
    sd_heap_entry entry;
    uint32_t next; /* in its bucket: an index in the pool plus 1, or 0 */
} sd_queue_node;

typedef struct sd_queue {
    double last;          /* the key last taken */
    double slack;         /* a key within this factor of `last` counts as equal to it */
    double inverse_width; /* of a bucket */
    int64_t current;      /* buckets up to this one have entered the heap */
    SD_VEC(uint32_t) ties;
    sd_heap heap;
    SD_VEC(sd_queue_node) pool;
    uint32_t spare, in_ring;
    uint32_t ring[SD_QUEUE_RING];
} sd_queue;

/* `step` is how much keys usually grow by.  */
static inline void sd_queue_init(sd_queue *queue, double step, double slack) {
    double inverse_width = step > 1e-200 ? SD_QUEUE_BUCKETS_PER_STEP / step : 1;
    *queue = (sd_queue){.slack = slack, .inverse_width = inverse_width};
}

static inline bool sd_queue_is_empty(const sd_queue *queue) {
    return queue->ties.count == 0 && queue->heap.count == 0 && queue->in_ring == 0;
}

static inline int64_t sd_queue_bucket(const sd_queue *queue, double key) {
    return (int64_t)SD_MIN(SD_MAX(key * queue->inverse_width, 0), 0x1p62);
}

/* Adds an entry that keeps its exact place in the order of key and tie, whatever the key. */
SD_INLINE sd_status sd_queue_file(sd_run *run, sd_queue *queue, sd_heap_entry entry) {
    int64_t bucket = sd_queue_bucket(queue, entry.key);
    if ((uint64_t)(bucket - queue->current - 1) >= SD_QUEUE_RING)
        return sd_heap_push(run, &queue->heap, entry);
    if (SD_UNLIKELY(!queue->spare)) {
        SD_TRY(SD_PUSH(run, queue->pool, (sd_queue_node){0}));
        queue->spare = (uint32_t)queue->pool.count;
    }
    uint32_t *head = &queue->ring[(uint64_t)bucket % SD_QUEUE_RING], slot = queue->spare;
    sd_queue_node *node = &queue->pool.items[slot - 1];
    queue->spare = node->next;
    node->entry = entry;
    node->next = *head;
    *head = slot;
    queue->in_ring++;
    return SD_OK;
}

/* Brings the least of the filed entries, if there are any, to the top of `heap`. */
SD_INLINE sd_status sd_queue_settle(sd_run *run, sd_queue *queue) {
    sd_heap *heap = &queue->heap;
    int64_t top = heap->count ? sd_queue_bucket(queue, heap->items[0].key) : INT64_MAX;
    while (queue->in_ring && queue->current < top) {
        uint32_t *head = &queue->ring[(uint64_t)++queue->current % SD_QUEUE_RING];
        if (*head) top = queue->current;
        while (*head) {
            sd_queue_node *node = &queue->pool.items[*head - 1];
            SD_TRY(sd_heap_push(run, heap, node->entry));
            uint32_t next = node->next;
            node->next = queue->spare;
            queue->spare = *head;
            *head = next;
            queue->in_ring--;
        }
    }
    if (heap->count) queue->current = SD_MAX(queue->current, top);
    return SD_OK;
}

/* For keys that never fall below the last one taken. Equal keys come out in no promised order:
 * those equal to the last go on a stack, which makes A* dive along a plateau. */
SD_INLINE sd_status sd_queue_push(sd_run *run, sd_queue *queue, double key, uint32_t id) {
    if (key <= queue->last * queue->slack) return SD_PUSH(run, queue->ties, id);
    return sd_queue_file(run, queue, (sd_heap_entry){key, 0, id});
}

/* Takes a least entry of a queue that is not empty, and leaves its key in `last`. */
SD_INLINE sd_status sd_queue_pop(sd_run *run, sd_queue *queue, uint32_t *id) {
    if (queue->ties.count) {
        *id = queue->ties.items[--queue->ties.count];
        return SD_OK;
    }
    SD_TRY(sd_queue_settle(run, queue));
    sd_heap_entry least = sd_heap_pop(&queue->heap);
    queue->last = least.key;
    *id = least.id;
    return SD_OK;
}

static inline void sd_queue_release(sd_queue *queue) {
    SD_VEC_FREE(queue->ties);
    SD_VEC_FREE(queue->heap);
    SD_VEC_FREE(queue->pool);
}
