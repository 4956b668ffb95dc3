/* Runs a method, proves a bound on what it reached, and asks for more until that is good enough. */
#include "mdp/chain.h"
#include "mdp/methods.h"
#include "mdp/proof.h"
#include "mdp/sweep.h"

#include <string.h>

enum {
    NANOSECONDS_TO_CLOSE = 4, /* for each entry */
    MOST_ATTEMPTS = 8,
    /* In units of a backup's rounding. Past it, under six digits of the values are proved. */
    WIDEST_FLOOR = 1000000000,
};

typedef struct solver {
    sd_run *run; /* for scratch */
    sd_mdp_goal goal;
    sd_mdp_answer *answer;
    sd_bellman problem;
    double *next; /* room for a sweep */
    sd_estimate estimate;
    double reach; /* about how much greater the error is than the residual */
    double tie;
    /* At discount 1. `estimate` is of the merged model once that has groups. */
    sd_free_loops loops;
    sd_bellman merged;
} solver;

/* A quarter of the tolerance goes on ties. Two truly equal choices differ by up to twice the error
 * of the values, which a small model brings within that quarter. */
static void aim(solver *self) {
    bool is_exact =
        self->goal.method == SD_MDP_AUTO || self->goal.method == SD_MDP_POLICY_ITERATION;
    self->tie = self->goal.tolerance / self->reach / 4;
    if (!sd_is_small(&self->problem)) self->estimate.target = 2.5 * self->tie;
    else self->estimate.target = is_exact ? 0 : self->tie / self->reach / 2;
    self->estimate.is_settled = false;
}

/* The tie for values of this size, narrowed where they are as exact as rounding allows. */
static double tie_for(const solver *self, const sd_bellman *problem, const double *values) {
    double magnitude = 0;
    for (uint32_t state = 0; state < problem->sparse.states; state++)
        magnitude = SD_MAX(magnitude, fabs(values[state]));
    double rounding = sd_rounding(problem, magnitude);
    double noise = 2 * SD_MAX(self->estimate.target, rounding) * self->reach;
    return SD_MAX(SD_MIN(self->tie, noise), 2 * rounding);
}

/* Policy iteration starts from the request's policy, or else from each state's first choice; at
 * discount 1, where that may take for ever to end, from the choices that head for an end. */
static sd_status iterate_policies(solver *self, const sd_bellman *problem) {
    sd_policy_plan plan = {.most_rounds = UINT64_MAX};
    if (self->estimate.is_cold) {
        uint32_t *policy;
        SD_TRY(SD_ALLOC(self->run, policy, problem->sparse.states));
        for (uint32_t state = 0; state < problem->sparse.states; state++)
            policy[state] = problem->may_loop ? SD_NO_ID : problem->sparse.first_choice[state];
        plan.policy = self->goal.policy && !self->loops.group ? self->goal.policy : policy;
    }
    return sd_policy_iterate(self->run, problem, plan, &self->estimate);
}

static sd_status run_method(solver *self, const sd_bellman *problem) {
    sd_mdp_method method = self->goal.method;
    if (method == SD_MDP_EXTRACTION) return SD_OK;
    if (method == SD_MDP_AUTO) SD_TRY(sd_solve_by_structure(self->run, problem, &self->estimate));
    else if (method == SD_MDP_POLICY_ITERATION) SD_TRY(iterate_policies(self, problem));
    else
        SD_TRY(sd_value_iterate(self->run, problem, method == SD_MDP_Q_VALUE_ITERATION, 0,
                                &self->estimate));
    self->estimate.is_cold = false;
    return SD_OK;
}

/* Records a proof, and says whether to stop. */
static bool conclude(solver *self, sd_proof proof, int attempt) {
    enum { NEAR_FLOOR = 8 };
    bool at_floor = SD_MAX(proof.residual, proof.tie) <= NEAR_FLOOR * proof.rounding;
    self->answer->error_bound = proof.bound;
    self->answer->is_settled =
        proof.bound <= self->goal.tolerance ||
        (at_floor && isfinite(proof.bound) && proof.bound <= WIDEST_FLOOR * proof.rounding);
    return self->answer->is_settled || at_floor || attempt == MOST_ATTEMPTS ||
           self->goal.method == SD_MDP_EXTRACTION;
}

static sd_sweep greedy_sweep(const solver *self) {
    const double *values = self->answer->values;
    return (sd_sweep){&self->problem,       values,
                      self->next,           SD_PICK_FIRST,
                      self->answer->policy, tie_for(self, &self->problem, values)};
}

static sd_proof prove_discounted(solver *self, sd_change change) {
    return sd_prove_discounted(&self->problem, change, self->goal.method != SD_MDP_EXTRACTION,
                               self->answer->values);
}

static sd_status solve_discounted(solver *self) {
    self->reach = 1 / (1 - self->problem.discount);
    aim(self);
    for (int attempt = 1;; attempt++) {
        SD_TRY(run_method(self, &self->problem));
        sd_sweep sweep = greedy_sweep(self);
        sd_change change;
        SD_TRY(sd_sweep_run(self->run, &sweep, &change));
        if (conclude(self, prove_discounted(self, change), attempt)) return SD_OK;
        self->reach *= 8;
        aim(self);
    }
}

