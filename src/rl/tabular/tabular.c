/* How the tabular learners act, replay logs, and give their answer. */
#include "rl/tabular/adp.h"
#include "rl/tabular/escape.h"
#include "rl/tabular/ranking.h"

/* Without a discount, a loop that costs nothing would keep any hope alive, and hold the learner. */
#define EXPLORING_DISCOUNT 0.99

static void report(const void *context, sd_writer *out) {
    const sd_q_table *table = context;
    const sd_starts *starts = &table->environment->starts;
    if (starts->cumulative.count != 1 || starts->drawn_bits.count > 0) return;
    uint32_t place = sd_q_table_find(table, starts->states.items);
    if (place == SD_NO_ID) return;
    const sd_place *start = &table->places.items[place];
    sd_write_real(sd_key(out, "value"), sd_place_signed(start, start->value));
    if (table->is_ranked && start->count > 0)
        sd_q_table_write_action(table, start->best, sd_key(out, "action"));
}

sd_status sd_tabular_open(sd_tabular *learner, sd_training *training, sd_tabular_method method,
                          bool wants_model) {
    *learner = (sd_tabular){
        .method = method,
        .training = training,
        .keeps_model = wants_model || sd_tabular_plans(method) || method == SD_ACTIVE_TD,
        .model.discount = training->environment.discount,
        .table.is_ranked = sd_tabular_learns_q(method),
        .table.is_passive = sd_tabular_is_passive(method),
        .table.has_sides = sd_is_game(training->environment.world) && sd_tabular_learns_q(method),
    };
    if (method == SD_ACTIVE_ADP && training->environment.discount == 1 && !training->experience)
        learner->model.discount = EXPLORING_DISCOUNT;
    /* An ADP learner's values are no answer until it has solved its model. */
    training->report = sd_tabular_plans(method) ? NULL : report;
    training->learner = &learner->table;
    return sd_q_table_open(&learner->table, training);
}

static sd_status know_place(sd_tabular *learner, uint32_t place) {
    if (!learner->training->settings.known_transitions ||
        learner->table.places.items[place].is_known)
        return SD_OK;
    size_t arc = learner->model.arcs.count;
    SD_TRY(sd_learned_copy(&learner->model, &learner->table, place));
    SD_TRY(sd_learned_look_ahead(&learner->model, &learner->table, place));
    /* The places that have just been heard of are worth what the exploration rule hopes. */
    for (; arc < learner->model.arcs.count; arc++)
        SD_TRY(sd_adp_review(learner, learner->model.arcs.items[arc].next));
    return sd_adp_review(learner, place);
}

static sd_status follow(sd_tabular *learner, uint32_t place, sd_random *random, uint32_t *pair) {
    sd_q_table *table = &learner->table;
    const sd_given_policy *policy = &table->environment->policy;
    sd_place *here = &table->places.items[place];
    if (!policy->choose) {
        *pair = here->first + (uint32_t)sd_random_below(random, here->count);
        return SD_OK;
    }
    if (here->best == SD_NO_ID) {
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
    }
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
        double appeal = sd_exploration_appeal(exploration, pairs[i].q, pairs[i].visits, log_visits);
        sd_leader_offer(&leader, i, appeal, random);
    }
    return place->first + leader.index;
}

static sd_status choose(sd_tabular *learner, uint32_t place, sd_random *random, uint32_t *pair) {
    SD_TRY(know_place(learner, place));
    if (sd_tabular_is_passive(learner->method)) return follow(learner, place, random, pair);
    sd_q_table *table = &learner->table;
    sd_place *here = &table->places.items[place];
    if (learner->method == SD_ACTIVE_TD)
        SD_TRY(sd_learned_look_ahead(&learner->model, table, place));
    if (sd_dice_explore(&learner->dice, learner->odds))
        *pair = here->first + sd_dice_below(&learner->dice, here->count);
    else if (!sd_tabular_learns_q(learner->method) ||
             sd_exploration_counts(&learner->training->settings.exploration))
        *pair = most_appealing(learner, here, random);
    else *pair = here->best;
    return sd_tick(learner->training->run, here->count);
}

