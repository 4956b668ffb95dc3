/* protocol/parse.h: jansson, made to allocate from an arena and to obey a run's limits.
 * Outside these calls jansson uses malloc, as usual. */
#pragma once
#include "core/run.h"
#include "protocol/skim.h"

#include <jansson.h>

/* Parses the pieces, end to end, as one value. A fault is reported by its line and column in
 * `source`, of which each piece is a part, or else is a lone bracket. */
sd_status sd_parse(sd_run *run, sd_arena *arena, sd_text source, const sd_text *pieces,
                   size_t count, json_t **value);
/* Parses an array or a string that is a part of `source`, into an empty one of the same arena. */
sd_status sd_parse_into(sd_run *run, sd_arena *arena, sd_text source, sd_text part, json_t *empty);
