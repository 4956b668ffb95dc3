/* csp/blame.h: naming entries of `constraints`, and their bindings, as `{"pointer", "name",
 * "for"}`. */
#pragma once
#include "model/csp/source.h"

/* Writes one entry and some of its bindings, or nothing if there are none. */
typedef struct sd_csp_blame {
    sd_writer *out;
    const sd_csp_source *source;
    const sd_csp_entry *entry;
    bool is_open;
} sd_csp_blame;

/* Adds the binding that `eval` is visiting. */
sd_status sd_csp_blame_binding(sd_csp_blame *blame, sd_eval *eval);
void sd_csp_blame_end(const sd_csp_blame *blame);

/* Writes the entry of each of some ascending origins. */
sd_status sd_csp_write_origins(sd_run *run, const sd_csp_source *source, const uint32_t *origins,
                               size_t count, sd_writer *out);
