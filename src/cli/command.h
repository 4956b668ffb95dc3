/* cli/command.h: commands and their flags. One declaration of a flag gives its parsing, its
 * default, its line of help and its environment variable: `--max-body-mb` is also
 * SOLVERD_MAX_BODY_MB. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SD_EXIT_FAILURE = 1, SD_EXIT_BAD_INPUT = 2 };

typedef enum sd_flag_form {
    SD_FLAG_NUMBER, /* fills an int64_t */
    SD_FLAG_SWITCH, /* a bool */
    SD_FLAG_TEXT,   /* a `const char *` */
    SD_FLAG_LIST,   /* the same, but repeating the flag adds a comma and more */
} sd_flag_form;

typedef struct sd_flag {
    const char *name, *placeholder;
    size_t offset; /* in the command's settings */
    const char *help;
    sd_flag_form form;
    const char *fallback; /* the default, as it would be typed; without one the setting is zero */
    int64_t min, max;
    bool is_secret; /* is wiped from the command line that other processes see */
} sd_flag;

typedef struct sd_command {
    const char *name, *summary, *help;
    const char *operands; /* as the usage line shows them */
    size_t operand_count;
    const sd_flag *flags; /* ends with a zero item; may be NULL */
    size_t settings_size;
    int (*run)(void *settings, char **operands); /* returns the exit status */
} sd_command;

extern const sd_command sd_serve_command, sd_solve_command, sd_health_command, sd_openapi_command;

/* Reads the environment and then `arguments` (NULL-ended), and runs the command or shows its help.
 * Returns the exit status. */
int sd_command_run(const sd_command *command, char **arguments);
/* Prints "solverd: ..." on standard error, and returns `exit_status`. */
int sd_complain(int exit_status, const char *format, ...) __attribute__((format(printf, 2, 3)));
