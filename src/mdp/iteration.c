/* Value iteration, and policy iteration in its exact and modified forms. */
#include "mdp/ending.h"
#include "mdp/linear.h"
#include "mdp/methods.h"
#include "mdp/sweep.h"

#include <string.h>

static sd_status value_iterate(sd_run *run, const sd_bellman *problem, bool keeps_q,
                               uint32_t most_idle, sd_estimate *estimate) {
    sd_sweep sweep = {problem, estimate->values};
    SD_TRY(SD_ALLOC(run, sweep.next, problem->sparse.states));
    if (keeps_q) SD_TRY(SD_ALLOC(run, sweep.q, problem->sparse.choices));
    sd_finish finish = {estimate->target, .patience = 4096};
    for (uint32_t idle = 0; !estimate->is_settled && (!most_idle || idle < most_idle);) {
        sd_change change;
        SD_TRY(sd_sweep_run(run, &sweep, &change));
        memcpy(estimate->values, sweep.next, problem->sparse.states * sizeof *sweep.next);
        sd_watch(run, problem, (sd_mdp_step){estimate->values, .q = sweep.q}, change);
        idle = sd_residual(problem, change) < 0.999999 * finish.least ? 0 : idle + 1;
        estimate->is_settled = sd_is_finished(&finish, problem, change);
    }
    return SD_OK;
}

sd_status sd_value_iterate(sd_run *run, const sd_bellman *problem, bool keeps_q, uint32_t most_idle,
                           sd_estimate *estimate) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    return sd_run_join(&scratch, value_iterate(&scratch, problem, keeps_q, most_idle, estimate));
}

/* A policy, its rows, and what lets improving it skip the choices that cannot have caught up: no
 * choice has risen by more than the values have (Hastings 1976). */
typedef struct improver {
    sd_run *run;
    const sd_bellman *problem;
    sd_estimate *estimate;
    sd_sweep sweep;
    double *swept; /* the values at the latest improvement */
    sd_sparse_builder chain;
    uint32_t *chained; /* the policy whose rows `chain` has */
    sd_change change;  /* of the latest improvement */
} improver;

static sd_status open_improver(improver *self) {
    const sd_sparse *sparse = &self->problem->sparse;
    self->sweep = (sd_sweep){self->problem, self->estimate->values, .pick = SD_PICK_BETTER};
    self->chain.run = self->run;
    self->sweep.chain = &self->chain.sparse;
    SD_TRY(SD_ALLOC(self->run, self->chained, sparse->states));
    SD_TRY(SD_ALLOC(self->run, self->sweep.next, sparse->states));
    SD_TRY(SD_ALLOC(self->run, self->sweep.policy, sparse->states));
    SD_TRY(SD_ALLOC(self->run, self->sweep.q, sparse->choices));
    SD_TRY(SD_ALLOC(self->run, self->swept, sparse->states));
    /* While `swept` is all zeros, a choice is worth its reward. */
    for (uint32_t state = 0; state < sparse->states; state++) {
        uint32_t best = sparse->first_choice[state];
        for (uint32_t choice = best; choice < sparse->first_choice[state + 1]; choice++) {
            self->sweep.q[choice] = sparse->reward[choice];
            best = sparse->reward[choice] > sparse->reward[best] ? choice : best;
        }
        self->sweep.policy[state] = best;
        SD_TRY(sd_tick(self->run, 1 + sparse->choices / sparse->states));
    }
    return SD_OK;
}

/* Overwrites a state's row with that of its new choice, if the two are equally long. */
static bool patch_chain(improver *self, uint32_t state) {
    const sd_sparse *sparse = &self->problem->sparse;
    sd_sparse *chain = &self->chain.sparse;
    uint32_t choice = self->sweep.policy[state], from = sparse->first_entry[choice];
    uint32_t to = chain->first_entry[state], count = chain->first_entry[state + 1] - to;
    if (sparse->first_entry[choice + 1] - from != count) return false;
    memcpy(chain->target + to, sparse->target + from, count * sizeof *chain->target);
    memcpy(chain->probability + to, sparse->probability + from, count * sizeof *chain->probability);
    chain->reward[state] = sparse->reward[choice];
    chain->may_end[state] = sparse->may_end[choice];
    return true;
}

