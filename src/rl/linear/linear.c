#include "rl/linear/linear.h"

#include "core/trace.h"
#include "rl/linear/descent.h"
#include "rl/linear/least_squares.h"
#include "rl/linear/policy_search.h"
#include "rl/linear/self_play.h"
#include "rl/linear/temporal.h"

enum { PILOT_EPISODES = 20, PILOT_STEPS = 2000, MOST_REPORTED_WEIGHTS = 1024 };

static void report(const void *context, sd_writer *out) {
    const sd_linear_learner *learner = context;
    if (learner->weights.count <= MOST_REPORTED_WEIGHTS)
        sd_linear_write(learner, learner->weights.items, sd_key(out, "weights"));
}

sd_status sd_linear_open(sd_linear_learner *learner, sd_training *training, sd_linear_method method,
                         const sd_features *features) {
    sd_run *run = training->run;
    *learner = (sd_linear_learner){.method = method, .training = training, .features = features};
    training->report = report;
    training->learner = learner;
    SD_TRY(SD_ALLOC(run, learner->scales, features->list.count));
    SD_TRY(SD_ALLOC(run, learner->from, features->active + features->shared_size));
    SD_TRY(SD_ALLOC(run, learner->to, features->active + features->shared_size));
    SD_TRY(SD_ALLOC(run, learner->rise, features->active));
    if (training->settings.lambda > 0)
        SD_TRY(SD_ALLOC(run, learner->eligibility, features->row_size));
    for (size_t i = 0; i < SD_COUNT(learner->situations); i++)
        SD_TRY(sd_situation_open(training->environment.world, &learner->situations[i], features));
    SD_TRY(sd_actor_open(&learner->actor, &training->environment, training->environment.world));
    return sd_linear_widen(learner);
}

sd_status sd_linear_widen(sd_linear_learner *learner) {
    sd_run *run = learner->training->run;
    const sd_environment *environment = &learner->training->environment;
    size_t rows = sd_linear_learns_values(learner->method) ? sd_payoff_count(environment->world)
                                                           : environment->names.list.count;
    if (rows == learner->rows && learner->weights.items) return SD_OK;
    size_t count = sd_row_start(learner->features, rows), known = learner->weights.count;
    if (count > UINT32_MAX) return sd_run_stop(run, SD_STOP_MEMORY);
    if (sd_linear_adds_sums(learner->method)) SD_TRY(sd_sums_widen(run, &learner->sums, count));
    SD_TRY(SD_RESERVE(run, learner->weights, count + 1));
    if (sd_linear_counts_tries(learner)) SD_TRY(SD_RESERVE(run, learner->tries, count + 1));
    for (; known < count; known++) {
        SD_TRY(sd_tick(run, 1));
        if (learner->tries.items) learner->tries.items[known] = 0;
        learner->weights.items[known] = 0;
    }
    learner->weights.count = count;
    learner->rows = rows;
    return SD_OK;
}

static void rescale_by_situation(sd_linear_learner *learner, const sd_situation *situation) {
    sd_descent_rescale(learner, situation->terms, learner->features->active);
    sd_descent_rescale(learner, situation->shared.items,
                       situation->options.count * learner->features->shared_size);
}

static sd_status pilot_logs(sd_linear_learner *learner) {
    const sd_experience *experience = learner->training->experience;
    sd_situation *situation = &learner->situations[0];
    for (uint32_t i = 0; i < SD_MIN(experience->states.count, PILOT_STEPS); i++) {
        SD_TRY(sd_situation_read(situation, learner->actor.world,
                                 sd_state_table_get(&experience->states, i)));
        rescale_by_situation(learner, situation);
    }
    return SD_OK;
}

/* A few random episodes, from which nothing is learned but the actions and the features' sizes. */
static sd_status pilot(sd_linear_learner *learner) {
    sd_training *training = learner->training;
    sd_actor *actor = &learner->actor;
    if (training->experience) return pilot_logs(learner);
    for (uint64_t episode = 0, steps = 0; episode < PILOT_EPISODES; episode++) {
        SD_TRY(
            sd_actor_begin(actor, sd_random_seed(training->run->seed, SD_STREAM_PILOT + episode)));
        for (; sd_actor_goes_on(actor) && steps < PILOT_STEPS; steps++) {
            double reward;
            SD_TRY(
                sd_situation_actor(&learner->situations[0], actor, &training->environment.names));
            rescale_by_situation(learner, &learner->situations[0]);
            uint64_t index = sd_random_below(&actor->random, actor->legal.count);
            SD_TRY(sd_actor_step(actor, (uint32_t)index, &reward));
        }
    }
    return sd_linear_widen(learner);
}

static bool needs_pilot(const sd_linear_learner *learner) {
    const sd_training *training = learner->training;
    if (!training->experience && training->planned_episodes == 0) return false;
    if (learner->method >= SD_POLICY_SEARCH) return true;
    if (training->settings.alpha.is_given || sd_linear_adds_sums(learner->method)) return false;
    for (size_t i = 0; i < learner->features->list.count; i++)
        if (learner->scales[i] > 0) return false;
    return true;
}

