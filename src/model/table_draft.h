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
    SD_VEC(double) dense_rewards; /* by batch */
    size_t row_room;
    const sd_path *rows_at; /* for faults */
    bool is_dense;          /* a row lies at rows_at/action/state, rather than at rows_at/origin */
} sd_table_draft;

/* Finds or adds a state. */
SD_INLINE sd_status sd_table_add_state(sd_run *run, sd_table_draft *draft, sd_label label,
                                       uint32_t *state) {
    SD_TRY(sd_labels_add(run, &draft->table.states, label, state));
    return *state < draft->states.count ? SD_OK : SD_PUSH(run, draft->states, (sd_table_state){0});
}

/* Declares an action of a state, to which the next rows belong. */
sd_status sd_table_begin_batch(sd_run *run, sd_table_draft *draft, uint32_t state, uint32_t action,
                               uint32_t origin);
/* Behind sd_table_add_row. */
sd_status sd_table_make_room(sd_run *run, sd_table_draft *draft);

/* Adds a row to the latest batch, unless its probability is 0. */
SD_INLINE sd_status sd_table_add_row(sd_run *run, sd_table_draft *draft, uint32_t target,
                                     sd_step step) {
    sd_table *table = &draft->table;
    uint32_t row = table->rows.entries;
    if (step.probability == 0) return SD_OK;
    if (SD_UNLIKELY(row == draft->row_room)) SD_TRY(sd_table_make_room(run, draft));
    table->rows.target[row] = target;
    table->rows.probability[row] = step.probability;
    table->row_reward[row] = step.reward;
    table->row_done[row] = step.done;
    table->rows.entries++;
    draft->batches.items[draft->batches.count - 1].rows++;
    return SD_OK;
}

/* For a dense draft, in place of both: `chances` has the probability of entering each state. */
sd_status sd_table_add_dense(sd_run *run, sd_table_draft *draft, uint32_t state, uint32_t action,
                             double reward, const double *chances);

/* Completes `draft->table`, and frees the rest. Refuses probabilities that do not sum to 1, and a
 * state without rows that play can go on from. */
sd_status sd_table_finish(sd_run *run, sd_table_draft *draft);
