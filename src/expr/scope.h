/* expr/scope.h: the names that expressions may use: constants, variables, definitions, the host's
 * functions, and the `for` and `let` names around the expression being parsed.
 *
 * Parsing changes a scope; evaluating does not. To parse against a scope that is shared, such as a
 * stored model's, make a child: `sd_scope_init(child, parent)`. A scope must not move. */
#pragma once
#include "core/labels.h"
#include "expr/value.h"

#define SD_MAX_RANK 8
#define SD_MAX_CELLS (UINT32_C(1) << 26) /* of all variables together */

typedef struct sd_expr sd_expr;
typedef struct sd_eval sd_eval;
typedef struct sd_node sd_node;

/* A variable is `cell_count` cells, by rows. A cell is 64 bits (op.h). */
typedef struct sd_variable {
    const char *name;
    const sd_path *at;
    uint32_t index; /* among the scope's variables */
    sd_sort sort;   /* BOOL, INT, REAL, SYMBOL, or LABEL where `values` mixes the two */
    uint32_t rank, shape[SD_MAX_RANK];
    uint32_t first_cell, cell_count;
    sd_range range;             /* unless real */
    double real_low, real_high; /* if real; infinite where there is no bound */
    const int64_t *values;      /* if they were listed: in the user's order */
    const uint32_t *by_value;   /* their positions, in order of value */
    uint32_t value_count;
} sd_variable;

/* A function of the host's. A generator among the arguments arrives as a list. */
typedef struct sd_function {
    const char *name;
    uint32_t arguments;
    sd_status (*call)(sd_eval *eval, const struct sd_function *self, const sd_node *node,
                      const sd_value *arguments, sd_value *result);
    int tag; /* the host's */
} sd_function;

/* A `define` or a `let`. */
typedef struct sd_definition {
    const char *name, *source;
    const sd_path *at;
    const char *const *parameters;
    uint32_t parameter_count;
    bool is_function; /* it is written with parentheses */
    bool is_being_parsed;
    size_t sees_locals; /* how many of the scope's locals lie outside it */
    uint32_t slot;      /* its first parameter's; without any, two slots remember its value */
    const sd_expr *body;
} sd_definition;

typedef enum sd_meaning {
    SD_MEANS_CONSTANT,
    SD_MEANS_VARIABLE,
    SD_MEANS_DEFINITION,
    SD_MEANS_LOCAL,
} sd_meaning;

typedef struct sd_name {
    const char *text;
    sd_meaning meaning;
    union {
        sd_value constant;
        const sd_variable *variable;
        sd_definition *definition;
        uint32_t slot;
    };
} sd_name;

typedef struct sd_scope {
    const struct sd_scope *parent;
    const sd_function *functions; /* ends with a zero item; may be NULL */
    SD_VEC(sd_variable *) variables;
    uint32_t cell_count;
    /* Innermost last. Parsing a `for` clause adds its names: restore `count` to forget them. */
    SD_VEC(sd_name) locals;
    uint32_t slot_count;

    sd_labels index; /* of `names` */
    SD_VEC(sd_name) names;
    int64_t first_symbol;
    int64_t declared_symbols; /* those below this come from constants and domains */
    sd_labels symbols;
    SD_VEC(const sd_list *) letters; /* of each symbol */
} sd_scope;

void sd_scope_init(sd_scope *scope, const sd_scope *parent);

/* Each refuses a name that is taken or is not an identifier, and copies the name and the path. */
sd_status sd_scope_add_name(sd_run *run, sd_scope *scope, sd_name name, const sd_path *at);
sd_status sd_scope_add_constant(sd_run *run, sd_scope *scope, const char *name, sd_value value,
                                const sd_path *at);
/* The caller fills in the domain and the shape, and then calls sd_scope_place_variable. */
sd_status sd_scope_add_variable(sd_run *run, sd_scope *scope, const char *name, const sd_path *at,
                                sd_variable **variable);
sd_status sd_scope_place_variable(sd_run *run, sd_scope *scope, sd_variable *variable);

/* Each returns NULL if there is none. */
const sd_name *sd_scope_find(const sd_scope *scope, const char *name, size_t length);
const sd_name *sd_scope_find_global(const sd_scope *scope, const char *name, size_t length);
const sd_variable *sd_scope_find_variable(const sd_scope *scope, const char *name);
const sd_variable *sd_scope_variable_of(const sd_scope *scope, uint32_t cell);

sd_status sd_scope_add_symbol(sd_run *run, sd_scope *scope, sd_label text, int64_t *symbol);
/* Returns -1 if there is none. */
int64_t sd_scope_find_symbol(const sd_scope *scope, sd_label text);
sd_label sd_scope_symbol_text(const sd_scope *scope, int64_t symbol);
/* A symbol's characters, each a symbol. */
const sd_list *sd_scope_letters(const sd_scope *scope, int64_t symbol);

/* variable.c: the position of `wanted` among `numbers`, which `order` sorts; or SD_NO_ID. */
uint32_t sd_find_ordered(const int64_t *numbers, const uint32_t *order, uint32_t count,
                         int64_t wanted);
/* A cell's position among its variable's listed values, or SD_NO_ID. */
uint32_t sd_variable_position(const sd_variable *variable, int64_t cell);
/* Whether a cell is in its variable's domain. */
bool sd_variable_holds(const sd_variable *variable, int64_t cell);
/* The name of one cell, counted from the variable's first: "board[2][0]". */
sd_shown sd_variable_cell_name(const sd_variable *variable, uint32_t offset);

/* Each adds to a fault a value that a variable cannot take, and why: "5: its bounds are 0 and 4".
 */
void sd_explain_cell(sd_error *error, const sd_scope *scope, const sd_variable *variable,
                     int64_t cell);
void sd_explain_string(sd_error *error, const sd_scope *scope, const sd_variable *variable,
                       const char *text);

/* Writes a known scalar, or a list or an object of them. */
void sd_write_value(sd_writer *out, const sd_scope *scope, sd_value value);
/* Writes a variable as nested arrays. `cells` are its own, from its first. */
void sd_write_variable(sd_writer *out, const sd_scope *scope, const sd_variable *variable,
                       const int64_t *cells);
