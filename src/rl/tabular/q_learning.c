/* The loop of the most used learner, with all that it needs in registers. Where outcomes are sure,
 * one step waits on the last for a single load, and the arithmetic of many overlaps. */
#include "rl/tabular/ranking.h"
#include "rl/tabular/tabular.h"

enum { STEPS_PER_TICK = 1024 };

typedef struct episode {
    sd_random random;
    uint32_t place;
    bool has_ended;
    double earned, weight;
} episode;

/* What the loop keeps at hand. */
typedef struct loop {
    sd_place *places, *here;
    sd_pair *pairs;
    double discount, alpha, patience, earned, weight;
    bool has_alpha;
} loop;

/* Learns from the `last` outcome of `pair`, which entered `next`. False if the episode has ended.
 */
SD_INLINE bool learn(loop *self, sd_pair *pair, uint32_t next, bool is_best, uint32_t luck) {
    sd_place *here = self->here, *there = &self->places[next];
    double reward = pair->last.reward, later = there->value;
    bool goes_on = !pair->last.done && there->count > 0;
    self->earned += self->weight * reward;
    self->weight *= self->discount;
    if (SD_UNLIKELY(!goes_on)) {
        if (pair->last.done) later = 0;
        self->earned += self->weight * later;
    }
    pair->visits++;
    double step = self->has_alpha ? self->alpha : sd_step_size(-1, self->patience, pair->visits);
    double q = pair->q + step * (reward + self->discount * later - pair->q);
    if (is_best) sd_place_set_best_q(here, self->pairs, pair, q, luck);
    else sd_place_set_q(here, self->pairs, pair, q, luck);
    self->here = there;
    return goes_on;
}

/* Takes up to `*steps` steps, and counts it down. Stays short of the run's limits by that alone. */
SD_INLINE sd_status run_steps(sd_tabular *learner, episode *now, uint64_t *steps, bool has_alpha) {
    sd_q_table *table = &learner->table;
    loop self = {table->places.items,
                 &table->places.items[now->place],
                 table->pairs.items,
                 table->environment->discount,
                 learner->alpha,
                 learner->patience,
                 now->earned,
                 now->weight,
                 has_alpha};
    sd_random random = now->random;
    uint64_t left = *steps;
    bool goes_on;
    do {
        uint32_t chosen = self.here->best, index, luck;
        if (sd_explores(&random, learner->odds, self.here->count, &index, &luck)) {
            chosen = self.here->first + index;
        } else if (SD_LIKELY(self.pairs[chosen].last.is_sure)) {
            goes_on = learn(&self, &self.pairs[chosen], self.here->best_next, true, luck);
            continue;
        }
        if (!self.pairs[chosen].last.is_sure) {
            now->random = random;
            now->place = (uint32_t)(self.here - self.places);
            *steps = left;
            SD_TRY(sd_q_table_sample(table, now->place, chosen, &now->random));
            random = now->random;
            self.places = table->places.items;
            self.pairs = table->pairs.items;
            self.here = &self.places[now->place];
        }
        goes_on = learn(&self, &self.pairs[chosen], self.pairs[chosen].last.next, false, luck);
    } while (--left > 0 && goes_on);
    *now =
        (episode){random, (uint32_t)(self.here - self.places), !goes_on, self.earned, self.weight};
    *steps = left;
    return SD_OK;
}

SD_INLINE sd_status play_episode(sd_tabular *learner, episode *now, bool has_alpha) {
    sd_training *training = learner->training;
    sd_run *run = training->run;
    for (uint64_t to_cap = training->environment.max_steps; to_cap > 0 && !now->has_ended;) {
        if (run->nodes >= run->node_limit) return sd_run_stop(run, SD_STOP_NODES);
        uint64_t allowed = SD_MIN(SD_MIN(to_cap, STEPS_PER_TICK), run->node_limit - run->nodes);
        uint64_t left = allowed;
        sd_status status = run_steps(learner, now, &left, has_alpha);
        uint64_t taken = allowed - left;
        to_cap -= taken;
        run->nodes += taken;
        training->steps += taken;
        SD_TRY(status);
        SD_TRY(sd_tick(run, (int64_t)(taken * (1 + learner->table.widest / 16))));
    }
    return SD_OK;
}

SD_INLINE sd_status play(sd_tabular *learner, bool has_alpha) {
    sd_training *training = learner->training;
    sd_q_table *table = &learner->table;
    while (sd_training_goes_on(training)) {
        sd_random random = sd_training_random(training);
        uint32_t start;
        sd_word room;
        sd_tabular_set_rates(learner);
        SD_TRY(sd_q_table_start(table, &random, &start));
        episode now = {.random = random, .place = start, .weight = 1};
        if (table->places.items[start].count == 0) now.earned = table->places.items[start].value;
        else SD_TRY(play_episode(learner, &now, has_alpha));
        double optimum =
            sd_environment_optimum(table->environment, sd_q_table_state(table, start, &room));
        SD_TRY(sd_training_record(training, now.earned, optimum));
    }
    return SD_OK;
}

sd_status sd_q_learning_play(sd_tabular *learner) {
    return learner->training->settings.alpha.is_given ? play(learner, true) : play(learner, false);
}
