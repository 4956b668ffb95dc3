/* The `table` model: rows or dense arrays to a draft of the table. */
#include "model/table_draft.h"
#include "protocol/check.h"
#include "protocol/packed.h"
#include "protocol/states.h"
#include "protocol/value.h"

enum { STATE, ACTION, TARGET, PROBABILITY, REWARD, DONE };

/* The upper bound is loose, so that a wrong sum is refused by its state and action. */
static const sd_type probability_type = {SD_FORM_NUMBER, SD_BOUNDS(0, INFINITY)};

static const sd_type row_type = {
    SD_FORM_ROW,
    .fields = SD_FIELDS({"s", &sd_label_type, "The state.", .required = true},
                        {"a", &sd_label_type, "The action.", .required = true},
                        {"s2", &sd_label_type, "The state entered.", .required = true},
                        {"p", &probability_type, "This outcome's probability.", .required = true},
                        {"r", &sd_number, "This outcome's reward.", "0"},
                        {"done", &sd_boolean, "Whether the episode ends here.", "false"}),
};

static const sd_field fields[] = {
    {"transitions", SD_PACKABLE(&row_type),
     "One row for each outcome of each action in each state. Rows may come in any order, and may "
     "share `s`, `a` and `s2`."},
    {"P", SD_PACKABLE(SD_BULK(SD_ARRAY(&probability_type))),
     "In place of `transitions`: P[a][s][s2] is the chance of entering s2 by a from s. States and "
     "actions are then labelled from 0."},
    {"R", SD_BULK(SD_ARRAY(SD_EITHER(&sd_number, &sd_null))),
     "With `P`: R[s][a] is the reward of a in s, or null if a cannot be taken there."},
    {"state_rewards",
     SD_EITHER(SD_BULK(SD_ROW({"state", &sd_label_type, .required = true}, {"value", &sd_number})),
               SD_MAP(&sd_number)),
     "A per-state map of rewards, each added on leaving its state."},
    {"terminal", SD_BULK(&sd_label_type),
     "States where play ends, whatever their rows. Each is worth its state reward, or else 0."},
    {0},
};

typedef struct table_reader {
    sd_reader *reader;
    sd_run *run;
    sd_table_draft *draft;
    sd_label state, action; /* of the latest batch */
    /* The last row, if `is_waiting` for its integer target's place in the table to be fetched. */
    bool is_waiting;
    sd_label target;
    sd_step step;
    /* Of the dense form: R, by rows, with NAN for null; and its width. */
    SD_VEC(double) rewards;
    size_t reward_rows, reward_columns;
    double *chances; /* a row of P */
} table_reader;

SD_INLINE sd_status add_waiting_row(table_reader *self) {
    uint32_t target;
    if (!self->is_waiting) return SD_OK;
    self->is_waiting = false;
    SD_TRY(sd_table_add_state(self->run, self->draft, self->target, &target));
    return sd_table_add_row(self->run, self->draft, target, self->step);
}

/* Begins a batch, unless the row goes on the latest one, as most do. */
static sd_status find_batch(table_reader *self, sd_label state, sd_label action, uint32_t index) {
    sd_table_draft *draft = self->draft;
    const sd_table_batch *last = index ? &draft->batches.items[draft->batches.count - 1] : NULL;
    if (last && last->origin + last->rows == index && sd_label_equal(action, self->action) &&
        sd_label_equal(state, self->state))
        return SD_OK;
    uint32_t state_id, action_id;
    SD_TRY(sd_table_add_state(self->run, draft, state, &state_id));
    SD_TRY(sd_labels_add(self->run, &draft->table.actions, action, &action_id));
    self->state = state.text ? draft->table.states.list.items[state_id] : state;
    self->action = draft->table.actions.list.items[action_id];
    return sd_table_begin_batch(self->run, draft, state_id, action_id, index);
}

