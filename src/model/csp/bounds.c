#include "model/csp/bounds.h"

#include "expr/op.h"

#include <math.h>
#include <stdlib.h>

#define OF(i) (bounds[node->operands[i]])

typedef __int128 wide;

typedef struct span {
    wide min, max;
} span;

typedef struct real_span {
    double min, max;
} real_span;

static const span ANY = {-SD_CSP_HUGE, SD_CSP_HUGE}, NONE = {SD_CSP_HUGE, -SD_CSP_HUGE};
static const real_span ANY_REAL = {-INFINITY, INFINITY};

static span span_of(sd_csp_interval x) { return (span){x.min.integer, x.max.integer}; }
static real_span real_span_of(sd_csp_interval x) { return (real_span){x.min.real, x.max.real}; }
static span with(span s, wide value) { return (span){SD_MIN(s.min, value), SD_MAX(s.max, value)}; }
static span truth(bool must, bool may) { return (span){must, may}; }

static span absolute(span a) {
    return (span){SD_MAX(0, SD_MAX(a.min, -a.max)), SD_MAX(-a.min, a.max)};
}

static span linear(const sd_csp_node *node, const sd_csp_interval *bounds) {
    int64_t min = node->offset, max = min;
    for (uint32_t i = 0; i < node->count; i++) {
        int64_t weight = node->weights[i];
        min += weight * (weight > 0 ? OF(i).min : OF(i).max).integer;
        max += weight * (weight > 0 ? OF(i).max : OF(i).min).integer;
    }
    return (span){min, max};
}

static span product(span a, span b) {
    span result = {a.min * b.min, a.min * b.min};
    return with(with(with(result, a.min * b.max), a.max * b.min), a.max * b.max);
}

/* The extremes lie at the ends of the divisor's range, or next to 0. */
static span quotient(span a, span b) {
    const wide divisors[] = {b.min, b.max, -1, 0, 1};
    span result = NONE;
    for (size_t i = 0; i < SD_COUNT(divisors); i++) {
        int64_t divisor = (int64_t)divisors[i];
        if (divisor < b.min || divisor > b.max) continue;
        result = with(result, sd_floor_divide((int64_t)a.min, divisor));
        result = with(result, sd_floor_divide((int64_t)a.max, divisor));
    }
    return result;
}

static span modulo(span a, span b) {
    span turns = quotient(a, b);
    if (b.min == b.max && b.min != 0 && turns.min == turns.max)
        return (span){a.min - turns.min * b.min, a.max - turns.min * b.min};
    span result = {SD_MIN(b.min + 1, 0), SD_MAX(b.max - 1, 0)};
    if (a.min >= 0) result.max = SD_MIN(result.max, a.max);
    return result;
}

/* Of a base that is not negative; at most SD_CSP_HUGE. */
static wide capped_power(wide base, wide exponent) {
    if (base <= 1) return exponent == 0 ? 1 : base;
    wide result = 1;
    for (; exponent > 0 && result < SD_CSP_HUGE; exponent--) result *= base;
    return SD_MIN(result, SD_CSP_HUGE);
}

static span power(span a, span b) {
    span size = absolute(a);
    wide max = SD_MAX(capped_power(size.max, b.min), capped_power(size.max, b.max));
    if (a.min < 0 && (b.min < b.max || b.min % 2)) return (span){-capped_power(-a.min, b.max), max};
    return (span){SD_MIN(capped_power(size.min, b.min), capped_power(size.min, b.max)), max};
}

static span extreme(const sd_csp_node *node, const sd_csp_interval *bounds, bool is_least) {
    span result = span_of(OF(0));
    for (uint32_t i = 1; i < node->count; i++) {
        span next = span_of(OF(i));
        if ((next.min < result.min) == is_least) result.min = next.min;
        if ((next.max < result.max) == is_least) result.max = next.max;
    }
    return result;
}

static span compare(const sd_csp_node *node, const sd_csp_interval *bounds) {
    return span_of(sd_csp_bounds_of_comparison(node->op, node->compares_reals, OF(0), OF(1)));
}

static span member(const sd_csp_domain *set, span a) {
    uint64_t inside =
        sd_csp_domain_rank(set, (int64_t)a.max + 1) - sd_csp_domain_rank(set, (int64_t)a.min);
    return truth(inside == a.max - a.min + 1, inside > 0);
}

static wide to_integer(sd_csp_op op, double real) {
    real = op == SD_CSP_FLOOR ? floor(real) : nearbyint(real);
    return (int64_t)fmax(fmin(real, 0x1p62), -0x1p62);
}

