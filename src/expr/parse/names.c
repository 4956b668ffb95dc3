/* What a name means, and calls. Only a definition with parameters hides a built-in function, so a
 * variable may be called `round` or `max`. */
#include "core/suggest.h"
#include "expr/parse/parser.h"

#include <stdio.h>

static bool spells(const sd_token *token, const char *name) {
    return token->kind == SD_TOKEN_NAME && strncmp(token->text, name, token->length) == 0 &&
           !name[token->length];
}

/* What to write for some of Python's names that the language lacks. */
static const char *substitute_for(const sd_token *token, bool is_call) {
    static const struct {
        const char *name;
        bool is_call;
        const char *advice;
    } substitutes[] = {
        {"count", true, "write sum(v == 1 for v in x)"},
        {"math", false, "write sqrt(x), not math.sqrt(x)"},
        {"pi", false, "give it under \"constants\""},
        {"pow", true, "write x ** y"},
        {"reversed", true, "write range(n - 1, -1, -1)"},
        {"set", true, "there are no sets; count distinct values as sum(v in x for v in values)"},
    };
    for (size_t i = 0; i < SD_COUNT(substitutes); i++)
        if (substitutes[i].is_call == is_call && spells(token, substitutes[i].name))
            return substitutes[i].advice;
    return NULL;
}

static sd_status refuse_unknown(sd_parser *parser, const sd_token *token, bool is_call) {
    const sd_scope *scope = parser->scope;
    sd_status status = sd_refuse_token(parser, token, "unknown %s \"%.*s\"",
                                       is_call ? "function" : "name", SD_TOKEN_TEXT(token));
    const char *advice = substitute_for(token, is_call);
    if (advice) {
        sd_error_append(parser->run->error, "; %s", advice);
        return status;
    }
    char typed[64];
    snprintf(typed, sizeof typed, "%.*s", SD_TOKEN_TEXT(token));
    int64_t symbol = sd_scope_find_symbol(scope, (sd_label){token->text, token->length});
    if (!is_call && token->length > 1 && symbol >= 0) {
        sd_error_append(parser->run->error, "; for the string, write '%s' with its quotes", typed);
        return status;
    }
    sd_suggestion suggestion = {.typed = typed};
    for (size_t i = 0; i < scope->locals.count; i++)
        sd_suggest_offer(&suggestion, scope->locals.items[i].text);
    for (const sd_scope *outer = scope; outer; outer = outer->parent)
        for (size_t i = 0; i < outer->names.count && sd_tick(parser->run, 8) == SD_OK; i++)
            sd_suggest_offer(&suggestion, outer->names.items[i].text);
    for (const sd_builtin *builtin = sd_builtins; is_call && builtin->name; builtin++)
        sd_suggest_offer(&suggestion, builtin->name);
    for (const sd_function *host = scope->functions; is_call && host && host->name; host++)
        sd_suggest_offer(&suggestion, host->name);
    sd_suggest_append(&suggestion, parser->run->error);
    return status;
}

static sd_status note_reads(sd_parser *parser, const sd_token *token, unsigned reads) {
    parser->reads |= reads;
    if (reads & ~parser->may_read & SD_READS_NEXT)
        return sd_refuse_token(parser, token,
                               "\"%.*s\" reads the next state, which only a cost, a reward or a "
                               "feature may do",
                               SD_TOKEN_TEXT(token));
    if (reads & ~parser->may_read)
        return sd_refuse_token(parser, token,
                               "this must be constant, but \"%.*s\" depends on the variables",
                               SD_TOKEN_TEXT(token));
    return SD_OK;
}

static sd_status use_definition(sd_parser *parser, const sd_token *token,
                                sd_definition *definition) {
    if (definition->is_being_parsed)
        return sd_refuse_token(parser, token, "\"%.*s\" is defined in terms of itself",
                               SD_TOKEN_TEXT(token));
    SD_TRY(sd_parse_definition(parser->run, parser->scope, definition));
    return note_reads(parser, token, definition->body->reads);
}

static sd_status parse_arguments(sd_parser *parser, sd_node *call, sd_children *arguments) {
    bool takes_default = call->kind == SD_NODE_BUILTIN &&
                         (call->builtin->op == SD_OP_MIN || call->builtin->op == SD_OP_MAX);
    for (parser->token++; !sd_token_is(parser->token, ")") && !call->has_default;) {
        const sd_token *token = parser->token;
        if (token->kind == SD_TOKEN_NAME && sd_token_is(token + 1, "=")) {
            if (!takes_default || !spells(token, "default"))
                return sd_refuse_token(parser, token,
                                       "there is no keyword argument \"%.*s\"; to compare, write "
                                       "\"==\"",
                                       SD_TOKEN_TEXT(token));
            call->has_default = true;
            parser->token += 2;
        }
        const sd_node *argument;
        SD_TRY(sd_parse_item(parser, SD_NODE_GENERATOR, &argument));
        SD_TRY(sd_parser_add_child(parser, arguments, argument));
        if (!sd_accept(parser, ",")) break;
    }
    return sd_parser_expect(parser, ")");
}

static sd_status find_function(sd_parser *parser, const sd_token *token, const sd_name *name,
                               sd_node *call) {
    if (name && name->meaning == SD_MEANS_DEFINITION && name->definition->is_function) {
        *call = (sd_node){SD_NODE_DEFINITION, .definition = name->definition};
        return use_definition(parser, token, name->definition);
    }
    for (const sd_function *host = parser->scope->functions; host && host->name; host++) {
        *call = (sd_node){SD_NODE_HOST, .function = host};
        if (spells(token, host->name)) return SD_OK;
    }
    for (const sd_builtin *builtin = sd_builtins; builtin->name; builtin++) {
        *call = (sd_node){SD_NODE_BUILTIN, .builtin = builtin};
        if (spells(token, builtin->name)) return SD_OK;
    }
    if (!name) return refuse_unknown(parser, token, true);
    return sd_refuse_token(parser, token,
                           "\"%.*s\" is not a function; an index takes square brackets",
                           SD_TOKEN_TEXT(token));
}

