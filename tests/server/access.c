/* Who may call, and how much. */
#include "daemon.h"
#include "server/headers.h"
#include "server/keys.h"
#include "support/files.h"

#include <stdio.h>
#include <unistd.h>

#define KEYS                                                                                       \
    "--api-key ann:first-secret,ann:second-secret,bob:bobs-secret --api-key ann:public:solve"
#define ANN "Authorization: Bearer first-secret"
#define ANN_ROTATED "Authorization: bearer second-secret"
#define BOB "Authorization: Bearer bobs-secret"
#define PUBLIC "Authorization: Bearer public"

TEST(keys_guard_the_api_and_are_never_shown) {
    node server = start_node(NULL, KEYS);
    reply refusal = expect_problem(POST(server, "/v1/search", ROUTE), 401, "needs an API key");
    ck_assert_str_eq(header_of(refusal, "WWW-Authenticate"), "Bearer");
    expect_problem(POST(server, "/v1/search", ROUTE, "Authorization: Bearer first-secre"), 401,
                   "not one");
    expect_problem(GET(server, "/metrics"), 401, "");
    expect_problem(GET(server, "/v1/nothing"), 401, "");
    expect(GET(server, "/healthz"), 200, NULL);
    expect(GET(server, "/openapi.json"), 200, NULL);
    expect(POST(server, "/v1/search", ROUTE, ANN, "Host: api.example.com"), 200, "{`cost`:5}");

    char arguments[1024] = "";
    FILE *file = fopen(text_of("/proc/%d/cmdline", server.process), "r");
    ck_assert(!memmem(arguments, fread(arguments, 1, sizeof arguments, file), "-secret", 7));
    fclose(file);
    stop_node(server);
    ck_assert(!strstr(log_of(server), "-secre"));
}

TEST(jobs_and_models_belong_to_the_owner) {
    node server = start_node(NULL, KEYS);
    reply stored = POST(server, "/v1/models", GRAPH, ANN);
    const char *query = text_of("{`model`:`%s`,`start`:`a`,`goal`:`c`}", string_in(stored, "/id"));
    const char *job = header_of(POST(server, "/v1/search", query, PUBLIC, AS_JOB), "Location");
    const char *paths[] = {header_of(stored, "Location"), job};
    expect(GET(server, job, PUBLIC, "Prefer: wait=30"), 200, "{`result`:{`cost`:5}}");
    expect(POST(server, text_of("%s/cancel", job), "", PUBLIC), 200, "{`state`:`done`}");
    expect_problem(POST(server, text_of("%s/cancel", job), "", BOB), 404, "");
    expect_problem(POST(server, "/v1/search", query, BOB), 404, "");
    expect(GET(server, "/v1/jobs", BOB), 200, "{`jobs`:[]}");
    expect(GET(server, "/v1/models", BOB), 200, "{`models`:[]}");

    expect_problem(POST(server, "/v1/models", GRAPH, PUBLIC), 403, "only solve");
    expect_problem(GET(server, "/v1/jobs", PUBLIC), 403, "only solve");
    expect_problem(GET(server, "/v1/models", PUBLIC), 403, "only solve");
    for (size_t i = 0; i < SD_COUNT(paths); i++) {
        expect_problem(GET(server, paths[i], BOB), 404, "");
        expect_problem(DELETE(server, paths[i], BOB), 404, "");
        expect_problem(DELETE(server, paths[i], PUBLIC), 403, "only solve");
        expect(DELETE(server, paths[i], ANN_ROTATED), 204, NULL);
    }
    stop_node(server);
}

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    ck_assert(fputs(text, file) >= 0 && fclose(file) == 0);
}

TEST(sighup_rotates_keys_unless_the_file_is_bad) {
    const char *path = text_of("%s/keys", temporary_folder());
    write_file(path, "# keys\nann:first-secret # the old one\r\n");
    node server = start_node(NULL, text_of("--api-key-file %s", path));
    write_file(path, "");
    kill(server.process, SIGHUP);
    AWAIT(strstr(log_of(server), "keys_not_reloaded"));
    expect(GET(server, "/v1/jobs", ANN), 200, NULL);
    write_file(path, "\xef\xbb\xbf# as Notepad saves it\r\nann:second-secret\r\n");
    kill(server.process, SIGHUP);
    AWAIT(GET(server, "/v1/jobs", ANN).status == 401);
    expect(GET(server, "/v1/jobs", ANN_ROTATED), 200, NULL);
    stop_node(server);
}

TEST(off_loopback_a_key_is_made_and_shown_once) {
    node server = start_node(NULL, "--host 0.0.0.0");
    const char *shown = strstr(log_of(server), "Authorization: Bearer ");
    ck_assert_ptr_nonnull(shown);
    const char *header = text_of("%.*s", (int)strcspn(shown, "\n"), shown);
    expect_problem(GET(server, "/v1/jobs"), 401, "");
    stop_node(server);

    server = start_node(server.data, "--host 0.0.0.0");
    expect(GET(server, "/v1/jobs", header), 200, NULL);
    ck_assert(!strstr(log_of(server), "Bearer"));
    stop_node(server);

    server = start_node(server.data, "--host 0.0.0.0 --open");
    expect(GET(server, "/v1/jobs", "Host: solver.example", "Origin: https://solver.example"), 200,
           NULL);
    stop_node(server);
}

