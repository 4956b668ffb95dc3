#include "protocol/solve.h"

#include "core/trace.h"
#include "protocol/check.h"
#include "protocol/envelope.h"
#include "protocol/model.h"
#include "protocol/value.h"

#include <string.h>

/* A request this small is parsed before its limits apply, which takes under a millisecond. */
enum { SMALL_REQUEST = 16 << 10 };
#define LONGEST_TIME_MS 1e12

/* Everything that one request owns. */
typedef struct session {
    const sd_host *host;
    sd_outcome *outcome;
    sd_run run;
    sd_call call;
    sd_reader reader;
    sd_reader source_reader; /* of a stored model that is read again with other constants */
    sd_model own_model;
    const sd_model *borrowed;
    sd_trace trace;
    sd_progress progress;
    /* When each phase began, or 0 if it was not reached. Time in bulk rows counts as reading. */
    int64_t reading, compiling, solving, writing;
} session;

static const sd_path model_at = {.key = "model"};

static int64_t time_outside_rows(const session *self) {
    return sd_clock_now() - self->reader.rows_time;
}

static void apply_limits(session *self, sd_limits limits) {
    const sd_host *host = self->host;
    sd_run *run = &self->run;
    double time_ms =
        fmin(limits.time_ms, host->max_time_ms ? (double)host->max_time_ms : LONGEST_TIME_MS);
    run->deadline = run->started + (int64_t)(time_ms * SD_MILLISECOND);
    size_t memory =
        host->default_memory ? host->default_memory : SD_DEFAULT_MEMORY_MB * SD_MEGABYTE;
    if (limits.memory_mb > 0) memory = (size_t)fmin(limits.memory_mb * SD_MEGABYTE, 0x1p62);
    sd_run_limit_memory(run, host->max_memory ? SD_MIN(memory, host->max_memory) : memory);
    if (limits.nodes >= 0) run->node_limit = (uint64_t)limits.nodes;
    run->cancel = host->cancel;
}

/* Notes what even an unfinished request's reply should say. `request` need not be checked. */
static void note_names(const sd_kind *kind, const json_t *request, sd_outcome *outcome) {
    const json_t *id = sd_get(request, "id");
    sd_writer_clear(&outcome->id);
    if (json_is_string(id) || sd_is_int(id)) sd_write_label(&outcome->id, sd_label_of(id));
    const char *name = json_string_value(sd_get(request, "algorithm"));
    for (const sd_algorithm *algorithm = kind->algorithms; algorithm->name; algorithm++)
        if (strcmp(algorithm->name, name ? name : "auto") == 0)
            outcome->algorithm = algorithm->name;
}

/* The limits of a request that has not been parsed. Faults are left for the parse to find. */
static sd_limits peek(sd_text request, const sd_kind *kind, sd_outcome *outcome) {
    sd_error ignored;
    sd_run run;
    sd_run_init(&run, &ignored);
    sd_writer text = {.budget = &run.budget};
    sd_envelope_skim(request, &text);
    sd_reader reader;
    const json_t *head = NULL;
    sd_status status = sd_reader_open(&reader, &run, (sd_text){text.text, text.length}, &head);
    if (outcome) note_names(kind, head, outcome);
    if (status == SD_OK) status = sd_check_fields(&reader, head, sd_request_fields, NULL, NULL);
    sd_limits limits = sd_envelope_read(status == SD_OK ? head : NULL).limits;
    sd_reader_release(&reader);
    sd_writer_release(&text);
    sd_run_release(&run);
    return limits;
}

int64_t sd_request_time_ms(sd_text request) {
    if (!request.length || !memmem(request.bytes, request.length, "time_ms", strlen("time_ms")))
        return SD_DEFAULT_TIME_MS;
    return (int64_t)ceil(fmin(peek(request, NULL, NULL).time_ms, LONGEST_TIME_MS));
}

