#include "protocol/parse.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/* jansson mishandles a failed allocation, so a limit leaves it by longjmp instead. Nothing leaks,
 * as all that it holds is in the arena. */
typedef struct parsing {
    sd_run *run;
    sd_arena *arena;
    jmp_buf escape;
    const sd_text *piece, *pieces_end;
    size_t fed; /* of the current piece */
} parsing;

static _Thread_local parsing *current;

static void *allocate(size_t bytes) {
    if (!current) return malloc(bytes);
    void *memory = sd_arena_take(current->arena, bytes);
    if (memory) return memory;
    sd_run_stop(current->run, SD_STOP_MEMORY);
    longjmp(current->escape, 1);
}

static void release(void *memory) {
    if (!current) free(memory);
}

__attribute__((constructor)) static void install_allocator(void) {
    json_set_alloc_funcs(allocate, release);
    json_object_seed(0);
}

static size_t feed(void *buffer, size_t room, void *context) {
    parsing *self = context;
    for (; self->piece < self->pieces_end && self->fed == self->piece->length; self->fed = 0)
        self->piece++;
    if (self->piece == self->pieces_end) return 0;
    size_t length = SD_MIN(room, self->piece->length - self->fed);
    if (sd_tick(self->run, (int64_t)length / 4) != SD_OK) longjmp(self->escape, 1);
    memcpy(buffer, self->piece->bytes + self->fed, length);
    self->fed += length;
    return length;
}

/* The offset in `source` just past the first `position` bytes of the pieces. */
static size_t locate(sd_text source, const sd_text *pieces, size_t count, size_t position) {
    size_t offset = 0;
    for (size_t i = 0; i < count; i++) {
        size_t taken = SD_MIN(position, pieces[i].length);
        size_t start = (uintptr_t)pieces[i].bytes - (uintptr_t)source.bytes;
        if (start <= source.length && (taken > 0 || offset == 0)) offset = start + taken;
        position -= taken;
    }
    return offset;
}

static bool is_near(const json_error_t *fault, const char *token) {
    const char *near = strstr(fault->text, "near '");
    return near && strncmp(near + strlen("near '"), token, strlen(token)) == 0;
}

static bool follows_comma(sd_text source, size_t offset) {
    while (offset > 0 && strchr("]} \t\r\n", source.bytes[offset - 1])) offset--;
    return offset > 0 && source.bytes[offset - 1] == ',';
}

/* What people do to JSON by hand, or by printing it from another language. */
static const char *likely_cause(const json_error_t *fault, sd_text source, size_t offset) {
    enum json_error_code code = json_error_code(fault);
    if (sd_text_starts(source, "\x1f\x8b")) return "it is gzip, which needs Content-Encoding: gzip";
    if (sd_text_starts(source, "--") || sd_text_starts(source, "```"))
        return "send the JSON alone, not in a form or a code fence";
    if (code == json_error_invalid_utf8 || memchr(source.bytes, 0, SD_MIN(source.length, 4)))
        return "the text must be saved as UTF-8";
    if (code == json_error_stack_overflow) return "values may nest 2048 deep";
    if (code == json_error_end_of_input_expected)
        return "send one value, or a batch as application/x-ndjson";
    if (code == json_error_numeric_overflow) return "an integer must fit 64 bits";
    if (code != json_error_invalid_syntax) return NULL;
    if (is_near(fault, "'") || is_near(fault, "\u201c")) return "strings take plain double quotes";
    if (is_near(fault, "/") || is_near(fault, "#")) return "JSON has no comments";
    if (is_near(fault, "\u00a0")) return "that is a no-break space";
    if (is_near(fault, "NaN") || is_near(fault, "Infinity")) return "numbers must be finite";
    if (is_near(fault, "True") || is_near(fault, "False") || is_near(fault, "None"))
        return "JSON spells them true, false and null";
    return follows_comma(source, offset) ? "JSON allows no comma before a closing bracket" : NULL;
}

static sd_status refuse(sd_run *run, const json_error_t *fault, sd_text source, size_t offset) {
    size_t line = 1, column = 0;
    for (size_t i = 0; i < offset; i++) {
        if (source.bytes[i] == '\n') line++, column = 0;
        else column += (source.bytes[i] & 0xc0) != 0x80;
    }
    /* jansson's own words for this one name a flag of its API. */
    if (json_error_code(fault) == json_error_null_character)
        sd_error_set(run->error, SD_MALFORMED, NULL, "a string may not hold \\u0000, as at ");
    else sd_error_set(run->error, SD_MALFORMED, NULL, "not JSON: %s at ", fault->text);
    /* A text of one line may be any line of a batch. */
    if (memchr(source.bytes, '\n', source.length)) sd_error_append(run->error, "line %zu, ", line);
    sd_error_append(run->error, "column %zu", SD_MAX(column, 1));
    const char *cause = likely_cause(fault, source, offset);
    if (cause) sd_error_append(run->error, "; %s", cause);
    return SD_MALFORMED;
}

sd_status sd_parse(sd_run *run, sd_arena *arena, sd_text source, const sd_text *pieces,
                   size_t count, json_t **value) {
    parsing self = {.run = run, .arena = arena, .piece = pieces, .pieces_end = pieces + count};
    json_error_t fault;
    if (setjmp(self.escape)) {
        current = NULL;
        return SD_STOPPED;
    }
    current = &self;
    *value = json_load_callback(feed, &self, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &fault);
    current = NULL;
    if (*value) return SD_OK;
    return refuse(run, &fault, source, locate(source, pieces, count, (size_t)fault.position));
}

sd_status sd_parse_into(sd_run *run, sd_arena *arena, sd_text source, sd_text part, json_t *empty) {
    json_t *value;
    SD_TRY(sd_parse(run, arena, source, &part, 1, &value));
    parsing self = {.run = run, .arena = arena};
    if (setjmp(self.escape)) {
        current = NULL;
        return SD_STOPPED;
    }
    current = &self;
    if (json_is_array(value)) json_array_extend(empty, value);
    else json_string_setn_nocheck(empty, json_string_value(value), json_string_length(value));
    current = NULL;
    return SD_OK;
}
