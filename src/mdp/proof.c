#include "mdp/proof.h"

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
        proof.residual = spread;
        shift = (change.low + change.high) / 2 * reach;
        for (uint32_t state = 0; state < problem->sparse.states; state++) values[state] += shift;
    }
    proof.bound =
        ((proof.residual + proof.rounding) * reach + 4 * DBL_EPSILON * fabs(shift)) * ROUND_UP;
    return proof;
}

/* Sets the bound, given room for a sweep. */
static sd_status solve_with_bonus(sd_run *run, const sd_bellman *merged, const double *values,
                                  double *next, sd_proof *proof) {
    const sd_sparse *sparse = &merged->sparse;
    double slack = sd_proof_slack(proof), margin = 0;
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
    for (uint32_t state = 0; state < sparse->states; state++)
        margin = SD_MAX(margin, raised.values[state] - values[state]);
    proof->bound = (margin + rounding) * ROUND_UP;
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

static sd_status prove_ceiling(sd_run *run, const sd_bellman *merged, const double *values,
                               double largest_offset, uint64_t most_backups, sd_proof *proof) {
    uint32_t states = merged->sparse.states;
    sd_loops plateaus;
    SD_TRY(sd_loops_merge_plateaus(run, merged, values, 4 * proof->tie, &plateaus));
    if (!plateaus.group) return SD_OK;
    sd_bellman relaxed = sd_bellman_of(&plateaus.merged, 1);
    double *levels, gap = 0;
    SD_TRY(SD_ALLOC(run, levels, plateaus.merged.states));
    sd_loops_project(&plateaus, states, values, levels);
    for (uint32_t state = 0; state < states; state++)
        gap = SD_MAX(gap, levels[plateaus.group[state]] - values[state]);
    SD_TRY(prove_undiscounted(run, &relaxed, levels, largest_offset, most_backups, proof));
    proof->bound = (proof->bound + gap) * ROUND_UP;
    return SD_OK;
}

sd_status sd_prove_ceiling(sd_run *run, const sd_bellman *merged, const double *values,
                           double largest_offset, uint64_t most_backups, sd_proof *proof) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    proof->bound = INFINITY;
    return sd_run_join(
        &scratch, prove_ceiling(&scratch, merged, values, largest_offset, most_backups, proof));
}
