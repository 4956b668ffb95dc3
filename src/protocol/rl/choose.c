/* Which learner runs, and whether it can use all that the request holds. */
#include "protocol/check.h"
#include "protocol/rl/task.h"

#include <string.h>

/* Up to this many weights of a state, `auto` solves for them. */
enum { FEW_WEIGHTS = 64 };

static const sd_path params_at = {.key = "params"};

static bool has(const sd_call *call, const char *field) { return sd_get(call->request, field); }
static bool has_param(const sd_call *call, const char *name) { return sd_get(call->params, name); }

static bool says_how_to_explore(const sd_call *call) {
    static const char *const params[] = {"exploration", "epsilon", "k", "r_plus", "n_e", "c"};
    for (size_t i = 0; i < SD_COUNT(params); i++)
        if (has_param(call, params[i])) return true;
    return false;
}

static const char *fitting_linear(const sd_call *call) {
    const sd_rl_task *task = call->task;
    const sd_features *features = &task->features;
    bool can_solve =
        features->row_size + features->shared_size <= FEW_WEIGHTS && !has_param(call, "alpha");
    if (sd_is_game(task->training.environment.world)) return "approximate_td";
    if (has(call, "policy")) return can_solve ? "least_squares" : "approximate_td";
    if (has(call, "experience")) return can_solve ? "least_squares" : "approximate_q";
    /* A few plain features can seldom express Q, but often a good policy. */
    bool is_plain = !features->has_tiles && features->shared_size == 0;
    bool asks_for_q = has_param(call, "alpha") || says_how_to_explore(call);
    return is_plain && !asks_for_q ? "policy_search" : "approximate_q";
}

static const char *fitting_tabular(const sd_call *call) {
    const sd_rl_task *task = call->task;
    const sd_world *world = task->training.environment.world;
    if (has(call, "policy")) return has_param(call, "alpha") ? "td" : "passive_adp";
    if (sd_is_game(world) || has_param(call, "alpha")) return "q_learning";
    return "active_adp";
}

static const sd_algorithm *fitting(const sd_call *call) {
    const sd_rl_task *task = call->task;
    const char *earlier = json_string_value(sd_get(sd_get(call->request, "initial"), "algorithm"));
    const sd_algorithm *algorithm = earlier ? sd_rl_algorithm_find(earlier) : NULL;
    if (algorithm && algorithm->engine) return algorithm;
    return sd_rl_algorithm_find(task->features.list.count ? fitting_linear(call)
                                                          : fitting_tabular(call));
}

static bool least_squares_learns_q(const sd_call *call) {
    const sd_rl_task *task = call->task;
    const char *learn = json_string_value(sd_get(call->params, "learn"));
    if (learn) return strcmp(learn, "q_values") == 0;
    const json_t *weights = sd_get(sd_get(call->request, "initial"), "weights");
    if (task->features.shared_size > 0) return true;
    if (weights) return !sd_get(weights, "*");
    if (has(call, "policy")) return false;
    return !call->algorithm->engine || says_how_to_explore(call) || has_param(call, "all_actions");
}

bool sd_rl_is_passive(const sd_rl_engine *engine) {
    if (!engine->is_linear) return sd_tabular_is_passive(engine->tabular);
    return engine->linear == SD_APPROXIMATE_TD || engine->linear == SD_LEAST_SQUARES_VALUES;
}

static sd_status check_auto_params(sd_call *call) {
    const sd_rl_task *task = call->task;
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)call->params, name, value) {
        if (json_is_null(value) || sd_field_find(task->algorithm->params, name)) continue;
        return sd_invalid(call->run, SD_KEY(&params_at, name),
                          "for this request auto runs \"%s\", which has no param \"%s\"; name an "
                          "algorithm that has",
                          task->algorithm->name, name);
    }
    if (!call->params) return SD_OK;
    return sd_check_fields(call->reader, call->params, task->algorithm->params, NULL, &params_at);
}

static sd_status check_game(sd_call *call) {
    const sd_rl_task *task = call->task;
    const sd_rl_engine *engine = &task->engine;
    uint32_t utilities = sd_payoff_count(task->training.environment.world);
    if (!sd_is_game(task->training.environment.world)) return SD_OK;
    if (has(call, "experience"))
        return sd_invalid(call->run, SD_KEY(NULL, "experience"),
                          "a model with a \"player\" is learned by self-play, not from logs");
    if (engine->is_linear ? engine->linear == SD_SELF_PLAY
                          : sd_tabular_is_passive(engine->tabular) ||
                                (sd_tabular_learns_q(engine->tabular) && utilities == 1))
        return SD_OK;
    return sd_invalid(call->run, SD_KEY(NULL, "algorithm"),
                      "\"%s\" cannot play this game against itself; use approximate_td with "
                      "\"features\"%s",
                      task->algorithm->name, utilities == 1 ? ", q_learning or sarsa" : "");
}

