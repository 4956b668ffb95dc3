/* Requests, good and bad, and the forms that their answers take. */
#include "daemon.h"
#include "server/gzip.h"
#include "support/files.h"

#include <stdlib.h>
#include <unistd.h>

static char *repeated(const char *part, size_t count) {
    size_t length = strlen(part);
    char *text = keep(calloc(count * length + 1, 1));
    for (size_t i = 0; i < count * length; i++) text[i] = part[i % length];
    return text;
}

static reply post_gzipped(node server, const char *body, size_t cut, const char *header) {
    sd_writer packed = {0};
    sd_write_bytes(&packed, text_of("%s", body), strlen(body));
    ck_assert(sd_gzip_deflate(&(sd_deflater){0}, &packed, true));
    return request(server, "POST", "/v1/search", keep(packed.text), packed.length - cut,
                   HEADERS("Content-Encoding: gzip", header));
}

TEST(a_request_is_solved_logged_and_counted) {
    node server = start_node(NULL, "");
    reply answer =
        POST(server, "/v1/search", ROUTE, "Content-Type: text/plain", "X-Request-Id: r-1");
    expect(answer, 200, "{`status`:`optimal`,`cost`:5,`states`:[`a`,`b`,`c`]}");
    ck_assert_str_eq(header_of(answer, "Content-Type"), "application/json");
    ck_assert_str_eq(header_of(answer, "X-Request-Id"), "r-1");
    ck_assert(
        metric(server,
               text_of("solverd_requests_total{method=`POST`,route=`/v1/search`,status=`200`}")) ==
        1);
    ck_assert(
        metric(
            server,
            text_of("solverd_solves_total{kind=`search`,status=`optimal`,stopped=`finished`}")) ==
        1);
    ck_assert(metric(server, "solverd_memory_resident_bytes") > 0);
    stop_node(server);

    char *log = text_of("%s", log_of(server));
    ck_assert(strstr(
        log, text_of("`request_id`:`r-1`,`method`:`POST`,`path`:`/v1/search`,`status`:200")));
    for (char *line; *(line = strsep(&log, "\n"));)
        expect_reply(json_loads(line, 0, NULL), "{`level`:`info`}");
}

TEST(the_server_describes_itself) {
    node server = start_node(NULL, "");
    expect(GET(server, "/healthz"), 200, "{`status`:`ok`}");
    expect(GET(server, "/readyz"), 200, "{`status`:`ok`}");
    expect(request(server, "HEAD", "/healthz", NULL, 0, HEADERS()), 200, NULL);
    ck_assert_str_eq(string_in(GET(server, "/v1/algorithms"), "/algorithms/0/name"), "auto");
    expect(GET(server, "/openapi.json"), 200,
           "{`openapi`:`3.1.0`,`paths`:{`/v1/search`:{`post`:{}},`/v1/jobs/"
           "{id}`:{`get`:{},`delete`:{}}}}");
    reply page = expect(GET(server, "/"), 200, NULL);
    ck_assert(strstr(header_of(page, "Content-Type"), "text/html"));
    ck_assert(strstr(header_of(page, "Content-Security-Policy"), "default-src 'none'"));
    stop_node(server);
}

TEST(each_bad_request_gets_its_error_and_the_threads_go_on) {
    node server = start_node(NULL, "--max-body-mb 1");
    expect_problem(POST(server, "/v1/search", "{`model`:"), 400, "not JSON");
    expect_problem(POST(server, "/v1/search", ""), 400, "");
    expect_problem(POST(server, "/v1/models", ""), 400, "");
    expect_problem(POST(server, "/v1/search", "", AS_JOB), 400, "");
    expect_problem(POST(server, "/v1/search", "{`model`:" GRAPH ",`stert`:`a`}"), 422,
                   "did you mean \"start\"");
    expect(POST(server, "/v1/search", "{`limits`:{`time_ms`:`x`}}"), 422,
           "{`pointer`:`/limits/time_ms`}");
    expect_problem(
        POST(server, "/v1/search", text_of("{`time_ms`:1,`limits`:%s", repeated("[", 60000))), 400,
        "");
    expect_problem(POST(server, "/v1/models", repeated("{`a`:", 100000)), 400, "");
    expect_problem(POST(server, "/v1/serch", ROUTE), 404, "did you mean \"/v1/search\"");
    expect_problem(GET(server, text_of("/v1/jobs/%s", repeated("a", 3000))), 404, "no such job");
    expect_problem(GET(server, "/%ff%22"), 404, "no route");
    ck_assert_str_eq(header_of(expect_problem(GET(server, "/v1/search"), 405, "POST"), "Allow"),
                     "POST");
    expect_problem(POST(server, "/v1/search", ROUTE, "Content-Encoding: br"), 415, "gzip");
    expect_problem(POST(server, "/v1/search", repeated(" ", 2 << 20), "Transfer-Encoding: chunked"),
                   413, "1 MB");
    expect(POST(server, "/v1/search", ROUTE, "Transfer-Encoding: chunked"), 200, "{`cost`:5}");
    stop_node(server);
}

