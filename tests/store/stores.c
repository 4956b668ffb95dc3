#include "stores.h"

#include <sodium.h>
#include <string.h>

_Thread_local sd_error store_error;

sd_store_options sqlite_options(void) {
    return (sd_store_options){temporary_folder(), .job_ttl_ms = 600000, .lease_ms = 600000};
}

sd_store_options redis_options(redis_server *redis) {
    sd_store_options options = sqlite_options();
    start_redis(redis);
    options.redis_url = redis->url;
    return options;
}

sd_store *open_store(sd_store_options options) {
    sd_store *store;
    ck_assert_int_ge(sodium_init(), 0);
    OK(sd_store_open(&options, &store, &store_error));
    return store;
}

sd_text text(const char *string) { return (sd_text){string, strlen(string)}; }

sd_status add_job(sd_store *store, const char *owner, const char *id, const char *request) {
    char given[SD_ID_BYTES];
    return CALL(store, add_job, &(sd_new_job){{owner, id}, "search", text(request)}, given);
}

static void copy_job(void *context, const sd_job_record *job) {
    sd_job_record *copy = context;
    *copy = *job;
    copy->id = text_of("%s", job->id);
    copy->kind = text_of("%s", job->kind);
    copy->progress = text(text_of("%.*s", (int)job->progress.length, job->progress.bytes));
    copy->text =
        text(job->text.length ? text_of("%.*s", (int)job->text.length, job->text.bytes) : "");
}

sd_job_record read_job(sd_store *store, const char *owner, const char *id) {
    sd_job_record job;
    OK(CALL(store, read_job, (sd_ref){owner, id}, SD_JOB_OUTCOME,
            (sd_visitor){&job, .job = copy_job}));
    return job;
}
