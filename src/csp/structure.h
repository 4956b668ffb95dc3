/* csp/structure.h: what the shape of the constraint graph (graph.h) allows. The best cutset and
 * the least width are NP-hard to find, so these are greedy: valid, and not always the smallest. */
#pragma once
#include "csp/graph.h"

/* The variables in an order to assign them. The first `conditioned` are the fixed ones and any
 * cutset. Of the other variables before it, each later one depends only on its separator. */
typedef struct sd_csp_ordering {
    uint32_t *order;
    uint32_t fixed, conditioned;
    sd_csp_ids *separators; /* by variable */
    uint32_t width;         /* the size of the largest separator */
    double work;            /* the combinations of each variable and its separator, summed */
    bool is_forest;         /* made as one: separators are single parents */
} sd_csp_ordering;

/* Sets `loop` to two variables on a cycle, or its first to SD_NO_ID if the graph is a forest. */
sd_status sd_csp_find_loop(sd_run *run, const sd_csp_problem *problem, uint32_t loop[2]);

/* Roots each tree of a forest at its first variable. */
sd_status sd_csp_order_forest(sd_run *run, const sd_csp_problem *problem,
                              sd_csp_ordering *ordering);
/* The same for what is left by a cycle cutset from which no variable can be spared. */
sd_status sd_csp_order_by_cutset(sd_run *run, const sd_csp_problem *problem,
                                 sd_csp_ordering *ordering);

/* The better of two ways to eliminate variables: the one that adds the fewest edges first, or
 * breadth first, which suits grids and timelines. Gives up, leaving `work` infinite, once it is
 * sure to pass `most_work`. */
sd_status sd_csp_order_by_elimination(sd_run *run, const sd_csp_problem *problem, double most_work,
                                      sd_csp_ordering *ordering);