TEST(an_oversize_body_is_refused_before_it_is_sent_and_also_after) {
    node server = start_node(NULL, "--max-body-mb 1");
    int link = connect_to(server);
    send_text(link,
              "POST /v1/search HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999\r\n\r\n");
    expect_problem(receive(link), 413, "1 MB");
    expect_problem(receive(send_search(server, repeated(" ", 12 << 20), "")), 413, "1 MB");
    stop_node(server);
}

TEST(a_refusal_keeps_the_connection) {
    node server = start_node(NULL, "");
    int link = connect_to(server);
    send_text(link, "POST /nowhere HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n{}"
                    "GET /v1/jobs HTTP/1.1\r\nHost: localhost\r\n\r\n"
                    "GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n");
    ck_assert_uint_eq(count_of(expect(receive(link), 404, NULL).body, "HTTP/1.1 200"), 2);
    stop_node(server);
}

TEST(gzip_goes_both_ways_within_the_cap) {
    node server = start_node(NULL, "--max-body-mb 1");
    expect(post_gzipped(server, ROUTE, 0, NULL), 200, "{`cost`:5}");
    expect(post_gzipped(server, ROUTE, 0, AS_JOB), 202, NULL);
    expect(post_gzipped(server, ROUTE, 0, AS_BATCH), 200, "{`cost`:5}");
    expect_problem(post_gzipped(server, ROUTE, 9, NULL), 400, "gzip");
    expect_problem(post_gzipped(server, ROUTE, 9, AS_BATCH), 400, "gzip");
    expect_problem(post_gzipped(server, repeated(" ", 2 << 20), 0, NULL), 413, "inflates");

    reply packed = GET(server, "/v1/algorithms", "Accept-Encoding: br, gzip;q=0.5");
    reply plain = GET(server, "/v1/algorithms", "Accept-Encoding: gzip;q=0");
    ck_assert_str_eq(header_of(packed, "Content-Encoding"), "gzip");
    ck_assert_str_eq(header_of(plain, "Content-Encoding"), "");
    ck_assert(strcmp(packed.body, plain.body) == 0);
    stop_node(server);
}

/* The body is cut off, which is noticed only if it is inflated to the end. */
TEST(inflating_stops_at_the_time_limit) {
    node server = start_node(NULL, "");
    const char *space = repeated(" ", 4 << 20);
    expect(post_gzipped(server, text_of("{`id`:7,`limits`:{`time_ms`:0},%s}", space), 9, NULL), 200,
           "{`id`:7,`status`:`unknown`,`stopped`:`time`}");
    const char *late =
        text_of("{`model`:" GRAPH ",%s`start`:`a`,`goal`:`c`,`limits`:{`time_ms`:30000}}", space);
    expect(post_gzipped(server, late, 0, NULL), 200, "{`cost`:5}");
    expect(post_gzipped(server, late, 0, AS_JOB), 202, NULL);
    stop_node(server);
}

