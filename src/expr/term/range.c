/* Interval arithmetic. Rounding is monotonic, so the bounds of reals need no slack. */
#include "expr/term/range.h"

typedef __int128 wide;

static wide magnitude(sd_range a) { return SD_MAX(-(wide)a.low, (wide)a.high); }

static bool quotient_range(sd_range a, sd_range b, sd_range *result) {
    if (a.low == INT64_MIN && b.low <= -1 && b.high >= -1)
        return sd_range_fit(0, magnitude(a), result);
    if (b.low > 0 || b.high < 0)
        return sd_range_fit_corners(sd_floor_divide(a.low, b.low), sd_floor_divide(a.low, b.high),
                                    sd_floor_divide(a.high, b.low), sd_floor_divide(a.high, b.high),
                                    result);
    if (b.low == 0) return sd_range_fit(SD_MIN(a.low, 0), SD_MAX(a.high, 0), result);
    return sd_range_fit(-magnitude(a), magnitude(a), result);
}

static bool remainder_range(sd_range a, sd_range b, sd_range *result) {
    int64_t high = b.high > 0 ? b.high - 1 : 0;
    return sd_range_fit(b.low < 0 ? b.low + 1 : 0, a.low >= 0 ? SD_MIN(high, a.high) : high,
                        result);
}

static bool power_range(sd_range a, sd_range b, sd_range *result) {
    if (a.low == INT64_MIN) return sd_range_fit(0, magnitude(a), result);
    sd_checked most = sd_power(SD_MAX((int64_t)magnitude(a), 1), b.high);
    if (most.overflows) return sd_range_fit(0, (wide)INT64_MAX + 1, result);
    bool is_even = b.low == b.high && b.low % 2 == 0;
    return sd_range_fit(a.low >= 0 || is_even ? a.low > 0 : -most.value, most.value, result);
}

/* The least number of the form 2^n - 1 that is at least `value`. */
static int64_t all_ones(int64_t value) {
    return value ? (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)value)) : 0;
}

static sd_range machine_range(sd_op op, sd_range a, sd_range b) {
    sd_range result = SD_ANY_RANGE;
    bool is_shift = b.low >= 0 && b.high < 64;
    switch (op) {
    case SD_OP_BIT_AND:
        if (a.low >= 0) result = (sd_range){0, a.high};
        if (b.low >= 0) result = (sd_range){0, SD_MIN(result.high, b.high)};
        return result;
    case SD_OP_BIT_OR:
    case SD_OP_BIT_XOR:
        return a.low >= 0 && b.low >= 0 ? (sd_range){0, all_ones(a.high | b.high)} : result;
    case SD_OP_SHIFT_LEFT:
        if (is_shift && a.low >= 0)
            sd_range_fit((wide)a.low << b.low, (wide)a.high << b.high, &result);
        return result;
    case SD_OP_SHIFT_RIGHT:
        if (is_shift && a.low >= 0) return (sd_range){a.low >> b.high, a.high >> b.low};
        if (is_shift && b.low > 0) return (sd_range){0, (int64_t)(UINT64_MAX >> b.low)};
        return a.low >= 0 ? (sd_range){0, a.high} : result;
    case SD_OP_COUNT_BITS: return (sd_range){0, 64};
    default: return (sd_range){0, 1};
    }
}

typedef struct interval {
    double low, high;
} interval;

static interval interval_of(sd_range range) {
    return (interval){sd_real_of_bits(range.low), sd_real_of_bits(range.high)};
}

static bool is_finite(interval x) { return isfinite(x.low) && isfinite(x.high); }

static interval corners(double p, double q, double r, double s) {
    return (interval){fmin(fmin(p, q), fmin(r, s)), fmax(fmax(p, q), fmax(r, s))};
}

static const interval ANY = {-INFINITY, INFINITY};

static interval quotient_interval(interval x, interval y) {
    if (y.low <= 0 && y.high >= 0) return ANY;
    return corners(x.low / y.low, x.low / y.high, x.high / y.low, x.high / y.high);
}

static interval power_interval(interval x, interval y) {
    bool is_whole = y.low == y.high && y.low == floor(y.low);
    if (x.low < 0 && !is_whole) return ANY;
    double least = fmax(0, fmax(x.low, -x.high)), most = fmax(-x.low, x.high);
    interval size =
        corners(pow(least, y.low), pow(least, y.high), pow(most, y.low), pow(most, y.high));
    size.high = size.high * 1.001 + 1e-300;
    return (interval){x.low < 0 ? -size.high : 0, size.high};
}

