/* protocol/states.h: per-state maps (SD_STATE_MAP) and expressions over a world's states. */
#pragma once
#include "protocol/registry.h"

/* Whether a checked per-state map lists its states, rather than being an expression. */
static inline bool sd_map_is_listed(const json_t *map) {
    return json_is_array(map) || json_is_object(map);
}

/* `key` and `value` live until it returns. */
typedef sd_status sd_pair_fn(void *context, const json_t *key, const sd_path *key_at,
                             const json_t *value, const sd_path *value_at);
/* Visits a listed map's pairs, skipping null values. An object's keys come as JSON strings. */
sd_status sd_each_pair(sd_reader *reader, const json_t *map, const sd_path *at, sd_pair_fn *visit,
                       void *context);

typedef sd_status sd_state_fn(void *context, const sd_word *state, const json_t *value,
                              const sd_path *value_at);
/* The same for the request's listed map `field`, with each key read as a state of `world`. If the
 * request has `states` and `field` is an array of plain values, the two are parallel arrays. */
sd_status sd_each_state(sd_call *call, sd_world *world, const char *field, sd_state_fn *visit,
                        void *context);

/* Refuses an inline table with a plainly misspelt state. What was once stored is never refused. */
sd_status sd_check_state_spelling(sd_call *call, const sd_world *world, const sd_word *starts,
                                  size_t start_count);

/* Reads `[x, y]`, or an object of the two, within a grid of this size. */
sd_status sd_read_cell(sd_run *run, const json_t *json, uint32_t width, uint32_t height,
                       const sd_path *at, uint32_t *x, uint32_t *y);

/* Compiles a checked expression, or refuses it if the model takes none. */
sd_status sd_read_formula(sd_call *call, sd_world *world, const json_t *json, sd_formula_use use,
                          const sd_path *at, const sd_formula **formula);
