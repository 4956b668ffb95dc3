/* model/csp/model.h: a constraint model with every `for`, constant and definition worked out.
 *
 * It is a DAG of scalar nodes, each after its operands, and it never changes. The first nodes are
 * the variables, in the order declared (arrays by rows). Equal expressions share one node, and
 * every node but a variable serves some constraint or the cost. Booleans are 0 and 1; symbols are
 * integers.
 *
 * Every node is a total function. Where the source can fail (a zero divisor, an index out of
 * range), the node gives a harmless value, and a hard constraint of the same origin rules the case
 * out, unless a short circuit would have skipped it. */
#pragma once
#include "core/state_table.h"

/* Every integer is smaller than this in magnitude, and so is each partial sum of a linear node. So
 * the sum or difference of any two nodes fits 64 bits. */
#define SD_CSP_HUGE (INT64_C(1) << 62)

typedef union sd_csp_value {
    int64_t integer;
    double real;
} sd_csp_value;

/* The integers from `min` to `max`, or only some of them. Never empty. */
typedef struct sd_csp_domain {
    sd_csp_value min, max; /* of a real variable, reals, which may be infinite */
    const int64_t *values; /* ascending; NULL if there are no holes */
    uint64_t size;         /* 0 for a real variable */
} sd_csp_domain;

/* Constants in any number of dimensions, the last index varying fastest. Nodes may share one. */
typedef struct sd_csp_table {
    uint32_t dimensions;
    const uint32_t *extents;
    const sd_csp_value *cells;
} sd_csp_table;

/* Below, a, b and c are the first operands. Any operand may be a constant, and may be repeated,
 * unless it says otherwise. Operands of arithmetic are real exactly if the node is. */
typedef enum sd_csp_op {
    SD_CSP_VARIABLE, /* its number is the node's */
    SD_CSP_CONSTANT, /* `min` is its value */

    /* Integers only: `offset` plus each operand times its weight. The operands ascend, and none is
     * a constant or linear itself. No weight is 0. */
    SD_CSP_LINEAR,
    SD_CSP_PRODUCT,  /* a * b */
    SD_CSP_QUOTIENT, /* a // b, rounded down; 0 if b is 0 */
    SD_CSP_MODULO,   /* a % b, with the sign of b; 0 if b is 0 */
    SD_CSP_POWER,    /* a ** b; on integers b is never negative */
    SD_CSP_ABS,
    SD_CSP_MIN, /* of two or more */
    SD_CSP_MAX,
    SD_CSP_IF,      /* b if a else c, for a boolean a */
    SD_CSP_LOOKUP,  /* `table`[a][b]...; the indices' bounds lie within the table */
    SD_CSP_ELEMENT, /* operand 1 + a; the bounds of a lie within the other operands */

    /* Booleans. Both sides of a comparison are integers, or both reals. */
    SD_CSP_EQUAL,
    SD_CSP_NOT_EQUAL,
    SD_CSP_LESS,
    SD_CSP_LESS_EQUAL,
    SD_CSP_MEMBER, /* the integer a is in `set` */
    SD_CSP_NOT,    /* the operands of these three are booleans */
    SD_CSP_AND,    /* of two or more */
    SD_CSP_OR,

    /* Globals: booleans over integers, which may occur wherever a boolean may. */
    SD_CSP_ALL_DIFFERENT,
    SD_CSP_TABLE, /* the operands are a row of `table`, whose rows ascend and are distinct */
    /* n starts, then n durations, which are never negative. A task of no duration is ignored. */
    SD_CSP_NO_OVERLAP,
    /* n starts, n durations, n demands, then the capacity; only starts can be negative. */
    SD_CSP_CUMULATIVE,
    SD_CSP_CIRCUIT, /* each operand is the next place on one tour of all; false if out of range */

    /* Reals. A result that is not finite is 0, and SD_CSP_DEFINED tells when that happens. */
    SD_CSP_TO_REAL, /* of an integer */
    SD_CSP_SUM,     /* of two or more, added from the left */
    SD_CSP_DIVIDE,
    SD_CSP_ROUND_TO, /* a, to b decimal places */
    SD_CSP_SQRT,
    SD_CSP_EXP,
    SD_CSP_LOG,
    SD_CSP_SIN,
    SD_CSP_COS,
    /* A boolean: whether the real operation `checked` has a finite result on these operands. */
    SD_CSP_DEFINED,
    /* Integers, of a real; held within the node's bounds. */
    SD_CSP_FLOOR,
    SD_CSP_ROUND, /* halves go to the even neighbour */
} sd_csp_op;

