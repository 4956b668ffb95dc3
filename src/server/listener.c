#include "server/listener.h"

#include "server/headers.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void describe(int listener, sd_address *address) {
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char host[64] = "", port[8] = "";
    getsockname(listener, (struct sockaddr *)&bound, &size);
    getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(address->url, sizeof address->url,
             bound.ss_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host, port);
    address->port = (int)strtol(port, NULL, 10);
    address->is_loopback = sd_is_loopback_host(address->url + strlen("http://"));
}

/* Returns -1 and sets errno on failure. Accepted sockets inherit TCP_NODELAY. */
static int listen_at(const struct addrinfo *place) {
    int listener = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0) return -1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (bind(listener, place->ai_addr, place->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    close(listener);
    return -1;
}

sd_status sd_listen(const char *host, int port, int *listener, sd_address *address,
                    sd_error *error) {
    char service[16];
    snprintf(service, sizeof service, "%d", port);
    struct addrinfo *places;
    int fault = getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &places);
    if (fault)
        return sd_fail(error, SD_INVALID, NULL, "cannot listen on %s: %s", host,
                       gai_strerror(fault));
    /* Of a name such as localhost, clients are surest to try the IPv4 address. */
    const struct addrinfo *chosen = places;
    while (chosen && chosen->ai_family != AF_INET) chosen = chosen->ai_next;
    *listener = listen_at(chosen ? chosen : places);
    fault = errno;
    freeaddrinfo(places);
    if (*listener < 0)
        return sd_fail(error, SD_UNAVAILABLE, NULL, "cannot listen on %s port %d: %s", host, port,
                       strerror(fault));
    describe(*listener, address);
    return SD_OK;
}
