/* The `rl` kind: its request, and the phases of a solve. */
#include "model/table.h"
#include "protocol/rl/task.h"
#include "protocol/states.h"
#include "rl/survey.h"

enum { USUAL_MAX_STEPS = 1000 };
#define USUAL_DISCOUNT 0.99

/* The shares of the time by which each phase ends, so that a learner that is cut short still has
 * its policy worked out and evaluated. */
#define OPTIMUM_SHARE (1.0 / 3)
#define LEARNING_SHARE 0.85
#define LEARNING_SHARE_BEFORE_SOLVING 0.7
#define FINISHING_SHARE 0.95
#define GRACE (5 * SD_MILLISECOND) /* for each later phase, after a cancel */

static const sd_field request_fields[] = {
    {"experience", &sd_rl_experience_type,
     "Logged episodes, each a list of steps, to learn from in one pass. A `model` then serves "
     "only for features and `evaluation`."},
    {"start", &sd_state_type, "Where each episode begins. By default the model's own start."},
    {"starts", SD_STATE_MAP(SD_NUMBER(0, INFINITY)),
     "Several states to begin in, each with a weight."},
    {"discount", SD_NUMBER(0, 1), "By default 0.99, and 1 in a game."},
    {"episodes", SD_INTEGER(0, 1e15),
     "How many to play in the model: to learn from or, with `experience`, to evaluate. By default "
     "enough for the model's size that fit the time limit."},
    {"max_steps", SD_INTEGER(1, 1e15),
     "An episode is cut off after this many steps, and bootstraps. By default 1000, and no limit "
     "for logs."},
    {"policy", &sd_policy_type, "What a passive learner follows. By default uniformly random."},
    {"states", &sd_states_type, "The states of a `policy` or `starts` that is a parallel array."},
    {"features", &sd_rl_features_type,
     "By name, expressions or tile codings; or one tile coding alone. An expression that reads "
     "`next` is a feature of state and action."},
    {"initial", &sd_rl_checkpoint_type, "An earlier result's `checkpoint`, to go on from."},
    {0},
};

static sd_status open_environment(sd_call *call) {
    sd_rl_task *task = call->task;
    sd_environment *environment = &task->training.environment;
    const json_t *discount = sd_get(call->request, "discount");
    const json_t *max_steps = sd_get(call->request, "max_steps");
    environment->has_dynamics = call->model;
    if (!call->model && !sd_get(call->request, "experience"))
        return sd_invalid(call->run, SD_KEY(NULL, "model"),
                          "give a \"model\" to sample, or \"experience\" to learn from");
    if (!call->model && json_object_size(sd_get(call->request, "constants")))
        return sd_invalid(call->run, SD_KEY(NULL, "constants"),
                          "there is no \"model\" to have any");
    if (!call->model) SD_TRY(sd_rl_model_logs(call));
    SD_TRY(call->model->type->open(call->run, call->model->data, &environment->world));
    SD_TRY(sd_table_allow_draws(environment->world));
    environment->discount = sd_is_game(environment->world) ? 1 : USUAL_DISCOUNT;
    if (discount) environment->discount = json_number_value(discount);
    environment->max_steps = max_steps ? (uint64_t)sd_int(max_steps) : USUAL_MAX_STEPS;
    SD_TRY(sd_rl_read_starts(call));
    if (sd_get(call->request, "initial")) return SD_OK; /* a checkpoint must always open */
    return sd_check_state_spelling(call, environment->world, environment->starts.states.items,
                                   environment->starts.cumulative.count);
}

static sd_status choose_by_policy(const void *policy, sd_world *world, const sd_word *state,
                                  const sd_action *legal, size_t count, uint32_t *index) {
    return sd_policy_choose(policy, world, state, legal, count, index);
}

static sd_status prepare(sd_call *call) {
    sd_rl_task *task = call->task;
    sd_training *training = &task->training;
    const json_t *initial = sd_get(call->request, "initial");
    training->run = call->run;
    training->curve.stride = 1;
    SD_TRY(open_environment(call));
    SD_TRY(sd_rl_read_features(call));
    SD_TRY(sd_rl_choose(call));
    if (sd_get(call->request, "policy")) {
        SD_TRY(sd_policy_read(call, training->environment.world, &task->policy));
        training->environment.policy = (sd_given_policy){choose_by_policy, &task->policy};
    }
    if (sd_get(call->request, "experience")) SD_TRY(sd_rl_read_experience(call));
    SD_TRY(sd_rl_read_settings(call));
    SD_TRY(task->engine.is_linear
               ? sd_linear_open(&task->linear, training, task->engine.linear, &task->features)
               : sd_tabular_open(&task->tabular, training, task->engine.tabular,
                                 sd_wants(call, "model")));
    return initial ? sd_rl_read_checkpoint(call, initial) : SD_OK;
}

