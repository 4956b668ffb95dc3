/* mdp/improver.h: a policy, its rows and its values: what both forms of policy iteration work on.
 */
#pragma once
#include "mdp/methods.h"
#include "mdp/settling.h"
#include "mdp/sweep.h"

/* The way to evaluate a policy by iteration. Each is given up for the next once it proves slow. */
typedef enum sd_pace {
    SD_PACE_ALL_AT_ONCE, /* sweeps from the last one's values: for good mixing, and threads */
    SD_PACE_IN_PLACE,    /* for a drift one way, or a low discount */
    SD_PACE_BY_KRYLOV,
    SD_PACE_GIVEN_UP,
} sd_pace;

/* Set the first four, and zero the rest. */
typedef struct sd_improver {
    sd_run *run;
    const sd_bellman *problem;
    sd_estimate *estimate;
    double *values; /* the latest: the estimate's array takes turns with `sweep.next` */
    double *swept;  /* the values at the latest sd_improve */
    sd_sweep sweep; /* holds the policy */
    sd_sparse_builder chain;
    sd_change change; /* of the latest improvement */
    sd_pace pace;
    /* Of sweeps in place. */
    sd_flow flow;
    sd_change settled; /* by the latest */
    double leak;       /* the chance, each step, that play seems to be absorbed */
} sd_improver;

/* Starts with the policy that takes the best rewards. */
sd_status sd_improver_open(sd_improver *self);
/* Makes the chain the policy's, as the functions below need. */
sd_status sd_improver_copy_rows(sd_improver *self);
/* Switches each state that has a really better choice. Leaves the backed-up values in `sweep.next`.
 */
sd_status sd_improve(sd_improver *self);
/* Sweeps the values in place, against the flow. Where moves leap and play never ends, such sweeps
 * are slowest to find the rise that all states share, so this then adds an estimate of it. */
sd_status sd_improver_settle(sd_improver *self, sd_settling sweep, sd_change *change);
/* At one of the first two paces, sweeps the chain until the residual has fallen by the factor
 * `goal`, or to `target`; or else moves on to the next pace. `*change` is the last sweep's. */
sd_status sd_improver_sweep(sd_improver *self, double goal, double target, sd_change *change);

/* Evaluates each policy only in part (Puterman and Shin 1978). Gives up, within a few sweeps, on a
 * model that none of the paces suits. */
sd_status sd_modified_policy_iterate(sd_improver *self);
