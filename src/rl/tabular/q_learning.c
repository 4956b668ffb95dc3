/* The loop of the most used learner, with all that it needs in registers. Where outcomes are sure,
 * a step waits on the last for a single load, so the arithmetic of many steps overlaps. */
#include "rl/tabular/episodes.h"
#include "rl/tabular/ranking.h"

enum { STEPS_PER_TICK = 1024, PAIRS_PER_TICK = 1 << 20 }; /* a step may scan its place's pairs */

/* What the compiler is told about a loop. */
typedef struct shape {
    bool has_alpha;
    bool is_narrow; /* every place is, and there are no more to come */
} shape;

typedef struct episode {
    sd_random *random;
    sd_dice dice;
    uint32_t place;
    bool has_ended;
    double earned, weight;
} episode;

typedef struct rates {
    double discount, alpha, patience, delay;
} rates;

/* Takes the reward of a pair's `last` outcome, which led to a place that is worth `later`, and
 * returns the pair's new Q-value. */
SD_INLINE double learn(episode *now, sd_pair *pair, double later, rates by, shape known) {
    double reward = pair->last.reward;
    now->earned += now->weight * reward;
    now->weight *= by.discount;
    pair->visits++;
    double step =
        known.has_alpha ? by.alpha : sd_step_size(-1, by.patience, by.delay, pair->visits);
    return pair->q + step * (reward + by.discount * later - pair->q);
}

/* Any step: it may explore, or have an outcome that is new, left to chance, or the last. */
SD_INLINE sd_status take_step(sd_q_table *table, episode *now, bool explores, rates by,
                              shape known) {
    const sd_place *here = &table->places.items[now->place];
    uint32_t chosen = explores ? here->first + sd_dice_below(&now->dice, here->count) : here->best;
    uint32_t next = table->shortcuts.items[chosen];
    double later;
    if (next != SD_NO_ID) {
        later = table->places.items[next].value;
    } else {
        sd_arrival arrival;
        SD_TRY(sd_q_table_take(table, now->place, chosen, now->random, &arrival));
        next = arrival.next;
        later = arrival.done ? 0 : table->places.items[next].value;
        now->has_ended = arrival.done || table->places.items[next].count == 0;
    }
    sd_pair *pair = &table->pairs.items[chosen];
    double q = learn(now, pair, later, by, known);
    if (!known.has_alpha && sd_q_table_idles(table, now->place, chosen)) q = pair->q;
    sd_place_set_q(&table->places.items[now->place], sd_ranking_of(table, known.is_narrow), pair, q,
                   &now->dice);
    if (now->has_ended) now->earned += now->weight * later;
    now->place = next;
    return SD_OK;
}

/* Takes up to `*left` steps, and counts it down. Stays short of the run's limits by that alone. */
SD_INLINE sd_status run_steps(sd_tabular *learner, episode *now, uint64_t *left, shape known) {
    sd_q_table *table = &learner->table;
    const rates by = {table->environment->discount, learner->alpha, learner->patience,
                      learner->delay};
    const uint64_t odds = learner->odds;
    do {
        const sd_ranking ranking = sd_ranking_of(table, known.is_narrow);
        sd_place *places = table->places.items, *here = &places[now->place];
        bool explores;
        while (!(explores = sd_dice_explore(&now->dice, odds)) && here->shortcut != SD_NO_ID) {
            sd_pair *pair = &ranking.pairs[here->best];
            now->place = here->shortcut;
            sd_place *there = &places[now->place];
            double q = learn(now, pair, there->value, by, known);
            if (SD_UNLIKELY(islessgreater(q, pair->q)))
                sd_place_set_q(here, ranking, pair, q, &now->dice);
            else sd_place_pick(here, ranking, &now->dice);
            if (SD_UNLIKELY(--*left == 0)) return SD_OK;
            here = there;
        }
        SD_TRY(take_step(table, now, explores, by, known));
    } while (--*left > 0 && !now->has_ended);
    return SD_OK;
}

