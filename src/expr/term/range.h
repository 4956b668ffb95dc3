/* expr/term/range.h: interval arithmetic. The commonest operations are inline. */
#pragma once
#include "expr/term.h"

/* Each returns false, with SD_ANY_RANGE, if the range passes 64 bits. */
SD_INLINE bool sd_range_fit(__int128 low, __int128 high, sd_range *result) {
    bool fits = low >= INT64_MIN && high <= INT64_MAX;
    *result = fits ? (sd_range){(int64_t)low, (int64_t)high} : SD_ANY_RANGE;
    return fits;
}

SD_INLINE bool sd_range_fit_corners(__int128 p, __int128 q, __int128 r, __int128 s,
                                    sd_range *result) {
    return sd_range_fit(SD_MIN(SD_MIN(p, q), SD_MIN(r, s)), SD_MAX(SD_MAX(p, q), SD_MAX(r, s)),
                        result);
}

static inline sd_range sd_truth_range(bool always, bool never) {
    return (sd_range){always, !never};
}

bool sd_range_of_rare(sd_op op, sd_range a, sd_range b, sd_range *result);

/* Bounds the result of an operation. Returns false, with SD_ANY_RANGE, if an integer may overflow.
 */
SD_INLINE bool sd_range_of(sd_op op, sd_range a, sd_range b, sd_range *result) {
    typedef __int128 wide;
    bool apart = a.high < b.low || b.high < a.low, same = a.low == b.high && a.high == b.low;
    switch (op) {
    case SD_OP_ADD: return sd_range_fit((wide)a.low + b.low, (wide)a.high + b.high, result);
    case SD_OP_SUB: return sd_range_fit((wide)a.low - b.high, (wide)a.high - b.low, result);
    case SD_OP_MUL:
        return sd_range_fit_corners((wide)a.low * b.low, (wide)a.low * b.high, (wide)a.high * b.low,
                                    (wide)a.high * b.high, result);
    case SD_OP_EQ: *result = sd_truth_range(same, apart); return true;
    case SD_OP_NE: *result = sd_truth_range(apart, same); return true;
    case SD_OP_LT: *result = sd_truth_range(a.high < b.low, a.low >= b.high); return true;
    case SD_OP_LE: *result = sd_truth_range(a.high <= b.low, a.low > b.high); return true;
    case SD_OP_NOT:
    case SD_OP_AND:
    case SD_OP_OR: return sd_range_fit(0, 1, result);
    default: return sd_range_of_rare(op, a, b, result);
    }
}