static sd_status read_request(session *self, sd_text text) {
    sd_call *call = &self->call;
    sd_run *run = &self->run;
    if (text.length > SMALL_REQUEST) {
        apply_limits(self, peek(text, call->kind, self->outcome));
        SD_TRY(sd_run_poll(run));
    }
    const json_t *request;
    SD_TRY(sd_reader_open(&self->reader, run, text, &request));
    note_names(call->kind, request, self->outcome);
    if (json_is_string(sd_get(request, "type")) && !sd_get(request, "model"))
        return sd_invalid(run, NULL, "this is a model alone; a request has it under \"model\"");
    SD_TRY(sd_check_fields(&self->reader, request, sd_request_fields, call->kind->request, NULL));
    call->request = request;
    SD_TRY(sd_envelope_choose(call));
    sd_envelope envelope = sd_envelope_read(request);
    apply_limits(self, envelope.limits);
    run->seed = (uint64_t)envelope.seed;
    run->threads = (unsigned)envelope.threads;
    return sd_run_poll(run);
}

static sd_status check_model_type(const sd_call *call, const sd_model_type *type,
                                  const sd_path *at) {
    sd_run *run = call->run;
    if (!sd_kind_takes(call->kind, type)) {
        sd_error_set(run->error, SD_INVALID, at, "%s takes no %s model; send it to",
                     call->kind->name, type->name);
        const sd_kind *kind;
        for (size_t i = 0, named = 0; (kind = sd_kind_at(i)); i++)
            if (sd_kind_takes(kind, type))
                sd_error_append(run->error, "%s /v1/%s", named++ ? " or" : "", kind->name);
        return SD_INVALID;
    }
    if (!sd_algorithm_takes(call->algorithm, type))
        return sd_invalid(run, SD_KEY(NULL, "algorithm"), "algorithm \"%s\" takes no %s model",
                          call->algorithm->name, type->name);
    if (json_object_size(sd_get(call->request, "constants")) &&
        !sd_field_find(type->fields, "constants"))
        return sd_invalid(run, SD_KEY(NULL, "constants"), "a %s model has no constants",
                          type->name);
    return SD_OK;
}

static sd_status read_own_model(session *self, sd_reader *reader, const json_t *json) {
    sd_model *model = &self->own_model;
    SD_TRY(sd_model_identify(&self->run, json, &model_at, &model->type));
    SD_TRY(check_model_type(&self->call, model->type, SD_KEY(&model_at, "type")));
    reader->constants = sd_get(self->call.request, "constants");
    self->call.model = model;
    return sd_model_read(reader, json, &model_at, model);
}

static sd_status read_model(session *self) {
    sd_call *call = &self->call;
    const sd_host *host = self->host;
    const json_t *json = sd_get(call->request, "model");
    if (!json && call->kind->model_optional) return SD_OK;
    if (!json) return sd_invalid(&self->run, &model_at, "\"model\" is required");
    if (!json_is_string(json)) return read_own_model(self, &self->reader, json);

    if (*json_string_value(json) == '{')
        return sd_invalid(&self->run, &model_at,
                          "this model is JSON inside a string; send the object");
    if (!host->borrow_model)
        return sd_fail(self->run.error, SD_NOT_FOUND, &model_at,
                       "only a server has stored models; put the model itself here");
    SD_TRY(host->borrow_model(host->context, &self->run, json_string_value(json), &model_at,
                              &call->model));
    self->borrowed = call->model;
    SD_TRY(check_model_type(call, call->model->type, &model_at));
    if (json_object_size(sd_get(call->request, "constants")) == 0) return SD_OK;
    SD_TRY(sd_reader_open(&self->source_reader, &self->run, call->model->source, &json));
    return read_own_model(self, &self->source_reader, json);
}

static sd_status run_phases(session *self, sd_text text) {
    sd_call *call = &self->call;
    sd_run *run = &self->run;
    const sd_host *host = self->host;
    SD_TRY(read_request(self, text));
    SD_TRY(read_model(self));
    if (run->threads > 1 && host->grant_threads && !host->validate_only)
        run->threads = host->grant_threads(host->context, run->threads);
    else run->threads = 1;
    if (sd_request_lists(call->request, "include", "trace")) run->trace = &self->trace;

    self->compiling = time_outside_rows(self);
    if (call->model == &self->own_model) SD_TRY(sd_model_compile(run, &self->own_model));
    SD_TRY(sd_alloc(run, &call->task, 1, call->kind->task_size));
    SD_TRY(call->kind->prepare(call));
    if (host->validate_only) return SD_OK;
    self->solving = time_outside_rows(self);
    return call->kind->solve(call);
}

