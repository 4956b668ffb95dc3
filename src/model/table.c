#include "model/table.h"

typedef struct table_world {
    sd_world base;
    const sd_table *table;
    uint32_t last_found; /* by find_choice */
} table_world;

static const sd_table *table_in(const sd_world *world) {
    return ((const table_world *)world)->table;
}

static sd_status fork_world(const sd_world *world, sd_run *run, sd_world **forked) {
    return sd_table_open(run, table_in(world), forked);
}

static void write_state(sd_world *world, const sd_word *state, sd_writer *out) {
    sd_write_label(out, table_in(world)->states.list.items[*state]);
}

static sd_label action_label(sd_world *world, sd_action action) {
    return table_in(world)->actions.list.items[action];
}

static sd_status list_actions(sd_world *world, const sd_word *state, sd_actions *actions) {
    const sd_sparse *rows = &table_in(world)->rows;
    if (sd_sparse_is_terminal(rows, (uint32_t)*state)) return SD_OK;
    for (uint32_t choice = rows->first_choice[*state]; choice < rows->first_choice[*state + 1];
         choice++)
        SD_TRY(SD_PUSH(world->run, *actions, rows->action[choice]));
    return SD_OK;
}

/* Actions are most often numbered as they are listed, or else asked for in that order. */
static uint32_t find_choice(sd_world *world, sd_word state, sd_action action) {
    table_world *self = (table_world *)world;
    const sd_sparse *rows = &self->table->rows;
    uint32_t first = rows->first_choice[state], count = rows->first_choice[state + 1] - first;
    if (action < count && rows->action[first + action] == action) return first + action;
    uint32_t at = self->last_found - first < count ? self->last_found - first : 0;
    while (rows->action[first + at] != action) at = at + 1 < count ? at + 1 : 0;
    return self->last_found = first + at;
}

static sd_step step_of(const sd_table *table, uint32_t choice, uint32_t row) {
    return (sd_step){.action = table->rows.action[choice],
                     .done = table->row_done && table->row_done[row],
                     .probability = table->rows.probability[row],
                     .reward =
                         table->row_reward ? table->row_reward[row] : table->rows.reward[choice]};
}

static sd_status list_outcomes(sd_world *world, const sd_word *state, sd_action action,
                               sd_steps *steps) {
    const sd_table *table = table_in(world);
    uint32_t choice = find_choice(world, *state, action);
    const uint32_t *range = table->rows.first_entry + choice;
    for (uint32_t row = range[0]; row < range[1]; row++) {
        sd_word *next;
        SD_TRY(sd_steps_add(world, steps, step_of(table, choice, row), &next));
        *next = table->rows.target[row];
    }
    return SD_OK;
}

static sd_status sample(sd_world *world, const sd_word *state, sd_action action, sd_random *random,
                        sd_step *step, sd_word *next) {
    const sd_table *table = table_in(world);
    uint32_t choice = find_choice(world, *state, action);
    uint32_t row = sd_table_draw(table, choice, random);
    *step = step_of(table, choice, row);
    *next = table->rows.target[row];
    return SD_OK;
}

static double terminal_value(sd_world *world, const sd_word *state) {
    const sd_sparse *rows = &table_in(world)->rows;
    return rows->reward[rows->first_choice[*state]];
}

static const sd_world_ops table_ops = {
    .fork = fork_world,
    .write_state = write_state,
    .action_label = action_label,
    .actions = list_actions,
    .outcomes = list_outcomes,
    .sample = sample,
    .terminal_value = terminal_value,
};

sd_status sd_table_open(sd_run *run, const sd_table *table, sd_world **world) {
    table_world *opened;
    SD_TRY(SD_ALLOC(run, opened, 1));
    opened->base = (sd_world){.ops = &table_ops,
                              .run = run,
                              .words = 1,
                              .dense_states = table->rows.states,
                              .has_chance = true};
    opened->table = table;
    *world = &opened->base;
    return SD_OK;
}

sd_status sd_table_allow_draws(sd_world *world) {
    sd_run *run = world->run;
    sd_table *table;
    if (!sd_table_of(world)) return SD_OK;
    SD_TRY(SD_ALLOC(run, table, 1));
    *table = *table_in(world); /* a stored one is shared */
    const sd_sparse *rows = &table->rows;
    bool is_dense = !table->row_reward;
    SD_TRY(SD_ALLOC(run, table->row_threshold, rows->entries));
    if (is_dense) SD_TRY(SD_ALLOC(run, table->row_reward, rows->entries));
    if (is_dense) SD_TRY(SD_ALLOC(run, table->row_done, rows->entries));
    for (uint32_t choice = 0; choice < rows->choices; choice++) {
        double sum = 0;
        for (size_t row = rows->first_entry[choice], end = rows->first_entry[choice + 1]; row < end;
             row++) {
            sum += rows->probability[row];
            long long scaled = llrint(sum * 0x1p32);
            table->row_threshold[row] = (uint32_t)SD_MIN(scaled, UINT32_MAX);
            if (is_dense) table->row_reward[row] = rows->reward[choice];
        }
        SD_TRY(sd_tick(run, 1 + sd_sparse_length(rows, choice)));
    }
    ((table_world *)world)->table = table;
    return SD_OK;
}

const sd_table *sd_table_of(const sd_world *world) {
    return world->ops == &table_ops ? table_in(world) : NULL;
}
