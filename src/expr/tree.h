/* expr/tree.h: a parsed expression. Each bound name has a slot of its own in its scope, which is
 * enough because definitions cannot recurse. */
#pragma once
#include "expr/parse.h"

typedef enum sd_node_kind {
    SD_NODE_LITERAL,    /* `value`; also a constant */
    SD_NODE_VARIABLE,   /* `variable` */
    SD_NODE_LOCAL,      /* `slot` */
    SD_NODE_DEFINITION, /* `definition`, of the children */
    SD_NODE_NEXT,       /* the child, read in the next state */
    SD_NODE_LIST,
    SD_NODE_COMPREHENSION, /* the child, for each binding of `clauses` */
    SD_NODE_GENERATOR,     /* the same, but `any` and `all` stop early */
    SD_NODE_INDEX,
    SD_NODE_SLICE, /* a collection and two bounds, either of which may be NULL */
    SD_NODE_NOT,
    SD_NODE_ARITHMETIC, /* `operation`, of two children; of one, a sign */
    SD_NODE_COMPARISON, /* a chain, with `relations[i]` between children i and i + 1 */
    SD_NODE_AND,
    SD_NODE_OR,
    SD_NODE_IF,      /* the test and the two branches */
    SD_NODE_BUILTIN, /* `builtin`, of the children; `default=` is the last */
    SD_NODE_HOST,    /* `function`, of the children */
} sd_node_kind;

typedef enum sd_operation {
    SD_PLUS,
    SD_MINUS,
    SD_TIMES,
    SD_DIVIDE,
    SD_FLOOR_DIVIDE,
    SD_MODULO,
    SD_POWER,
} sd_operation;

typedef enum sd_relation {
    SD_EQUAL,
    SD_UNEQUAL,
    SD_LESS,
    SD_AT_MOST,
    SD_GREATER,
    SD_AT_LEAST,
    SD_IN,
    SD_NOT_IN,
} sd_relation;

/* What a `for` binds: one name, or with `parts` the items of a list. */
typedef struct sd_pattern {
    uint32_t slot, count;
    const struct sd_pattern *parts;
} sd_pattern;

/* `for pattern in source`, or else `if source`. */
typedef struct sd_loop_clause {
    bool is_filter;
    sd_pattern pattern;
    const sd_node *source;
    const struct sd_loop_clause *next;
} sd_loop_clause;

typedef struct sd_builtin {
    const char *name;
    uint32_t least, most; /* arguments */
    sd_status (*call)(sd_eval *eval, const sd_node *node, sd_value *result);
    sd_op op; /* tells apart those that share `call` */
} sd_builtin;

/* Ends with a zero item. */
extern const sd_builtin sd_builtins[];

struct sd_node {
    sd_node_kind kind;
    uint32_t column;
    const sd_path *at;
    uint32_t count;
    bool has_default;
    const sd_node *const *children;
    union {
        sd_value value;
        const sd_variable *variable;
        uint32_t slot;
        const sd_definition *definition;
        const sd_loop_clause *clauses;
        sd_operation operation;
        const sd_relation *relations;
        const sd_builtin *builtin;
        const sd_function *function;
    };
};
