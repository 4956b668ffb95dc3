/* mdp/loops.h: the loops of an undiscounted MDP, found and folded away.
 *
 * A loop (an end component) that pays nothing gives the Bellman equation many solutions. Within it
 * play moves about at no cost, so its states can be merged into one that has all their other
 * choices, and if no step of the loop pays, one more: to rest there. In what remains every endless
 * policy loses without bound, and the equation has one solution (Bertsekas and Tsitsiklis 1991).
 *
 * A loop whose gains and losses cancel, to within rounding, is merged as well. The values of its
 * states then differ by fixed offsets. */
#pragma once
#include "mdp/bellman.h"

typedef struct sd_free_loops {
    sd_sparse merged; /* the model itself if it has no such loops; the rest is then NULL */
    uint32_t *group;  /* by state: its state in `merged` */
    double *offset;   /* by state: its value less its group's; NULL if all are 0 */
    double largest_offset;
    bool hides_loss; /* some move within a group loses a little, so `merged` may be worth more */
    bool *is_inner;  /* by choice: a move within a group, which `merged` lacks */
    uint32_t *rest;  /* by state: a choice of a loop in which no step pays, or SD_NO_ID */
} sd_free_loops;

/* Returns SD_INVALID if some value is not finite, with a state on the loop in `*culprit`.
 * Without `may_rest`, play has to end. */
sd_status sd_free_loops_merge(sd_run *run, const sd_bellman *problem, bool may_rest,
                              sd_free_loops *loops, uint32_t *culprit);

/* Merges instead the states that are joined by choices that pay nothing, and that enter only states
 * whose `values` are within `tie` of their own. The merged values are at least the true ones. */
sd_status sd_free_loops_merge_plateaus(sd_run *run, const sd_bellman *problem, const double *values,
                                       double tie, sd_free_loops *plateaus);

/* Values of the merged model to values of the `states` states of the original, and back. */
void sd_free_loops_lift(const sd_free_loops *loops, uint32_t states, const double *merged,
                        double *values);
void sd_free_loops_project(const sd_free_loops *loops, uint32_t states, const double *values,
                           double *merged);