static sd_status update_chain(improver *self) {
    const sd_sparse *sparse = &self->problem->sparse;
    bool is_current = self->chain.sparse.states > 0;
    for (uint32_t state = 0; is_current && state < sparse->states; state++) {
        if (self->chained[state] == self->sweep.policy[state]) continue;
        is_current = patch_chain(self, state);
        SD_TRY(sd_tick(self->run, 2 + self->problem->longest_row / 8));
    }
    memcpy(self->chained, self->sweep.policy, sparse->states * sizeof *self->chained);
    return is_current ? SD_OK : sd_chain_select(&self->chain, sparse, self->sweep.policy);
}

/* Leaves the backed-up values in `sweep.next`. */
static sd_status improve(improver *self) {
    const sd_bellman *problem = self->problem;
    const double *values = self->estimate->values;
    double rise = problem->may_end ? 0 : -INFINITY, magnitude = 0;
    for (uint32_t state = 0; state < problem->sparse.states; state++) {
        rise = SD_MAX(rise, values[state] - self->swept[state]);
        magnitude = SD_MAX(magnitude, fabs(values[state]));
        self->swept[state] = values[state];
    }
    double rounding = sd_rounding(problem, magnitude);
    self->sweep.drift += problem->discount * rise;
    self->sweep.drift += rounding + 4 * DBL_EPSILON * fabs(self->sweep.drift);
    self->sweep.margin = SD_MAX(self->estimate->target / 4, rounding);
    SD_TRY(update_chain(self));
    return sd_sweep_run(self->run, &self->sweep, &self->change);
}

static void accept_sweep(improver *self) {
    memcpy(self->estimate->values, self->sweep.next, self->problem->sparse.states * sizeof(double));
}

/* Sweeps the policy's rows until the residual has fallen by the factor `goal`. Clears `*mixes` if
 * it falls too slowly. */
static sd_status sweep_policy(improver *self, double goal, bool *mixes) {
    enum { SWEEPS_TO_HALVE = 4 };
    SD_TRY(update_chain(self));
    sd_bellman chain = *self->problem;
    chain.sparse = self->chain.sparse;
    sd_sweep sweep = {&chain, self->estimate->values, self->sweep.next};
    sd_finish finish = {0};
    double milestone = INFINITY;
    for (unsigned count = 0;; count++) {
        sd_change change;
        SD_TRY(sd_sweep_run(self->run, &sweep, &change));
        accept_sweep(self);
        double residual = sd_residual(&chain, change);
        if (count == 0) finish.target = SD_MAX(goal * residual, self->estimate->target);
        if (sd_is_finished(&finish, &chain, change)) return SD_OK;
        if (count % SWEEPS_TO_HALVE != 0) continue;
        *mixes = residual < milestone / 2;
        if (!*mixes) return SD_OK;
        milestone = residual;
    }
}

static sd_status modified_policy_iterate(improver *self) {
    enum { MOST_ROUNDS = 40 };
    const sd_bellman *problem = self->problem;
    sd_estimate *estimate = self->estimate;
    sd_finish finish = {estimate->target, .patience = 2};
    bool mixes = true;
    estimate->method = "modified_policy_iteration";
    self->change.switches = problem->sparse.states;
    for (unsigned round = 0; mixes && round < MOST_ROUNDS; round++) {
        if (round > 0 || !estimate->is_cold) {
            SD_TRY(improve(self));
            accept_sweep(self);
            sd_watch(self->run, problem, (sd_mdp_step){estimate->values, self->sweep.policy},
                     self->change);
            estimate->is_settled = sd_is_finished(&finish, problem, self->change);
            if (estimate->is_settled) break;
        }
        /* The fewer states have just switched, the more the policy is worth evaluating well. */
        double switched = (double)self->change.switches / problem->sparse.states;
        SD_TRY(sweep_policy(self, switched < 2e-4 ? 0 : SD_MIN(2 * switched, 0.2), &mixes));
    }
    return SD_OK;
}

