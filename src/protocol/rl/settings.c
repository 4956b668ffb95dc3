/* The params and the length of a run, with the defaults that depend on the problem. */
#include "protocol/rl/task.h"
#include "rl/survey.h"

/* Where outcomes are left to chance, it takes many tries of each action to tell the best. */
enum { EPISODES_PER_CHOICE = 40, MOST_USUAL_EPISODES = 200000 };

/* Of prioritised sweeping, in arcs. */
enum { WORK_PER_BACKUP = 16, THRIFTY_WORK_PER_STEP = 8, THRIFTY_HEAD_START = 500000 };

static const sd_path params_at = {.key = "params"};

static sd_schedule read_schedule(const json_t *json, double from, double to) {
    if (!json) return (sd_schedule){from, to};
    if (json_is_number(json))
        return (sd_schedule){json_number_value(json), json_number_value(json), true};
    return (sd_schedule){json_number_value(sd_get(json, "from")),
                         json_number_value(sd_get(json, "to")), true};
}

static void read_rates(sd_call *call) {
    sd_rl_task *task = call->task;
    sd_rl_settings *settings = &task->training.settings;
    const json_t *alpha = sd_get(call->params, "alpha"), *epsilon = sd_get(call->params, "epsilon");
    bool goes_on = sd_get(call->request, "initial");
    if (task->engine.is_linear) {
        /* Logs are often one batch of many, so their step does not fade. */
        double first = task->features.has_tiles ? 0.5 : 0.1;
        settings->alpha =
            read_schedule(alpha, first, task->training.experience ? first : first / 20);
        settings->epsilon =
            read_schedule(epsilon, 0.2, task->engine.linear == SD_SELF_PLAY ? 0.05 : 0);
        return;
    }
    /* Only Q-learning's values are not those of its own exploring. */
    bool is_off_policy = task->engine.tabular == SD_Q_LEARNING;
    settings->alpha = read_schedule(alpha, 0, 0);
    settings->epsilon =
        read_schedule(epsilon, is_off_policy && !goes_on ? 1 : 0.3, is_off_policy ? 0.1 : 0);
}

static bool has_chance(const sd_world *world) {
    const sd_table *table = sd_table_of(world);
    if (!table) return world->has_chance;
    for (uint32_t choice = 0; choice < table->rows.choices; choice++)
        if (sd_sparse_length(&table->rows, choice) > 1) return true;
    return false;
}

static bool is_sure_after_one_try(const sd_rl_task *task) {
    return task->training.settings.known_transitions || !task->training.environment.has_chance;
}

/* With chance every step stirs the values, and to keep up with that noise teaches little. */
static void plan_sweeping(sd_call *call) {
    sd_rl_task *task = call->task;
    sd_rl_settings *settings = &task->training.settings;
    bool is_thrifty = !sd_get(call->params, "backups") && !is_sure_after_one_try(task);
    settings->sweep_work = is_thrifty ? THRIFTY_WORK_PER_STEP : settings->backups * WORK_PER_BACKUP;
    settings->sweep_head_start = is_thrifty ? THRIFTY_HEAD_START : 0;
}

/* The rule is the one named, or else the one whose settings are given. */
static sd_status read_rule(sd_call *call) {
    static const struct {
        const char *param, *rule_name;
        sd_exploration_rule rule;
    } owners[] = {
        {"epsilon", "epsilon_greedy", SD_EXPLORE_EPSILON_GREEDY},
        {"k", "bonus", SD_EXPLORE_BONUS},
        {"r_plus", "optimistic", SD_EXPLORE_OPTIMISTIC},
        {"n_e", "optimistic", SD_EXPLORE_OPTIMISTIC},
        {"c", "ucb", SD_EXPLORE_UCB},
    };
    sd_rl_task *task = call->task;
    sd_exploration_rule *rule = &task->training.settings.exploration.rule;
    const char *settled_by = sd_get(call->params, "exploration") ? "exploration" : NULL;
    for (size_t i = 0; i < SD_COUNT(owners); i++) {
        if (!sd_get(call->params, owners[i].param)) continue;
        if (settled_by && *rule != owners[i].rule)
            return sd_invalid(call->run, SD_KEY(&params_at, owners[i].param),
                              "\"%s\" is for the exploration \"%s\", but \"%s\" asks for another",
                              owners[i].param, owners[i].rule_name, settled_by);
        *rule = owners[i].rule;
        settled_by = owners[i].param;
    }
    if (settled_by && sd_rl_is_passive(&task->engine))
        return sd_invalid(call->run, SD_KEY(&params_at, settled_by),
                          "\"%s\" follows \"policy\" here, and does not explore",
                          task->algorithm->name);
    if (!settled_by && !task->training.experience && !task->engine.is_linear &&
        task->engine.tabular == SD_ACTIVE_ADP) {
        /* Hope finds far rewards, and chance corrects an estimate that began unluckily. */
        task->training.settings.adds_epsilon = !is_sure_after_one_try(task);
        *rule = is_sure_after_one_try(task) ? SD_EXPLORE_OPTIMISTIC : SD_EXPLORE_BONUS;
    }
    /* Logs have chosen their actions, which leaves only the bonus's part in the update. */
    if (task->training.experience && *rule != SD_EXPLORE_BONUS) *rule = SD_EXPLORE_GREEDY;
    return SD_OK;
}

