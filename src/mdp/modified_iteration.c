#include "mdp/improver.h"
#include "mdp/linear.h"

/* Whether the pace carries news quickly. Any will do where moves leap, and sweeps in place also
 * where they go mostly one way. Otherwise, as in a maze, the states had better be put in order
 * first. */
static bool suits(const sd_sparse *sparse, sd_pace next) {
    sd_flow flow = sd_flow_of(sparse);
    return sd_flow_leaps(flow) || (next == SD_PACE_IN_PLACE && fabs(flow.onward) > 0.25);
}

static sd_status evaluate_partly(sd_improver *self) {
    enum { MOST_SWEEPS = 256 };
    sd_change change = self->change;
    /* The fewer states have just switched, the more the policy is worth evaluating well. */
    double switched = (double)self->change.switches / self->problem->sparse.states;
    double goal = switched < 2e-4 ? 0 : SD_MIN(2 * switched, 0.2);
    while (self->pace < SD_PACE_BY_KRYLOV) {
        sd_pace tried = self->pace;
        SD_TRY(sd_improver_sweep(self, goal, self->estimate->target, &change));
        if (self->pace == tried) return SD_OK;
        if (!suits(&self->problem->sparse, self->pace)) self->pace = SD_PACE_GIVEN_UP;
    }
    if (self->pace == SD_PACE_GIVEN_UP) return SD_OK;
    bool is_solved;
    self->estimate->method = "krylov_policy_iteration";
    SD_TRY(sd_krylov_solve(self->run, &self->chain.sparse, self->problem->discount,
                           SD_MAX(goal * change.high, self->estimate->target / 4), MOST_SWEEPS,
                           self->values, &is_solved));
    if (!is_solved) self->pace = SD_PACE_GIVEN_UP;
    return SD_OK;
}

/* In place, a switch can call for the next within the same sweep. */
static sd_status improve_at_pace(sd_improver *self) {
    if (self->pace != SD_PACE_ALL_AT_ONCE) {
        sd_settling sweep = {self->problem, .policy = self->sweep.policy,
                             self->estimate->target / 4};
        return sd_improver_settle(self, sweep, &self->change);
    }
    SD_TRY(sd_improve(self));
    sd_sweep_accept(&self->sweep, &self->values);
    return SD_OK;
}

sd_status sd_modified_policy_iterate(sd_improver *self) {
    enum { MOST_ROUNDS = 32 };
    const sd_bellman *problem = self->problem;
    sd_estimate *estimate = self->estimate;
    sd_finish finish = {estimate->target, .patience = 2};
    estimate->method = "modified_policy_iteration";
    self->change.switches = problem->sparse.states;
    if (estimate->is_cold) SD_TRY(evaluate_partly(self));
    for (unsigned round = 0; self->pace != SD_PACE_GIVEN_UP && round < MOST_ROUNDS; round++) {
        SD_TRY(improve_at_pace(self));
        sd_watch(self->run, problem, (sd_mdp_step){self->values, self->sweep.policy}, self->change);
        estimate->is_settled = sd_is_finished(&finish, problem, self->change);
        if (estimate->is_settled) break;
        if (self->change.switches > 0) SD_TRY(sd_improver_copy_rows(self));
        SD_TRY(evaluate_partly(self));
    }
    return SD_OK;
}
