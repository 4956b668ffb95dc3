/* model/csp/part.h: smaller models cut from a ground model, and walks over its DAG. */
#pragma once
#include "model/csp/model.h"

typedef SD_VEC(uint32_t) sd_csp_ids;

/* A summand of a cost. */
typedef struct sd_csp_term {
    uint32_t node;
    int64_t weight;
} sd_csp_term;

/* An integer cost is its offset plus its terms. A model with no cost has neither. */
uint32_t sd_csp_term_count(const sd_csp_model *model);
sd_csp_term sd_csp_term_at(const sd_csp_model *model, uint32_t index);
int64_t sd_csp_cost_offset(const sd_csp_model *model);

/* Collects the nodes below some roots, in time that does not depend on the rest of the model. */
typedef struct sd_csp_walk {
    const sd_csp_model *model;
    uint32_t *found; /* ascending after sd_csp_walk_end, so that the variables come first */
    uint32_t count, variable_count;
    uint32_t *places; /* by node: its index in `found`, if it is there */
} sd_csp_walk;

sd_status sd_csp_walk_init(sd_run *run, const sd_csp_model *model, sd_csp_walk *walk);
static inline void sd_csp_walk_begin(sd_csp_walk *walk) { walk->count = 0; }
void sd_csp_walk_add(sd_csp_walk *walk, uint32_t root);
sd_status sd_csp_walk_end(sd_run *run, sd_csp_walk *walk);

/* What goes into a part, as indices. It also gets every variable that these read. */
typedef struct sd_csp_selection {
    sd_csp_ids variables, constraints, terms;
} sd_csp_selection;

/* Makes the part in `run`; it shares tables and sets with the walk's model. Its cost is the sum of
 * the terms, with no offset. `*variables` gives each one's number in the walk's model. */
sd_status sd_csp_cut(sd_run *run, sd_csp_walk *walk, const sd_csp_selection *selection,
                     sd_csp_model *part, const uint32_t **variables);

/* Sorts ids in ascending order. */
void sd_csp_sort_ids(uint32_t *ids, size_t count);
