#include "mdp/ending.h"
#include "mdp/improver.h"
#include "mdp/linear.h"

#include <string.h>

/* Where play mixes well and never ends, sweeps soon find the values, but for a shared rise. */
static sd_status evaluate_by_sweeps(sd_improver *self, double target, bool *is_solved) {
    const sd_bellman *problem = self->problem;
    sd_change change;
    *is_solved = false;
    if (problem->may_end || problem->may_loop || self->pace != SD_PACE_ALL_AT_ONCE) return SD_OK;
    SD_TRY(sd_improver_sweep(self, 0, target, &change));
    double rise = (change.low + change.high) / 2 * problem->discount / (1 - problem->discount);
    *is_solved = self->pace == SD_PACE_ALL_AT_ONCE && isfinite(rise);
    for (uint32_t state = 0; *is_solved && state < problem->sparse.states; state++)
        self->values[state] += rise;
    return SD_OK;
}

/* Multiplications in elimination that take as long as one entry in a sweep. */
enum { STEPS_PER_ENTRY = 6 };

static double sweep_cost(const sd_sparse *sparse) {
    return STEPS_PER_ENTRY * ((double)sparse->entries + 4.0 * sparse->choices);
}

typedef enum evaluation { DECLINED, ITERATED, EXACT } evaluation;

/* Iterates for as long as elimination would take, and then eliminates. */
static sd_status evaluate(sd_improver *self, bool is_frugal, double target, evaluation *how) {
    enum { CHEAP_SWEEPS = 16, ALWAYS_CHEAP = 1 << 20 };
    const sd_sparse *chain = &self->chain.sparse;
    sd_run *run = self->run;
    double discount = self->problem->discount;
    double cheap = ALWAYS_CHEAP +
                   SD_MAX(CHEAP_SWEEPS * sweep_cost(chain), 2 * sweep_cost(&self->problem->sparse));
    /* No elimination stores more than states * sqrt(cost / states) weights of 8 bytes. */
    double room = (double)sd_memory_left(run) / 64, affordable = room * room / chain->states;
    double cost = sd_elimination_cost(chain, is_frugal ? cheap : SD_MAX(cheap, affordable));
    *how = DECLINED;
    if (cost > cheap) {
        if (is_frugal) return SD_OK;
        bool is_solved;
        *how = ITERATED;
        SD_TRY(evaluate_by_sweeps(self, target, &is_solved));
        if (!is_solved)
            SD_TRY(sd_krylov_solve(run, chain, discount, target, cost / sweep_cost(chain),
                                   self->values, &is_solved));
        if (is_solved) return SD_OK;
    }
    *how = EXACT;
    return sd_eliminate(run, chain, discount, self->values);
}

static bool is_chain_current(const sd_improver *self) {
    const sd_sparse *chain = &self->chain.sparse;
    return memcmp(chain->action, self->sweep.policy, chain->states * sizeof *chain->action) == 0;
}

static sd_status policy_iterate(sd_improver *self, sd_policy_plan plan) {
    const sd_bellman *problem = self->problem;
    sd_estimate *estimate = self->estimate;
    double roughness = 0;
    if (plan.policy) {
        memcpy(self->sweep.policy, plan.policy, problem->sparse.states * sizeof *plan.policy);
    } else if (!estimate->is_cold) {
        SD_TRY(sd_improver_copy_rows(self));
        SD_TRY(sd_improve(self));
        if (plan.is_rough) roughness = sd_residual(problem, self->change) / 16;
    }
    sd_finish finish = {estimate->target, .patience = 8};
    evaluation how = DECLINED;
    for (uint64_t round = 0; !estimate->is_settled && round < plan.most_rounds; round++) {
        if (problem->may_loop)
            SD_TRY(sd_policy_mend(self->run, &problem->sparse, (sd_ending){0}, self->sweep.policy));
        /* Where a loop gains, as it may in a proof, mending undoes every improvement. */
        estimate->is_settled = how == EXACT && is_chain_current(self);
        if (estimate->is_settled) break;
        SD_TRY(sd_improver_copy_rows(self));
        SD_TRY(evaluate(self, plan.is_frugal, SD_MAX(roughness, estimate->target / 4), &how));
        if (how == DECLINED) break;
        SD_TRY(sd_improve(self));
        sd_watch(self->run, problem, (sd_mdp_step){self->values, self->chain.sparse.action},
                 self->change);
        bool is_stable = self->change.switches == 0;
        bool is_accurate = how == EXACT || roughness <= estimate->target / 4;
        estimate->is_settled =
            sd_is_finished(&finish, problem, self->change) || (is_stable && is_accurate);
        estimate->method = how == EXACT ? "policy_iteration" : "krylov_policy_iteration";
        roughness = is_stable ? 0 : SD_MIN(roughness / 2, sd_residual(problem, self->change) / 16);
        sd_sweep_accept(&self->sweep, &self->values);
    }
    if (!plan.is_frugal || estimate->is_settled) return SD_OK;
    SD_TRY(sd_improver_copy_rows(self));
    return sd_modified_policy_iterate(self);
}

sd_status sd_policy_iterate(sd_run *run, const sd_bellman *problem, sd_policy_plan plan,
                            sd_estimate *estimate) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    sd_improver self = {&scratch, problem, estimate, estimate->values};
    sd_status status = sd_improver_open(&self);
    if (status == SD_OK) status = policy_iterate(&self, plan);
    memmove(estimate->values, self.values, problem->sparse.states * sizeof *self.values);
    return sd_run_join(&scratch, status);
}
