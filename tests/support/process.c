#include "support/process.h"

#include "support/files.h"

#include <check.h>
#include <fcntl.h>
#include <ftw.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct kept {
    struct kept *next;
    void *memory;
} kept;

static _Atomic(kept *) all_kept;
static char root[] = "/tmp/solverd-test-XXXXXX";

void *keep(void *memory) {
    kept *added = malloc(sizeof *added);
    added->memory = memory;
    added->next = atomic_exchange(&all_kept, added);
    return memory;
}

char *text_of(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0) abort();
    va_end(arguments);
    for (char *mark = text; (mark = strchr(mark, '`'));) *mark = '"';
    return keep(text);
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk) {
    return remove(path);
}

static void remove_root(void) { nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS); }

const char *temporary_folder(void) {
    static bool has_root;
    if (!has_root && mkdtemp(root)) atexit(remove_root);
    has_root = true;
    const char *folder = mkdtemp(text_of("%s/XXXXXX", root));
    ck_assert_ptr_nonnull(folder);
    return folder;
}

pid_t spawn(const char *command, const char *output) {
    int file = open(output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    pid_t process = fork();
    if (process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(file, STDOUT_FILENO);
        dup2(file, STDERR_FILENO);
        execl("/bin/sh", "sh", "-c", command, NULL);
        _exit(EXIT_FAILURE);
    }
    close(file);
    ck_assert_int_gt(process, 0);
    return process;
}

int reap(pid_t process, int signal) {
    int status;
    if (signal) kill(process, signal);
    ck_assert_int_eq(waitpid(process, &status, 0), process);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

void pause_ms(int ms) { usleep((useconds_t)ms * 1000); }

static int free_port(void) {
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert(!bind(probe, (struct sockaddr *)&address, size) &&
              !getsockname(probe, (struct sockaddr *)&address, &size));
    close(probe);
    return ntohs(address.sin_port);
}

void start_redis(redis_server *redis) {
    if (!redis->folder) redis->folder = temporary_folder();
    if (!redis->port) redis->port = free_port();
    redis->url = text_of("redis://:p%%40ss@127.0.0.1:%d/2", redis->port);
    const char *log = text_of("%s/log", temporary_folder());
    redis->process =
        spawn(text_of("exec redis-server --bind 127.0.0.1 --port %d --dir %s --save '' "
                      "--appendonly yes --requirepass p@ss",
                      redis->port, redis->folder),
              log);
    AWAIT(strstr(keep(read_file(log)), "Ready to accept connections"));
}
