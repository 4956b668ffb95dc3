/* protocol/rules/scope_reader.h: the JSON that every model with expressions shares: `constants`,
 * `define`, variables and `for` lists. All of it must have passed its check. */
#pragma once
#include "expr/parse.h"
#include "protocol/reader.h"

extern const sd_type sd_constants_type, sd_define_type, sd_for_type;
extern const sd_type sd_variable_type;       /* a domain and a shape */
extern const sd_type sd_state_variable_type; /* the same with `init` */

/* Fills an initialised scope from a model's `constants` (with `reader->constants` applied), its
 * `define`, and the map of variables in its field `variables`. Set `scope->functions` first. */
sd_status sd_read_scope(sd_reader *reader, const json_t *model, const char *variables,
                        const sd_path *at, sd_scope *scope);

/* Parses an expression (parse.h). An absent one gives NULL. */
sd_status sd_read_expr(sd_run *run, sd_scope *scope, const json_t *json, unsigned may_read,
                       const sd_path *at, const sd_expr **expr);
/* Parses a `for` list, which may be absent, into zeroed `loops`. Its names stay among the scope's
 * locals until the caller restores `scope->locals.count`. */
sd_status sd_read_for(sd_run *run, sd_scope *scope, const json_t *json, const sd_path *at,
                      sd_loops *loops);

/* Reads a value of a variable: nested arrays, in which one value fills an array. `cells` and
 * `given` are the variable's own, from its first. A null leaves its cells alone; `given`, unless it
 * is NULL, marks the others. A value outside the domain is refused, or with `any_value` only one of
 * the wrong sort or an unknown string. This JSON needs no check beforehand. */
sd_status sd_read_cells(sd_run *run, const sd_scope *scope, const sd_variable *variable,
                        const json_t *json, const sd_path *at, bool any_value, int64_t *cells,
                        bool *given);
/* The same for `{variable: value}`, where `cells` and `given` cover the whole scope. */
sd_status sd_read_assignment(sd_run *run, const sd_scope *scope, const json_t *json,
                             const sd_path *at, bool any_value, int64_t *cells, bool *given);
