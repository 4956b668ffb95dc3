/* The fields of an `rl` result. */
#include "protocol/mdp/listing.h"
#include "protocol/rl/task.h"

#include <string.h>

#define COUNT SD_INTEGER(0, INFINITY)

const sd_field sd_rl_result_fields[] = {
    {"states", &sd_listed_states_type,
     "Of a learner with a table: all of a `table` or a `gridworld`, and otherwise those met."},
    {"values", &sd_listed_values_type, "Parallel to `states`. In a game, player 0's."},
    {"policy", &sd_listed_policy_type,
     "Parallel to `states`: the best action, or the one followed; `null` where there is none."},
    {"value", &sd_number, "The learned value of the start, where there is just one."},
    {"action", &sd_label_type, "The policy's action there."},
    {"weights", &sd_rl_weights_type, "Of a learner with features."},
    {"expression", SD_EITHER(&sd_string, SD_ARRAY(&sd_string)),
     "A learned V(s) without tile codings, spelt out: in a game, an `evaluation` for `/v1/game`."},
    {"returns", SD_ARRAY(&sd_number), "The learning curve: each episode's discounted return."},
    {"episodes_per_point", COUNT,
     "Present when there were so many episodes that each point of a curve stands for several."},
    {"evaluation",
     SD_OBJECT({"mean", &sd_number, "Of the discounted return.", .required = true},
               {"stderr", &sd_number, "The standard error of that mean.", .required = true},
               {"episodes", COUNT, "How many were played.", .required = true},
               {"wins", COUNT, "In a game: episodes with a return above 0."},
               {"losses", COUNT, "In a game: episodes with a return below 0."}),
     "The final policy on fresh episodes. In a game it is player 0, against random opponents."},
    {0},
};

const sd_field sd_rl_extra_fields[] = {
    {"checkpoint", &sd_rl_checkpoint_type, "To send as `initial`, and go on learning."},
    {"q_values", &sd_listed_q_values_type, "Parallel to `states`: `[action, q]` pairs."},
    {"model", SD_MAP(&sd_any),
     "The transitions seen, as a `table` model. A state that is no label is its index in "
     "`states`."},
    {"regret", SD_ARRAY(&sd_number),
     "The total so far, by episode, of the start's optimal value less the discounted return. "
     "Absent if the model is too big to solve in a third of the time."},
    {0},
};

const sd_field sd_rl_stats_fields[] = {
    {"steps", COUNT, "Steps learned from in this call; `limits.nodes` caps them."},
    {"episodes", COUNT, "Whole episodes learned from in this call."},
    {0},
};

void sd_rl_write_stats(sd_call *call, sd_writer *out) {
    const sd_rl_task *task = call->task;
    sd_write_int(sd_key(out, "steps"), (int64_t)task->training.steps);
    sd_write_int(sd_key(out, "episodes"), (int64_t)task->training.episodes);
}

typedef void place_writer(const sd_q_table *table, uint32_t place, sd_writer *out);

static void write_value(const sd_q_table *table, uint32_t place, sd_writer *out) {
    const sd_place *here = &table->places.items[place];
    sd_write_real(out, sd_place_signed(here, here->value));
}

static bool has_action(const sd_place *place) { return place->count && place->best != SD_NO_ID; }

static void write_best(const sd_q_table *table, uint32_t place, sd_writer *out) {
    const sd_place *here = &table->places.items[place];
    if (has_action(here)) sd_q_table_write_action(table, here->best, out);
    else sd_write_null(out);
}

static void write_q_values(const sd_q_table *table, uint32_t place, sd_writer *out) {
    const sd_place *here = &table->places.items[place];
    sd_begin_array(out);
    for (uint32_t pair = here->first; pair < here->first + here->count; pair++) {
        if (!table->is_ranked && table->pairs.items[pair].visits == 0 && !here->is_known) continue;
        sd_begin_array(out);
        sd_q_table_write_action(table, pair, out);
        sd_write_real(out, sd_place_signed(here, table->pairs.items[pair].q));
        sd_end_array(out);
    }
    sd_end_array(out);
}

static void write_places(sd_call *call, const char *name, place_writer *write) {
    const sd_q_table *table = &((sd_rl_task *)call->task)->tabular.table;
    sd_writer *out = sd_result(call, name);
    if (!out) return;
    sd_begin_array(out);
    for (uint32_t place = 0; place < table->places.count; place++) write(table, place, out);
    sd_end_array(out);
}

static void write_start(sd_call *call) {
    const sd_rl_task *task = call->task;
    const sd_q_table *table = &task->tabular.table;
    const sd_starts *starts = &task->training.environment.starts;
    if (starts->cumulative.count != 1 || task->has_random_start) return;
    uint32_t place = sd_q_table_find(table, starts->states.items);
    if (place == SD_NO_ID) return;
    if (sd_result(call, "value")) write_value(table, place, call->out);
    if (has_action(&table->places.items[place]) && sd_result(call, "action"))
        write_best(table, place, call->out);
}

static void write_index(const sd_q_table *table, uint32_t place, sd_writer *out) {
    sd_write_int(out, place);
}

static bool has_only_labels(const sd_q_table *table, sd_run *run) {
    sd_writer text = {.budget = &run->budget};
    bool is_label = true;
    for (uint32_t place = 0; is_label && place < table->places.count; place++) {
        sd_writer_clear(&text);
        sd_q_table_write_state(table, place, &text);
        is_label = !strchr("[{", *sd_writer_text(&text));
    }
    sd_writer_release(&text);
    return is_label;
}

