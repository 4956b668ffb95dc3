#include "rl/tabular/episodes.h"

#include "rl/tabular/update.h"

/* With known transitions, tells the learner those of a place. */
static sd_status know_place(sd_tabular *learner, uint32_t place) {
    if (learner->table.places.items[place].is_known) return SD_OK;
    size_t arc = learner->model.arcs.count;
    SD_TRY(sd_learned_copy(&learner->model, &learner->table, place));
    SD_TRY(sd_learned_look_ahead(&learner->model, &learner->table, place));
    /* The places that have just been heard of are worth what the exploration rule hopes. */
    for (; arc < learner->model.arcs.count; arc++)
        SD_TRY(sd_adp_review(learner, learner->model.arcs.items[arc].next));
    return sd_adp_review(learner, place);
}

sd_status sd_tabular_consult(sd_q_table *table, uint32_t place) {
    const sd_given_policy *policy = &table->environment->policy;
    sd_place *here = &table->places.items[place];
    sd_world *world = table->environment->world;
    sd_actions *legal = &table->actor.legal;
    sd_word room;
    uint32_t index;
    legal->count = 0;
    for (uint32_t i = 0; i < here->count; i++)
        SD_TRY(SD_PUSH(world->run, *legal, table->moves.items[here->first + i].action));
    SD_TRY(policy->choose(policy->context, world, sd_q_table_state(table, place, &room),
                          legal->items, legal->count, &index));
    here->best = here->first + index;
    return SD_OK;
}

SD_INLINE sd_status follow(sd_q_table *table, uint32_t place, sd_random *random, uint32_t *pair) {
    const sd_place *here = &table->places.items[place];
    if (!table->environment->policy.choose) {
        *pair = here->first + (uint32_t)sd_random_below(random, here->count);
        return SD_OK;
    }
    if (here->best == SD_NO_ID) SD_TRY(sd_tabular_consult(table, place));
    *pair = here->best;
    return SD_OK;
}

static uint32_t most_appealing(const sd_tabular *learner, const sd_place *place,
                               sd_random *random) {
    const sd_exploration *exploration = &learner->training->settings.exploration;
    const sd_pair *pairs = learner->table.pairs.items + place->first;
    double visits = 0;
    if (exploration->rule == SD_EXPLORE_UCB)
        for (uint32_t i = 0; i < place->count; i++) visits += pairs[i].visits;
    double log_visits = visits > 0 ? log(visits) : 0;
    sd_leader leader = SD_NO_LEADER;
    for (uint32_t i = 0; i < place->count; i++) {
        double q = learner->method == SD_ACTIVE_ADP ? sd_adp_worth(learner, place, place->first + i)
                                                    : pairs[i].q;
        double appeal = sd_exploration_appeal(exploration, q, pairs[i].visits, log_visits);
        sd_leader_offer(&leader, i, appeal, random);
    }
    return place->first + leader.index;
}

SD_INLINE sd_status choose(sd_tabular *learner, sd_tabular_method method, uint32_t place,
                           sd_random *random, uint32_t *pair) {
    sd_q_table *table = &learner->table;
    if (sd_tabular_plans(method) && learner->training->settings.known_transitions)
        SD_TRY(know_place(learner, place));
    if (sd_tabular_is_passive(method)) return follow(table, place, random, pair);
    sd_place *here = &table->places.items[place];
    if (method == SD_ACTIVE_TD) SD_TRY(sd_learned_look_ahead(&learner->model, table, place));
    if (sd_dice_explore(&learner->dice, learner->odds))
        *pair = here->first + sd_dice_below(&learner->dice, here->count);
    else if (!sd_tabular_learns_q(method) ||
             sd_exploration_counts(&learner->training->settings.exploration))
        *pair = most_appealing(learner, here, random);
    else *pair = here->best;
    return sd_tick(learner->training->run, here->count);
}