static sd_status read_row(table_reader *self, const json_t *json, uint32_t index) {
    sd_label state = sd_label_of(sd_cell(json, &row_type, STATE));
    sd_label action = sd_label_of(sd_cell(json, &row_type, ACTION));
    SD_TRY(add_waiting_row(self));
    SD_TRY(find_batch(self, state, action, index));
    self->is_waiting = true;
    self->target = sd_label_of(sd_cell(json, &row_type, TARGET));
    const sd_labels *states = &self->draft->table.states;
    if (!self->target.text && (uint64_t)self->target.number < states->by_number.count)
        __builtin_prefetch(states->by_number.items + self->target.number);
    self->step = (sd_step){.done = json_is_true(sd_cell(json, &row_type, DONE)),
                           .probability = json_number_value(sd_cell(json, &row_type, PROBABILITY)),
                           .reward = json_number_value(sd_cell(json, &row_type, REWARD))};
    return self->target.text ? add_waiting_row(self) : SD_OK; /* its text will not last */
}

static sd_status read_transitions(table_reader *self, const json_t *json) {
    sd_rows rows = sd_rows_of(self->reader, json, self->draft->rows_at);
    while (sd_rows_next(&rows)) SD_TRY(read_row(self, rows.item, (uint32_t)rows.at.index));
    SD_TRY(rows.status);
    return add_waiting_row(self);
}

static sd_status read_dense_rewards(table_reader *self, const json_t *json, const sd_path *at) {
    sd_rows rows = sd_rows_of(self->reader, json, at);
    while (sd_rows_next(&rows)) {
        size_t count = json_array_size(rows.item);
        if (self->reward_rows++ == 0) self->reward_columns = count;
        if (count != self->reward_columns)
            return sd_invalid(self->run, &rows.at,
                              "this row has %zu rewards, but the first has %zu", count,
                              self->reward_columns);
        for (size_t i = 0; i < count; i++) {
            const json_t *reward = json_array_get(rows.item, i);
            SD_TRY(SD_PUSH(self->run, self->rewards,
                           json_is_null(reward) ? NAN : json_number_value(reward)));
        }
    }
    return rows.status;
}

static sd_status add_dense_states(table_reader *self, size_t count) {
    for (size_t i = 0; i < count; i++) {
        SD_TRY(sd_table_add_state(self->run, self->draft, (sd_label){NULL, (int64_t)i},
                                  &(uint32_t){0}));
        SD_TRY(sd_tick(self->run, 1));
    }
    return SD_RESIZE(self->run, self->chances, count);
}

static sd_status add_chances(table_reader *self, size_t state, uint32_t action) {
    bool has_reward = state < self->reward_rows && action < self->reward_columns;
    double reward = has_reward ? self->rewards.items[state * self->reward_columns + action] : 0;
    if (isnan(reward)) return SD_OK;
    return sd_table_add_dense(self->run, self->draft, (uint32_t)state, action, reward,
                              self->chances);
}

/* Reads P[action][state]. The first such row says how many states there are. */
static sd_status read_dense_row(table_reader *self, const json_t *json, const sd_path *at,
                                uint32_t action) {
    size_t count = json_array_size(json), state = at->index;
    if (action == 0 && state == 0) SD_TRY(add_dense_states(self, count));
    if (count != self->draft->states.count)
        return sd_invalid(self->run, at, "this row has %zu probabilities, but the first has %zu",
                          count, self->draft->states.count);
    if (state >= count) return SD_OK; /* the caller refuses the matrix's shape */
    for (size_t i = 0; i < count; i++)
        self->chances[i] = json_number_value(json_array_get(json, i));
    return add_chances(self, state, action);
}

static sd_status refuse_shape(sd_run *run, const sd_path *at, size_t rows, size_t columns) {
    return sd_invalid(run, at,
                      "P is indexed [action][state][next state], so each matrix is square, but "
                      "this one has %zu rows of %zu",
                      rows, columns);
}

static sd_status read_matrix(table_reader *self, const json_t *json, const sd_path *at) {
    uint32_t action;
    size_t count = 0;
    sd_label label = {NULL, (int64_t)at->index};
    SD_TRY(sd_labels_add(self->run, &self->draft->table.actions, label, &action));
    sd_rows rows = sd_rows_of(self->reader, json, at);
    for (; sd_rows_next(&rows); count++) SD_TRY(read_dense_row(self, rows.item, &rows.at, action));
    SD_TRY(rows.status);
    if (count > 0 && count == self->draft->states.count) return SD_OK;
    return refuse_shape(self->run, at, count, self->draft->states.count);
}

