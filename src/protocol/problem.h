/* protocol/problem.h: faults as RFC 9457 problem documents. */
#pragma once
#include "core/status.h"
#include "core/writer.h"
#include "protocol/type.h"

extern const sd_type sd_problem_type;

unsigned sd_http_status(sd_status status);
/* Writes one problem object. `id` is the request's, from sd_outcome, or NULL. */
void sd_problem_write(sd_writer *out, unsigned http_status, const sd_error *error,
                      const sd_writer *id);
