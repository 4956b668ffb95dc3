/* `for` clauses. They come after the expression that uses their names, so they are parsed first. */
#include "expr/parse/parser.h"

const sd_token *sd_parser_find_for(const sd_token *token) {
    for (;; token += token->span + 1) {
        if (sd_token_is(token, "for")) return token;
        if (token->kind == SD_TOKEN_END || sd_token_is(token, ",") || sd_token_is(token, ")") ||
            sd_token_is(token, "]"))
            return NULL;
    }
}

static sd_status parse_pattern(sd_parser *parser, sd_loops *loops, sd_pattern *pattern);

static sd_status parse_part(sd_parser *parser, sd_loops *loops, sd_pattern *pattern) {
    const sd_token *token = parser->token;
    if (token->span) {
        parser->token++;
        SD_TRY(parse_pattern(parser, loops, pattern));
        return sd_parser_expect(parser, sd_token_is(token, "(") ? ")" : "]");
    }
    if (token->kind != SD_TOKEN_NAME)
        return sd_parser_unexpected(parser, "a name, as in \"i in range(n)\"");
    parser->token++;
    sd_binder binder = {.slot = parser->scope->slot_count++};
    SD_TRY(sd_copy_text(parser->run, token->text, token->length, &binder.name));
    *pattern = (sd_pattern){.slot = binder.slot};
    return SD_PUSH(parser->run, loops->names, binder);
}

static sd_status parse_pattern(sd_parser *parser, sd_loops *loops, sd_pattern *pattern) {
    SD_TRY(parse_part(parser, loops, pattern));
    SD_VEC(sd_pattern) parts = {0};
    while (sd_accept(parser, ",")) {
        if (parts.count == 0) SD_TRY(SD_PUSH(parser->run, parts, *pattern));
        if (parser->token->kind != SD_TOKEN_NAME && !parser->token->span) break;
        SD_TRY(parse_part(parser, loops, pattern));
        SD_TRY(SD_PUSH(parser->run, parts, *pattern));
    }
    if (parts.count) *pattern = (sd_pattern){.count = (uint32_t)parts.count, .parts = parts.items};
    return SD_OK;
}

static sd_status parse_clause(sd_parser *parser, bool is_filter, sd_loops *loops) {
    sd_loop_clause *clause;
    SD_TRY(SD_ALLOC(parser->run, clause, 1));
    clause->is_filter = is_filter;
    size_t first_name = loops->names.count;
    if (!is_filter) {
        SD_TRY(parse_pattern(parser, loops, &clause->pattern));
        SD_TRY(sd_parser_expect(parser, "in"));
    }
    SD_TRY(sd_parse_disjunction(parser, &clause->source));
    for (size_t i = first_name; i < loops->names.count; i++) {
        sd_name local = {loops->names.items[i].name, SD_MEANS_LOCAL,
                         .slot = loops->names.items[i].slot};
        SD_TRY(SD_PUSH(parser->run, parser->scope->locals, local));
    }
    if (loops->last) loops->last->next = clause;
    else loops->first = clause;
    loops->last = clause;
    return SD_OK;
}

sd_status sd_parse_clauses(sd_parser *parser, sd_loops *loops) {
    loops->scope = parser->scope;
    for (bool is_filter = false;;) {
        SD_TRY(parse_clause(parser, is_filter, loops));
        is_filter = sd_accept(parser, "if");
        if (!is_filter && !sd_accept(parser, "for")) return SD_OK;
    }
}

sd_status sd_parse_item(sd_parser *parser, sd_node_kind kind, const sd_node **node) {
    const sd_token *start = parser->token, *keyword = sd_parser_find_for(start);
    if (!keyword) return sd_parse_expression(parser, node);
    size_t outer_locals = parser->scope->locals.count;
    sd_loops loops = {0};
    parser->token = keyword + 1;
    SD_TRY(sd_parse_clauses(parser, &loops));
    SD_VEC_FREE(loops.names);
    const sd_token *end = parser->token;
    parser->token = start;
    SD_TRY(sd_parse_expression(parser, node));
    SD_TRY(sd_parser_expect(parser, "for"));
    parser->token = end;
    parser->scope->locals.count = outer_locals;
    sd_children children = {0};
    SD_TRY(sd_parser_add_child(parser, &children, *node));
    return sd_parser_make_node(parser, start, (sd_node){kind, .clauses = loops.first}, children,
                               node);
}
