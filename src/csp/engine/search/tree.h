/* csp/engine/search/tree.h: the loop that every strategy shares: decide, propagate, and on a
 * conflict either learn a clause and jump back, or take the last decision's other branch.
 *
 * The two mix. An other branch is entered as a literal without a reason, and the search never jumps
 * back over one: that is how it enumerates while learning, and keeps no clause for each solution
 * (Gebser, Kaufmann, Neumann and Schaub, LPNMR 2007). */
#pragma once
#include "csp/engine/kernel/analysis.h"
#include "csp/engine/kernel/clauses.h"
#include "csp/engine/search/order.h"

typedef enum sd_tree_result { SD_SOLVED, SD_EXHAUSTED, SD_PAUSED, SD_HALTED } sd_tree_result;

/* Of a search that looks only just above the bound: up to what cost, and how far above next. */
typedef struct sd_aim {
    int64_t aim, reach;
} sd_aim;

typedef struct sd_tree {
    sd_csp_program program;
    sd_order order;
    sd_analysis analysis;
    struct sd_relaxation *relaxation; /* may be NULL; else it has a say in decisions */
    struct sd_beliefs *beliefs;       /* likewise */
    const sd_csp_model *model;

    bool learns;
    bool has_failed; /* a conflict waits to be dealt with */
    bool pauses_at_root;
    bool is_local;   /* what holds at `base` is taken for granted, so clauses hold only under it */
    uint32_t base;   /* the search stays within what holds at this level */
    uint32_t floor;  /* the deepest level that holds another branch, or else `base` */
    int64_t ceiling; /* of the cost */

    /* For a squad (squad.h): nogoods if it `shares`, and learned clauses of up to so much glue. */
    bool shares;
    uint32_t shared_glue;
    sd_clause_list outbox;

    uint64_t conflicts;
    double glue, depth; /* moving averages, of learned clauses and the levels of their conflicts */
    sd_csp_stats stats;
} sd_tree;

/* Goes on until every variable is fixed, none can be, or the counts reach the limits. */
sd_tree_result sd_tree_search(sd_tree *tree, uint64_t work_limit, uint64_t conflict_limit);
/* Propagates, dealing with conflicts: SD_PAUSED at a fixed point, else as above. */
sd_tree_result sd_tree_settle(sd_tree *tree);

/* Opens a level with a literal that is open. */
void sd_tree_decide(sd_tree *tree, sd_literal decision);
void sd_tree_backtrack(sd_tree *tree, uint32_t level);
/* Makes a literal true at this level, as one that holds wherever the search may go. */
void sd_tree_require(sd_tree *tree, sd_literal fact);
/* After SD_EXHAUSTED, takes the other branch at `base`, so that a restart notes this as done. */
void sd_tree_close_base(sd_tree *tree);
/* The cost up to which to look next: further above the bound each time that it has been passed, and
 * SD_CSP_HUGE once that is most of the way. */
int64_t sd_tree_next_aim(const sd_tree *tree, sd_aim *climb);
/* After SD_SOLVED, moves on to where the model's variables differ. Returns false if nowhere. */
bool sd_tree_pass_solution(sd_tree *tree);
/* Goes back to level 0. Clauses keep the search out of the branches that it has finished
 * (Lecoutre, Saïs, Tabary and Vidal, "Nogood recording from restarts", IJCAI 2007). */
void sd_tree_restart(sd_tree *tree);
