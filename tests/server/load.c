/* The daemon when it is busy, crowded or told to stop. */
#include "daemon.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int occupy(node server, int time_ms) {
    double before = metric(server, "solverd_workers_busy") + metric(server, "solverd_queue_depth");
    int link = send_search(server, endless(time_ms), "");
    AWAIT(metric(server, "solverd_workers_busy") + metric(server, "solverd_queue_depth") > before);
    return link;
}

static bool has_answer(int link) { return poll(&(struct pollfd){link, POLLIN}, 1, 0) == 1; }

TEST(threads_of_long_solves_give_way_to_short_ones) {
    node server = start_node(NULL, "--workers 1");
    int links[] = {occupy(server, 60000), occupy(server, 60000)};
    expect(GET(server, "/healthz"), 200, NULL);
    expect(POST(server, "/v1/search", ROUTE), 200, "{`cost`:5}");
    expect(POST(server, "/v1/models", GRAPH), 201, NULL);
    expect(POST(server, "/v1/search", endless(30)), 200, "{`stopped`:`time`}");
    ck_assert(metric(server, "solverd_workers_busy") <= 1);
    for (size_t i = 0; i < SD_COUNT(links); i++) {
        ck_assert(!has_answer(links[i]));
        close(links[i]);
    }
    stop_node(server);
}

TEST(a_full_queue_is_503_until_a_caller_hangs_up_and_frees_its_thread) {
    node server = start_node(NULL, "--workers 1 --queue 1");
    int running = occupy(server, 60000), waiting = occupy(server, 60000);
    expect_problem(POST(server, "/v1/search", ROUTE), 503, "queue is full");
    expect(POST(server, "/v1/search", ROUTE, AS_JOB), 202, NULL);
    close(waiting);
    AWAIT(POST(server, "/v1/search", ROUTE).status == 200);
    close(running);
    AWAIT(metric(server, "solverd_workers_busy") == 0);
    stop_node(server);
    ck_assert_uint_eq(count_of(log_of(server), "\"stopped\":\"cancelled\""), 2);
}

/* The requests arrive together while the server is stopped, so none ends before all are judged. */
static size_t count_refused_jobs(const char *flags, size_t count, long status) {
    node server = start_node(NULL, flags);
    int links[80];
    for (size_t i = 0; i < count; i++) links[i] = connect_to(server);
    AWAIT(metric(server, "solverd_connections") > (double)count);
    kill(server.process, SIGSTOP);
    waitpid(server.process, NULL, WUNTRACED);
    for (size_t i = 0; i < count; i++)
        send_text(links[i],
                  "POST /v1/search HTTP/1.0\r\n" AS_JOB "\r\nContent-Length: 2\r\n\r\n{}");
    kill(server.process, SIGCONT);
    size_t refused = 0;
    for (size_t i = 0; i < count; i++) refused += receive(links[i]).status == status;
    expect(POST(server, "/v1/search", ROUTE, AS_JOB), 202, NULL);
    stop_node(server);
    return refused;
}

TEST(the_checks_of_new_jobs_are_bounded_for_an_owner_and_in_all) {
    ck_assert_uint_eq(count_refused_jobs("--owner-solves 2", 10, 429), 8);
    ck_assert_uint_eq(count_refused_jobs("--workers 1 --queue 0", 80, 503), 15);
}

TEST(the_server_caps_time_and_memory) {
    node server = start_node(NULL, "--max-time-ms 20");
    expect(POST(server, "/v1/search", endless(600000)), 200, "{`stopped`:`time`}");
    stop_node(server);

    server = start_node(NULL, "--memory-mb 32");
    const char *hungry = "{`model`:{`type`:`tiles`,`width`:4,`height`:4},`algorithm`:`bfs`,"
                         "`limits`:{`memory_mb`:9999,`time_ms`:60000},"
                         "`start`:[14,13,15,7,11,12,9,5,6,0,2,1,4,8,10,3]}";
    expect(POST(server, "/v1/search", hungry), 200, "{`stopped`:`memory`}");
    expect_problem(POST(server, "/v1/search", text_of("%20000000s", "{}")), 503, "memory");
    expect(POST(server, "/v1/search", ROUTE), 200, "{`cost`:5}");
    stop_node(server);
}

TEST(threads_serve_as_many_connections_as_epoll_returns_at_once) {
    node server = start_node(NULL, "");
    int links[256];
    for (size_t count = 128; count <= SD_COUNT(links); count *= 2) {
        kill(server.process, SIGSTOP);
        for (size_t i = 0; i < count; i++) links[i] = send_search(server, ROUTE, "");
        kill(server.process, SIGCONT);
        for (size_t i = 0; i < count; i++)
            EXPECT(receive(links[i]).status == 200, "request %zu", i);
    }
    stop_node(server);
}

TEST(connections_past_the_limit_are_refused_but_get_health) {
    node server = start_node(NULL, "--max-connections 1");
    int first = connect_to(server);
    expect_problem(POST(server, "/v1/search", ROUTE), 503, "connection");
    expect(GET(server, "/healthz"), 200, NULL);
    close(first);
    AWAIT(POST(server, "/v1/search", ROUTE).status == 200);
    stop_node(server);
}

TEST(clients_that_drip_bytes_are_dropped) {
    node server = start_node(NULL, "--client-timeout-s 1");
    int links[] = {connect_to(server), connect_to(server)};
    send_text(links[0], "GET /healthz HTTP/1.1\r\nX: ");
    send_text(links[1], "POST /v1/search HTTP/1.1\r\nContent-Length: 99999\r\n\r\n");
    size_t open = SD_COUNT(links);
    for (int step = 0; open; step++, pause_ms(100)) {
        ck_assert_int_lt(step, 300);
        for (size_t i = open; i-- > 0;) {
            if (send(links[i], "x", 1, MSG_NOSIGNAL) == 1) continue;
            close(links[i]);
            links[i] = links[--open];
        }
    }
    stop_node(server);
}

TEST(sigterm_lets_threads_finish) {
    node server = start_node(NULL, "--drain-s 60");
    int idle = connect_to(server), link = occupy(server, 300);
    stop_node(server);
    expect(receive(link), 200, "{`stopped`:`time`}");
    close(idle);
}

TEST(a_second_signal_cancels_threads_and_they_still_answer) {
    node server = start_node(NULL, "--drain-s 60 --workers 1");
    int probe = connect_to(server), links[] = {occupy(server, 60000), occupy(server, 60000)};
    kill(server.process, SIGTERM);
    AWAIT(strstr(log_of(server), "draining"));
    send_text(probe, "GET /readyz HTTP/1.1\r\nHost: localhost\r\n\r\n");
    expect_problem(receive(probe), 503, "shutting down");
    stop_node(server);
    for (size_t i = 0; i < SD_COUNT(links); i++)
        expect(receive(links[i]), 200, "{`stopped`:`cancelled`}");
}
