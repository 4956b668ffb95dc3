/* Starts the daemon's parts, and stops them in the opposite order. */
#include "server/server.h"

#include "server/allocator.h"
#include "server/headers.h"
#include "server/http.h"
#include "server/listener.h"
#include "server/log.h"
#include "server/loop.h"
#include "server/machine.h"

#include <errno.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ERRAND_SEATS = 8,
    CACHE_SHARE = 4,      /* of the memory budget, by default */
    HEADROOM_SHARE = 8,   /* that is kept for small solves, connections, bodies and replies */
    CONNECTION_SHARE = 4, /* that connections can take */
    RESERVED_FILES = 512,
};

/* Settles what the settings leave to the machine. */
static void size_up(sd_server *server) {
    sd_config *config = &server->config;
    if (!config->workers) config->workers = sd_machine_cores();
    if (!config->memory_mb) config->memory_mb = (int64_t)(sd_machine_memory() / SD_MEGABYTE);
    sd_machine_limit_memory((size_t)config->memory_mb * SD_MEGABYTE);
    sd_allocator_tune((size_t)config->workers);

    size_t budget = sd_process_budget.limit;
    if (!config->cache_mb) config->cache_mb = (int64_t)(budget / CACHE_SHARE / SD_MEGABYTE);
    sd_solver *solver = &server->solver;
    solver->max_time_ms = config->max_time_ms;
    sd_process_budget.headroom = budget / HEADROOM_SHARE;
    solver->max_memory = budget - sd_process_budget.headroom;
    solver->default_memory =
        SD_MIN(solver->max_memory / (size_t)config->workers, SD_DEFAULT_MEMORY_MB * SD_MEGABYTE);

    size_t files = sd_machine_raise_file_limit();
    size_t room = SD_MIN(files - SD_MIN(files / 2, RESERVED_FILES),
                         budget / CONNECTION_SHARE / SD_CONNECTION_BYTES);
    server->clients.limit = (int64_t)SD_MIN((size_t)config->max_connections, room);
    server->clients.timeout = config->client_timeout_s * SD_SECOND;
}

static sd_status make_folder(const char *path, sd_error *error) {
    char partial[PATH_MAX];
    for (size_t end = 0; path[end];) {
        end += 1 + strcspn(path + end + 1, "/");
        snprintf(partial, sizeof partial, "%.*s", (int)end, path);
        if (mkdir(partial, 0700) != 0 && errno != EEXIST)
            return sd_fail(error, SD_UNAVAILABLE, NULL,
                           "cannot make the data folder %s: %s; name another with --data", path,
                           strerror(errno));
    }
    return SD_OK;
}

static sd_status open_data(sd_server *server, const sd_address *address, sd_error *error) {
    const sd_config *config = &server->config;
    bool has_keys = config->api_key || config->api_key_file;
    if (has_keys && config->open)
        return sd_fail(error, SD_INVALID, NULL, "--open means no keys, but keys are given too");
    bool needs_key = !has_keys && !address->is_loopback && !config->open;
    server->checks_host = !has_keys && address->is_loopback;
    if (!config->redis || needs_key) SD_TRY(make_folder(config->data, error));
    sd_store_options options = {
        .folder = config->data,
        .redis_url = config->redis,
        .job_ttl_ms = config->job_ttl_s * 1000,
        .lease_ms = config->job_lease_s * 1000,
        .backlog = config->backlog,
        .owner_jobs = config->owner_jobs,
        .owner_bytes = config->owner_stored_mb * (int64_t)SD_MEGABYTE,
    };
    SD_TRY(sd_store_open(&options, &server->store, error));
    return sd_keyring_load(&server->keyring, config, needs_key, error);
}

static bool start_workers(sd_server *server) {
    const sd_config *config = &server->config;
    sd_solver *solver = &server->solver;
    server->mailbox.bell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    server->hang_ups = epoll_create1(EPOLL_CLOEXEC);
    solver->cache = sd_cache_new((sd_cache_options){
        .store = server->store,
        .capacity = (size_t)config->cache_mb * SD_MEGABYTE,
        .model_memory = solver->max_memory,
        .index_time = config->index_time_ms * SD_MILLISECOND,
    });
    solver->pool = sd_pool_new((unsigned)config->workers);
    server->errands = sd_pool_new(ERRAND_SEATS);
    if (server->hang_ups < 0 || !solver->cache || !solver->pool || !server->errands) return false;
    server->runner = sd_runner_new((sd_runner_options){
        server->store, solver, (unsigned)config->workers, sd_announce_job_ended, server});
    return server->runner;
}

static void log_start(const sd_server *server, const sd_address *address) {
    const sd_config *config = &server->config;
    sd_writer *line = sd_log_begin("info", "listening");
    sd_write_string(sd_key(line, "url"), address->url);
    sd_write_int(sd_key(line, "port"), address->port);
    sd_write_string(sd_key(line, "version"), SD_VERSION);
    sd_write_int(sd_key(line, "workers"), config->workers);
    sd_write_int(sd_key(line, "memory_mb"), config->memory_mb);
    sd_write_int(sd_key(line, "max_connections"), server->clients.limit);
    sd_write_string(sd_key(line, "store"), config->redis ? "redis" : config->data);
    sd_write_bool(sd_key(line, "keys"), server->keyring.keys);
    sd_log_end();
}

static sd_status start(sd_server *server, sd_error *error) {
    const sd_config *config = &server->config;
    SD_TRY(sd_check_origins(config->cors_origin, error));
    size_up(server);
    int listener;
    sd_address address;
    SD_TRY(sd_listen(config->host, (int)config->port, &listener, &address, error));
    sd_status status = open_data(server, &address, error);
    if (status == SD_OK && !(start_workers(server) && sd_http_start(server, listener)))
        status = sd_fail(error, SD_UNAVAILABLE, NULL, "cannot start: %s", strerror(errno));
    if (status == SD_OK) log_start(server, &address);
    else close(listener);
    return status;
}

static void stop(sd_server *server) {
    if (server->daemon) MHD_stop_daemon(server->daemon);
    sd_clients_tick(&server->clients, SD_NEVER);
    sd_runner_free(server->runner);
    sd_pool_free(server->solver.pool);
    sd_pool_free(server->errands);
    sd_mailbox_collect(&server->mailbox);
    sd_cache_free(server->solver.cache);
    if (server->store) server->store->ops->close(server->store);
    sd_keyring_release(&server->keyring);
    close(server->mailbox.bell);
    close(server->hang_ups);
}

sd_status sd_serve(const sd_config *config, sd_error *error) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    umask(077);
    if (sodium_init() < 0 || !sd_log_start())
        return sd_fail(error, SD_UNAVAILABLE, NULL, "cannot start: no randomness, or no thread");

    sd_server server = {.config = *config, .mailbox = {.bell = -1}, .hang_ups = -1};
    sd_status status = start(&server, error);
    if (status == SD_OK) status = sd_loop_run(&server, &signals, error);
    stop(&server);
    if (status == SD_OK) sd_log("info", "stopped", NULL, NULL);
    sd_log_stop();
    return status;
}