TEST(threads_answer_a_batch_line_by_line_in_order) {
    node server = start_node(NULL, "");
    const char *lines = text_of("%s\r\n\n{`id`:7}\n%s\nnot json\n%s", ROUTE, endless(20), ROUTE);
    reply answer = expect(POST(server, "/v1/search", lines, AS_BATCH), 200, NULL);
    ck_assert_str_eq(header_of(answer, "Content-Type"), "application/x-ndjson");
    const char *expected[] = {"{`cost`:5}", "{`status`:422,`id`:7}", "{`stopped`:`time`}",
                              "{`status`:400}", "{`cost`:5}"};
    for (size_t i = 0; i < SD_COUNT(expected); i++)
        expect_reply(json_loads(strsep(&answer.body, "\n"), 0, NULL), expected[i]);
    ck_assert_str_eq(answer.body, "");

    answer =
        POST(server, "/v1/search", repeated(ROUTE "\n", 500), AS_BATCH, "Accept-Encoding: gzip");
    ck_assert_str_eq(header_of(answer, "Content-Encoding"), "gzip");
    ck_assert_uint_eq(count_of(answer.body, "\"cost\":5"), 500);
    ck_assert_str_eq(expect(POST(server, "/v1/search", "", AS_BATCH), 200, NULL).body, "");
    expect_problem(POST(server, "/v1/search", ROUTE, AS_BATCH, AS_JOB), 400, "batch");
    stop_node(server);
}

TEST(a_batch_waits_for_its_reader) {
    node server = start_node(NULL, "");
    const char *line = text_of("{`id`:`%s`}\n", repeated("x", 20000));
    int link = send_search(server, repeated(line, 800), AS_BATCH "\r\n");
    pause_ms(200);
    ck_assert_uint_eq(count_of(receive(link).body, "\"status\":422"), 800);
    close(send_search(server, repeated(line, 800), AS_BATCH "\r\n"));
    AWAIT(metric(server, "solverd_memory_used_bytes") < 1e6);
    stop_node(server);
}

TEST(threads_stream_progress_and_then_one_last_event) {
    node server = start_node(NULL, "");
    reply stream = POST(server, "/v1/search", endless(450), AS_EVENTS);
    expect(last_event(stream, "result"), 200, "{`stopped`:`time`}");
    ck_assert_uint_ge(count_of(stream.body, "event: progress\ndata: {\"elapsed_ms\":"), 2);
    expect(last_event(POST(server, "/v1/search", "{}", AS_EVENTS), "error"), 200, "{`status`:422}");
    stop_node(server);
}

TEST(threads_share_a_stored_model_that_survives_a_crash) {
    node server = start_node(NULL, "");
    reply stored = expect(POST(server, "/v1/models", GRAPH), 201, "{`type`:`graph`}");
    const char *id = string_in(stored, "/id"), *path = header_of(stored, "Location");
    ck_assert_str_eq(string_in(expect(POST(server, "/v1/models", " \n" GRAPH), 200, NULL), "/id"),
                     id);
    expect(POST(server, "/v1/models", "{`type`:`graph`,`edges`:[[1,2,`x`]]}"), 422,
           "{`pointer`:`/edges/0/2`}");
    const char *query = text_of("{`model`:`%s`,`start`:`a`,`goal`:`c`}", id);
    expect(POST(server, "/v1/search", query), 200, "{`cost`:5}");

    reap(server.process, SIGKILL);
    server = start_node(server.data, "");
    expect(POST(server, "/v1/search", query), 200, "{`cost`:5}");
    expect(GET(server, path), 200, text_of("{`id`:`%s`,`kinds`:[`search`]}", id));
    expect(DELETE(server, path), 204, NULL);
    expect_problem(DELETE(server, path), 404, "no stored model");
    expect(POST(server, "/v1/search", query), 404, "{`pointer`:`/model`}");
    stop_node(server);
}

TEST(listings_come_in_pages) {
    node server = start_node(NULL, "");
    for (int nodes = 1; nodes <= 3; nodes++)
        expect(POST(server, "/v1/models",
                    text_of("{`type`:`graph`,`edges`:[[0,1],[1,%d],[%d,0]]}", nodes, nodes)),
               201, NULL);
    reply page = expect(GET(server, "/v1/models?limit=2"), 200, "{`models`:[{},{}]}");
    const char *path = text_of("/v1/models?limit=2&after=%s", string_in(page, "/next"));
    page = expect(GET(server, path), 200, "{`models`:[{`nodes`:2}]}");
    ck_assert(strstr(page.body, "\"next\":null"));
    expect_problem(GET(server, "/v1/jobs?limit=0"), 400, "limit");
    expect_problem(GET(server, "/v1/jobs?page=2"), 400, "after");
    stop_node(server);
}
