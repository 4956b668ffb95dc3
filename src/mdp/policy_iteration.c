/* Policy iteration, in its exact and modified forms. */
#include "mdp/chain.h"
#include "mdp/ending.h"
#include "mdp/linear.h"
#include "mdp/methods.h"
#include "mdp/settling.h"
#include "mdp/sweep.h"

#include <string.h>

/* The way to evaluate a policy in part. Each is given up for the next once it proves slow. */
typedef enum pace {
    ALL_AT_ONCE, /* from the last sweep's values, which suits models that mix well, and threads */
    IN_PLACE,    /* which suits a drift one way, or a low discount */
    BY_KRYLOV,
    GIVEN_UP,
} pace;

typedef struct improver {
    sd_run *run;
    const sd_bellman *problem;
    sd_estimate *estimate;
    double *values; /* the latest: the estimate's array takes turns with `sweep.next` */
    double *swept;  /* the values at the latest improvement */
    sd_sweep sweep; /* holds the policy */
    sd_sparse_builder chain;
    sd_change change; /* of the latest improvement */
    pace pace;
} improver;

static sd_change pick_by_reward(const void *context, uint32_t from, uint32_t to) {
    const sd_sweep *sweep = context;
    const sd_sparse *sparse = &sweep->problem->sparse;
    for (uint32_t state = from; state < to; state++) {
        uint32_t best = sparse->first_choice[state];
        for (uint32_t choice = best + 1; choice < sparse->first_choice[state + 1]; choice++)
            best ^= (best ^ choice) & -(uint32_t)(sparse->reward[choice] > sparse->reward[best]);
        sweep->policy[state] = best;
    }
    return sd_no_change();
}

static sd_status open_improver(improver *self) {
    const sd_sparse *sparse = &self->problem->sparse;
    self->sweep = (sd_sweep){self->problem, self->values, .pick = SD_PICK_BETTER,
                             .ceilings.chain = &self->chain.sparse};
    self->chain.run = self->run;
    SD_TRY(SD_ALLOC(self->run, self->sweep.next, sparse->states));
    SD_TRY(SD_ALLOC(self->run, self->sweep.policy, sparse->states));
    return sd_each_range(self->run, self->problem, pick_by_reward, &self->sweep, &self->change);
}

static sd_status update_chain(improver *self) {
    return sd_chain_select(&self->chain, self->problem, self->sweep.policy);
}

/* While `swept` is all zeros, a choice is worth its reward. */
static sd_change copy_rewards(const void *context, uint32_t from, uint32_t to) {
    const sd_sweep *sweep = context;
    const sd_sparse *sparse = &sweep->problem->sparse;
    size_t first = sparse->first_choice[from], count = sparse->first_choice[to] - first;
    memcpy(sweep->ceilings.of + first, sparse->reward + first, count * sizeof *sparse->reward);
    return sd_no_change();
}

/* Finds only the `high` of the values' move, and their magnitude after it. */
static sd_change catch_up(const void *context, uint32_t from, uint32_t to) {
    const improver *self = context;
    sd_change move = sd_no_change();
    for (size_t state = from; state < to; state++) {
        double value = self->values[state];
        move.high = SD_MAX(move.high, value - self->swept[state]);
        move.magnitude = SD_MAX(move.magnitude, fabs(value));
        self->swept[state] = value;
    }
    return move;
}

/* The chain must be the policy's. Leaves the backed-up values in `sweep.next`. */
static sd_status improve(improver *self) {
    const sd_bellman *problem = self->problem;
    sd_change move;
    if (!self->swept) {
        SD_TRY(SD_ALLOC(self->run, self->swept, problem->sparse.states));
        SD_TRY(SD_ALLOC(self->run, self->sweep.ceilings.of, problem->sparse.choices));
        SD_TRY(sd_each_range(self->run, problem, copy_rewards, &self->sweep, &move));
    }
    SD_TRY(sd_each_range(self->run, problem, catch_up, self, &move));
    sd_ceilings_raise(&self->sweep.ceilings, problem, move);
    self->sweep.margin = SD_MAX(self->estimate->target / 4, sd_rounding(problem, move.magnitude));
    return sd_sweep_run(self->run, &self->sweep, &self->change);
}

static sd_status sweep_at_pace(improver *self, const sd_bellman *chain, bool is_backward,
                               sd_change *change) {
    if (self->pace == IN_PLACE)
        return sd_settle(self->run, (sd_settling){chain, self->values, is_backward}, change);
    SD_TRY(sd_sweep_run(self->run, &(sd_sweep){chain, self->values, self->sweep.next}, change));
    sd_sweep_accept(&self->sweep, &self->values);
    return SD_OK;
}

/* Sweeps the chain until the residual has fallen by the factor `goal`, or to `target`; or else
 * moves on to the next pace. `*change` is the last sweep's. */
static sd_status sweep_chain(improver *self, double goal, double target, sd_change *change) {
    enum { SWEEPS_PER_MILESTONE = 4 };
    static const double slowest_fall[] = {[ALL_AT_ONCE] = 0.5, [IN_PLACE] = 0.8};
    sd_bellman chain = *self->problem;
    chain.sparse = self->chain.sparse;
    bool is_backward = self->pace == IN_PLACE && sd_flow_of(&chain.sparse).onward > 0;
    sd_finish finish = {0};
    double milestone = INFINITY;
    for (unsigned count = 0;; count++) {
        SD_TRY(sweep_at_pace(self, &chain, is_backward, change));
        double residual = sd_residual(&chain, *change);
        if (count == 0) finish.target = SD_MAX(goal * residual, target);
        if (sd_is_finished(&finish, &chain, *change)) return SD_OK;
        if (count % SWEEPS_PER_MILESTONE != 0) continue;
        if (!(residual < slowest_fall[self->pace] * milestone)) break;
        milestone = residual;
    }
    self->pace++;
    return SD_OK;
}

