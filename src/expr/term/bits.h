/* expr/term/bits.h: terms over packed words. Tests of several fields become one test of a mask,
 * sums of flags become a count of bits, and division by a constant becomes a product. */
#pragma once
#include "expr/term/store.h"

/* Some bits of a word: `word >> shift & mask`. */
typedef struct sd_field_bits {
    sd_term word;
    unsigned shift;
    uint64_t mask;
} sd_field_bits;

/* `word & mask == value`, or its negation. */
typedef struct sd_mask_test {
    sd_term word;
    uint64_t mask, value;
    bool is_negated;
} sd_mask_test;

bool sd_term_is_field(const sd_terms *terms, sd_term term, sd_field_bits *field);
/* A test of one bit is never negated. */
bool sd_term_is_mask_test(const sd_terms *terms, sd_term term, sd_mask_test *test);
sd_term sd_term_mask_test(sd_terms *terms, sd_mask_test test);

/* Shifts left, or by a negative distance right. */
static inline sd_term sd_term_shift(sd_terms *terms, sd_term word, int distance) {
    return sd_term_with(terms, distance < 0 ? SD_OP_SHIFT_RIGHT : SD_OP_SHIFT_LEFT, word,
                        distance < 0 ? -distance : distance);
}

/* A cheaper form of an operation, or SD_NO_TERM. */
sd_term sd_simplify_bits(sd_terms *terms, sd_op op, sd_term a, sd_term b);
