/* rl/linear/situation.h: a state, and the actions open there, as features. One thread's scratch. */
#pragma once
#include "rl/environment.h"
#include "rl/experience.h"
#include "rl/exploration.h"
#include "rl/linear/features.h"

typedef struct sd_situation {
    const sd_features *features;
    sd_component *terms;         /* of the state */
    SD_VEC(sd_move) options;     /* a name is a row */
    SD_VEC(sd_component) shared; /* option by option */
    sd_steps outcomes;
    /* In a world of few states, each has terms of its own, which are worked out once. */
    sd_component *kept;
    bool *is_kept;
} sd_situation;

sd_status sd_situation_open(sd_world *world, sd_situation *situation, const sd_features *features);

/* Reads the features of `state`. */
SD_INLINE sd_status sd_situation_enter(sd_situation *situation, sd_world *world,
                                       const sd_word *state) {
    const sd_features *features = situation->features;
    if (!situation->kept) return sd_features_read(features, world, state, situation->terms);
    situation->terms = situation->kept + *state * features->active;
    if (situation->is_kept[*state]) return sd_tick(world->run, features->active);
    SD_TRY(sd_features_read(features, world, state, situation->terms));
    situation->is_kept[*state] = true;
    return SD_OK;
}

/* Reads the shared features of the options that are in the situation. */
sd_status sd_situation_expect(sd_situation *situation, sd_world *world, const sd_word *state);

/* Does both. */
SD_INLINE sd_status sd_situation_read(sd_situation *situation, sd_world *world,
                                      const sd_word *state) {
    const sd_features *features = situation->features;
    SD_TRY(sd_situation_enter(situation, world, state));
    SD_TRY(sd_tick(world->run, (int64_t)(situation->options.count * (1 + features->active / 8))));
    return features->shared_size ? sd_situation_expect(situation, world, state) : SD_OK;
}

/* The same for an actor's state, with its legal actions as the options. For `names`, see
 * sd_actor_name. */
SD_INLINE sd_status sd_situation_actor(sd_situation *situation, sd_actor *actor, sd_labels *names) {
    SD_TRY(SD_RESERVE(actor->world->run, situation->options, actor->legal.count));
    situation->options.count = actor->legal.count;
    for (size_t i = 0; i < actor->legal.count; i++) {
        sd_move *option = &situation->options.items[i];
        option->action = actor->legal.items[i];
        SD_TRY(sd_actor_name(actor, option->action, names, &option->name));
    }
    return sd_situation_read(situation, actor->world, actor->state);
}

/* The option with the greatest Q-value by `weights`, which has `rows` rows; an option beyond them
 * has zeros for its own. See sd_leader_offer for `random`. */
sd_leader sd_situation_best(const sd_situation *situation, const double *weights, size_t rows,
                            sd_random *random);

/* Fills active + shared_size terms, indexed among all the weights, of one option. */
void sd_situation_spread(const sd_situation *situation, uint32_t option, sd_component *terms);
