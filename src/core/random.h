/* core/random.h: a small, fast, seeded generator (a Weyl sequence through a folded multiply).
 * Nothing is shared: each user seeds its own from the request's seed and a stream number. */
#pragma once
#include "core/hash.h"

#include <math.h>

typedef struct sd_random {
    uint64_t state;
} sd_random;

static inline sd_random sd_random_seed(uint64_t seed, uint64_t stream) {
    return (sd_random){sd_hash_word(sd_hash_word(seed + 1) + stream)};
}

static inline uint64_t sd_random_bits(sd_random *random) {
    uint64_t x = random->state += UINT64_C(0xa0761d6478bd642f);
    unsigned __int128 product = (unsigned __int128)x * (x ^ UINT64_C(0xe7037ed1a0b428db));
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* In [0, bound), for a bound above 0. */
static inline uint64_t sd_random_below(sd_random *random, uint64_t bound) {
    return (uint64_t)((unsigned __int128)sd_random_bits(random) * bound >> 64);
}

/* In [0, 1). */
static inline double sd_random_unit(sd_random *random) {
    return (double)(int64_t)(sd_random_bits(random) >> 11) * 0x1p-53;
}

/* Mean 0, deviation 1. */
static inline double sd_random_normal(sd_random *random) {
    double radius = sqrt(-2 * log(1 - sd_random_unit(random)));
    return radius * cos(2 * M_PI * sd_random_unit(random));
}
