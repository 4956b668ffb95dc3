/* The routes that describe the server. */
#include "protocol/catalog.h"
#include "server/assets.h"
#include "server/routes.h"
#include "server/server.h"

#include <string.h>

const sd_type sd_health_type = {
    SD_FORM_OBJECT,
    "health",
    .fields = SD_FIELDS({"status", SD_CHOICE("ok"), .required = true},
                        {"version", &sd_string, "Of solverd.", .required = true}),
};

void sd_get_health(sd_exchange *exchange) {
    sd_writer *out = &exchange->reply;
    out->budget = NULL; /* a server that is out of memory is still alive */
    sd_begin_object(out);
    sd_write_string(sd_key(out, "status"), "ok");
    sd_write_string(sd_key(out, "version"), SD_VERSION);
    sd_end_object(out);
}

void sd_get_readiness(sd_exchange *exchange) {
    const sd_server *server = exchange->server;
    if (server->is_draining)
        sd_exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "the server is shutting down");
    else if (!sd_runner_read_stats(server->runner).is_store_up)
        sd_exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "the store is away");
    else sd_get_health(exchange);
}

void sd_get_metrics(sd_exchange *exchange) {
    exchange->reply.budget = NULL;
    exchange->media_type = "text/plain; version=0.0.4; charset=utf-8";
    sd_metrics_write(exchange->server, &exchange->reply);
}

/* Writing and compressing a document takes milliseconds, so a worker does it. */
static void serve_document(sd_exchange *exchange, sd_handler *write) {
    sd_exchange_hand_off(exchange, exchange->server->solver.pool, write, NULL);
}

static void write_algorithms(sd_exchange *exchange) { sd_catalog_write(&exchange->reply); }
void sd_get_algorithms(sd_exchange *exchange) { serve_document(exchange, write_algorithms); }

static void write_openapi(sd_exchange *exchange) { sd_openapi_write(&exchange->reply); }
void sd_get_openapi(sd_exchange *exchange) { serve_document(exchange, write_openapi); }

const sd_asset *sd_asset_find(const char *path) {
    static const char plain[] =
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>solverd</title>\n"
        "<h1>solverd " SD_VERSION "</h1>\n"
        "<p>The API is described in <a href=\"openapi.json\">/openapi.json</a>.\n</html>\n";
    static const sd_asset plain_page = {"/", "text/html; charset=utf-8", plain, sizeof plain - 1};
    for (const sd_asset *asset = sd_assets; asset->path; asset++)
        if (strcmp(asset->path, path) == 0) return asset;
    return strcmp(path, "/") == 0 ? &plain_page : NULL;
}

static void write_asset(sd_exchange *exchange) {
    const sd_asset *asset = sd_asset_find(exchange->path);
    exchange->media_type = asset->media_type;
    sd_write_bytes(&exchange->reply, asset->bytes, asset->length);
}

void sd_get_page(sd_exchange *exchange) { serve_document(exchange, write_asset); }
