/* core/hash.h: hashes for tables in memory. Not for anything stored or secret. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* A bijection in which each input bit affects every output bit (the SplitMix64 finaliser). */
static inline uint64_t sd_hash_word(uint64_t x) {
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

static inline uint64_t sd_hash_words(const uint64_t *words, size_t count) {
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) hash = sd_hash_word(hash + words[i]);
    return hash;
}

uint64_t sd_hash_bytes(const void *bytes, size_t length);
