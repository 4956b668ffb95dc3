/* mdp/methods.h: ways to bring values near the solution of a Bellman equation that has only one.
 * None of them proves anything: solve.c checks what they reach. Each improves `values` in place,
 * leaves them usable when the run stops, and frees its scratch memory. */
#pragma once
#include "mdp/bellman.h"

typedef struct sd_estimate {
    double *values;
    double target;      /* the residual to reach (sd_residual); 0 asks for the rounding floor */
    bool is_cold;       /* the values are zeros, and no better than any others */
    bool is_settled;    /* set once the target is reached, or proves out of reach */
    const char *method; /* the latest to work on it */
} sd_estimate;

/* Backs up every state from the old values, again and again (Bellman 1957); `keeps_q` also keeps
 * the value of each choice. The residual shrinks by the discount or faster. With `most_idle` above
 * 0, gives up after that many sweeps without progress. */
sd_status sd_value_iterate(sd_run *run, const sd_bellman *problem, bool keeps_q, uint32_t most_idle,
                           sd_estimate *estimate);

typedef struct sd_policy_plan {
    /* The first policy, in which SD_NO_ID is any choice; NULL for one greedy for the values. */
    const uint32_t *policy;
    uint64_t most_rounds;
    bool is_rough; /* early policies may be evaluated only roughly */
    /* Once a policy is costly to solve for by elimination, go on by modified policy iteration. */
    bool is_frugal;
} sd_policy_plan;

/* Policy iteration (Howard 1960): solves for a policy's values, and switches each state that has a
 * really better choice, until none has. A policy that never ends is mended first. */
sd_status sd_policy_iterate(sd_run *run, const sd_bellman *problem, sd_policy_plan plan,
                            sd_estimate *estimate);

/* Sweeps in place, in the states' order, behind a front that moves on as the values settle; blocks
 * of states whose successors have not changed are skipped. For states in order of distance from the
 * rewards, values that start low, and a discount of 1 (packing.h). Gives up after the work of
 * `most_sweeps`. */
sd_status sd_wavefront(sd_run *run, const sd_bellman *problem, double most_sweeps,
                       sd_estimate *estimate);

/* Tries elimination and modified policy iteration on the whole model. If neither suits it, solves
 * the strongly connected components in order, each by the method that suits that. */
sd_status sd_solve_by_structure(sd_run *run, const sd_bellman *problem, sd_estimate *estimate);
