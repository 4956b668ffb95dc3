/* csp/engine/search/tree.h: the loop that every strategy shares: decide, propagate, and on a
 * conflict either learn a clause and jump back, or take the last decision's other branch.
 *
 * The two mix. An other branch is entered as a literal without a reason, and the search never jumps
 * back over one: that is how it enumerates while learning, and keeps no clause for each solution
 * (Gebser, Kaufmann, Neumann and Schaub, LPNMR 2007). */
#pragma once
#include "csp/engine/kernel/analysis.h"
#include "csp/engine/search/order.h"

typedef enum sd_outcome { SD_SOLVED, SD_EXHAUSTED, SD_PAUSED, SD_HALTED } sd_outcome;

typedef struct sd_tree {
    sd_program program;
    sd_order order;
    sd_analysis analysis;
    struct sd_relaxation *relaxation; /* may be NULL; else it has a say in decisions */
    struct sd_beliefs *beliefs;       /* likewise */
    const sd_csp_model *model;

    bool learns;
    bool has_failed; /* a conflict waits to be dealt with */
    bool pauses_at_root;
    uint32_t given;  /* the search stays within what holds at this level */
    uint32_t floor;  /* the deepest level that holds another branch, or else `given` */
    int64_t ceiling; /* of the cost */

    uint64_t conflicts;
    double glue, depth; /* moving averages, of learned clauses and the levels of their conflicts */
    sd_csp_stats stats;
} sd_tree;

/* Goes on until every variable is fixed, none can be, or the counts reach the limits. */
sd_outcome sd_tree_search(sd_tree *tree, uint64_t work_limit, uint64_t conflict_limit);
/* Propagates, dealing with conflicts: SD_PAUSED at a fixed point, else as above. */
sd_outcome sd_tree_settle(sd_tree *tree);

/* Opens a level with a literal that is open. */
void sd_tree_decide(sd_tree *tree, sd_literal decision);
void sd_tree_backtrack(sd_tree *tree, uint32_t level);
/* After SD_SOLVED, moves on to where the model's variables differ. Returns false if nowhere. */
bool sd_tree_pass_solution(sd_tree *tree);
/* Goes back to level `given`. Clauses keep the search out of the branches that it has finished
 * (Lecoutre, Saïs, Tabary and Vidal, "Nogood recording from restarts", IJCAI 2007). */
void sd_tree_restart(sd_tree *tree);
