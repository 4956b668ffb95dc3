/* Where episodes begin: `start`, `starts`, or the model's own first state. */
#include "model/rules/rules.h"
#include "protocol/rl/task.h"
#include "protocol/rules/scope_reader.h"

#include <string.h>

static const sd_path start_at = {.key = "start"}, starts_at = {.key = "starts"};

sd_status sd_rl_read_state(sd_call *call, const json_t *json, const sd_path *at) {
    sd_rl_task *task = call->task;
    sd_world *world = task->training.environment.world;
    memcpy(task->state, task->blank, world->words * sizeof *task->state);
    SD_TRY(sd_tick(call->run, world->words));
    return call->model->type->read_state(world, json, at, task->state);
}

/* Adds the task's `state`. */
static sd_status add_start(sd_call *call, double weight, const sd_path *at) {
    sd_rl_task *task = call->task;
    sd_starts *starts = &task->training.environment.starts;
    size_t count = starts->cumulative.count;
    double total = weight + (count ? starts->cumulative.items[count - 1] : 0);
    if (!isfinite(total)) return sd_invalid(call->run, at, "these weights are too large to add up");
    starts->is_uneven |= count > 0 && weight != starts->cumulative.items[0];
    for (uint32_t i = 0; i < task->training.environment.world->words; i++)
        SD_TRY(SD_PUSH(call->run, starts->states, task->state[i]));
    return SD_PUSH(call->run, starts->cumulative, total);
}

/* Notes which cells `json` leaves to a random `init`. */
static sd_status add_drawn_bits(sd_call *call, const json_t *json, const sd_path *at) {
    sd_environment *environment = &((sd_rl_task *)call->task)->training.environment;
    const sd_rules *rules = sd_rules_of(environment->world);
    sd_starts *starts = &environment->starts;
    size_t first = starts->drawn_bits.count;
    bool *given = NULL;
    while (starts->drawn_bits.count < starts->states.count)
        SD_TRY(SD_PUSH(call->run, starts->drawn_bits, 0));
    SD_TRY(SD_RESIZE(call->run, given, rules->scope.cell_count));
    SD_TRY(sd_read_assignment(call->run, &rules->scope, json, at, false,
                              sd_rules_cells(environment->world), given));
    for (size_t v = 0; v < rules->scope.variables.count; v++) {
        const sd_placement *packing = &rules->layout.packings[v];
        if (rules->starts[v].kind != SD_START_UNIFORM) continue;
        for (uint32_t i = 0; i < packing->variable->cell_count; i++) {
            if (given[packing->variable->first_cell + i]) continue;
            uint32_t shift = packing->shift + i % packing->cells_per_word * packing->bits;
            starts->drawn_bits.items[first + packing->word + i / packing->cells_per_word] |=
                packing->mask << shift;
        }
    }
    sd_block_free(given);
    return SD_OK;
}

static sd_status read_start(sd_call *call, const json_t *json, const sd_path *at, double weight) {
    const sd_rl_task *task = call->task;
    SD_TRY(sd_rl_read_state(call, json, at));
    if (weight == 0) return SD_OK;
    SD_TRY(add_start(call, weight, at));
    return task->has_random_start ? add_drawn_bits(call, json, at) : SD_OK;
}

static sd_status read_pair(void *context, const json_t *key, const sd_path *key_at,
                           const json_t *value, const sd_path *value_at) {
    return read_start(context, key, key_at, json_number_value(value));
}

static sd_status add_whole(void *context, const sd_word *state, const json_t *value,
                           const sd_path *value_at) {
    sd_call *call = context;
    sd_rl_task *task = call->task;
    memcpy(task->state, state, task->training.environment.world->words * sizeof *state);
    return json_number_value(value) > 0 ? add_start(call, json_number_value(value), value_at)
                                        : SD_OK;
}

