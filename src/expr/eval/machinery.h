/* expr/eval/machinery.h: an evaluator's memory, and its account of where it stands.
 *
 * While grounding, the evaluator walks both sides of a test that it cannot decide, each as a branch
 * under a condition. A failure counts only under the conditions around it. Conditions, and checks
 * that have passed, become facts about ranges, which decide later tests and drop later checks.
 *
 * A branch that must fail has no value. It is a dead end: SD_INVALID with no fault described, which
 * unwinds to the nearest sd_eval_leave. */
#pragma once
#include "expr/eval.h"
#include "expr/term/range.h"
#include "expr/tree.h"

typedef struct sd_slot {
    sd_value value;
    sd_term fails;  /* of a remembered definition, */
    uint64_t epoch; /* which is stale unless this is the current one */
} sd_slot;

typedef struct sd_fact {
    sd_term term;
    sd_range range;
} sd_fact;

typedef struct sd_chunk {
    char *bytes;
    size_t size;
} sd_chunk;

/* What has been worked out from a constant list, for indices that are terms. */
typedef struct sd_derived {
    bool is_ready;
    const sd_list *list;
    sd_sort sort;
    sd_lookup table;
} sd_derived;

typedef struct sd_machinery {
    SD_VEC(sd_slot) slots;
    uint64_t epochs[2]; /* of the state and of the next */
    bool is_next;

    SD_VEC(sd_chunk) chunks;
    uint64_t top, pinned; /* a chunk's number above SD_CHUNK_BITS, and an offset below */

    SD_VEC(sd_term) conditions;
    SD_VEC(sd_fact) facts;
    size_t hidden_conditions, hidden_facts;
    bool is_guessing; /* inside a case that may never arise, where no mistake is certain */
    bool is_dead_end;

    sd_state_table derived_index;
    SD_VEC(sd_derived) derived;
} sd_machinery;

#define SD_CHUNK_BITS 40

/* Readies the evaluator for expressions of `scope`. */
sd_status sd_eval_prepare(sd_eval *eval, const sd_scope *scope);

/* Points `pointer` at `count` unset items of scratch memory, which is freed as a stack. */
#define SD_SCRATCH(eval, pointer, count)                                                           \
    sd_eval_scratch(eval, (void *)&(pointer), (size_t)(count) * sizeof *(pointer))
sd_status sd_eval_scratch(sd_eval *eval, void *slot, size_t bytes);
/* Frees what was taken since `inner->top` was `mark`. */
static inline void sd_eval_scratch_free(sd_eval *eval, uint64_t mark) {
    eval->inner->top = SD_MAX(mark, eval->inner->pinned);
}

typedef struct sd_branch {
    size_t conditions, facts, hidden_conditions, hidden_facts;
    bool is_guessing;
    sd_term fails;
} sd_branch;

/* Begins a branch. */
sd_branch sd_eval_enter(const sd_eval *eval);
/* Adds a condition to the current branch. */
sd_status sd_eval_assume(sd_eval *eval, sd_term condition);
/* Ends a branch whose work gave `status`. A dead end becomes SD_OK, and clears `*is_alive`. */
sd_status sd_eval_leave(sd_eval *eval, const sd_branch *branch, sd_status status, bool *is_alive);
/* Sets aside the failures so far and the conditions around, until the branch ends. Afterwards
 * sd_eval_rejoin restores the former, and returns the branch's own. */
void sd_eval_isolate(sd_eval *eval, bool hides_facts);
sd_term sd_eval_rejoin(sd_eval *eval, const sd_branch *branch);

sd_term sd_eval_decide_by_facts(const sd_eval *eval, sd_term test);
/* facts.c: notes the truth of a test, until the branch ends. */
sd_status sd_eval_learn(sd_eval *eval, sd_term test, bool truth);
/* A truth value, simplified by the facts. */
static inline sd_term sd_eval_decide(const sd_eval *eval, sd_term test) {
    bool has_facts = eval->inner->facts.count > eval->inner->hidden_facts;
    return has_facts ? sd_eval_decide_by_facts(eval, test) : test;
}
/* An integer's range, narrowed by the facts. */
sd_range sd_eval_known_range(const sd_eval *eval, sd_value integer);

/* Records a failure wherever `is_bad` holds in this branch, and assumes that it does not. */
sd_status sd_eval_fail_when(sd_eval *eval, sd_term is_bad);
sd_status sd_eval_dead_end(sd_eval *eval);
/* An error of Python's that is certain here. `varies` says that it depends on the variables. */
sd_status sd_eval_error(sd_eval *eval, const sd_node *node, bool varies, const char *format, ...)
    SD_PRINTF(4, 5) __attribute__((cold));
/* Leaves to the interpreter the cases in which the terms would be wrong. Not for strict grounding.
 */
sd_status sd_eval_defer_when(sd_eval *eval, sd_term is_beyond);
/* What terms cannot express: "<what> cannot depend on the variables". */
sd_status sd_eval_unsupported(sd_eval *eval, const sd_node *node, const char *what);

/* Fails unless the BOOL variable `ok` is true. The message is for when no operand `varies`. */
#define SD_REQUIRE(eval, node, ok, varies, ...)                                                    \
    ((ok).is_term              ? sd_eval_fail_when(eval, sd_term_not((eval)->terms, (ok).term))    \
     : SD_LIKELY((ok).integer) ? SD_OK                                                             \
                               : sd_eval_error(eval, node, varies, __VA_ARGS__))
