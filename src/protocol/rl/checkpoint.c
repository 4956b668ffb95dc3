/* A checkpoint: a learner's whole state, which callers store and send back as `initial`.
 *
 * Later releases must read every version that an earlier one wrote. So a checkpoint names states,
 * actions and features as requests do, and holds no index or order that is ours alone. A change of
 * meaning takes a new version. */
#include "protocol/rl/task.h"

#define COUNT SD_NUMBER(0, 0x1p53)
#define STATE(name)                                                                                \
    { name, &sd_state_type, .required = true }
#define ACTION                                                                                     \
    { "action", &sd_label_type, .required = true }

const sd_type sd_rl_value_row = {
    SD_FORM_ROW, .fields = SD_FIELDS(STATE("state"), {"value", &sd_number, .required = true},
                                     {"updates", COUNT, .fallback = "0"})};
const sd_type sd_rl_q_row = {SD_FORM_ROW, .fields = SD_FIELDS(STATE("state"), ACTION,
                                                              {"q", &sd_number, .required = true},
                                                              {"tries", COUNT, .fallback = "0"})};
const sd_type sd_rl_transition_row = {
    SD_FORM_ROW, .fields = SD_FIELDS(STATE("state"), ACTION, STATE("next"),
                                     {"count", SD_NUMBER(1, 0x1p53), .required = true},
                                     {"reward", &sd_number, .required = true},
                                     {"done", &sd_boolean, .fallback = "false"})};

static const sd_type sums_type = {
    SD_FORM_OBJECT,
    .fields =
        SD_FIELDS({"order", SD_ARRAY(SD_SIZED(&sd_string, 2, 2)),
                   "Numbers the weights from 0: each `[action, feature]` of `weights`, in turn.",
                   .required = true},
                  {"matrix", SD_ARRAY(SD_SIZED(&sd_number, 3, 3)),
                   "`[row, column, value]`, but for zeros.", .required = true},
                  {"vector", SD_ARRAY(&sd_number), "The right-hand side.", .required = true})};

const sd_type sd_rl_checkpoint_type = {
    SD_FORM_OBJECT, "checkpoint", "A learner's whole state.",
    .fields = SD_FIELDS(
        {"version", SD_INTEGER(1, SD_CHECKPOINT_VERSION), "Of this form.", .required = true},
        {"algorithm", &sd_string, "The learner that wrote it, with which `auto` goes on."},
        {"episodes", SD_INTEGER(0, 0x1p53), "Learned from so far, in all calls.", "0"},
        {"steps", SD_INTEGER(0, 0x1p53), "Learned from so far, in all calls.", "0"},
        {"values", SD_ARRAY(&sd_rl_value_row), "Of a learner with a table."},
        {"q_values", SD_ARRAY(&sd_rl_q_row), "Of a learner that tells actions apart."},
        {"transitions", SD_ARRAY(&sd_rl_transition_row),
         "Of a learner with a model: how often each was seen, and its mean reward."},
        {"weights", &sd_rl_weights_type, "Of a learner with features; a missing one is 0."},
        {"tries", &sd_rl_weights_type,
         "Of `approximate_q`, if it counts: the steps in which each weight's feature was not 0."},
        {"scales", SD_MAP(SD_NUMBER(0, INFINITY)),
         "The largest size seen of each feature, to which default steps are fitted."},
        {"sums", &sums_type, "Of `least_squares`: the linear system that the weights solve."},
        {"population", SD_ARRAY(&sd_rl_weights_type), "Of `genetic`: the last generation."})};

const sd_path sd_rl_initial_at = {.key = "initial"};

sd_status sd_rl_require_member(sd_call *call, const json_t *initial, const char *name) {
    if (sd_get(initial, name)) return SD_OK;
    const sd_rl_task *task = call->task;
    return sd_invalid(call->run, &sd_rl_initial_at,
                      "\"%s\" goes on from a checkpoint's \"%s\", and this one has none",
                      task->algorithm->name, name);
}

static uint64_t read_count(const json_t *json) { return json ? (uint64_t)sd_int(json) : 0; }

sd_status sd_rl_read_checkpoint(sd_call *call, const json_t *initial) {
    sd_rl_task *task = call->task;
    task->training.earlier_episodes = read_count(sd_get(initial, "episodes"));
    task->training.earlier_steps = read_count(sd_get(initial, "steps"));
    return task->engine.is_linear ? sd_rl_read_weights(call, initial)
                                  : sd_rl_read_tables(call, initial);
}

void sd_rl_write_checkpoint(sd_call *call, sd_writer *out) {
    const sd_rl_task *task = call->task;
    const sd_training *training = &task->training;
    sd_begin_object(out);
    sd_write_int(sd_key(out, "version"), SD_CHECKPOINT_VERSION);
    sd_write_string(sd_key(out, "algorithm"), task->algorithm->name);
    sd_write_int(sd_key(out, "episodes"),
                 (int64_t)(training->earlier_episodes + training->episodes));
    sd_write_int(sd_key(out, "steps"), (int64_t)(training->earlier_steps + training->steps));
    if (task->engine.is_linear) sd_rl_write_weights(&task->linear, out);
    else sd_rl_write_tables(&task->tabular, out);
    sd_end_object(out);
}
