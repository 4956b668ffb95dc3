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
} sd_situation;

sd_status sd_situation_open(sd_run *run, sd_situation *situation, const sd_features *features);
/* Reads the features of `state`, and those of the options that are in the situation. */
sd_status sd_situation_read(sd_situation *situation, sd_world *world, const sd_word *state);
/* The same for an actor's state, with its legal actions as the options. For `names`, see
 * sd_actor_name. */
sd_status sd_situation_actor(sd_situation *situation, sd_actor *actor, sd_labels *names);

/* The option with the greatest Q-value by `weights`, which has `rows` rows; an option beyond them
 * has zeros for its own. See sd_leader_offer for `random`. */
sd_leader sd_situation_best(const sd_situation *situation, const double *weights, size_t rows,
                            sd_random *random);

/* Fills active + shared_size terms, indexed among all the weights, of one option. */
void sd_situation_spread(const sd_situation *situation, uint32_t option, sd_component *terms);
