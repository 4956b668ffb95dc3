#include "server/clients.h"

#include "core/budget.h"
#include "core/status.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define SWEEP_INTERVAL (250 * SD_MILLISECOND)
#define LINGER_TIME (5 * SD_SECOND)
#define TIME_PER_BYTE (SD_SECOND / (16 << 10))

sd_client *sd_client_open(sd_clients *clients, int socket) {
    sd_client *client = malloc(sizeof *client);
    if (!client) return NULL;
    *client = (sd_client){.socket = socket};
    client->is_surplus = clients->count >= clients->limit ||
                         !sd_budget_charge(&sd_process_budget, SD_CONNECTION_BYTES);
    clients->count += !client->is_surplus;
    LIST_INSERT_HEAD(&clients->open, client, link);
    sd_client_expect(clients, client, 0);
    return client;
}

void sd_client_close(sd_clients *clients, sd_client *client) {
    if (!client->is_surplus) sd_budget_refund(&sd_process_budget, SD_CONNECTION_BYTES);
    clients->count -= !client->is_surplus;
    LIST_REMOVE(client, link);
    free(client);
}

void sd_client_expect(const sd_clients *clients, sd_client *client, size_t bytes) {
    client->deadline = sd_clock_now() + (client->is_surplus ? SD_SECOND : clients->timeout);
    sd_client_credit(client, bytes);
}

void sd_client_credit(sd_client *client, size_t bytes) {
    if (client->deadline != SD_NEVER) client->deadline += (int64_t)bytes * TIME_PER_BYTE;
}

void sd_client_linger(sd_clients *clients, const sd_client *client) {
    if (clients->lingering_count == SD_COUNT(clients->lingering)) return;
    int copy = fcntl(client->socket, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) return;
    clients->lingering[clients->lingering_count].socket = copy;
    clients->lingering[clients->lingering_count++].until = sd_clock_now() + LINGER_TIME;
}

/* Returns whether the peer may send more. MSG_TRUNC discards without copying. */
static bool discard_input(int socket) {
    ssize_t count = recv(socket, NULL, 16 * SD_MEGABYTE, MSG_TRUNC | MSG_DONTWAIT);
    return count > 0 || (count < 0 && errno == EAGAIN);
}

void sd_clients_tick(sd_clients *clients, int64_t now) {
    for (size_t i = clients->lingering_count; i-- > 0;) {
        if (now < clients->lingering[i].until && discard_input(clients->lingering[i].socket))
            continue;
        close(clients->lingering[i].socket);
        clients->lingering[i] = clients->lingering[--clients->lingering_count];
    }
    if (now - clients->swept < SWEEP_INTERVAL) return;
    clients->swept = now;
    for (sd_client *client = LIST_FIRST(&clients->open); client; client = LIST_NEXT(client, link)) {
        if (now < client->deadline) continue;
        shutdown(client->socket, SHUT_RDWR);
        client->deadline = SD_NEVER;
        clients->dropped++;
    }
}
