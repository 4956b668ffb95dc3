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

/* Whether every state is listed, so that its one word is its index. */
bool sd_mdp_lists_all(const sd_world *world);

/* A state's index, or SD_NO_ID if it was not reached. */
static inline uint32_t sd_mdp_find(const sd_mdp *mdp, const sd_word *state) {
    return mdp->listed.count ? sd_state_table_find(&mdp->listed, state) : (uint32_t)*state;
}

/* The state with this index. `room` is one word, which the result may point to. */
static inline const sd_word *sd_mdp_state(const sd_mdp *mdp, uint32_t index, sd_word *room) {
    *room = index;
    return mdp->listed.count ? sd_state_table_get(&mdp->listed, index) : room;
}

/* Adds the state at index `culprit`, unless that is SD_NO_ID, to a fault. Returns SD_INVALID. */
sd_status sd_mdp_blame(const sd_mdp *mdp, uint32_t culprit);

/* What a state without actions is worth. */
static inline double sd_terminal_value(sd_world *world, const sd_word *state) {
    return world->ops->terminal_value ? world->ops->terminal_value(world, state) : 0;
}

typedef enum sd_mdp_method {
    SD_MDP_AUTO,
    SD_MDP_VALUE_ITERATION,
    SD_MDP_Q_VALUE_ITERATION,
    SD_MDP_POLICY_ITERATION,
    SD_MDP_EXTRACTION, /* keeps `values` as they are */
} sd_mdp_method;

/* What an iteration has reached, by state or (`q`) by choice. */
typedef struct sd_mdp_step {
    const double *values;
    const uint32_t *policy; /* may be NULL */
    const double *q;        /* may be NULL */
    double residual;        /* how far a backup moves a value */
    double error_bound;     /* INFINITY if none is known */
} sd_mdp_step;

typedef struct sd_mdp_watcher {
    void (*call)(void *context, sd_run *run, const sd_mdp_step *step);
    void *context;
} sd_mdp_watcher;

typedef struct sd_mdp_goal {
    double discount;  /* 0 to 1; more only with a horizon */
    double tolerance; /* the error bound to reach, rounding allowing */
    /* The rest may be left zero. */
    sd_mdp_method method;
    const double *values;   /* to start from */
    const uint32_t *policy; /* for policy iteration to start from */
    sd_mdp_watcher watcher; /* told of each iteration over the whole model */
} sd_mdp_goal;

typedef struct sd_mdp_answer {
    double *values;     /* by state; NULL if the run stopped before there were any */
    uint32_t *policy;   /* by state: a choice */
    double error_bound; /* on the distance of any value from the truth; INFINITY if none is known */
    bool is_settled;    /* the bound is the tolerance or less, or else all that rounding allows */
    uint32_t culprit;   /* after SD_INVALID: a state whose value is not finite; or SD_NO_ID */
    uint64_t backups;   /* of one state each */
    const char *method; /* what finished the work, for SD_MDP_AUTO */
} sd_mdp_answer;

/* The optimal values, and a policy that earns them, in memory from `run`. After SD_STOPPED the
 * answer is the best so far. SD_INVALID means that some value is not finite. Each backup of a state
 * counts as a node.
 *
 * At discount 1 a value is the best total reward of the policies under which play ends, or comes to
 * rest in a loop of choices that each pay nothing. */
sd_status sd_mdp_solve(sd_run *run, const sd_sparse *sparse, sd_mdp_goal goal,
                       sd_mdp_answer *answer);

/* The same for the values of following `policy`, a choice for each state. */
sd_status sd_mdp_evaluate(sd_run *run, const sd_sparse *sparse, const uint32_t *policy,
                          sd_mdp_goal goal, sd_mdp_answer *answer);

/* Two numbers side by side, as any processor's vector unit takes them. */
typedef double sd_twin __attribute__((vector_size(16), aligned(8), may_alias));

/* The entries `i` and `i + 1`: each one's probability times its target's value. */
SD_INLINE sd_twin sd_mdp_terms(const sd_sparse *sparse, size_t i, const double *values) {
    return *(const sd_twin *)(sparse->probability + i) *
           (sd_twin){values[sparse->target[i]], values[sparse->target[i + 1]]};
}

/* The mean of `values` over the states that `choice` enters. Every caller adds in this one order,
 * so equal rows give equal sums. */
SD_INLINE double sd_mdp_expect(const sd_sparse *sparse, uint32_t choice, const double *values) {
    const double *probability = sparse->probability;
    const uint32_t *target = sparse->target;
    size_t i = sparse->first_entry[choice], end = sparse->first_entry[choice + 1];
    double sum = 0;
    if (end - i >= 8) {
        sd_twin front = {0}, back = {0};
        if (sparse->is_ascending && target[end - 1] - target[i] == end - 1 - i)
            for (const double *run = values + target[i]; i + 4 <= end; i += 4, run += 4) {
                front += *(const sd_twin *)(probability + i) * *(const sd_twin *)run;
                back += *(const sd_twin *)(probability + i + 2) * *(const sd_twin *)(run + 2);
            }
        for (; i + 4 <= end; i += 4) {
            front += sd_mdp_terms(sparse, i, values);
            back += sd_mdp_terms(sparse, i + 2, values);
        }
        sum = (front[0] + back[0]) + (front[1] + back[1]);
    }
    for (; i < end; i++) sum += probability[i] * values[target[i]];
    return sum;
}

/* The value of taking `choice`, and being paid `values` after it. */
SD_INLINE double sd_mdp_q(const sd_sparse *sparse, uint32_t choice, double discount,
                          const double *values) {
    return sparse->reward[choice] + discount * sd_mdp_expect(sparse, choice, values);
}
