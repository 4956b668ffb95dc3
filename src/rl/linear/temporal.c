#include "rl/linear/temporal.h"

#include "rl/linear/descent.h"
#include "rl/linear/least_squares.h"
#include "rl/linear/tries.h"

enum { POLICY_ROUNDS = 20 };
#define FADE_PER_ROUND 0.5 /* of the sums, which speak of earlier policies */

/* One step. `to` is NULL if the episode ended there, with `worth`. */
typedef struct transition {
    const sd_word *state;
    const sd_situation *from, *to;
    uint32_t option;
    double reward, worth;
} transition;

/* The terms of the state that a step entered, or of its best option. */
static const sd_component *onward_terms(sd_linear_learner *learner, const sd_situation *to) {
    if (sd_linear_learns_values(learner->method)) return to->terms;
    sd_leader best = sd_situation_best(to, learner->weights.items, learner->rows, NULL);
    sd_situation_spread(to, best.index, learner->to);
    return learner->to;
}

SD_INLINE double onward_value(sd_linear_learner *learner, sd_linear_method method,
                              const sd_situation *to) {
    if (sd_linear_learns_values(method))
        return sd_dot(to->terms, learner->features->active, learner->weights.items);
    if (sd_linear_counts_tries(learner)) return sd_tries_outlook(learner, to);
    return sd_situation_best(to, learner->weights.items, learner->rows, NULL).score;
}

SD_INLINE sd_status learn_step(sd_linear_learner *learner, sd_linear_method method,
                               const transition *step) {
    const sd_features *features = learner->features;
    size_t count = features->active + features->shared_size;
    const sd_component *from = step->from->terms;
    if (!sd_linear_learns_values(method)) {
        sd_situation_spread(step->from, step->option, learner->from);
        from = learner->from;
    }
    double discount = learner->training->environment.discount;
    double target = step->reward + discount * step->worth;
    sd_descent_note_reward(learner, target);
    if (learner->eligibility) SD_TRY(sd_descent_credit(learner, from));
    if (sd_linear_adds_sums(method))
        return sd_sums_add(learner, from, step->to ? onward_terms(learner, step->to) : NULL, count,
                           target);
    if (sd_linear_counts_tries(learner)) sd_tries_add(learner, from);
    if (step->to) target += discount * onward_value(learner, method, step->to);
    SD_TRY(sd_descent_step(learner, from, count, 0, target));
    return learner->training->run->trace ? sd_linear_trace(learner, step->state, "target", target)
                                         : SD_OK;
}

SD_INLINE sd_status look(sd_linear_learner *learner, sd_linear_method method,
                         sd_situation *situation) {
    sd_actor *actor = &learner->actor;
    if (sd_linear_learns_values(method))
        return sd_situation_enter(situation, actor->world, actor->state);
    SD_TRY(sd_situation_actor(situation, actor, &learner->training->environment.names));
    bool has_new_name = learner->training->environment.names.list.count != learner->rows;
    return has_new_name ? sd_linear_widen(learner) : SD_OK;
}

static sd_status choose(sd_linear_learner *learner, const sd_situation *situation, uint64_t odds,
                        uint32_t *option) {
    sd_actor *actor = &learner->actor;
    sd_dice dice = sd_dice_from(&actor->random);
    if (sd_dice_explore(&dice, odds))
        *option = sd_dice_below(&dice, (uint32_t)situation->options.count);
    else if (sd_linear_counts_tries(learner))
        *option = sd_tries_choose(learner, situation, &actor->random);
    else
        *option =
            sd_situation_best(situation, learner->weights.items, learner->rows, &actor->random)
                .index;
    return SD_OK;
}

SD_INLINE sd_status play_episode(sd_linear_learner *learner, sd_linear_method method) {
    sd_training *training = learner->training;
    sd_actor *actor = &learner->actor;
    uint64_t odds = sd_training_odds(training);
    SD_TRY(sd_descent_begin_episode(learner));
    SD_TRY(sd_actor_begin(actor, sd_training_random(training)));
    sd_situation *here = &learner->situations[0], *there = &learner->situations[1];
    if (actor->legal.count > 0) SD_TRY(look(learner, method, here));
    while (sd_actor_goes_on(actor)) {
        sd_situation *left = here;
        transition step = {.from = left};
        uint32_t option;
        SD_TRY(sd_training_count_step(training));
        SD_TRY(sd_linear_learns_values(method) ? sd_actor_follow(actor, &option)
                                               : choose(learner, left, odds, &option));
        step.option = option;
        SD_TRY(sd_actor_step(actor, step.option, &step.reward));
        step.state = actor->previous;
        if (actor->legal.count > 0) {
            SD_TRY(look(learner, method, there));
            step.to = here = there;
            there = left;
        } else {
            step.worth = actor->worth[0];
        }
        SD_TRY(learn_step(learner, method, &step));
    }
    return sd_training_record(training, actor->earned, actor->optimum);
}

/* Least-squares policy iteration, online (Busoniu and others, 2010). */
static sd_status improve_policy(sd_linear_learner *learner) {
    sd_sums *sums = &learner->sums;
    SD_TRY(sd_sums_solve(learner, NULL));
    for (size_t i = 0; i < sums->size; i++) {
        SD_TRY(sd_tick(learner->training->run, (int64_t)sums->size / 4));
        sums->vector[i] *= FADE_PER_ROUND;
        for (size_t j = 0; j < sums->size; j++) sums->matrix[i * sums->size + j] *= FADE_PER_ROUND;
    }
    return SD_OK;
}

