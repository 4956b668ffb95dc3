/* search/nearness.h: a distance, which must not be negative, with its bits inverted. Nearer is
 * greater, so whole-number instructions can choose the nearer without a branch; and zeroed memory
 * is farther than anything, and reads as NaN, so that a table needs no filling. */
#pragma once
#include <stdint.h>
#include <string.h>

typedef uint64_t sd_nearness;

static inline sd_nearness sd_nearness_of(double distance) {
    uint64_t bits;
    memcpy(&bits, &distance, sizeof bits);
    return ~bits;
}

static inline double sd_distance_of(sd_nearness nearness) {
    double distance;
    memcpy(&distance, &(uint64_t){~nearness}, sizeof distance);
    return distance;
}