/* The limits that the request gave, which the phases share. */
typedef struct schedule {
    int64_t began, deadline;
    const atomic_bool *cancel;
    sd_pacer pacer;
} schedule;

static int64_t time_at(const schedule *limits, double share) {
    return limits->began + (int64_t)((double)(limits->deadline - limits->began) * share);
}

/* Goes on after a phase that ended with `status`, stopped or not, until a share of the time. */
static sd_status next_phase(sd_run *run, sd_status status, const schedule *limits, double share) {
    if (status != SD_OK && status != SD_STOPPED) return status;
    sd_run_wrap_up(run);
    run->deadline = sd_clock_now() + GRACE;
    if (run->stopped == SD_STOP_CANCELLED) return SD_OK;
    run->deadline = SD_MAX(run->deadline, time_at(limits, share));
    run->cancel = limits->cancel;
    run->pacer = limits->pacer;
    return SD_OK;
}

static sd_status learn(sd_call *call, const schedule *limits) {
    sd_rl_task *task = call->task;
    sd_training *training = &task->training;
    if (sd_wants(call, "regret"))
        SD_TRY(sd_survey_optimum(&training->environment, time_at(limits, OPTIMUM_SHARE)));
    bool solves = task->engine.is_linear ? sd_linear_adds_sums(task->engine.linear)
                                         : sd_tabular_plans(task->engine.tabular);
    call->run->deadline = time_at(limits, solves ? LEARNING_SHARE_BEFORE_SOLVING : LEARNING_SHARE);
    SD_TRY(sd_survey_rewards(training));
    return task->engine.is_linear ? sd_linear_learn(&task->linear)
                                  : sd_tabular_learn(&task->tabular);
}

static sd_status evaluate(sd_rl_task *task) {
    if (!task->can_start) return SD_OK;
    sd_agent agent =
        task->engine.is_linear ? sd_linear_agent(&task->linear) : sd_tabular_agent(&task->tabular);
    return sd_trials_evaluate(&task->training.environment, &agent, task->evaluation_episodes,
                              &task->evaluation);
}

static sd_status check_finite(sd_call *call) {
    const sd_rl_task *task = call->task;
    const sd_q_table *table = &task->tabular.table;
    double sum = task->training.curve.regret + task->evaluation.mean + task->evaluation.squares;
    for (size_t i = 0; i < table->places.count; i++) sum += table->places.items[i].value;
    for (size_t i = 0; i < table->pairs.count; i++) sum += table->pairs.items[i].q;
    return isfinite(sum) ? SD_OK : sd_training_refuse_overflow(&task->training);
}

static sd_status solve(sd_call *call) {
    sd_rl_task *task = call->task;
    sd_run *run = call->run;
    schedule limits = {sd_clock_now(), run->deadline, run->cancel, run->pacer};
    SD_TRY(next_phase(run, learn(call, &limits), &limits, FINISHING_SHARE));
    sd_training_close(&task->training);
    if (run->stopped != SD_STOP_FINISHED && task->training.steps == 0 &&
        !sd_get(call->request, "initial"))
        return SD_STOPPED;
    sd_status status = task->engine.is_linear ? sd_linear_finish(&task->linear)
                                              : sd_tabular_finish(&task->tabular);
    SD_TRY(next_phase(run, status, &limits, 1));
    SD_TRY(next_phase(run, evaluate(task), &limits, 1));
    call->verdict = SD_APPROXIMATE;
    return check_finite(call);
}

const sd_kind sd_rl_kind = {
    .name = "rl",
    .help = "Learns values or a policy by sampling an environment, or from logged experience.",
    .model_optional = true,
    .algorithms = sd_rl_algorithms,
    .request = request_fields,
    .result = sd_rl_result_fields,
    .extras = sd_rl_extra_fields,
    .stats = sd_rl_stats_fields,
    .task_size = sizeof(sd_rl_task),
    .prepare = prepare,
    .solve = solve,
    .write_stats = sd_rl_write_stats,
    .write = sd_rl_write_result,
};
