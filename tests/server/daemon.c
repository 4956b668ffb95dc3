#include "daemon.h"

#include "support/files.h"

#include <curl/curl.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <unistd.h>

const char *endless(int time_ms) {
    return text_of("{`model`:{`type`:`tiles`,`width`:5,`height`:5},`algorithm`:`idastar`,"
                   "`params`:{`mode`:`tree`},`heuristic`:`zero`,`limits`:{`time_ms`:%d},"
                   "`start`:[0,24,23,22,21,20,19,18,17,16,15,14,13,12,11,10,9,8,7,6,5,4,3,2,1]}",
                   time_ms);
}

const char *log_of(node server) { return keep(read_file(server.log)); }

node start_node(const char *data, const char *flags) {
    node server = {.data = data ? data : temporary_folder(),
                   .log = text_of("%s/log", temporary_folder())};
    server.process = spawn(
        text_of("exec " SOLVERD " serve --port 0 --data %s %s", server.data, flags), server.log);
    const char *port;
    AWAIT((port = strstr(log_of(server), "\"port\":")));
    server.port = (int)strtol(port + strlen("\"port\":"), NULL, 10);
    return server;
}

void stop_node(node server) {
    int status = reap(server.process, SIGTERM);
    const char *log = log_of(server), *report = strstr(log, "\n==");
    ck_assert_msg(status == 0, "exit status %d: %.3000s", status, report ? report : log);
}

double metric(node server, const char *name) {
    const char *start = text_of("\n%s ", name), *line = strstr(GET(server, "/metrics").body, start);
    return line ? strtod(line + strlen(start), NULL) : 0;
}

reply request(node server, const char *method, const char *path, const char *body, size_t length,
              const char *const *headers) {
    reply answer = {0};
    size_t head_length;
    FILE *head = open_memstream(&answer.head, &head_length);
    FILE *content = open_memstream(&answer.body, &answer.length);
    struct curl_slist *lines = NULL;
    CURL *curl = curl_easy_init();
    for (; *headers; headers++) {
        lines = curl_slist_append(lines, *headers);
        if (strstr(*headers, "Accept-Encoding"))
            curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
    }
    curl_easy_setopt(curl, CURLOPT_URL, text_of("http://127.0.0.1:%d%s", server.port, path));
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)(strcmp(method, "HEAD") == 0));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, lines);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, head);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, content);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, 60L);
    if (body) curl_easy_setopt(curl, CURLOPT_POSTFIELDS, length ? body : text_of("%s", body));
    if (length) curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)length);
    CURLcode code = curl_easy_perform(curl);
    EXPECT(code == CURLE_OK, "%s %s: %s\n%.2000s", method, path, curl_easy_strerror(code),
           log_of(server));
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &answer.status);
    curl_easy_cleanup(curl);
    curl_slist_free_all(lines);
    fclose(head);
    fclose(content);
    keep(answer.head);
    keep(answer.body);
    return answer;
}

const char *header_of(reply answer, const char *name) {
    const char *start = text_of("\n%s: ", name), *value = strcasestr(answer.head, start);
    if (!value) return "";
    value += strlen(start);
    return text_of("%.*s", (int)strcspn(value, "\r"), value);
}

static json_t *json_of(reply answer) {
    json_t *json = json_loads(answer.body, 0, NULL);
    EXPECT(json, "not JSON: %.500s", answer.body);
    return json;
}

const char *string_in(reply answer, const char *pointer) {
    json_t *json = json_of(answer);
    const char *value = keep(strdup(string_at(json, pointer)));
    json_decref(json);
    return value;
}

reply expect(reply answer, long status, const char *expected) {
    EXPECT(answer.status == status, "expected %ld, got %ld: %.500s", status, answer.status,
           answer.body);
    if (expected) expect_reply(json_of(answer), expected);
    return answer;
}

reply expect_problem(reply answer, long status, const char *detail_part) {
    expect(answer, status, text_of("{`status`:%ld}", status));
    ck_assert_str_eq(header_of(answer, "Content-Type"), "application/problem+json");
    ck_assert_msg(strstr(string_in(answer, "/detail"), detail_part), "no \"%s\" in %s", detail_part,
                  answer.body);
    if (status == 429 || status == 503) ck_assert_str_eq(header_of(answer, "Retry-After"), "1");
    return answer;
}

reply last_event(reply stream, const char *name) {
    ck_assert_str_eq(header_of(expect(stream, 200, NULL), "Content-Type"), "text/event-stream");
    const char *start = text_of("event: %s\ndata: ", name);
    char *event = strstr(stream.body, start);
    ck_assert_msg(event && count_of(event, "\n") == 3, "no last %s in %.500s", name, stream.body);
    stream.body = event + strlen(start);
    return stream;
}

size_t count_of(const char *text, const char *part) {
    size_t count = 0, length = strlen(part);
    for (; *text; text++) count += *text == *part && strncmp(text, part, length) == 0;
    return count;
}

int connect_to(node server) {
    struct sockaddr_in address = {AF_INET, htons((uint16_t)server.port), {htonl(INADDR_LOOPBACK)}};
    int link = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(link, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 60},
               sizeof(struct timeval));
    EXPECT(connect(link, (struct sockaddr *)&address, sizeof address) == 0, "cannot connect");
    return link;
}

void send_text(int link, const char *text) {
    EXPECT(send(link, text, strlen(text), MSG_NOSIGNAL) == (ssize_t)strlen(text), "cannot send");
}

int send_search(node server, const char *body, const char *headers) {
    int link = connect_to(server);
    send_text(link, text_of("POST /v1/search HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
                            "Content-Length: %zu\r\n%s\r\n%s",
                            strlen(body), headers, body));
    return link;
}

reply receive(int link) {
    reply answer = {0};
    FILE *all = open_memstream(&answer.head, &answer.length);
    char piece[4096];
    for (ssize_t count; (count = read(link, piece, sizeof piece)) > 0;)
        fwrite(piece, 1, (size_t)count, all);
    fclose(all);
    close(link);
    char *gap = strstr(keep(answer.head), "\r\n\r\n");
    answer.body = gap ? gap + 4 : answer.head;
    answer.status = gap ? strtol(answer.head + strlen("HTTP/1.1"), NULL, 10) : 0;
    return answer;
}
