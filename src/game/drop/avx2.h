/* game/drop/avx2.h: what game/drop/search.h needs of vectors, in AVX2. */
#pragma once
#include <immintrin.h>
#include <stdbool.h>
#include <stdint.h>

#define SEARCH static __attribute__((target("avx2,bmi,bmi2")))
#define KERNEL SEARCH inline __attribute__((always_inline))

typedef uint64_t lanes __attribute__((vector_size(32)));

static inline bool has_vectors(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

/* Looks up each half of each byte, and sums the bytes. */
KERNEL lanes words_count(lanes set) {
    const uint64_t halves = UINT64_C(0x0f0f0f0f0f0f0f0f);
    __m256i counts =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    __m256i low = _mm256_shuffle_epi8(counts, (__m256i)(set & halves));
    __m256i high = _mm256_shuffle_epi8(counts, (__m256i)(set >> 4 & halves));
    return (lanes)_mm256_sad_epu8(_mm256_add_epi8(low, high), _mm256_setzero_si256());
}

KERNEL lanes words_swap(lanes set) {
    return (lanes)_mm256_shuffle_epi32((__m256i)set, _MM_SHUFFLE(1, 0, 3, 2));
}

KERNEL bool words_exceed(lanes set, uint64_t limit) {
    return _mm256_movemask_epi8((__m256i)(set > limit));
}
