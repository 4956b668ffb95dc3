/* Reads an `mdp` request, and settles what is to run. */
#include "protocol/mdp/task.h"
#include "protocol/value.h"

#include <string.h>

static bool is_auto(const sd_call *call) { return call->algorithm == call->kind->algorithms; }

static void run_as(sd_call *call, const char *name) {
    const sd_algorithm *algorithm = call->kind->algorithms;
    while (strcmp(algorithm->name, name) != 0) algorithm++;
    ((sd_mdp_task *)call->task)->engine = *(const sd_mdp_engine *)algorithm->engine;
    call->ran = algorithm->name;
}

static void choose(sd_call *call) {
    sd_mdp_task *task = call->task;
    if (!is_auto(call)) run_as(call, call->algorithm->name);
    else if (task->has_policy) run_as(call, "policy_evaluation");
    else if (task->has_values) run_as(call, "policy_extraction");
    else if (task->has_horizon || call->run->trace) run_as(call, "value_iteration");
    bool sweeps = task->engine.job == SD_MDP_JOB_EVALUATE && call->run->trace;
    task->goal.method = sweeps ? SD_MDP_VALUE_ITERATION : task->engine.method;
}

static sd_status refuse_field(sd_call *call, const char *field, const char *why) {
    return sd_invalid(call->run, SD_KEY(NULL, field), "%s %s \"%s\"", call->ran, why, field);
}

/* A result that is sent back has both `policy` and `values`, and then one of them may go unused. */
static sd_status check_fields(sd_call *call) {
    sd_mdp_task *task = call->task;
    sd_mdp_method method = task->engine.method;
    bool evaluates = task->engine.job == SD_MDP_JOB_EVALUATE,
         extracts = method == SD_MDP_EXTRACTION;
    bool sweeps = method == SD_MDP_VALUE_ITERATION || method == SD_MDP_Q_VALUE_ITERATION;
    bool reads_policy = evaluates || method == SD_MDP_POLICY_ITERATION;
    bool reads_values = extracts || (sweeps && !task->has_horizon);
    bool is_sent_back = task->has_policy && task->has_values && (reads_policy || reads_values);
    if (evaluates && !task->has_policy) return refuse_field(call, "policy", "needs a");
    if (extracts && !task->has_values) return refuse_field(call, "values", "needs");
    if (task->has_horizon && (extracts || method == SD_MDP_POLICY_ITERATION))
        return refuse_field(call, "horizon", "finds one policy for all steps, and takes no");
    if (task->has_policy && !reads_policy && !is_sent_back)
        return refuse_field(call, "policy", "takes no");
    if (task->has_values && !reads_values && !is_sent_back)
        return refuse_field(call, "values", sweeps ? "with a horizon takes no" : "takes no");
    if (sd_get(call->request, "states") && !task->has_policy && !task->has_values)
        return sd_invalid(call->run, SD_KEY(NULL, "states"),
                          "\"states\" only says which states \"policy\" or \"values\" are for");
    if (task->goal.discount > 1 && !task->has_horizon)
        return sd_invalid(call->run, SD_KEY(NULL, "discount"),
                          "a discount above 1 needs a \"horizon\"");
    task->has_policy &= reads_policy;
    task->has_values &= reads_values;
    return SD_OK;
}

static sd_status read_start(sd_call *call) {
    sd_mdp_task *task = call->task;
    sd_world *world = task->world;
    const json_t *start = sd_get(call->request, "start");
    if (!start && !world->ops->initial) {
        if (call->model->type == &sd_rules_type)
            return sd_invalid(call->run, SD_KEY(NULL, "start"),
                              "give a \"start\", or an \"init\" for each variable of the state");
        return task->engine.job == SD_MDP_JOB_SEARCH ? refuse_field(call, "start", "needs a")
                                                     : SD_OK;
    }
    SD_TRY(SD_ALLOC(call->run, task->start, world->words));
    sd_random random = sd_random_seed(call->run->seed, 0);
    if (world->ops->initial)
        SD_TRY(world->ops->initial(world, start ? &random : NULL, task->start));
    return start ? call->model->type->read_state(world, start, SD_KEY(NULL, "start"), task->start)
                 : SD_OK;
}

static sd_status add_value(void *context, const sd_word *state, const json_t *json,
                           const sd_path *at) {
    sd_mdp_task *task = context;
    sd_run *run = task->world->run;
    uint32_t index = (uint32_t)*state;
    double value = json_number_value(json);
    if (!sd_mdp_lists_all(task->world))
        SD_TRY(sd_state_table_add(run, &task->valued, state, &index));
    while (task->values.count <= index) SD_TRY(SD_PUSH(run, task->values, NAN));
    if (isnan(task->values.items[index])) task->values.items[index] = value;
    if (task->values.items[index] == value) return SD_OK;
    return sd_invalid(run, at, "state %s already has another value",
                      sd_state_show(task->world, state).text);
}

static sd_status read_values(sd_call *call) {
    sd_mdp_task *task = call->task;
    const json_t *json = sd_get(call->request, "values");
    task->valued.words = task->world->words;
    if (sd_map_is_listed(json)) return sd_each_state(call, task->world, "values", add_value, task);
    return sd_read_formula(call, task->world, json, SD_FORMULA_NUMBER, SD_KEY(NULL, "values"),
                           &task->values_formula);
}

sd_status sd_mdp_task_prepare(sd_call *call) {
    sd_mdp_task *task = call->task;
    const json_t *horizon = sd_get(call->request, "horizon");
    task->goal.discount = json_number_value(sd_get(call->request, "discount"));
    task->goal.watcher = (sd_mdp_watcher){sd_mdp_task_watch, task};
    sd_bind(call->params, call->algorithm->params, &task->goal);
    task->has_horizon = horizon;
    task->horizon.steps = horizon ? (uint64_t)sd_int(horizon) : SD_NO_HORIZON;
    task->has_policy = sd_get(call->request, "policy");
    task->has_values = sd_get(call->request, "values");
    choose(call);
    SD_TRY(check_fields(call));
    if (task->engine.job == SD_MDP_JOB_SEARCH && task->horizon.steps == 0)
        return sd_invalid(call->run, SD_KEY(NULL, "horizon"), "expectimax needs a step to take");

    SD_TRY(call->model->type->open(call->run, call->model->data, &task->world));
    if (task->world->utilities > 0)
        return sd_invalid(call->run, SD_KEY(SD_KEY(NULL, "model"), "utility"),
                          "this model is a game, which has a \"utility\"; send it to /v1/game");
    SD_TRY(read_start(call));
    SD_TRY(sd_check_state_spelling(call, task->world, task->start, task->start != NULL));
    if (task->has_policy) SD_TRY(sd_policy_read(call, task->world, &task->policy));
    return task->has_values ? read_values(call) : SD_OK;
}
