/* model/table.h: an MDP given as a list of outcomes.
 *
 * As a world, a state is one word, its index in `states`, and an action is its index in `actions`.
 * States come in ascending order if all are integers; otherwise those with rows come first, each
 * group in order of first mention. A state's actions keep the order of their first rows.
 *
 * A learner's inner loop can skip the world and read the rows:
 *
 *     uint32_t choice = table->rows.first_choice[state] + k;    // unless sd_sparse_is_terminal
 *     uint32_t row = sd_table_draw(table, choice, &random);
 *     ... table->rows.target[row], table->row_reward[row], table->row_done[row] ...
 */
#pragma once
#include "model/sparse.h"

typedef struct sd_table {
    sd_labels states, actions;
    /* An entry for each row of probability above 0. Unlike a solver's form, it keeps the rows that
     * are `done`; if there are none it is that form. */
    sd_sparse rows;
    /* Until sd_table_allow_draws the last is NULL, and in a dense table all three are. */
    double *row_reward; /* the state's reward included */
    bool *row_done;
    uint32_t *row_threshold; /* the choice's probability up to and including this row, of 2^32 */
    bool has_done_rows;
} sd_table;

/* Draws one of the rows of a choice that is not SD_NO_ACTION. */
SD_INLINE uint32_t sd_table_draw(const sd_table *table, uint32_t choice, sd_random *random) {
    uint32_t row = table->rows.first_entry[choice];
    uint32_t count = table->rows.first_entry[choice + 1] - row;
    if (count == 1) return row;
    uint32_t drawn = (uint32_t)sd_random_bits(random);
    for (uint32_t half; (half = count / 2) > 0; count -= half)
        row += drawn >= table->row_threshold[row + half - 1] ? half : 0;
    return row;
}

/* Refuses what can hardly be anything but a misspelt state: one that no row enters and that is not
 * among `starts`, whose label is another's but for case, outer spaces or type, and that has just
 * the actions which the other lacks and a third state has in full. */
sd_status sd_table_check_spelling(sd_run *run, const sd_table *table, const sd_word *starts,
                                  size_t start_count, const sd_path *at);

/* The world has no `initial` and no `compile`. */
sd_status sd_table_open(sd_run *run, const sd_table *table, sd_world **world);
/* Readies a world, and its later forks, for `sample` and sd_table_draw. Other types need nothing.
 * O(rows). */
sd_status sd_table_allow_draws(sd_world *world);
/* The table behind a world, or NULL if it is of another type. */
const sd_table *sd_table_of(const sd_world *world);