static sd_status read_matrices(table_reader *self, const json_t *json, const sd_path *at) {
    sd_rows matrices = sd_rows_of(self->reader, json, at);
    while (sd_rows_next(&matrices)) SD_TRY(read_matrix(self, matrices.item, &matrices.at));
    return matrices.status;
}

static sd_status check_chances(const table_reader *self, const sd_path *at) {
    for (size_t i = 0; i < self->draft->states.count; i++)
        if (!(self->chances[i] >= 0 && self->chances[i] < INFINITY))
            return sd_invalid(self->run, SD_INDEX(at, i), "expected a probability, but got %g",
                              self->chances[i]);
    return SD_OK;
}

/* Goes state by state, which is the order that the table needs. */
static sd_status read_packed_matrices(table_reader *self, const json_t *json, const sd_path *at) {
    sd_run *run = self->run;
    sd_packed_cube cube;
    SD_TRY(sd_packed_cube_open(self->reader, json, at, &cube));
    size_t actions = cube.shape[0], states = cube.shape[2];
    if (cube.shape[1] != states) return refuse_shape(run, at, cube.shape[1], states);
    SD_TRY(add_dense_states(self, states));
    for (size_t state = 0; state < states; state++)
        for (uint32_t action = 0; action < actions; action++) {
            SD_TRY(sd_labels_add(run, &self->draft->table.actions, (sd_label){NULL, action},
                                 &(uint32_t){0}));
            SD_TRY(sd_packed_cube_read(run, &cube, action * states + state, self->chances));
            SD_TRY(check_chances(self, SD_INDEX(SD_INDEX(at, action), state)));
            SD_TRY(add_chances(self, state, action));
        }
    return SD_OK;
}

static sd_status read_dense(table_reader *self, const json_t *json, const sd_path *at) {
    const json_t *rewards = sd_get(json, "R"), *chances = sd_get(json, "P");
    SD_TRY(read_dense_rewards(self, rewards, SD_KEY(at, "R")));
    SD_TRY(json_is_string(chances) ? read_packed_matrices(self, chances, self->draft->rows_at)
                                   : read_matrices(self, chances, self->draft->rows_at));
    sd_block_free(self->chances);
    size_t states = self->draft->states.count, actions = self->draft->table.actions.list.count;
    if (!rewards || (self->reward_rows == states && self->reward_columns == actions)) return SD_OK;
    return sd_invalid(self->run, SD_KEY(at, "R"),
                      "R is indexed [state][action], so it needs %zu rows of %zu, not %zu of %zu",
                      states, actions, self->reward_rows, self->reward_columns);
}

static sd_status check_dense_actions(const table_reader *self, const sd_path *at) {
    for (size_t state = 0; state < self->reward_rows; state++) {
        const double *rewards = self->rewards.items + state * self->reward_columns;
        size_t action = 0;
        while (action < self->reward_columns && isnan(rewards[action])) action++;
        if (action == self->reward_columns && !self->draft->states.items[state].is_terminal)
            return sd_invalid(self->run, SD_INDEX(at, state),
                              "state %zu has no action, but is not listed in \"terminal\"", state);
    }
    return SD_OK;
}

static sd_status find_state(sd_run *run, const sd_table *table, const json_t *json,
                            const sd_path *at, uint32_t *state) {
    if (!json_is_string(json) && !sd_is_int(json))
        return sd_expected(run, json, "a state's label: a string or an integer", at);
    *state = sd_labels_find(&table->states, sd_label_of(json));
    if (*state != SD_NO_ID) return SD_OK;
    return sd_labels_refuse(run, &table->states, sd_label_of(json), "state", at);
}

/* A terminal state that no row mentions is taken for a slip if the rows' labels are all of the
 * other type, or are fixed by the dense form. */
static sd_status read_terminal(table_reader *self, const json_t *json, const sd_path *at) {
    sd_table_draft *draft = self->draft;
    bool has_type[2] = {false, false};
    for (size_t i = 0; !draft->is_dense && i < draft->states.count; i++)
        has_type[draft->table.states.list.items[i].text != NULL] = true;
    sd_rows rows = sd_rows_of(self->reader, json, at);
    while (sd_rows_next(&rows)) {
        uint32_t state = 0;
        SD_TRY(has_type[json_is_string(rows.item)]
                   ? sd_table_add_state(self->run, draft, sd_label_of(rows.item), &state)
                   : find_state(self->run, &draft->table, rows.item, &rows.at, &state));
        draft->states.items[state].is_terminal = true;
    }
    return rows.status;
}

