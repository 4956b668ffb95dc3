#include "rl/linear/self_play.h"

/* One thread's scratch for looking a move ahead. */
typedef struct lookout {
    sd_steps outcomes;
    sd_actions onward;
    sd_term *terms;
    double *worth;
} lookout;

static sd_status find_lookout(const sd_linear *learner, sd_walker *walker, lookout **found) {
    sd_run *run = walker->world->run;
    *found = walker->scratch;
    if (*found) return SD_OK;
    SD_TRY(SD_ALLOC(run, *found, 1));
    SD_TRY(SD_ALLOC(run, (*found)->terms, learner->features->active));
    SD_TRY(SD_ALLOC(run, (*found)->worth, learner->rows));
    walker->scratch = *found;
    return SD_OK;
}

static double estimate(const sd_linear *learner, const sd_term *terms, size_t row) {
    const sd_features *features = learner->features;
    return sd_dot(terms, features->active, learner->weights.items + sd_row_start(features, row));
}

static sd_status judge_position(const sd_linear *learner, sd_world *world, lookout *scratch,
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

static sd_status best_move(const sd_linear *learner, sd_walker *walker, sd_random *random,
                           uint32_t *index) {
    sd_world *world = walker->world;
    lookout *scratch;
    uint32_t player;
    SD_TRY(find_lookout(learner, walker, &scratch));
    SD_TRY(world->ops->player(world, walker->state, &player));
    size_t row = learner->rows > 1 ? player : 0;
    sd_leader leader = SD_NO_LEADER;
    for (uint32_t i = 0; i < walker->legal.count; i++) {
        sd_steps_cut(world, &scratch->outcomes, 0);
        SD_TRY(
            world->ops->outcomes(world, walker->state, walker->legal.items[i], &scratch->outcomes));
        double mean = 0, value;
        for (size_t j = 0; j < scratch->outcomes.list.count; j++) {
            sd_step step = scratch->outcomes.list.items[j];
            const sd_word *next = scratch->outcomes.states.items + j * world->words;
            SD_TRY(judge_position(learner, world, scratch, next, row, &value));
            mean += step.probability *
                    ((row == 0 ? step.reward : 0) + walker->environment->discount * value);
        }
        sd_leader_offer(&leader, i, row == player ? mean : -mean, random);
    }
    *index = leader.index;
    return SD_OK;
}

static sd_status learn_move(sd_linear *learner, const sd_term *from, const sd_term *to,
                            double reward) {
    const sd_walker *walker = &learner->walker;
    double target = 0;
    SD_TRY(sd_linear_credit(learner, from));
    for (size_t row = learner->rows; row-- > 0;) {
        double paid = row == 0 ? reward : 0;
        double later = walker->legal.count ? estimate(learner, to, row) : walker->worth[row];
        target = paid + walker->environment->discount * later;
        sd_linear_note_reward(learner, walker->legal.count ? paid : target);
        SD_TRY(sd_linear_descend(learner, from, learner->features->active,
                                 sd_row_start(learner->features, row), target));
    }
    return sd_linear_trace(learner, walker->previous, "target", target);
}

static sd_status read_position(sd_linear *learner, sd_term *terms) {
    sd_walker *walker = &learner->walker;
    if (walker->legal.count == 0) return SD_OK;
    return sd_features_read(learner->features, walker->world, walker->state, terms);
}

static sd_status play_game(sd_linear *learner) {
    sd_training *training = learner->training;
    sd_walker *walker = &learner->walker;
    uint64_t odds = sd_training_odds(training);
    SD_TRY(sd_linear_begin_episode(learner));
    SD_TRY(sd_walker_begin(walker, sd_training_random(training)));
    SD_TRY(read_position(learner, learner->views[0].terms));
    sd_dice dice = sd_dice_from(&walker->random);
    for (unsigned side = 0; sd_walker_goes_on(walker); side ^= 1) {
        sd_term *from = learner->views[side].terms, *to = learner->views[side ^ 1].terms;
        double reward;
        SD_TRY(sd_training_count_step(training));
        bool is_random = sd_dice_explore(&dice, odds);
        uint32_t index = sd_dice_below(&dice, (uint32_t)walker->legal.count);
        if (!is_random) SD_TRY(best_move(learner, walker, &walker->random, &index));
        bool teaches = !is_random || walker->legal.count == 1 || odds >= sd_odds(1);
        SD_TRY(sd_walker_step(walker, index, &reward));
        SD_TRY(read_position(learner, to));
        SD_TRY(teaches ? learn_move(learner, from, to, reward) : sd_linear_forget(learner));
    }
    return sd_training_record(training, walker->earned, 0);
}

sd_status sd_self_play_learn(sd_linear *learner) {
    while (sd_training_goes_on(learner->training)) SD_TRY(play_game(learner));
    return SD_OK;
}

static sd_status act(const sd_agent *agent, sd_walker *walker, uint32_t *index) {
    return best_move(agent->learner, walker, NULL, index);
}

sd_agent sd_self_play_agent(const sd_linear *learner) {
    return (sd_agent){.act = act, .learner = learner};
}
