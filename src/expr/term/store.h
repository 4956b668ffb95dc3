/* expr/term/store.h: what the parts of the term builder share. */
#pragma once
#include "expr/term/range.h"

/* What a rewrite returns when it does not apply. */
#define SD_NO_TERM UINT32_MAX

/* Finds or adds a node just as it is. */
sd_term sd_term_intern(sd_terms *terms, sd_term_node node);
/* The same for an operation before SD_OP_CONSTANT. */
sd_term sd_term_plain(sd_terms *terms, sd_op op, sd_term a, sd_term b, int64_t low, int64_t high);
/* Records that an integer term keeps to `range` in every state, and returns it. */
sd_term sd_term_narrow(sd_terms *terms, sd_term term, sd_range range);

/* A copy, which outlives the making of more terms. */
static inline sd_term_node sd_term_get(const sd_terms *terms, sd_term term) {
    return terms->nodes.items[term];
}

static inline bool sd_node_is_truth(const sd_term_node *node) {
    return !node->is_real && node->low >= 0 && node->high <= 1;
}

/* Whether `term` is `op` of something and a constant, which it then gives. */
static inline bool sd_term_splits(const sd_terms *terms, sd_term term, sd_op op, sd_term *operand,
                                  int64_t *constant) {
    const sd_term_node *node = sd_term_at(terms, term);
    if (node->op != op || !sd_term_is_constant(terms, node->b)) return false;
    *operand = node->a;
    *constant = sd_term_at(terms, node->b)->low;
    return true;
}