static sd_status weigh_states(sd_call *call, const sd_formula *formula, const sd_mdp *listed,
                              uint64_t count) {
    sd_rl_task *task = call->task;
    sd_world *world = task->training.environment.world;
    for (uint32_t i = 0; i < count; i++) {
        sd_word room;
        double weight;
        SD_TRY(sd_tick(call->run, 4));
        memcpy(task->state, sd_mdp_state(listed, i, &room), world->words * sizeof room);
        SD_TRY(formula->number(formula, world, task->state, NULL, &weight));
        if (weight < 0)
            return sd_invalid(call->run, &starts_at, "state %s has a weight below 0",
                              sd_state_show(world, task->state).text);
        if (weight != 0) SD_TRY(add_start(call, weight, &starts_at));
    }
    return SD_OK;
}

/* Weighs each state of a gridworld, or each that a `rules` model can reach. */
static sd_status read_formula(sd_call *call, const json_t *json) {
    sd_rl_task *task = call->task;
    sd_world *world = task->training.environment.world;
    const sd_formula *formula;
    SD_TRY(sd_read_formula(call, world, json, SD_FORMULA_NUMBER, &starts_at, &formula));
    if (!sd_q_table_lists(world)) {
        sd_mdp reached;
        if (task->has_random_start || !world->ops->initial)
            return sd_invalid(call->run, &starts_at,
                              "a model with no fixed \"init\" has no list of states to weigh");
        SD_TRY(sd_mdp_compile(world, task->blank, 1, &reached));
        return weigh_states(call, formula, &reached, reached.sparse.states);
    }
    return weigh_states(call, formula, &(sd_mdp){0}, world->dense_states);
}

static sd_status read_starts(sd_call *call, const json_t *json) {
    sd_rl_task *task = call->task;
    sd_environment *environment = &task->training.environment;
    if (!sd_map_is_listed(json)) SD_TRY(read_formula(call, json));
    else if (task->has_random_start)
        SD_TRY(sd_each_pair(call->reader, json, &starts_at, read_pair, call));
    else SD_TRY(sd_each_state(call, environment->world, "starts", add_whole, call));
    if (environment->starts.cumulative.count > 0) return SD_OK;
    return sd_invalid(call->run, &starts_at, "some state must have a weight above 0");
}

/* Where the request sets every variable, the model's own draw is not needed. */
static void drop_unused_draws(sd_rl_task *task) {
    sd_starts *starts = &task->training.environment.starts;
    for (size_t i = 0; i < starts->drawn_bits.count; i++)
        if (starts->drawn_bits.items[i]) return;
    starts->drawn_bits.count = 0;
    task->has_random_start = false;
}

/* Fills `blank` with a first state of the model. */
static sd_status probe_initial(sd_rl_task *task) {
    sd_world *world = task->training.environment.world;
    sd_random random = sd_random_seed(0, 0), unused = random;
    SD_TRY(world->ops->initial(world, &random, task->blank));
    task->has_random_start = random.state != unused.state;
    return SD_OK;
}

sd_status sd_rl_read_starts(sd_call *call) {
    sd_rl_task *task = call->task;
    sd_environment *environment = &task->training.environment;
    sd_world *world = environment->world;
    const json_t *start = sd_get(call->request, "start"), *starts = sd_get(call->request, "starts");
    SD_TRY(SD_ALLOC(call->run, task->blank, world->words));
    SD_TRY(SD_ALLOC(call->run, task->state, world->words));
    if (!environment->has_dynamics && (start || starts))
        return sd_invalid(call->run, start ? &start_at : &starts_at,
                          "there is no \"model\" to start in; logs have their own starts");
    if (!environment->has_dynamics) return SD_OK;
    if (start && starts)
        return sd_invalid(call->run, &starts_at, "give \"start\" or \"starts\", not both");
    if (world->ops->initial) SD_TRY(probe_initial(task));
    task->can_start = start || starts || world->ops->initial;
    if (!task->can_start && !sd_get(call->request, "experience"))
        return sd_invalid(call->run, &start_at,
                          "episodes must begin somewhere: give \"start\" or \"starts\"");
    if (start || starts) {
        SD_TRY(start ? read_start(call, start, &start_at, 1) : read_starts(call, starts));
        drop_unused_draws(task);
    } else if (task->can_start && !task->has_random_start) {
        memcpy(task->state, task->blank, world->words * sizeof *task->state);
        SD_TRY(add_start(call, 1, &start_at));
    }
    return SD_OK;
}
