/* The members of a tabular learner's checkpoint. */
#include "protocol/rl/task.h"

/* A row of one of those members. Each has the state first, and any action next. */
typedef struct row {
    const json_t *json;
    const sd_type *type;
    const sd_path *at;
} row;

enum { STATE_COLUMN, ACTION_COLUMN, NEXT_COLUMN };

#define CELL(row, column) sd_cell((row).json, (row).type, column)
#define CELL_AT(row, column) SD_CELL((row).at, (row).json, (row).type, column)
#define NUMBER(row, column) json_number_value(CELL(row, column))

static sd_status each_row(sd_call *call, const json_t *initial, const char *name,
                          sd_status (*visit)(sd_call *call, row item)) {
    const sd_type *type = sd_field_find(sd_rl_checkpoint_type.fields, name)->type->items;
    const sd_path at = {&sd_rl_initial_at, name};
    sd_rows rows = sd_rows_of(call->reader, sd_get(initial, name), &at);
    while (sd_rows_next(&rows)) SD_TRY(visit(call, (row){rows.item, type, &rows.at}));
    return rows.status;
}

static bool counts_transitions(const sd_tabular *learner) {
    return learner->keeps_model && !learner->training->settings.known_transitions;
}

static sd_status show_row(sd_call *call, row item) {
    sd_logged unused;
    const json_t *action = item.type == &sd_rl_value_row ? NULL : CELL(item, ACTION_COLUMN);
    SD_TRY(sd_rl_show(call, CELL(item, STATE_COLUMN), CELL_AT(item, STATE_COLUMN), action,
                      CELL_AT(item, ACTION_COLUMN), &unused));
    if (item.type != &sd_rl_transition_row) return SD_OK;
    return sd_rl_show(call, CELL(item, NEXT_COLUMN), CELL_AT(item, NEXT_COLUMN), NULL, NULL,
                      &unused);
}

sd_status sd_rl_show_checkpoint(sd_call *call, const json_t *initial) {
    SD_TRY(each_row(call, initial, "values", show_row));
    SD_TRY(each_row(call, initial, "q_values", show_row));
    return each_row(call, initial, "transitions", show_row);
}

static sd_status read_place(sd_call *call, row item, size_t column, uint32_t *place) {
    sd_rl_task *task = call->task;
    SD_TRY(sd_rl_read_state(call, CELL(item, column), CELL_AT(item, column)));
    return sd_q_table_place(&task->tabular.table, task->state, place);
}

static sd_status read_pair(sd_call *call, row item, uint32_t *place, uint32_t *pair) {
    sd_rl_task *task = call->task;
    const sd_environment *environment = &task->training.environment;
    const sd_q_table *table = &task->tabular.table;
    sd_label action = sd_label_of(CELL(item, ACTION_COLUMN));
    SD_TRY(read_place(call, item, STATE_COLUMN, place));
    SD_TRY(sd_tick(call->run, table->places.items[*place].count));
    *pair = sd_q_table_pair(table, *place, sd_labels_find(&environment->names, action));
    if (*pair != SD_NO_ID) return SD_OK;
    return sd_invalid(call->run, CELL_AT(item, ACTION_COLUMN),
                      "the model has no action %s in state %s", sd_label_show(action).text,
                      sd_state_show(environment->world, task->state).text);
}

static sd_status read_value(sd_call *call, row item) {
    sd_q_table *table = &((sd_rl_task *)call->task)->tabular.table;
    uint32_t place;
    SD_TRY(read_place(call, item, STATE_COLUMN, &place));
    sd_place *here = &table->places.items[place];
    if (here->count == 0 && !table->is_closed) return SD_OK; /* the model says what it is worth */
    here->value = sd_place_signed(here, NUMBER(item, 1));
    here->visits = NUMBER(item, 2);
    return SD_OK;
}

static sd_status read_q(sd_call *call, row item) {
    sd_q_table *table = &((sd_rl_task *)call->task)->tabular.table;
    uint32_t place, pair;
    SD_TRY(read_pair(call, item, &place, &pair));
    table->pairs.items[pair].q = sd_place_signed(&table->places.items[place], NUMBER(item, 2));
    table->pairs.items[pair].visits = NUMBER(item, 3);
    return SD_OK;
}

