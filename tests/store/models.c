#include "store/cache.h"
#include "stores.h"

#include <pthread.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

static sd_status put(sd_store *store, const char *owner, const char *id, const char *model) {
    bool is_new;
    return CALL(store, put_model, (sd_ref){owner, id}, text(model), text("\"n\":1"), &is_new);
}

typedef struct listing {
    const char *ids;
    int64_t last_serial;
} listing;

static void note_model(void *context, const sd_model_record *model) {
    listing *seen = context;
    ck_assert(sd_text_is(model->description, "\"n\":1") && model->created > 0 && model->bytes > 0);
    *seen = (listing){text_of("%s%s", seen->ids, model->id), model->serial};
}

static listing list(sd_store *store, const char *owner, int64_t before, int64_t limit) {
    listing seen = {""};
    OK(CALL(store, list_models, (sd_page){owner, before, limit}, (sd_visitor){&seen, note_model}));
    return seen;
}

STORE_TEST(a_model_belongs_to_those_who_stored_it) {
    sd_store *store = open_store(options);
    sd_ref anns = {"ann", "m"}, bobs = {"bob", "m"};
    const char *model = text_of("%0300000d", 7);
    bool is_new;
    OK(CALL(store, put_model, anns, text(model), text(""), &is_new));
    ck_assert(is_new);
    OK(CALL(store, put_model, anns, text(model), text(""), &is_new));
    ck_assert(!is_new);
    EXPECT_STATUS(CALL(store, find_model, bobs), SD_NOT_FOUND);
    EXPECT_STATUS(CALL(store, delete_model, bobs), SD_NOT_FOUND);

    OK(put(store, "bob", "m", model));
    OK(CALL(store, delete_model, anns));
    EXPECT_STATUS(CALL(store, describe_model, anns, (sd_visitor){0}), SD_NOT_FOUND);
    store->ops->close(store);

    store = open_store(options);
    sd_writer read = {0};
    OK(CALL(store, read_model, "m", &read));
    ck_assert(strcmp(sd_writer_text(&read), model) == 0);
    OK(CALL(store, delete_model, bobs));
    EXPECT_STATUS(CALL(store, read_model, "m", &read), SD_NOT_FOUND);
    sd_writer_release(&read);
    store->ops->close(store);
}

STORE_TEST(models_are_listed_in_pages_newest_first) {
    sd_store *store = open_store(options);
    for (const char *id = "abcde"; *id; id++)
        OK(put(store, *id == 'c' ? "bob" : "ann", text_of("%c", *id), "{}"));
    listing first = list(store, "ann", INT64_MAX, 3);
    ck_assert_str_eq(first.ids, "edb");
    ck_assert_str_eq(list(store, "ann", first.last_serial, 3).ids, "a");
    ck_assert_str_eq(list(store, "eve", INT64_MAX, 3).ids, "");
    store->ops->close(store);
}

STORE_TEST(stored_bytes_are_capped_for_each_owner) {
    options.owner_bytes = 10;
    sd_store *store = open_store(options);
    OK(put(store, "ann", "a", "123456"));
    OK(put(store, "ann", "a", "123456"));
    EXPECT_STATUS(put(store, "ann", "b", "12345"), SD_TOO_LARGE);
    EXPECT_STATUS(add_job(store, "ann", "j", "12345"), SD_TOO_LARGE);
    OK(put(store, "bob", "b", "12345"));
    OK(add_job(store, "ann", "j", "1234"));
    OK(CALL(store, delete_model, (sd_ref){"ann", "a"}));
    OK(CALL(store, delete_job, (sd_ref){"ann", "j"}));
    OK(put(store, "ann", "c", "1234567890"));
    store->ops->close(store);
}

TEST(a_folder_of_another_format_is_refused) {
    sd_store_options options = sqlite_options();
    sqlite3 *file;
    sqlite3_open(text_of("%s/solverd.db", options.folder), &file);
    sqlite3_exec(file, "PRAGMA user_version = 99", NULL, NULL, NULL);
    sqlite3_close(file);
    sd_store *store;
    ck_assert_int_ne(sd_store_open(&options, &store, &store_error), SD_OK);
    ck_assert_ptr_nonnull(strstr(store_error.detail, "format 99"));
}

TEST(a_redis_of_another_format_is_refused) {
    redis_server redis = {0};
    sd_store_options options = redis_options(&redis);
    const char *command = text_of("redis-cli -p %d -a p@ss -n 2 set solverd:format 99", redis.port);
    ck_assert_int_eq(reap(spawn(command, "/dev/null"), 0), 0);
    sd_store *store;
    ck_assert_int_ne(sd_store_open(&options, &store, &store_error), SD_OK);
    ck_assert_ptr_nonnull(strstr(store_error.detail, "format 99"));
}

