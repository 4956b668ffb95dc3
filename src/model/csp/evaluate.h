/* model/csp/evaluate.h: the meaning of each node of a ground model. */
#pragma once
#include "model/csp/model.h"

/* The value of a node that is no variable, from `values`, which is indexed by node. `scratch` comes
 * from sd_csp_scratch. Takes O(n) for n operands; the caller ticks. */
sd_csp_value sd_csp_evaluate(const sd_csp_node *node, const sd_csp_value *values, int64_t *scratch);
/* Allocates room to evaluate any of the model's nodes, on one thread. */
sd_status sd_csp_scratch(sd_run *run, const sd_csp_model *model, int64_t **scratch);

/* Whether a global holds. `run` may be NULL. */
sd_status sd_csp_test_global(sd_run *run, const sd_csp_node *node, const sd_csp_value *values,
                             int64_t *scratch, bool *holds);
/* The same for all_different or circuit of a list, which it overwrites, and which has room for as
 * many again. */
sd_status sd_csp_test_list(sd_run *run, sd_csp_op op, int64_t *list, uint32_t count, bool *holds);

/* sd_csp_evaluate that ticks, and may stop in the midst of a long global. */
SD_INLINE sd_status sd_csp_evaluate_in(sd_run *run, const sd_csp_node *node,
                                       const sd_csp_value *values, int64_t *scratch,
                                       sd_csp_value *value) {
    if (sd_csp_is_global(node->op)) {
        bool holds = false;
        SD_TRY(sd_csp_test_global(run, node, values, scratch, &holds));
        value->integer = holds;
    } else {
        *value = sd_csp_evaluate(node, values, scratch);
    }
    return sd_tick(run, node->op == SD_CSP_ELEMENT ? 1 : 1 + (int64_t)node->count);
}

/* Given the variables at the start of `values`, fills in every other node. */
sd_status sd_csp_evaluate_all(sd_run *run, const sd_csp_model *model, sd_csp_value *values,
                              int64_t *scratch);
/* Whether every constraint holds, given the value of every node. */
bool sd_csp_holds(const sd_csp_model *model, const sd_csp_value *values);

/* What the real operation `op` makes of the node's operands, finite or not. */
double sd_csp_evaluate_real(sd_csp_op op, const sd_csp_node *node, const sd_csp_value *values);