static sd_status read_state_reward(void *context, const json_t *key, const sd_path *key_at,
                                   const json_t *value, const sd_path *value_at) {
    table_reader *self = context;
    uint32_t state = 0;
    SD_TRY(find_state(self->run, &self->draft->table, key, key_at, &state));
    sd_table_state *known = &self->draft->states.items[state];
    if (known->has_reward && known->reward != json_number_value(value))
        return sd_invalid(self->run, key_at, "state %s already has a reward",
                          sd_label_show(sd_label_of(key)).text);
    known->reward = json_number_value(value);
    known->has_reward = true;
    return SD_OK;
}

static sd_status read_table(sd_reader *reader, const json_t *json, const sd_path *at, void **data) {
    sd_run *run = reader->run;
    const json_t *transitions = sd_get(json, "transitions");
    bool is_dense = sd_get(json, "P");
    if (!transitions && !is_dense)
        return sd_invalid(run, at, "a table needs \"transitions\", or \"P\" with \"R\"");
    if (transitions && (is_dense || sd_get(json, "R")))
        return sd_invalid(run, SD_KEY(at, is_dense ? "P" : "R"),
                          "give \"transitions\", or \"P\" with \"R\", but not both");
    sd_table_draft *draft;
    SD_TRY(SD_ALLOC(run, draft, 1));
    draft->is_dense = is_dense;
    SD_TRY(sd_copy_path(run, SD_KEY(at, is_dense ? "P" : "transitions"), &draft->rows_at));

    table_reader self = {.reader = reader, .run = run, .draft = draft};
    SD_TRY(is_dense ? read_dense(&self, json, at) : read_transitions(&self, transitions));
    if (draft->states.count == 0) return sd_invalid(run, draft->rows_at, "there must be a row");
    SD_TRY(read_terminal(&self, sd_get(json, "terminal"), SD_KEY(at, "terminal")));
    SD_TRY(check_dense_actions(&self, SD_KEY(at, "R")));
    SD_VEC_FREE(self.rewards);
    *data = draft;
    const json_t *rewards = sd_get(json, "state_rewards");
    if (!rewards) return SD_OK;
    return sd_each_pair(reader, rewards, SD_KEY(at, "state_rewards"), read_state_reward, &self);
}

static sd_status compile(sd_run *run, void *data) { return sd_table_finish(run, data); }

static sd_status index_rows(sd_run *run, void *data) {
    sd_table *table = &((sd_table_draft *)data)->table;
    return table->has_done_rows ? SD_OK : sd_sparse_share_rows(run, &table->rows, true);
}

static void describe(const void *data, sd_writer *out) {
    const sd_table *table = &((const sd_table_draft *)data)->table;
    sd_write_int(sd_key(out, "states"), table->rows.states);
    sd_write_int(sd_key(out, "actions"), (int64_t)table->actions.list.count);
    sd_write_int(sd_key(out, "transitions"), table->rows.entries);
    if (table->rows.sharing) sd_write_string(sd_key(out, "index"), "shared_rows");
}

static sd_status open_world(sd_run *run, const void *data, sd_world **world) {
    return sd_table_open(run, &((const sd_table_draft *)data)->table, world);
}

static sd_status read_state(sd_world *world, const json_t *json, const sd_path *at,
                            sd_word *state) {
    uint32_t index = 0;
    SD_TRY(find_state(world->run, sd_table_of(world), json, at, &index));
    *state = index;
    return SD_OK;
}

const sd_model_type sd_table_type = {
    .name = "table",
    .help = "An MDP written out: a row for each outcome, or dense arrays. States and actions are "
            "labels.",
    .fields = fields,
    .kinds = SD_KINDS(&sd_mdp_kind, &sd_rl_kind),
    .read = read_table,
    .compile = compile,
    .index = index_rows,
    .describe = describe,
    .open = open_world,
    .read_state = read_state,
};