TEST(without_keys_a_foreign_host_is_refused) {
    node server = start_node(NULL, "");
    reply refusal =
        POST(server, "/v1/search", ROUTE, "Host: other.example", "Origin: http://other.example");
    ck_assert_str_eq(header_of(expect_problem(refusal, 403, "Host"), "Access-Control-Allow-Origin"),
                     "");
    expect(POST(server, "/v1/search", ROUTE, "Host: localhost:80"), 200, NULL);
    stop_node(server);
}

TEST(pages_of_allowed_origins_can_read_every_reply) {
    node server = start_node(NULL, KEYS " --cors-origin https://app.example/");
    const char *origin = "Origin: https://app.example";
    reply replies[] = {
        expect(request(server, "OPTIONS", "/v1/search", NULL, 0,
                       HEADERS(origin, "Access-Control-Request-Headers: authorization,prefer")),
               204, NULL),
        expect(POST(server, "/v1/search", ROUTE, origin), 401, NULL),
        expect(POST(server, "/v1/search", "{}", origin, ANN), 422, NULL),
        expect(POST(server, "/v1/search", ROUTE, origin, ANN, AS_EVENTS), 200, NULL),
        expect(POST(server, "/v1/search", ROUTE, origin, ANN, AS_JOB), 202, NULL),
    };
    ck_assert_str_eq(header_of(replies[0], "Access-Control-Allow-Headers"), "authorization,prefer");
    for (size_t i = 0; i < SD_COUNT(replies); i++) {
        ck_assert_str_eq(header_of(replies[i], "Access-Control-Allow-Origin"),
                         "https://app.example");
        ck_assert(strstr(header_of(replies[i], "Access-Control-Expose-Headers"),
                         "Location, Retry-After"));
    }
    expect_problem(POST(server, "/v1/search", ROUTE, "Origin: https://other.example", ANN), 403,
                   "--cors-origin");
    stop_node(server);
}

TEST(origins_match_whole_and_loopback_means_loopback) {
    const char *allowed = "https://a.example, app://bundle";
    const char *good[] = {"http://localhost:5173",   "https://127.0.0.9", "http://[::1]:1",
                          "http://x.localhost",      "https://a.example", "app://bundle",
                          "https://own.example:8443"};
    const char *bad[] = {"null",
                         "",
                         "http://localhost.example",
                         "http://127.0.0.1.example",
                         "http://a.example",
                         "https://a.example.org",
                         "https://a.exampl",
                         "http://notlocalhost",
                         "https://own.example",
                         "http://localhost:1@other.example",
                         "file://localhost"};
    for (size_t i = 0; i < SD_COUNT(good); i++)
        EXPECT(sd_origin_may_call(good[i], "own.example:8443", allowed), "%s", good[i]);
    for (size_t i = 0; i < SD_COUNT(bad); i++)
        EXPECT(!sd_origin_may_call(bad[i], "own.example:8443", allowed), "%s", bad[i]);
    ck_assert(sd_origin_may_call("null", NULL, "*"));
}

TEST(a_rate_allows_a_second_of_burst) {
    sd_owner owner = {0};
    int64_t now = 100 * SD_SECOND;
    for (int i = 0; i < 4; i++) ck_assert(sd_owner_spend(&owner, 4, now));
    ck_assert(!sd_owner_spend(&owner, 4, now + SD_SECOND / 5));
    ck_assert(sd_owner_spend(&owner, 4, now + SD_SECOND / 4));
    ck_assert(!sd_owner_spend(&owner, 4, now + SD_SECOND / 4));
}

TEST(quotas_hold_one_owner_and_not_another) {
    node server =
        start_node(NULL, KEYS " --owner-solves 1 --owner-jobs 1 --owner-stored-mb 1 --drain-s 0");
    expect_problem(
        POST(server, "/v1/models", text_of("{`type`:`graph`,`edges`:[[1,`%01100000d`]]}", 1), ANN),
        413, "may store");
    int link = send_search(server, endless(60000), ANN "\r\n" AS_EVENTS "\r\n");
    ck_assert_int_eq(read(link, &(char){0}, 1), 1);
    expect_problem(POST(server, "/v1/search", ROUTE, PUBLIC), 429, "at once");
    expect(POST(server, "/v1/search", ROUTE, BOB), 200, NULL);
    close(link);
    AWAIT(POST(server, "/v1/search", ROUTE, ANN).status == 200);
    expect(POST(server, "/v1/search", endless(60000), ANN, AS_JOB), 202, NULL);
    expect_problem(POST(server, "/v1/search", ROUTE, ANN, AS_JOB), 429, "unfinished jobs");
    stop_node(server);

    server = start_node(NULL, KEYS " --owner-rate 1");
    reply answer;
    AWAIT((answer = GET(server, "/v1/jobs", ANN)).status != 200);
    expect_problem(answer, 429, "a second");
    expect(GET(server, "/v1/jobs", BOB), 200, NULL);
    stop_node(server);
}
