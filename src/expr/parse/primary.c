/* Literals, brackets and subscripts. A tuple is a list. */
#include "expr/parse/parser.h"

static sd_status make_literal(sd_parser *parser, const sd_token *token, sd_value value,
                              const sd_node **node) {
    return sd_parser_make_node(parser, token, (sd_node){SD_NODE_LITERAL, .value = value},
                               (sd_children){0}, node);
}

static sd_status parse_string(sd_parser *parser, const sd_node **node) {
    const sd_token *token = parser->token++;
    char *text;
    SD_TRY(SD_ALLOC(parser->run, text, token->length));
    int64_t length = 0, symbol;
    for (const char *c = token->text + 1; c < token->text + token->length - 1; c++) {
        static const char escapes[] = "\\'\"nt", meanings[] = "\\'\"\n\t";
        const char *escape = *c == '\\' ? strchr(escapes, c[1]) : NULL;
        if (escape) text[length++] = meanings[escape - escapes], c++;
        else text[length++] = *c;
    }
    SD_TRY(sd_scope_add_symbol(parser->run, parser->scope, (sd_label){text, length}, &symbol));
    return make_literal(parser, token, sd_value_symbol(symbol), node);
}

/* A list of literals is a literal. */
static sd_status make_list(sd_parser *parser, const sd_token *token, sd_children children,
                           const sd_node **node) {
    for (uint32_t i = 0; i < children.count; i++)
        if (children.items[i]->kind != SD_NODE_LITERAL)
            return sd_parser_make_node(parser, token, (sd_node){SD_NODE_LIST}, children, node);
    sd_list *list;
    sd_value *items;
    SD_TRY(sd_list_make(parser->run, children.count, &list, &items));
    for (uint32_t i = 0; i < children.count; i++) items[i] = children.items[i]->value;
    sd_node literal = {SD_NODE_LITERAL, .value = {SD_SORT_LIST, .list = list}};
    return sd_parser_make_node(parser, token, literal, children, node);
}

static sd_status parse_brackets(sd_parser *parser, const sd_node **node) {
    const sd_token *opening = parser->token++, *closing = opening + opening->span;
    bool is_round = sd_token_is(opening, "(");
    const char *end = is_round ? ")" : "]";
    if (sd_parser_find_for(parser->token)) {
        SD_TRY(sd_parse_item(parser, is_round ? SD_NODE_GENERATOR : SD_NODE_COMPREHENSION, node));
        return sd_parser_expect(parser, end);
    }
    sd_children children = {0};
    while (parser->token != closing) {
        SD_TRY(sd_parse_expression(parser, node));
        bool has_comma = sd_accept(parser, ",");
        if (is_round && !has_comma && children.count == 0) return sd_parser_expect(parser, end);
        SD_TRY(sd_parser_add_child(parser, &children, *node));
        if (!has_comma) break;
    }
    SD_TRY(sd_parser_expect(parser, end));
    return make_list(parser, opening, children, node);
}

static sd_status parse_atom(sd_parser *parser, const sd_node **node) {
    const sd_token *token = parser->token;
    if (token->kind == SD_TOKEN_NAME) return sd_parse_name(parser, node);
    if (token->kind == SD_TOKEN_STRING) return parse_string(parser, node);
    if (token->span) return parse_brackets(parser, node);
    if (token->kind != SD_TOKEN_NUMBER) return sd_parser_unexpected(parser, "a value");
    parser->token++;
    return make_literal(parser, token, token->number, node);
}

static sd_status parse_subscript(sd_parser *parser, const sd_node **node) {
    const sd_token *opening = parser->token++;
    sd_children children = {0};
    const sd_node *index = NULL, *stop = NULL;
    SD_TRY(sd_parser_add_child(parser, &children, *node));
    if (!sd_token_is(parser->token, ":")) SD_TRY(sd_parse_expression(parser, &index));
    SD_TRY(sd_parser_add_child(parser, &children, index));
    bool is_slice = sd_accept(parser, ":");
    if (is_slice) {
        if (!sd_token_is(parser->token, "]")) SD_TRY(sd_parse_expression(parser, &stop));
        SD_TRY(sd_parser_add_child(parser, &children, stop));
    }
    if (sd_token_is(parser->token, ","))
        return sd_refuse_token(parser, parser->token,
                               "give each index its own brackets, as in board[y][x]");
    SD_TRY(sd_parser_expect(parser, "]"));
    return sd_parser_make_node(parser, opening, (sd_node){is_slice ? SD_NODE_SLICE : SD_NODE_INDEX},
                               children, node);
}

sd_status sd_parse_primary(sd_parser *parser, const sd_node **node) {
    SD_TRY(parse_atom(parser, node));
    while (sd_token_is(parser->token, "[")) SD_TRY(parse_subscript(parser, node));
    if (!sd_token_is(parser->token, ".")) return SD_OK;
    return sd_refuse_token(parser, parser->token,
                           "there are no attributes or methods; index an object as price['key']");
}
