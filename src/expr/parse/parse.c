/* The parser's entry points: each reads one whole source. */
#include "expr/eval.h"
#include "expr/parse/parser.h"

typedef struct parts {
    const sd_expr **expr;
    sd_loops *loops;
    sd_definition *definition;
} parts;

typedef sd_status whole_fn(sd_parser *parser, parts into);

static sd_status parse_whole(sd_parser parser, const char *source, whole_fn *parse, parts into) {
    SD_TRY(sd_copy_path(parser.run, parser.at, &parser.at));
    sd_status status = sd_lexer_run(parser.run, source, parser.at, &parser.tokens);
    parser.token = parser.tokens.items;
    if (status == SD_OK) status = parse(&parser, into);
    if (status == SD_OK && parser.token->kind != SD_TOKEN_END)
        status = sd_parser_unexpected(&parser, "an operator or the end");
    SD_VEC_FREE(parser.tokens);
    return status;
}

static sd_status keep(sd_parser *parser, const sd_node *root, const sd_expr **expr) {
    sd_expr *made;
    SD_TRY(SD_ALLOC(parser->run, made, 1));
    *made = (sd_expr){root, parser->scope, parser->at, parser->reads};
    *expr = made;
    return SD_OK;
}

static sd_status whole_expression(sd_parser *parser, parts into) {
    const sd_node *root;
    if (sd_parser_find_for(parser->token))
        return sd_refuse_token(parser, sd_parser_find_for(parser->token),
                               "a \"for\" needs brackets around it, as in all(... for i in ...)");
    SD_TRY(sd_parse_expression(parser, &root));
    return keep(parser, root, into.expr);
}

sd_status sd_parse_source(sd_run *run, sd_scope *scope, const char *source, unsigned may_read,
                          const sd_path *at, const sd_expr **expr) {
    return parse_whole((sd_parser){run, scope, at, .may_read = may_read}, source, whole_expression,
                       (parts){expr});
}

static sd_status whole_clauses(sd_parser *parser, parts into) {
    sd_accept(parser, "for");
    SD_TRY(sd_parse_clauses(parser, into.loops));
    into.loops->reads |= parser->reads;
    return SD_OK;
}

sd_status sd_parse_for(sd_run *run, sd_scope *scope, const char *source, const sd_path *at,
                       sd_loops *loops) {
    return parse_whole((sd_parser){run, scope, at, .may_read = SD_READS_VARIABLES}, source,
                       whole_clauses, (parts){.loops = loops});
}

static sd_status whole_target(sd_parser *parser, parts into) {
    const sd_token *start = parser->token, *keyword = sd_parser_find_for(start), *end = NULL;
    if (keyword) {
        parser->token = keyword;
        SD_TRY(whole_clauses(parser, into));
        end = parser->token;
        parser->token = start;
    }
    const sd_node *target, *root;
    SD_TRY(sd_parse_primary(parser, &target));
    for (root = target; root->kind == SD_NODE_INDEX;) root = root->children[0];
    if (root->kind != SD_NODE_VARIABLE)
        return sd_refuse_token(parser, start,
                               "only a variable of the state can be set, and here "
                               "\"%.*s\" is not one",
                               SD_TOKEN_TEXT(start));
    if (keyword) {
        SD_TRY(sd_parser_expect(parser, "for"));
        parser->token = end;
    }
    return keep(parser, target, into.expr);
}

sd_status sd_parse_target(sd_run *run, sd_scope *scope, const char *source, const sd_path *at,
                          const sd_expr **target, sd_loops *loops) {
    return parse_whole((sd_parser){run, scope, at, .may_read = SD_READS_VARIABLES}, source,
                       whole_target, (parts){target, loops});
}

static sd_status read_name(sd_parser *parser, const char **name) {
    const sd_token *token = parser->token;
    if (token->kind != SD_TOKEN_NAME)
        return sd_parser_unexpected(parser, "a name, as in \"total\" or \"free(x, y)\"");
    parser->token++;
    return sd_copy_text(parser->run, token->text, token->length, name);
}

