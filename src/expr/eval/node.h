/* expr/eval/node.h: evaluates one node of a tree, in an evaluator that has been prepared. */
#pragma once
#include "expr/eval/scalar.h"

/* A variable with its first `depth` indices given. */
typedef struct sd_array_view {
    const sd_variable *variable;
    uint32_t depth;
    bool is_next;
    sd_value offset; /* counts views of this depth */
} sd_array_view;

/* For a node that is not a literal or a local. */
sd_status sd_eval_compound(sd_eval *eval, const sd_node *node, sd_value *value);

SD_INLINE sd_status sd_eval_node(sd_eval *eval, const sd_node *node, sd_value *value) {
    sd_value computed;
    const sd_value *found = &computed;
    if (node->kind == SD_NODE_LOCAL) found = &eval->inner->slots.items[node->slot].value;
    else if (node->kind == SD_NODE_LITERAL) found = &node->value;
    else SD_TRY(sd_eval_compound(eval, node, &computed));
    /* By members: a wide read of what was just written in pieces stalls the processor. */
    *value = (sd_value){found->sort, found->is_term, found->term, .integer = found->integer};
    return SD_OK;
}

/* As sd_eval_test and sd_eval_number. */
sd_status sd_eval_node_truth(sd_eval *eval, const sd_node *node, sd_value *truth);
sd_status sd_eval_node_number(sd_eval *eval, const sd_node *node, sd_value *number);
/* The part of a variable that a target (sd_parse_target) names. */
sd_status sd_eval_place(sd_eval *eval, const sd_node *node, sd_array_view *place);
