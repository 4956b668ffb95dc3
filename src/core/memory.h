/* core/memory.h: typed allocation from a run. Each macro yields a status; when memory runs out it
 * stops the run, yields SD_STOPPED and changes nothing. */
#pragma once
#include "core/run.h"

/* Points `pointer` at `count` zeroed items that live as long as the run. */
#define SD_ALLOC(run, pointer, count) sd_alloc(run, &(pointer), count, sizeof *(pointer))
/* The same if `pointer` is NULL, but as a block: SD_RESIZE resizes it again, leaving added items
 * unset, and sd_block_free frees it early. */
#define SD_RESIZE(run, pointer, count) sd_resize(run, &(pointer), count, sizeof *(pointer))

/* A growing array, empty when zeroed. `items` is a block, and moves when it grows. */
#define SD_VEC(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }
/* Makes room for `wanted` items in all; the new ones are unset. */
#define SD_RESERVE(run, vec, wanted)                                                               \
    (SD_LIKELY((size_t)(wanted) <= (vec).capacity)                                                 \
         ? SD_OK                                                                                   \
         : sd_grow(run, &(vec).items, &(vec).capacity, wanted, sizeof *(vec).items))
#define SD_PUSH(run, vec, ...)                                                                     \
    (SD_RESERVE(run, vec, (vec).count + 1) == SD_OK                                                \
         ? ((vec).items[(vec).count] = (__VA_ARGS__), (vec).count++, SD_OK)                        \
         : SD_STOPPED)
#define SD_VEC_FREE(vec)                                                                           \
    (sd_block_free((vec).items), (vec).items = NULL, (vec).count = (vec).capacity = 0)

/* Copies `length` bytes of text, and a NUL, into the run. */
sd_status sd_copy_text(sd_run *run, const char *text, size_t length, const char **copy);
/* Copies a chain of stack frames into the run, for faults that are found later. */
sd_status sd_copy_path(sd_run *run, const sd_path *path, const sd_path **copy);
/* For tables that take what there is. */
static inline size_t sd_memory_left(const sd_run *run) { return sd_budget_left(&run->budget); }

/* Behind the macros; `slot` is the address of a pointer. */
sd_status sd_alloc(sd_run *run, void *slot, size_t count, size_t size);
sd_status sd_resize(sd_run *run, void *slot, size_t count, size_t size);
sd_status sd_grow(sd_run *run, void *slot, size_t *capacity, size_t wanted, size_t size);
