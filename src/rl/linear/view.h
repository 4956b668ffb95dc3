/* rl/linear/view.h: a state, and the actions open there, as features. One thread's scratch. */
#pragma once
#include "rl/environment.h"
#include "rl/experience.h"
#include "rl/exploration.h"
#include "rl/linear/features.h"

typedef struct sd_view {
    const sd_features *features;
    sd_term *terms;          /* of the state */
    SD_VEC(sd_move) options; /* a name is a row */
    SD_VEC(sd_term) shared;  /* option by option */
    sd_steps outcomes;
} sd_view;

sd_status sd_view_open(sd_run *run, sd_view *view, const sd_features *features);
/* Reads the features of `state`, and those of the options that are in the view. */
sd_status sd_view_read(sd_view *view, sd_world *world, const sd_word *state);
/* The same for a walker's state, with its legal actions as the options. For `names`, see
 * sd_walker_name. */
sd_status sd_view_walker(sd_view *view, sd_walker *walker, sd_labels *names);

/* The option with the greatest Q-value by `weights`, which has `rows` rows; an option beyond them
 * has zeros for its own. See sd_leader_offer for `random`. */
sd_leader sd_view_best(const sd_view *view, const double *weights, size_t rows, sd_random *random);

/* Fills active + shared_size terms, indexed among all the weights, of one option. */
void sd_view_spread(const sd_view *view, uint32_t option, sd_term *terms);
