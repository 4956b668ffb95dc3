/* model/csp/source.h: a constraint model as the user wrote it, parsed: what is grounded, what
 * answers are checked against, and where names come from. */
#pragma once
#include "expr/eval.h"
#include "model/csp/model.h"

/* An item of `constraints`, or the objective. */
typedef struct sd_csp_entry {
    const char *name; /* may be NULL */
    const sd_path *at;
    sd_loops loops;
    const sd_expr *require;
    const sd_expr *penalty; /* NULL if it is hard */
} sd_csp_entry;

typedef struct sd_csp_source {
    sd_scope scope; /* its cells are the ground model's variables */
    const sd_path *at;
    SD_VEC(sd_csp_entry) entries;
    const sd_expr *objective; /* may be NULL */
    bool maximizes;
    bool checks_spelling; /* see spelling.h; never of a stored model, which must always open */
    /* Filled by grounding: each entry's first origin, and then the objective's only one. The
     * origins of an entry number its bindings in order. */
    uint32_t *first_origins;
} sd_csp_source;

#define SD_CSP_MAX_VARIABLES 10000000
#define SD_CSP_MAX_TURNS 20000000    /* of all loops together */
#define SD_CSP_MAX_OPERANDS 50000000 /* of all nodes together */

/* Refuses, at once, a model whose loops are estimated to pass SD_CSP_MAX_TURNS. */
sd_status sd_csp_check_size(sd_run *run, const sd_csp_source *source);
/* Whether there is an objective or a soft constraint. */
bool sd_csp_has_cost(const sd_csp_source *source);

/* Starts a model with only the variables' domains. It goes on referring to `source`. */
sd_status sd_csp_declare(sd_run *run, const sd_csp_source *source, sd_csp_model *model);
/* Makes the rest of it. */
sd_status sd_csp_ground(sd_run *run, sd_csp_source *source, sd_csp_model *model);

/* The entry that an origin belongs to; `entries.count` stands for the objective. */
uint32_t sd_csp_entry_of(const sd_csp_source *source, uint32_t origin);