static sd_status read_transition(sd_call *call, row item) {
    sd_tabular *learner = &((sd_rl_task *)call->task)->tabular;
    uint32_t place, pair;
    sd_arrival arrival = {.reward = NUMBER(item, 4), .done = json_is_true(CELL(item, 5))};
    SD_TRY(read_pair(call, item, &place, &pair));
    SD_TRY(read_place(call, item, NEXT_COLUMN, &arrival.next));
    SD_TRY(
        sd_learned_add(&learner->model, &learner->table, place, pair, &arrival, NUMBER(item, 3)));
    double *visits = &learner->table.pairs.items[pair].visits;
    *visits = fmax(*visits, sd_learned_arcs(&learner->model, pair).total);
    return SD_OK;
}

sd_status sd_rl_read_tables(sd_call *call, const json_t *initial) {
    sd_tabular *learner = &((sd_rl_task *)call->task)->tabular;
    const char *needed = sd_tabular_learns_q(learner->method) ? "q_values" : "values";
    if (sd_tabular_plans(learner->method) && counts_transitions(learner)) needed = "transitions";
    SD_TRY(sd_rl_require_member(call, initial, needed));
    learner->keeps_model |= sd_get(initial, "transitions") != NULL;
    SD_TRY(each_row(call, initial, "values", read_value));
    SD_TRY(each_row(call, initial, "q_values", read_q));
    if (!counts_transitions(learner)) return SD_OK;
    return each_row(call, initial, "transitions", read_transition);
}

/* Whether a place differs from what a new table would have. */
static bool is_worth_keeping(const sd_q_table *table, const sd_place *place) {
    bool is_changed = table->states || place->visits > 0 || (place->count && place->value != 0);
    for (uint32_t pair = place->first; pair < place->first + place->count; pair++)
        is_changed |= table->pairs.items[pair].visits > 0 || table->pairs.items[pair].q != 0;
    return is_changed;
}

static void write_values(const sd_q_table *table, sd_writer *out) {
    sd_begin_array(out);
    for (uint32_t place = 0; place < table->places.count; place++) {
        const sd_place *here = &table->places.items[place];
        if (!is_worth_keeping(table, here)) continue;
        sd_begin_array(out);
        sd_q_table_write_state(table, place, out);
        sd_write_real(out, sd_place_signed(here, here->value));
        sd_write_real(out, here->visits);
        sd_end_array(out);
    }
    sd_end_array(out);
}

static void write_q_values(const sd_q_table *table, sd_writer *out) {
    sd_begin_array(out);
    for (uint32_t place = 0; place < table->places.count; place++) {
        const sd_place *here = &table->places.items[place];
        if (!is_worth_keeping(table, here)) continue;
        for (uint32_t pair = here->first; pair < here->first + here->count; pair++) {
            sd_begin_array(out);
            sd_q_table_write_state(table, place, out);
            sd_q_table_write_action(table, pair, out);
            sd_write_real(out, sd_place_signed(here, table->pairs.items[pair].q));
            sd_write_real(out, table->pairs.items[pair].visits);
            sd_end_array(out);
        }
    }
    sd_end_array(out);
}

static void write_transitions(const sd_tabular *learner, sd_writer *out) {
    sd_begin_array(out);
    for (size_t i = 0; i < learner->model.arcs.count; i++) {
        const sd_learned_arc *arc = &learner->model.arcs.items[i];
        sd_begin_array(out);
        sd_q_table_write_state(&learner->table, arc->place, out);
        sd_q_table_write_action(&learner->table, arc->pair, out);
        sd_q_table_write_state(&learner->table, arc->next, out);
        sd_write_real(out, arc->count);
        sd_write_real(out, arc->reward);
        sd_write_bool(out, arc->done);
        sd_end_array(out);
    }
    sd_end_array(out);
}

void sd_rl_write_tables(const sd_tabular *learner, sd_writer *out) {
    write_values(&learner->table, sd_key(out, "values"));
    if (learner->method > SD_PASSIVE_TD) write_q_values(&learner->table, sd_key(out, "q_values"));
    if (counts_transitions(learner)) write_transitions(learner, sd_key(out, "transitions"));
}
