#include "mdp/bellman.h"

#include <string.h>

sd_bellman sd_bellman_of(const sd_sparse *sparse, double discount) {
    uint32_t longest = 0;
    for (size_t choice = 0; choice < sparse->choices; choice++)
        longest = SD_MAX(longest, sparse->first_entry[choice + 1] - sparse->first_entry[choice]);
    return (sd_bellman){.sparse = *sparse,
                        .discount = discount,
                        .longest_row = longest,
                        .may_end = memchr(sparse->may_end, true, sparse->choices),
                        .may_loop = discount >= 1};
}

void sd_fork_attempt(sd_run *parent, sd_run *child, uint64_t most_backups) {
    sd_run_fork(parent, child);
    child->node_limit = SD_MIN(child->node_limit, most_backups);
}

sd_status sd_join_attempt(sd_run *child, sd_status status) {
    const sd_run *parent = child->parent;
    bool was_tighter = child->node_limit < parent->node_limit - parent->nodes;
    bool gave_up =
        child->stopped == SD_STOP_MEMORY || (child->stopped == SD_STOP_NODES && was_tighter);
    return sd_run_join(child, status == SD_STOPPED && gave_up && !parent->halted ? SD_OK : status);
}

sd_status sd_refuse_overflow(sd_run *run, const double *values, uint32_t count, uint32_t *culprit) {
    for (uint32_t state = 0; state < count; state++) {
        if (fabs(values[state]) <= DBL_MAX / 4) continue;
        *culprit = state;
        return sd_invalid(run, SD_KEY(NULL, "model"),
                          "the values are too large for a number to hold");
    }
    return SD_OK;
}

void sd_watch(sd_run *run, const sd_bellman *problem, sd_mdp_step step, sd_change change) {
    if (!problem->watcher.call || !(run->trace || run->progress)) return;
    step.residual = SD_MAX(change.high, -change.low);
    double slack = step.residual + sd_rounding(problem, change.magnitude);
    step.error_bound = problem->discount < 1 ? slack / (1 - problem->discount) : INFINITY;
    problem->watcher.call(problem->watcher.context, run, &step);
}

bool sd_is_finished(sd_finish *finish, const sd_bellman *problem, sd_change change) {
    double residual = sd_residual(problem, change), floor = sd_rounding(problem, change.magnitude);
    if (isinf(floor) || residual <= SD_MAX(finish->target, floor / 4)) return true;
    if (finish->least == 0 || residual < finish->least) {
        finish->least = residual;
        finish->waited = 0;
        return false;
    }
    /* Rounding can keep the values of a periodic chain swinging well above the floor. */
    return residual <= floor || (residual <= 0x1p16 * floor && ++finish->waited > finish->patience);
}

sd_status sd_chain_select(sd_sparse_builder *chain, const sd_sparse *sparse,
                          const uint32_t *policy) {
    enum { AHEAD = 16 };
    sd_sparse *rows = &chain->sparse;
    rows->states = rows->choices = rows->entries = 0;
    SD_TRY(sd_sparse_reserve(chain, sparse->states, sparse->states,
                             1 + (size_t)sparse->entries * sparse->states / sparse->choices));
    for (uint32_t state = 0; state < sparse->states; state++) {
        uint32_t soon = sparse->first_entry[policy[SD_MIN(state + AHEAD, sparse->states - 1)]];
        __builtin_prefetch(sparse->target + soon);
        __builtin_prefetch(sparse->target + soon + 8);
        __builtin_prefetch(sparse->probability + soon);
        __builtin_prefetch(sparse->probability + soon + 8);
        uint32_t choice = policy[state], first = sparse->first_entry[choice];
        uint32_t count = sparse->first_entry[choice + 1] - first;
        if (rows->entries + count > chain->entry_room)
            SD_TRY(sd_sparse_reserve(chain, 0, 0, rows->entries + count));
        memcpy(rows->target + rows->entries, sparse->target + first, count * sizeof(uint32_t));
        memcpy(rows->probability + rows->entries, sparse->probability + first,
               count * sizeof(double));
        rows->entries += count;
        SD_TRY(sd_sparse_end_choice(chain, sparse->action[choice], sparse->reward[choice],
                                    sparse->may_end[choice]));
        SD_TRY(sd_sparse_end_state(chain));
        SD_TRY(sd_tick(chain->run, 1 + count / 8));
    }
    return SD_OK;
}
