/* server/gate.h: who may call, judged from the head of a request before any of its body is kept.
 * Each check returns false after giving the exchange its answer. */
#pragma once
#include "server/exchange.h"

/* Names and routes the request, and checks its Host, Origin, key, rate and encoding. */
bool sd_gate_check(sd_exchange *exchange, const char *method, const char *path);
bool sd_gate_check_size(sd_exchange *exchange, uint64_t bytes);
