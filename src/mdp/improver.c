#include "mdp/improver.h"

#include "mdp/chain.h"

#include <string.h>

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

sd_status sd_improver_open(sd_improver *self) {
    const sd_sparse *sparse = &self->problem->sparse;
    self->sweep = (sd_sweep){self->problem, self->values, .pick = SD_PICK_BETTER,
                             .ceilings.chain = &self->chain.sparse};
    self->chain.run = self->run;
    SD_TRY(SD_ALLOC(self->run, self->sweep.next, sparse->states));
    SD_TRY(SD_ALLOC(self->run, self->sweep.policy, sparse->states));
    return sd_each_range(self->run, self->problem, pick_by_reward, &self->sweep, &self->change);
}

sd_status sd_improver_copy_rows(sd_improver *self) {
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
    const sd_improver *self = context;
    sd_change move = sd_no_change();
    for (size_t state = from; state < to; state++) {
        double value = self->values[state];
        move.high = SD_MAX(move.high, value - self->swept[state]);
        move.magnitude = SD_MAX(move.magnitude, fabs(value));
        self->swept[state] = value;
    }
    return move;
}

sd_status sd_improve(sd_improver *self) {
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

/* Estimates, from a sweep in place, how much further all values will rise. */
static double shared_rise(sd_improver *self, sd_change change, bool has_same_policy) {
    const sd_bellman *problem = self->problem;
    /* States that absorb take up a rise, as a discount does. If a sweep takes back more than the
     * one before gave, the estimate was too large by about their ratio. */
    double ratio = change.total / self->settled.total;
    if (has_same_policy && ratio < -1 && isfinite(ratio) && change.high > self->settled.high)
        self->leak += -ratio * (1 - problem->discount + self->leak);
    self->settled = change;
    /* A backup has missed the rises of the states that were swept after it. */
    double unseen = problem->discount * (self->flow.moving - fabs(self->flow.onward)) / 2;
    return unseen * change.total / problem->sparse.states / (1 - problem->discount + self->leak);
}

sd_status sd_improver_settle(sd_improver *self, sd_settling sweep, sd_change *change) {
    double *values = sweep.values = self->values;
    sweep.is_backward = self->flow.onward > 0;
    SD_TRY(sd_settle(self->run, sweep, change));
    if (self->pace != SD_PACE_IN_PLACE || self->problem->may_end || !sd_flow_leaps(self->flow))
        return SD_OK;
    double rise = shared_rise(self, *change, !sweep.policy);
    for (size_t state = 0, count = self->problem->sparse.states; state < count; state++)
        values[state] += rise;
    return SD_OK;
}

static sd_status sweep_at_pace(sd_improver *self, const sd_bellman *chain, sd_change *change) {
    if (self->pace == SD_PACE_IN_PLACE)
        return sd_improver_settle(self, (sd_settling){chain}, change);
    SD_TRY(sd_sweep_run(self->run, &(sd_sweep){chain, self->values, self->sweep.next}, change));
    sd_sweep_accept(&self->sweep, &self->values);
    return SD_OK;
}

sd_status sd_improver_sweep(sd_improver *self, double goal, double target, sd_change *change) {
    enum { SWEEPS_PER_MILESTONE = 4 };
    static const double slowest_fall[] = {[SD_PACE_ALL_AT_ONCE] = 0.5, [SD_PACE_IN_PLACE] = 0.8};
    sd_bellman chain = *self->problem;
    chain.sparse = self->chain.sparse;
    if (self->pace == SD_PACE_IN_PLACE) self->flow = sd_flow_of(&chain.sparse);
    sd_finish finish = {0};
    double milestone = INFINITY;
    for (unsigned count = 0;; count++) {
        double leak = self->leak;
        SD_TRY(sweep_at_pace(self, &chain, change));
        if (self->leak > leak) milestone = INFINITY; /* an overshoot is no fault of the pace */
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
