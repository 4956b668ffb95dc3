/* server/body.h: inflates the body of a request, if it came gzipped. For work, which gives way to
 * other tasks meanwhile. Each returns false after giving the exchange its answer. */
#pragma once
#include "server/exchange.h"

/* The whole body, or a refusal if the task is cancelled or overdue. */
bool sd_body_inflate(sd_exchange *exchange);
/* For a request that is solved at once. At a cancel, or at a time limit that is stated near its
 * start, leaves only that start, which sd_solve answers with `unknown`. */
bool sd_body_inflate_in_time(sd_exchange *exchange);
