/* mdp/expectimax.h: the value of one state, by depth-first search of the tree of actions and
 * outcomes below it (Michie 1966). It meets only the states within reach, so the world may be
 * endless. A state's outcomes are remembered, and its value for each number of steps left. The
 * depth grows by half at a time, so that there is always an answer. Once it has met every state,
 * only time limits the depth. */
#pragma once
#include "mdp/mdp.h"

#define SD_NO_HORIZON UINT64_MAX

typedef struct sd_lookahead {
    uint64_t depth; /* of the deepest search that ended; the rest is unset while it is 0 */
    double value;
    sd_action action;   /* SD_NO_ACTION if the state is terminal */
    double error_bound; /* INFINITY if none is known */
    bool is_settled;    /* the bound is the tolerance or less, or else all that rounding allows */
    sd_actions actions;
    SD_VEC(double) q; /* by action */
} sd_lookahead;

/* Without a horizon, it goes deeper until play has ended on every path, or until it has met every
 * state and the rewards beyond its depth are within the tolerance. At discount 1 those cannot be
 * bounded, and it stops when the value does. One that goes on growing is refused. Each state
 * searched counts as a node. */
sd_status sd_expectimax(sd_world *world, const sd_word *start, sd_mdp_goal goal, uint64_t horizon,
                        sd_lookahead *result);
