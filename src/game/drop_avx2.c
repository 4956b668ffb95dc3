/* Four in a row under gravity, with four children in each AVX2 vector. */
#include "game/prover.h"

#ifdef __x86_64__
#include <immintrin.h>

#define SEARCH static __attribute__((target("avx2,bmi,bmi2")))
#define KERNEL SEARCH inline __attribute__((always_inline))
#define LINE_LENGTH 4
#define LANE(vector, index) (vector)[index]
enum { LANES = 4, MAX_WIDTH = 16 };
typedef uint64_t bits;
typedef bits lanes __attribute__((vector_size(LANES * sizeof(bits))));

KERNEL lanes lanes_any(lanes set) { return (lanes)(set != 0); }

/* Looks up each half of each byte, and sums the bytes. */
KERNEL lanes lanes_count(lanes set) {
    const bits halves = UINT64_C(0x0f0f0f0f0f0f0f0f);
    __m256i counts =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    __m256i low = _mm256_shuffle_epi8(counts, (__m256i)(set & halves));
    __m256i high = _mm256_shuffle_epi8(counts, (__m256i)(set >> 4 & halves));
    return (lanes)_mm256_sad_epu8(_mm256_add_epi8(low, high), _mm256_setzero_si256());
}

KERNEL bool lanes_exceed(lanes set, bits limit) {
    return _mm256_movemask_epi8((__m256i)(set > limit));
}

#include "game/drop_search.h"

static bool fits(const sd_mnk *mnk) {
    return mnk->k == LINE_LENGTH && fits_bits(mnk) && __builtin_cpu_supports("avx2") &&
           __builtin_cpu_supports("bmi2");
}

const sd_prover sd_drop_avx2_prover = {fits, make_table, open_searcher, test_goal};
#endif
