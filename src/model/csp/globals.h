/* model/csp/globals.h: the five globals as functions of the language, and an evaluator that can
 * ground them. On known values they are evaluated; otherwise they make a custom term. */
#pragma once
#include "expr/eval.h"
#include "model/csp/part.h"

/* For `scope.functions`. */
extern const sd_function sd_csp_globals[];

/* The rows of each distinct `table`, as the globals find them. */
typedef struct sd_csp_tables {
    sd_run *run; /* for what the model keeps */
    SD_VEC(const sd_csp_table *) list;
    sd_labels contents;     /* numbered as `list` is */
    sd_state_table sources; /* (constant list, width) */
    sd_csp_ids of_source;
    bool checks_spelling;
} sd_csp_tables;

/* The tag of a global's term is its operation, plus this times the number of its table. */
#define SD_CSP_TABLE_TAG 64

/* A strict evaluator with all that it needs to ground a constraint model. It must not move. */
typedef struct sd_csp_evaluator {
    sd_eval eval;
    sd_terms terms;
    sd_csp_tables tables;
} sd_csp_evaluator;

/* The tables are made in `keeper`, and all else in `run`. */
sd_status sd_csp_evaluator_init(sd_run *run, sd_run *keeper, sd_csp_evaluator *evaluator);
