/* Jobs, through restarts, crashes and a full disk, on one node and on two. */
#include "daemon.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define WAIT "Prefer: wait=30"

/* Returns the job's path. */
static const char *submit(node server, const char *body) {
    return header_of(expect(POST(server, "/v1/search", body, AS_JOB), 202, "{`state`:`queued`}"),
                     "Location");
}

static void await_try(node server, const char *job, int tries) {
    AWAIT(strstr(GET(server, job).body, text_of("`tries`:%d,`progress`", tries)) &&
          strcmp(string_in(GET(server, job), "/state"), "running") == 0);
}

static reply cancel(node server, const char *job) {
    expect(POST(server, text_of("%s/cancel", job), ""), 200, NULL);
    return GET(server, job, WAIT);
}

static int follow(node server, const char *job) {
    int link = connect_to(server);
    send_text(link, text_of("GET %s HTTP/1.0\r\n" AS_EVENTS "\r\n\r\n", job));
    ck_assert_int_eq(recv(link, &(char){0}, 1, MSG_PEEK), 1);
    return link;
}

TEST(threads_run_a_job_that_can_be_awaited_listed_and_deleted) {
    node server = start_node(NULL, "");
    expect_problem(POST(server, "/v1/search", "{`model`:" GRAPH ",`start`:`z`,`goal`:`c`}", AS_JOB),
                   422, "z");
    const char *job = submit(server, ROUTE);
    ck_assert_uint_eq(strlen(job), strlen("/v1/jobs/") + 32);
    expect(GET(server, job, WAIT), 200,
           "{`state`:`done`,`kind`:`search`,`result`:{`cost`:5},`error`:null}");
    expect(last_event(GET(server, job, AS_EVENTS), "result"), 200, "{`cost`:5}");
    expect(cancel(server, job), 200, "{`result`:{`stopped`:`finished`}}");
    expect(GET(server, "/v1/jobs"), 200, "{`jobs`:[{`state`:`done`,`result`:null}]}");
    expect(DELETE(server, job), 204, NULL);
    expect_problem(GET(server, job, AS_EVENTS), 404, "no such job");
    expect(POST(server, "/v1/search", ROUTE, "Prefer: handling=strict", AS_JOB), 202, NULL);
    stop_node(server);
}

TEST(an_idempotency_key_gives_the_same_job_even_after_a_crash) {
    node server = start_node(NULL, "");
    const char *job =
        header_of(POST(server, "/v1/search", ROUTE, AS_JOB, "Idempotency-Key: k"), "Location");
    GET(server, job, WAIT);
    reap(server.process, SIGKILL);
    server = start_node(server.data, "");
    reply again = expect(POST(server, "/v1/search", " " ROUTE, AS_JOB, "Idempotency-Key: k"), 202,
                         "{`state`:`done`}");
    ck_assert_str_eq(header_of(again, "Location"), job);
    expect_problem(POST(server, "/v1/search", endless(1), AS_JOB, "Idempotency-Key: k"), 422,
                   "different request");
    stop_node(server);
}

TEST(threads_cancel_running_and_queued_jobs) {
    node server = start_node(NULL, "--workers 1 --backlog 3");
    const char *running = submit(server, endless(60000)), *queued = submit(server, endless(60000));
    const char *deleted = submit(server, endless(60000));
    expect_problem(POST(server, "/v1/search", ROUTE, AS_JOB), 503, "backlog");
    await_try(server, running, 1);
    expect(GET(server, queued, "Prefer: wait=0.05"), 200, "{`state`:`queued`}");
    expect(cancel(server, queued), 200,
           "{`state`:`done`,`result`:{`status`:`unknown`,`stopped`:`cancelled`}}");
    expect(cancel(server, running), 200, "{`state`:`done`,`result`:{`stopped`:`cancelled`}}");

    await_try(server, deleted, 1);
    int link = follow(server, deleted);
    expect(DELETE(server, deleted), 204, NULL);
    expect(last_event(receive(link), "error"), 200, "{`status`:404}");
    AWAIT(metric(server, "solverd_workers_busy") == 0);
    stop_node(server);
}

TEST(a_job_whose_model_is_gone_fails) {
    node server = start_node(NULL, "--workers 1");
    reply stored = POST(server, "/v1/models", GRAPH);
    const char *first = submit(server, endless(60000));
    const char *job =
        submit(server, text_of("{`model`:`%s`,`start`:`a`,`goal`:`c`}", string_in(stored, "/id")));
    DELETE(server, header_of(stored, "Location"));
    cancel(server, first);
    expect(GET(server, job, WAIT), 200, "{`state`:`failed`,`error`:{`status`:404},`result`:null}");
    expect(last_event(GET(server, job, AS_EVENTS), "error"), 200, "{`pointer`:`/model`}");
    stop_node(server);
}

TEST(a_job_expires) {
    node server = start_node(NULL, "--job-ttl-s 1");
    const char *job = submit(server, ROUTE);
    pause_ms(1000);
    AWAIT(GET(server, job).status == 404);
    stop_node(server);
}

TEST(a_job_that_keeps_killing_its_node_fails_after_three_tries) {
    node server = start_node(NULL, "--workers 1");
    const char *killer = submit(server, endless(60000)), *next = submit(server, ROUTE);
    for (int tries = 1; tries <= 3; tries++) {
        await_try(server, killer, tries);
        reap(server.process, SIGKILL);
        server = start_node(server.data, "--workers 1");
    }
    reply failure = expect(GET(server, killer, WAIT), 200, "{`state`:`failed`,`tries`:3}");
    ck_assert(strstr(string_in(failure, "/error/detail"), "three times"));
    expect(GET(server, next, WAIT), 200, "{`result`:{`cost`:5}}");
    stop_node(server);
}

