/* mdp/horizon.h: time-limited values, by backward induction. With no steps left every state is
 * worth 0; collecting a terminal state's worth takes a step. O(steps * entries). */
#pragma once
#include "mdp/mdp.h"

typedef struct sd_horizon {
    uint64_t steps;
    bool keeps_policies;
    /* Results. */
    uint64_t steps_done;
    double *later;             /* the values with one step fewer */
    SD_VEC(uint32_t) policies; /* for 1 step left, then for 2, and so on: a choice for each state */
} sd_horizon;

/* Like sd_mdp_solve, for any discount from 0. `goal.method` only says whether the watcher sees q.
 * After SD_STOPPED the answer is that of `steps_done`, and its bound allows for the other steps. */
sd_status sd_horizon_solve(sd_run *run, const sd_sparse *sparse, sd_mdp_goal goal,
                           sd_horizon *horizon, sd_mdp_answer *answer);

/* 1 + discount + discount^2 + ..., to `steps` terms, or a little more. */
double sd_discounted_steps(double discount, double steps);
