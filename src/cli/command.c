#include "cli/command.h"

#include "core/memory.h"
#include "core/suggest.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_BYTES = 64, MAX_OPERANDS = 2, HELP_COLUMN = 30, HELP_WIDTH = 100 };

typedef struct parser {
    const sd_command *command;
    sd_run *run;
    char *settings;
    uint64_t given; /* a bit for each flag seen among the arguments */
    char *operands[MAX_OPERANDS];
    size_t operand_count;
} parser;

int sd_complain(int exit_status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("solverd: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return exit_status;
}

static void print_wrapped(const char *text, int column) {
    for (int length; *text; text += length + (text[length] == ' ')) {
        length = (int)strcspn(text, " ");
        if (column + length >= HELP_WIDTH) column = printf("\n%*s", HELP_COLUMN, "") - 1;
        column += printf(" %.*s", length, text);
    }
    putchar('\n');
}

static void print_help(const sd_command *command) {
    printf("Usage: solverd %s%s%s%s\n\n%s\n", command->name, command->flags ? " [FLAG...]" : "",
           command->operands ? " " : "", command->operands ? command->operands : "", command->help);
    if (!command->flags) return;
    puts("\nEach flag is also an environment variable: --memory-mb is SOLVERD_MEMORY_MB.\n");
    for (const sd_flag *flag = command->flags; flag->name; flag++) {
        int column = printf("  --%s %s", flag->name, flag->placeholder ? flag->placeholder : "");
        column += printf("%*s", SD_MAX(HELP_COLUMN - column, 0), "");
        char text[512];
        snprintf(text, sizeof text, flag->fallback ? "%s Default: %s." : "%s", flag->help,
                 flag->fallback);
        print_wrapped(text, column);
    }
}

static sd_status set_number(parser *self, const sd_flag *flag, const char *source,
                            const char *text) {
    char *end;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    if (errno || end == text || *end || number < flag->min || number > flag->max)
        return sd_invalid(self->run, NULL,
                          "%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"",
                          source, flag->min, flag->max, text);
    memcpy(self->settings + flag->offset, &number, sizeof number);
    return SD_OK;
}

static sd_status set_switch(parser *self, const sd_flag *flag, const char *source,
                            const char *text) {
    static const char *const words[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < SD_COUNT(words); i++) {
        if (strcasecmp(text, words[i]) != 0) continue;
        *(bool *)(self->settings + flag->offset) = i % 2;
        return SD_OK;
    }
    return sd_invalid(self->run, NULL, "%s takes true or false, not \"%s\"", source, text);
}

static sd_status set_text(parser *self, const sd_flag *flag, const char *text, bool adds) {
    char **setting = (char **)(self->settings + flag->offset), *joined;
    const char *before = adds ? *setting : "";
    SD_TRY(SD_ALLOC(self->run, joined, strlen(before) + strlen(text) + 2));
    sprintf(joined, "%s%s%s", before, adds ? "," : "", text);
    *setting = joined;
    return SD_OK;
}

static sd_status set(parser *self, const sd_flag *flag, const char *source, const char *text) {
    if (flag->form == SD_FLAG_NUMBER) return set_number(self, flag, source, text);
    if (flag->form == SD_FLAG_SWITCH) return set_switch(self, flag, source, text);
    bool is_repeated = self->given >> (flag - self->command->flags) & 1;
    return set_text(self, flag, text, is_repeated && flag->form == SD_FLAG_LIST);
}

static sd_status read_environment(parser *self) {
    for (const sd_flag *flag = self->command->flags; flag && flag->name; flag++) {
        if (self->given >> (flag - self->command->flags) & 1) continue;
        char variable[NAME_BYTES];
        snprintf(variable, sizeof variable, "SOLVERD_%s", flag->name);
        for (char *c = variable; *c; c++) *c = *c == '-' ? '_' : (char)toupper(*c);
        const char *text = getenv(variable);
        if (!text || !*text) text = flag->fallback;
        if (text) SD_TRY(set(self, flag, variable, text));
    }
    return SD_OK;
}

static sd_status find_flag(parser *self, const char *typed, const sd_flag **found) {
    sd_suggestion suggestion = {.typed = typed + strspn(typed, "-")};
    for (*found = self->command->flags; *found && (*found)->name; ++*found) {
        if (typed[1] == '-' && strcmp(typed + 2, (*found)->name) == 0) return SD_OK;
        sd_suggest_offer(&suggestion, (*found)->name);
    }
    sd_error_set(self->run->error, SD_INVALID, NULL, "unknown flag %s", typed);
    if (suggestion.best) sd_error_append(self->run->error, "; did you mean --%s?", suggestion.best);
    return SD_INVALID;
}

/* Reads `--name`, `--name=value` or `--name value`, and leaves `*cursor` on the last it took. */
static sd_status read_flag(parser *self, char ***cursor) {
    char typed[NAME_BYTES], *value = strchr(**cursor, '=');
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(**cursor, "="), **cursor);
    const sd_flag *flag;
    SD_TRY(find_flag(self, typed, &flag));
    if (value) value++;
    else if (flag->form != SD_FLAG_SWITCH &&
             (!(value = *++*cursor) || strncmp(value, "--", 2) == 0))
        return sd_invalid(self->run, NULL, "%s needs a value: %s", typed, flag->placeholder);
    SD_TRY(set(self, flag, typed, value ? value : "true"));
    self->given |= UINT64_C(1) << (flag - self->command->flags);
    if (flag->is_secret && value) memset(value, '*', strlen(value));
    return SD_OK;
}

static sd_status parse(parser *self, char **arguments) {
    const sd_command *command = self->command;
    SD_TRY(SD_ALLOC(self->run, self->settings, command->settings_size));
    for (; *arguments; arguments++) {
        if ((*arguments)[0] == '-' && (*arguments)[1]) SD_TRY(read_flag(self, &arguments));
        else if (self->operand_count == command->operand_count)
            return sd_invalid(self->run, NULL, "unexpected argument \"%s\"", *arguments);
        else self->operands[self->operand_count++] = *arguments;
    }
    if (self->operand_count < command->operand_count)
        return sd_invalid(self->run, NULL, "%s needs %s", command->name, command->operands);
    return read_environment(self);
}

int sd_command_run(const sd_command *command, char **arguments) {
    for (char **argument = arguments; *argument; argument++) {
        if (strcmp(*argument, "--help") != 0 && strcmp(*argument, "-h") != 0) continue;
        print_help(command);
        return EXIT_SUCCESS;
    }
    sd_error error = {.detail = "out of memory"};
    sd_run run;
    sd_run_init(&run, &error);
    parser self = {.command = command, .run = &run};
    int exit_status = parse(&self, arguments) == SD_OK
                          ? command->run(self.settings, self.operands)
                          : sd_complain(SD_EXIT_BAD_INPUT, "%s\nSee `solverd %s --help`.",
                                        error.detail, command->name);
    sd_run_release(&run);
    return exit_status;
}
