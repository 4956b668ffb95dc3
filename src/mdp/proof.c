#include "mdp/proof.h"

#include "mdp/ending.h"
#include "mdp/methods.h"
#include "mdp/sweep.h"

#include <string.h>

/* Covers the rounding of a bound's own arithmetic. */
#define ROUND_UP (1 + 16 * DBL_EPSILON)

sd_proof sd_prove_discounted(const sd_bellman *problem, sd_change change, bool may_shift,
                             double *values) {
    double reach = 1 / (1 - problem->discount), shift = 0;
    sd_proof proof = {.residual = SD_MAX(change.high, -change.low),
                      .rounding = sd_rounding(problem, change.magnitude)};
    if (isinf(proof.rounding)) return (sd_proof){INFINITY, INFINITY, INFINITY};
    double spread = sd_residual(problem, change);
    if (may_shift && spread + proof.rounding < proof.residual) {
        shift = (change.low + change.high) / 2 * reach;
        double magnitude = 0;
        for (uint32_t state = 0; state < problem->sparse.states; state++) {
            values[state] += shift;
            magnitude = SD_MAX(magnitude, fabs(values[state]));
        }
        /* Values that have shrunk have a lower floor, and the sweep's rounding is above it. */
        double excess = SD_MAX(proof.rounding - sd_rounding(problem, magnitude), 0);
        proof.residual = spread + excess;
        proof.rounding -= excess;
    }
    proof.bound =
        ((proof.residual + proof.rounding) * reach + 4 * DBL_EPSILON * fabs(shift)) * ROUND_UP;
    return proof;
}

/* No tied choice's true value is further than this from its state's value. */
static double slack_of(const sd_proof *proof) {
    return proof->tie + proof->residual + 3 * proof->rounding;
}

static double greatest_excess(const double *values, const double *over, uint32_t states) {
    double excess = 0;
    for (uint32_t state = 0; state < states; state++)
        excess = SD_MAX(excess, values[state] - over[state]);
    return excess;
}

/* Sets the bound, given room for a sweep. */
static sd_status solve_with_bonus(sd_run *run, const sd_bellman *merged, const double *values,
                                  double *next, sd_proof *proof) {
    const sd_sparse *sparse = &merged->sparse;
    double slack = slack_of(proof);
    sd_bellman bonused = *merged;
    sd_estimate raised = {.target = slack / 3};
    bonused.watcher.call = NULL;
    SD_TRY(SD_ALLOC(run, bonused.sparse.reward, sparse->choices));
    SD_TRY(SD_ALLOC(run, raised.values, sparse->states));
    for (uint32_t choice = 0; choice < sparse->choices; choice++)
        bonused.sparse.reward[choice] = sparse->reward[choice] + 3 * slack;
    memcpy(raised.values, values, sparse->states * sizeof *values);
    SD_TRY(sd_solve_by_structure(run, &bonused, &raised));

    sd_change change;
    SD_TRY(sd_sweep_run(run, &(sd_sweep){&bonused, raised.values, next}, &change));
    double rounding = sd_rounding(merged, change.magnitude + 3 * slack) + proof->rounding;
    if (!(change.high + rounding < slack)) return SD_OK;
    proof->bound = (greatest_excess(raised.values, values, sparse->states) + rounding) * ROUND_UP;
    return SD_OK;
}

static sd_status prove_undiscounted(sd_run *run, const sd_bellman *merged, const double *values,
                                    double largest_offset, uint64_t most_backups, sd_proof *proof) {
    sd_sweep sweep = {merged, values};
    sd_change change;
    SD_TRY(SD_ALLOC(run, sweep.next, merged->sparse.states));
    SD_TRY(sd_sweep_run(run, &sweep, &change));
    proof->residual = sd_residual(merged, change);
    proof->rounding = sd_rounding(merged, change.magnitude + 2 * largest_offset);
    proof->tie = SD_MAX(proof->tie, proof->residual) + 2 * proof->rounding;
    if (proof->tie == 0) proof->bound = 0;
    if (proof->tie == 0 || !isfinite(proof->tie)) return SD_OK;

    sd_run attempt;
    sd_fork_attempt(run, &attempt, most_backups);
    sd_status status = solve_with_bonus(&attempt, merged, values, sweep.next, proof);
    return attempt.stopped == SD_STOP_MEMORY ? sd_run_join(&attempt, status)
                                             : sd_join_attempt(&attempt, status);
}

sd_status sd_prove_undiscounted(sd_run *run, const sd_bellman *merged, const double *values,
                                double largest_offset, uint64_t most_backups, sd_proof *proof) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    proof->bound = INFINITY;
    return sd_run_join(&scratch, prove_undiscounted(&scratch, merged, values, largest_offset,
                                                    most_backups, proof));
}