static sd_status check_features(sd_call *call) {
    const sd_rl_task *task = call->task;
    const char *name = task->algorithm->name;
    const sd_path at = {.key = "features"};
    if (!task->engine.is_linear && task->features.list.count)
        return sd_invalid(call->run, &at,
                          "\"%s\" keeps a table and takes no features; use approximate_%s", name,
                          sd_rl_is_passive(&task->engine) ? "td" : "q");
    if (task->engine.is_linear && !task->features.list.count)
        return sd_invalid(call->run, &at, "\"%s\" needs \"features\"", name);
    for (size_t i = 0; i < task->features.list.count; i++) {
        const sd_feature *feature = &task->features.list.items[i];
        if (!feature->is_shared) continue;
        if (sd_linear_learns_values(task->engine.linear))
            return sd_invalid(call->run, feature->at,
                              "\"%s\" learns V(s) here, so a feature cannot read next", name);
        if (!task->training.environment.has_dynamics)
            return sd_invalid(call->run, feature->at,
                              "a feature that reads next needs a \"model\", which says where each "
                              "action leads");
    }
    return SD_OK;
}

static sd_status check_source(sd_call *call) {
    const sd_rl_task *task = call->task;
    const char *name = task->algorithm->name;
    if (has(call, "policy") && !sd_rl_is_passive(&task->engine))
        return sd_invalid(call->run, SD_KEY(NULL, "policy"),
                          "\"%s\" picks its own actions here; \"policy\" is for passive learners, "
                          "such as td",
                          name);
    if (has(call, "states") && !has(call, "policy") && !has(call, "starts"))
        return sd_invalid(call->run, SD_KEY(NULL, "states"),
                          "\"states\" goes with a parallel \"policy\" or \"starts\"");
    if (has(call, "experience") && task->engine.is_linear &&
        task->engine.linear >= SD_POLICY_SEARCH)
        return sd_invalid(call->run, SD_KEY(NULL, "experience"),
                          "\"%s\" must play episodes of its own, so it cannot learn from logs; use "
                          "least_squares or approximate_q",
                          name);
    return SD_OK;
}

/* Why the result cannot have this extra, or NULL. */
static const char *obstacle(const sd_call *call, const char *extra) {
    const sd_rl_task *task = call->task;
    const sd_rl_engine *engine = &task->engine;
    bool is_q_values = strcmp(extra, "q_values") == 0;
    if (engine->is_linear && (is_q_values || strcmp(extra, "model") == 0))
        return "a learner with features lists no states; see \"weights\"";
    if (is_q_values && engine->tabular <= SD_PASSIVE_TD)
        return "this learner has values of states only";
    if (strcmp(extra, "regret") != 0) return NULL;
    if (has(call, "experience")) return "the learner plays no episodes of its own";
    if (sd_is_game(task->training.environment.world)) return "a game has no one optimal value";
    return task->has_random_start ? "a model with a random \"init\" cannot be solved exactly; list "
                                    "whole states in \"starts\""
                                  : NULL;
}

static sd_status check_extras(sd_call *call) {
    const json_t *extras = sd_get(call->request, "include");
    for (size_t i = 0; i < json_array_size(extras); i++) {
        const char *extra = json_string_value(json_array_get(extras, i));
        const char *why = obstacle(call, extra);
        if (why)
            return sd_invalid(call->run, SD_INDEX(SD_KEY(NULL, "include"), i),
                              "there is no \"%s\" here: %s", extra, why);
    }
    return SD_OK;
}

sd_status sd_rl_choose(sd_call *call) {
    sd_rl_task *task = call->task;
    task->algorithm = call->algorithm->engine ? call->algorithm : fitting(call);
    task->engine = *(const sd_rl_engine *)task->algorithm->engine;
    call->ran = task->algorithm->name;
    sd_linear_method *method = &task->engine.linear;
    if (*method == SD_APPROXIMATE_TD && sd_is_game(task->training.environment.world))
        *method = SD_SELF_PLAY;
    if (*method == SD_LEAST_SQUARES_VALUES && least_squares_learns_q(call))
        *method = SD_LEAST_SQUARES_Q;
    if (!call->algorithm->engine) SD_TRY(check_auto_params(call));
    SD_TRY(check_game(call));
    SD_TRY(check_features(call));
    SD_TRY(check_source(call));
    return check_extras(call);
}
