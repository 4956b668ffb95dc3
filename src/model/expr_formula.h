/* model/expr_formula.h: what every formula that is made from an expression shares. */
#pragma once
#include "expr/compiled.h"
#include "model/world.h"

typedef struct sd_expr_formula {
    sd_formula base;
    sd_compiled compiled;
    sd_scope scope; /* a child of the model's */
} sd_expr_formula;

/* Parses and compiles `source` into a zeroed formula whose `number` and `label` are both set, and
 * clears the one that does not suit `use`. `read` and `context` are as in sd_eval. */
sd_status sd_expr_formula_compile(sd_run *run, const sd_scope *scope, const char *source,
                                  sd_formula_use use, const sd_path *at, sd_read_fn *read,
                                  void *context, sd_expr_formula *formula);

/* Any formula's `number` of a state, for a loop that would feel the call. */
SD_INLINE sd_status sd_formula_of(const sd_formula *formula, sd_world *world, const sd_word *state,
                                  double *value) {
    const sd_compiled *direct = formula->direct;
    if (direct && SD_LIKELY(sd_compiled_number(world->run, direct, state, value))) return SD_OK;
    return formula->number(formula, world, state, NULL, value);
}

static inline sd_label sd_expr_formula_label(const sd_expr_formula *formula, sd_value value) {
    if (value.sort != SD_SORT_SYMBOL) return (sd_label){NULL, value.integer};
    return sd_scope_symbol_text(&formula->scope, value.integer);
}

/* If `status` is a fault, adds the state in which it arose. Returns `status`. */
sd_status sd_blame_state(sd_world *world, const sd_word *state, sd_status status);
