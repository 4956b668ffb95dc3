/* csp/textbook/bags.h: a problem laid out for dynamic programming along an ordering.
 *
 * Each variable that is not conditioned is owned by one bag, which also sees its separator. A bag's
 * message tells, for each assignment of the separator, the least cost and the number of ways to
 * assign what lies at and below the bag. Variables are assigned along lists of levels. */
#pragma once
#include "csp/structure.h"
#include "csp/textbook/network.h"

typedef struct sd_csp_factors {
    const sd_csp_factor *factor;
    const struct sd_csp_factors *next;
} sd_csp_factors;

typedef struct sd_csp_level {
    uint32_t variable;
    const sd_csp_factors *factors; /* that can be evaluated once it has a value */
    bool only_filters;             /* it is in a separator: its costs are another bag's */
    struct sd_csp_bag *children;   /* whose separators are whole once it has a value */
    uint32_t next;                 /* the rank to try next */
    int64_t cost;                  /* of the assignment as far as here */
} sd_csp_level;

typedef struct sd_csp_outcome {
    int64_t cost; /* SD_CSP_BROKEN if there is no way */
    sd_count ways;
} sd_csp_outcome;

typedef struct sd_csp_bag {
    uint32_t shared, count; /* of `levels`: the separator's come first */
    sd_csp_level *levels;
    struct sd_csp_bag *sibling;
    size_t space;        /* the combinations of the separator if the message is dense; else 0 */
    sd_state_table keys; /* otherwise these number the outcomes */
    SD_VEC(sd_csp_outcome) message;
    const sd_csp_outcome *current; /* the outcome last looked up */
} sd_csp_bag;

/* What a variable's own factors, and bags that share only it, make of each of its values. */
typedef struct sd_csp_marginal {
    const sd_csp_factors *factors; /* in which any other variable is conditioned */
    sd_csp_outcome *outcomes;      /* by rank */
} sd_csp_marginal;

typedef struct sd_csp_layout {
    sd_csp_network network;
    const sd_csp_ordering *ordering;
    sd_csp_level *conditioned;
    sd_csp_marginal *marginals; /* by variable */
    sd_csp_bag *bags;           /* parents first */
    uint32_t bag_count;
} sd_csp_layout;

sd_status sd_csp_layout_init(sd_run *run, const sd_csp_problem *problem,
                             const sd_csp_ordering *ordering, sd_csp_layout *layout);
