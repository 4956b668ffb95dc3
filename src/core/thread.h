/* core/thread.h: starting threads that may solve, and waiting by the monotonic clock. */
#pragma once
#include "core/run.h"

#include <pthread.h>

/* The thread has SD_STACK_BYTES of stack. With `thread` NULL it is detached. */
static inline bool sd_thread_start(pthread_t *thread, void *(*body)(void *), void *argument) {
    pthread_t unnamed;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SD_STACK_BYTES);
    if (!thread) pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    int fault = pthread_create(thread ? thread : &unnamed, &attributes, body, argument);
    pthread_attr_destroy(&attributes);
    return fault == 0;
}

static inline void sd_condition_init(pthread_cond_t *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

/* Returns false if the time ran out. `condition` must come from sd_condition_init. */
static inline bool sd_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock,
                                     int64_t duration) {
    int64_t until = sd_clock_now() + duration;
    struct timespec time = {until / SD_SECOND, until % SD_SECOND};
    return pthread_cond_timedwait(condition, lock, &time) == 0;
}
