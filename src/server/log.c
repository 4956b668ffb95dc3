#include "server/log.h"

#include "core/thread.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MAX_UNWRITTEN (4 * SD_MEGABYTE)
#define GATHER_TIME (20 * SD_MILLISECOND)

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    sd_writer lines;
    size_t line_start;
    bool is_idle, is_stopping;
    atomic_uint_fast64_t dropped;
} state = {PTHREAD_MUTEX_INITIALIZER};

static void *write_lines(void *unused) {
    sd_writer batch = {0};
    pthread_mutex_lock(&state.lock);
    while (state.lines.length || !state.is_stopping) {
        state.is_idle = !state.lines.length;
        if (state.is_idle) {
            pthread_cond_wait(&state.changed, &state.lock);
            continue;
        }
        sd_writer emptied = batch;
        batch = state.lines;
        state.lines = emptied;
        pthread_mutex_unlock(&state.lock);
        for (ssize_t done = 0, count; done < (ssize_t)batch.length; done += count)
            if ((count = write(STDERR_FILENO, batch.text + done, batch.length - (size_t)done)) <= 0)
                break;
        sd_writer_clear(&batch);
        pthread_mutex_lock(&state.lock);
        if (!state.is_stopping) sd_condition_wait(&state.changed, &state.lock, GATHER_TIME);
    }
    sd_writer_release(&state.lines);
    pthread_mutex_unlock(&state.lock);
    sd_writer_release(&batch);
    return NULL;
}

bool sd_log_start(void) {
    sd_condition_init(&state.changed);
    return sd_thread_start(&state.thread, write_lines, NULL);
}

void sd_log_stop(void) {
    pthread_mutex_lock(&state.lock);
    state.is_stopping = true;
    pthread_cond_signal(&state.changed);
    pthread_mutex_unlock(&state.lock);
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec++;
    pthread_timedjoin_np(state.thread, NULL, &until);
}

sd_writer *sd_log_begin(const char *level, const char *event) {
    pthread_mutex_lock(&state.lock);
    sd_writer *line = &state.lines;
    state.line_start = line->length;
    sd_begin_object(line);
    sd_write_time(sd_key(line, "time"), sd_clock_unix_ms());
    sd_write_string(sd_key(line, "level"), level);
    sd_write_string(sd_key(line, "event"), event);
    return line;
}

void sd_log_end(void) {
    sd_write_bytes(&state.lines, "}\n", 2);
    if (state.lines.failed || state.lines.length > MAX_UNWRITTEN) {
        sd_writer_clear(&state.lines);
        state.lines.length = state.line_start;
        state.dropped++;
    }
    if (state.is_idle) pthread_cond_signal(&state.changed);
    state.is_idle = false;
    pthread_mutex_unlock(&state.lock);
}

void sd_log(const char *level, const char *event, const char *key, const char *value) {
    sd_writer *line = sd_log_begin(level, event);
    if (key) sd_write_string(sd_key(line, key), value);
    sd_log_end();
}

uint64_t sd_log_dropped(void) { return state.dropped; }
