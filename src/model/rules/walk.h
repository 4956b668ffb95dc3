/* model/rules/walk.h: the meaning of rules, written once for the interpreter and for grounding.
 * In the interpreter every value is known and every `when` is SD_TRUE. */
#pragma once
#include "expr/eval/loops.h"
#include "model/rules/rules.h"

/* A cell's new value, which is of its variable's sort. */
typedef struct sd_write {
    const sd_placement *packing;
    const sd_node *node; /* the setting's value, to blame */
    sd_value offset, value;
    sd_range reach; /* of the offset */
    sd_term when;
    uint32_t layer;
    sd_term when_in_layer; /* the condition under which `layer` wrote it */
    sd_term code;          /* while grounding: the value, encoded */
} sd_write;

typedef struct sd_walker {
    sd_eval eval; /* first, so that a visitor can find the walker */
    const sd_rules *rules;
    const sd_word *state, *next; /* the interpreter's */
    /* In order. Writes to one known cell are merged, unless one with an unknown offset intervenes.
     */
    SD_VEC(sd_write) writes;
    uint32_t *latest_of_cell, *latest_unknown_of_variable; /* stale ones are recognised */
    SD_VEC(char) label;
} sd_walker;

/* To ground, pass `terms`; to interpret, NULL. */
sd_status sd_walker_init(sd_run *run, const sd_rules *rules, sd_terms *terms, sd_walker *walker);

/* Grounds a read of the state, or of a next state whose words follow it. `context` is the layout.
 */
sd_status sd_walk_read_packed(sd_eval *eval, const sd_variable *variable, sd_value offset,
                              bool is_next, sd_value *value);

/* A binding of an effect's loops whose `if` may hold, and the condition under which it does. */
typedef struct sd_visit {
    sd_status (*call)(sd_walker *walker, const struct sd_visit *visit, sd_term when);
    void *context;
    const sd_rule *rule;
    const sd_effect *outcome; /* NULL for the action, and for the one outcome of a sure action */
    sd_value probability;     /* of an outcome: a REAL above 0 */
    /* Optional: lets the interpreter pass over a binding before its `if` is tested. */
    sd_status (*wants)(sd_walker *walker, const struct sd_visit *visit, bool *is_wanted);
    /* Optional: visits only the binding at these positions. */
    sd_position_fn *position;
    void *positions;
} sd_visit;

/* Each calls `visit.call` in a branch under its `when`. The first walks one effect:
 * `visit.outcome`, or else the action. The second, for within a binding of the action, walks all
 * its outcomes. */
sd_status sd_walk_bindings(sd_walker *walker, sd_visit visit);
sd_status sd_walk_outcomes(sd_walker *walker, sd_visit visit);

/* The label of the binding at hand, all of whose names are known. It lives until the next. */
sd_status sd_walk_label(sd_walker *walker, const sd_rule *rule, sd_label *label);

/* Gives a scalar the sort of its variable, or one that the variable's domain will judge. */
sd_status sd_convert_to_cell(sd_eval *eval, const sd_node *node, const sd_variable *variable,
                             sd_value *value);
/* Fills `writes` for an outcome, and checks them. Afterwards `next` may be read; the interpreter
 * must first point `walker->next` at the result of sd_walk_apply_writes. */
sd_status sd_walk_writes(sd_walker *walker, const sd_visit *outcome);
void sd_walk_apply_writes(const sd_walker *walker, sd_word *next);
/* The value of a cell after `writes`, given its value before. */
sd_status sd_walk_overlay_writes(sd_walker *walker, const sd_variable *variable, sd_value offset,
                                 sd_value *value);

/* Each gives a REAL. An amount is a cost or a weight: 1 unless given, and never negative. */
sd_status sd_walk_reward(sd_walker *walker, const sd_visit *outcome, sd_value *reward);
sd_status sd_walk_amount(sd_walker *walker, const sd_expr *expr, const char *noun,
                         sd_value *amount);
/* Fails unless the sum of an action's probabilities is close enough to 1. */
sd_status sd_walk_check_total(sd_walker *walker, const sd_rule *rule, sd_value total);
