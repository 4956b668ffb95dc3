/* server/pager.h: a page of the caller's jobs or models: `{"<name>": [...], "next": cursor}`. */
#pragma once
#include "server/exchange.h"

enum { SD_DEFAULT_PAGE = 100, SD_LONGEST_PAGE = 1000 };

/* The field `next` of a page's type. */
#define SD_NEXT_FIELD                                                                              \
    {                                                                                              \
        "next", SD_EITHER(&sd_string, &sd_null),                                                   \
            "The `after` of the next page; null on the last.", .required = true                    \
    }

typedef struct sd_pager {
    sd_writer *out;
    int64_t room, last_serial;
    bool has_more;
} sd_pager;

/* A step: reads `limit` and `after` from the query, and runs `work` as an errand. */
void sd_pager_begin(sd_exchange *exchange, sd_handler *work);
/* Work: writes the page. The visitor gets an sd_pager for its context. */
void sd_pager_fill(sd_exchange *exchange, const char *name,
                   sd_status (*list)(sd_store *, sd_page, sd_visitor, sd_error *),
                   sd_visitor visitor);
/* For the visitor: whether to write this record. */
bool sd_pager_takes(sd_pager *page, int64_t serial);
