#include "cli/command.h"
#include "core/suggest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const sd_command *const commands[] = {&sd_serve_command, &sd_solve_command,
                                             &sd_health_command, &sd_openapi_command};

static void print_usage(FILE *out) {
    fputs("solverd solves search, constraint, game, MDP and reinforcement learning problems.\n\n"
          "Usage: solverd COMMAND [FLAG...]\n\n",
          out);
    for (size_t i = 0; i < SD_COUNT(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`solverd COMMAND --help` lists a command's flags; `solverd --version` prints the "
          "version.\n",
          out);
}

int main(int count, char **arguments) {
    if (count < 2) {
        print_usage(stderr);
        return SD_EXIT_BAD_INPUT;
    }
    const char *name = arguments[1];
    if (strcmp(arguments[count - 1], "--version") == 0) {
        puts("solverd " SD_VERSION);
        return EXIT_SUCCESS;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    sd_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < SD_COUNT(commands); i++) {
        if (strcmp(name, commands[i]->name) == 0) return sd_command_run(commands[i], arguments + 2);
        sd_suggest_offer(&suggestion, commands[i]->name);
    }
    sd_error error;
    sd_error_set(&error, SD_INVALID, NULL, "unknown command \"%s\"", name);
    sd_suggest_append(&suggestion, &error);
    return sd_complain(SD_EXIT_BAD_INPUT, "%s\nSee `solverd --help`.", error.detail);
}
