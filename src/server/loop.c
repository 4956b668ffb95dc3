#include "server/loop.h"

#include "server/log.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { BUSY_TICK_MS = 10, IDLE_TICK_MS = 250 };
/* After the cancel, for the last answers to be sent. */
#define FAREWELL (1500 * SD_MILLISECOND)

typedef struct loop {
    sd_server *server;
    int events, signals;
    int64_t next_tick, cancel_at;
} loop;

static void reload_keys(sd_server *server) {
    sd_error error;
    if (sd_keyring_load(&server->keyring, &server->config, server->keyring.keys, &error) == SD_OK)
        sd_log("info", "keys_reloaded", NULL, NULL);
    else sd_log("error", "keys_not_reloaded", "detail", error.detail);
}

static void drain(loop *self, int64_t now) {
    sd_server *server = self->server;
    if (server->is_draining) {
        self->cancel_at = SD_MIN(self->cancel_at, now);
        return;
    }
    sd_log("info", "draining", NULL, NULL);
    server->is_draining = true;
    self->cancel_at = now + server->config.drain_s * SD_SECOND;
    sd_runner_drain(server->runner);
    int listener = MHD_quiesce_daemon(server->daemon);
    if (listener >= 0) close(listener);
}

static void take_signals(loop *self) {
    for (struct signalfd_siginfo signal; read(self->signals, &signal, sizeof signal) > 0;) {
        if (signal.ssi_signo == SIGHUP) reload_keys(self->server);
        else drain(self, sd_clock_now());
    }
}

static void await_events(loop *self) {
    sd_server *server = self->server;
    bool is_busy =
        !LIST_EMPTY(&server->pending) || server->clients.lingering_count || server->is_draining;
    MHD_UNSIGNED_LONG_LONG timeout = is_busy ? BUSY_TICK_MS : IDLE_TICK_MS, asked;
    if (MHD_get_timeout(server->daemon, &asked) == MHD_YES) timeout = SD_MIN(timeout, asked);
    struct epoll_event events[3];
    int count = epoll_wait(self->events, events, SD_COUNT(events), (int)timeout);
    for (int i = 0; i < count; i++)
        if (events[i].data.fd == self->signals) take_signals(self);
}

static void tick(loop *self, int64_t now) {
    sd_server *server = self->server;
    self->next_tick = now + BUSY_TICK_MS * SD_MILLISECOND / 2;
    if (now >= self->cancel_at)
        for (sd_exchange *each = LIST_FIRST(&server->pending); each; each = LIST_NEXT(each, link))
            each->task.cancel = true;
    sd_exchanges_tick(server, now);
    sd_pool_tick(server->solver.pool, now);
    sd_clients_tick(&server->clients, now);
}

/* libmicrohttpd cannot stop with a connection suspended, so pending exchanges are always awaited.
 */
static bool is_over(const loop *self, int64_t now) {
    const sd_server *server = self->server;
    if (!server->is_draining || !LIST_EMPTY(&server->pending)) return false;
    if (server->exchanges) return now - FAREWELL >= self->cancel_at;
    return now >= self->cancel_at || !sd_runner_read_stats(server->runner).running;
}

static bool add(const loop *self, int file, uint32_t events) {
    return epoll_ctl(self->events, EPOLL_CTL_ADD, file,
                     &(struct epoll_event){events, {.fd = file}}) == 0;
}

sd_status sd_loop_run(sd_server *server, const sigset_t *signals, sd_error *error) {
    loop self = {
        .server = server,
        .events = epoll_create1(EPOLL_CLOEXEC),
        .signals = signalfd(-1, signals, SFD_NONBLOCK | SFD_CLOEXEC),
        .cancel_at = SD_NEVER,
    };
    int connections = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    sd_status status = SD_OK;
    if (!add(&self, self.signals, EPOLLIN) || !add(&self, connections, EPOLLIN) ||
        !add(&self, server->mailbox.bell, EPOLLIN | EPOLLET))
        status =
            sd_fail(error, SD_UNAVAILABLE, NULL, "cannot wait for events: %s", strerror(errno));

    for (int64_t now = 0; status == SD_OK && !is_over(&self, now);) {
        await_events(&self);
        sd_mailbox_collect(&server->mailbox);
        now = sd_clock_now();
        if (now >= self.next_tick) tick(&self, now);
        MHD_run(server->daemon);
        sd_pool_dispatch(server->solver.pool);
        sd_pool_dispatch(server->errands);
    }
    close(self.signals);
    close(self.events);
    return status;
}
