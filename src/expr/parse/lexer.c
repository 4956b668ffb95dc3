#include "expr/parse/lexer.h"

#include "core/labels.h"

#include <stdlib.h>

enum { MAX_NESTING = 200, MAX_NUMBER_LENGTH = 400 };

typedef struct lexer {
    sd_run *run;
    const sd_path *at;
    sd_tokens *tokens;
    size_t open[MAX_NESTING], depth; /* the brackets not yet closed */
} lexer;

#define REFUSE(lexer, token, ...) sd_fault((lexer)->run, (lexer)->at, (token)->column, __VA_ARGS__)

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* What to say of a character that text pasted from a page or a word processor brings along. */
static const char *pasted(const char *text) {
    static const char *const characters[][2] = {
        {"\u00a0", "no-break space: write a plain space"},
        {"\u200b", "zero-width space: delete it"},
        {"\u2018", "curly quote: write '"},
        {"\u2019", "curly quote: write '"},
        {"\u201c", "curly quote: write '"},
        {"\u201d", "curly quote: write '"},
        {"\u2013", "dash: write \"-\""},
        {"\u2212", "minus sign: write \"-\""},
        {"\u00d7", "times sign: write \"*\""},
        {"\u2260", "sign: write \"!=\""},
        {"\u2264", "sign: write \"<=\""},
        {"\u2265", "sign: write \">=\""},
    };
    for (size_t i = 0; i < SD_COUNT(characters) && (*text & 0x80); i++)
        if (strncmp(text, characters[i][0], strlen(characters[i][0])) == 0) return characters[i][1];
    return NULL;
}

static bool is_letter(const char *text) {
    char c = *text;
    return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || ((c & 0x80) && !pasted(text));
}

/* How much of `text` is one of `words`, which are listed longest first; 0 if none. */
static uint32_t match(const char *text, const char *const *words) {
    for (; *words; words++)
        if (text[0] == (*words)[0] && strncmp(text, *words, strlen(*words)) == 0)
            return (uint32_t)strlen(*words);
    return 0;
}

static void read_word(sd_token *token) {
    static const char *const keywords[] = {"else", "and", "not", "for", "or", "if", "in", NULL};
    static const char *const truths[] = {"False", "false", "True", "true", NULL};
    const char *text = token->text;
    while (is_letter(text + token->length) || is_digit(text[token->length])) token->length++;
    token->kind = match(text, keywords) == token->length ? SD_TOKEN_FIXED : SD_TOKEN_NAME;
    if (match(text, truths) != token->length) return;
    token->kind = SD_TOKEN_NUMBER;
    token->number = sd_value_bool((text[0] | 32) == 't');
}

sd_status sd_lexer_check_name(sd_run *run, const char *name, const sd_path *at) {
    sd_token token = {.text = name};
    if (is_letter(name)) read_word(&token);
    if (token.kind == SD_TOKEN_NAME && !name[token.length]) return SD_OK;
    return sd_invalid(run, at,
                      "%s cannot be a name: use letters, digits and underscores, begin with a "
                      "letter, and avoid keywords such as \"in\"",
                      sd_label_show((sd_label){name, (int64_t)strlen(name)}).text);
}

static const char *skip_digits(const char *text) {
    while (is_digit(*text) || (*text == '_' && is_digit(text[-1]) && is_digit(text[1]))) text++;
    return text;
}

static sd_status read_number(lexer *self, sd_token *token) {
    const char *whole = skip_digits(token->text), *end = whole;
    if (*end == '.') end = skip_digits(end + 1);
    if ((*end | 32) == 'e') {
        const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
        if (is_digit(*exponent)) end = skip_digits(exponent);
    }
    if (end - token->text >= MAX_NUMBER_LENGTH)
        return REFUSE(self, token, "the number is too long");
    char digits[MAX_NUMBER_LENGTH] = "";
    size_t length = 0;
    for (const char *c = token->text; c < end; c++)
        if (*c != '_') digits[length++] = *c;
    token->kind = SD_TOKEN_NUMBER;
    token->length = (uint32_t)(end - token->text);
    if (end != whole) {
        token->number = sd_value_real(strtod(digits, NULL));
        return isfinite(token->number.real) ? SD_OK
                                            : REFUSE(self, token, "the number is too large");
    }
    unsigned long long value = strtoull(digits, NULL, 10);
    if (value > INT64_MAX) return REFUSE(self, token, "overflow: integers have 64 bits");
    token->number = sd_value_int((int64_t)value);
    return SD_OK;
}

