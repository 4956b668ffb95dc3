/* expr/eval.h: the one walk of a tree, which both evaluates and grounds.
 *
 * Given the cells of the variables, it is a plain interpreter with Python's meaning: every value is
 * known, and an error is a fault with its pointer and column.
 *
 * Given `terms` instead, it evaluates what it can, unrolls loops, inlines definitions, and leaves
 * the rest as terms. A mistake of sort or shape is a fault. An error that depends on the variables
 * is added to `fails`: wherever that term is false, the results are the interpreter's.
 *
 * An evaluator belongs to one thread. A collection that it returns lives until the end of the
 * binding being visited, or outside any until sd_eval_reset. */
#pragma once
#include "expr/parse.h"

/* Reads the cell `offset` (an integer, known unless grounding) of a variable. */
typedef sd_status sd_read_fn(sd_eval *eval, const sd_variable *variable, sd_value offset,
                             bool is_next, sd_value *value);

struct sd_eval {
    /* Set `run` and either `cells` or `terms`, and zero the rest. With neither, only expressions
     * that read no variable can be evaluated. */
    sd_run *run;
    const int64_t *cells;
    sd_terms *terms;
    sd_read_fn *read; /* optional: replaces reading `cells`, or making cell terms */
    void *context;    /* the host's */
    /* Strict grounding makes `fails` exact. It refuses a range that may overflow, an error that
     * depends on no variable, and what terms cannot express. Otherwise those are added to `fails`,
     * which then means "ask the interpreter". Where it does not fail, every real along the way is
     * finite, which the interpreter asks only of the result. */
    bool is_strict;
    sd_term fails;
    bool has_deferred;        /* `fails` has held more than errors */
    sd_term remembered_terms; /* definitions that are remembered use only the first so many */

    const sd_scope *scope; /* of the expression at hand */
    struct sd_machinery *inner;
};

/* Forgets remembered definitions and frees collections. Call it when the cells have changed. */
void sd_eval_reset(sd_eval *eval);
/* Forgets the value of a `let`. Call it for each new binding. */
void sd_eval_forget(sd_eval *eval, const sd_definition *let);
/* Forgets what was remembered of the next state. */
void sd_eval_forget_next(sd_eval *eval);
/* Returns `fails` and clears it, with what was assumed from it. Call it after each constraint. */
sd_term sd_eval_take_fails(sd_eval *eval);

sd_status sd_eval_value(sd_eval *eval, const sd_expr *expr, sd_value *value);
/* The expression's truth, as a BOOL. */
sd_status sd_eval_test(sd_eval *eval, const sd_expr *expr, sd_value *truth);
/* Refuses all but a BOOL, an INT or a finite REAL. */
sd_status sd_eval_number(sd_eval *eval, const sd_expr *expr, sd_value *number);

/* Refuses all but a string or an integer. */
sd_status sd_eval_label(sd_eval *eval, const sd_expr *expr, sd_value *label);

/* `when` is the condition under which the binding exists: SD_TRUE unless the clauses read variables
 * while grounding. What fails during the visit is already conditional on it. */
typedef sd_status sd_binding_fn(sd_eval *eval, sd_term when, void *context);
/* Visits each binding of the loops' names, in order. */
sd_status sd_eval_bindings(sd_eval *eval, const sd_loops *loops, sd_binding_fn *visit,
                           void *context);
/* The value of a bound name, during a visit. */
sd_value sd_eval_bound(const sd_eval *eval, sd_binder name);

/* For the host's functions: the items of a collection, or a fault at `node` if it is none. */
sd_status sd_eval_items(sd_eval *eval, const sd_node *node, sd_value collection, sd_list *items);
/* Describes a mistake at a node's column, and returns SD_INVALID. */
sd_status sd_eval_refuse(sd_eval *eval, const sd_node *node, const char *format, ...)
    SD_PRINTF(3, 4);
