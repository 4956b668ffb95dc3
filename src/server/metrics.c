#include "server/metrics.h"

#include "server/log.h"
#include "server/machine.h"
#include "server/server.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static const double bucket_seconds[SD_LATENCY_BUCKETS] = {0.0001, 0.00025, 0.0005, 0.001, 0.0025,
                                                          0.005,  0.01,    0.02,   0.05,  0.1,
                                                          0.25,   1,       10,     60,    INFINITY};

void sd_metrics_count(sd_metrics *metrics, const sd_exchange *exchange, unsigned status,
                      int64_t duration) {
    const sd_http_route *route = exchange->route ? exchange->route : sd_routes;
    while (!exchange->route && route->path) route++;
    sd_route_metrics *row = route == sd_solve_route ? &metrics->kinds[sd_kind_index(exchange->kind)]
                                                    : &metrics->routes[route - sd_routes];
    size_t slot = 0, bucket = 0;
    while (slot < SD_COUNTED_STATUSES - 1 && row->by_status[slot].status &&
           row->by_status[slot].status != status)
        slot++;
    row->by_status[slot].status = status;
    row->by_status[slot].count++;
    while ((double)duration > bucket_seconds[bucket] * SD_SECOND) bucket++;
    row->by_latency[bucket]++;
    row->total_time += duration;
}

SD_PRINTF(2, 3) static void print(sd_writer *out, const char *format, ...) {
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    sd_write_bytes(out, line, SD_MIN((size_t)length, sizeof line - 1));
}

static void declare(sd_writer *out, const char *name, const char *type, const char *help) {
    print(out, "# HELP solverd_%s %s\n# TYPE solverd_%s %s\n", name, help, name, type);
}

static void write_counts(sd_writer *out, const char *labels, const sd_route_metrics *row) {
    for (size_t i = 0; i < SD_COUNTED_STATUSES && row->by_status[i].status; i++)
        print(out, "solverd_requests_total{%s,status=\"%u\"} %" PRIu64 "\n", labels,
              row->by_status[i].status, row->by_status[i].count);
}

static void write_latency(sd_writer *out, const char *labels, const sd_route_metrics *row) {
    uint64_t count = 0;
    for (size_t i = 0; i < SD_LATENCY_BUCKETS; i++) {
        char bound[16] = "+Inf";
        if (isfinite(bucket_seconds[i])) snprintf(bound, sizeof bound, "%g", bucket_seconds[i]);
        count += row->by_latency[i];
        print(out, "solverd_request_duration_seconds_bucket{%s,le=\"%s\"} %" PRIu64 "\n", labels,
              bound, count);
    }
    print(out, "solverd_request_duration_seconds_sum{%s} %.6f\n", labels,
          (double)row->total_time / SD_SECOND);
    print(out, "solverd_request_duration_seconds_count{%s} %" PRIu64 "\n", labels, count);
}

typedef void row_writer(sd_writer *out, const char *labels, const sd_route_metrics *row);

static void write_row(sd_writer *out, const sd_http_route *route, const sd_kind *kind,
                      const sd_route_metrics *row, row_writer *write) {
    if (!row->by_status[0].count) return;
    char path[64], labels[128];
    snprintf(labels, sizeof labels, "method=\"%s\",route=\"%s\"",
             route->path ? route->method : "any",
             route->path ? sd_http_route_fill(route->path, kind, path) : "other");
    write(out, labels, row);
}

static void write_rows(sd_writer *out, const sd_metrics *metrics, row_writer *write) {
    for (size_t i = 0; sd_kind_at(i); i++)
        write_row(out, sd_solve_route, sd_kind_at(i), &metrics->kinds[i], write);
    for (size_t i = 1; sd_routes[i - 1].path; i++)
        write_row(out, &sd_routes[i], NULL, &metrics->routes[i], write);
}

static void write_results(sd_writer *out, const sd_solver *solver) {
    declare(out, "solves_total", "counter", "Results, of requests, batch lines and jobs.");
    for (size_t kind = 0; sd_kind_at(kind); kind++)
        for (int verdict = 0; verdict < SD_VERDICTS; verdict++)
            for (int stop = 0; stop < SD_STOPS; stop++) {
                uint64_t count = solver->results[kind][verdict][stop];
                if (!count) continue;
                print(out,
                      "solverd_solves_total{kind=\"%s\",status=\"%s\",stopped=\"%s\"} %" PRIu64
                      "\n",
                      sd_kind_at(kind)->name, sd_verdict_name((sd_verdict)verdict),
                      sd_stop_name((sd_stop)stop), count);
            }
}

static void gauge(sd_writer *out, const char *name, uint64_t value, const char *help) {
    declare(out, name, "gauge", help);
    print(out, "solverd_%s %" PRIu64 "\n", name, value);
}

static void counter(sd_writer *out, const char *name, uint64_t value, const char *help) {
    declare(out, name, "counter", help);
    print(out, "solverd_%s %" PRIu64 "\n", name, value);
}

void sd_metrics_write(sd_server *server, sd_writer *out) {
    declare(out, "build_info", "gauge", "The version.");
    print(out, "solverd_build_info{version=\"" SD_VERSION "\"} 1\n");
    declare(out, "requests_total", "counter", "HTTP requests; status 499 is a caller who left.");
    write_rows(out, &server->metrics, write_counts);
    declare(out, "request_duration_seconds", "histogram",
            "From a request's head to its last byte out.");
    write_rows(out, &server->metrics, write_latency);
    write_results(out, &server->solver);

    sd_pool_stats pool = sd_pool_read_stats(server->solver.pool);
    gauge(out, "workers", pool.seats, "Solves that can run at once.");
    gauge(out, "workers_busy", pool.busy, "Workers in use.");
    gauge(out, "queue_depth", pool.waiting, "Solves that wait for a worker.");
    gauge(out, "connections", (uint64_t)server->clients.count, "Open connections.");
    counter(out, "connections_dropped_total", server->clients.dropped, "Closed as slow or idle.");

    sd_runner_stats jobs = sd_runner_read_stats(server->runner);
    gauge(out, "store_up", jobs.is_store_up, "Whether the store answers.");
    gauge(out, "jobs_backlog", (uint64_t)jobs.backlog, "Unfinished jobs, on all nodes.");
    gauge(out, "jobs_running", jobs.running, "Jobs on this node.");
    counter(out, "jobs_done_total", jobs.done, "Jobs that this node ended with a result.");
    counter(out, "jobs_failed_total", jobs.failed, "Jobs that this node ended with an error.");

    sd_cache_stats cache = sd_cache_read_stats(server->solver.cache);
    gauge(out, "cache_models", cache.models, "Compiled models in memory.");
    gauge(out, "cache_bytes", cache.bytes, "Their size.");
    counter(out, "cache_loads_total", cache.loads, "Models compiled again from the store.");

    gauge(out, "memory_used_bytes", sd_process_budget.used,
          "Solves, bodies, replies and the cache.");
    gauge(out, "memory_limit_bytes", sd_process_budget.limit, "The cap on those.");
    gauge(out, "memory_resident_bytes", sd_machine_resident_memory(), "The whole process.");
    counter(out, "log_lines_dropped_total", sd_log_dropped(), "Lost to a stalled log reader.");
}
