/* Python's operators, from the loosest to the tightest. */
#include "expr/parse/parser.h"

typedef sd_status parse_fn(sd_parser *parser, const sd_node **node);

sd_status sd_parser_unexpected(sd_parser *parser, const char *wanted) {
    const sd_token *token = parser->token;
    if (token->kind == SD_TOKEN_END)
        return sd_refuse_token(parser, token, "expected %s, but the expression ends", wanted);
    if (sd_token_is(token, "="))
        return sd_refuse_token(parser, token, "unexpected \"=\": to compare, write \"==\"");
    return sd_refuse_token(parser, token, "expected %s, got \"%.*s\"", wanted,
                           SD_TOKEN_TEXT(token));
}

sd_status sd_parser_expect(sd_parser *parser, const char *text) {
    if (sd_accept(parser, text)) return SD_OK;
    char quoted[16] = "\"";
    size_t length = strlen(text);
    memcpy(quoted + 1, text, length + 1);
    quoted[length + 1] = '"';
    return sd_parser_unexpected(parser, quoted);
}

sd_status sd_parser_add_child(sd_parser *parser, sd_children *children, const sd_node *child) {
    if (children->count == children->capacity) {
        const sd_node **items;
        children->capacity = SD_MAX(2, 2 * children->capacity);
        SD_TRY(SD_ALLOC(parser->run, items, children->capacity));
        for (uint32_t i = 0; i < children->count; i++) items[i] = children->items[i];
        children->items = items;
    }
    children->items[children->count++] = child;
    return SD_OK;
}

sd_status sd_parser_make_node(sd_parser *parser, const sd_token *token, sd_node node,
                              sd_children children, const sd_node **made) {
    sd_node *copy;
    SD_TRY(SD_ALLOC(parser->run, copy, 1));
    *copy = node;
    copy->column = token->column;
    copy->at = parser->at;
    copy->count = children.count;
    copy->children = children.items;
    *made = copy;
    return sd_tick(parser->run, 1);
}

static sd_status parse_child(sd_parser *parser, parse_fn *parse, sd_children *children) {
    const sd_node *child;
    SD_TRY(sd_check_stack(parser->run));
    SD_TRY(parse(parser, &child));
    return sd_parser_add_child(parser, children, child);
}

/* Passes an operator, and makes `*node` its left operand. */
static sd_status parse_right(sd_parser *parser, sd_operation operation, parse_fn *parse,
                             const sd_node **node) {
    const sd_token *token = parser->token++;
    sd_children children = {0};
    SD_TRY(sd_parser_add_child(parser, &children, *node));
    SD_TRY(parse_child(parser, parse, &children));
    return sd_parser_make_node(parser, token, (sd_node){SD_NODE_ARITHMETIC, .operation = operation},
                               children, node);
}

/* The position of the next token among `texts`, or -1. */
static int which(const sd_parser *parser, const char *const *texts, int count) {
    for (int i = 0; i < count; i++)
        if (sd_token_is(parser->token, texts[i])) return i;
    return -1;
}

static const char *const operations[] = {"+", "-", "*", "/", "//", "%"};

static sd_status parse_factor(sd_parser *parser, const sd_node **node) {
    const sd_token *token = parser->token;
    int sign = which(parser, operations, SD_TIMES);
    if (sign < 0) {
        SD_TRY(sd_parse_primary(parser, node));
        if (!sd_token_is(parser->token, "**")) return SD_OK;
        return parse_right(parser, SD_POWER, parse_factor, node);
    }
    parser->token++;
    sd_children children = {0};
    SD_TRY(parse_child(parser, parse_factor, &children));
    sd_node signed_node = {SD_NODE_ARITHMETIC, .operation = (sd_operation)sign};
    const sd_node *operand = children.items[0];
    if (sign == SD_MINUS && operand->kind == SD_NODE_LITERAL &&
        operand->value.sort == SD_SORT_INT && operand->value.integer != INT64_MIN) {
        signed_node = (sd_node){SD_NODE_LITERAL, .value = sd_value_int(-operand->value.integer)};
        children.count = 0;
    }
    return sd_parser_make_node(parser, token, signed_node, children, node);
}