/* Whether the pace carries news quickly. Any will do where moves leap, and sweeps in place also
 * where they go mostly one way. Otherwise, as in a maze, the states had better be put in order
 * first. */
static bool suits(const sd_sparse *sparse, pace next) {
    sd_flow flow = sd_flow_of(sparse);
    return flow.stride > 0.125 || (next == IN_PLACE && fabs(flow.onward) > 0.25);
}

static sd_status evaluate_partly(improver *self) {
    enum { MOST_SWEEPS = 256 };
    sd_change change = self->change;
    /* The fewer states have just switched, the more the policy is worth evaluating well. */
    double switched = (double)self->change.switches / self->problem->sparse.states;
    double goal = switched < 2e-4 ? 0 : SD_MIN(2 * switched, 0.2);
    while (self->pace < BY_KRYLOV) {
        pace tried = self->pace;
        SD_TRY(sweep_chain(self, goal, self->estimate->target, &change));
        if (self->pace == tried) return SD_OK;
        if (!suits(&self->problem->sparse, self->pace)) self->pace = GIVEN_UP;
    }
    if (self->pace == GIVEN_UP) return SD_OK;
    bool is_solved;
    self->estimate->method = "krylov_policy_iteration";
    SD_TRY(sd_krylov_solve(self->run, &self->chain.sparse, self->problem->discount,
                           SD_MAX(goal * change.high, self->estimate->target / 4), MOST_SWEEPS,
                           self->values, &is_solved));
    if (!is_solved) self->pace = GIVEN_UP;
    return SD_OK;
}

/* In place, a switch can call for the next within the same sweep. */
static sd_status improve_at_pace(improver *self) {
    if (self->pace != ALL_AT_ONCE) {
        sd_settling sweep = {self->problem, self->values,
                             sd_flow_of(&self->chain.sparse).onward > 0,
                             .policy = self->sweep.policy, self->estimate->target / 4};
        return sd_settle(self->run, sweep, &self->change);
    }
    SD_TRY(improve(self));
    sd_sweep_accept(&self->sweep, &self->values);
    return SD_OK;
}

static sd_status modified_policy_iterate(improver *self) {
    enum { MOST_ROUNDS = 32 };
    const sd_bellman *problem = self->problem;
    sd_estimate *estimate = self->estimate;
    sd_finish finish = {estimate->target, .patience = 2};
    estimate->method = "modified_policy_iteration";
    self->change.switches = problem->sparse.states;
    if (estimate->is_cold) SD_TRY(evaluate_partly(self));
    for (unsigned round = 0; self->pace != GIVEN_UP && round < MOST_ROUNDS; round++) {
        SD_TRY(improve_at_pace(self));
        sd_watch(self->run, problem, (sd_mdp_step){self->values, self->sweep.policy}, self->change);
        estimate->is_settled = sd_is_finished(&finish, problem, self->change);
        if (estimate->is_settled) break;
        if (self->change.switches > 0) SD_TRY(update_chain(self));
        SD_TRY(evaluate_partly(self));
    }
    return SD_OK;
}

/* Where play mixes well and never ends, sweeps soon find the values but for a rise that all share.
 */
static sd_status evaluate_by_sweeps(improver *self, double target, bool *is_solved) {
    const sd_bellman *problem = self->problem;
    sd_change change;
    *is_solved = false;
    if (problem->may_end || problem->may_loop || self->pace != ALL_AT_ONCE) return SD_OK;
    SD_TRY(sweep_chain(self, 0, target, &change));
    double rise = (change.low + change.high) / 2 * problem->discount / (1 - problem->discount);
    *is_solved = self->pace == ALL_AT_ONCE && isfinite(rise);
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
static sd_status evaluate(improver *self, bool is_frugal, double target, evaluation *how) {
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

static sd_status policy_iterate(improver *self, sd_policy_plan plan) {
    const sd_bellman *problem = self->problem;
    sd_estimate *estimate = self->estimate;
    double roughness = 0;
    if (plan.policy) {
        memcpy(self->sweep.policy, plan.policy, problem->sparse.states * sizeof *plan.policy);
    } else if (!estimate->is_cold) {
        SD_TRY(update_chain(self));
        SD_TRY(improve(self));
        if (plan.is_rough) roughness = sd_residual(problem, self->change) / 16;
    }
    sd_finish finish = {estimate->target, .patience = 8};
    for (uint64_t round = 0; !estimate->is_settled && round < plan.most_rounds; round++) {
        evaluation how;
        if (problem->may_loop)
            SD_TRY(sd_policy_mend(self->run, &problem->sparse, (sd_ending){0}, self->sweep.policy));
        SD_TRY(update_chain(self));
        SD_TRY(evaluate(self, plan.is_frugal, SD_MAX(roughness, estimate->target / 4), &how));
        if (how == DECLINED) break;
        SD_TRY(improve(self));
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
    SD_TRY(update_chain(self));
    return modified_policy_iterate(self);
}

sd_status sd_policy_iterate(sd_run *run, const sd_bellman *problem, sd_policy_plan plan,
                            sd_estimate *estimate) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    improver self = {&scratch, problem, estimate, estimate->values};
    sd_status status = open_improver(&self);
    if (status == SD_OK) status = policy_iterate(&self, plan);
    memmove(estimate->values, self.values, problem->sparse.states * sizeof *self.values);
    return sd_run_join(&scratch, status);
}
