/* csp/engine/kernel/sort.h: sorting in inner loops, where qsort's calls would cost the most. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* Defines `void name(type *items, size_t count)`, a Shell sort by `before(a, b)`. It allocates
 * nothing, and is quick on short or nearly sorted arrays. */
#define SD_DEFINE_SORT(name, type, before)                                                         \
    static inline void name(type *items, size_t count) {                                           \
        size_t gap = 1;                                                                            \
        while (gap < count / 12) gap = 3 * gap + 1;                                                \
        for (; gap > 0; gap /= 3)                                                                  \
            for (size_t i = gap; i < count; i++) {                                                 \
                type item = items[i];                                                              \
                size_t j = i;                                                                      \
                for (; j >= gap && before(item, items[j - gap]); j -= gap)                         \
                    items[j] = items[j - gap];                                                     \
                items[j] = item;                                                                   \
            }                                                                                      \
    }

typedef struct sd_keyed {
    int64_t key;
    uint32_t id;
} sd_keyed;

#define SD_IS_LESS(a, b) ((a) < (b))
#define SD_HAS_LESS_KEY(a, b) ((a).key < (b).key || ((a).key == (b).key && (a).id < (b).id))
SD_DEFINE_SORT(sd_sort_ids, uint32_t, SD_IS_LESS)
SD_DEFINE_SORT(sd_sort_keyed, sd_keyed, SD_HAS_LESS_KEY)