static sd_status read_string(lexer *self, sd_token *token) {
    const char *end = token->text + 1;
    for (; *end != token->text[0]; end++) {
        if (*end == '\\' && end[1]) end++;
        if (!*end) return REFUSE(self, token, "this quote is never closed");
    }
    token->kind = SD_TOKEN_STRING;
    token->length = (uint32_t)(end + 1 - token->text);
    return SD_OK;
}

/* What to say of operators from other languages. */
static const char *advice(const char *text) {
    if (text[0] == '&') return "write \"and\"; there are no bitwise operators";
    if (text[0] == '|') return "write \"or\"; there are no bitwise operators";
    if (text[0] == '^') return "write \"**\" for a power; there are no bitwise operators";
    if (text[0] == '!' && text[1] != '=') return "write \"not\"";
    if ((text[0] == '-' || text[0] == '=') && text[1] == '>')
        return "for \"a implies b\" write \"not a or b\"; for \"at least\", \">=\"";
    if (text[0] == '?') return "write \"a if test else b\"";
    if (text[0] == '{') return "write a list in square brackets, and an object under \"constants\"";
    if ((text[0] == '<' || text[0] == '>') && text[1] == text[0])
        return "there are no shifts; multiply or divide by a power of 2";
    return NULL;
}

static sd_status match_bracket(lexer *self, const sd_token *token) {
    char c = token->text[0];
    if (c == '(' || c == '[') {
        if (self->depth == MAX_NESTING)
            return REFUSE(self, token, "brackets are nested more than %d deep", MAX_NESTING);
        self->open[self->depth++] = self->tokens->count;
    } else if (c == ')' || c == ']') {
        if (self->depth == 0) return REFUSE(self, token, "this \"%c\" closes nothing", c);
        size_t opening = self->open[--self->depth];
        sd_token *partner = &self->tokens->items[opening];
        if ((partner->text[0] == '(') != (c == ')'))
            return REFUSE(self, token, "this \"%c\" does not match the \"%c\" at column %u", c,
                          partner->text[0], partner->column);
        partner->span = (uint32_t)(self->tokens->count - opening);
    }
    return SD_OK;
}

static sd_status read_token(lexer *self, sd_token *token) {
    static const char *const pairs[] = {"**", "//", "==", "!=", "<=", ">=", NULL};
    const char *text = token->text, *hint = advice(text);
    if (is_digit(text[0]) || (text[0] == '.' && is_digit(text[1]))) return read_number(self, token);
    if (text[0] == '\'' || text[0] == '"') return read_string(self, token);
    if (is_letter(text)) {
        read_word(token);
        return SD_OK;
    }
    if (pasted(text)) return REFUSE(self, token, "unexpected %s", pasted(text));
    if (hint) return REFUSE(self, token, "unexpected \"%c\": %s", text[0], hint);
    token->kind = SD_TOKEN_FIXED;
    token->length = match(text, pairs);
    if (!token->length) token->length = strchr("+-*/%<>=()[],.:", text[0]) != NULL;
    if (!token->length) return REFUSE(self, token, "unexpected \"%c\"", text[0]);
    return match_bracket(self, token);
}

sd_status sd_lexer_run(sd_run *run, const char *source, const sd_path *at, sd_tokens *tokens) {
    lexer self;
    self.run = run, self.at = at, self.tokens = tokens, self.depth = 0;
    for (uint32_t column = 1;;) {
        size_t spaces = strspn(source, " \t\r\n");
        sd_token token = {.text = source + spaces, .column = column += (uint32_t)spaces};
        if (*token.text) SD_TRY(read_token(&self, &token));
        SD_TRY(SD_PUSH(run, *tokens, token));
        SD_TRY(sd_tick(run, 1 + token.length));
        if (token.kind == SD_TOKEN_END) break;
        for (source = token.text; source < token.text + token.length; source++)
            column += !sd_is_continuation(*source);
    }
    if (self.depth == 0) return SD_OK;
    const sd_token *opening = &tokens->items[self.open[self.depth - 1]];
    return REFUSE(&self, opening, "this \"%c\" is never closed", opening->text[0]);
}
