/* expr/eval/collection.h: lists, objects, ranges, strings and arrays of variables, with indices and
 * lengths that may be terms. */
#pragma once
#include "expr/eval/node.h"

/* Whether `index` is an integer that is known to lie below `length`, and so needs no check. */
static inline bool sd_is_known_index(sd_value index, uint64_t length) {
    return sd_value_is_integer(index) && !index.is_term && (uint64_t)index.integer < length;
}

/* collection.c */
/* The value of a cell, counted from the variable's first, unless the host reads cells. */
sd_value sd_eval_cell(sd_eval *eval, const sd_variable *variable, uint32_t offset);
sd_status sd_view_narrow(sd_eval *eval, const sd_node *node, sd_value index, sd_array_view *view);
/* The cell that a view has reached, or else the view as an ARRAY. */
sd_status sd_view_value(sd_eval *eval, const sd_node *node, sd_array_view view, sd_value *value);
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
