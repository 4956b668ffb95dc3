/* csp/engine/kernel/sort.h: sorting in inner loops, where qsort's calls would cost the most. */
#pragma once
#include "core/run.h"

/* Defines `name(run, items, count)`, a Shell sort by `before(a, b)`. It allocates nothing, and is
 * quick on short or nearly sorted arrays. If it is stopped the items are all there, in some order;
 * with no `run` it never is. */
#define SD_DEFINE_SORT(name, type, before)                                                         \
    static inline sd_status name(sd_run *run, type *items, size_t count) {                         \
        enum { ITEMS_PER_TICK = 4096 };                                                            \
        size_t gap = 1;                                                                            \
        while (gap < count / 12) gap = 3 * gap + 1;                                                \
        for (; gap > 0; gap /= 3)                                                                  \
            for (size_t i = gap; i < count; i++) {                                                 \
                if (SD_UNLIKELY(i % ITEMS_PER_TICK == 0) && run)                                   \
                    SD_TRY(sd_tick(run, ITEMS_PER_TICK));                                          \
                type item = items[i];                                                              \
                size_t j = i;                                                                      \
                for (; j >= gap && before(item, items[j - gap]); j -= gap)                         \
                    items[j] = items[j - gap];                                                     \
                items[j] = item;                                                                   \
            }                                                                                      \
        return SD_OK;                                                                              \
    }

typedef struct sd_keyed {
    int64_t key;
    uint32_t id;
} sd_keyed;

#define SD_IS_LESS(a, b) ((a) < (b))
#define SD_HAS_LESS_KEY(a, b) ((a).key < (b).key || ((a).key == (b).key && (a).id < (b).id))
SD_DEFINE_SORT(sd_sort_ids, uint32_t, SD_IS_LESS)
SD_DEFINE_SORT(sd_sort_keyed, sd_keyed, SD_HAS_LESS_KEY)
