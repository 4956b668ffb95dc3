/* mdp/mdp.h: lists the states of any world with chance, and solves the MDP with a proved bound.
 *
 *     sd_mdp mdp;
 *     sd_mdp_answer answer;
 *     SD_TRY(sd_mdp_compile(world, start, 1, &mdp));
 *     SD_TRY(sd_mdp_solve(run, &mdp.sparse, (sd_mdp_goal){0.99, 1e-6}, &answer));
 *     double best = answer.values[sd_mdp_find(&mdp, start)];
 */
#pragma once
#include "model/sparse.h"

typedef struct sd_mdp {
    sd_world *world;
    sd_sparse sparse;
    sd_state_table listed; /* empty where a state's one word is its index */
} sd_mdp;

/* Lists every state of a table or a gridworld. Of any other world, lists those that can be reached
 * from `count` states that lie end to end in `starts`. Allocates from the world's run. */
sd_status sd_mdp_compile(sd_world *world, const sd_word *starts, size_t count, sd_mdp *mdp);

/* A state's index, or SD_NO_ID if it was not reached. */
static inline uint32_t sd_mdp_find(const sd_mdp *mdp, const sd_word *state) {
    return mdp->listed.count ? sd_state_table_find(&mdp->listed, state) : (uint32_t)*state;
}

/* The state with this index. `room` is one word, which the result may point to. */
static inline const sd_word *sd_mdp_state(const sd_mdp *mdp, uint32_t index, sd_word *room) {
    *room = index;
    return mdp->listed.count ? sd_state_table_get(&mdp->listed, index) : room;
}

/* What a state without actions is worth. */
static inline double sd_terminal_value(sd_world *world, const sd_word *state) {
    return world->ops->terminal_value ? world->ops->terminal_value(world, state) : 0;
}

typedef struct sd_mdp_goal {
    double discount;  /* 0 to 1 */
    double tolerance; /* the error bound to reach, rounding allowing */
} sd_mdp_goal;

typedef struct sd_mdp_answer {
    double *values;     /* by state; NULL if the run stopped before there were any */
    uint32_t *policy;   /* by state: a choice */
    double error_bound; /* on the distance of any value from the truth; INFINITY if none is known */
    uint32_t culprit;   /* after SD_INVALID: a state whose value is unbounded or undefined */
    uint64_t sweeps;    /* backups of a state, divided by the number of states */
    const char *method; /* what did most of the work */
} sd_mdp_answer;

/* The optimal values, and a policy that earns them, in memory from `run`. After SD_STOPPED the
 * answer is the best so far. SD_INVALID means that the values are not finite. */
sd_status sd_mdp_solve(sd_run *run, const sd_sparse *sparse, sd_mdp_goal goal,
                       sd_mdp_answer *answer);

/* The same for the values of following `policy`, a choice for each state. */
sd_status sd_mdp_evaluate(sd_run *run, const sd_sparse *sparse, const uint32_t *policy,
                          sd_mdp_goal goal, sd_mdp_answer *answer);

/* The reward of `choice`, plus the discounted mean of `values` over the states that it enters. */
SD_INLINE double sd_mdp_q(const sd_sparse *sparse, uint32_t choice, double discount,
                          const double *values) {
    double mean = 0;
    for (uint32_t i = sparse->first_entry[choice]; i < sparse->first_entry[choice + 1]; i++)
        mean += sparse->probability[i] * values[sparse->target[i]];
    return sparse->reward[choice] + discount * mean;
}