/* Whether the learned model enters the place, and has no way on from it. */
static bool is_dead_end(const sd_tabular *learner, uint32_t place) {
    const sd_place *here = &learner->table.places.items[place];
    for (uint32_t pair = here->first; pair < here->first + here->count; pair++)
        if (sd_learned_arcs(&learner->model, pair).total > 0) return false;
    return sd_learned_first_into(&learner->model, place) != SD_NO_ID;
}

static void write_dead_ends(const sd_tabular *learner, place_writer *write_name, sd_writer *out) {
    const sd_q_table *table = &learner->table;
    sd_begin_array(sd_key(out, "terminal"));
    for (uint32_t place = 0; place < table->places.count; place++)
        if (is_dead_end(learner, place)) write_name(table, place, out);
    sd_end_array(out);
    sd_begin_array(sd_key(out, "state_rewards"));
    for (uint32_t place = 0; place < table->places.count; place++) {
        const sd_place *here = &table->places.items[place];
        if (here->count > 0 || here->value == 0 || !is_dead_end(learner, place)) continue;
        sd_begin_array(out);
        write_name(table, place, out);
        write_value(table, place, out);
        sd_end_array(out);
    }
    sd_end_array(out);
}

static void write_model(const sd_tabular *learner, sd_writer *out) {
    const sd_q_table *table = &learner->table;
    place_writer *write_name =
        has_only_labels(table, learner->training->run) ? sd_q_table_write_state : write_index;
    sd_begin_object(out);
    sd_write_string(sd_key(out, "type"), "table");
    sd_begin_array(sd_key(out, "transitions"));
    for (size_t i = 0; i < learner->model.arcs.count; i++) {
        const sd_learned_arc *arc = &learner->model.arcs.items[i];
        sd_begin_array(out);
        write_name(table, arc->place, out);
        sd_q_table_write_action(table, arc->pair, out);
        write_name(table, arc->next, out);
        sd_write_real(out, arc->count / sd_learned_arcs(&learner->model, arc->pair).total);
        sd_write_real(out, arc->reward);
        sd_write_bool(out, arc->done);
        sd_end_array(out);
    }
    sd_end_array(out);
    write_dead_ends(learner, write_name, out);
    sd_end_object(out);
}

static void write_table(sd_call *call) {
    const sd_rl_task *task = call->task;
    write_start(call);
    write_places(call, "states", sd_q_table_write_state);
    write_places(call, "values", write_value);
    write_places(call, "policy", write_best);
    write_places(call, "q_values", write_q_values);
    if (sd_result(call, "model")) write_model(&task->tabular, call->out);
}

static void append(sd_writer *text, const char *part) { sd_write_bytes(text, part, strlen(part)); }

static void write_sum(const sd_linear_learner *learner, size_t row, sd_writer *out) {
    const sd_features *features = learner->features;
    sd_writer text = {.budget = out->budget};
    for (size_t i = 0; i < features->list.count; i++) {
        char digits[SD_NUMBER_BYTES];
        sd_format_real(digits, learner->weights.items[sd_row_start(features, row) + i]);
        append(&text, i ? " + " : "");
        append(&text, digits);
        append(&text, " * (");
        append(&text, features->list.items[i].source);
        append(&text, ")");
    }
    sd_write_string(out, sd_writer_text(&text));
    out->failed |= text.failed;
    sd_writer_release(&text);
}

static void write_weights(sd_call *call) {
    const sd_linear_learner *learner = &((sd_rl_task *)call->task)->linear;
    sd_writer *out = call->out;
    if (sd_result(call, "weights")) sd_linear_write(learner, learner->weights.items, out);
    if (!sd_linear_learns_values(learner->method) || learner->features->has_tiles ||
        !sd_result(call, "expression"))
        return;
    if (learner->rows > 1) sd_begin_array(out);
    for (size_t row = 0; row < learner->rows; row++) write_sum(learner, row, out);
    if (learner->rows > 1) sd_end_array(out);
}

static void write_evaluation(const sd_rl_task *task, sd_writer *out) {
    const sd_scorecard *evaluation = &task->evaluation;
    sd_begin_object(out);
    sd_write_real(sd_key(out, "mean"), evaluation->mean);
    sd_write_real(sd_key(out, "stderr"), sd_scorecard_stderr(evaluation));
    sd_write_int(sd_key(out, "episodes"), (int64_t)evaluation->episodes);
    if (sd_is_game(task->training.environment.world)) {
        sd_write_int(sd_key(out, "wins"), (int64_t)evaluation->wins);
        sd_write_int(sd_key(out, "losses"), (int64_t)evaluation->losses);
    }
    sd_end_object(out);
}

static void write_curve(sd_call *call, const char *name, const double *points, size_t count) {
    sd_writer *out = sd_result(call, name);
    if (!out) return;
    sd_begin_array(out);
    for (size_t i = 0; i < count; i++) sd_write_real(out, points[i]);
    sd_end_array(out);
}

void sd_rl_write_result(sd_call *call) {
    const sd_rl_task *task = call->task;
    const sd_curve *curve = &task->training.curve;
    if (task->evaluation.episodes > 0 && sd_result(call, "evaluation"))
        write_evaluation(task, call->out);
    if (task->engine.is_linear) write_weights(call);
    else write_table(call);
    write_curve(call, "returns", curve->returns.items, curve->returns.count);
    if (task->training.environment.optimal)
        write_curve(call, "regret", curve->regrets.items, curve->regrets.count);
    if (curve->stride > 1 && sd_result(call, "episodes_per_point"))
        sd_write_int(call->out, (int64_t)curve->stride);
    if (sd_result(call, "checkpoint")) sd_rl_write_checkpoint(call, call->out);
}
