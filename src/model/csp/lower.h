/* model/csp/lower.h: from the terms that the evaluator grounds (expr/term.h), which are binary and
 * index one dimension, to the nodes of a ground model. */
#pragma once
#include "model/csp/builder.h"
#include "model/csp/globals.h"

typedef struct sd_csp_lookup {
    const sd_csp_table *table;
    sd_csp_interval bounds;
} sd_csp_lookup;

typedef struct sd_csp_lowering {
    sd_csp_builder builder;
    const sd_terms *terms;
    const sd_csp_tables *tables;
    SD_VEC(uint8_t) uses; /* by term, in this batch */
    sd_csp_ids nodes;     /* by term; 0 until it is lowered */
    SD_VEC(struct sd_csp_pending) stack;
    sd_csp_ids operands;
    SD_VEC(sd_csp_pair) tests; /* a node, and a constant that it is compared with */
    SD_VEC(int64_t) members;
    sd_labels lookup_keys, set_keys;
    SD_VEC(sd_csp_lookup) lookups;
    SD_VEC(const sd_csp_domain *) sets;
} sd_csp_lowering;

/* Start the builder, and set `terms` and `tables`. For each batch of terms, begin, call sd_csp_want
 * on each root, plan, and call sd_csp_lower on ever later terms. The first `kept` terms are those
 * of the batch before. */
sd_status sd_csp_begin_batch(sd_csp_lowering *l, sd_term kept);
void sd_csp_want(sd_csp_lowering *l, sd_term root);
/* Finds what the roots need. */
sd_status sd_csp_plan(sd_csp_lowering *l);
sd_status sd_csp_lower(sd_csp_lowering *l, sd_term first, sd_term end);
/* The node of a wanted term that has been lowered. */
uint32_t sd_csp_node_of(sd_csp_lowering *l, sd_term id);
uint32_t sd_csp_truth_of(sd_csp_lowering *l, sd_term term);

/* Of an SD_OP_TABLE; and of an SD_OP_ELEMENT or an SD_OP_CELL_AT. */
uint32_t sd_csp_lower_lookup(sd_csp_lowering *l, const sd_term_node *term);
uint32_t sd_csp_lower_element(sd_csp_lowering *l, const sd_term_node *term);
/* Replaces tests of one node for several constants, among the `operands` of an OR, by one test of
 * membership. */
sd_status sd_csp_merge_tests(sd_csp_lowering *l);