static void lift(solver *self, const double *merged) {
    if (self->loops.group)
        sd_free_loops_lift(&self->loops, self->problem.sparse.states, merged, self->answer->values);
}

static void watch_merged(void *context, sd_run *run, const sd_mdp_step *step) {
    solver *self = context;
    lift(self, step->values);
    sd_mdp_step lifted = {self->answer->values, .residual = step->residual,
                          .error_bound = INFINITY};
    self->goal.watcher.call(self->goal.watcher.context, run, &lifted);
}

/* Moves the work to the merged model. Value iteration first does what it can on the model as it was
 * given, where it may stick at values that no policy earns, or swing for ever. */
static sd_status enter_merged(solver *self) {
    sd_mdp_method method = self->goal.method;
    uint32_t states = self->problem.sparse.states;
    if (method == SD_MDP_VALUE_ITERATION || method == SD_MDP_Q_VALUE_ITERATION)
        SD_TRY(sd_value_iterate(self->run, &self->problem, method == SD_MDP_Q_VALUE_ITERATION,
                                states + 1, &self->estimate));
    self->estimate.is_settled = false;
    self->merged = sd_bellman_of(&self->loops.merged, 1);
    self->merged.longest_row = self->problem.longest_row;
    self->merged.crew = self->problem.crew;
    if (self->goal.watcher.call) self->merged.watcher = (sd_mdp_watcher){watch_merged, self};
    SD_TRY(SD_ALLOC(self->run, self->estimate.values, self->loops.merged.states));
    sd_free_loops_project(&self->loops, states, self->answer->values, self->estimate.values);
    return SD_OK;
}

static sd_picking picking_for(const solver *self, double tie) {
    return (sd_picking){&self->problem,       self->answer->values, tie,
                        self->loops.is_inner, self->loops.rest,     self->answer->policy};
}

/* How far the given values are from the merged ones, of which a proof speaks. */
static double unevenness(solver *self) {
    uint32_t states = self->problem.sparse.states;
    double distance = 0;
    if (!self->loops.group) return 0;
    sd_free_loops_lift(&self->loops, states, self->estimate.values, self->next);
    for (uint32_t state = 0; state < states; state++)
        distance = SD_MAX(distance, fabs(self->next[state] - self->answer->values[state]));
    return distance;
}

/* Given values need not be level within a group, so a move within one is not always tied. */
static sd_picking picking_for_given(solver *self, const sd_proof *proof) {
    double tie = SD_MIN(proof->tie + 2 * unevenness(self), self->goal.tolerance);
    sd_picking picking = picking_for(self, tie + proof->rounding);
    picking.is_inner = NULL;
    return picking;
}

static void widen_for_given(solver *self, sd_proof proof) {
    sd_mdp_answer *answer = self->answer;
    if (self->loops.group) answer->error_bound += unevenness(self) + proof.rounding;
    answer->is_settled &= answer->error_bound <= SD_MAX(self->goal.tolerance, 2 * proof.bound);
}

/* Whether a proof about the merged model also holds for the policy that will be picked. By given
 * values that are uneven or too high, staying in a group can look better than every way out. */
static bool covers_policy(solver *self, const sd_proof *proof) {
    if (self->loops.hides_loss) return false;
    if (self->goal.method != SD_MDP_EXTRACTION || !self->loops.group) return true;
    return proof->residual <= SD_MAX(self->goal.tolerance, proof->rounding) &&
           unevenness(self) <= proof->rounding;
}

/* Where one proof for all tied choices is not good enough, bounds the truth from above and from
 * below separately. The latter takes a policy of its own, and sets `*has_policy`. */
static sd_status prove_undiscounted(solver *self, uint64_t effort, sd_proof *proof,
                                    bool *has_policy) {
    const double *values = self->estimate.values;
    const sd_free_loops *loops = &self->loops;
    double tolerance = self->goal.tolerance;
    *has_policy = false;
    proof->tie = tie_for(self, &self->merged, values);
    SD_TRY(sd_prove_undiscounted(self->run, &self->merged, values, loops->largest_offset, effort,
                                 proof));
    bool is_enough = proof->bound <= tolerance, is_covered = covers_policy(self, proof);
    if ((is_enough && is_covered) || !isfinite(proof->tie)) return SD_OK;

    sd_proof above = *proof, below = *proof;
    if (!is_covered) proof->bound = INFINITY;
    sd_picking picking = self->goal.method == SD_MDP_EXTRACTION ? picking_for_given(self, proof)
                                                                : picking_for(self, INFINITY);
    effort += sd_fair_effort(self->problem.sparse.states);
    SD_TRY(sd_prove_floor(self->run, picking, effort, &below));
    if (!(below.bound < proof->bound)) return SD_OK;
    if (!is_enough)
        SD_TRY(sd_prove_ceiling(self->run, &self->merged, values, fmax(tolerance, below.bound),
                                effort, &above));
    *has_policy = true;
    proof->bound = SD_MAX(above.bound, below.bound);
    return SD_OK;
}

