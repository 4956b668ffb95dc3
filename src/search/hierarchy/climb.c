#include "search/hierarchy/climb.h"

#include "core/heap.h"

static sd_status reach(sd_run *run, const sd_hierarchy *hierarchy, sd_climb *climb,
                       sd_heap *pending, sd_end end, sd_trail by) {
    uint32_t place;
    SD_TRY(sd_state_table_add(run, &climb->numbers, &(uint64_t){end.node}, &place));
    if (place < climb->reached.count) {
        if (end.distance >= climb->reached.items[place].distance) return SD_OK;
        climb->reached.items[place] = end;
        climb->trails.items[place] = by;
        return SD_OK;
    }
    SD_TRY(SD_PUSH(run, climb->reached, end));
    SD_TRY(SD_PUSH(run, climb->trails, by));
    uint32_t rank = hierarchy->ranks[end.node];
    if (rank < hierarchy->labelled_count) return SD_OK;
    return sd_heap_push(run, pending, (sd_heap_entry){0, ~rank, place});
}

/* Upward links form no cycle, so in order of rank a node's distance is final when it is taken. */
sd_status sd_climb_up(sd_run *run, const sd_hierarchy *hierarchy, sd_climb *climb) {
    sd_heap pending = {0};
    climb->numbers.words = 1;
    for (size_t i = 0; i < climb->places.count; i++) {
        SD_TRY(sd_tick(run, 1));
        SD_TRY(reach(run, hierarchy, climb, &pending, climb->places.items[i],
                     (sd_trail){SD_NO_ID, SD_NO_ID}));
    }
    while (pending.count) {
        uint32_t place = sd_heap_pop(&pending).id;
        sd_end from = climb->reached.items[place];
        sd_index_range upward = hierarchy->upward[climb->side][from.node];
        SD_TRY(sd_tick(run, 1 + upward.count));
        for (uint32_t i = 0; i < upward.count; i++) {
            sd_neighbour next = hierarchy->neighbours[upward.first + i];
            SD_TRY(reach(run, hierarchy, climb, &pending,
                         (sd_end){from.distance + next.weight, next.node},
                         (sd_trail){place, next.link}));
        }
    }
    climb->places = (sd_ends){climb->reached.items, climb->reached.count};
    return SD_OK;
}
