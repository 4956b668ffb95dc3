#include "protocol/envelope.h"

#include "core/parallel.h"
#include "core/suggest.h"
#include "protocol/check.h"
#include "protocol/solve.h"
#include "protocol/value.h"

#include <string.h>

#define TEXT(macro) QUOTE(macro)
#define QUOTE(tokens) #tokens

enum { MOST_NAMES = 64, LONGEST_HEAD_MEMBER = 4096 };

static const sd_type limits_type = {
    SD_FORM_OBJECT,
    "limits",
    "Reaching a limit is no error: the result holds the best answer so far, and `stopped` says "
    "why.",
    .fields = SD_FIELDS(
        {"time_ms", SD_NUMBER(0, INFINITY),
         "Counts from the body's last byte; for a job or a batch line, from its start.",
         TEXT(SD_DEFAULT_TIME_MS), SD_INTO(sd_limits, time_ms)},
        {"memory_mb", SD_NUMBER(1, INFINITY),
         "By default a worker's share of the server's memory, at most " TEXT(
             SD_DEFAULT_MEMORY_MB) ".",
         SD_INTO(sd_limits, memory_mb)},
        {"nodes", SD_INTEGER(0, INFINITY),
         "A limit on work that is the same on every machine. Each kind says what it counts.",
         SD_INTO(sd_limits, nodes)}),
};

const sd_field sd_request_fields[] = {
    {"model", &sd_any, "A model, or the id of a stored one."}, /* its type checks it */
    {"algorithm", &sd_string,
     "`auto` is the fastest way to the strongest guarantee. A name runs that very algorithm.",
     "\"auto\""},
    {"params", SD_MAP(&sd_any), "The algorithm's settings."},
    {"limits", &limits_type, "Bounds on time, memory and work."},
    {"seed", &sd_integer, "On one thread, the same request and seed get the same answer.", "0",
     SD_INTO(sd_envelope, seed)},
    {"threads", SD_INTEGER(1, INFINITY), "More than 1 lets this solve use idle workers.", "1",
     SD_INTO(sd_envelope, threads)},
    {"include", SD_SIZED(&sd_string, 0, MOST_NAMES), "Extras to add to the result."},
    {"omit", SD_SIZED(&sd_string, 0, MOST_NAMES), "Fields to leave out of the result."},
    {"constants", SD_MAP(&sd_any), "New values for some of the model's `constants`."},
    {"id", &sd_label_type, "Echoed in the result or the error."},
    {"$schema", &sd_string, "For editors; ignored."},
    {0},
};

static const char *const verdicts[] = {
    [SD_UNKNOWN] = "unknown",         [SD_OPTIMAL] = "optimal",       [SD_FEASIBLE] = "feasible",
    [SD_APPROXIMATE] = "approximate", [SD_INFEASIBLE] = "infeasible", NULL,
};

static const char *const stops[] = {
    [SD_STOP_FINISHED] = "finished", [SD_STOP_TIME] = "time",           [SD_STOP_MEMORY] = "memory",
    [SD_STOP_NODES] = "nodes",       [SD_STOP_CANCELLED] = "cancelled", NULL,
};

const char *sd_verdict_name(sd_verdict verdict) { return verdicts[verdict]; }
const char *sd_stop_name(sd_stop stop) { return stops[stop]; }

const sd_field sd_result_fields[] = {
    {"id", &sd_label_type, "The request's `id`."},
    {"status", SD_TYPE(SD_FORM_CHOICE, .choices = verdicts),
     "`optimal` and `infeasible` are proofs; `feasible` is valid but not proved best; "
     "`approximate` is an estimate; `unknown` is no answer and no proof.",
     .required = true},
    {"stopped", SD_TYPE(SD_FORM_CHOICE, .choices = stops), "Why the solve ended.",
     .required = true},
    {"algorithm", &sd_string, "What really ran.", .required = true},
    {0},
};

const sd_field sd_stats_fields[] = {
    {"solve_ms", &sd_number,
     "All the work but reading JSON, writing it, and what was done when the model was stored.",
     .required = true},
    {"compile_ms", &sd_number, "The part of `solve_ms` before the algorithm began."},
    {"read_ms", &sd_number, "Reading the JSON."},
    {"memory_mb", &sd_number, "The most memory that the request held at once."},
    {0},
};

const sd_field sd_trace_fields[] = {
    {"trace", SD_ARRAY(SD_MAP(&sd_any)),
     "The algorithm's steps in order, each named by its `event`: at most 10,000, or 4 MB."},
    {"trace_truncated", &sd_boolean, "Present if `trace` reached its cap."},
    {0},
};

