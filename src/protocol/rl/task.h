/* protocol/rl/task.h: what the files of the `rl` kind share. */
#pragma once
#include "protocol/mdp/policy.h"
#include "protocol/value.h"
#include "rl/linear/linear.h"
#include "rl/tabular/tabular.h"

/* An algorithm's `engine`; `auto` has none. */
typedef struct sd_rl_engine {
    bool is_linear;
    sd_tabular_method tabular;
    sd_linear_method linear;
} sd_rl_engine;

typedef struct sd_rl_task {
    sd_model log_model;            /* stands in for a model that the request lacks */
    const sd_algorithm *algorithm; /* never `auto` */
    sd_rl_engine engine;
    sd_training training;
    sd_experience experience;
    sd_policy policy;
    sd_features features;
    sd_labels feature_names;
    sd_tabular tabular;
    sd_linear_learner linear;
    sd_word *blank, *state; /* the default for a state that is read, and room for it */
    sd_actions legal;       /* scratch */
    bool has_random_start, can_start;
    int64_t evaluation_episodes; /* negative for the usual number */
    sd_scorecard evaluation;
} sd_rl_task;

/* algorithms.c */
extern const sd_algorithm sd_rl_algorithms[];
/* NULL if there is none. */
const sd_algorithm *sd_rl_algorithm_find(const char *name);

/* choose.c: sets `algorithm` and `engine`, and refuses what the learner cannot use. */
sd_status sd_rl_choose(sd_call *call);
bool sd_rl_is_passive(const sd_rl_engine *engine);

/* settings.c: the params, and the number of episodes, with their defaults. */
sd_status sd_rl_read_settings(sd_call *call);

/* starts.c */
sd_status sd_rl_read_starts(sd_call *call);
/* Reads a state into the task's `state`. */
sd_status sd_rl_read_state(sd_call *call, const json_t *json, const sd_path *at);

/* log_model.c: makes `call->model` one that has the logs' states, and nothing else. */
sd_status sd_rl_model_logs(sd_call *call);
/* The states of such a model, as JSON. */
typedef struct sd_logged_texts {
    sd_labels exact;         /* by state */
    sd_labels trimmed;       /* of those that sd_label_trim changes a string of */
    SD_VEC(uint32_t) padded; /* for each of the trimmed, the latest state that gave it */
} sd_logged_texts;
/* NULL if the world's states are not just their JSON. */
const sd_logged_texts *sd_rl_logged_texts(const sd_world *world);

/* log_spelling.c: refuses a label that is another with white space around it, unless both are among
 * the first so many, which a checkpoint has made known. */
sd_status sd_rl_check_spelling(sd_call *call, size_t known_states, size_t known_actions);
/* The same for the values of a variable, of which a checkpoint knows none. */
sd_status sd_rl_check_values(sd_run *run, const sd_labels *values);

/* experience.c */
enum { SD_STEP_STATE, SD_STEP_ACTION, SD_STEP_REWARD, SD_STEP_NEXT, SD_STEP_DONE };
extern const sd_type sd_rl_experience_type, sd_rl_step_type;
sd_status sd_rl_read_experience(sd_call *call);
/* Adds a state to the experience, and unless `action` is NULL, that action to those it shows. */
sd_status sd_rl_show(sd_call *call, const json_t *state, const sd_path *state_at,
                     const json_t *action, const sd_path *action_at, sd_logged *logged);

/* features.c */
extern const sd_type sd_rl_features_type, sd_rl_weights_type;
sd_status sd_rl_read_features(sd_call *call);

/* checkpoint.c, which declares the form, and those of each family of learners. */
#define SD_CHECKPOINT_VERSION 1
extern const sd_type sd_rl_checkpoint_type;
extern const sd_type sd_rl_value_row, sd_rl_q_row, sd_rl_transition_row;
extern const sd_path sd_rl_initial_at;
sd_status sd_rl_read_checkpoint(sd_call *call, const json_t *initial);
void sd_rl_write_checkpoint(sd_call *call, sd_writer *out);
/* Refuses a checkpoint that lacks the member from which the learner would go on. */
sd_status sd_rl_require_member(sd_call *call, const json_t *initial, const char *name);

/* Adds the checkpoint's states and actions to the experience, before that is closed. */
sd_status sd_rl_show_checkpoint(sd_call *call, const json_t *initial);
sd_status sd_rl_read_tables(sd_call *call, const json_t *initial);
void sd_rl_write_tables(const sd_tabular *learner, sd_writer *out);

sd_status sd_rl_read_weights(sd_call *call, const json_t *initial);
void sd_rl_write_weights(const sd_linear_learner *learner, sd_writer *out);

/* result.c */
extern const sd_field sd_rl_result_fields[], sd_rl_extra_fields[], sd_rl_stats_fields[];
void sd_rl_write_stats(sd_call *call, sd_writer *out);
void sd_rl_write_result(sd_call *call);
