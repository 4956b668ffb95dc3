/* expr/parse.h: text to trees (tree.h), with every name resolved. Sorts and shapes are checked when
 * a tree is evaluated or grounded (eval.h). Sources and paths are copied. */
#pragma once
#include "expr/scope.h"

/* What an expression reads, through definitions too. */
enum { SD_READS_VARIABLES = 1, SD_READS_NEXT = 2 };

struct sd_expr {
    const sd_node *root;
    const sd_scope *scope;
    const sd_path *at;
    unsigned reads;
};

/* A name that a `for` clause binds. */
typedef struct sd_binder {
    const char *name;
    uint32_t slot;
} sd_binder;

/* A list of `for` clauses, each with its `if`s. Empty when zeroed: one binding, of no names. */
typedef struct sd_loops {
    const struct sd_loop_clause *first;
    struct sd_loop_clause *last;
    SD_VEC(sd_binder) names;
    const sd_scope *scope;
    unsigned reads;
} sd_loops;

/* Refuses an expression that reads more than `may_read`. */
sd_status sd_parse_source(sd_run *run, sd_scope *scope, const char *source, unsigned may_read,
                          const sd_path *at, const sd_expr **expr);
/* Appends "i in range(n) if i != j" to `loops`, and its names to the scope's locals. */
sd_status sd_parse_for(sd_run *run, sd_scope *scope, const char *source, const sd_path *at,
                       sd_loops *loops);
/* Parses "row[k] for k in range(n)": a variable or a part of one, and any clauses, whose names it
 * adds to the scope's locals. */
sd_status sd_parse_target(sd_run *run, sd_scope *scope, const char *source, const sd_path *at,
                          const sd_expr **target, sd_loops *loops);

/* Declares "total" or "free(x, y)" as a name, or a `let` as a local. Bodies are parsed at their
 * first use, so that they may come in any order; sd_parse_definition parses one that had none.
 * After declaring a group of `let`s, set the `sees_locals` of each to the count of locals. */
sd_status sd_declare_define(sd_run *run, sd_scope *scope, const char *signature, const char *source,
                            const sd_path *at, sd_definition **definition);
sd_status sd_declare_let(sd_run *run, sd_scope *scope, const char *name, const char *source,
                         const sd_path *at, sd_definition **definition);
sd_status sd_parse_definition(sd_run *run, sd_scope *scope, sd_definition *definition);
