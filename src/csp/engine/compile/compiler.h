/* csp/engine/compile/compiler.h: what the parts of the compiler share.
 *
 * Nodes are compiled on demand, from the constraints down, and each at most once. A boolean gets
 * only the implications that its uses need. Failures are those of kernel/build.h: after one, these
 * functions return something harmless. */
#pragma once
#include "csp/engine/compile/program.h"
#include "csp/engine/propagators/propagators.h"

#define SD_MANY (SD_NO_ID - 1)

typedef struct sd_node_form {
    /* Its open variables, ascending; SD_NO_ID pads. SD_MANY twice if they are over two. */
    uint32_t scope[2];
    sd_view view;
    sd_literal literal;
    uint32_t visit;
    bool has_view, has_literal;
    bool implies[2]; /* whether the literal's falsity implies the node's, and likewise its truth */
    bool is_simple;  /* only sums, comparisons and logic lie beneath it */
    bool is_numeric; /* it is added to or ordered against something that varies */
    bool is_inlined; /* into its first user; more would let shared logic grow exponentially */
    bool is_posted;  /* as a constraint */
    bool is_total;   /* a sum whose view other sums use, in place of its terms */
    uint32_t tests;  /* how many constants it is told apart from */
} sd_node_form;

typedef struct sd_compiler {
    sd_csp_program *program;
    sd_kernel *kernel;
    const sd_csp_problem *problem;
    const sd_csp_node *nodes;
    const sd_engine_options *options;
    sd_node_form *compiled;     /* by node */
    sd_evaluation evaluation;   /* its values always hold those of the nodes with no scope */
    int64_t tabulation_left[2]; /* evaluations, for nodes of one variable and of two */

    SD_VEC(sd_term) terms; /* stacks, for the sums and clauses under way */
    SD_VEC(sd_literal) literals;
    SD_VEC(uint32_t) steps; /* the nodes to evaluate for the table under way */
    uint32_t visit;
    sd_state_table memo; /* see sd_compile_recall */
    SD_VEC(sd_flag) remembered;
    SD_VEC(uint32_t) clique; /* the most variables known to differ pairwise */
    SD_VEC(uint32_t) totals; /* the nodes with `is_total` */
} sd_compiler;

/* A constant plus the terms on the stack from `first` on. The functions that take one pop it. */
typedef struct sd_sum {
    size_t first;
    sd_wide constant;
} sd_sum;

/* How a sum compares with 0. */
typedef enum sd_view_relation { SD_AT_MOST, SD_EQUALS, SD_DIFFERS } sd_view_relation;

static inline bool is_constant(const sd_compiler *compiler, uint32_t node) {
    return compiler->compiled[node].scope[0] == SD_NO_ID;
}

/* The one open variable that a node depends on, or SD_NO_ID. */
static inline uint32_t sole_variable(const sd_compiler *compiler, uint32_t node) {
    const uint32_t *scope = compiler->compiled[node].scope;
    return scope[1] == SD_NO_ID ? scope[0] : SD_NO_ID;
}

/* Whether a node is a statement, rather than a number that may happen to be 0 or 1. */
static inline bool is_logical(const sd_csp_node *node) {
    return node->op >= SD_CSP_EQUAL && node->op <= SD_CSP_CIRCUIT;
}

/* Whether a node is anything but a sum of several terms. */
static inline bool is_single(const sd_compiler *compiler, uint32_t node) {
    return compiler->nodes[node].op != SD_CSP_LINEAR || compiler->nodes[node].count == 1;
}

/* Call before recursing. */
static inline bool may_go_on(sd_compiler *compiler) {
    sd_run *run = compiler->kernel->run;
    return sd_check_stack(run) == SD_OK && sd_tick(run, 2) == SD_OK &&
           !compiler->kernel->is_infeasible;
}

/* values.c: literals about views. */

enum { SD_FEW_VALUES = 128, SD_MOST_VALUES = 4096 };

/* Whether a view has a domain, or has at most `limit` values to make one of. */
bool sd_compile_is_listable(const sd_compiler *compiler, sd_view view, int64_t limit);
/* Gives the view a domain. Returns false on a failure. */
bool sd_compile_choice(sd_compiler *compiler, sd_view view, sd_choice *choice);
sd_literal sd_compile_equals(sd_compiler *compiler, sd_view view, sd_wide value);
/* A flag that is raised exactly if the literal holds. */
sd_flag sd_compile_flag(sd_compiler *compiler, sd_literal literal);
/* If `guard`, the view lies in the set; or, unless `is_member`, outside it. */
void sd_compile_membership(sd_compiler *compiler, sd_flag guard, sd_view view,
                           const sd_csp_domain *set, bool is_member);
/* Sets `*flag` to the flag kept under a key. Returns true if it had to be made. */
enum { SD_MEMO_WORDS = 3 };
bool sd_compile_recall(sd_compiler *compiler, const uint64_t key[SD_MEMO_WORDS], sd_flag *flag);

/* sums.c: linear expressions. */

static inline sd_sum begin_sum(const sd_compiler *compiler) {
    return (sd_sum){compiler->terms.count};
}