static sd_status play_episode(sd_tabular *learner, uint32_t place, sd_random random,
                              double *earned) {
    sd_q_table *table = &learner->table;
    const sd_environment *environment = table->environment;
    uint32_t onward = SD_NO_ID;
    double weight = 1;
    *earned = 0;
    learner->dice = sd_dice_from(&random);
    for (uint64_t left = environment->max_steps; left-- > 0;) {
        sd_tabular_step visit = {.place = place, .pair = onward};
        SD_TRY(sd_training_count_step(learner->training));
        if (visit.pair == SD_NO_ID) SD_TRY(choose(learner, place, &random, &visit.pair));
        if (!table->pairs.items[visit.pair].last.is_sure)
            SD_TRY(sd_q_table_sample(table, place, visit.pair, &random));
        visit.arrival = table->pairs.items[visit.pair].last;
        place = visit.arrival.next;
        bool has_ended = visit.arrival.done || table->places.items[place].count == 0;
        onward = SD_NO_ID;
        if (learner->method == SD_SARSA && !has_ended)
            SD_TRY(choose(learner, place, &random, &onward));
        SD_TRY(sd_tabular_update(learner, &visit, onward, has_ended || left == 0));
        *earned += weight * visit.arrival.reward;
        weight *= environment->discount;
        if (!has_ended) continue;
        if (!visit.arrival.done) *earned += weight * table->places.items[place].value;
        break;
    }
    return SD_OK;
}

static sd_status play(sd_tabular *learner) {
    sd_training *training = learner->training;
    sd_q_table *table = &learner->table;
    if (learner->method == SD_Q_LEARNING && !learner->keeps_model && !table->has_sides &&
        !sd_exploration_counts(&training->settings.exploration) && !training->run->trace)
        return sd_q_learning_play(learner);
    while (sd_training_goes_on(training)) {
        sd_random random = sd_training_random(training);
        uint32_t place;
        sd_word room;
        sd_tabular_set_rates(learner);
        SD_TRY(sd_q_table_start(table, &random, &place));
        double earned = table->places.items[place].value;
        if (table->places.items[place].count > 0)
            SD_TRY(play_episode(learner, place, random, &earned));
        double optimum =
            sd_environment_optimum(table->environment, sd_q_table_state(table, place, &room));
        SD_TRY(sd_training_record(training, earned, optimum));
    }
    return SD_OK;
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
        SD_TRY(know_place(learner, step->state));
        sd_pair_arrive(&learner->table.pairs.items[step->pair], visit.arrival);
        SD_TRY(sd_tabular_update(learner, &visit, goes_on ? step[1].pair : SD_NO_ID, !goes_on));
    }
    return SD_OK;
}

static bool was_visited(const sd_q_table *table, const sd_place *place) {
    for (uint32_t i = 0; i < place->count; i++)
        if (table->pairs.items[place->first + i].visits > 0) return true;
    return false;
}

static bool may_loop_for_nothing(const sd_tabular *learner) {
    const sd_q_table *table = &learner->table;
    return table->environment->discount == 1 && !table->is_passive && !table->has_sides &&
           !sd_tabular_plans(learner->method);
}

/* Where nothing is left to chance, one more try shows where each tried pair leads. */
static sd_status retrace(sd_q_table *table, uint32_t place) {
    sd_place here = table->places.items[place];
    sd_random unused = {0};
    for (uint32_t pair = here.first; pair < here.first + here.count; pair++)
        if (table->pairs.items[pair].visits > 0)
            SD_TRY(sd_q_table_sample(table, place, pair, &unused));
    return SD_OK;
}