SD_INLINE sd_status play_episode(sd_tabular *learner, sd_tabular_method method, uint32_t place,
                                 sd_random random, double *earned) {
    sd_q_table *table = &learner->table;
    const sd_environment *environment = table->environment;
    uint32_t onward = SD_NO_ID;
    double weight = 1;
    *earned = 0;
    learner->dice = sd_dice_from(&random);
    for (uint64_t left = environment->max_steps; left-- > 0;) {
        sd_tabular_step visit = {.place = place, .pair = onward};
        SD_TRY(sd_training_count_step(learner->training));
        if (visit.pair == SD_NO_ID) SD_TRY(choose(learner, method, place, &random, &visit.pair));
        /* A passive learner has no use for a pair's `last`, but to spare a costly world. */
        SD_TRY(sd_tabular_is_passive(method) && !table->states
                   ? sd_q_table_draw(table, place, visit.pair, &random, &visit.arrival)
                   : sd_q_table_take(table, place, visit.pair, &random, &visit.arrival));
        place = visit.arrival.next;
        bool has_ended = visit.arrival.done || table->places.items[place].count == 0;
        onward = SD_NO_ID;
        if (method == SD_SARSA && !has_ended)
            SD_TRY(choose(learner, method, place, &random, &onward));
        SD_TRY(update(learner, method, &visit, onward, has_ended || left == 0));
        *earned += weight * visit.arrival.reward;
        weight *= environment->discount;
        if (!has_ended) continue;
        if (!visit.arrival.done) *earned += weight * table->places.items[place].value;
        break;
    }
    return SD_OK;
}

SD_INLINE sd_status play(sd_tabular *learner, sd_tabular_method method) {
    sd_training *training = learner->training;
    sd_q_table *table = &learner->table;
    while (sd_training_goes_on(training)) {
        sd_random random = sd_training_random(training);
        uint32_t place;
        sd_word room;
        sd_tabular_set_rates(learner);
        SD_TRY(sd_q_table_start(table, &random, &place));
        double earned = table->places.items[place].value;
        if (table->places.items[place].count > 0)
            SD_TRY(play_episode(learner, method, place, random, &earned));
        double optimum =
            sd_environment_optimum(table->environment, sd_q_table_state(table, place, &room));
        SD_TRY(sd_training_record(training, earned, optimum));
    }
    return SD_OK;
}

/* The learners that do least in a step have loops of their own. */
sd_status sd_tabular_play(sd_tabular *learner) {
    const sd_training *training = learner->training;
    if (learner->method == SD_Q_LEARNING && !learner->keeps_model && !learner->table.has_sides &&
        !sd_exploration_counts(&training->settings.exploration) && !training->run->trace)
        return sd_q_learning_play(learner);
    switch (learner->method) {
    case SD_DIRECT_EVALUATION: return play(learner, SD_DIRECT_EVALUATION);
    case SD_PASSIVE_TD: return play(learner, SD_PASSIVE_TD);
    case SD_PASSIVE_ADP: return play(learner, SD_PASSIVE_ADP);
    default: return play(learner, learner->method);
    }
}

static sd_status replay_episode(void *context, const sd_logged *step, const sd_logged *end) {
    sd_tabular *learner = context;
    sd_tabular_set_rates(learner);
    for (; step < end; step++) {
        if (step->strays) continue;
        sd_tabular_step visit = {step->state, step->pair, {step->reward, step->next, step->done}};
        bool goes_on = sd_logged_goes_on(step, end);
        SD_TRY(sd_training_count_step(learner->training));
        SD_TRY(sd_tick(learner->training->run, learner->table.widest / 4));
        if (learner->training->settings.known_transitions) SD_TRY(know_place(learner, step->state));
        sd_pair_arrive(&learner->table.pairs.items[step->pair], &visit.arrival);
        SD_TRY(
            update(learner, learner->method, &visit, goes_on ? step[1].pair : SD_NO_ID, !goes_on));
    }
    return SD_OK;
}

sd_status sd_tabular_replay(sd_tabular *learner) {
    return sd_training_replay(learner->training, replay_episode, learner);
}
