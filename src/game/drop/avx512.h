/* game/drop/avx512.h: what game/drop/search.h needs of vectors, in AVX-512. */
#pragma once
#include <immintrin.h>
#include <stdbool.h>
#include <stdint.h>

#define SEARCH                                                                                     \
    static __attribute__((target("avx512f,avx512dq,avx512vl,avx512vpopcntdq,bmi,bmi2,lzcnt")))
#define KERNEL SEARCH inline __attribute__((always_inline))

typedef uint64_t lanes __attribute__((vector_size(64)));

static inline bool has_vectors(void) {
    return __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512vpopcntdq");
}

KERNEL lanes words_count(lanes set) { return (lanes)_mm512_popcnt_epi64((__m512i)set); }
KERNEL lanes words_swap(lanes set) {
    return (lanes)_mm512_shuffle_epi32((__m512i)set, _MM_PERM_BADC);
}

KERNEL bool words_exceed(lanes set, uint64_t limit) {
    return _mm512_cmpgt_epu64_mask((__m512i)set, _mm512_set1_epi64((long long)limit));
}
