#include "mdp/proof.h"

#include "mdp/ending.h"
#include "mdp/methods.h"
#include "mdp/sweep.h"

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
    proof.bound = ((proof.residual + proof.rounding) * reach + 4 * DBL_EPSILON * fabs(shift)) * ROUND_UP;
    return proof;
}

static sd_status prove_undiscounted(sd_run *run, const sd_bellman *merged, const double *values,
                                    double largest_offset, sd_proof *proof) {
    const sd_sparse *sparse = &merged->sparse;
    sd_sweep sweep = {merged, values};
    sd_change change;
    SD_TRY(SD_ALLOC(run, sweep.next, sparse->states));
    SD_TRY(SD_ALLOC(run, sweep.q, sparse->choices));
    SD_TRY(sd_sweep_run(run, &sweep, &change));
    proof->residual = sd_residual(merged, change);
    proof->rounding = sd_rounding(merged, change.magnitude + 2 * largest_offset);
    proof->tie = SD_MAX(proof->tie, proof->residual) + 2 * proof->rounding;
    /* No tied choice's true advantage is further than this from 0. */
    double slack = proof->tie + proof->residual + 3 * proof->rounding;
    if (slack == 0) proof->bound = 0;
    if (slack == 0 || !isfinite(slack)) return SD_OK;

    sd_bellman bonused = *merged;
    bonused.watcher.call = NULL;
    bonused.sparse.reward = sweep.q;
    for (uint32_t state = 0; state < sparse->states; state++)
        for (uint32_t c = sparse->first_choice[state]; c < sparse->first_choice[state + 1]; c++)
            sweep.q[c] = sweep.q[c] - values[state] + 3 * slack;
    sd_estimate margins = {.target = slack / 2};
    SD_TRY(SD_ALLOC(run, margins.values, sparse->states));
    SD_TRY(sd_solve_by_structure(run, &bonused, &margins));

    SD_TRY(sd_sweep_run(run, &(sd_sweep){&bonused, margins.values, sweep.next}, &change));
    if (change.high + sd_rounding(merged, change.magnitude + 3 * slack) < slack * 0.99)
        proof->bound = change.magnitude * ROUND_UP;
    return SD_OK;
}

sd_status sd_prove_undiscounted(sd_run *run, const sd_bellman *merged, const double *values,
                                double tie, double largest_offset, uint64_t most_backups,
                                sd_proof *proof) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    bool is_slice = most_backups < scratch.node_limit;
    if (is_slice) scratch.node_limit = most_backups;
    *proof = (sd_proof){.bound = INFINITY, .tie = tie};
    sd_status status = prove_undiscounted(&scratch, merged, values, largest_offset, proof);
    bool gave_up = status == SD_STOPPED && is_slice && scratch.stopped == SD_STOP_NODES;
    return sd_run_join(&scratch, gave_up ? SD_OK : status);
}

static sd_status pick_ending_policy(sd_run *run, const sd_bellman *problem, const sd_loops *loops,
                                    const double *values, double tie, uint32_t *policy) {
    const sd_sparse *sparse = &problem->sparse;
    bool *is_tied;
    uint32_t *rest = NULL;
    SD_TRY(SD_ALLOC(run, is_tied, sparse->choices));
    if (loops->rest) SD_TRY(SD_ALLOC(run, rest, sparse->states));
    for (uint32_t state = 0; state < sparse->states; state++) {
        uint32_t first = sparse->first_choice[state], end = sparse->first_choice[state + 1];
        double best = -INFINITY;
        for (uint32_t choice = first; choice < end; choice++)
            best = fmax(best, sd_mdp_q(sparse, choice, 1, values));
        policy[state] = first;
        for (uint32_t choice = end; choice-- > first;) {
            is_tied[choice] = (loops->is_inner && loops->is_inner[choice]) ||
                              sd_mdp_q(sparse, choice, 1, values) >= best - tie;
            if (is_tied[choice]) policy[state] = choice;
        }
        if (rest) rest[state] = fabs(values[state]) <= tie ? loops->rest[state] : SD_NO_ID;
        SD_TRY(sd_tick(run, 1 + (sparse->first_entry[end] - sparse->first_entry[first]) / 2));
    }
    return sd_policy_mend(run, sparse, (sd_ending){is_tied, rest}, policy);
}

sd_status sd_pick_ending_policy(sd_run *run, const sd_bellman *problem, const sd_loops *loops,
                                const double *values, double tie, uint32_t *policy) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    return sd_run_join(&scratch, pick_ending_policy(&scratch, problem, loops, values, tie, policy));
}
