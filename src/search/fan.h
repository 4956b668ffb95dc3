/* search/fan.h: the steps out of a state of a graph or a grid, read from the model's own arrays.
 *
 * An engine's inner loop takes a `topology` that is a constant, and is so compiled once for each.
 * Steps lie in numbered lanes, in the world's order. Any lane of a group may be read, open or not,
 * so that a whole group can be tested without a branch. */
#pragma once
#include "model/graph.h"
#include "model/grid.h"
#include "search/problem.h"

/* Calls an inlined `body`, with `topology` as a constant after the other arguments. It must
 * not be SD_TOPOLOGY_NONE. */
#define SD_BY_TOPOLOGY(topology, body, ...)                                                        \
    ((topology) == SD_TOPOLOGY_GRAPH    ? body(__VA_ARGS__, SD_TOPOLOGY_GRAPH)                     \
     : (topology) == SD_TOPOLOGY_GRID_4 ? body(__VA_ARGS__, SD_TOPOLOGY_GRID_4)                    \
                                        : body(__VA_ARGS__, SD_TOPOLOGY_GRID_8))

typedef struct sd_fan {
    const sd_problem *problem;
    sd_topology topology;
    uint32_t from;
    uint32_t lanes, group; /* how many in all, and in a group */
    const sd_arc *arcs;    /* on a graph */
} sd_fan;

SD_INLINE sd_fan sd_fan_of(const sd_problem *problem, sd_word state, sd_topology topology) {
    uint32_t from = (uint32_t)state, directions = topology == SD_TOPOLOGY_GRID_8 ? 8 : 4;
    if (topology != SD_TOPOLOGY_GRAPH)
        return (sd_fan){problem, topology, from, directions, directions};
    const sd_adjacency *out = &sd_graph_of(problem->world)->out;
    uint32_t first = out->first[from], lanes = out->first[from + 1] - first;
    return (sd_fan){problem, topology, from, lanes, SD_SPARE_ARCS, out->arcs + first};
}

SD_INLINE sd_arc sd_fan_step(sd_fan fan, uint32_t lane) {
    if (fan.topology == SD_TOPOLOGY_GRAPH) return fan.arcs[lane];
    const sd_grid *grid = sd_grid_of(fan.problem->world);
    uint32_t to = sd_grid_step(grid, fan.from, lane);
    return (sd_arc){to, lane, sd_grid_cost(grid, to, lane)};
}

/* A bit for each lane of the group from `first` that holds a step into no avoided state. */
SD_INLINE unsigned sd_fan_open(sd_fan fan, uint32_t first) {
    const sd_state_set *avoid = &fan.problem->avoid;
    unsigned open = fan.topology == SD_TOPOLOGY_GRAPH
                        ? (1U << SD_MIN(fan.lanes - first, fan.group)) - 1
                        : sd_grid_of(fan.problem->world)->moves[fan.from];
    for (unsigned left = SD_UNLIKELY(avoid->count) ? open : 0; left; left &= left - 1) {
        uint32_t lane = (uint32_t)__builtin_ctz(left);
        if (sd_state_set_lists(avoid, &(sd_word){sd_fan_step(fan, first + lane).to}, 1))
            open ^= 1U << lane;
    }
    return open;
}

/* A bit for each lane of the group from `first` that enters a state whose item of `marks` is 0. */
SD_INLINE unsigned sd_fan_unmarked(sd_fan fan, uint32_t first, const uint32_t *marks) {
    unsigned unmarked = 0;
    for (uint32_t lane = fan.group; lane-- > 0;)
        unmarked = 2 * unmarked + (marks[sd_fan_step(fan, first + lane).to] == 0);
    return unmarked;
}

/* Starts fetching the fan of a state that a search will soon expand. */
SD_INLINE void sd_fan_prefetch(const sd_problem *problem, sd_word state, sd_topology topology) {
    if (topology != SD_TOPOLOGY_GRAPH) return;
    sd_fan fan = sd_fan_of(problem, state, topology);
    __builtin_prefetch(fan.arcs);
    __builtin_prefetch(fan.arcs + fan.group - 1);
}

/* How many of a group's lanes are open. The constant lists that for every four lanes. */
SD_INLINE unsigned sd_fan_count(unsigned open) {
    const uint64_t counts = UINT64_C(0x4332322132212110);
    return (unsigned)((counts >> open % 16 * 4) + (counts >> open / 16 * 4)) % 16;
}
