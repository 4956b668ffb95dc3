/* expr/parse/lexer.h: an expression's text as a list of tokens, with its brackets matched. */
#pragma once
#include "expr/value.h"

typedef enum sd_token_kind {
    SD_TOKEN_END,
    SD_TOKEN_NAME,
    SD_TOKEN_NUMBER, /* also True and False */
    SD_TOKEN_STRING, /* its text has the quotes and the escapes still */
    SD_TOKEN_FIXED,  /* an operator, a bracket or a keyword */
} sd_token_kind;

typedef struct sd_token {
    sd_token_kind kind;
    uint32_t column; /* from 1, in characters */
    uint32_t length;
    uint32_t span; /* from an opening bracket, how many tokens on its partner is; else 0 */
    const char *text;
    sd_value number;
} sd_token;

typedef SD_VEC(sd_token) sd_tokens;

/* Fills zeroed `tokens`, which point into `source` and finish with SD_TOKEN_END. The caller frees
 * them whatever this returns. */
sd_status sd_lexer_run(sd_run *run, const char *source, const sd_path *at, sd_tokens *tokens);

static inline bool sd_token_is(const sd_token *token, const char *text) {
    return token->kind == SD_TOKEN_FIXED && token->text[0] == text[0] &&
           strncmp(token->text, text, token->length) == 0 && !text[token->length];
}

/* Whether a byte of UTF-8 goes on with a character. */
static inline bool sd_is_continuation(char byte) { return (byte & 0xc0) == 0x80; }

/* Refuses a name that an expression could not spell. */
sd_status sd_lexer_check_name(sd_run *run, const char *name, const sd_path *at);

/* `return sd_fault(run, at, column, "format", ...)` refuses an expression. */
#define sd_fault(run, at, where, ...)                                                              \
    (sd_error_set((run)->error, SD_INVALID, at, __VA_ARGS__), (run)->error->column = (where),      \
     SD_INVALID)
