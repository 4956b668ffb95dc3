#include "stores.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* `claim->id` is empty if there was nothing to claim. */
static sd_claim try_claim(sd_store *store, const char *expected_request) {
    sd_claim claim = {0};
    sd_writer request = {0};
    sd_status status = CALL(store, claim_job, &claim, &request);
    EXPECT(status == SD_OK || status == SD_NOT_FOUND, "%s", store_error.detail);
    if (status == SD_OK && expected_request)
        EXPECT(strcmp(sd_writer_text(&request), expected_request) == 0, "another request");
    sd_writer_release(&request);
    return claim;
}

static int64_t backlog_of(sd_store *store) {
    int64_t backlog;
    OK(CALL(store, tend, &backlog));
    return backlog;
}

STORE_TEST(a_job_is_queued_claimed_and_finished) {
    sd_store *store = open_store(options);
    OK(add_job(store, "ann", "a", "first"));
    OK(add_job(store, "bob", "b", "second"));
    ck_assert_int_eq(read_job(store, "ann", "a").state, SD_JOB_QUEUED);
    EXPECT_STATUS(CALL(store, read_job, (sd_ref){"bob", "a"}, SD_JOB_OUTCOME, (sd_visitor){0}),
                  SD_NOT_FOUND);

    sd_claim claim = try_claim(store, "first");
    ck_assert(!strcmp(claim.owner, "ann") && !strcmp(claim.kind, "search") && claim.tries == 1);
    OK(CALL(store, renew_job, &claim, text("half")));
    OK(CALL(store, renew_job, &claim, text("")));
    sd_job_record job = read_job(store, "ann", "a");
    ck_assert(job.state == SD_JOB_RUNNING && job.started >= job.created && !job.ended);
    ck_assert(sd_text_is(job.progress, "half") && !job.text.length);
    ck_assert_int_eq(backlog_of(store), 2);

    OK(CALL(store, finish_job, &claim, SD_JOB_DONE, text("answer")));
    EXPECT_STATUS(CALL(store, finish_job, &claim, SD_JOB_FAILED, text("late")), SD_NOT_FOUND);
    job = read_job(store, "ann", "a");
    ck_assert(job.state == SD_JOB_DONE && job.ended >= job.started &&
              sd_text_is(job.text, "answer"));
    ck_assert_int_eq(backlog_of(store), 1);
    ck_assert_str_eq(try_claim(store, "second").id, "b");
    ck_assert_str_eq(try_claim(store, NULL).id, "");
    store->ops->close(store);
}

STORE_TEST(an_idempotency_key_names_one_job_of_one_owner) {
    sd_store *store = open_store(options);
    char id[SD_ID_BYTES];
    sd_new_job job = {{"ann", "a"}, "search", text("{}"), "key", "print"};
    OK(CALL(store, add_job, &job, id));
    job.ref.id = "b";
    OK(CALL(store, add_job, &job, id));
    ck_assert_str_eq(id, "a");
    job.fingerprint = "other";
    EXPECT_STATUS(CALL(store, add_job, &job, id), SD_INVALID);
    job.ref.owner = "bob";
    OK(CALL(store, add_job, &job, id));
    ck_assert_str_eq(id, "b");

    OK(CALL(store, delete_job, (sd_ref){"ann", "a"}));
    job.ref = (sd_ref){"ann", "c"};
    OK(CALL(store, add_job, &job, id));
    ck_assert_str_eq(id, "c");
    store->ops->close(store);
}

STORE_TEST(a_cancel_or_a_deletion_reaches_the_claim) {
    sd_store *store = open_store(options);
    sd_ref ref = {"ann", "a"};
    OK(add_job(store, "ann", "a", "{}"));
    sd_claim claim = try_claim(store, "{}");
    EXPECT_STATUS(CALL(store, cancel_job, (sd_ref){"bob", "a"}), SD_NOT_FOUND);
    EXPECT_STATUS(CALL(store, delete_job, (sd_ref){"bob", "a"}), SD_NOT_FOUND);
    ck_assert(!claim.is_cancelled);
    OK(CALL(store, cancel_job, ref));
    OK(CALL(store, renew_job, &claim, text("")));
    ck_assert(claim.is_cancelled);
    OK(CALL(store, release_job, &claim));
    claim = try_claim(store, "{}");
    ck_assert(claim.is_cancelled && claim.tries == 1);

    OK(CALL(store, delete_job, ref));
    EXPECT_STATUS(CALL(store, renew_job, &claim, text("")), SD_NOT_FOUND);
    EXPECT_STATUS(CALL(store, finish_job, &claim, SD_JOB_DONE, text("{}")), SD_NOT_FOUND);
    ck_assert_int_eq(backlog_of(store), 0);
    store->ops->close(store);
}

STORE_TEST(a_queued_job_can_be_ended_without_a_claim) {
    sd_store *store = open_store(options);
    OK(add_job(store, "ann", "a", "{}"));
    sd_claim claim = {"a", .ticket = read_job(store, "ann", "a").ticket};
    OK(CALL(store, finish_job, &claim, SD_JOB_DONE, text("{}")));
    ck_assert_str_eq(try_claim(store, NULL).id, "");
    store->ops->close(store);
}

