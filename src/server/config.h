/* server/config.h: the daemon's settings. cli/serve.c declares and explains each one. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct sd_config {
    const char *host, *data, *redis;
    const char *api_key, *api_key_file, *cors_origin;
    bool open, quiet;
    int64_t port, workers, queue, max_connections, max_body_mb, client_timeout_s, drain_s;
    int64_t memory_mb, cache_mb, max_time_ms, index_time_ms;
    int64_t backlog, job_ttl_s, job_lease_s;
    int64_t owner_solves, owner_jobs, owner_rate, owner_stored_mb;
} sd_config;
