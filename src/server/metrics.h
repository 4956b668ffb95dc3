/* server/metrics.h: counts of requests, and all of the server's figures as Prometheus text. For the
 * I/O thread alone. */
#pragma once
#include "server/routes.h"

enum { SD_COUNTED_STATUSES = 16, SD_LATENCY_BUCKETS = 15 };

typedef struct sd_route_metrics {
    struct {
        unsigned status; /* 0 for a slot not yet used */
        uint64_t count;
    } by_status[SD_COUNTED_STATUSES];
    uint64_t by_latency[SD_LATENCY_BUCKETS];
    int64_t total_time;
} sd_route_metrics;

/* Empty when zeroed. */
typedef struct sd_metrics {
    sd_route_metrics routes[SD_MAX_ROUTES]; /* as in sd_routes; its last item stands for none */
    sd_route_metrics kinds[SD_MAX_KINDS];
} sd_metrics;

void sd_metrics_count(sd_metrics *metrics, const sd_exchange *exchange, unsigned status,
                      int64_t duration);
void sd_metrics_write(struct sd_server *server, sd_writer *out);