/* Multiplications in elimination that take as long as one entry in a sweep. */
enum { STEPS_PER_ENTRY = 6 };

static double sweep_cost(const sd_sparse *sparse) {
    return STEPS_PER_ENTRY * ((double)sparse->entries + 4.0 * sparse->choices);
}

typedef enum evaluation { DECLINED, ITERATED, EXACT } evaluation;

/* Iterates for as long as elimination would take, and then eliminates. */
static sd_status evaluate_in(sd_run *run, improver *self, bool is_frugal, double target,
                             evaluation *how) {
    enum { CHEAP_SWEEPS = 16, ALWAYS_CHEAP = 1 << 20 };
    const sd_sparse *chain = &self->chain.sparse;
    double discount = self->problem->discount, *values = self->estimate->values;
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
        SD_TRY(sd_krylov_solve(run, chain, discount, target, cost / sweep_cost(chain), values,
                               &is_solved));
        if (is_solved) return SD_OK;
    }
    *how = EXACT;
    return sd_eliminate(run, chain, discount, values);
}

static sd_status evaluate(improver *self, bool is_frugal, double target, evaluation *how) {
    const sd_sparse *sparse = &self->problem->sparse;
    if (self->problem->may_loop)
        SD_TRY(sd_policy_mend(self->run, sparse, (sd_ending){0}, self->sweep.policy));
    SD_TRY(update_chain(self));
    sd_run scratch;
    sd_run_fork(self->run, &scratch);
    return sd_run_join(&scratch, evaluate_in(&scratch, self, is_frugal, target, how));
}

static sd_status policy_iterate(improver *self, sd_policy_plan plan) {
    const sd_bellman *problem = self->problem;
    sd_estimate *estimate = self->estimate;
    double roughness = 0;
    if (plan.policy) {
        memcpy(self->sweep.policy, plan.policy, problem->sparse.states * sizeof *plan.policy);
    } else if (!estimate->is_cold) {
        SD_TRY(improve(self));
        if (plan.is_rough) roughness = sd_residual(problem, self->change) / 16;
    }
    sd_finish finish = {estimate->target, .patience = 8};
    for (uint64_t round = 0; !estimate->is_settled && round < plan.most_rounds; round++) {
        evaluation how;
        SD_TRY(evaluate(self, plan.is_frugal, SD_MAX(roughness, estimate->target / 4), &how));
        if (how == DECLINED) break;
        SD_TRY(improve(self));
        sd_watch(self->run, problem, (sd_mdp_step){estimate->values, self->chained}, self->change);
        bool is_stable = self->change.switches == 0;
        bool is_accurate = how == EXACT || roughness <= estimate->target / 4;
        estimate->is_settled =
            sd_is_finished(&finish, problem, self->change) || (is_stable && is_accurate);
        estimate->method = how == EXACT ? "policy_iteration" : "krylov_policy_iteration";
        roughness = is_stable ? 0 : SD_MIN(roughness / 2, sd_residual(problem, self->change) / 16);
        accept_sweep(self);
    }
    return SD_OK;
}

sd_status sd_policy_iterate(sd_run *run, const sd_bellman *problem, sd_policy_plan plan,
                            sd_estimate *estimate) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    improver self = {&scratch, problem, estimate};
    sd_status status = open_improver(&self);
    if (status == SD_OK) status = policy_iterate(&self, plan);
    if (status == SD_OK && plan.is_frugal && !estimate->is_settled)
        status = modified_policy_iterate(&self);
    return sd_run_join(&scratch, status);
}
