/* csp/textbook/network.h: a problem as the textbook sees it: variables with lists of values, and
 * one constraint (a factor) for each set of variables. all_different and no_overlap are taken apart
 * into pairs, and so is the all_different within a circuit. */
#pragma once
#include "csp/answer.h"
#include "model/csp/bounds.h"
#include "model/csp/part.h"

/* The cost of what breaks a constraint. */
#define SD_CSP_BROKEN SD_CSP_HUGE

typedef struct sd_csp_test {
    enum { SD_TEST_HOLDS, SD_TEST_DIFFER, SD_TEST_APART, SD_TEST_COSTS } kind;
    uint32_t nodes[4]; /* of APART: two starts, then their durations */
    int64_t weight;    /* of COSTS */
    const struct sd_csp_test *next;
} sd_csp_test;

typedef struct sd_csp_factor {
    uint32_t arity, length;
    /* `length` nodes to evaluate in order. The first `arity` are its variables, ascending. */
    uint32_t *scope;
    const sd_csp_test *tests;
    bool constrains; /* it is more than a cost */
    bool is_pairs;   /* it holds only pieces of globals, which bounds say little about */
    uint32_t unassigned;
    uint32_t first_arc; /* one for each variable, numbered through all factors */
    int64_t work;       /* of one evaluation */
} sd_csp_factor;

typedef struct sd_csp_variable {
    uint32_t size, left;
    const int64_t *listed; /* NULL for a range */
    int64_t min;
    bool *is_removed; /* by rank in the user's order */
    bool is_assigned;
    uint32_t degree;
    sd_csp_factor **factors;
} sd_csp_variable;

typedef struct sd_csp_network {
    sd_run *run;
    const sd_csp_problem *problem;
    const sd_csp_model *model;
    sd_csp_variable *variables;
    SD_VEC(sd_csp_factor) factors;
    size_t arc_count;
    int64_t constant_cost; /* of the factor of no variables, if there is one */
    sd_csp_value *values;  /* by node */
    sd_csp_interval *bounds;
    int64_t *scratch;
    sd_csp_walk walk;
    sd_csp_value *relaxed_values; /* room for a copy of one global */
    uint32_t *relaxed_operands;
} sd_csp_network;

/* With `has_costs`, the terms of the cost join the factors. */
sd_status sd_csp_network_init(sd_run *run, const sd_csp_problem *problem, bool has_costs,
                              sd_csp_network *network);

static inline sd_csp_value sd_csp_value_at(const sd_csp_variable *variable, uint32_t rank) {
    return (sd_csp_value){variable->listed ? variable->listed[rank] : variable->min + rank};
}

/* The factor's cost, or SD_CSP_BROKEN, for the `values` of its variables. */
int64_t sd_csp_factor_cost(sd_csp_network *network, const sd_csp_factor *factor);

static inline bool sd_csp_factor_holds(sd_csp_network *network, const sd_csp_factor *factor) {
    return sd_csp_factor_cost(network, factor) != SD_CSP_BROKEN;
}

/* Sets the `bounds` of the factor's variables to their values, or to what their domains have left.
 */
void sd_csp_load_bounds(sd_csp_network *network, const sd_csp_factor *factor);
/* From those, sets the bounds of its other nodes. Returns false if they show it to be broken. */
bool sd_csp_factor_may_hold(sd_csp_network *network, const sd_csp_factor *factor);

/* Traces `assign` or `undo`, with the variable's current value. */
void sd_csp_trace_step(const sd_csp_network *network, const char *event, uint32_t variable);
/* Begins a `revise` of `variable` against `others`, which may include it, as far as the opening of
 * its array `removed`. Returns NULL if there is no trace. */
sd_writer *sd_csp_trace_arc(const sd_csp_network *network, uint32_t variable,
                            const uint32_t *others, uint32_t count);
/* Traces and reports the current values as a solution. */
sd_status sd_csp_report_values(const sd_csp_network *network, sd_csp_answer *answer, int64_t cost);