static real_span corners(real_span a, real_span b, bool divides) {
    const double left[] = {a.min, a.max}, right[] = {b.min, b.max};
    real_span result = {INFINITY, -INFINITY};
    for (int i = 0; i < 4; i++) {
        double value = divides ? left[i / 2] / right[i % 2] : left[i / 2] * right[i % 2];
        if (isnan(value) && divides) return ANY_REAL;
        if (isnan(value)) value = 0; /* of zero and an open end */
        result = (real_span){fmin(result.min, value), fmax(result.max, value)};
    }
    return result;
}

/* The C library's functions are only nearly monotonic. */
static real_span loosen(double min, double max) {
    return (real_span){min - fabs(min) * 0x1p-48, max + fabs(max) * 0x1p-48};
}

static real_span real_absolute(real_span a) {
    return (real_span){fmax(0, fmax(a.min, -a.max)), fmax(-a.min, a.max)};
}

static real_span real_power(real_span a, real_span b) {
    bool is_whole = b.min == b.max && b.min == floor(b.min);
    bool may_be_negative = a.min < 0 && !(is_whole && fmod(b.min, 2) == 0);
    real_span size = real_absolute(a), result = {INFINITY, -INFINITY};
    for (int i = 0; i < 4; i++) {
        double value = pow(i / 2 ? size.min : size.max, i % 2 ? b.min : b.max);
        result = (real_span){fmin(result.min, value), fmax(result.max, value)};
    }
    return loosen(may_be_negative ? -result.max : result.min, result.max);
}

static real_span real_fold(sd_csp_op op, const sd_csp_node *node, const sd_csp_interval *bounds) {
    real_span result = real_span_of(OF(0));
    for (uint32_t i = 1; i < node->count; i++) {
        real_span next = real_span_of(OF(i));
        if (op == SD_CSP_SUM) result = (real_span){result.min + next.min, result.max + next.max};
        else if (op == SD_CSP_MIN)
            result = (real_span){fmin(result.min, next.min), fmin(result.max, next.max)};
        else result = (real_span){fmax(result.min, next.min), fmax(result.max, next.max)};
    }
    return result;
}

/* The range of the results that are finite, though an end may be infinite or NaN. */
static real_span real_range(sd_csp_op op, const sd_csp_node *node, const sd_csp_interval *bounds) {
    if (op == SD_CSP_TO_REAL)
        return (real_span){(double)OF(0).min.integer, (double)OF(0).max.integer};
    real_span a = real_span_of(OF(0)), b = node->count > 1 ? real_span_of(OF(1)) : a;
    bool may_be_zero = b.min <= 0 && b.max >= 0;
    switch (op) {
    case SD_CSP_PRODUCT: return corners(a, b, false);
    case SD_CSP_DIVIDE: return may_be_zero ? ANY_REAL : corners(a, b, true);
    case SD_CSP_QUOTIENT:
        a = may_be_zero ? ANY_REAL : corners(a, b, true);
        return loosen(a.min - 2, a.max + 2);
    case SD_CSP_MODULO: return (real_span){fmin(b.min, 0), fmax(b.max, 0)};
    case SD_CSP_POWER: return real_power(a, b);
    case SD_CSP_ABS: return real_absolute(a);
    case SD_CSP_ROUND_TO: return (real_span){floor(a.min), ceil(a.max)};
    case SD_CSP_SQRT: return (real_span){sqrt(fmax(a.min, 0)), sqrt(fmax(a.max, 0))};
    case SD_CSP_EXP: return loosen(exp(a.min), exp(a.max));
    case SD_CSP_LOG: return loosen(log(a.min), log(a.max));
    case SD_CSP_SIN:
    case SD_CSP_COS: return (real_span){-1, 1};
    default: return real_fold(op, node, bounds);
    }
}

static bool is_surely_defined(const sd_csp_node *node, const sd_csp_interval *bounds) {
    real_span a = real_span_of(OF(0)), b = node->count > 1 ? real_span_of(OF(1)) : a;
    if (node->checked == SD_CSP_SQRT) return a.min >= 0;
    if (node->checked == SD_CSP_MODULO) return b.min > 0 || b.max < 0;
    if (node->checked == SD_CSP_POWER && a.min < 0 && (b.min < b.max || b.min != floor(b.min)))
        return false;
    real_span range = real_range(node->checked, node, bounds);
    return isfinite(range.min) && isfinite(range.max);
}