/* Without any bound, play can linger for an age, and a rough solve for a policy's values may have
 * left them far too high with next to no residual. So that starts afresh, and aims for the floor.
 */
static void aim_again(solver *self, double bound) {
    sd_mdp_method method = self->goal.method;
    self->reach *= isfinite(bound) ? 4 * bound / self->goal.tolerance : 1 / DBL_EPSILON;
    aim(self);
    if (isfinite(bound) || (method != SD_MDP_AUTO && method != SD_MDP_POLICY_ITERATION)) return;
    memset(self->estimate.values, 0, self->merged.sparse.states * sizeof *self->estimate.values);
    self->estimate.is_cold = true;
}

static sd_status iterate_undiscounted(solver *self) {
    bool extracts = self->goal.method == SD_MDP_EXTRACTION, has_policy;
    uint64_t effort = sd_fair_effort(self->merged.sparse.states);
    sd_proof proof;
    for (int attempt = 1;; attempt++) {
        uint64_t before = self->run->nodes;
        sd_status status = run_method(self, &self->merged);
        if (!extracts) lift(self, self->estimate.values);
        SD_TRY(status);
        effort += 4 * (self->run->nodes - before);
        SD_TRY(prove_undiscounted(self, effort, &proof, &has_policy));
        if (conclude(self, proof, attempt)) break;
        aim_again(self, proof.bound);
    }
    if (extracts) widen_for_given(self, proof);
    if (has_policy) return SD_OK;
    if (extracts) return sd_pick_first(self->run, picking_for_given(self, &proof), true);
    bool may_linger = self->loops.group || isinf(proof.bound);
    return sd_pick_first(self->run, picking_for(self, proof.tie), may_linger);
}

static sd_status solve_undiscounted(solver *self) {
    self->reach = SD_MIN(64 + 16.0 * self->problem.sparse.states, 1 << 14); /* a guess */
    aim(self);
    self->merged = self->problem;
    SD_TRY(
        sd_free_loops_merge(self->run, &self->problem, true, &self->loops, &self->answer->culprit));
    if (self->loops.group) SD_TRY(enter_merged(self));
    return iterate_undiscounted(self);
}

/* The best that can be said of the values in hand, at the cost of one sweep. */
static void close_early(solver *self) {
    sd_sweep sweep = greedy_sweep(self);
    sd_change change = sd_sweep_now(&sweep);
    self->answer->is_settled = false;
    self->answer->error_bound =
        self->problem.may_loop ? INFINITY : prove_discounted(self, change).bound;
}

static sd_status solve(solver *self) {
    const sd_sparse *sparse = &self->problem.sparse;
    sd_run *run = self->run;
    SD_TRY(sd_bellman_hire(run, &self->problem));
    SD_TRY(SD_ALLOC(run, self->next, sparse->states));
    SD_TRY(SD_ALLOC(run->parent, self->answer->policy, sparse->states));
    SD_TRY(SD_ALLOC(run->parent, self->answer->values, sparse->states));
    if (self->goal.values)
        memcpy(self->answer->values, self->goal.values, sparse->states * sizeof(double));
    self->estimate = (sd_estimate){self->answer->values, .is_cold = !self->goal.values};

    run->deadline -= NANOSECONDS_TO_CLOSE * ((int64_t)sparse->entries + sparse->choices);
    sd_status status = self->problem.may_loop ? solve_undiscounted(self) : solve_discounted(self);
    if (status == SD_STOPPED) close_early(self);
    self->answer->method = self->estimate.method;
    self->answer->backups = run->nodes;
    if (status == SD_INVALID) return status;
    SD_TRY(sd_refuse_overflow(run, self->answer->values, sparse->states, &self->answer->culprit));
    return status;
}

sd_status sd_mdp_solve(sd_run *run, const sd_sparse *sparse, sd_mdp_goal goal,
                       sd_mdp_answer *answer) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    *answer = (sd_mdp_answer){.error_bound = INFINITY, .culprit = SD_NO_ID};
    solver self = {&scratch, goal, answer, sd_bellman_of(sparse, goal.discount)};
    self.problem.watcher = goal.watcher;
    return sd_run_join(&scratch, solve(&self));
}

sd_status sd_mdp_evaluate(sd_run *run, const sd_sparse *sparse, const uint32_t *policy,
                          sd_mdp_goal goal, sd_mdp_answer *answer) {
    sd_sparse_builder chain = {.run = run};
    *answer = (sd_mdp_answer){.error_bound = INFINITY, .culprit = SD_NO_ID};
    sd_status status = sd_chain_select(&chain, &(sd_bellman){*sparse}, policy);
    if (status == SD_OK) status = sd_mdp_solve(run, &chain.sparse, goal, answer);
    if (answer->values) memcpy(answer->policy, policy, sparse->states * sizeof *policy);
    sd_sparse_release(&chain.sparse);
    return status;
}
