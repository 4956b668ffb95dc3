/* expr/parse/parser.h: what the parts of the parser share. It descends recursively. */
#pragma once
#include "expr/parse/lexer.h"
#include "expr/tree.h"

typedef struct sd_parser {
    sd_run *run;
    sd_scope *scope;
    const sd_path *at;
    sd_tokens tokens;
    const sd_token *token; /* the next one */
    unsigned may_read, reads;
} sd_parser;

/* Nodes that will be one node's children. */
typedef struct sd_children {
    const sd_node **items;
    uint32_t count, capacity;
} sd_children;

#define sd_refuse_token(parser, token, ...)                                                        \
    sd_fault((parser)->run, (parser)->at, (token)->column, __VA_ARGS__)
/* For "%.*s". */
#define SD_TOKEN_TEXT(token) (int)SD_MIN((token)->length, 60), (token)->text

/* Passes the next token if it is `text`. */
static inline bool sd_accept(sd_parser *parser, const char *text) {
    if (!sd_token_is(parser->token, text)) return false;
    parser->token++;
    return true;
}

/* grammar.c */
sd_status sd_parser_unexpected(sd_parser *parser, const char *wanted);
sd_status sd_parser_expect(sd_parser *parser, const char *text);
sd_status sd_parser_add_child(sd_parser *parser, sd_children *children, const sd_node *child);
/* Makes a node, at the column of `token`, that takes over `children`. */
sd_status sd_parser_make_node(sd_parser *parser, const sd_token *token, sd_node node,
                              sd_children children, const sd_node **made);
sd_status sd_parse_expression(sd_parser *parser, const sd_node **node);
/* An expression with no `if` outside brackets. */
sd_status sd_parse_disjunction(sd_parser *parser, const sd_node **node);

/* primary.c: an atom and its subscripts. */
sd_status sd_parse_primary(sd_parser *parser, const sd_node **node);

/* names.c: a name, a call, or `next.name`. */
sd_status sd_parse_name(sd_parser *parser, const sd_node **node);
/* The next token, which means `name` (NULL if it is unknown), with any arguments. */
sd_status sd_parse_reference(sd_parser *parser, const sd_name *name, const sd_node **node);
/* Refuses comparing a variable with a string that the model never declares. */
sd_status sd_parser_check_symbols(sd_parser *parser, const sd_node *left, const sd_node *right);

/* clauses.c */
/* The first `for` from here to the end of the item, or NULL. */
const sd_token *sd_parser_find_for(const sd_token *token);
/* Parses clauses, from after the first `for`, and leaves their names among the locals. */
sd_status sd_parse_clauses(sd_parser *parser, sd_loops *loops);
/* An expression, which becomes a node of `kind` if `for` follows it. */
sd_status sd_parse_item(sd_parser *parser, sd_node_kind kind, const sd_node **node);
