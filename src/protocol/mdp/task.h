/* protocol/mdp/task.h: one call of the `mdp` kind, from its request to its result. */
#pragma once
#include "mdp/expectimax.h"
#include "mdp/horizon.h"
#include "protocol/mdp/policy.h"

typedef enum sd_mdp_job {
    SD_MDP_JOB_SOLVE,
    SD_MDP_JOB_EVALUATE,
    SD_MDP_JOB_SEARCH,
} sd_mdp_job;

/* What an algorithm's `engine` points to. */
typedef struct sd_mdp_engine {
    sd_mdp_job job;
    sd_mdp_method method;
} sd_mdp_engine;

typedef struct sd_mdp_task {
    /* From the request. */
    sd_mdp_engine engine;
    sd_mdp_goal goal;
    sd_world *world;
    sd_word *start; /* NULL if there is none */
    bool has_horizon, has_policy, has_values;
    sd_horizon horizon;
    sd_policy policy;
    const sd_formula *values_formula;
    /* Listed `values`: by id in `valued` or, if that is unused, by state with NAN for the gaps. */
    sd_state_table valued;
    SD_VEC(double) values;

    /* From solving: `lookahead` if its depth is above 0, and otherwise the rest. */
    sd_lookahead lookahead;
    sd_mdp mdp;
    sd_mdp_answer answer;
    double *q;
} sd_mdp_task;

sd_status sd_mdp_task_prepare(sd_call *call);
sd_status sd_mdp_task_solve(sd_call *call);
void sd_mdp_task_write_stats(sd_call *call, sd_writer *out);
void sd_mdp_task_write(sd_call *call);
/* The watcher that writes the trace and the progress; its context is the task. */
void sd_mdp_task_watch(void *context, sd_run *run, const sd_mdp_step *reached);
