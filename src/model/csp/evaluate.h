/* model/csp/evaluate.h: the meaning of each node of a ground model. */
#pragma once
#include "model/csp/model.h"

/* The value of a node that is no variable, from `values`, which is indexed by node. `scratch` comes
 * from sd_csp_scratch. Takes O(n log n) for n operands; the caller ticks. */
sd_csp_value sd_csp_evaluate(const sd_csp_node *node, const sd_csp_value *values, int64_t *scratch);
/* Allocates room to evaluate any of the model's nodes, on one thread. */
sd_status sd_csp_scratch(sd_run *run, const sd_csp_model *model, int64_t **scratch);

/* Whether all_different or circuit holds of a list, which it overwrites, and which has room for as
 * many again. */
bool sd_csp_list_holds(sd_csp_op op, int64_t *list, uint32_t count);

/* Given the variables at the start of `values`, fills in every other node. */
sd_status sd_csp_evaluate_all(sd_run *run, const sd_csp_model *model, sd_csp_value *values,
                              int64_t *scratch);
/* Whether every constraint holds, given the value of every node. */
bool sd_csp_holds(const sd_csp_model *model, const sd_csp_value *values);

/* What the real operation `op` makes of the node's operands, finite or not. */
double sd_csp_evaluate_real(sd_csp_op op, const sd_csp_node *node, const sd_csp_value *values);