void sd_sum_add_view(sd_compiler *compiler, sd_sum *sum, int64_t weight, sd_view view);
/* `sign` is 1 or -1. */
void sd_sum_add_node(sd_compiler *compiler, sd_sum *sum, int64_t sign, uint32_t node);
/* The same for the terms of a linear node, which need not be one of the model's. */
void sd_sum_add_linear(sd_compiler *compiler, sd_sum *sum, int64_t sign, const sd_csp_node *node);
void sd_sum_negate(sd_compiler *compiler, sd_sum *sum);
/* Merges the terms in place, without popping, and returns how many are left. */
size_t sd_sum_merge(sd_compiler *compiler, sd_sum *sum);
/* A view of a sum that lies within `min` and `max`. Unless `is_exact`, it may be larger. */
sd_view sd_sum_view(sd_compiler *compiler, sd_sum sum, int64_t min, int64_t max, bool is_exact);
void sd_sum_post(sd_compiler *compiler, sd_flag guard, sd_sum sum, sd_view_relation relation);
/* Posts SD_EQUALS as two inequalities, however small the variables. */
void sd_sum_post_bounds(sd_compiler *compiler, sd_flag guard, sd_sum sum);
/* The literal that says so, for a merged sum of at most one term. */
sd_literal sd_sum_literal(sd_compiler *compiler, sd_sum sum, sd_view_relation relation);
/* If `guard`, the views stand in the relation. */
void sd_compile_relation(sd_compiler *compiler, sd_flag guard, sd_view left,
                         sd_view_relation relation, sd_view right);

/* integers.c */

sd_view sd_compile_view(sd_compiler *compiler, uint32_t node);
/* The views of a node's operands, or NULL. */
sd_view *sd_compile_operands(sd_compiler *compiler, const sd_csp_node *node);
/* If `guard`, result == node, by evaluation. */
void sd_compile_formula(sd_compiler *compiler, sd_flag guard, uint32_t node, sd_view result);

/* booleans.c */

/* If `guard`, the node's truth is `truth`. */
void sd_compile_post(sd_compiler *compiler, sd_flag guard, uint32_t node, bool truth);
/* A literal that holds exactly if the node does. */
sd_literal sd_compile_literal(sd_compiler *compiler, uint32_t node);
/* Whether the node compares two integers. */
bool sd_compile_is_comparison(const sd_compiler *compiler, uint32_t node);
/* Turns `sum`, the left side less the right, into what the comparison (or its negation) says. */
sd_view_relation sd_compile_orient(sd_compiler *compiler, sd_sum *sum, sd_csp_op op, bool truth);
/* Pushes that sum. */
sd_view_relation sd_compile_comparison(sd_compiler *compiler, uint32_t node, bool truth,
                                       sd_sum *sum);

/* tabulate.c: nodes that depend on one or two small variables, by trying every value. */

/* Whether the node's variables are few and small enough. */
bool sd_tabulate_fits(sd_compiler *compiler, uint32_t node);
/* The value of a node that fits, by the ranks of its variables (`domains`), or NULL. */
int64_t *sd_tabulate(sd_compiler *compiler, uint32_t node, sd_domain *domains[2]);
/* A view that equals cells[rank]. */
sd_view sd_tabulate_view(sd_compiler *compiler, sd_domain *domain, const int64_t *cells);
/* For a boolean node that fits. */
void sd_tabulate_post(sd_compiler *compiler, sd_flag guard, uint32_t node, bool truth);
/* Posts a constraint that indexes arrays by one variable as one case for each of its values.
 * Returns false if the constraint is not of that form. */
bool sd_tabulate_cases(sd_compiler *compiler, uint32_t node);

/* globals.c and resources.c */

void sd_compile_global(sd_compiler *compiler, uint32_t node);
/* Some of what follows if `guard` implies the global. */
void sd_compile_guarded_global(sd_compiler *compiler, sd_flag guard, uint32_t node);
/* The nodes differ. The array is not kept. */
void sd_compile_all_different(sd_compiler *compiler, const uint32_t *nodes, uint32_t count);
void sd_compile_no_overlap(sd_compiler *compiler, sd_flag guard, const sd_csp_node *node);
void sd_compile_cumulative(sd_compiler *compiler, const sd_csp_node *node);
/* Strengthens the sums that a packing was found in. */
void sd_compile_packing(sd_compiler *compiler, const sd_packing *packing);
/* Posts a constraint of the form `a + p <= b or b + q <= a`. Returns false for any other. */
bool sd_compile_disjunction(sd_compiler *compiler, uint32_t node);

/* totals.c */

/* Finds grids whose rows and columns have bounded sums, and says that both add up to the same. */
void sd_presolve_totals(sd_compiler *compiler);
/* Adds a node, with a weight that all cells of a row or a column share put on its total. */
void sd_sum_add_by_totals(sd_compiler *compiler, sd_sum *sum, uint32_t node);

/* Presolve: givens.c, cliques.c and symmetry.c */

/* Gives domains to variables that lose values to the constants of an `all_different`. */
void sd_presolve_givens(sd_compiler *compiler);
/* Posts cliques of `!=` constraints as `all_different`, and marks those as posted. */
void sd_presolve_differences(sd_compiler *compiler);
/* Finds the resources in the first `count` orderings. */
void sd_presolve_resources(sd_compiler *compiler, size_t count);
/* If the values of some variables are interchangeable, has them first appear in a set order. */
void sd_presolve_symmetry(sd_compiler *compiler);
