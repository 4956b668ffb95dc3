/* A real daemon on loopback, and clients for it. Texts and replies live as long as the test. */
#pragma once
#include "support/process.h"
#include "support/request.h"
#include "support/suite.h"

#include <signal.h>
#include <string.h>

#define SOLVERD BUILD_ROOT "/solverd"
#define GRAPH "{`type`:`graph`,`edges`:[[`a`,`b`,2],[`b`,`c`,3],[`a`,`c`,9]]}"
/* Costs 5. */
#define ROUTE "{`model`:" GRAPH ",`start`:`a`,`goal`:`c`}"
#define AS_JOB "Prefer: respond-async"
#define AS_EVENTS "Accept: text/event-stream"
#define AS_BATCH "Content-Type: application/x-ndjson"

/* A search that ends only at its time limit. */
const char *endless(int time_ms);

typedef struct node {
    pid_t process;
    int port;
    const char *data, *log;
} node;

/* With `data` NULL it has an empty folder. */
node start_node(const char *data, const char *flags);
/* SIGTERM must end it with status 0, which under a sanitizer also means that it found nothing. */
void stop_node(node server);
const char *log_of(node server);
/* The value of the line of /metrics that starts with `name`; 0 if there is none. */
double metric(node server, const char *name);

typedef struct reply {
    long status;
    char *head, *body;
    size_t length;
} reply;

/* In `body`, ` stands for ". Each further argument is a header. */
#define GET(server, path, ...) request(server, "GET", path, NULL, 0, HEADERS(__VA_ARGS__))
#define DELETE(server, path, ...) request(server, "DELETE", path, NULL, 0, HEADERS(__VA_ARGS__))
#define POST(server, path, body, ...) request(server, "POST", path, body, 0, HEADERS(__VA_ARGS__))
#define HEADERS(...) ((const char *[8]){"Expect:", __VA_ARGS__})
/* With a `length`, the body is sent as it is. A gzipped reply is inflated. */
reply request(node server, const char *method, const char *path, const char *body, size_t length,
              const char *const *headers);

/* "" if the header is absent. */
const char *header_of(reply answer, const char *name);
const char *string_in(reply answer, const char *pointer);
/* The body must hold `expected`, as for expect_reply; NULL checks only the status. */
reply expect(reply answer, long status, const char *expected);
/* It must be a problem document whose detail has this part. */
reply expect_problem(reply answer, long status, const char *detail_part);
/* The data of the last event, which must have this name, as a reply. */
reply last_event(reply stream, const char *name);
size_t count_of(const char *text, const char *part);

/* For requests that stay open, or that libcurl would not send. */
int connect_to(node server);
void send_text(int link, const char *text);
/* Sends a POST of `body` to /v1/search. `headers` are whole lines, or "". */
int send_search(node server, const char *body, const char *headers);
/* Reads until the server closes the connection, and closes it too. Chunks are not decoded. */
reply receive(int link);