/* Solves the model whose plateaus are merged, and says how far its truth can lie above `values`. */
static sd_status solve_relaxed(sd_run *run, const sd_bellman *merged, const double *values,
                               double width, sd_proof proof, double *bound) {
    uint32_t states = merged->sparse.states;
    sd_free_loops plateaus, loops;
    SD_TRY(sd_free_loops_merge_plateaus(run, merged, values, width, &plateaus));
    if (!plateaus.group) return SD_OK;
    sd_bellman relaxed = sd_bellman_of(&plateaus.merged, 1);
    sd_status status = sd_free_loops_merge(run, &relaxed, false, &loops, &(uint32_t){0});
    if (status != SD_OK) return status == SD_INVALID ? SD_OK : status; /* free moves made it pay */
    relaxed = sd_bellman_of(&loops.merged, 1);

    double *levels, *ceiling;
    sd_estimate estimate = {.target = proof.residual};
    SD_TRY(SD_ALLOC(run, levels, plateaus.merged.states));
    SD_TRY(SD_ALLOC(run, estimate.values, loops.merged.states));
    SD_TRY(SD_ALLOC(run, ceiling, states));
    sd_free_loops_project(&plateaus, states, values, levels);
    sd_free_loops_project(&loops, plateaus.merged.states, levels, estimate.values);
    SD_TRY(sd_solve_by_structure(run, &relaxed, &estimate));
    sd_free_loops_lift(&loops, plateaus.merged.states, estimate.values, levels);
    sd_free_loops_lift(&plateaus, states, levels, ceiling);

    double rounding = proof.rounding;
    proof.tie = rounding;
    SD_TRY(sd_prove_undiscounted(run, &relaxed, estimate.values, loops.largest_offset, UINT64_MAX,
                                 &proof));
    *bound = (proof.bound + greatest_excess(ceiling, values, states) + rounding) * ROUND_UP;
    return SD_OK;
}

sd_status sd_prove_ceiling(sd_run *run, const sd_bellman *merged, const double *values,
                           double wanted, uint64_t most_backups, sd_proof *proof) {
    enum { WIDTHS = 6, WIDENING = 128 };
    double width = 4 * proof->tie;
    for (int i = 0; i < WIDTHS && proof->bound > fmax(wanted, width); i++, width *= WIDENING) {
        sd_run attempt;
        double bound = INFINITY;
        sd_fork_attempt(run, &attempt, most_backups);
        SD_TRY(sd_join_attempt(&attempt,
                               solve_relaxed(&attempt, merged, values, width, *proof, &bound)));
        proof->bound = SD_MIN(proof->bound, bound);
    }
    return SD_OK;
}

static bool is_tied(sd_picking picking, uint32_t state, uint32_t choice) {
    const sd_sparse *sparse = &picking.problem->sparse;
    return sd_mdp_q(sparse, choice, 1, picking.values) >=
           sd_best_q(sparse, state, picking.values) - picking.tie;
}

/* The model with only the tied choices, a toll on each step, and a choice that ends play wherever
 * it can rest. The action of each choice is the original choice that it stands for. */
static sd_status levy_toll(sd_run *run, sd_picking picking, double toll, sd_sparse *tolled) {
    const sd_sparse *sparse = &picking.problem->sparse;
    const uint32_t *rest = picking.rest;
    sd_sparse_builder builder = {.run = run};
    for (uint32_t state = 0; state < sparse->states; state++) {
        double least = sd_best_q(sparse, state, picking.values) - picking.tie;
        for (uint32_t c = sparse->first_choice[state]; c < sparse->first_choice[state + 1]; c++) {
            if (sd_mdp_q(sparse, c, 1, picking.values) < least) continue;
            for (uint32_t i = sparse->first_entry[c]; i < sparse->first_entry[c + 1]; i++)
                SD_TRY(sd_sparse_add_entry(&builder, sparse->target[i], sparse->probability[i]));
            SD_TRY(sd_sparse_end_choice(&builder, c, sparse->reward[c] - toll, sparse->may_end[c]));
            SD_TRY(sd_tick(run, 1 + sd_sparse_length(sparse, c)));
        }
        if (rest && rest[state] != SD_NO_ID)
            SD_TRY(sd_sparse_end_choice(&builder, rest[state], -toll, true));
        SD_TRY(sd_sparse_end_state(&builder));
    }
    return sd_sparse_finish(&builder, tolled);
}

static sd_status solve_with_toll(sd_run *run, sd_picking picking, sd_proof *proof) {
    uint32_t *policy = picking.policy, trapped;
    double slack = slack_of(proof);
    sd_sparse sparse;
    SD_TRY(levy_toll(run, picking, 3 * slack, &sparse));
    SD_TRY(sd_find_trap(run, &sparse, &trapped));
    if (trapped != SD_NO_ID) return SD_OK;
    sd_bellman tolled = sd_bellman_of(&sparse, 1);
    sd_estimate lowered = {.target = slack / 3, .is_cold = true};
    SD_TRY(SD_ALLOC(run, lowered.values, sparse.states));
    SD_TRY(sd_solve_by_structure(run, &tolled, &lowered));

    sd_sweep sweep = {&tolled, lowered.values, .pick = SD_PICK_FIRST, policy};
    sd_change change;
    SD_TRY(SD_ALLOC(run, sweep.next, sparse.states));
    SD_TRY(sd_sweep_run(run, &sweep, &change));
    for (uint32_t state = 0; state < sparse.states; state++) {
        policy[state] = sparse.action[policy[state]];
        bool rests = picking.rest && policy[state] == picking.rest[state];
        if (rests && !is_tied(picking, state, policy[state])) return SD_OK;
    }
    double rounding = sd_rounding(&tolled, change.magnitude + 3 * slack);
    if (rounding - change.low < 3 * slack)
        proof->bound =
            (greatest_excess(picking.values, lowered.values, sparse.states) + rounding) * ROUND_UP;
    return SD_OK;
}

sd_status sd_prove_floor(sd_run *run, sd_picking picking, uint64_t most_backups, sd_proof *proof) {
    sd_run attempt;
    sd_fork_attempt(run, &attempt, most_backups);
    proof->bound = INFINITY;
    return sd_join_attempt(&attempt, solve_with_toll(&attempt, picking, proof));
}
