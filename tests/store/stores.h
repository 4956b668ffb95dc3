/* Runs one test on each of the two stores. */
#pragma once
#include "store/store.h"
#include "support/process.h"
#include "support/suite.h"

/* The body gets options for an empty store, which it may change before open_store. */
#define STORE_TEST(name)                                                                           \
    static void name##_body(sd_store_options options);                                             \
    TEST(name##_in_sqlite) { name##_body(sqlite_options()); }                                      \
    TEST(name##_in_redis) { name##_body(redis_options(&(redis_server){0})); }                      \
    static void name##_body(sd_store_options options)

/* Calls an operation of the store, and yields its status. */
#define CALL(store, operation, ...) (store)->ops->operation(store, __VA_ARGS__, &store_error)
#define EXPECT_STATUS(call, status) EXPECT((call) == (status), "%s: %s", #call, store_error.detail)
#define OK(call) EXPECT_STATUS(call, SD_OK)

extern _Thread_local sd_error store_error;

sd_store_options sqlite_options(void);
sd_store_options redis_options(redis_server *redis);
sd_store *open_store(sd_store_options options);

sd_text text(const char *string);
sd_status add_job(sd_store *store, const char *owner, const char *id, const char *request);
/* Copies of the job's record and its outcome. */
sd_job_record read_job(sd_store *store, const char *owner, const char *id);
