/* game/drop/portable.h: what game/drop/search.h needs of vectors, on any processor. */
#pragma once
#include "core/status.h"

#include <stdbool.h>
#include <stdint.h>

#define SEARCH static
#define KERNEL SD_INLINE

typedef uint64_t lanes __attribute__((vector_size(16)));

static inline bool has_vectors(void) { return true; }

KERNEL lanes words_count(lanes set) {
    return (lanes){(uint64_t)__builtin_popcountll(set[0]), (uint64_t)__builtin_popcountll(set[1])};
}

KERNEL lanes words_swap(lanes set) { return (lanes){set[1], set[0]}; }
KERNEL bool words_exceed(lanes set, uint64_t limit) { return set[0] > limit || set[1] > limit; }
