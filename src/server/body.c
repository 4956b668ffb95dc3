#include "server/body.h"

#include "server/server.h"

/* A request's limits are looked for in this much of it. */
#define HEAD_BYTES ((size_t)32 << 10)

static sd_status read_deadline(sd_exchange *exchange, sd_run *run, sd_inflater *inflater) {
    SD_TRY(sd_gzip_inflate(run, inflater, HEAD_BYTES));
    sd_text head = {inflater->plain.text, SD_MIN(inflater->plain.length, HEAD_BYTES)};
    exchange->task.deadline =
        sd_solver_deadline(&exchange->server->solver, head, exchange->arrived);
    /* The default may yet be overruled, by limits that come later. */
    if (sd_request_time_ms(head) != SD_DEFAULT_TIME_MS) run->deadline = exchange->task.deadline;
    return SD_OK;
}

static bool inflate_body(sd_exchange *exchange, bool is_timed) {
    if (!exchange->is_body_gzipped) return true;
    int64_t deadline = exchange->task.deadline;
    if (!deadline) exchange->task.deadline = SD_NEVER;
    sd_error error;
    sd_run run;
    sd_exchange_run(exchange, &run, &error);
    sd_inflater inflater = {&exchange->body,
                            {&sd_process_budget},
                            (size_t)exchange->server->config.max_body_mb * SD_MEGABYTE};
    sd_status status = is_timed ? read_deadline(exchange, &run, &inflater) : SD_OK;
    if (status == SD_OK) status = sd_gzip_inflate(&run, &inflater, SIZE_MAX);
    sd_inflater_release(&inflater);
    sd_run_release(&run);
    sd_writer_release(&exchange->body);
    exchange->body = inflater.plain;
    exchange->task.deadline = deadline;

    if (status != SD_STOPPED) return sd_exchange_check(exchange, status, &error);
    if (is_timed) exchange->body.length = SD_MIN(exchange->body.length, HEAD_BYTES);
    else
        sd_exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                           "inflating the body was cut short");
    return is_timed;
}

bool sd_body_inflate(sd_exchange *exchange) { return inflate_body(exchange, false); }
bool sd_body_inflate_in_time(sd_exchange *exchange) { return inflate_body(exchange, true); }
