/* model/table_draft.h: a table's rows as they arrive, in any order, and their checking and sorting.
 * Rows that arrive grouped by state and action are never copied. */
#pragma once
#include "model/table.h"

/* Rows of one state and action that arrived one after another. */
typedef struct sd_table_batch {
    uint32_t state, action;
    uint32_t first_row, rows;
    uint32_t origin; /* the index of its first row in the request */
} sd_table_batch;

typedef struct sd_table_state {
    double reward;
    bool has_reward, is_terminal;
} sd_table_state;

/* Empty when zeroed. States are numbered as in `table.states`, which sd_table_finish reorders. */
typedef struct sd_table_draft {
    sd_table table;
    SD_VEC(sd_table_state) states;
    SD_VEC(sd_table_batch) batches;
    size_t row_room;
    const sd_path *rows_at; /* for faults */
    bool is_dense;          /* a row lies at rows_at/action/state, rather than at rows_at/origin */
} sd_table_draft;

typedef struct sd_table_row {
    uint32_t state, action, target, origin;
    double probability, reward;
    bool done;
} sd_table_row;

/* Finds or adds a state. */
sd_status sd_table_add_state(sd_run *run, sd_table_draft *draft, sd_label label, uint32_t *state);
/* A row of probability 0 only declares its action. */
sd_status sd_table_add_row(sd_run *run, sd_table_draft *draft, const sd_table_row *row);
/* Completes `draft->table`, and frees the rest. Refuses probabilities that do not sum to 1, and a
 * state without rows that play can go on from. */
sd_status sd_table_finish(sd_run *run, sd_table_draft *draft);
