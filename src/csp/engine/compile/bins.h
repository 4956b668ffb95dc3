/* csp/engine/compile/bins.h: finds bin packing in a ground model's sums of comparisons.
 *
 * A constraint `sum(size[i] * (bin[i] == b)) + rest <= 0` limits the value b, and so does a cost
 * that is the largest of such sums. The first such limit of each value make up one packing, the
 * second ones another, and so on. Every solution of the problem is a solution of each packing. */
#pragma once
#include "csp/solver.h"

enum { SD_MOST_PACKINGS = 4, SD_LARGEST_SIZE = 1 << 30 };

typedef struct sd_packing {
    uint32_t item_count, bin_count;
    /* The items, the largest first: open variables, all of whose values are bins. */
    uint32_t *variables;
    int64_t *sizes; /* the least that each has in any bin that it may go to */
    /* The bins, by ascending value. */
    int64_t *values, *capacities;
    int64_t largest;    /* of the capacities; at least 1 */
    bool has_set_sizes; /* no item's size depends on its bin */
    bool is_levelled;   /* the capacities are for the most of sd_rising_node, and fall with it */
} sd_packing;

typedef struct sd_packings {
    sd_packing items[SD_MOST_PACKINGS];
    uint32_t count;
} sd_packings;

static inline bool has_equal_sizes(const sd_packing *packing) {
    return packing->sizes[0] == packing->sizes[packing->item_count - 1];
}

/* Finds those with more items than bins; the first has unequal sizes. Takes linear time. */
sd_status sd_bins_find(sd_run *run, const sd_csp_problem *problem, sd_packings *found);

/* By how much at most all capacities could fall, and still hold the items. */
int64_t sd_packing_most_cut(const sd_packing *packing);

/* The node that the cost is, or is a positive multiple of plus a constant; else SD_NO_ID. */
static inline uint32_t sd_rising_node(const sd_csp_model *model) {
    if (model->cost == SD_NO_ID) return SD_NO_ID;
    const sd_csp_node *cost = &model->nodes[model->cost];
    bool is_scaled = cost->op == SD_CSP_LINEAR && cost->count == 1 && cost->weights[0] > 0;
    return is_scaled ? cost->operands[0] : model->cost;
}

/* The same, if it is a `max`. */
static inline uint32_t sd_rising_maximum(const sd_csp_model *model) {
    uint32_t node = sd_rising_node(model);
    return node != SD_NO_ID && model->nodes[node].op == SD_CSP_MAX ? node : SD_NO_ID;
}
