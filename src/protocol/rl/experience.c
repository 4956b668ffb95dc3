/* A request's `experience`. */
#include "protocol/rl/task.h"

#include <string.h>

const sd_type sd_rl_step_type = {
    SD_FORM_ROW,
    .fields = SD_FIELDS({"s", &sd_state_type, "The state.", .required = true},
                        {"a", &sd_label_type, "The action taken.", .required = true},
                        {"r", &sd_number, "The reward.", .required = true},
                        {"s2", &sd_state_type, "The state entered.", .required = true},
                        {"done", &sd_boolean, "Nothing more can be earned after this.", "false"}),
};
const sd_type sd_rl_experience_type = {SD_FORM_ARRAY, .items = SD_BULK(&sd_rl_step_type),
                                       .bulk = true};

static const sd_path experience_at = {.key = "experience"};

/* Finds the model's number for a move in the task's `state`. */
static sd_status find_action(sd_call *call, sd_move *move, const sd_path *at) {
    sd_rl_task *task = call->task;
    sd_environment *environment = &task->training.environment;
    sd_world *world = environment->world;
    task->legal.count = 0;
    SD_TRY(world->ops->actions(world, task->state, &task->legal));
    SD_TRY(sd_tick(call->run, 4 * (int64_t)task->legal.count));
    for (size_t i = 0; i < task->legal.count; i++) {
        move->action = task->legal.items[i];
        sd_label label = world->ops->action_label(world, move->action);
        if (sd_labels_find(&environment->names, label) == move->name) return SD_OK;
    }
    return sd_invalid(call->run, at, "the model has no action %s in state %s",
                      sd_label_show(environment->names.list.items[move->name]).text,
                      sd_state_show(world, task->state).text);
}

sd_status sd_rl_show(sd_call *call, const json_t *state, const sd_path *state_at,
                     const json_t *action, const sd_path *action_at, sd_logged *logged) {
    sd_rl_task *task = call->task;
    sd_environment *environment = &task->training.environment;
    sd_experience *experience = &task->experience;
    SD_TRY(sd_rl_read_state(call, state, state_at));
    SD_TRY(sd_state_table_add(call->run, &experience->states, task->state, &logged->state));
    if (!action) return SD_OK;
    uint32_t name;
    size_t known = experience->shown.count;
    SD_TRY(sd_labels_add(call->run, &environment->names, sd_label_of(action), &name));
    SD_TRY(sd_experience_show(call->run, experience, logged->state, name, &logged->pair));
    if (logged->pair < known || !environment->has_dynamics) return SD_OK;
    return find_action(call, &experience->shown.items[logged->pair], action_at);
}

/* Whether the policy has another action than this for the task's `state`. */
static sd_status strays(sd_rl_task *task, uint32_t name, bool *does) {
    const sd_policy *policy = &task->policy;
    sd_environment *environment = &task->training.environment;
    uint32_t listed = sd_state_table_find(&policy->states, task->state);
    sd_label label;
    if (listed != SD_NO_ID) label = policy->labels.list.items[policy->label_of.items[listed]];
    else if (policy->formula)
        SD_TRY(policy->formula->label(policy->formula, environment->world, task->state, &label));
    else return SD_OK;
    *does = sd_labels_find(&environment->names, label) != name;
    return SD_OK;
}

static sd_status read_step(sd_call *call, const json_t *row, const sd_path *at) {
    sd_rl_task *task = call->task;
    const sd_type *type = &sd_rl_step_type;
    sd_logged next;
    sd_logged step = {.reward = json_number_value(sd_cell(row, type, SD_STEP_REWARD)),
                      .done = json_is_true(sd_cell(row, type, SD_STEP_DONE))};
    SD_TRY(sd_rl_show(call, sd_cell(row, type, SD_STEP_STATE),
                      SD_CELL(at, row, type, SD_STEP_STATE), sd_cell(row, type, SD_STEP_ACTION),
                      SD_CELL(at, row, type, SD_STEP_ACTION), &step));
    SD_TRY(strays(task, task->experience.shown.items[step.pair].name, &step.strays));
    SD_TRY(sd_rl_show(call, sd_cell(row, type, SD_STEP_NEXT), SD_CELL(at, row, type, SD_STEP_NEXT),
                      NULL, NULL, &next));
    step.next = next.state;
    return SD_PUSH(call->run, task->experience.steps, step);
}

static sd_status read_episode(sd_call *call, const json_t *json, const sd_path *at, uint64_t cap) {
    sd_experience *experience = &((sd_rl_task *)call->task)->experience;
    sd_rows steps = sd_rows_of(call->reader, json, at);
    for (uint64_t i = 0; i < cap && sd_rows_next(&steps); i++)
        SD_TRY(read_step(call, steps.item, &steps.at));
    SD_TRY(steps.status);
    return SD_PUSH(call->run, experience->episode_ends, experience->steps.count);
}

/* Weights are keyed by text, in which some labels would be one. */
static sd_status check_keys(sd_call *call) {
    const sd_labels *names = &((sd_rl_task *)call->task)->training.environment.names;
    for (size_t i = 0; i < names->list.count; i++) {
        char digits[SD_NUMBER_BYTES];
        sd_label label = names->list.items[i];
        SD_TRY(sd_tick(call->run, 1));
        if (label.text && strcmp(label.text, "*") == 0)
            return sd_invalid(call->run, &experience_at,
                              "no action can be named \"*\", the key of the shared weights");
        sd_label spelt = {digits, (int64_t)sd_format_int(digits, label.number)};
        if (!label.text && sd_labels_find(names, spelt) != SD_NO_ID)
            return sd_invalid(call->run, &experience_at,
                              "the actions %s and \"%s\" would have one key in \"weights\"", digits,
                              digits);
    }
    return SD_OK;
}

sd_status sd_rl_read_experience(sd_call *call) {
    sd_rl_task *task = call->task;
    const sd_environment *environment = &task->training.environment;
    const json_t *initial = sd_get(call->request, "initial");
    uint64_t cap = sd_get(call->request, "max_steps") ? environment->max_steps : UINT64_MAX;
    task->training.experience = &task->experience;
    task->experience.states.words = environment->world->words;
    SD_TRY(SD_RESERVE(call->run, task->experience.steps, 1));
    if (initial && !task->engine.is_linear) SD_TRY(sd_rl_show_checkpoint(call, initial));
    const sd_logged_texts *texts = sd_rl_logged_texts(environment->world);
    size_t known_states = texts ? texts->exact.list.count : 0;
    size_t known_actions = environment->names.list.count;
    sd_rows episodes =
        sd_rows_of(call->reader, sd_get(call->request, "experience"), &experience_at);
    while (sd_rows_next(&episodes)) SD_TRY(read_episode(call, episodes.item, &episodes.at, cap));
    SD_TRY(episodes.status);
    SD_TRY(sd_rl_check_spelling(call, known_states, known_actions));
    if (task->engine.is_linear && !sd_linear_learns_values(task->engine.linear))
        SD_TRY(check_keys(call));
    return sd_experience_close(call->run, &task->experience);
}
