/* rl/experience.h: logged episodes, and the actions that they show in each state.
 * Add states, pairs and steps in any order, then close it once. */
#pragma once
#include "model/world.h"

/* An action by its name (environment.h), and by the model's number for it, if there is a model. */
typedef struct sd_move {
    uint32_t name;
    sd_action action;
} sd_move;

typedef struct sd_logged {
    double reward;
    uint32_t state, next;
    uint32_t pair; /* once closed, an index in `shown` */
    bool done;
    bool strays; /* it is not the action of the policy that is being evaluated */
} sd_logged;

typedef struct sd_experience {
    sd_state_table states; /* set `words`, and zero the rest */
    SD_VEC(sd_logged) steps;
    SD_VEC(size_t) episode_ends; /* in `steps` */
    sd_state_table pairs;        /* until closed: the state above the name */
    SD_VEC(sd_move) shown;
    uint32_t *first_shown; /* once closed, state s shows those up to first_shown[s + 1] */
} sd_experience;

/* Notes that `state` has an action. The pair is new if `*pair` is `shown.count` before the call. */
sd_status sd_experience_show(sd_run *run, sd_experience *experience, uint32_t state, uint32_t name,
                             uint32_t *pair);
/* Groups the pairs by state, each state's in order of arrival. */
sd_status sd_experience_close(sd_run *run, sd_experience *experience);

/* Whether the step after `step` goes on from it, in an episode that stops at `end`. */
static inline bool sd_logged_goes_on(const sd_logged *step, const sd_logged *end) {
    return !step->done && step + 1 < end && step[1].state == step->next && !step[1].strays;
}
