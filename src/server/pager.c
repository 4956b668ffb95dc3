#include "server/pager.h"

#include "core/number.h"
#include "server/server.h"

#include <stdlib.h>
#include <string.h>

static enum MHD_Result read_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                      const char *text) {
    sd_exchange *exchange = context;
    char *end = NULL;
    int64_t number = text ? strtoll(text, &end, 10) : 0;
    bool is_valid = number > 0 && !*end;
    if (strcmp(name, "limit") == 0 && is_valid)
        exchange->page.limit = SD_MIN(number, SD_LONGEST_PAGE);
    else if (strcmp(name, "after") == 0 && is_valid) exchange->page.before = number;
    else
        sd_exchange_refuse(
            exchange, MHD_HTTP_BAD_REQUEST,
            "cannot use the parameter \"%.40s\": a listing takes limit, a number from "
            "1, and after, the \"next\" of the page before",
            name);
    return exchange->status == MHD_HTTP_OK ? MHD_YES : MHD_NO;
}

void sd_pager_begin(sd_exchange *exchange, sd_handler *work) {
    exchange->page = (sd_page){exchange->owner->name, INT64_MAX, SD_DEFAULT_PAGE};
    MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, read_parameter,
                              exchange);
    if (exchange->status == MHD_HTTP_OK)
        sd_exchange_hand_off(exchange, exchange->server->errands, work, NULL);
}

bool sd_pager_takes(sd_pager *page, int64_t serial) {
    page->has_more = page->room-- == 0;
    if (!page->has_more) page->last_serial = serial;
    return !page->has_more;
}

void sd_pager_fill(sd_exchange *exchange, const char *name,
                   sd_status (*list)(sd_store *, sd_page, sd_visitor, sd_error *),
                   sd_visitor visitor) {
    sd_writer *out = &exchange->reply;
    sd_pager page = {out, exchange->page.limit};
    visitor.context = &page;
    exchange->page.limit++; /* to learn whether there are more */

    sd_error error;
    sd_begin_object(out);
    sd_begin_array(sd_key(out, name));
    sd_status status = list(exchange->server->store, exchange->page, visitor, &error);
    sd_end_array(out);
    char cursor[SD_NUMBER_BYTES];
    sd_format_int(cursor, page.last_serial);
    if (page.has_more) sd_write_string(sd_key(out, "next"), cursor);
    else sd_write_null(sd_key(out, "next"));
    sd_end_object(out);
    sd_exchange_check(exchange, status, &error);
}