sd_envelope sd_envelope_read(const json_t *request) {
    sd_envelope envelope = {.limits.nodes = -1};
    sd_bind(request, sd_request_fields, &envelope);
    sd_bind(sd_get(request, "limits"), limits_type.fields, &envelope.limits);
    envelope.threads = SD_MIN(envelope.threads, SD_MAX_THREADS);
    return envelope;
}

void sd_envelope_skim(sd_text request, sd_writer *head) {
    const char *wanted[] = {"id", "algorithm", "limits"};
    sd_text text = sd_skim_mark(request), key;
    const char *at = text.bytes, *end = at + text.length, *value;
    sd_begin_object(head);
    while ((value = sd_skim_key(at, end, &key)) && (at = sd_skim_value(value, end))) {
        for (size_t i = 0; i < SD_COUNT(wanted) && at - value <= LONGEST_HEAD_MEMBER; i++) {
            if (!wanted[i] || !sd_text_is(key, wanted[i])) continue;
            sd_write_written(sd_key(head, wanted[i]), value, (size_t)(at - value));
            wanted[i] = NULL;
        }
    }
    sd_end_object(head);
}

/* Refuses a name, given the closest one; with none, the caller appends those that there are. */
static bool refuse_name(sd_run *run, const sd_suggestion *suggestion, const char *noun,
                        const sd_path *at) {
    sd_error_set(run->error, SD_INVALID, at, "unknown %s \"%.80s\"", noun, suggestion->typed);
    sd_suggest_append(suggestion, run->error);
    if (!suggestion->best) sd_error_append(run->error, "; expected one of:");
    return suggestion->best;
}

static sd_status choose_algorithm(sd_call *call) {
    const json_t *name = sd_get(call->request, "algorithm");
    const sd_algorithm *all = call->kind->algorithms, *one;
    for (call->algorithm = all; call->algorithm->name; call->algorithm++)
        if (!name || strcmp(call->algorithm->name, json_string_value(name)) == 0) return SD_OK;
    call->algorithm = NULL;

    sd_suggestion suggestion = {.typed = json_string_value(name)};
    for (one = all; one->name; one++) sd_suggest_offer(&suggestion, one->name);
    if (!refuse_name(call->run, &suggestion, "algorithm", SD_KEY(NULL, "algorithm")))
        for (one = all; one->name; one++) sd_error_append(call->run->error, " %s", one->name);
    return SD_INVALID;
}

static sd_status check_params(sd_call *call) {
    const sd_path at = {.key = "params"};
    call->params = sd_get(call->request, "params");
    if (!call->params) return SD_OK;
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)call->params, name, value) {
        SD_TRY(sd_tick(call->run, 1));
        if (json_is_null(value) || sd_field_find(call->algorithm->params, name)) continue;
        for (const sd_algorithm *other = call->kind->algorithms; other->name; other++)
            if (sd_field_find(other->params, name))
                return sd_invalid(call->run, SD_KEY(&at, name),
                                  "algorithm \"%s\" has no param \"%s\", though \"%s\" has",
                                  call->algorithm->name, name, other->name);
    }
    return sd_check_fields(call->reader, call->params, call->algorithm->params, NULL, &at);
}

/* `also` is one more name that the list may hold. */
static sd_status check_names(sd_call *call, const char *list, const char *noun,
                             const sd_field *fields, const char *also) {
    const json_t *names = sd_get(call->request, list), *item;
    for (size_t i = 0; (item = json_array_get(names, i)); i++) {
        sd_suggestion suggestion = {.typed = json_string_value(item)};
        if (sd_field_find(fields, suggestion.typed) || strcmp(suggestion.typed, also) == 0)
            continue;
        sd_suggest_offer(&suggestion, also);
        for (const sd_field *field = fields; field && field->name; field++)
            sd_suggest_offer(&suggestion, field->name);
        if (refuse_name(call->run, &suggestion, noun, SD_INDEX(SD_KEY(NULL, list), i)))
            return SD_INVALID;
        for (const sd_field *field = fields; field && field->name; field++)
            sd_error_append(call->run->error, " %s", field->name);
        sd_error_append(call->run->error, " %s", also);
        return SD_INVALID;
    }
    return SD_OK;
}

sd_status sd_envelope_choose(sd_call *call) {
    SD_TRY(choose_algorithm(call));
    SD_TRY(check_params(call));
    SD_TRY(check_names(call, "include", "extra", call->kind->extras, "trace"));
    return check_names(call, "omit", "result field", call->kind->result, "stats");
}