SD_INLINE sd_status play_episode(sd_tabular *learner, episode *now, shape known) {
    sd_training *training = learner->training;
    sd_run *run = training->run;
    for (uint64_t to_cap = training->environment.max_steps; to_cap > 0 && !now->has_ended;) {
        if (run->nodes >= run->node_limit) return sd_run_stop(run, SD_STOP_NODES);
        uint64_t burst = known.is_narrow ? STEPS_PER_TICK
                                         : SD_MIN(STEPS_PER_TICK,
                                                  1 + PAIRS_PER_TICK / (1 + learner->table.widest));
        uint64_t allowed = SD_MIN(SD_MIN(to_cap, burst), run->node_limit - run->nodes);
        uint64_t left = allowed;
        sd_status status = run_steps(learner, now, &left, known);
        uint64_t taken = allowed - left;
        to_cap -= taken;
        run->nodes += taken;
        training->steps += taken;
        SD_TRY(status);
        uint64_t work = known.is_narrow ? taken : taken * (1 + learner->table.widest / 16);
        SD_TRY(sd_tick(run, (int64_t)work));
    }
    return SD_OK;
}

/* The draws with which an episode opens. */
typedef struct opening {
    sd_random random;
    sd_dice dice;
    uint32_t start;
} opening;

SD_INLINE sd_status open_episode(sd_q_table *table, uint64_t seed, uint64_t stream, opening *next) {
    sd_random random = sd_random_seed(seed, stream);
    uint32_t start;
    SD_TRY(sd_q_table_start(table, &random, &start));
    sd_dice dice = sd_dice_from(&random);
    *next = (opening){random, dice, start};
    return SD_OK;
}

SD_INLINE sd_status play(sd_tabular *learner, shape known) {
    sd_training *training = learner->training;
    sd_q_table *table = &learner->table;
    const uint64_t seed = training->run->seed;
    uint64_t stream = training->earlier_episodes + training->episodes;
    const sd_rl_settings *settings = &training->settings;
    const bool is_steady = known.has_alpha && settings->alpha.from == settings->alpha.to &&
                           settings->epsilon.from == settings->epsilon.to;
    sd_tabular_set_rates(learner);
    /* Where it cannot add a place, each opening is drawn an episode ahead, so no step waits. */
    opening next;
    if (known.is_narrow) SD_TRY(open_episode(table, seed, stream++, &next));
    while (sd_training_goes_on(training)) {
        if (!known.is_narrow) SD_TRY(open_episode(table, seed, stream++, &next));
        opening own = next;
        if (known.is_narrow) SD_TRY(open_episode(table, seed, stream++, &next));
        sd_random random = own.random;
        episode now = {&random, own.dice, own.start, .weight = 1};
        const sd_place *start = &table->places.items[own.start];
        sd_word room;
        if (!is_steady) sd_tabular_set_rates(learner);
        if (start->count == 0) now.earned = start->value;
        else SD_TRY(play_episode(learner, &now, known));
        double optimum = 0;
        if (SD_UNLIKELY(table->environment->optimal))
            optimum = sd_environment_optimum(table->environment,
                                             sd_q_table_state(table, own.start, &room));
        SD_TRY(sd_training_record(training, now.earned, optimum));
    }
    return SD_OK;
}

/* Each shape is a function of its own, with its own registers. */
#define SHAPED(name, has_alpha, is_narrow)                                                         \
    __attribute__((noinline)) static sd_status name(sd_tabular *learner) {                         \
        return play(learner, (shape){has_alpha, is_narrow});                                       \
    }
SHAPED(play_any, learner->training->settings.alpha.is_given, false)
SHAPED(play_narrow, false, true)
SHAPED(play_narrow_with_alpha, true, true)

sd_status sd_q_learning_play(sd_tabular *learner) {
    if (learner->table.states || learner->table.widest > SD_NARROW_PLACE) return play_any(learner);
    return learner->training->settings.alpha.is_given ? play_narrow_with_alpha(learner)
                                                      : play_narrow(learner);
}
