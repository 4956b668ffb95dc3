#include "mdp/horizon.h"

#include "mdp/chain.h"
#include "mdp/sweep.h"

#include <string.h>

double sd_discounted_steps(double discount, double steps) {
    if (discount == 1 || steps == 0) return steps;
    return (1 + 1e-12) * expm1(steps * log(discount)) / (discount - 1);
}

typedef struct planner {
    sd_run *run;
    sd_bellman problem;
    sd_horizon *horizon;
    sd_mdp_answer *answer;
    sd_sweep sweep; /* into spare arrays, so that one cut short spoils nothing */
    sd_change change;
    sd_sparse_builder chain; /* for the sweep's ceilings */
    double error;            /* that rounding has put into the values */
} planner;

/* After the first step, where rows are long, sweeps only work out the choices that may beat the
 * last step's. */
static sd_status update_ceilings(planner *self) {
    enum { LEAST_MEAN_LENGTH = 6 };
    const sd_sparse *sparse = &self->problem.sparse;
    sd_ceilings *ceilings = &self->sweep.ceilings;
    double kept = self->horizon->keeps_policies ? (double)self->horizon->steps * sparse->states : 0;
    double needed = 16.0 * sparse->entries + kept * sizeof(uint32_t);
    bool is_first = self->horizon->steps_done == 1;
    if (is_first && sparse->entries / LEAST_MEAN_LENGTH >= sparse->choices &&
        sparse->choices / 2 >= sparse->states && !sparse->sharing && !self->sweep.q &&
        (double)sd_memory_left(self->run) > 2 * needed) {
        SD_TRY(SD_ALLOC(self->run, ceilings->of, sparse->choices));
        memcpy(ceilings->of, sparse->reward, sparse->choices * sizeof *sparse->reward);
        self->chain.run = self->run;
        ceilings->chain = &self->chain.sparse;
    }
    if (!ceilings->of) return SD_OK;
    sd_ceilings_raise(ceilings, &self->problem, self->change);
    if (!is_first && self->change.switches == 0) return SD_OK;
    return sd_chain_select(&self->chain, &self->problem, self->answer->policy);
}

static sd_status add_step(planner *self) {
    sd_horizon *horizon = self->horizon;
    sd_mdp_answer *answer = self->answer;
    size_t states = self->problem.sparse.states;
    if (horizon->keeps_policies)
        SD_TRY(SD_RESERVE(self->run, horizon->policies, horizon->policies.count + states));
    SD_TRY(update_ceilings(self));
    self->sweep.values = answer->values;
    SD_TRY(sd_sweep_run(self->run, &self->sweep, &self->change));

    double *spare = horizon->later;
    horizon->later = answer->values;
    answer->values = self->sweep.next;
    self->sweep.next = spare;
    uint32_t *older = answer->policy;
    answer->policy = self->sweep.policy;
    self->sweep.policy = older;
    if (horizon->keeps_policies) {
        memcpy(horizon->policies.items + horizon->policies.count, answer->policy,
               states * sizeof *answer->policy);
        horizon->policies.count += states;
    }
    horizon->steps_done++;
    answer->backups += states;

    double discount = self->problem.discount;
    double rounding = sd_rounding(&self->problem, self->change.magnitude) * SD_MAX(discount, 1);
    self->error = discount * self->error + rounding;
    self->sweep.margin = 2 * (self->error + rounding);
    return SD_OK;
}

/* Each further step moves a value by at most the discount times what the step before did. */
static double error_bound(const planner *self) {
    double discount = self->problem.discount;
    double left = (double)(self->horizon->steps - self->horizon->steps_done);
    if (left == 0) return self->error;
    if (self->horizon->steps_done == 0) return INFINITY;
    double moved = SD_MAX(self->change.high, -self->change.low) + 2 * self->error;
    double bound = self->error + moved * discount * sd_discounted_steps(discount, left);
    return isnan(bound) ? INFINITY : bound;
}

/* Once a step moves no value, no later one does. */
static bool may_skip_the_rest(const planner *self, double tolerance) {
    return self->change.high == 0 && self->change.low == 0 && !self->horizon->keeps_policies &&
           !self->run->trace && error_bound(self) <= tolerance;
}

static sd_status add_steps(planner *self, sd_mdp_goal goal) {
    sd_horizon *horizon = self->horizon;
    sd_mdp_answer *answer = self->answer;
    while (horizon->steps_done < horizon->steps) {
        SD_TRY(add_step(self));
        if (self->change.magnitude > DBL_MAX / 4)
            SD_TRY(sd_refuse_overflow(self->run, answer->values, self->problem.sparse.states,
                                      &answer->culprit));
        if (may_skip_the_rest(self, goal.tolerance)) break;
        if (!goal.watcher.call || !(self->run->trace || self->run->progress)) continue;
        sd_mdp_step step = {answer->values, answer->policy, self->sweep.q,
                            SD_MAX(self->change.high, -self->change.low), error_bound(self)};
        goal.watcher.call(goal.watcher.context, self->run, &step);
    }
    return SD_OK;
}

/* The rounding of the values with one step left. */
static double first_margin(const sd_bellman *problem) {
    const sd_sparse *sparse = &problem->sparse;
    double magnitude = 0;
    for (uint32_t state = 0; state < sparse->states; state++) {
        double best = -INFINITY;
        for (uint32_t c = sparse->first_choice[state]; c < sparse->first_choice[state + 1]; c++)
            best = SD_MAX(best, sparse->reward[c]);
        magnitude = SD_MAX(magnitude, fabs(best));
    }
    return sd_rounding(problem, magnitude);
}

sd_status sd_horizon_solve(sd_run *run, const sd_sparse *sparse, sd_mdp_goal goal,
                           sd_horizon *horizon, sd_mdp_answer *answer) {
    planner self = {run, sd_bellman_of(sparse, goal.discount), horizon, answer};
    *answer = (sd_mdp_answer){.error_bound = INFINITY, .culprit = SD_NO_ID};
    self.sweep =
        (sd_sweep){&self.problem, .pick = SD_PICK_FIRST, .margin = first_margin(&self.problem)};
    if (goal.method == SD_MDP_Q_VALUE_ITERATION)
        SD_TRY(SD_ALLOC(run, self.sweep.q, sparse->choices));
    SD_TRY(SD_ALLOC(run, self.sweep.next, sparse->states));
    SD_TRY(SD_ALLOC(run, self.sweep.policy, sparse->states));
    SD_TRY(SD_ALLOC(run, horizon->later, sparse->states));
    SD_TRY(SD_ALLOC(run, answer->policy, sparse->states));
    SD_TRY(SD_ALLOC(run, answer->values, sparse->states));
    memcpy(answer->policy, sparse->first_choice, sparse->states * sizeof *answer->policy);

    sd_status status = sd_bellman_hire(run, &self.problem);
    if (status == SD_OK) status = add_steps(&self, goal);
    answer->error_bound = error_bound(&self);
    answer->is_settled = status == SD_OK;
    return status;
}
