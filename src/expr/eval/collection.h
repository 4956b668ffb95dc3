/* expr/eval/collection.h: lists, objects, ranges, strings and arrays of variables, with indices and
 * lengths that may be terms. */
#pragma once
#include "expr/eval/scalar.h"

typedef struct sd_span {
    sd_value start, step, length; /* integers */
} sd_span;

/* A variable with its first `depth` indices given. */
typedef struct sd_view {
    const sd_variable *variable;
    uint32_t depth;
    bool is_next;
    sd_value offset; /* counts views of this depth */
} sd_view;

/* eval.c */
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
sd_status sd_eval_node_truth(sd_eval *eval, const sd_node *node, sd_value *truth);
sd_status sd_eval_node_number(sd_eval *eval, const sd_node *node, sd_value *number);
/* The part of a variable that a target (sd_parse_target) names. */
sd_status sd_eval_place(sd_eval *eval, const sd_node *node, sd_view *place);

/* Whether `index` is an integer that is known to lie below `length`, and so needs no check. */
static inline bool sd_is_known_index(sd_value index, uint64_t length) {
    return sd_value_is_integer(index) && !index.is_term && (uint64_t)index.integer < length;
}

/* collection.c */
/* The value of a cell, counted from the variable's first, unless the host reads cells. */
sd_value sd_eval_cell(sd_eval *eval, const sd_variable *variable, uint32_t offset);
sd_status sd_view_narrow(sd_eval *eval, const sd_node *node, sd_value index, sd_view *view);
/* The cell that a view has reached, or else the view as an ARRAY. */
sd_status sd_view_value(sd_eval *eval, const sd_node *node, sd_view view, sd_value *value);
sd_status sd_eval_length(sd_eval *eval, const sd_node *node, sd_value collection, sd_value *length);
sd_status sd_eval_index(sd_eval *eval, const sd_node *node, sd_value collection, sd_value index,
                        sd_value *item);
sd_status sd_eval_require_index(sd_eval *eval, const sd_node *node, sd_value index,
                                sd_value length);

/* lists.c: a list being built in scratch memory. Empty when zeroed. */
typedef struct sd_collector {
    sd_value *items;
    sd_term *present;
    uint32_t count, capacity;
    bool has_conditions;
} sd_collector;

sd_status sd_eval_collect(sd_eval *eval, sd_collector *collector, sd_value item, sd_term when);
sd_status sd_eval_collected(sd_eval *eval, const sd_collector *collector, sd_value *list);
sd_status sd_eval_concatenate(sd_eval *eval, const sd_node *node, sd_value a, sd_value b,
                              sd_value *list);
sd_status sd_eval_repeat(sd_eval *eval, const sd_node *node, sd_value items, sd_value times,
                         sd_value *list);
sd_status sd_eval_slice(sd_eval *eval, const sd_node *node, sd_value *list);
/* The items of a collection whose length is known. */
sd_status sd_eval_fixed_items(sd_eval *eval, const sd_node *node, sd_value collection,
                              sd_list *items);

/* pick.c: choices that depend on the variables. */
sd_status sd_eval_select(sd_eval *eval, const sd_node *node, sd_value test, sd_value then,
                         sd_value otherwise, sd_value *result);
/* `list[index]`, for a list that is not empty and an index that has been checked. */
sd_status sd_eval_pick(sd_eval *eval, const sd_node *node, const sd_list *list, sd_term index,
                       sd_value *result);
/* A scalar term as a PICK among the known values that it may take. */
sd_status sd_eval_cases(sd_eval *eval, const sd_node *node, sd_value scalar, sd_value *pick);

typedef sd_status sd_case_fn(sd_eval *eval, const sd_node *node, sd_value choice, sd_value argument,
                             sd_value *result);
/* Applies a function to a PICK or a scalar term, case by case. */
sd_status sd_eval_by_cases(sd_eval *eval, const sd_node *node, sd_value choice, sd_case_fn *apply,
                           sd_value argument, sd_value *result);
/* sd_eval_length and sd_eval_index of a PICK or a SYMBOL term. */
sd_status sd_eval_pick_length(sd_eval *eval, const sd_node *node, sd_value choice,
                              sd_value *length);
sd_status sd_eval_pick_index(sd_eval *eval, const sd_node *node, sd_value choice, sd_value index,
                             sd_value *item);

/* loops.c: a loop that may be longer than this is not unrolled to its end. */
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