static sd_status parse_product(sd_parser *parser, const sd_node **node) {
    SD_TRY(parse_factor(parser, node));
    for (int found; (found = which(parser, operations, SD_POWER)) >= SD_TIMES;)
        SD_TRY(parse_right(parser, (sd_operation)found, parse_factor, node));
    return SD_OK;
}

static sd_status parse_sum(sd_parser *parser, const sd_node **node) {
    SD_TRY(parse_product(parser, node));
    for (int found; (found = which(parser, operations, SD_TIMES)) >= 0;)
        SD_TRY(parse_right(parser, (sd_operation)found, parse_product, node));
    return SD_OK;
}

/* Passes a relation and returns it, or returns -1. */
static int accept_relation(sd_parser *parser) {
    static const char *const relations[] = {"==", "!=", "<", "<=", ">", ">=", "in", "not"};
    int found = which(parser, relations, SD_COUNT(relations));
    if (found == SD_NOT_IN && !sd_token_is(parser->token + 1, "in")) return -1;
    if (found >= 0) parser->token += found == SD_NOT_IN ? 2 : 1;
    return found;
}

static sd_status parse_comparison(sd_parser *parser, const sd_node **node) {
    SD_TRY(parse_sum(parser, node));
    const sd_token *token = parser->token;
    sd_children children = {0};
    SD_VEC(sd_relation) relations = {0};
    for (int found; (found = accept_relation(parser)) >= 0;) {
        if (children.count == 0) SD_TRY(sd_parser_add_child(parser, &children, *node));
        SD_TRY(SD_PUSH(parser->run, relations, (sd_relation)found));
        SD_TRY(parse_child(parser, parse_sum, &children));
        const sd_node **pair = children.items + children.count - 2;
        if (found <= SD_UNEQUAL || pair[1]->kind != SD_NODE_LITERAL ||
            pair[1]->value.sort != SD_SORT_SYMBOL)
            SD_TRY(sd_parser_check_symbols(parser, pair[0], pair[1]));
    }
    if (children.count == 0) return SD_OK;
    sd_relation *kept;
    SD_TRY(SD_ALLOC(parser->run, kept, relations.count));
    for (size_t i = 0; i < relations.count; i++) kept[i] = relations.items[i];
    SD_VEC_FREE(relations);
    return sd_parser_make_node(parser, token, (sd_node){SD_NODE_COMPARISON, .relations = kept},
                               children, node);
}

static sd_status parse_negation(sd_parser *parser, const sd_node **node) {
    const sd_token *token = parser->token;
    if (!sd_accept(parser, "not")) return parse_comparison(parser, node);
    sd_children children = {0};
    SD_TRY(parse_child(parser, parse_negation, &children));
    return sd_parser_make_node(parser, token, (sd_node){SD_NODE_NOT}, children, node);
}

static sd_status parse_junction(sd_parser *parser, const char *word, sd_node_kind kind,
                                parse_fn *parse, const sd_node **node) {
    SD_TRY(parse(parser, node));
    const sd_token *token = parser->token;
    if (!sd_token_is(token, word)) return SD_OK;
    sd_children children = {0};
    SD_TRY(sd_parser_add_child(parser, &children, *node));
    while (sd_accept(parser, word)) SD_TRY(parse_child(parser, parse, &children));
    return sd_parser_make_node(parser, token, (sd_node){kind}, children, node);
}

static sd_status parse_conjunction(sd_parser *parser, const sd_node **node) {
    return parse_junction(parser, "and", SD_NODE_AND, parse_negation, node);
}

sd_status sd_parse_disjunction(sd_parser *parser, const sd_node **node) {
    SD_TRY(sd_check_stack(parser->run));
    return parse_junction(parser, "or", SD_NODE_OR, parse_conjunction, node);
}

sd_status sd_parse_expression(sd_parser *parser, const sd_node **node) {
    SD_TRY(sd_parse_disjunction(parser, node));
    const sd_token *token = parser->token;
    if (!sd_accept(parser, "if")) return SD_OK;
    sd_children children = {0};
    SD_TRY(parse_child(parser, sd_parse_disjunction, &children));
    SD_TRY(sd_parser_add_child(parser, &children, *node));
    SD_TRY(sd_parser_expect(parser, "else"));
    SD_TRY(parse_child(parser, sd_parse_expression, &children));
    return sd_parser_make_node(parser, token, (sd_node){SD_NODE_IF}, children, node);
}