/* Derives all that a checkpoint leaves out. */
static sd_status resume(sd_tabular *learner) {
    sd_q_table *table = &learner->table;
    for (uint32_t place = 0; place < table->places.count; place++) {
        sd_place *here = &table->places.items[place];
        SD_TRY(sd_tick(learner->training->run, 1 + here->count));
        if (here->count > 0 && table->is_ranked) sd_place_begin(table, here, place);
        if (learner->training->settings.known_transitions && was_visited(table, here))
            SD_TRY(sd_learned_copy(&learner->model, table, place));
        if (may_loop_for_nothing(learner) && !table->is_closed && !table->environment->has_chance)
            SD_TRY(retrace(table, place));
    }
    return sd_tabular_plans(learner->method) ? sd_adp_resume(learner) : SD_OK;
}

sd_status sd_tabular_learn(sd_tabular *learner) {
    SD_TRY(resume(learner));
    if (!learner->training->experience) return play(learner);
    return sd_training_replay(learner->training, replay_episode, learner);
}

/* The one pair that a passive learner took, or could take; else SD_NO_ID. */
static uint32_t followed(const sd_tabular *learner, const sd_place *place) {
    if (!learner->training->experience) return place->count == 1 ? place->first : place->best;
    uint32_t taken = SD_NO_ID;
    for (uint32_t pair = place->first; pair < place->first + place->count; pair++) {
        if (learner->table.pairs.items[pair].visits == 0) continue;
        if (taken != SD_NO_ID) return SD_NO_ID;
        taken = pair;
    }
    return taken;
}

/* Notes the given policy's action in a place that was never left, where it need not have one. */
static sd_status ask_policy(sd_tabular *learner, uint32_t place) {
    uint32_t pair;
    SD_TRY(sd_tick(learner->training->run, 16));
    return follow(learner, place, NULL, &pair) == SD_STOPPED ? SD_STOPPED : SD_OK;
}

sd_status sd_tabular_finish(sd_tabular *learner) {
    sd_q_table *table = &learner->table;
    sd_status status = SD_OK;
    bool is_given = table->environment->policy.choose && !table->is_closed;
    for (uint32_t place = 0; place < table->places.count; place++) {
        sd_place *here = &table->places.items[place];
        if (here->count == 0) continue;
        if (learner->method == SD_ACTIVE_TD && status == SD_OK)
            status = sd_learned_look_ahead(&learner->model, table, place);
        if (is_given && here->best == SD_NO_ID && status == SD_OK)
            status = ask_policy(learner, place);
        if (table->is_ranked) sd_place_rank(here, table->pairs.items);
        else if (sd_tabular_is_passive(learner->method)) here->best = followed(learner, here);
        else sd_learned_adopt_best(&learner->model, table, here);
        if (learner->method == SD_ACTIVE_ADP) here->value = table->pairs.items[here->best].q;
    }
    if (sd_tabular_plans(learner->method)) return sd_adp_solve(learner);
    SD_TRY(status);
    return may_loop_for_nothing(learner) ? sd_escape_free_loops(table) : SD_OK;
}

static sd_status act_greedily(const sd_agent *agent, sd_actor *actor, uint32_t *index) {
    const sd_q_table *table = agent->learner;
    uint32_t place = sd_q_table_find(table, actor->state), name;
    const sd_place *here = place == SD_NO_ID ? NULL : &table->places.items[place];
    if (!here || here->count == 0) {
        *index = (uint32_t)sd_random_below(&actor->random, actor->legal.count);
        return SD_OK;
    }
    *index = here->best - here->first;
    if (!table->is_closed) return SD_OK;
    /* The logs order a state's actions in their own way, and show only legal ones. */
    for (*index = 0; *index + 1 < actor->legal.count; ++*index) {
        SD_TRY(sd_actor_name(actor, actor->legal.items[*index], NULL, &name));
        if (name == table->moves.items[here->best].name) break;
    }
    return SD_OK;
}

sd_agent sd_tabular_agent(const sd_tabular *learner) {
    if (sd_tabular_is_passive(learner->method)) return sd_following_agent;
    return (sd_agent){.act = act_greedily, .learner = &learner->table};
}
