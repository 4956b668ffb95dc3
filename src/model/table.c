#include "model/table.h"

typedef struct table_world {
    sd_world base;
    const sd_table *table;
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

/* Actions are most often numbered as they are listed. */
static uint32_t find_choice(const sd_sparse *rows, sd_word state, sd_action action) {
    uint32_t choice = rows->first_choice[state], count = rows->first_choice[state + 1] - choice;
    if (action < count && rows->action[choice + action] == action) return choice + action;
    while (rows->action[choice] != action) choice++;
    return choice;
}

static sd_step step_of(const sd_table *table, sd_action action, uint32_t row) {
    return (sd_step){.action = action,
                     .done = table->row_done[row],
                     .probability = table->rows.probability[row],
                     .reward = table->row_reward[row]};
}

static sd_status list_outcomes(sd_world *world, const sd_word *state, sd_action action,
                               sd_steps *steps) {
    const sd_table *table = table_in(world);
    const uint32_t *range = table->rows.first_entry + find_choice(&table->rows, *state, action);
    for (uint32_t row = range[0]; row < range[1]; row++) {
        sd_word *next;
        SD_TRY(sd_steps_add(world, steps, step_of(table, action, row), &next));
        *next = table->rows.target[row];
    }
    return SD_OK;
}

static sd_status sample(sd_world *world, const sd_word *state, sd_action action, sd_random *random,
                        sd_step *step, sd_word *next) {
    const sd_table *table = table_in(world);
    uint32_t row = sd_table_draw(table, find_choice(&table->rows, *state, action), random);
    *step = step_of(table, action, row);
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

const sd_table *sd_table_of(const sd_world *world) {
    return world->ops == &table_ops ? table_in(world) : NULL;
}
