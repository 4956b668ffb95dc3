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

/* How many of its `nodes` a test reads. */
static inline uint32_t sd_csp_test_size(const sd_csp_test *test) {
    return test->kind == SD_TEST_APART ? 4 : test->kind == SD_TEST_DIFFER ? 2 : 1;
}

typedef struct sd_csp_factor {
    uint32_t arity, length;
    /* `length` nodes to evaluate in order. The first `arity` are its variables, ascending. */
    uint32_t *scope;
    /* The slices (slice.h) that it keeps of each of two variables, or NULL. */
    const struct sd_csp_slice **slices[2];
    const sd_csp_test *tests;
    bool constrains, has_costs;
    bool is_pairs;      /* it holds only pieces of globals, which bounds say little about */
    bool is_formed;     /* it is settled whether it keeps slices */
    uint32_t first_arc; /* one for each variable, numbered through all factors */
    int64_t work;       /* of one evaluation */
} sd_csp_factor;

/* A factor, seen from one of its variables. */
typedef struct sd_csp_arc {
    sd_csp_factor *factor;
    uint32_t position; /* in its scope */
    uint32_t other;    /* the other variable if there are two, and else SD_NO_ID */
} sd_csp_arc;

static inline sd_csp_arc sd_csp_arc_of(sd_csp_factor *factor, uint32_t position) {
    return (sd_csp_arc){factor, position,
                        factor->arity == 2 ? factor->scope[1 - position] : SD_NO_ID};
}

/* A value's rank is its place in the user's order. A set of ranks is `words` words of bits. */
typedef struct sd_csp_variable {
    uint32_t size, words;
    uint32_t left;     /* how many are present */
    uint32_t rank;     /* of its current value */
    uint64_t *present; /* the ranks that have not been removed */
    bool is_assigned;
    uint32_t degree;
    sd_csp_arc *arcs;
    const int64_t *listed; /* NULL for a range */
    int64_t min;
} sd_csp_variable;

/* The portable build has no instruction for it, and this is quicker than a call. */
static inline uint32_t sd_csp_count_bits(uint64_t word) {
    word -= word >> 1 & UINT64_MAX / 3;
    word = (word & UINT64_MAX / 5) + (word >> 2 & UINT64_MAX / 5);
    return (uint32_t)(((word + (word >> 4)) & UINT64_MAX / 17) * (UINT64_MAX / 255) >> 56);
}

/* Loops over the places of the bits that are set in a word. */
#define SD_EACH_BIT(bit, word)                                                                     \
    for (uint64_t bit##_rest = (word); bit##_rest; bit##_rest &= bit##_rest - 1)                   \
        for (uint32_t bit = (uint32_t)__builtin_ctzll(bit##_rest); bit < 64; bit = 64)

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
    struct sd_csp_slicer *slicer;
} sd_csp_network;

/* With `has_costs`, the terms of the cost join the factors. */
sd_status sd_csp_network_init(sd_run *run, const sd_csp_problem *problem, bool has_costs,
                              sd_csp_network *network);

static inline sd_csp_value sd_csp_value_at(const sd_csp_variable *variable, uint32_t rank) {
    return (sd_csp_value){variable->listed ? variable->listed[rank] : variable->min + rank};
}

static inline void sd_csp_set_rank(sd_csp_network *network, uint32_t variable, uint32_t rank) {
    network->variables[variable].rank = rank;
    network->values[variable] = sd_csp_value_at(&network->variables[variable], rank);
}

/* How many ranks one word of a variable's sets stands for, and all of those. */
static inline uint32_t sd_csp_word_size(const sd_csp_variable *variable, uint32_t word) {
    return SD_MIN(64, variable->size - 64 * word);
}
static inline uint64_t sd_csp_full_word(const sd_csp_variable *variable, uint32_t word) {
    return UINT64_MAX >> (64 - sd_csp_word_size(variable, word));
}

/* The first rank from `rank` on that is present, or else the variable's size. */
static inline uint32_t sd_csp_next_present(const sd_csp_variable *variable, uint32_t rank) {
    for (uint32_t word = rank / 64, skipped = rank % 64; word < variable->words;
         word++, skipped = 0) {
        uint64_t rest = variable->present[word] >> skipped << skipped;
        if (rest) return 64 * word + (uint32_t)__builtin_ctzll(rest);
    }
    return variable->size;
}

/* How many of a factor's variables are not assigned. */
static inline uint32_t sd_csp_count_open(const sd_csp_network *network,
                                         const sd_csp_factor *factor) {
    uint32_t open = 0;
    for (uint32_t i = 0; i < factor->arity; i++)
        open += !network->variables[factor->scope[i]].is_assigned;
    network->run->fuel -= factor->arity / 4;
    return open;
}

static inline bool sd_csp_are_apart(int64_t a, int64_t b, int64_t a_length, int64_t b_length) {
    return a_length == 0 || b_length == 0 || a + a_length <= b || b + b_length <= a;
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

void sd_csp_write_step(const sd_csp_network *network, const char *event, uint32_t variable);
/* Traces `assign` or `undo`, with the variable's current value. */
static inline void sd_csp_trace_step(const sd_csp_network *network, const char *event,
                                     uint32_t variable) {
    if (network->run->trace) sd_csp_write_step(network, event, variable);
}
/* Begins a `revise` of `variable` against `others`, which may include it. Returns NULL if there is
 * no trace. Then add the ranks that are removed, a word at a time, and end it. */
sd_writer *sd_csp_trace_arc(const sd_csp_network *network, uint32_t variable,
                            const uint32_t *others, uint32_t count);
void sd_csp_trace_removed(const sd_csp_network *network, sd_writer *step, uint32_t variable,
                          uint32_t word, uint64_t ranks);
void sd_csp_end_arc(const sd_csp_network *network, sd_writer *step);
/* Traces and reports the current values as a solution. */
sd_status sd_csp_report_values(const sd_csp_network *network, sd_csp_answer *answer, int64_t cost);
