/* protocol/envelope.h: the fields that every request and every result have. */
#pragma once
#include "protocol/registry.h"

typedef struct sd_limits {
    double time_ms;
    double memory_mb; /* 0 unless given */
    int64_t nodes;    /* -1 unless given */
} sd_limits;

typedef struct sd_envelope {
    int64_t seed, threads;
    sd_limits limits;
} sd_envelope;

extern const sd_field sd_request_fields[], sd_result_fields[], sd_stats_fields[], sd_trace_fields[];

/* `request` has been checked, or is NULL for the defaults. */
sd_envelope sd_envelope_read(const json_t *request);
/* Writes an object of the request's small members `id`, `algorithm` and `limits`, unparsed: all
 * that is needed to bound, and to answer for, a request that is too big to parse at once. */
void sd_envelope_skim(sd_text request, sd_writer *head);
/* Sets `call->algorithm` and `call->params`, and checks them, `include` and `omit`. */
sd_status sd_envelope_choose(sd_call *call);
