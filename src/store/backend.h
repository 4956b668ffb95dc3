/* store/backend.h: what the two stores share: their refusals, and a shelf of idle connections. */
#pragma once
#include "store/store.h"

#include <pthread.h>

typedef enum sd_refusal {
    SD_NOT_REFUSED,
    SD_NO_MODEL,
    SD_NO_JOB,
    SD_KEY_REUSED,
    SD_BACKLOG_FULL,
    SD_TOO_MANY_JOBS,
    SD_TOO_MANY_BYTES,
    SD_NO_MEMORY,
} sd_refusal;

/* Describes a refusal, and returns its status. */
sd_status sd_store_refuse(const sd_store *store, sd_refusal refusal, sd_error *error);
sd_status sd_store_check_format(int64_t format, sd_error *error);

typedef struct sd_shelf {
    pthread_mutex_t lock;
    void *connections[32];
    size_t count;
} sd_shelf;

/* NULL if the shelf is empty. */
void *sd_shelf_take(sd_shelf *shelf);
/* False if the shelf is full: the caller closes the connection. */
bool sd_shelf_put(sd_shelf *shelf, void *connection);

sd_status sd_sqlite_open(const sd_store_options *options, sd_store **store, sd_error *error);
sd_status sd_redis_open(const sd_store_options *options, sd_store **store, sd_error *error);
