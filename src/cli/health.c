/* `solverd health`. */
#include "cli/address.h"

#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool answers_health_check(const struct addrinfo *place) {
    static const char request[] = "GET /healthz HTTP/1.0\r\nHost: localhost\r\n\r\n";
    char reply[sizeof "HTTP/1.1 200"] = "";
    int link = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval patience = {.tv_sec = 2};
    setsockopt(link, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(link, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    bool has_reply = connect(link, place->ai_addr, place->ai_addrlen) == 0 &&
                     send(link, request, strlen(request), MSG_NOSIGNAL) > 0 &&
                     recv(link, reply, sizeof reply - 1, MSG_WAITALL) > 0;
    close(link);
    return has_reply && strstr(reply, " 200");
}

static int check_health(void *settings, char **operands) {
    const sd_config *config = settings;
    char port[24];
    snprintf(port, sizeof port, "%d", (int)config->port);
    struct addrinfo *places;
    bool is_healthy = false;
    if (getaddrinfo(config->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &places))
        return sd_complain(SD_EXIT_FAILURE, "cannot find the host %s", config->host);
    for (const struct addrinfo *place = places; place && !is_healthy; place = place->ai_next)
        is_healthy = answers_health_check(place);
    freeaddrinfo(places);
    if (is_healthy) return EXIT_SUCCESS;
    return sd_complain(SD_EXIT_FAILURE, "no healthy server on %s port %s", config->host, port);
}

static const sd_flag health_flags[] = {SD_HOST_FLAG, SD_PORT_FLAG, {0}};

const sd_command sd_health_command = {
    .name = "health",
    .summary = "check that a daemon is alive",
    .help = "Exits with 0 if the server answers /healthz: a health check that needs no curl.",
    .flags = health_flags,
    .settings_size = sizeof(sd_config),
    .run = check_health,
};