sd_status sd_linear_learn(sd_linear_learner *learner) {
    for (size_t i = 0; i < learner->weights.count; i++)
        sd_descent_note_reward(learner, learner->weights.items[i]);
    const sd_exploration *exploration = &learner->training->settings.exploration;
    if (sd_exploration_spreads(exploration))
        sd_descent_note_reward(
            learner, exploration->rule == SD_EXPLORE_BONUS ? exploration->k : exploration->r_plus);
    if (needs_pilot(learner)) SD_TRY(pilot(learner));
    if (learner->method == SD_SELF_PLAY) return sd_self_play_learn(learner);
    if (learner->method == SD_POLICY_SEARCH) return sd_policy_search_climb(learner);
    if (learner->method == SD_GENETIC_SEARCH) return sd_policy_search_breed(learner);
    return sd_temporal_learn(learner);
}

sd_status sd_linear_finish(sd_linear_learner *learner) {
    sd_status status = sd_linear_adds_sums(learner->method) ? sd_sums_solve(learner, NULL) : SD_OK;
    for (size_t i = 0; i < learner->weights.count; i++)
        if (!isfinite(learner->weights.items[i])) return sd_descent_refuse(learner);
    return status;
}

static sd_status act_greedily(const sd_agent *agent, sd_actor *actor, uint32_t *index) {
    const sd_linear_learner *learner = agent->learner;
    sd_situation *situation = actor->scratch;
    if (SD_UNLIKELY(!situation)) {
        SD_TRY(SD_ALLOC(actor->world->run, situation, 1));
        SD_TRY(sd_situation_open(actor->world, situation, learner->features));
        actor->scratch = situation;
    }
    const sd_features *features = learner->features;
    if (features->shared_size) {
        SD_TRY(sd_situation_actor(situation, actor, NULL));
        *index = sd_situation_best(situation, agent->weights, learner->rows, NULL).index;
        return SD_OK;
    }
    /* The same without a list of options, which would be a third of the work. */
    sd_leader leader = SD_NO_LEADER;
    SD_TRY(sd_situation_enter(situation, actor->world, actor->state));
    for (uint32_t i = 0, row; i < actor->legal.count; i++) {
        SD_TRY(sd_actor_name(actor, actor->legal.items[i], NULL, &row));
        double q = row < learner->rows ? sd_dot(situation->terms, features->active,
                                                agent->weights + sd_row_start(features, row))
                                       : 0;
        sd_leader_offer(&leader, i, q, NULL);
    }
    *index = leader.index;
    return sd_tick(actor->world->run, (int64_t)actor->legal.count * (features->active / 8));
}

sd_agent sd_linear_agent(const sd_linear_learner *learner) {
    if (learner->method == SD_SELF_PLAY) return sd_self_play_agent(learner);
    if (sd_linear_learns_values(learner->method)) return sd_following_agent;
    return (sd_agent){act_greedily, learner, learner->weights.items};
}

const char *sd_linear_row_key(const sd_linear_learner *learner, size_t row,
                              char number[SD_NUMBER_BYTES]) {
    sd_label label = {NULL, (int64_t)row};
    if (!sd_linear_learns_values(learner->method))
        label = learner->training->environment.names.list.items[row];
    else if (learner->rows == 1) return "*";
    if (label.text) return label.text;
    sd_format_int(number, label.number);
    return number;
}

static void write_group(const sd_features *features, const double *weights, bool is_shared,
                        sd_writer *out) {
    sd_begin_object(out);
    for (size_t i = 0; i < features->list.count; i++) {
        const sd_feature *feature = &features->list.items[i];
        if (feature->is_shared != is_shared) continue;
        sd_key(out, feature->name);
        if (!feature->formula) sd_begin_array(out);
        for (uint32_t j = 0; j < feature->size; j++)
            sd_write_real(out, weights[feature->first + j]);
        if (!feature->formula) sd_end_array(out);
    }
    sd_end_object(out);
}

void sd_linear_write(const sd_linear_learner *learner, const double *weights, sd_writer *out) {
    const sd_features *features = learner->features;
    sd_begin_object(out);
    if (features->shared_size) write_group(features, weights, true, sd_key(out, "*"));
    for (size_t row = 0; features->row_size && row < learner->rows; row++) {
        char number[SD_NUMBER_BYTES];
        sd_key(out, sd_linear_row_key(learner, row, number));
        write_group(features, weights + sd_row_start(features, row), false, out);
    }
    sd_end_object(out);
}

sd_status sd_linear_trace(const sd_linear_learner *learner, const sd_word *state, const char *key,
                          double value) {
    sd_run *run = learner->training->run;
    sd_world *world = learner->actor.world;
    sd_writer *out = sd_trace_begin(run, "update");
    if (!out) return SD_OK;
    sd_write_int(sd_key(out, "episode"), (int64_t)learner->training->episodes);
    if (state) world->ops->write_state(world, state, sd_key(out, "state"));
    sd_write_real(sd_key(out, key), value);
    if (learner->weights.count < SD_TRACE_MAX_BYTES / 64)
        sd_linear_write(learner, learner->weights.items, sd_key(out, "values"));
    sd_trace_end(run);
    return sd_tick(run, (int64_t)learner->weights.count);
}