static void write_stats(session *self, bool has_answer, sd_writer *out) {
    int64_t compiling = self->compiling ? self->compiling : self->writing;
    int64_t solving = self->solving ? self->solving : self->writing;
    sd_begin_object(sd_key(out, "stats"));
    sd_write_real(sd_key(out, "solve_ms"), sd_clock_ms(self->writing - compiling));
    sd_write_real(sd_key(out, "compile_ms"), sd_clock_ms(solving - compiling));
    sd_write_real(sd_key(out, "read_ms"),
                  sd_clock_ms(compiling - self->reading + self->reader.rows_time));
    sd_write_real(sd_key(out, "memory_mb"),
                  ceil((double)self->run.budget.peak * 100 / SD_MEGABYTE) / 100);
    if (has_answer && self->call.kind->write_stats) self->call.kind->write_stats(&self->call, out);
    sd_end_object(out);
}

static void write_trace(const sd_trace *trace, sd_writer *out) {
    sd_begin_array(sd_key(out, "trace"));
    sd_write_written(out, trace->events.text, trace->whole_length);
    sd_end_array(out);
    if (trace->truncated) sd_write_bool(sd_key(out, "trace_truncated"), true);
}

static void write_result(session *self, bool has_answer, sd_writer *out) {
    sd_call *call = &self->call;
    sd_outcome *outcome = self->outcome;
    outcome->verdict = has_answer ? call->verdict : SD_UNKNOWN;
    outcome->stopped = self->run.stopped;
    if (call->ran) outcome->algorithm = call->ran;
    sd_run_wrap_up(&self->run);

    sd_begin_object(out);
    if (outcome->id.length)
        sd_write_written(sd_key(out, "id"), outcome->id.text, outcome->id.length);
    sd_write_string(sd_key(out, "status"), sd_verdict_name(outcome->verdict));
    sd_write_string(sd_key(out, "stopped"), sd_stop_name(outcome->stopped));
    sd_write_string(sd_key(out, "algorithm"), outcome->algorithm ? outcome->algorithm : "auto");
    if (!sd_request_lists(call->request, "omit", "stats")) write_stats(self, has_answer, out);
    if (has_answer) call->kind->write(call);
    if (self->run.trace) write_trace(&self->trace, out);
    sd_end_object(out);
}

static sd_status reply_with(session *self, sd_status status, sd_writer *reply) {
    if (status != SD_OK && status != SD_STOPPED) return status;
    if (self->host->validate_only) return SD_OK;
    sd_writer before = *reply;
    self->writing = time_outside_rows(self);
    write_result(self, status == SD_OK, reply);
    if (!reply->failed && !self->outcome->id.failed) return SD_OK;
    reply->length = before.length;
    reply->needs_comma = before.needs_comma;
    reply->failed = before.failed;
    return sd_fail(self->run.error, SD_UNAVAILABLE, NULL,
                   "no memory is free for a reply this big; try again, or \"omit\" some fields");
}

static void release(session *self) {
    if (self->borrowed && self->host->return_model)
        self->host->return_model(self->host->context, self->borrowed);
    sd_writer_release(&self->progress.report);
    sd_writer_release(&self->progress.event);
    sd_writer_release(&self->trace.events);
    sd_reader_release(&self->source_reader);
    sd_reader_release(&self->reader);
    sd_run_release(&self->run);
}

sd_status sd_solve(const sd_kind *kind, sd_text request, const sd_host *host, sd_writer *reply,
                   sd_outcome *outcome) {
    *outcome = (sd_outcome){.id = {.budget = &sd_process_budget}};
    session self = {
        .host = host,
        .outcome = outcome,
        .call = {.kind = kind, .run = &self.run, .reader = &self.reader, .out = reply},
        .trace = {.events = {.budget = &self.run.budget}},
        .progress = {host->listener,
                     {.budget = &sd_process_budget},
                     {.budget = &sd_process_budget}},
    };
    sd_run_init(&self.run, &outcome->error);
    self.reading = self.run.started;
    if (host->started) self.run.started = host->started;
    self.run.pacer = host->pacer;
    if (host->listener.call) self.run.progress = &self.progress;

    sd_status status = reply_with(&self, run_phases(&self, request), reply);
    release(&self);
    return status;
}
