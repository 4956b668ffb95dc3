/* server/headers.h: reads the values of request headers. Any value may be NULL, for absent. */
#pragma once
#include "core/status.h"

#include <stdbool.h>

/* Finds an item, in any case, in a list such as Accept or Prefer, and returns what follows its
 * name: "=5" in "wait=5". NULL if it is not there, or is ruled out with q=0. */
const char *sd_header_item(const char *list, const char *name);

/* Whether HOST[:PORT] can only mean this machine. */
bool sd_is_loopback_host(const char *authority);
/* Whether a page at `origin` may call: it is on loopback, is the server's own by `host`, or is
 * among the comma-separated `allowed`. */
bool sd_origin_may_call(const char *origin, const char *host, const char *allowed);
/* Refuses a list with an item that no browser would ever send as an origin. */
sd_status sd_check_origins(const char *allowed, sd_error *error);