/* For finite operands. The library's functions are only nearly monotonic, hence the margins. */
static interval real_interval(sd_op op, interval x, interval y) {
    switch (op) {
    case SD_OP_REAL_ADD: return (interval){x.low + y.low, x.high + y.high};
    case SD_OP_REAL_SUB: return (interval){x.low - y.high, x.high - y.low};
    case SD_OP_REAL_MUL:
        return corners(x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high);
    case SD_OP_REAL_DIV: return quotient_interval(x, y);
    case SD_OP_REAL_FLOOR_DIV:
        x = quotient_interval(x, y);
        return (interval){x.low - fabs(x.low) * 1e-9 - 2, x.high + fabs(x.high) * 1e-9 + 2};
    case SD_OP_REAL_POW: return power_interval(x, y);
    case SD_OP_REAL_MIN: return (interval){fmin(x.low, y.low), fmin(x.high, y.high)};
    case SD_OP_REAL_MAX: return (interval){fmax(x.low, y.low), fmax(x.high, y.high)};
    case SD_OP_REAL_MOD:
        return y.low > 0 || y.high < 0 ? (interval){fmin(y.low, 0), fmax(y.high, 0)} : ANY;
    case SD_OP_REAL_ABS: return (interval){fmax(0, fmax(x.low, -x.high)), fmax(-x.low, x.high)};
    case SD_OP_FLOOR: return (interval){floor(x.low), floor(x.high)};
    case SD_OP_CEIL: return (interval){ceil(x.low), ceil(x.high)};
    case SD_OP_ROUND:
    case SD_OP_ROUND_TO: return (interval){floor(x.low), ceil(x.high)};
    case SD_OP_SQRT: return (interval){sqrt(x.low), sqrt(x.high)};
    case SD_OP_EXP: return (interval){0, exp(x.high) * 1.001 + 1e-300};
    case SD_OP_LOG: return (interval){log(x.low) - 1e-9, log(x.high) + 1e-9};
    case SD_OP_SIN:
    case SD_OP_COS: return (interval){-1, 1};
    default: return ANY;
    }
}

static sd_range real_range(sd_op op, sd_range a, sd_range b) {
    if (op == SD_OP_TO_REAL) return sd_real_range((double)a.low, (double)a.high);
    interval x = interval_of(a), y = interval_of(b);
    bool reads_y = !sd_op_is_unary(op) && op != SD_OP_ROUND_TO;
    if (!is_finite(x) || (reads_y && !is_finite(y))) return SD_ANY_REAL;
    interval result = real_interval(op, x, y);
    return is_finite(result) ? sd_real_range(result.low, result.high) : SD_ANY_REAL;
}

static sd_range measured_range(sd_op op, interval x, interval y) {
    if (op == SD_OP_TRUNCATE) {
        bool fits = x.low > -0x1p63 && x.high < 0x1p63;
        return fits ? (sd_range){(int64_t)x.low, (int64_t)x.high} : SD_ANY_RANGE;
    }
    if (op == SD_OP_IS_FINITE) return sd_truth_range(is_finite(x), false);
    if (!is_finite(x) || !is_finite(y)) return (sd_range){0, 1};
    if (op == SD_OP_REAL_EQ) return sd_truth_range(false, x.high < y.low || y.high < x.low);
    if (op == SD_OP_REAL_LT) return sd_truth_range(x.high < y.low, x.low >= y.high);
    return sd_truth_range(x.high <= y.low, x.low > y.high);
}

sd_range sd_range_join(sd_range a, sd_range b, bool is_real) {
    if (!is_real) return (sd_range){SD_MIN(a.low, b.low), SD_MAX(a.high, b.high)};
    interval x = interval_of(a), y = interval_of(b);
    if (!is_finite(x) || !is_finite(y)) return SD_ANY_REAL;
    return sd_real_range(fmin(x.low, y.low), fmax(x.high, y.high));
}

bool sd_range_of_rare(sd_op op, sd_range a, sd_range b, sd_range *result) {
    switch (op) {
    case SD_OP_DIV: return quotient_range(a, b, result);
    case SD_OP_MOD: return remainder_range(a, b, result);
    case SD_OP_POW: return power_range(a, b, result);
    case SD_OP_MIN: return sd_range_fit(SD_MIN(a.low, b.low), SD_MIN(a.high, b.high), result);
    case SD_OP_MAX: return sd_range_fit(SD_MAX(a.low, b.low), SD_MAX(a.high, b.high), result);
    case SD_OP_ABS:
        return sd_range_fit(a.low > 0 ? a.low : SD_MAX(-(wide)a.high, 0), magnitude(a), result);
    default: break;
    }
    if (op <= SD_OP_TRUNCATE) *result = measured_range(op, interval_of(a), interval_of(b));
    else if (sd_op_gives_real(op)) *result = real_range(op, a, b);
    else *result = machine_range(op, a, b);
    return true;
}
