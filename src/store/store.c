#include "store/backend.h"

#include <inttypes.h>

sd_status sd_store_open(const sd_store_options *options, sd_store **store, sd_error *error) {
    return (options->redis_url ? sd_redis_open : sd_sqlite_open)(options, store, error);
}

sd_status sd_store_refuse(const sd_store *store, sd_refusal refusal, sd_error *error) {
    const sd_store_options *options = &store->options;
    switch (refusal) {
    case SD_NOT_REFUSED: break;
    case SD_NO_MODEL:
        return sd_fail(error, SD_NOT_FOUND, NULL,
                       "there is no stored model with this id; POST /v1/models stores one");
    case SD_NO_JOB:
        return sd_fail(error, SD_NOT_FOUND, NULL,
                       "there is no such job; a job is kept for %" PRId64 " s after it ends",
                       options->job_ttl_ms / 1000);
    case SD_KEY_REUSED:
        return sd_fail(error, SD_INVALID, NULL,
                       "this Idempotency-Key was already used for a different request");
    case SD_BACKLOG_FULL:
        return sd_fail(error, SD_UNAVAILABLE, NULL,
                       "the backlog is full: %" PRId64 " jobs are unfinished", options->backlog);
    case SD_TOO_MANY_JOBS:
        return sd_fail(error, SD_STOPPED, NULL,
                       "an owner may have %" PRId64 " unfinished jobs; wait for one, or cancel one",
                       options->owner_jobs);
    case SD_TOO_MANY_BYTES:
        return sd_fail(error, SD_TOO_LARGE, NULL,
                       "an owner may store %" PRId64 " bytes; delete some models or jobs",
                       options->owner_bytes);
    case SD_NO_MEMORY: return sd_fail(error, SD_UNAVAILABLE, NULL, "no memory is free");
    }
    return SD_OK;
}

sd_status sd_store_check_format(int64_t format, sd_error *error) {
    if (format == SD_STORE_FORMAT) return SD_OK;
    return sd_fail(error, SD_INTERNAL, NULL,
                   "the store has format %" PRId64 ", and this version of solverd reads format %d",
                   format, SD_STORE_FORMAT);
}

void *sd_shelf_take(sd_shelf *shelf) {
    pthread_mutex_lock(&shelf->lock);
    void *connection = shelf->count ? shelf->connections[--shelf->count] : NULL;
    pthread_mutex_unlock(&shelf->lock);
    return connection;
}

bool sd_shelf_put(sd_shelf *shelf, void *connection) {
    pthread_mutex_lock(&shelf->lock);
    bool has_room = shelf->count < SD_COUNT(shelf->connections);
    if (has_room) shelf->connections[shelf->count++] = connection;
    pthread_mutex_unlock(&shelf->lock);
    return has_room;
}