TEST(a_malformed_redis_address_is_refused) {
    const char *urls[] = {"localhost:6379", "redis://", "redis://localhost:x",
                          "redis://localhost/1/2"};
    sd_store *store;
    for (size_t i = 0; i < SD_COUNT(urls); i++)
        EXPECT_STATUS(
            sd_store_open(&(sd_store_options){.redis_url = urls[i]}, &store, &store_error),
            SD_INVALID);
}

static const char *path_graph(int length) {
    return text_of("{`type`:`graph`,`edges`:[[0,1,%d],[1,2],[2,3]]}", length);
}

static sd_status borrow(sd_cache *cache, const char *owner, const char *id,
                        const sd_model **model) {
    sd_run run;
    sd_run_init(&run, &store_error);
    return sd_cache_borrow(cache, &run, (sd_ref){owner, id}, run.started, NULL, model);
}

static void *borrow_many(void *cache) {
    for (int i = 0; i < 60; i++) {
        const sd_model *model;
        OK(borrow(cache, "ann", (char[]){(char)('a' + i % 4), 0}, &model));
        EXPECT(strcmp(model->type->name, "graph") == 0, "a graph");
        sd_cache_return(cache, model);
    }
    return NULL;
}

STORE_TEST(threads_share_a_cache_too_small_for_their_models) {
    sd_store *store = open_store(options);
    sd_cache *cache = sd_cache_new((sd_cache_options){store, 1, SIZE_MAX, SD_SECOND});
    for (int i = 0; i < 4; i++) OK(put(store, "ann", text_of("%c", 'a' + i), path_graph(i)));
    pthread_t threads[4];
    for (size_t i = 0; i < SD_COUNT(threads); i++)
        pthread_create(&threads[i], NULL, borrow_many, cache);
    for (size_t i = 0; i < SD_COUNT(threads); i++) pthread_join(threads[i], NULL);
    ck_assert_uint_eq(sd_cache_read_stats(cache).models, 1);
    sd_cache_free(cache);
    ck_assert_uint_eq(sd_process_budget.used, 0);
    store->ops->close(store);
}

STORE_TEST(the_cache_compiles_once_and_sees_a_deletion_by_another_node) {
    sd_store *store = open_store(options), *other = open_store(options);
    sd_cache *cache = sd_cache_new((sd_cache_options){store, SIZE_MAX, SIZE_MAX, SD_SECOND});
    OK(put(other, "ann", "a", path_graph(1)));
    const sd_model *first, *second;
    OK(borrow(cache, "ann", "a", &first));
    OK(borrow(cache, "ann", "a", &second));
    ck_assert_ptr_eq(first, second);
    sd_cache_return(cache, second);
    EXPECT_STATUS(borrow(cache, "bob", "a", &second), SD_NOT_FOUND);

    OK(CALL(other, delete_model, (sd_ref){"ann", "a"}));
    AWAIT(borrow(cache, "ann", "a", &second) == SD_NOT_FOUND);
    ck_assert_str_eq(first->type->name, "graph");
    sd_cache_return(cache, first);
    sd_cache_free(cache);
    store->ops->close(store);
    other->ops->close(other);
}

STORE_TEST(a_model_confirmed_since_a_request_came_outlives_its_deletion_for_that_request) {
    sd_store *store = open_store(options);
    sd_cache *cache = sd_cache_new((sd_cache_options){store, SIZE_MAX, SIZE_MAX, 0});
    OK(put(store, "ann", "a", path_graph(1)));
    sd_run batch;
    sd_run_init(&batch, &store_error);
    const sd_model *model;
    for (int line = 0; line < 3; line++) {
        if (line == 2) OK(CALL(store, delete_model, (sd_ref){"ann", "a"}));
        OK(sd_cache_borrow(cache, &batch, (sd_ref){"ann", "a"}, batch.started, NULL, &model));
        sd_cache_return(cache, model);
    }
    AWAIT(borrow(cache, "ann", "a", &model) == SD_NOT_FOUND);
    sd_cache_free(cache);
    store->ops->close(store);
}

TEST(cached_models_serve_while_redis_is_away) {
    redis_server redis = {0};
    sd_store *store = open_store(redis_options(&redis));
    sd_cache *cache = sd_cache_new((sd_cache_options){store, SIZE_MAX, SIZE_MAX, 0});
    OK(put(store, "ann", "a", path_graph(1)));
    const sd_model *model;
    OK(borrow(cache, "ann", "a", &model));
    sd_cache_return(cache, model);

    reap(redis.process, SIGTERM);
    OK(borrow(cache, "ann", "a", &model));
    sd_cache_return(cache, model);
    EXPECT_STATUS(borrow(cache, "bob", "a", &model), SD_UNAVAILABLE);
    int64_t backlog;
    EXPECT_STATUS(CALL(store, tend, &backlog), SD_UNAVAILABLE);

    start_redis(&redis);
    OK(CALL(store, tend, &backlog));
    ck_assert_str_eq(list(store, "ann", INT64_MAX, 9).ids, "a");
    sd_cache_free(cache);
    store->ops->close(store);
}
