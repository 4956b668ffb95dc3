/* rl/tabular/sweep_queue.h: the places whose values are out of date, the most wrong first.
 * Errors within a factor of two count as equal, and wait in turn, so each operation is O(1). */
#pragma once
#include "core/memory.h"
#include "expr/op.h"

/* A level is the exponent of a double. */
enum { SD_SWEEP_LEVELS = 2048 };

typedef struct sd_sweep_link {
    uint32_t before, after;
    uint32_t level; /* 0 if it is not queued */
} sd_sweep_link;

/* Empty when zeroed. */
typedef struct sd_sweep_queue {
    SD_VEC(sd_sweep_link) links; /* a ring for each level: its head, and further on the places */
    uint32_t top;                /* no level above it is in use */
    uint32_t count;
} sd_sweep_queue;

static inline void sd_sweep_unlink(sd_sweep_queue *queue, sd_sweep_link *link) {
    queue->links.items[link->before].after = link->after;
    queue->links.items[link->after].before = link->before;
    link->level = 0;
    queue->count--;
}

/* Queues a place, or moves it up. `error` is above 0. */
SD_INLINE sd_status sd_sweep_raise(sd_run *run, sd_sweep_queue *queue, uint32_t place,
                                   double error) {
    uint32_t id = SD_SWEEP_LEVELS + place, level = (uint32_t)(sd_bits_of_real(error) >> 52);
    for (uint32_t added; SD_UNLIKELY((added = (uint32_t)queue->links.count) <= id);)
        SD_TRY(SD_PUSH(run, queue->links, (sd_sweep_link){added, added}));
    sd_sweep_link *links = queue->links.items;
    if (level <= links[id].level) return SD_OK;
    if (links[id].level) sd_sweep_unlink(queue, &links[id]);
    links[id] = (sd_sweep_link){links[level].before, level, level};
    links[links[level].before].after = id;
    links[level].before = id;
    queue->top = SD_MAX(queue->top, level);
    queue->count++;
    return SD_OK;
}

/* The queue must not be empty. */
static inline uint32_t sd_sweep_take(sd_sweep_queue *queue) {
    sd_sweep_link *links = queue->links.items;
    while (links[queue->top].after == queue->top) queue->top--;
    uint32_t id = links[queue->top].after;
    sd_sweep_unlink(queue, &links[id]);
    if (queue->count == 0) queue->top = 0;
    return id - SD_SWEEP_LEVELS;
}
