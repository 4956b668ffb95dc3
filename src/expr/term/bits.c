#include "expr/term/bits.h"

static bool is_one_bit(uint64_t mask) { return mask != 0 && (mask & (mask - 1)) == 0; }

bool sd_term_is_field(const sd_terms *terms, sd_term term, sd_field_bits *field) {
    int64_t mask, shift = 0;
    if (!sd_term_splits(terms, term, SD_OP_BIT_AND, &field->word, &mask)) return false;
    sd_term_splits(terms, field->word, SD_OP_SHIFT_RIGHT, &field->word, &shift);
    field->shift = (unsigned)shift & 63;
    field->mask = (uint64_t)mask & UINT64_MAX >> field->shift;
    return sd_term_at(terms, field->word)->op == SD_OP_CELL;
}

static sd_mask_test negated(sd_mask_test test) {
    if (is_one_bit(test.mask)) test.value ^= test.mask;
    else test.is_negated = !test.is_negated;
    return test;
}

bool sd_term_is_mask_test(const sd_terms *terms, sd_term term, sd_mask_test *test) {
    const sd_term_node *node = sd_term_at(terms, term);
    bool is_negated = node->op == SD_OP_NOT || node->op == SD_OP_NE;
    bool compares = node->op == SD_OP_EQ || node->op == SD_OP_NE;
    sd_field_bits field;
    if (compares && !sd_term_is_constant(terms, node->b)) return false;
    if (!sd_term_is_field(terms, compares || is_negated ? node->a : term, &field)) return false;
    uint64_t value = compares ? (uint64_t)sd_term_at(terms, node->b)->low : 1;
    if ((value & ~field.mask) || (!compares && field.mask != 1)) return false;
    *test = (sd_mask_test){field.word, field.mask << field.shift, value << field.shift, false};
    if (is_negated) *test = negated(*test);
    return true;
}

sd_term sd_term_mask_test(sd_terms *terms, sd_mask_test test) {
    sd_term masked = sd_term_with(terms, SD_OP_BIT_AND, test.word, (int64_t)test.mask);
    return sd_term_with(terms, test.is_negated ? SD_OP_NE : SD_OP_EQ, masked, (int64_t)test.value);
}

/* Two tests of one word as one, or SD_NO_TERM. */
static sd_term merge_tests(sd_terms *terms, sd_op op, sd_term a, sd_term b) {
    sd_mask_test x, y;
    if (!sd_term_is_mask_test(terms, a, &x) || !sd_term_is_mask_test(terms, b, &y))
        return SD_NO_TERM;
    bool is_or = op == SD_OP_OR;
    if (is_or) x = negated(x), y = negated(y);
    if (x.word != y.word || x.is_negated || y.is_negated) return SD_NO_TERM;
    if ((x.value ^ y.value) & x.mask & y.mask) return is_or ? SD_TRUE : SD_FALSE;
    return sd_term_mask_test(terms,
                             (sd_mask_test){x.word, x.mask | y.mask, x.value | y.value, is_or});
}

/* Whether a term counts some bits of a word, which it then gives unshifted. */
static bool counts_bits(const sd_terms *terms, sd_term term, sd_field_bits *bits) {
    const sd_term_node *node = sd_term_at(terms, term);
    bool is_count = node->op == SD_OP_COUNT_BITS;
    if (!sd_term_is_field(terms, is_count ? node->a : term, bits)) return false;
    if (!is_count && bits->mask != 1) return false;
    bits->mask <<= bits->shift;
    return true;
}

static sd_term merge_counts(sd_terms *terms, sd_term a, sd_term b) {
    sd_field_bits x, y;
    if (!counts_bits(terms, a, &x) || !counts_bits(terms, b, &y) || x.word != y.word ||
        (x.mask & y.mask))
        return SD_NO_TERM;
    uint64_t mask = x.mask | y.mask;
    sd_term bits = sd_term_with(terms, SD_OP_BIT_AND, x.word, (int64_t)mask);
    return sd_term_narrow(terms, sd_term_op(terms, SD_OP_COUNT_BITS, bits, 0),
                          (sd_range){0, __builtin_popcountll(mask)});
}

