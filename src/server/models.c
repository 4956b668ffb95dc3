/* /v1/models. A worker compiles and indexes a new model; an errand then stores it. */
#include "server/body.h"
#include "server/digest.h"
#include "server/pager.h"
#include "server/routes.h"
#include "server/server.h"

#include <stdio.h>

const sd_type sd_stored_model_type = {
    SD_FORM_MAP,
    "stored_model",
    "A stored model: its `id`, `type`, the `kinds` that take it, its size in `bytes`, when it was "
    "`created`, and its type's own figures.",
    .items = &sd_any,
};

const sd_type sd_model_page_type = {
    SD_FORM_OBJECT,
    "model_page",
    .fields =
        SD_FIELDS({"models", SD_ARRAY(&sd_stored_model_type), .required = true}, SD_NEXT_FIELD),
};

static void write_model(void *context, const sd_model_record *model) {
    sd_writer *out = context;
    sd_begin_object(out);
    sd_write_string(sd_key(out, "id"), model->id);
    sd_write_written(out, model->description.bytes, model->description.length);
    sd_write_int(sd_key(out, "bytes"), model->bytes);
    sd_write_time(sd_key(out, "created"), model->created);
    sd_end_object(out);
}

static void describe(sd_exchange *exchange) {
    sd_store *store = exchange->server->store;
    sd_visitor visitor = {&exchange->reply, .model = write_model};
    sd_error error;
    sd_exchange_check(exchange,
                      store->ops->describe_model(store, sd_exchange_ref(exchange), visitor, &error),
                      &error);
}

static void refuse_unfinished(sd_exchange *exchange, sd_stop reason) {
    const sd_solver *solver = &exchange->server->solver;
    if (reason == SD_STOP_MEMORY)
        sd_exchange_refuse(exchange, MHD_HTTP_CONTENT_TOO_LARGE,
                           "the model does not fit in the memory that is free, at most %zu MB",
                           solver->max_memory / SD_MEGABYTE);
    else if (reason == SD_STOP_TIME)
        sd_exchange_refuse(exchange, MHD_HTTP_CONTENT_TOO_LARGE,
                           "the model could not be compiled within the server's time limit");
    else sd_exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "storing was cancelled");
}

/* Leaves the text to store in `body`, and the model's description in `note`. The body is read as it
 * was sent, so that a fault has the caller's own line and column. */
static void build(sd_exchange *exchange) {
    if (!sd_body_inflate(exchange)) return;
    sd_writer compact = {&sd_process_budget};
    sd_write_bytes(&compact, exchange->body.text, exchange->body.length);
    if (compact.length) compact.length = sd_json_minify(compact.text, compact.length);
    sd_digest(exchange->id, "", sd_text_of(&compact));

    sd_error error;
    sd_run run;
    sd_exchange_run(exchange, &run, &error);
    sd_status status =
        compact.failed
            ? SD_OK
            : sd_cache_build(exchange->server->solver.cache, &run, sd_exchange_ref(exchange),
                             sd_text_of(&exchange->body), &exchange->note);
    sd_run_release(&run);
    sd_writer_release(&exchange->body);
    exchange->body = compact;
    if (status == SD_STOPPED) refuse_unfinished(exchange, run.stopped);
    else if (compact.failed || exchange->note.failed)
        sd_exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE,
                           "no memory is free for the model");
    else sd_exchange_check(exchange, status, &error);
}

static void put(sd_exchange *exchange) {
    sd_server *server = exchange->server;
    sd_ref ref = sd_exchange_ref(exchange);
    sd_error error;
    bool is_new = false;
    sd_status status =
        server->store->ops->put_model(server->store, ref, sd_text_of(&exchange->body),
                                      sd_text_of(&exchange->note), &is_new, &error);
    sd_writer_release(&exchange->body);
    if (!sd_exchange_check(exchange, status, &error)) {
        sd_cache_forget(server->solver.cache, ref);
        return;
    }
    if (is_new) exchange->status = MHD_HTTP_CREATED;
    snprintf(exchange->location, sizeof exchange->location, "/v1/models/%s", ref.id);
    describe(exchange);
}

static void after_build(sd_exchange *exchange) {
    if (exchange->status == MHD_HTTP_OK)
        sd_exchange_hand_off(exchange, exchange->server->errands, put, NULL);
}

void sd_post_model(sd_exchange *exchange) {
    const sd_config *config = &exchange->server->config;
    int64_t time_ms = SD_MAX(config->max_time_ms, SD_DEFAULT_TIME_MS) + config->index_time_ms;
    exchange->task.deadline = exchange->arrived + time_ms * SD_MILLISECOND;
    if (sd_exchange_admit(exchange, SD_SOLVING))
        sd_exchange_hand_off(exchange, exchange->server->solver.pool, build, after_build);
}

void sd_get_model(sd_exchange *exchange) {
    sd_exchange_hand_off(exchange, exchange->server->errands, describe, NULL);
}

static void list_one(void *context, const sd_model_record *model) {
    sd_pager *page = context;
    if (sd_pager_takes(page, model->serial)) write_model(page->out, model);
}

static void list(sd_exchange *exchange) {
    sd_pager_fill(exchange, "models", exchange->server->store->ops->list_models,
                  (sd_visitor){.model = list_one});
}

void sd_get_models(sd_exchange *exchange) { sd_pager_begin(exchange, list); }

static void drop(sd_exchange *exchange) {
    sd_server *server = exchange->server;
    sd_ref ref = sd_exchange_ref(exchange);
    sd_error error;
    exchange->status = MHD_HTTP_NO_CONTENT;
    if (sd_exchange_check(exchange, server->store->ops->delete_model(server->store, ref, &error),
                          &error))
        sd_cache_forget(server->solver.cache, ref);
}

void sd_delete_model(sd_exchange *exchange) {
    sd_exchange_hand_off(exchange, exchange->server->errands, drop, NULL);
}
