#include "mdp/picking.h"

#include "mdp/ending.h"
#include "mdp/methods.h"
#include "mdp/sweep.h"

typedef struct picker {
    sd_run *run;
    sd_picking picking;
    const sd_sparse *sparse;
    bool *is_tied;
    uint32_t *rest; /* by state: a choice, where resting earns the state's value; else SD_NO_ID */
    double *steps;  /* by state */
} picker;

double sd_best_q(const sd_sparse *sparse, uint32_t state, const double *values) {
    double best = -INFINITY;
    for (uint32_t c = sparse->first_choice[state]; c < sparse->first_choice[state + 1]; c++)
        best = fmax(best, sd_mdp_q(sparse, c, 1, values));
    return best;
}

/* Leaves the first tied choices in the policy. */
static sd_status find_ties(picker *self) {
    const sd_sparse *sparse = self->sparse;
    sd_picking given = self->picking;
    SD_TRY(SD_ALLOC(self->run, self->is_tied, sparse->choices));
    SD_TRY(SD_ALLOC(self->run, self->rest, sparse->states));
    for (uint32_t state = 0; state < sparse->states; state++) {
        uint32_t first = sparse->first_choice[state], end = sparse->first_choice[state + 1];
        double best = sd_best_q(sparse, state, given.values);
        given.policy[state] = first;
        for (uint32_t choice = end; choice-- > first;) {
            self->is_tied[choice] = (given.is_inner && given.is_inner[choice]) ||
                                    sd_mdp_q(sparse, choice, 1, given.values) >= best - given.tie;
            if (self->is_tied[choice]) given.policy[state] = choice;
        }
        uint32_t rest = given.rest ? given.rest[state] : SD_NO_ID;
        bool rests =
            rest != SD_NO_ID && self->is_tied[rest] && fabs(given.values[state]) <= given.tie;
        self->rest[state] = rests ? rest : SD_NO_ID;
        SD_TRY(sd_tick(self->run, 1 + (sparse->first_entry[end] - sparse->first_entry[first]) / 2));
    }
    return SD_OK;
}

static sd_status mend(picker *self) {
    return sd_policy_mend(self->run, self->sparse, (sd_ending){self->is_tied, self->rest},
                          self->picking.policy);
}

/* The policy's chain, paying 1 a step, and ending where play may rest. */
static sd_status build_counter(sd_run *run, const picker *self, sd_sparse *counter) {
    const sd_sparse *sparse = self->sparse;
    sd_sparse_builder builder = {.run = run};
    SD_TRY(sd_sparse_reserve(&builder, sparse->states, sparse->states, sparse->states));
    for (uint32_t state = 0; state < sparse->states; state++) {
        uint32_t choice = self->picking.policy[state];
        const uint32_t *range = sparse->first_entry + choice;
        bool rests = self->rest[state] != SD_NO_ID;
        for (uint32_t i = range[0]; !rests && i < range[1]; i++)
            SD_TRY(sd_sparse_add_entry(&builder, sparse->target[i], sparse->probability[i]));
        SD_TRY(sd_sparse_end_choice(&builder, 0, 1, rests || sparse->may_end[choice]));
        SD_TRY(sd_sparse_end_state(&builder));
        SD_TRY(sd_tick(run, 1 + range[1] - range[0]));
    }
    *counter = builder.sparse;
    return SD_OK;
}

/* If one more step adds at most a half to any count, twice the counts bound the true ones. */
static sd_status count_steps_in(sd_run *run, picker *self, double *most_steps) {
    sd_sparse sparse;
    uint32_t trapped;
    SD_TRY(build_counter(run, self, &sparse));
    SD_TRY(sd_find_trap(run, &sparse, &trapped));
    if (trapped != SD_NO_ID) return SD_OK;
    sd_bellman counter = sd_bellman_of(&sparse, 1);
    sd_estimate estimate = {self->steps, .target = 0.25};
    SD_TRY(sd_solve_by_structure(run, &counter, &estimate));
    sd_sweep sweep = {&counter, self->steps};
    sd_change change;
    SD_TRY(SD_ALLOC(run, sweep.next, sparse.states));
    SD_TRY(sd_sweep_run(run, &sweep, &change));
    if (change.high + sd_rounding(&counter, change.magnitude) < 0.5)
        *most_steps = 2 * change.magnitude;
    return SD_OK;
}

static sd_status count_steps(picker *self, double *most_steps) {
    sd_run scratch;
    *most_steps = INFINITY;
    SD_TRY(SD_ALLOC(self->run, self->steps, self->sparse->states));
    sd_fork_attempt(self->run, &scratch, sd_fair_effort(self->sparse->states));
    return sd_join_attempt(&scratch, count_steps_in(&scratch, self, most_steps));
}

static sd_status pick_first(picker *self, bool may_linger) {
    double most_steps = 0, patience = 1000 + 100.0 * self->sparse->states;
    SD_TRY(find_ties(self));
    SD_TRY(mend(self));
    if (may_linger) SD_TRY(count_steps(self, &most_steps));
    if (most_steps <= 2 * patience) return SD_OK;
    for (uint32_t state = 0; state < self->sparse->states; state++) {
        bool lingers = isinf(most_steps) || self->steps[state] > patience / 2;
        if (lingers && self->rest[state] == SD_NO_ID) self->picking.policy[state] = SD_NO_ID;
    }
    return mend(self);
}

sd_status sd_pick_first(sd_run *run, sd_picking picking, bool may_linger) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    picker self = {&scratch, picking, &picking.problem->sparse};
    return sd_run_join(&scratch, pick_first(&self, may_linger));
}
