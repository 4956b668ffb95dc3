/* rl/tabular/update.h: the update rules of the tabular learners, for episodes.c alone. */
#pragma once
#include "core/trace.h"
#include "rl/tabular/adp.h"
#include "rl/tabular/episodes.h"
#include "rl/tabular/ranking.h"

/* What the exploration rule hopes that a place is worth to its mover, by its Q-values. */
static double outlook(const sd_tabular *learner, const sd_place *place) {
    const sd_exploration *exploration = &learner->training->settings.exploration;
    if (place->count == 0 || !sd_exploration_spreads(exploration)) return place->value;
    const sd_pair *pairs = learner->table.pairs.items + place->first;
    double best = -INFINITY;
    for (uint32_t i = 0; i < place->count; i++) {
        double hope = sd_exploration_hope(exploration, pairs[i].q, pairs[i].visits);
        best = SD_MAX(best, hope);
    }
    return best;
}

static sd_status write_trace(const sd_tabular *learner, const sd_tabular_step *visit) {
    sd_run *run = learner->training->run;
    sd_writer *out = sd_trace_begin(run, "update");
    if (!out) return SD_OK;
    const sd_q_table *table = &learner->table;
    sd_write_int(sd_key(out, "episode"), (int64_t)learner->training->episodes);
    sd_q_table_write_state(table, visit->place, sd_key(out, "state"));
    sd_q_table_write_action(table, visit->pair, sd_key(out, "action"));
    sd_write_real(sd_key(out, "reward"), visit->arrival.reward);
    sd_q_table_write_state(table, visit->arrival.next, sd_key(out, "next"));
    if (sd_tabular_learns_q(learner->method))
        sd_write_real(sd_key(out, "q"), sd_place_signed(&table->places.items[visit->place],
                                                        table->pairs.items[visit->pair].q));
    sd_begin_array(sd_key(out, "values"));
    for (size_t i = 0; i < table->places.count; i++)
        sd_write_real(out, sd_place_signed(&table->places.items[i], table->places.items[i].value));
    sd_end_array(out);
    sd_trace_end(run);
    return sd_tick(run, (int64_t)table->places.count);
}

/* What is not inlined gets a copy of the step, so that the step itself can stay in registers. */
SD_INLINE sd_status trace(const sd_tabular *learner, const sd_tabular_step *visit) {
    if (SD_LIKELY(!learner->training->run->trace)) return SD_OK;
    sd_tabular_step copy = *visit;
    return write_trace(learner, &copy);
}

/* Q(s,a) += alpha (r + discount Q(s',a') - Q(s,a)), where a' is `onward` or else the best. */
SD_INLINE void update_q(sd_tabular *learner, const sd_tabular_step *visit, uint32_t onward) {
    sd_pair *pairs = learner->table.pairs.items, *pair = &pairs[visit->pair];
    sd_place *here = &learner->table.places.items[visit->place];
    const sd_place *there = &learner->table.places.items[visit->arrival.next];
    double later = 0;
    if (onward != SD_NO_ID)
        later = sd_exploration_hope(&learner->training->settings.exploration, pairs[onward].q,
                                    pairs[onward].visits);
    else if (!visit->arrival.done) later = outlook(learner, there);
    double target = visit->arrival.reward +
                    learner->training->environment.discount * sd_place_signed(there, later);
    double step = sd_step_size(learner->alpha, learner->patience, learner->delay, pair->visits);
    if (sd_q_table_idles(&learner->table, visit->place, visit->pair)) step = 0;
    sd_place_set_q(here, sd_ranking_of(&learner->table, false), pair,
                   pair->q + step * (sd_place_signed(here, target) - pair->q), &learner->dice);
}

/* What the exploration rule hopes that a place is worth, by its own value. */
static double hoped_value(const sd_tabular *learner, const sd_place *place) {
    const sd_exploration *exploration = &learner->training->settings.exploration;
    if (place->count == 0 || !sd_exploration_spreads(exploration)) return place->value;
    double fewest = INFINITY;
    for (uint32_t i = 0; i < place->count; i++)
        fewest = fmin(fewest, learner->table.pairs.items[place->first + i].visits);
    return sd_exploration_hope(exploration, place->value, fewest);
}

/* V(s) += alpha (r + discount V(s') - V(s)). */
SD_INLINE void update_value(sd_tabular *learner, sd_tabular_method method,
                            const sd_tabular_step *visit) {
    sd_place *places = learner->table.places.items, *here = &places[visit->place];
    const sd_place *there = &places[visit->arrival.next];
    double later = visit->arrival.done       ? 0
                   : method == SD_PASSIVE_TD ? there->value
                                             : hoped_value(learner, there);
    double target = visit->arrival.reward + learner->training->environment.discount * later;
    here->value += sd_step_size(learner->alpha, learner->patience, learner->delay, ++here->visits) *
                   (target - here->value);
}

/* Member by member: a copy of the whole would wait for the stores that have just made it. */
SD_INLINE sd_status extend_path(sd_tabular *learner, const sd_tabular_step *visit) {
    SD_TRY(SD_RESERVE(learner->training->run, learner->path, learner->path.count + 1));
    sd_tabular_step *kept = &learner->path.items[learner->path.count++];
    kept->place = visit->place;
    kept->pair = visit->pair;
    kept->arrival.reward = visit->arrival.reward;
    kept->arrival.next = visit->arrival.next;
    return SD_OK;
}

/* Adds each visit's reward-to-go to its state's mean, from the end of the path backwards. */
static sd_status average_path(sd_tabular *learner, bool done, uint32_t end) {
    sd_place *places = learner->table.places.items;
    double to_go = done ? 0 : places[end].value;
    while (learner->path.count > 0) {
        const sd_tabular_step *visit = &learner->path.items[--learner->path.count];
        sd_place *here = &places[visit->place];
        to_go = visit->arrival.reward + learner->training->environment.discount * to_go;
        here->value += (to_go - here->value) / ++here->visits;
        SD_TRY(sd_tick(learner->training->run, 1));
        SD_TRY(trace(learner, visit));
    }
    return SD_OK;
}

/* Learns from one step. `onward` is the pair taken next, or SD_NO_ID if there is none or the method
 * does not ask for it; `is_last` says that no step goes on from this one. */
SD_INLINE sd_status update(sd_tabular *learner, sd_tabular_method method,
                           const sd_tabular_step *visit, uint32_t onward, bool is_last) {
    const sd_training *training = learner->training;
    if (learner->keeps_model && !training->settings.known_transitions)
        SD_TRY(sd_learned_add(&learner->model, &learner->table, visit->place, visit->pair,
                              &visit->arrival, 1));
    learner->table.pairs.items[visit->pair].visits++;
    switch (method) {
    case SD_DIRECT_EVALUATION:
        SD_TRY(extend_path(learner, visit));
        return is_last ? average_path(learner, visit->arrival.done, visit->arrival.next) : SD_OK;
    case SD_PASSIVE_TD:
    case SD_ACTIVE_TD: update_value(learner, method, visit); break;
    case SD_PASSIVE_ADP:
    case SD_ACTIVE_ADP:
        /* Unless the learner acts on its values, they can wait for the final solve. */
        if ((method == SD_ACTIVE_ADP && !training->experience) || training->run->trace)
            SD_TRY(sd_adp_update(learner, visit->place, visit->pair, visit->arrival.reward,
                                 visit->arrival.done ? SD_NO_ID : visit->arrival.next));
        break;
    case SD_Q_LEARNING: update_q(learner, visit, SD_NO_ID); break;
    case SD_SARSA: update_q(learner, visit, onward); break;
    }
    return trace(learner, visit);
}
