/* protocol/rules/start_reader.h: where a `rules` model starts: each `init`, and a request's state.
 */
#pragma once
#include "model/rules/rules.h"
#include "protocol/reader.h"

/* Fills in `starts` and `start_cells`, from the map of variables that `rules->scope` was read from.
 */
sd_status sd_read_starts(sd_reader *reader, const json_t *variables, const sd_path *at,
                         sd_rules *rules);
/* An sd_model_type's `read_state`. */
sd_status sd_read_rules_state(sd_world *world, const json_t *json, const sd_path *at,
                              sd_word *state);
