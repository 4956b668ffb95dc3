#include "search/queue.h"

enum { NODES_AT_ONCE = 64 };

void sd_queue_set_step(sd_queue *queue, double step) {
    queue->inverse_width = step > 1e-200 ? SD_QUEUE_BUCKETS_PER_STEP / step : 1;
    queue->current = 0;
}

void sd_queue_release(sd_queue *queue) {
    SD_VEC_FREE(queue->heap);
    SD_VEC_FREE(queue->pool);
}

sd_status sd_queue_grow(sd_run *run, sd_queue *queue) {
    size_t first = SD_MAX(queue->pool.count, 1), end = first + NODES_AT_ONCE;
    if (end > UINT32_MAX) return sd_run_stop(run, SD_STOP_MEMORY);
    SD_TRY(SD_RESERVE(run, queue->pool, end));
    for (size_t index = end; index-- > first; queue->spare = (uint32_t)index)
        queue->pool.items[index].next = queue->spare;
    queue->pool.count = end;
    return SD_OK;
}

/* Ties come in order or in its reverse, so a node belongs at one end of its chain. */
SD_INLINE void join_chain(sd_queue_node *pool, sd_queue_chain *chain, uint32_t index) {
    if (pool[index].entry.tie <= pool[chain->first].entry.tie) {
        pool[index].next = chain->first;
        chain->first = index;
    } else {
        pool[chain->last].next = index;
        chain->last = index;
    }
}

/* False if the front has no room for another key, or if the heap has a lesser one: the front has
 * then overflowed, and would again. */
SD_INLINE bool enter_front(sd_queue *queue, uint32_t index) {
    double key = queue->pool.items[index].entry.key;
    if (queue->heap.count && queue->heap.items[0].key < key) return false;
    sd_queue_chain *front = queue->front, added = {key, index, index};
    size_t place = queue->chain_count;
    while (place > 0 && front[place - 1].key < key) place--;
    if (place > 0 && front[place - 1].key == key) {
        join_chain(queue->pool.items, &front[place - 1], index);
        return true;
    }
    if (queue->chain_count == SD_QUEUE_CHAINS) return false;
    for (; place < queue->chain_count; place++) {
        sd_queue_chain lesser = front[place];
        front[place] = added;
        added = lesser;
    }
    front[queue->chain_count++] = added;
    return true;
}

sd_status sd_queue_sort_in(sd_run *run, sd_queue *queue, uint32_t nodes) {
    while (nodes) {
        uint32_t index = nodes;
        sd_queue_node *node = &queue->pool.items[index];
        nodes = node->next;
        SD_TRY(sd_tick(run, 1));
        if (SD_LIKELY(enter_front(queue, index))) continue;
        SD_TRY(sd_heap_push(run, &queue->heap, node->entry));
        node->next = queue->spare;
        queue->spare = index;
    }
    return SD_OK;
}
