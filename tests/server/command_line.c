#include "daemon.h"
#include "support/files.h"

#include <pty.h>
#include <stdlib.h>
#include <unistd.h>

/* Runs a shell command, which must exit with `status` and print `part`. */
static void expect_run(const char *command, int status, const char *part) {
    const char *path = text_of("%s/output", temporary_folder());
    int exit_status = reap(spawn(text_of("%s", command), path), 0);
    const char *output = keep(read_file(path));
    ck_assert_msg(exit_status == status && strstr(output, text_of("%s", part)),
                  "%s: exit status %d, and %.600s", command, exit_status, output);
}

TEST(solve_prints_a_result_or_a_problem) {
    expect_run("echo '" ROUTE "' | " SOLVERD " solve search -", 0, "`cost`:5");
    expect_run("echo '{`modle`:1}' | " SOLVERD " solve search -", 2, "`pointer`:`/modle`");
    expect_run(SOLVERD " solve search /dev/null", 2, "`status`:400");
    expect_run(SOLVERD " solve search /no/such/file", 2, "cannot read /no/such/file");
    expect_run(SOLVERD " solve serch -", 2, "did you mean `search`");
    expect_run(SOLVERD " solve search", 2, "needs KIND FILE");
}

TEST(solve_shows_progress_on_a_terminal_and_answers_ctrl_c) {
    const char *folder = temporary_folder(), *output = text_of("%s/output", folder);
    expect_run(text_of("echo '%s' > %s/request", endless(60000), folder), 0, "");
    int terminal, other_end;
    char name[64], shown[256] = "";
    ck_assert_int_eq(openpty(&terminal, &other_end, name, NULL, NULL), 0);
    pid_t process =
        spawn(text_of("exec " SOLVERD " solve search %s/request 2>%s", folder, name), output);
    ck_assert(read(terminal, shown, sizeof shown - 1) > 0 && strstr(shown, "elapsed_ms"));
    ck_assert_int_eq(reap(process, SIGINT), 0);
    expect_reply(json_loads(keep(read_file(output)), 0, NULL), "{`stopped`:`cancelled`}");
}

TEST(help_and_mistakes_are_explained) {
    expect_run(SOLVERD " --version", 0, "solverd " SD_VERSION);
    expect_run(SOLVERD " --help", 0, "serve");
    expect_run(SOLVERD " serve --help", 0, "--max-body-mb N");
    expect_run(SOLVERD " serv", 2, "did you mean `serve`");
    expect_run(SOLVERD " serve --worker 2", 2, "did you mean --workers");
    expect_run(SOLVERD " serve --port", 2, "--port needs a value");
    expect_run(SOLVERD " serve --data --open --port x", 2, "--data needs a value");
    expect_run("SOLVERD_PORT=http " SOLVERD " serve", 2, "SOLVERD_PORT takes a whole number");

    const char *serve = text_of(SOLVERD " serve --port=0 --data %s", temporary_folder());
    expect_run(text_of("%s --api-key secret", serve), 2, "API key 1 is not OWNER:SECRET");
    expect_run(text_of("%s --api-key a:b:sovle", serve), 2, ":solve");
    expect_run(text_of("%s --api-key a:s,b:s", serve), 2, "repeats");
    expect_run(text_of("%s --api-key a:s --open", serve), 2, "--open");
    expect_run(text_of("%s --cors-origin app.example", serve), 2, "no origin");
    expect_run(text_of("%s --data /dev/null/x", serve), 1, "cannot make the data folder");
}

TEST(flags_come_from_the_environment_unless_given) {
    setenv("SOLVERD_WORKERS", "3", true);
    setenv("SOLVERD_PORT", "not used", true);
    node server = start_node(NULL, "");
    ck_assert(metric(server, "solverd_workers") == 3);
    const char *health = text_of(SOLVERD " health --port %d", server.port);
    expect_run(health, 0, "");
    expect_run(text_of(SOLVERD " serve --port %d", server.port), 1, "in use");
    stop_node(server);
    expect_run(health, 1, "no healthy server");
}
