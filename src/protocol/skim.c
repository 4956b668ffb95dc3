#include "protocol/skim.h"

#include <string.h>

static bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

static bool is_bare(char c) {
    return !is_space(c) && c != ',' && c != ':' && c != '"' && c != '[' && c != ']' && c != '{' &&
           c != '}';
}

sd_text sd_skim_mark(sd_text text) {
    return sd_text_starts(text, "\xef\xbb\xbf") ? (sd_text){text.bytes + 3, text.length - 3} : text;
}

const char *sd_skim_space(const char *at, const char *end) {
    while (at < end && is_space(*at)) at++;
    return at;
}

static const char *skim_string(const char *at, const char *end) {
    while ((at = memchr(at + 1, '"', (size_t)(end - at - 1)))) {
        size_t slashes = 0;
        while (*(at - 1 - slashes) == '\\') slashes++;
        if (slashes % 2 == 0) return at + 1;
    }
    return NULL;
}

static const char *skim_container(const char *at, const char *end) {
    /* By table, so that brackets cost no branch. */
    static const signed char descent[256] = {['['] = 1, ['{'] = 1, [']'] = -1, ['}'] = -1};
    for (ptrdiff_t depth = 0; at && at < end;) {
        if (*at == '"') at = skim_string(at, end);
        else if ((depth += descent[(unsigned char)*at++]) == 0) return at;
    }
    return NULL;
}

const char *sd_skim_value(const char *at, const char *end) {
    if (at == end) return NULL;
    if (*at == '"') return skim_string(at, end);
    if (*at == '[' || *at == '{') return skim_container(at, end);
    if (!is_bare(*at)) return NULL;
    while (at < end && is_bare(*at)) at++;
    return at;
}

const char *sd_skim_key(const char *at, const char *end, sd_text *key) {
    at = sd_skim_space(at, end);
    if (at == end || (*at != '{' && *at != ',')) return NULL;
    const char *quote = sd_skim_space(at + 1, end);
    if (quote == end || *quote != '"' || !(at = skim_string(quote, end))) return NULL;
    *key = sd_text_between(quote + 1, at - 1);
    at = sd_skim_space(at, end);
    if (at == end || *at != ':') return NULL;
    at = sd_skim_space(at + 1, end);
    return at == end ? NULL : at;
}

bool sd_text_is(sd_text text, const char *word) {
    return text.length == strlen(word) && memcmp(text.bytes, word, text.length) == 0;
}

bool sd_text_starts(sd_text text, const char *prefix) {
    return text.length >= strlen(prefix) && memcmp(text.bytes, prefix, strlen(prefix)) == 0;
}

size_t sd_json_minify(char *bytes, size_t length) {
    const char *at = sd_skim_mark((sd_text){bytes, length}).bytes, *end = bytes + length;
    char *kept = bytes;
    while (at < end) {
        if (is_space(*at)) {
            at = sd_skim_space(at, end);
            if (kept > bytes && at < end && is_bare(kept[-1]) && is_bare(*at)) *kept++ = ' ';
        } else if (*at == '"') {
            const char *closed = skim_string(at, end);
            for (const char *stop = closed ? closed : end; at < stop;) *kept++ = *at++;
        } else {
            *kept++ = *at++;
        }
    }
    return (size_t)(kept - bytes);
}