STORE_TEST(a_dead_nodes_job_is_taken_over_and_its_ticket_is_void) {
    sd_store *dying = open_store(options), *heir = open_store(options);
    OK(add_job(dying, "ann", "a", "{}"));
    sd_claim old = try_claim(dying, "{}"), fresh;
    ck_assert_str_eq(try_claim(heir, NULL).id, "");
    dying->ops->close(dying);

    heir->options.lease_ms = 20;
    AWAIT(*(fresh = try_claim(heir, "{}")).id);
    ck_assert_int_eq(fresh.tries, 2);
    EXPECT_STATUS(CALL(heir, renew_job, &old, text("stale")), SD_NOT_FOUND);
    EXPECT_STATUS(CALL(heir, release_job, &old), SD_NOT_FOUND);
    EXPECT_STATUS(CALL(heir, finish_job, &old, SD_JOB_DONE, text("stale")), SD_NOT_FOUND);
    OK(CALL(heir, finish_job, &fresh, SD_JOB_DONE, text("{}")));
    heir->ops->close(heir);
}

STORE_TEST(the_backlog_and_an_owners_jobs_are_capped) {
    options.backlog = 3;
    options.owner_jobs = 2;
    sd_store *store = open_store(options);
    OK(add_job(store, "ann", "a", "{}"));
    OK(add_job(store, "ann", "b", "{}"));
    EXPECT_STATUS(add_job(store, "ann", "c", "{}"), SD_STOPPED);
    OK(add_job(store, "bob", "c", "{}"));
    EXPECT_STATUS(add_job(store, "bob", "d", "{}"), SD_UNAVAILABLE);
    sd_claim claim = try_claim(store, "{}");
    OK(CALL(store, finish_job, &claim, SD_JOB_FAILED, text("{}")));
    OK(add_job(store, "ann", "d", "{}"));
    store->ops->close(store);
}

static void count_job(void *count, const sd_job_record *job) { ++*(int *)count; }

static int count_jobs(sd_store *store) {
    int count = 0;
    OK(CALL(store, list_jobs, (sd_page){"ann", INT64_MAX, 1000},
            (sd_visitor){&count, .job = count_job}));
    return count;
}

STORE_TEST(only_ended_jobs_expire_and_free_their_bytes) {
    options.job_ttl_ms = 1;
    options.owner_bytes = 10;
    sd_store *store = open_store(options);
    OK(add_job(store, "ann", "a", "1"));
    OK(add_job(store, "ann", "b", "2"));
    sd_claim claim = try_claim(store, "1");
    OK(CALL(store, finish_job, &claim, SD_JOB_DONE, text("123456789")));
    EXPECT_STATUS(add_job(store, "ann", "c", "3"), SD_TOO_LARGE);
    AWAIT(backlog_of(store) == 1 && count_jobs(store) == 1);
    OK(add_job(store, "ann", "c", "123456789"));
    store->ops->close(store);
}

enum { THREADS = 6, JOBS_EACH = 25 };
static atomic_int next_job, claims[THREADS * JOBS_EACH];

static void *add_and_finish(void *store_pointer) {
    sd_store *store = store_pointer;
    for (int i = 0; i < JOBS_EACH; i++) {
        OK(add_job(store, "ann", text_of("%d", next_job++), "{}"));
        EXPECT_STATUS(CALL(store, delete_job, (sd_ref){"ann", "none"}), SD_NOT_FOUND);
        sd_claim claim = try_claim(store, "{}");
        claims[strtol(claim.id, NULL, 10)]++;
        OK(CALL(store, renew_job, &claim, text("{}")));
        OK(CALL(store, finish_job, &claim, SD_JOB_DONE, text("{}")));
    }
    return NULL;
}

STORE_TEST(threads_of_two_nodes_claim_each_job_once) {
    sd_store *nodes[] = {open_store(options), open_store(options)};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, add_and_finish, nodes[i % 2]);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    for (size_t i = 0; i < SD_COUNT(claims); i++) EXPECT(claims[i] == 1, "job %zu", i);
    ck_assert_int_eq(count_jobs(nodes[0]), THREADS * JOBS_EACH);
    ck_assert_int_eq(backlog_of(nodes[1]), 0);
    for (int i = 0; i < 2; i++) nodes[i]->ops->close(nodes[i]);
}

static atomic_int accepted;

static void *add_until_full(void *store) {
    for (int i = 0; i < JOBS_EACH; i++) {
        sd_status status = add_job(store, "ann", text_of("%d", next_job++), text_of("%030000d", 1));
        EXPECT(status == SD_OK || strstr(store_error.detail, "space"), "%s", store_error.detail);
        accepted += status == SD_OK;
    }
    return NULL;
}

TEST(on_a_full_disk_threads_lose_nothing_that_was_accepted) {
    sd_store_options options = sqlite_options();
    sd_store *store = open_store(options);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, RLIM_INFINITY});
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, add_until_full, store);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    ck_assert(accepted > 0 && accepted < THREADS * JOBS_EACH);

    setrlimit(RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    OK(add_job(store, "ann", "after", "{}"));
    store->ops->close(store);
    store = open_store(options);
    ck_assert_int_eq(count_jobs(store), accepted + 1);
    store->ops->close(store);
}
