/* `solverd solve`: one request, with no server. */
#include "protocol/solve.h"
#include "cli/command.h"
#include "core/suggest.h"
#include "core/thread.h"
#include "protocol/problem.h"
#include "server/machine.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
enum { LONGEST_SHOWN_VALUE = 24 };

typedef struct solve_settings {
    int64_t memory_mb;
    bool quiet;
} solve_settings;

typedef struct solving {
    const sd_kind *kind;
    sd_writer request, reply;
    bool shows_progress;
    sd_status status;
} solving;

static atomic_bool interrupted;

static void interrupt(int signal_number) { interrupted = true; }

/* Shows, on one line, the members of a progress event that are short enough to read. */
static void show_progress(void *context, const char *text, size_t length) {
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    char line[256] = "";
    size_t width = SD_MIN(window.ws_col ? window.ws_col : 80U, sizeof line), used = 0;
    const char *at = text, *end = text + length, *value;
    for (sd_text key; (value = sd_skim_key(at, end, &key)) && (at = sd_skim_value(value, end));) {
        size_t size = (size_t)(at - value);
        if (size > LONGEST_SHOWN_VALUE || used + key.length + size + 3 >= width) continue;
        used += (size_t)sprintf(line + used, "%.*s %.*s  ", (int)key.length, key.bytes, (int)size,
                                value);
    }
    fprintf(stderr, ERASE_LINE "%s", line);
}

static unsigned grant_threads(void *context, unsigned wanted) {
    unsigned cores = sd_machine_cores();
    return SD_MIN(wanted, cores);
}

static void *solve(void *argument) {
    solving *self = argument;
    sd_host host = {
        .default_memory = SD_MIN(sd_process_budget.limit, SD_DEFAULT_MEMORY_MB * SD_MEGABYTE),
        .max_memory = sd_process_budget.limit,
        .cancel = &interrupted,
        .listener = {self->shows_progress ? show_progress : NULL},
        .grant_threads = grant_threads,
    };
    sd_outcome outcome;
    sd_text request = {self->request.text, self->request.length};
    self->status = sd_solve(self->kind, request, &host, &self->reply, &outcome);
    if (self->status != SD_OK)
        sd_problem_write(&self->reply, sd_http_status(self->status), &outcome.error, &outcome.id);
    sd_writer_release(&outcome.id);
    if (self->shows_progress) fputs(ERASE_LINE, stderr);
    return NULL;
}

static int solve_and_print(solving *self) {
    /* A second Ctrl-C kills. */
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = (int)SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);

    pthread_t thread;
    if (sd_thread_start(&thread, solve, self)) pthread_join(thread, NULL);
    else solve(self);

    if (puts(sd_writer_text(&self->reply)) == EOF || fflush(stdout) == EOF)
        return sd_complain(SD_EXIT_FAILURE, "cannot write the result: %s", strerror(errno));
    if (self->status == SD_OK) return EXIT_SUCCESS;
    return sd_http_status(self->status) < 500 ? SD_EXIT_BAD_INPUT : SD_EXIT_FAILURE;
}

/* Returns 0 or an error number. */
static int read_request(const char *path, sd_writer *request) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!file) return errno;
    char chunk[64 << 10];
    for (size_t length; !request->failed && (length = fread(chunk, 1, sizeof chunk, file));)
        sd_write_bytes(request, chunk, length);
    sd_writer_text(request);
    int fault = ferror(file) ? errno : request->failed ? ENOMEM : 0;
    if (file != stdin) fclose(file);
    return fault;
}

static int refuse_kind(const char *name) {
    sd_error error;
    sd_suggestion suggestion = {.typed = name};
    sd_error_set(&error, SD_INVALID, NULL, "unknown kind \"%s\": the kinds are", name);
    for (size_t i = 0; sd_kind_at(i); i++) {
        sd_error_append(&error, "%s %s", i ? "," : "", sd_kind_at(i)->name);
        sd_suggest_offer(&suggestion, sd_kind_at(i)->name);
    }
    sd_suggest_append(&suggestion, &error);
    return sd_complain(SD_EXIT_BAD_INPUT, "%s", error.detail);
}

static int run(void *argument, char **operands) {
    const solve_settings *settings = argument;
    solving self = {
        .kind = sd_kind_find(operands[0]),
        .request = {&sd_process_budget},
        .reply = {&sd_process_budget},
        .shows_progress = !settings->quiet && isatty(STDERR_FILENO),
    };
    if (!self.kind) return refuse_kind(operands[0]);
    size_t memory = (size_t)settings->memory_mb * SD_MEGABYTE;
    sd_machine_limit_memory(memory ? memory : sd_machine_memory());

    int fault = read_request(operands[1], &self.request);
    int exit_status =
        fault ? sd_complain(SD_EXIT_BAD_INPUT, "cannot read %s: %s", operands[1], strerror(fault))
              : solve_and_print(&self);
    sd_writer_release(&self.request);
    sd_writer_release(&self.reply);
    return exit_status;
}

static const sd_flag flags[] = {
    {"memory-mb", "N", offsetof(solve_settings, memory_mb),
     "Memory for the whole process. Default: the cgroup's limit, or the machine's memory.",
     .min = 32, .max = INT32_MAX},
    {"quiet", NULL, offsetof(solve_settings, quiet), "Show no progress on the terminal.",
     SD_FLAG_SWITCH},
    {0},
};

const sd_command sd_solve_command = {
    .name = "solve",
    .summary = "solve one request from a file, with no server",
    .help = "Solves the request in FILE (- is standard input) and prints the JSON that the server\n"
            "would answer. KIND is search, csp, game, mdp or rl. Ctrl-C prints the best answer so\n"
            "far. The exit status is 0 for a result and 2 for a bad request.",
    .operands = "KIND FILE",
    .operand_count = 2,
    .flags = flags,
    .settings_size = sizeof(solve_settings),
    .run = run,
};
