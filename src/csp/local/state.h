/* csp/local/state.h: a whole assignment, with the value of every node kept up to date.
 * A change costs time in proportion to the nodes that it affects, and can be taken back. */
#pragma once
#include "csp/solver.h"

typedef struct sd_local_edge {
    uint32_t parent;
    /* If the parent only tests whether two integers are equal, the other of them; and else this
     * node's place among the parent's operands. */
    uint32_t operand;
} sd_local_edge;

/* How many operands of an all_different have each value. */
typedef struct sd_local_tally {
    const sd_csp_view *views; /* the node's */
    int64_t least;            /* the value that counts[0] is for */
    size_t size;
    int64_t counts[];
} sd_local_tally;

/* Where in `counts` an operand of this value is counted. */
static inline uint64_t sd_local_tally_place(const sd_local_tally *tally, uint32_t operand,
                                            int64_t value) {
    return (uint64_t)(sd_csp_viewed(tally->views, operand, value) - tally->least);
}

typedef struct sd_local_node {
    uint32_t first_edge; /* its edges end where the next node's begin */
    uint32_t first_test; /* those from here on lead to tests of equality */
    uint32_t level;      /* above all its operands' */
    uint32_t next_queued;
    uint8_t op;
    bool is_queued;
    bool is_required;      /* its gap counts as conflicts */
    bool is_graded;        /* its gap is kept */
    bool is_kept;          /* the moves keep it true, so it is never evaluated */
    int64_t gap;           /* how far it is from true */
    int64_t total;         /* of a linear node: its value to be; of an all_different: the repeats */
    sd_local_tally *tally; /* of an all_different over a small range */
} sd_local_node;

typedef struct sd_local_saved {
    int64_t *place;
    int64_t value;
} sd_local_saved;

typedef struct sd_local_state {
    sd_run *run;
    const sd_csp_problem *problem;
    const sd_csp_model *model; /* the problem's, with its views folded */
    sd_csp_value *values;      /* by node, so the variables first */
    int64_t conflicts;         /* the sum of the required nodes' gaps: 0 for a solution */
    SD_VEC(uint32_t) broken;   /* the required nodes with a gap, as last committed */

    sd_local_node *nodes;
    sd_local_edge *edges;
    uint32_t *queues, queued; /* a list for each level */
    uint32_t *broken_place;
    SD_VEC(sd_local_saved) trail;
    SD_VEC(uint32_t) regraded;
    int64_t *scratch;
} sd_local_state;

/* Allocates the state. Then mark nodes `is_kept`, require the variables that may stray from their
 * domains, and call sd_local_link. */
sd_status sd_local_state_init(sd_run *run, const sd_csp_problem *problem, sd_local_state *state);
static inline void sd_local_require(sd_local_state *state, uint32_t id) {
    state->nodes[id].is_required = state->nodes[id].is_graded = true;
}
sd_status sd_local_link(sd_local_state *state);
/* Works everything out afresh from the variables in `values`. */
sd_status sd_local_load(sd_local_state *state);

/* Set some variables, each once; settle; then commit or undo. */
sd_status sd_local_set(sd_local_state *state, uint32_t variable, sd_csp_value value);
sd_status sd_local_settle(sd_local_state *state);
void sd_local_commit(sd_local_state *state);
static inline void sd_local_undo(sd_local_state *state) {
    const sd_local_saved *first = state->trail.items;
    for (size_t i = state->trail.count; i-- > 0;) *first[i].place = first[i].value;
    state->regraded.count = state->trail.count = 0;
}

/* Whether the model only tells a variable's values apart, so that none is nearer than another. */
static inline bool sd_local_is_nominal(const sd_local_state *state, uint32_t variable) {
    return state->nodes[variable].first_test == state->nodes[variable].first_edge;
}

static inline double sd_local_number(const sd_local_state *state, uint32_t node) {
    sd_csp_value value = state->values[node];
    return state->model->nodes[node].is_real ? value.real : (double)value.integer;
}

static inline double sd_local_cost(const sd_local_state *state) {
    return state->problem->optimises ? sd_local_number(state, state->model->cost) : 0;
}

#define SD_LOCAL_WIDEST_GAP (1 << 30) /* so that their sum fits */

/* gap.c: how far a false node is from true, from 1 up; its operands are up to date. If the run
 * stops meanwhile, it is any such number. */
int64_t sd_local_gap(sd_local_state *state, uint32_t id);