static sd_status whole_signature(sd_parser *parser, parts into) {
    sd_definition *definition = into.definition;
    definition->at = parser->at;
    SD_TRY(read_name(parser, &definition->name));
    definition->is_function = sd_accept(parser, "(");
    if (!definition->is_function) return SD_OK;
    const char **names;
    SD_TRY(SD_ALLOC(parser->run, names, parser->tokens.count / 2));
    definition->parameters = names;
    for (uint32_t count = 0; !sd_token_is(parser->token, ")");) {
        SD_TRY(read_name(parser, &names[count]));
        SD_TRY(sd_tick(parser->run, count));
        for (uint32_t i = 0; i < count; i++)
            if (strcmp(names[i], names[count]) == 0)
                return sd_refuse_token(parser, parser->token - 1, "two parameters have this name");
        definition->parameter_count = ++count;
        if (!sd_accept(parser, ",")) break;
    }
    return sd_parser_expect(parser, ")");
}

static sd_status declare(sd_run *run, sd_scope *scope, const char *signature, const char *source,
                         const sd_path *at, sd_definition **declared, sd_name *name) {
    SD_TRY(SD_ALLOC(run, *declared, 1));
    sd_definition *definition = *declared;
    SD_TRY(parse_whole((sd_parser){run, scope, at}, signature, whole_signature,
                       (parts){.definition = definition}));
    definition->slot = scope->slot_count;
    scope->slot_count += SD_MAX(definition->parameter_count, 2);
    *name = (sd_name){definition->name, SD_MEANS_DEFINITION, .definition = definition};
    return sd_copy_text(run, source, strlen(source), &definition->source);
}

sd_status sd_declare_define(sd_run *run, sd_scope *scope, const char *signature, const char *source,
                            const sd_path *at, sd_definition **definition) {
    sd_name name;
    SD_TRY(declare(run, scope, signature, source, at, definition, &name));
    return sd_scope_add_name(run, scope, name, at);
}

sd_status sd_declare_let(sd_run *run, sd_scope *scope, const char *name, const char *source,
                         const sd_path *at, sd_definition **definition) {
    sd_name local;
    SD_TRY(sd_lexer_check_name(run, name, at));
    SD_TRY(declare(run, scope, name, source, at, definition, &local));
    return SD_PUSH(run, scope->locals, local);
}

/* Replaces an expression that reads nothing by its value. One that fails stays as it is, to fail
 * only if it is used. */
static sd_status fold(sd_run *run, const sd_expr **expr) {
    sd_node *literal;
    SD_TRY(SD_ALLOC(run, literal, 1));
    *literal = (sd_node){SD_NODE_LITERAL, 1, (*expr)->at};
    sd_run scratch;
    sd_error ignored;
    sd_run_fork(run, &scratch);
    scratch.error = &ignored;
    sd_status status = sd_eval_value(&(sd_eval){&scratch}, *expr, &literal->value);
    if (status == SD_OK) status = sd_value_keep(run, &literal->value);
    if (status != SD_OK) return sd_run_join(&scratch, status == SD_STOPPED ? status : SD_OK);
    SD_TRY(sd_run_join(&scratch, SD_OK));
    sd_expr *folded;
    SD_TRY(SD_ALLOC(run, folded, 1));
    *folded = (sd_expr){literal, (*expr)->scope, (*expr)->at};
    *expr = folded;
    return SD_OK;
}

static sd_status parse_body(sd_run *run, sd_scope *scope, sd_definition *definition) {
    for (uint32_t i = 0; i < definition->parameter_count; i++) {
        sd_name local = {definition->parameters[i], SD_MEANS_LOCAL, .slot = definition->slot + i};
        SD_TRY(SD_PUSH(run, scope->locals, local));
    }
    SD_TRY(sd_parse_source(run, scope, definition->source, SD_READS_VARIABLES | SD_READS_NEXT,
                           definition->at, &definition->body));
    bool is_constant = !definition->body->reads && scope->locals.count == 0;
    return is_constant ? fold(run, &definition->body) : SD_OK;
}

/* The body may not see the locals around its first use, so it gets a list of its own. */
sd_status sd_parse_definition(sd_run *run, sd_scope *scope, sd_definition *definition) {
    if (definition->body) return SD_OK;
    __typeof__(scope->locals) outer = scope->locals, own = {0};
    SD_TRY(SD_RESERVE(run, own, definition->sees_locals));
    for (; own.count < definition->sees_locals; own.count++)
        own.items[own.count] = outer.items[own.count];
    scope->locals = own;
    definition->is_being_parsed = true;
    sd_status status = parse_body(run, scope, definition);
    definition->is_being_parsed = false;
    SD_VEC_FREE(scope->locals);
    scope->locals = outer;
    return status == SD_OK ? sd_tick(run, (int64_t)definition->sees_locals) : status;
}
