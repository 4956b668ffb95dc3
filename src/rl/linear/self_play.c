#include "rl/linear/self_play.h"

#include "rl/linear/descent.h"

/* One thread's scratch for looking a move ahead. */
typedef struct lookout {
    sd_steps outcomes;
    sd_actions onward;
    sd_component *terms;
    double *worth;
} lookout;

static sd_status find_lookout(const sd_linear_learner *learner, sd_actor *actor, lookout **found) {
    sd_run *run = actor->world->run;
    *found = actor->scratch;
    if (*found) return SD_OK;
    SD_TRY(SD_ALLOC(run, *found, 1));
    SD_TRY(SD_ALLOC(run, (*found)->terms, learner->features->active));
    SD_TRY(SD_ALLOC(run, (*found)->worth, learner->rows));
    actor->scratch = *found;
    return SD_OK;
}

static double estimate(const sd_linear_learner *learner, const sd_component *terms, size_t row) {
    const sd_features *features = learner->features;
    return sd_dot(terms, features->active, learner->weights.items + sd_row_start(features, row));
}

static sd_status judge_position(const sd_linear_learner *learner, sd_world *world, lookout *scratch,
                                const sd_word *state, size_t row, double *value) {
    scratch->onward.count = 0;
    SD_TRY(world->ops->actions(world, state, &scratch->onward));
    if (scratch->onward.count == 0) {
        SD_TRY(sd_terminal_worth(world, state, scratch->worth));
        *value = scratch->worth[row];
        return sd_tick(world->run, 4);
    }
    SD_TRY(sd_features_read(learner->features, world, state, scratch->terms));
    *value = estimate(learner, scratch->terms, row);
    return SD_OK;
}

static sd_status best_move(const sd_linear_learner *learner, sd_actor *actor, sd_random *random,
                           uint32_t *index) {
    sd_world *world = actor->world;
    lookout *scratch;
    uint32_t player;
    SD_TRY(find_lookout(learner, actor, &scratch));
    SD_TRY(world->ops->player(world, actor->state, &player));
    size_t row = learner->rows > 1 ? player : 0;
    sd_leader leader = SD_NO_LEADER;
    for (uint32_t i = 0; i < actor->legal.count; i++) {
        sd_steps_cut(world, &scratch->outcomes, 0);
        SD_TRY(
            world->ops->outcomes(world, actor->state, actor->legal.items[i], &scratch->outcomes));
        double mean = 0, value;
        for (size_t j = 0; j < scratch->outcomes.list.count; j++) {
            sd_step step = scratch->outcomes.list.items[j];
            const sd_word *next = scratch->outcomes.states.items + j * world->words;
            SD_TRY(judge_position(learner, world, scratch, next, row, &value));
            mean += step.probability *
                    ((row == 0 ? step.reward : 0) + actor->environment->discount * value);
        }
        sd_leader_offer(&leader, i, row == player ? mean : -mean, random);
    }
    *index = leader.index;
    return SD_OK;
}

static sd_status learn_move(sd_linear_learner *learner, const sd_component *from,
                            const sd_component *to, double reward) {
    const sd_actor *actor = &learner->actor;
    double target = 0;
    SD_TRY(sd_descent_credit(learner, from));
    for (size_t row = learner->rows; row-- > 0;) {
        double paid = row == 0 ? reward : 0;
        double later = actor->legal.count ? estimate(learner, to, row) : actor->worth[row];
        target = paid + actor->environment->discount * later;
        sd_descent_note_reward(learner, actor->legal.count ? paid : target);
        SD_TRY(sd_descent_step(learner, from, learner->features->active,
                               sd_row_start(learner->features, row), target));
    }
    return sd_linear_trace(learner, actor->previous, "target", target);
}

static sd_status read_position(sd_linear_learner *learner, sd_situation *situation) {
    sd_actor *actor = &learner->actor;
    if (actor->legal.count == 0) return SD_OK;
    return sd_situation_enter(situation, actor->world, actor->state);
}

static sd_status play_game(sd_linear_learner *learner) {
    sd_training *training = learner->training;
    sd_actor *actor = &learner->actor;
    uint64_t odds = sd_training_odds(training);
    SD_TRY(sd_descent_begin_episode(learner));
    SD_TRY(sd_actor_begin(actor, sd_training_random(training)));
    SD_TRY(read_position(learner, &learner->situations[0]));
    sd_dice dice = sd_dice_from(&actor->random);
    for (unsigned side = 0; sd_actor_goes_on(actor); side ^= 1) {
        sd_situation *from = &learner->situations[side], *to = &learner->situations[side ^ 1];
        double reward;
        SD_TRY(sd_training_count_step(training));
        bool is_random = sd_dice_explore(&dice, odds);
        uint32_t index = sd_dice_below(&dice, (uint32_t)actor->legal.count);
        if (!is_random) SD_TRY(best_move(learner, actor, &actor->random, &index));
        bool teaches = !is_random || actor->legal.count == 1 || odds >= sd_odds(1);
        SD_TRY(sd_actor_step(actor, index, &reward));
        SD_TRY(read_position(learner, to));
        SD_TRY(teaches ? learn_move(learner, from->terms, to->terms, reward)
                       : sd_descent_forget(learner));
    }
    return sd_training_record(training, actor->earned, 0);
}

sd_status sd_self_play_learn(sd_linear_learner *learner) {
    while (sd_training_goes_on(learner->training)) SD_TRY(play_game(learner));
    return SD_OK;
}

static sd_status act(const sd_agent *agent, sd_actor *actor, uint32_t *index) {
    return best_move(agent->learner, actor, NULL, index);
}

sd_agent sd_self_play_agent(const sd_linear_learner *learner) {
    return (sd_agent){.act = act, .learner = learner};
}