/* Unless `episodes` is given, the steps are planned too: a small share of what fits the time limit,
 * so that the same request still gets the same answer. */
static sd_status plan_length(sd_call *call) {
    sd_rl_task *task = call->task;
    sd_training *training = &task->training;
    const sd_world *world = training->environment.world;
    const json_t *episodes = sd_get(call->request, "episodes");
    double usual = 10000, steps_per_ms = 100;
    if (task->engine.is_linear) {
        bool searches = task->engine.linear >= SD_POLICY_SEARCH;
        usual = searches ? 5000 : 2000;
        steps_per_ms = searches ? 200 : 50;
    } else if (sd_q_table_lists(world)) {
        bool plans = sd_tabular_plans(task->engine.tabular);
        usual = fmax((double)world->dense_states * (plans ? 20 : 100), usual);
        steps_per_ms = plans ? 250 : 2000;
    }
    size_t choices = 0;
    if (!episodes && !task->engine.is_linear && !sd_rl_is_passive(&task->engine) &&
        !is_sure_after_one_try(task))
        SD_TRY(sd_survey_choices(&training->environment, &choices));
    usual = fmin(fmax(usual, (double)choices * EPISODES_PER_CHOICE), MOST_USUAL_EPISODES);
    double time_ms = sd_clock_ms(call->run->deadline - call->run->started);
    training->planned_episodes = episodes ? (uint64_t)sd_int(episodes) : (uint64_t)usual;
    training->planned_steps = episodes ? UINT64_MAX : (uint64_t)(steps_per_ms * time_ms) + 1;
    /* A node limit should stop the run, but only once the schedules have all but ended. */
    if (!episodes && call->run->node_limit < training->planned_steps)
        training->planned_steps = call->run->node_limit + 1;
    if (!training->experience) return SD_OK;
    training->planned_episodes = SD_MAX(task->experience.episode_ends.count, 1);
    training->planned_steps = UINT64_MAX;
    if (episodes && task->evaluation_episodes < 0) task->evaluation_episodes = sd_int(episodes);
    return SD_OK;
}

static bool leaves_nothing_to_chance(const sd_rl_task *task) {
    const sd_environment *environment = &task->training.environment;
    return !environment->world->has_chance && !task->has_random_start &&
           environment->starts.cumulative.count == 1;
}

/* Enough tries for a fair estimate, and few enough to leave episodes for using it. */
static int64_t usual_tries(const sd_rl_task *task) {
    if (is_sure_after_one_try(task)) return 1;
    return (int64_t)fmin(fmax(sqrt((double)task->training.planned_episodes), 5), 1000);
}

static sd_status check_params(sd_call *call) {
    const sd_rl_task *task = call->task;
    const sd_training *training = &task->training;
    const sd_rl_settings *settings = &training->settings;
    if (settings->known_transitions && !training->environment.has_dynamics)
        return sd_invalid(call->run, SD_KEY(&params_at, "known_transitions"),
                          "there is no \"model\" whose transitions could be known");
    if (settings->spans_all_actions && (!training->experience || sd_rl_is_passive(&task->engine)))
        return sd_invalid(call->run, SD_KEY(&params_at, "all_actions"),
                          "this is for learning Q-values from \"experience\"");
    if (settings->lambda > 0 && !sd_linear_learns_values(task->engine.linear))
        return sd_invalid(call->run, SD_KEY(&params_at, "lambda"),
                          "this is for learning values, not Q-values");
    if (task->evaluation_episodes > 0 && !task->can_start)
        return sd_invalid(call->run,
                          sd_get(call->params, "evaluation_episodes")
                              ? SD_KEY(&params_at, "evaluation_episodes")
                              : SD_KEY(NULL, "episodes"),
                          "logs are read once, and playing episodes takes a \"model\" and a start");
    return SD_OK;
}

sd_status sd_rl_read_settings(sd_call *call) {
    sd_rl_task *task = call->task;
    sd_rl_settings *settings = &task->training.settings;
    *settings = (sd_rl_settings){
        .exploration = {.k = NAN, .r_plus = NAN, .c = NAN, .n_e = -1},
        .backups = 1,
        .lambda = task->engine.is_linear && task->engine.linear == SD_SELF_PLAY ? 0.7 : 0,
        .ridge = task->features.has_tiles ? 0.1 : 0,
        .trials = leaves_nothing_to_chance(task) ? 1 : 4,
        .mutation = -1,
    };
    task->evaluation_episodes = -1;
    task->training.environment.has_chance =
        !task->training.experience && has_chance(task->training.environment.world);
    sd_bind(call->params, task->algorithm->params, task);
    plan_sweeping(call);
    read_rates(call);
    SD_TRY(read_rule(call));
    SD_TRY(plan_length(call));
    if (settings->exploration.n_e < 0) settings->exploration.n_e = usual_tries(task);
    return check_params(call);
}
