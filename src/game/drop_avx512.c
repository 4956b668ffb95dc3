/* Four in a row under gravity, with all eight children in one AVX-512 vector. */
#include "game/prover.h"

#ifdef __x86_64__
#include <immintrin.h>

#define SEARCH                                                                                     \
    static __attribute__((target("avx512f,avx512dq,avx512vl,avx512vpopcntdq,bmi,bmi2,lzcnt")))
#define KERNEL SEARCH inline __attribute__((always_inline))
#define LINE_LENGTH 4
#define LANE(vector, index) (vector)[index]
enum { LANES = 8, MAX_WIDTH = 8 };
typedef uint64_t bits;
typedef bits lanes __attribute__((vector_size(LANES * sizeof(bits))));

KERNEL lanes lanes_any(lanes set) { return (lanes)(set != 0); }
KERNEL lanes lanes_count(lanes set) { return (lanes)_mm512_popcnt_epi64((__m512i)set); }

KERNEL bool lanes_exceed(lanes set, bits limit) {
    return _mm512_cmpgt_epu64_mask((__m512i)set, _mm512_set1_epi64((long long)limit));
}

#include "game/drop_search.h"

static bool fits(const sd_mnk *mnk) {
    return mnk->k == LINE_LENGTH && fits_bits(mnk) && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vpopcntdq");
}

const sd_prover sd_drop_avx512_prover = {fits, make_table, open_searcher, test_goal};
#endif
