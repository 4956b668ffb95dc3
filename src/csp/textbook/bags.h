/* csp/textbook/bags.h: a problem laid out for dynamic programming along an ordering.
 *
 * Each variable that is not conditioned is owned by one bag, which also sees its separator. A bag's
 * message tells, for each assignment of the separator, the least cost and the number of ways to
 * assign what lies at and below the bag. Variables are assigned along lists of levels. */
#pragma once
#include "csp/structure.h"
#include "csp/textbook/slice.h"

typedef struct sd_csp_arcs {
    sd_csp_arc arc;
    const struct sd_csp_arcs *next;
} sd_csp_arcs;

/* A walk over a bag keeps track of where it is in some dense messages: the bag's own, and those of
 * its last level's first two children. */
enum { SD_OWN_ENTRY, SD_CHILD_ENTRIES, SD_TRACKED_ENTRIES = SD_CHILD_ENTRIES + 2 };

typedef struct sd_csp_level {
    uint32_t variable;
    bool only_filters;           /* it is in a separator: its costs are another bag's */
    const sd_csp_arcs *arcs;     /* whose factors can be evaluated once it has a value */
    struct sd_csp_bag *children; /* whose separators are whole once it has a value */
    uint32_t strides[SD_TRACKED_ENTRIES];

    uint32_t entries[SD_TRACKED_ENTRIES]; /* as far as here */
    uint32_t next_word;                   /* of its ranks */
    uint64_t untried;                     /* the ranks that are allowed in the word before that */
    int64_t cost;                         /* of the assignment as far as here */
} sd_csp_level;

typedef struct sd_csp_bag {
    uint32_t shared, count; /* of `levels`: the separator's come first */
    sd_csp_level *levels;
    struct sd_csp_bag *sibling;
    size_t space;          /* the combinations of the separator if the message is dense; else 0 */
    sd_state_table keys;   /* otherwise these number the entries */
    SD_VEC(int64_t) costs; /* of each entry; SD_CSP_BROKEN if there is no way */
    bool has_gaps;         /* an entry may be SD_CSP_BROKEN */
    SD_VEC(sd_count) ways; /* when counting */

    /* Under a cutset, a message is sent again only when it may differ. */
    struct sd_csp_bag *parent; /* if it shares one variable */
    uint32_t reach;            /* it depends only on the first so many conditioned variables */
    uint64_t *all_ranks;       /* if it outlasts its parent's: the shared ranks that it covers */
    bool is_fresh;
} sd_csp_bag;

/* What a variable's own factors, and bags that share only it, make of each of its ranks. Those that
 * they allow are the variable's `present`. */
typedef struct sd_csp_marginal {
    const sd_csp_arcs *arcs; /* in whose factors any other variable is conditioned */
    int64_t *costs;          /* when optimising */
    sd_count *ways;          /* when counting */
    int64_t *added;          /* when optimising: what each rank of its level's word adds in all */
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