static span integer_range(const sd_csp_node *node, const sd_csp_interval *bounds) {
    if (sd_csp_is_global(node->op)) return ANY;
    span a = span_of(OF(0)), b = node->count > 1 ? span_of(OF(1)) : a;
    switch ((sd_csp_op)node->op) {
    case SD_CSP_LINEAR: return linear(node, bounds);
    case SD_CSP_PRODUCT:
        if (node->operands[0] == node->operands[1]) a = b = absolute(a);
        return product(a, b);
    case SD_CSP_QUOTIENT: return quotient(a, b);
    case SD_CSP_MODULO: return modulo(a, b);
    case SD_CSP_POWER: return power(a, b);
    case SD_CSP_ABS: return absolute(a);
    case SD_CSP_MIN:
    case SD_CSP_AND: return extreme(node, bounds, true);
    case SD_CSP_MAX:
    case SD_CSP_OR: return extreme(node, bounds, false);
    case SD_CSP_MEMBER: return member(node->set, a);
    case SD_CSP_NOT: return (span){1 - a.max, 1 - a.min};
    case SD_CSP_DEFINED: return truth(is_surely_defined(node, bounds), true);
    case SD_CSP_FLOOR:
    case SD_CSP_ROUND:
        return (span){to_integer(node->op, OF(0).min.real), to_integer(node->op, OF(0).max.real)};
    default: return compare(node, bounds);
    }
}

static sd_csp_interval hull(sd_csp_interval a, sd_csp_interval b, bool is_real) {
    if (is_real ? b.min.real < a.min.real : b.min.integer < a.min.integer) a.min = b.min;
    if (is_real ? b.max.real > a.max.real : b.max.integer > a.max.integer) a.max = b.max;
    return a;
}

/* The hull of the operands from `first` to `last`. */
static sd_csp_interval choice(const sd_csp_node *node, const sd_csp_interval *bounds, int64_t first,
                              int64_t last) {
    sd_csp_interval result = OF(first);
    for (int64_t i = first + 1; i <= last; i++) result = hull(result, OF(i), node->is_real);
    return result;
}

static sd_csp_interval lookup(const sd_csp_node *node, const sd_csp_interval *bounds) {
    size_t cell = 0;
    for (uint32_t i = 0; i < node->count; i++) {
        if (OF(i).min.integer < OF(i).max.integer) return (sd_csp_interval){node->min, node->max};
        cell = cell * node->table->extents[i] + (size_t)OF(i).min.integer;
    }
    return (sd_csp_interval){node->table->cells[cell], node->table->cells[cell]};
}

static sd_csp_interval unclamped(const sd_csp_node *node, const sd_csp_interval *bounds) {
    switch (node->op) {
    case SD_CSP_CONSTANT: return (sd_csp_interval){node->min, node->max};
    case SD_CSP_IF: return choice(node, bounds, 2 - OF(0).max.integer, 2 - OF(0).min.integer);
    case SD_CSP_ELEMENT: return choice(node, bounds, 1 + OF(0).min.integer, 1 + OF(0).max.integer);
    case SD_CSP_LOOKUP: return lookup(node, bounds);
    default: break;
    }
    if (!node->is_real) {
        span range = integer_range(node, bounds);
        return (sd_csp_interval){{(int64_t)SD_MAX(ANY.min, SD_MIN(range.min, ANY.max))},
                                 {(int64_t)SD_MAX(ANY.min, SD_MIN(range.max, ANY.max))}};
    }
    real_span range = real_range(node->op, node, bounds);
    if (isnan(range.min)) range.min = -INFINITY;
    if (isnan(range.max)) range.max = INFINITY;
    if (!isfinite(range.min) || !isfinite(range.max))
        range = (real_span){fmin(range.min, 0), fmax(range.max, 0)};
    return (sd_csp_interval){{.real = range.min}, {.real = range.max}};
}

static sd_csp_value clamp(const sd_csp_node *node, sd_csp_value x) {
    if (node->is_real) x.real = fmax(node->min.real, fmin(x.real, node->max.real));
    else x.integer = SD_MAX(node->min.integer, SD_MIN(x.integer, node->max.integer));
    return x;
}

sd_csp_interval sd_csp_bounds(const sd_csp_node *node, const sd_csp_interval *bounds) {
    sd_csp_interval range = unclamped(node, bounds);
    return (sd_csp_interval){clamp(node, range.min), clamp(node, range.max)};
}
