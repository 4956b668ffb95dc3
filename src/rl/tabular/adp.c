#include "rl/tabular/adp.h"

#define SWEEP_PRECISION 1e-3 /* of the largest reward */
#define HOPEFUL_ROUNDS 16    /* of a sure loop, after which its bonus is not for ever */

double sd_adp_share(const sd_tabular *learner, uint32_t pair) {
    const sd_training *training = learner->training;
    if (sd_learned_arcs(&learner->model, pair).total == 0) return 0;
    bool is_even = training->settings.known_transitions && !training->experience &&
                   !training->environment.policy.choose;
    return is_even ? 1 : learner->table.pairs.items[pair].visits;
}

double sd_adp_total_share(const sd_tabular *learner, const sd_place *place) {
    double total = 0;
    for (uint32_t i = 0; i < place->count; i++) total += sd_adp_share(learner, place->first + i);
    return total;
}

double sd_adp_loop_value(const sd_tabular *learner, uint32_t id) {
    const sd_pair *pair = &learner->table.pairs.items[id];
    sd_arc_list list = sd_learned_arcs(&learner->model, id);
    double discount = learner->model.discount;
    if (list.total == 0 || discount == 1) return pair->q;
    const sd_learned_arc *arc = &learner->model.arcs.items[list.first];
    if (arc->next != arc->place || arc->done || arc->count != list.total) return pair->q;
    double round = arc->reward;
    if (pair->visits < HOPEFUL_ROUNDS)
        round = sd_exploration_hope(&learner->training->settings.exploration, round, pair->visits);
    return arc->reward + discount * round / (1 - discount);
}

/* What the exploration rule hopes that a place is worth. */
static double outlook(const sd_tabular *learner, const sd_place *place) {
    const sd_exploration *exploration = &learner->training->settings.exploration;
    double best = place->count ? -INFINITY : place->value;
    for (uint32_t id = place->first; id < place->first + place->count; id++) {
        double hope = sd_exploration_hope(exploration, sd_adp_worth(learner, place, id),
                                          learner->table.pairs.items[id].visits);
        best = SD_MAX(best, hope);
    }
    return best;
}

double sd_adp_due_value(const sd_tabular *learner, const sd_place *place) {
    if (learner->method == SD_ACTIVE_ADP) return outlook(learner, place);
    double sum = 0, total = sd_adp_total_share(learner, place);
    for (uint32_t pair = place->first; pair < place->first + place->count; pair++)
        sum += sd_adp_share(learner, pair) * learner->table.pairs.items[pair].q;
    return total > 0 ? sum / total : place->value;
}

sd_status sd_adp_review(sd_tabular *learner, uint32_t place) {
    sd_run *run = learner->training->run;
    const sd_place *here = &learner->table.places.items[place];
    double error = fabs(sd_adp_due_value(learner, here) - here->value);
    if (error > learner->threshold) SD_TRY(sd_sweep_raise(run, &learner->queue, place, error));
    return sd_tick(run, here->count);
}

/* The most that a pair's new Q-value can have put its place's value out by, without a look at the
 * other pairs. 0 if the pair has no say in that value, unless the place is queued anyway. */
SD_INLINE double suspected_error(const sd_tabular *learner, const sd_place *place,
                                 const sd_pair *pair, double old) {
    const sd_exploration *exploration = &learner->training->settings.exploration;
    double hope = sd_exploration_hope(exploration, pair->q, pair->visits);
    double was = sd_exploration_hope(exploration, old, pair->visits);
    return SD_MAX(hope, was) < place->value - learner->threshold ? 0 : fabs(hope - place->value);
}

static sd_status back_up(sd_tabular *learner, uint32_t place) {
    sd_run *run = learner->training->run;
    const sd_learned_model *model = &learner->model;
    sd_place *places = learner->table.places.items, *here = &places[place];
    double value = sd_adp_due_value(learner, here), change = value - here->value;
    int64_t work = 1 + here->count / 4;
    uint32_t first = SD_NO_ID;
    if (fabs(change) > learner->threshold) {
        here->value = value;
        first = sd_learned_first_into(model, place);
    }
    for (uint32_t id = first; id != SD_NO_ID; work++) {
        const sd_learned_arc *arc = &model->arcs.items[id];
        sd_pair *pair = &learner->table.pairs.items[arc->pair];
        double old = pair->q;
        pair->q += model->discount * change * arc->count / model->of_pair.items[arc->pair].total;
        double error = suspected_error(learner, &places[arc->place], pair, old);
        if (learner->method != SD_ACTIVE_ADP) SD_TRY(sd_adp_review(learner, arc->place));
        else if (error > learner->threshold)
            SD_TRY(sd_sweep_raise(run, &learner->queue, arc->place, error));
        id = arc->next_into;
    }
    learner->credit -= work;
    return sd_tick(run, work);
}

/* Where many arcs enter each place, it makes fewer backups, so that a step takes no longer. */
static sd_status sweep(sd_tabular *learner) {
    const sd_rl_settings *settings = &learner->training->settings;
    learner->credit = SD_MIN(learner->credit + settings->sweep_work, INT64_MAX / 2);
    for (int64_t left = settings->backups;
         left > 0 && learner->credit > 0 && learner->queue.count > 0; left--)
        SD_TRY(back_up(learner, sd_sweep_take(&learner->queue)));
    return SD_OK;
}

sd_status sd_adp_update(sd_tabular *learner, uint32_t place, uint32_t id, double reward,
                        uint32_t next) {
    const sd_training *training = learner->training;
    learner->threshold = SD_MAX(learner->threshold, SWEEP_PRECISION * fabs(reward));
    if (!training->settings.known_transitions) {
        sd_pair *pair = &learner->table.pairs.items[id];
        double later = next == SD_NO_ID ? 0 : learner->table.places.items[next].value;
        double target = reward + learner->model.discount * later;
        pair->q += (target - pair->q) / learner->model.of_pair.items[id].total;
    }
    SD_TRY(sd_adp_review(learner, place));
    /* A place that has just been met is worth what the exploration rule hopes. */
    if (next != SD_NO_ID && sd_exploration_spreads(&training->settings.exploration))
        SD_TRY(sd_adp_review(learner, next));
    return sweep(learner);
}

sd_status sd_adp_begin(sd_tabular *learner) {
    sd_q_table *table = &learner->table;
    const sd_exploration *exploration = &learner->training->settings.exploration;
    if (exploration->rule == SD_EXPLORE_BONUS)
        learner->threshold = SWEEP_PRECISION * exploration->k;
    learner->credit = learner->training->settings.sweep_head_start;
    if (learner->model.arcs.count == 0) return SD_OK;
    for (size_t place = 0; place < table->places.count; place++) {
        SD_TRY(sd_tick(learner->training->run, 1 + table->places.items[place].count));
        table->places.items[place].value = sd_adp_due_value(learner, &table->places.items[place]);
    }
    SD_TRY(sd_learned_look_ahead_all(&learner->model, &learner->table));
    for (uint32_t place = 0; place < table->places.count; place++)
        SD_TRY(sd_adp_review(learner, place));
    return SD_OK;
}
