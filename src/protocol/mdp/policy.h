/* protocol/mdp/policy.h: a request's `policy`, which gives an action's label for each state. */
#pragma once
#include "protocol/states.h"

/* The type of the field: a per-state map to labels, or an array parallel to `states`. */
extern const sd_type sd_policy_type;
/* The type of a request's `states`, which a kind that takes parallel arrays must declare. */
extern const sd_type sd_states_type;

/* Never changes once read, and serves every world of its model. */
typedef struct sd_policy {
    const sd_formula *formula; /* NULL if it is listed */
    sd_state_table states;
    SD_VEC(uint32_t) label_of; /* by index in `states`: an index in `labels` */
    sd_labels labels;
} sd_policy;

/* Reads `policy`, which the request must have. A state given two different actions is refused. */
sd_status sd_policy_read(sd_call *call, sd_world *world, sd_policy *policy);

/* Points `*index` at the policy's pick among the `count` legal actions of `state`. Where there is
 * just one, a listed policy may leave the state out and a formula is not consulted. Otherwise a
 * missing state or an illegal action is a fault that names the state. */
sd_status sd_policy_choose(const sd_policy *policy, sd_world *world, const sd_word *state,
                           const sd_action *legal, size_t count, uint32_t *index);