static sd_status play(sd_linear_learner *learner) {
    sd_training *training = learner->training;
    for (int round = 0; sd_training_goes_on(training);) {
        int due = SD_MIN((int)(sd_training_progress(training) * POLICY_ROUNDS), POLICY_ROUNDS - 1);
        if (learner->method == SD_LEAST_SQUARES_Q && due > round) SD_TRY(improve_policy(learner));
        round = due;
        /* The learner that does least in a step has a loop of its own. */
        SD_TRY(learner->method == SD_APPROXIMATE_TD ? play_episode(learner, SD_APPROXIMATE_TD)
                                                    : play_episode(learner, learner->method));
    }
    return SD_OK;
}

/* Where the logs show no action, or all count: the model's legal ones, or else every one known. */
static sd_status list_all_options(sd_linear_learner *learner, const sd_word *state,
                                  sd_situation *situation) {
    sd_environment *environment = &learner->training->environment;
    sd_actor *actor = &learner->actor;
    sd_run *run = learner->training->run;
    if (!environment->has_dynamics) {
        for (uint32_t name = 0; name < learner->rows; name++)
            SD_TRY(SD_PUSH(run, situation->options, (sd_move){.name = name}));
        return SD_OK;
    }
    actor->legal.count = 0;
    SD_TRY(actor->world->ops->actions(actor->world, state, &actor->legal));
    for (size_t i = 0; i < actor->legal.count; i++) {
        sd_move move = {.action = actor->legal.items[i]};
        SD_TRY(sd_actor_name(actor, move.action, NULL, &move.name));
        bool is_learned = move.name != SD_NO_ID || learner->features->row_size == 0;
        if (is_learned) SD_TRY(SD_PUSH(run, situation->options, move));
    }
    return SD_OK;
}

/* Reads a logged state with its shown pairs from `first` up to `end`, or else with all actions. */
static sd_status look_back(sd_linear_learner *learner, uint32_t id, uint32_t first, uint32_t end,
                           sd_situation *situation) {
    const sd_experience *experience = learner->training->experience;
    const sd_word *state = sd_state_table_get(&experience->states, id);
    situation->options.count = 0;
    if (!sd_linear_learns_values(learner->method)) {
        for (uint32_t pair = first; pair < end; pair++)
            SD_TRY(
                SD_PUSH(learner->training->run, situation->options, experience->shown.items[pair]));
        if (first == end) SD_TRY(list_all_options(learner, state, situation));
    }
    return sd_situation_read(situation, learner->actor.world, state);
}

static sd_status replay_step(sd_linear_learner *learner, const sd_logged *logged) {
    const sd_training *training = learner->training;
    const sd_experience *experience = training->experience;
    sd_situation *from = &learner->situations[0], *to = &learner->situations[1];
    transition step = {.state = sd_state_table_get(&experience->states, logged->state),
                       .from = from,
                       .reward = logged->reward};
    SD_TRY(look_back(learner, logged->state, logged->pair, logged->pair + 1, from));
    if (!logged->done) {
        const uint32_t *shown = &experience->first_shown[logged->next];
        uint32_t end = training->settings.spans_all_actions ? shown[0] : shown[1];
        SD_TRY(look_back(learner, logged->next, shown[0], end, to));
        if (to->options.count > 0 || sd_linear_learns_values(learner->method)) step.to = to;
    }
    return learn_step(learner, learner->method, &step);
}

static sd_status replay_episode(void *context, const sd_logged *step, const sd_logged *end) {
    sd_linear_learner *learner = context;
    SD_TRY(sd_descent_begin_episode(learner));
    for (; step < end; step++) {
        if (step->strays) continue;
        SD_TRY(sd_training_count_step(learner->training));
        SD_TRY(replay_step(learner, step));
        if (!sd_logged_goes_on(step, end)) SD_TRY(sd_descent_forget(learner));
    }
    return SD_OK;
}

/* Least-squares policy iteration (Lagoudakis and Parr, 2003): the sums are made again from the same
 * steps for each new greedy policy, until the weights stand still. */
static sd_status iterate_policy(sd_linear_learner *learner, const sd_sums *earlier) {
    sd_run *run = learner->training->run;
    const sd_experience *experience = learner->training->experience;
    for (int round = 1; round < POLICY_ROUNDS; round++) {
        bool has_changed;
        SD_TRY(sd_sums_solve(learner, &has_changed));
        if (!has_changed) break;
        learner->sums.is_partial = true;
        SD_TRY(sd_sums_copy(run, &learner->sums, earlier));
        for (size_t i = 0; i < experience->steps.count; i++)
            SD_TRY(replay_step(learner, &experience->steps.items[i]));
        learner->sums.is_partial = false;
    }
    return SD_OK;
}

sd_status sd_temporal_learn(sd_linear_learner *learner) {
    sd_training *training = learner->training;
    if (!training->experience) return play(learner);
    if (learner->method != SD_LEAST_SQUARES_Q)
        return sd_training_replay(training, replay_episode, learner);
    sd_sums earlier = {0};
    SD_TRY(sd_sums_copy(training->run, &earlier, &learner->sums));
    SD_TRY(sd_training_replay(training, replay_episode, learner));
    return iterate_policy(learner, &earlier);
}