/* Stands for `weight * operand + offset`. */
typedef struct sd_csp_view {
    int32_t weight, offset;
} sd_csp_view;

typedef struct sd_csp_node {
    uint8_t op; /* an sd_csp_op */
    bool is_real;
    bool compares_reals; /* a comparison whose operands are real */
    uint32_t count;
    const uint32_t *operands;
    /* Hold under every assignment within the model's domains. A boolean is any integer node whose
     * bounds lie within 0 and 1. */
    sd_csp_value min, max;
    int64_t offset;
    union {
        const int64_t *weights;
        const sd_csp_table *table;
        const sd_csp_domain *set;
        sd_csp_op checked;
        /* Of an all_different: one for each operand. NULL but in a model made by views.h. */
        const sd_csp_view *views;
    };
} sd_csp_node;

/* A boolean node that must be 1. A conjunction is split into one constraint for each part. */
typedef struct sd_csp_constraint {
    uint32_t node;
    /* Numbers the entry of `constraints` and the bindings that it came from (source.h); ascending.
     */
    uint32_t origin;
} sd_csp_constraint;

typedef struct sd_csp_model {
    uint32_t variable_count, node_count, constraint_count;
    const sd_csp_domain *domains; /* of each variable */
    const sd_csp_node *nodes;
    const sd_csp_constraint *constraints;

    /* The node to minimise, or SD_NO_ID. It is the objective (negated for `maximize`) plus the
     * penalty of each broken soft constraint, so solvers need know nothing of those. */
    uint32_t cost;
    /* The objective is the cost divided by this: 1 or -1, times a factor if the objective is real
     * and grounding made integers of it. */
    double cost_scale;
    /* A variable or the cost is real: for local search only. Other models may still have real
     * nodes, as in `sqrt(x) < 2.5`. */
    bool is_continuous;

    /* For names. The source is NULL in a model built by hand. */
    const struct sd_csp_source *source;
    const uint32_t *originals; /* in a part: each variable's number in the whole model; else NULL */
} sd_csp_model;

static inline bool sd_csp_is_global(sd_csp_op op) {
    return op >= SD_CSP_ALL_DIFFERENT && op <= SD_CSP_CIRCUIT;
}

/* What an all_different with these `views` makes of a value of one of its operands. */
static inline int64_t sd_csp_viewed(const sd_csp_view *views, uint32_t operand, int64_t value) {
    return views ? views[operand].weight * value + views[operand].offset : value;
}

static inline sd_csp_domain sd_csp_range(int64_t min, int64_t max) {
    return (sd_csp_domain){{min}, {max}, NULL, (uint64_t)(max - min) + 1};
}

/* The value of this rank, counted from 0. */
static inline int64_t sd_csp_domain_at(const sd_csp_domain *domain, uint64_t rank) {
    return domain->values ? domain->values[rank] : domain->min.integer + (int64_t)rank;
}

/* How many values are below `value`. */
static inline uint64_t sd_csp_domain_rank(const sd_csp_domain *domain, int64_t value) {
    if (value <= domain->min.integer) return 0;
    if (value > domain->max.integer) return domain->size;
    if (!domain->values) return (uint64_t)(value - domain->min.integer);
    uint64_t low = 0, high = domain->size;
    while (low < high) {
        uint64_t middle = (low + high) / 2;
        if (domain->values[middle] < value) low = middle + 1;
        else high = middle;
    }
    return low;
}

static inline bool sd_csp_domain_has(const sd_csp_domain *domain, int64_t value) {
    if (value < domain->min.integer || value > domain->max.integer) return false;
    return !domain->values || domain->values[sd_csp_domain_rank(domain, value)] == value;
}

/* The same for a domain of either kind. */
static inline bool sd_csp_domain_holds(const sd_csp_domain *domain, sd_csp_value value) {
    if (domain->size > 0) return sd_csp_domain_has(domain, value.integer);
    return value.real >= domain->min.real && value.real <= domain->max.real;
}
