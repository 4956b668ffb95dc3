/* expr/eval/loops.h: going through collections, generators and `for` clauses. */
#pragma once
#include "expr/eval/collection.h"

/* A loop that may be longer than this is not unrolled to its end. */
#define SD_MAX_UNROLLED 4096

/* Gives the position, from 0, that a `for` clause is to take among `length` items. */
typedef sd_value sd_position_fn(sd_eval *eval, void *context, uint32_t clause, sd_value length);
/* Like sd_eval_bindings, but visits only the binding at given positions, which may be terms. */
sd_status sd_eval_binding_at(sd_eval *eval, const sd_loops *loops, sd_position_fn *position,
                             void *positions, sd_binding_fn *visit, void *context);

/* Takes the items of a collection or a generator, in order. A concrete consumer begins
 * with an sd_consumer. */
typedef struct sd_consumer {
    /* Called in a branch under `when`, the condition that the item is there. */
    sd_status (*take)(sd_eval *eval, struct sd_consumer *self, sd_value item, sd_term when);
    bool keeps_items; /* so scratch memory must outlive each item's turn */
    bool is_done;     /* set by `take`, to stop */
} sd_consumer;

sd_status sd_eval_consume_value(sd_eval *eval, const sd_node *node, sd_value collection,
                                sd_consumer *consumer);
/* Streams a generator; evaluates any other node first. */
sd_status sd_eval_consume(sd_eval *eval, const sd_node *node, sd_consumer *consumer);
/* The same, into a list. */
sd_status sd_eval_gather(sd_eval *eval, const sd_node *node, sd_value *list);
