/* expr/term.h: ground expressions: scalar operations on cells, with no names, lists or loops.
 *
 * Terms form a graph in which equal terms are one term, and operands are numbered below their
 * users. Each is total (op.h), so any order of evaluation is right; an index out of range reads
 * item 0. Making a term folds constants, applies identities and works out its range. In the forms
 * that result, a constant operand of ADD, MUL, MIN, MAX, EQ and NE is `b`; a constant is added
 * last; `-x` is `x * -1`; and NOT is never applied to an integer comparison. A long sum, minimum or
 * conjunction is a chain through `a`: walk it with a loop, not by recursion. */
#pragma once
#include "core/memory.h"
#include "expr/op.h"

typedef uint32_t sd_term;

/* The constants 0 and 1. */
#define SD_FALSE ((sd_term)0)
#define SD_TRUE ((sd_term)1)

typedef struct sd_range {
    int64_t low, high; /* inclusive */
} sd_range;

#define SD_ANY_RANGE ((sd_range){INT64_MIN, INT64_MAX})

static inline sd_range sd_real_range(double low, double high) {
    return (sd_range){sd_bits_of_real(low), sd_bits_of_real(high)};
}

/* A real whose range is infinite may also be NaN. */
#define SD_ANY_REAL sd_real_range(-INFINITY, INFINITY)

typedef struct sd_term_node {
    uint8_t op; /* an sd_op */
    bool is_real;
    uint32_t a, b, c;
    int64_t low, high; /* hold in every state. A real's are the bits of doubles */
} sd_term_node;

typedef struct sd_first_users {
    sd_term terms[3];
} sd_first_users;

/* When memory runs out the run stops, `failed` is set and each new term is SD_FALSE, so callers
 * need not check each one. */
typedef struct sd_terms {
    sd_run *run;
    bool failed;
    bool for_machine; /* cells are words of packed fields, and machine operations may be used */
    SD_VEC(sd_term_node) nodes;
    SD_VEC(int64_t) numbers; /* of tables */
    SD_VEC(sd_term) lists;   /* of elements and custom terms */
    sd_first_users *users;   /* one for each node; with `slots`, it finds equal terms */
    uint64_t *slots;
    uint32_t mask, hashed;
} sd_terms;

/* A run of `numbers`, which many terms may index. */
typedef struct sd_lookup {
    uint32_t first, count;
    bool is_real;
    sd_range range;
} sd_lookup;

sd_status sd_terms_init(sd_run *run, sd_terms *terms);
/* Forgets all but the first `count` terms, and gives their numbers to new ones. Lookups stay. */
sd_status sd_terms_truncate(sd_terms *terms, sd_term count);

/* Valid until the next term is made. */
static inline const sd_term_node *sd_term_at(const sd_terms *terms, sd_term term) {
    return &terms->nodes.items[term];
}

static inline sd_range sd_term_range(const sd_terms *terms, sd_term term) {
    return (sd_range){sd_term_at(terms, term)->low, sd_term_at(terms, term)->high};
}

static inline bool sd_term_is_constant(const sd_terms *terms, sd_term term) {
    return sd_term_at(terms, term)->op == SD_OP_CONSTANT;
}

sd_term sd_term_int(sd_terms *terms, int64_t value);
sd_term sd_term_real(sd_terms *terms, double value);
/* An operation before SD_OP_CONSTANT. A unary one ignores `b`. */
sd_term sd_term_op(sd_terms *terms, sd_op op, sd_term a, sd_term b);
sd_term sd_term_if(sd_terms *terms, sd_term test, sd_term then, sd_term otherwise);
sd_term sd_term_known_cell(sd_terms *terms, uint32_t cell, sd_range range, bool is_real);
/* Cell `first + index`, where `index` is below `count`. */
sd_term sd_term_cell(sd_terms *terms, uint32_t first, uint32_t count, sd_term index, sd_range range,
                     bool is_real);
/* Each copies its `count` items, which must be 1 or more and must not point into `terms`. */
sd_lookup sd_lookup_make(sd_terms *terms, const int64_t *numbers, uint32_t count, bool is_real);
sd_term sd_term_table(sd_terms *terms, sd_lookup table, sd_term index);
sd_term sd_term_element(sd_terms *terms, const sd_term *items, uint32_t count, sd_term index);
/* A truth value that only the host can compute. `count` may be 0. */
sd_term sd_term_custom(sd_terms *terms, uint32_t tag, const sd_term *items, uint32_t count);

/* An operation whose second operand is an integer constant. */
static inline sd_term sd_term_with(sd_terms *terms, sd_op op, sd_term a, int64_t b) {
    return sd_term_op(terms, op, a, sd_term_int(terms, b));
}

static inline sd_term sd_term_not(sd_terms *terms, sd_term a) {
    return sd_term_op(terms, SD_OP_NOT, a, 0);
}

/* The terms that a term reads, for walks that treat all operations alike. */
static inline uint32_t sd_term_operand_count(const sd_term_node *node) {
    switch (node->op) {
    case SD_OP_CONSTANT:
    case SD_OP_CELL: return 0;
    case SD_OP_CELL_AT:
    case SD_OP_TABLE: return 1;
    case SD_OP_ELEMENT: return 1 + node->c;
    case SD_OP_IF: return 3;
    case SD_OP_CUSTOM: return node->c;
    default: return sd_op_is_unary(node->op) ? 1 : 2;
    }
}

static inline sd_term sd_term_operand(const sd_terms *terms, const sd_term_node *node,
                                      uint32_t index) {
    if (node->op == SD_OP_CUSTOM) return terms->lists.items[node->b + index];
    if (index == 0) return node->a;
    if (node->op == SD_OP_ELEMENT) return terms->lists.items[node->b + index - 1];
    return index == 1 ? node->b : node->c;
}

/* The value of a term that is not custom, from `values` of its operands, indexed by term. */
int64_t sd_term_compute(const sd_terms *terms, sd_term term, const int64_t *values,
                        const int64_t *cells);

/* A magnitude that a real reaches whenever it is finite and not 0; or 0, if none is known. */
sd_status sd_term_least_size(const sd_terms *terms, sd_term real, double *least);

/* The least range that holds both. */
sd_range sd_range_join(sd_range a, sd_range b, bool is_real);