/* Merges `b` with `a`, or with the last link of the chain that `a` is. */
static sd_term merge(sd_terms *terms, sd_op op, sd_term a, sd_term b) {
    sd_term_node left = sd_term_get(terms, a);
    sd_term last = left.op == op ? left.b : a;
    sd_term merged =
        op == SD_OP_ADD ? merge_counts(terms, last, b) : merge_tests(terms, op, last, b);
    return merged != SD_NO_TERM && left.op == op ? sd_term_op(terms, op, left.a, merged) : merged;
}

/* With m = ceil(2^s / d) and 2^s at least d times the dividend's bound, x * m >> s is x // d
 * (Granlund and Montgomery, 1994). A dividend that may be negative is first raised. */
static sd_term divide_by_constant(sd_terms *terms, sd_op op, sd_term a, sd_term b) {
    sd_range dividend = sd_term_range(terms, a), result;
    int64_t divisor = sd_term_at(terms, b)->low;
    if (!sd_term_is_constant(terms, b) || divisor < 2) return SD_NO_TERM;
    if (op == SD_OP_MOD && is_one_bit((uint64_t)divisor))
        return sd_term_with(terms, SD_OP_BIT_AND, a, divisor - 1);
    if (is_one_bit((uint64_t)divisor) && dividend.low >= 0)
        return sd_term_with(terms, SD_OP_SHIFT_RIGHT, a, __builtin_ctzll((uint64_t)divisor));
    const int64_t limit = INT64_C(1) << 28;
    if (dividend.low < -limit || dividend.high > limit || divisor > limit) return SD_NO_TERM;
    int64_t lift = dividend.low < 0 ? -sd_floor_divide(dividend.low, divisor) : 0;
    int64_t bound = (dividend.high + lift * divisor + 1) * divisor;
    int shift = 64 - __builtin_clzll((uint64_t)bound);
    sd_term quotient = sd_term_with(terms, SD_OP_ADD, a, lift * divisor);
    quotient = sd_term_with(terms, SD_OP_MUL, quotient, ((INT64_C(1) << shift) - 1) / divisor + 1);
    quotient = sd_term_with(terms, SD_OP_SHIFT_RIGHT, quotient, shift);
    quotient = sd_term_with(terms, SD_OP_SUB, quotient, lift);
    if (op == SD_OP_DIV) return quotient;
    sd_range_of(op, dividend, (sd_range){divisor, divisor}, &result);
    sd_term whole = sd_term_op(terms, SD_OP_MUL, quotient, b);
    return sd_term_narrow(terms, sd_term_op(terms, SD_OP_SUB, a, whole), result);
}

sd_term sd_simplify_bits(sd_terms *terms, sd_op op, sd_term a, sd_term b) {
    sd_term_node right = sd_term_get(terms, b);
    bool has_constant = right.op == SD_OP_CONSTANT;
    sd_term inner;
    int64_t mask;
    sd_field_bits field;
    switch (op) {
    case SD_OP_ADD:
    case SD_OP_AND:
    case SD_OP_OR: return merge(terms, op, a, b);
    case SD_OP_LE: /* of a field and its least value */
        if (b == SD_FALSE && sd_term_is_field(terms, a, &field) && (int64_t)field.mask > 0)
            return sd_term_op(terms, SD_OP_EQ, a, b);
        if (a == SD_TRUE && sd_term_is_field(terms, b, &field) && (int64_t)field.mask > 0)
            return sd_term_with(terms, SD_OP_NE, b, 0);
        return SD_NO_TERM;
    case SD_OP_DIV:
    case SD_OP_MOD: return divide_by_constant(terms, op, a, b);
    case SD_OP_POW:
        return has_constant && right.low == 2 ? sd_term_op(terms, SD_OP_MUL, a, a) : SD_NO_TERM;
    case SD_OP_IS_FINITE:
        inner = sd_term_op(terms, SD_OP_REAL_ABS, a, 0);
        return sd_term_op(terms, SD_OP_REAL_LT, inner, sd_term_real(terms, INFINITY));
    case SD_OP_BIT_AND:
        if (has_constant && sd_term_splits(terms, a, op, &inner, &mask))
            return sd_term_with(terms, op, inner, mask & right.low);
        return has_constant && right.low == -1 ? a : SD_NO_TERM;
    case SD_OP_BIT_OR:
    case SD_OP_BIT_XOR: return b == SD_FALSE ? a : SD_NO_TERM;
    case SD_OP_SHIFT_LEFT:
    case SD_OP_SHIFT_RIGHT: return a == SD_FALSE || b == SD_FALSE ? a : SD_NO_TERM;
    default: return SD_NO_TERM;
    }
}