static sd_status parse_call(sd_parser *parser, const sd_token *token, const sd_name *name,
                            const sd_node **node) {
    sd_node call;
    sd_children arguments = {0};
    SD_TRY(find_function(parser, token, name, &call));
    SD_TRY(parse_arguments(parser, &call, &arguments));
    uint32_t given = arguments.count - call.has_default, least, most;
    if (call.kind == SD_NODE_BUILTIN) least = call.builtin->least, most = call.builtin->most;
    else if (call.kind == SD_NODE_HOST) least = most = call.function->arguments;
    else least = most = call.definition->parameter_count;
    if (call.has_default) most = 1;
    if (given >= least && given <= most)
        return sd_parser_make_node(parser, token, call, arguments, node);
    uint32_t bound = given < least ? least : most;
    const char *how = least == most ? "" : given < least ? "at least " : "at most ";
    bool lacks_brackets = call.kind == SD_NODE_HOST && given > most;
    return sd_refuse_token(parser, token, "%.*s takes %s%u argument%s, not %u%s",
                           SD_TOKEN_TEXT(token), how, bound, bound == 1 ? "" : "s", given,
                           lacks_brackets ? "; a list takes square brackets" : "");
}

/* The name after `next.`, which no local hides. */
static sd_status parse_next(sd_parser *parser, const sd_token *keyword, const sd_node **node) {
    SD_TRY(note_reads(parser, keyword, SD_READS_NEXT));
    const sd_token *token = parser->token;
    if (token->kind != SD_TOKEN_NAME)
        return sd_parser_unexpected(parser, "a variable or a definition");
    const sd_name *name = sd_scope_find_global(parser->scope, token->text, token->length);
    if (!name) return refuse_unknown(parser, token, false);
    SD_TRY(sd_parse_reference(parser, name, node));
    if ((*node)->kind == SD_NODE_DEFINITION && ((*node)->definition->body->reads & SD_READS_NEXT))
        return sd_refuse_token(parser, token, "\"%.*s\" already reads the next state",
                               SD_TOKEN_TEXT(token));
    sd_children children = {0};
    SD_TRY(sd_parser_add_child(parser, &children, *node));
    return sd_parser_make_node(parser, keyword, (sd_node){SD_NODE_NEXT}, children, node);
}

sd_status sd_parse_reference(sd_parser *parser, const sd_name *name, const sd_node **node) {
    const sd_token *token = parser->token++;
    if (sd_token_is(parser->token, "(")) return parse_call(parser, token, name, node);
    if (!name) return refuse_unknown(parser, token, false);
    sd_node made = {SD_NODE_LOCAL, .slot = name->slot};
    if (name->meaning == SD_MEANS_CONSTANT) {
        made = (sd_node){SD_NODE_LITERAL, .value = name->constant};
    } else if (name->meaning == SD_MEANS_VARIABLE) {
        made = (sd_node){SD_NODE_VARIABLE, .variable = name->variable};
        SD_TRY(note_reads(parser, token, SD_READS_VARIABLES));
    } else if (name->meaning == SD_MEANS_DEFINITION) {
        made = (sd_node){SD_NODE_DEFINITION, .definition = name->definition};
        if (name->definition->parameter_count > 0)
            return sd_refuse_token(parser, token, "\"%.*s\" is a function: give its arguments",
                                   SD_TOKEN_TEXT(token));
        SD_TRY(use_definition(parser, token, name->definition));
    }
    return sd_parser_make_node(parser, token, made, (sd_children){0}, node);
}

sd_status sd_parse_name(sd_parser *parser, const sd_node **node) {
    const sd_token *token = parser->token;
    if (spells(token, "next") && sd_token_is(token + 1, ".")) {
        parser->token += 2;
        return parse_next(parser, token, node);
    }
    SD_TRY(sd_tick(parser->run, 1 + (int64_t)parser->scope->locals.count));
    return sd_parse_reference(parser, sd_scope_find(parser->scope, token->text, token->length),
                              node);
}

static sd_status check_symbol(sd_parser *parser, const sd_variable *variable, const sd_node *node) {
    if (node->kind == SD_NODE_LIST || node->kind == SD_NODE_LITERAL)
        for (uint32_t i = 0; i < node->count; i++)
            SD_TRY(check_symbol(parser, variable, node->children[i]));
    if (node->kind != SD_NODE_LITERAL || node->value.sort != SD_SORT_SYMBOL) return SD_OK;
    const sd_scope *scope = parser->scope;
    if (node->value.integer < scope->declared_symbols || !scope->declared_symbols) return SD_OK;
    sd_status status =
        sd_fault(parser->run, node->at, node->column, "%.60s is never ", variable->name);
    sd_explain_string(parser->run->error, scope, variable,
                      sd_scope_symbol_text(scope, node->value.integer).text);
    return status;
}

sd_status sd_parser_check_symbols(sd_parser *parser, const sd_node *left, const sd_node *right) {
    for (int side = 0; side < 2; side++) {
        const sd_node *root = side ? right : left;
        uint32_t depth = 0;
        for (; root->kind == SD_NODE_INDEX || root->kind == SD_NODE_NEXT; root = root->children[0])
            depth += root->kind == SD_NODE_INDEX;
        if (root->kind == SD_NODE_VARIABLE && depth == root->variable->rank)
            SD_TRY(check_symbol(parser, root->variable, side ? left : right));
    }
    return SD_OK;
}