TEST(sigterm_gives_the_threads_jobs_back_and_counts_no_try) {
    node server = start_node(NULL, "--drain-s 0");
    const char *job = submit(server, endless(60000));
    await_try(server, job, 1);
    int link = follow(server, job);
    stop_node(server);
    expect(last_event(receive(link), "error"), 200, "{`status`:503}");
    server = start_node(server.data, "");
    await_try(server, job, 1);
    cancel(server, job);
    stop_node(server);
}

TEST(a_full_disk_is_a_clear_503_and_loses_nothing) {
    node server = start_node(NULL, "");
    const char *job = submit(server, endless(300));
    await_try(server, job, 1);
    prlimit(server.process, RLIMIT_FSIZE, &(struct rlimit){16 << 10, RLIM_INFINITY}, NULL);
    expect_problem(POST(server, "/v1/search", ROUTE, AS_JOB), 503, "more space");
    expect_problem(POST(server, "/v1/models", GRAPH), 503, "more space");
    expect(POST(server, "/v1/search", ROUTE), 200, "{`cost`:5}");
    pause_ms(400);

    prlimit(server.process, RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}, NULL);
    expect(GET(server, job, WAIT), 200, "{`tries`:1,`result`:{`stopped`:`time`}}");
    expect(GET(server, "/v1/jobs"), 200, "{`jobs`:[{}]}");
    expect(POST(server, "/v1/models", GRAPH), 201, NULL);
    stop_node(server);
}

TEST(the_threads_of_any_node_answer_for_any_job) {
    redis_server redis = {0};
    start_redis(&redis);
    const char *flags = text_of("--workers 1 --job-lease-s 2 --redis %s", redis.url);
    node first = start_node(NULL, flags);
    const char *id = string_in(POST(first, "/v1/models", GRAPH), "/id");
    const char *job = submit(first, endless(60000));
    await_try(first, job, 1);

    node second = start_node(NULL, flags);
    const char *other = submit(first, text_of("{`model`:`%s`,`start`:`a`,`goal`:`c`}", id));
    expect(GET(first, other, WAIT), 200, "{`result`:{`cost`:5}}");
    ck_assert(metric(second, "solverd_jobs_running") + metric(second, "solverd_jobs_done_total") >=
              1);
    int link = follow(second, job);
    expect(cancel(second, job), 200, "{`tries`:1,`result`:{`stopped`:`cancelled`}}");
    expect(last_event(receive(link), "result"), 200, "{`stopped`:`cancelled`}");
    stop_node(second);

    job = submit(first, endless(60000));
    await_try(first, job, 1);
    reap(first.process, SIGKILL);
    second = start_node(NULL, flags);
    pause_ms(1500);
    await_try(second, job, 2);
    cancel(second, job);
    stop_node(second);
}

TEST(while_redis_is_away_inline_solves_go_on) {
    redis_server redis = {0};
    start_redis(&redis);
    node server = start_node(NULL, text_of("--redis %s", redis.url));
    const char *job = submit(server, endless(200));
    reap(redis.process, SIGTERM);
    AWAIT(GET(server, "/readyz").status == 503);
    expect(GET(server, "/healthz"), 200, NULL);
    expect(POST(server, "/v1/search", ROUTE), 200, "{`cost`:5}");
    expect_problem(POST(server, "/v1/search", ROUTE, AS_JOB), 503, "Redis is away");
    node late = start_node(NULL, text_of("--redis %s", redis.url));
    expect_problem(GET(late, "/readyz"), 503, "away");
    stop_node(late);

    start_redis(&redis);
    AWAIT(GET(server, "/readyz").status == 200);
    expect(GET(server, job, WAIT), 200, "{`result`:{`stopped`:`time`}}");
    stop_node(server);
    ck_assert(!strstr(log_of(server), "p%40ss") && !strstr(log_of(server), "p@ss"));
}

/* The folder was left by a killed daemon of the first format. Never make it again. */
TEST(a_data_folder_of_format_1_opens) {
    const char *data = temporary_folder();
    const char *copy = text_of("cp '" SOURCE_ROOT "/tests/server/format-1/solverd.db' %s", data);
    ck_assert_int_eq(reap(spawn(copy, "/dev/null"), 0), 0);
    node server = start_node(data, "--api-key ann:a,bob:b --job-ttl-s 2000000000");
    const char *ann = "Authorization: Bearer a", *bob = "Authorization: Bearer b";

    reply jobs = expect(GET(server, "/v1/jobs", ann), 200, "{`jobs`:[{},{},{},{}]}");
    const char *newest_first[] = {
        "{`state`:`done`,`tries`:1,`result`:{`cost`:5}}", /* was queued, on a stored model */
        "{`state`:`done`,`tries`:2,`result`:{`stopped`:`time`}}", /* was running */
        "{`state`:`failed`,`error`:{`status`:404}}",
        "{`state`:`done`,`result`:{`cost`:5}}",
    };
    for (size_t i = 0; i < SD_COUNT(newest_first); i++) {
        const char *id = string_in(jobs, text_of("/jobs/%zu/id", i));
        expect(GET(server, text_of("/v1/jobs/%s", id), ann, WAIT), 200, newest_first[i]);
    }
    expect(POST(server, "/v1/search", ROUTE, ann, AS_JOB, "Idempotency-Key: first"), 202,
           text_of("{`id`:`%s`}", string_in(jobs, "/jobs/3/id")));
    expect(POST(server, "/v1/models", GRAPH, bob), 200, "{`nodes`:3}");
    expect(GET(server, "/v1/jobs", bob), 200, "{`jobs`:[]}");
    stop_node(server);
}
