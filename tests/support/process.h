/* Child processes and folders for a test. None outlives the test, even one that fails. */
#pragma once
#include "core/clock.h"

#include <stdbool.h>
#include <sys/types.h>

/* An empty folder. The text lives as long as the test. */
const char *temporary_folder(void);
/* Like sprintf, with ` for ". The text lives as long as the test. */
char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Keeps memory from malloc until the test ends. */
void *keep(void *memory);

/* Runs a shell command, with both of its outputs appended to the file `output`. */
pid_t spawn(const char *command, const char *output);
/* Sends the signal, unless it is 0, and returns the exit status, or minus the fatal signal. */
int reap(pid_t process, int signal);
void pause_ms(int ms);

/* Tries `condition` until it holds. The test fails if that takes 30 s. */
#define AWAIT(condition)                                                                           \
    for (int64_t until_ = sd_clock_now() + 30 * SD_SECOND; !(condition); pause_ms(5))              \
    ck_assert_msg(sd_clock_now() < until_, "never saw %s", #condition)

typedef struct redis_server {
    pid_t process;
    int port;
    const char *folder, *url;
} redis_server;

/* Starts redis-server on loopback with a password, or starts it again with the data that it had. */
void start_redis(redis_server *redis);
