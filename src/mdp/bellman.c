#include "mdp/bellman.h"

#include "core/parallel.h"

#include <string.h>

enum {
    ENTRIES_PER_TICK = 1 << 15,
    ENTRIES_PER_THREAD = 1 << 17, /* fewer do not repay starting it */
};

/* Values that differ by more than this share of their size never tie, however small they are. */
#define WIDEST_TIE 1e-6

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

/* The best value of a state, and that of the choice picked. */
typedef struct backup {
    double best, picked;
} backup;

SD_INLINE backup pick_none(const sd_sweep *sweep, const sd_bellman *problem, uint32_t state) {
    const uint32_t *range = problem->sparse.first_choice + state;
    double best = -INFINITY;
    for (uint32_t choice = range[0]; choice < range[1]; choice++) {
        double q = sd_mdp_q(&problem->sparse, choice, problem->discount, sweep->values);
        if (sweep->q) sweep->q[choice] = q;
        best = SD_MAX(best, q);
    }
    return (backup){best, best};
}

SD_INLINE backup pick_first(const sd_sweep *sweep, const sd_bellman *problem, uint32_t state) {
    const uint32_t *range = problem->sparse.first_choice + state;
    backup found = {-INFINITY, -INFINITY};
    uint32_t pick = range[0];
    for (uint32_t choice = range[0]; choice < range[1]; choice++) {
        double q = sd_mdp_q(&problem->sparse, choice, problem->discount, sweep->values);
        double widest = WIDEST_TIE * (fabs(q) + fabs(problem->sparse.reward[choice]));
        bool is_better = q - SD_MIN(sweep->margin, widest) > found.picked;
        if (sweep->q) sweep->q[choice] = q;
        found.best = SD_MAX(found.best, q);
        found.picked = is_better ? q : found.picked;
        pick = is_better ? choice : pick;
    }
    sweep->policy[state] = pick;
    return found;
}

SD_INLINE backup pick_better(const sd_sweep *sweep, const sd_bellman *problem, uint32_t state,
                             uint32_t *switches) {
    const uint32_t *range = problem->sparse.first_choice + state;
    uint32_t held = sweep->policy[state], pick = held;
    double kept = sd_mdp_q(&problem->sparse, held, problem->discount, sweep->values), best = kept;
    for (uint32_t choice = range[0]; choice < range[1]; choice++) {
        if (choice == held || sweep->q[choice] + sweep->drift < best) continue;
        double q = sd_mdp_q(&problem->sparse, choice, problem->discount, sweep->values);
        sweep->q[choice] = q - sweep->drift;
        pick = q > best ? choice : pick;
        best = SD_MAX(best, q);
    }
    sweep->q[held] = kept - sweep->drift;
    bool is_gain = best > kept + sweep->margin;
    sweep->policy[state] = is_gain ? pick : held;
    *switches += is_gain;
    return (backup){best, best};
}

static void merge(sd_change *total, sd_change part) {
    total->low = SD_MIN(total->low, part.low);
    total->high = SD_MAX(total->high, part.high);
    total->magnitude = SD_MAX(total->magnitude, part.magnitude);
    total->switches += part.switches;
}

static const sd_change no_change = {INFINITY, -INFINITY};

/* The copies tell the compiler that writing a value moves no array. */
SD_INLINE sd_change sweep_as(const sd_sweep *shared, sd_pick pick, uint32_t from, uint32_t to) {
    const sd_sweep sweep = *shared;
    const sd_bellman problem = *shared->problem;
    sd_change change = no_change;
    for (uint32_t state = from; state < to; state++) {
        backup found = pick == SD_PICK_NONE    ? pick_none(&sweep, &problem, state)
                       : pick == SD_PICK_FIRST ? pick_first(&sweep, &problem, state)
                                               : pick_better(&sweep, &problem, state, &change.switches);
        double old = sweep.values[state];
        sweep.next[state] = found.best;
        change.low = SD_MIN(change.low, found.picked - old);
        change.high = SD_MAX(change.high, found.best - old);
        change.magnitude = SD_MAX(change.magnitude, fabs(found.best) + fabs(found.best - old));
        if (SD_UNLIKELY(isnan(found.best - old))) return (sd_change){-INFINITY, INFINITY, INFINITY};
    }
    return change;
}

static sd_change sweep_states(const sd_sweep *sweep, uint32_t from, uint32_t to) {
    switch (sweep->pick) {
    case SD_PICK_NONE: return sweep_as(sweep, SD_PICK_NONE, from, to);
    case SD_PICK_FIRST: return sweep_as(sweep, SD_PICK_FIRST, from, to);
    default: return sweep_as(sweep, SD_PICK_BETTER, from, to);
    }
}

sd_change sd_sweep_now(const sd_sweep *sweep) {
    return sweep_states(sweep, 0, sweep->problem->sparse.states);
}

typedef struct shared_sweep {
    const sd_sweep *sweep;
    uint32_t stride; /* states taken at a time */
    atomic_size_t next_state;
    sd_change *changes; /* by member */
} shared_sweep;

static sd_status sweep_share(sd_run *run, unsigned member, void *context) {
    shared_sweep *shared = context;
    const sd_sparse *sparse = &shared->sweep->problem->sparse;
    shared->changes[member] = no_change;
    for (size_t from; (from = atomic_fetch_add(&shared->next_state, shared->stride)) < sparse->states;) {
        uint32_t to = (uint32_t)SD_MIN(from + shared->stride, sparse->states);
        merge(&shared->changes[member], sweep_states(shared->sweep, (uint32_t)from, to));
        uint32_t entries = sparse->first_entry[sparse->first_choice[to]] -
                           sparse->first_entry[sparse->first_choice[from]];
        SD_TRY(sd_tick(run, 1 + entries / 4));
    }
    return SD_OK;
}

sd_status sd_sweep_run(sd_run *run, const sd_sweep *sweep, sd_change *change) {
    const sd_sparse *sparse = &sweep->problem->sparse;
    size_t work = (size_t)sparse->entries + sparse->choices;
    unsigned members = (unsigned)SD_MIN(run->threads, 1 + work / (2 * ENTRIES_PER_THREAD));
    sd_change changes[SD_MAX_THREADS];
    shared_sweep shared = {sweep, (uint32_t)(1 + (size_t)sparse->states * ENTRIES_PER_TICK / work),
                           .changes = changes};
    SD_TRY(sd_count_backups(run, sparse->states, 0));
    SD_TRY(members > 1 ? sd_parallel(run, members, sweep_share, &shared)
                       : sweep_share(run, 0, &shared));
    *change = no_change;
    for (unsigned i = 0; i < members; i++) merge(change, changes[i]);
    return SD_OK;
}

sd_status sd_refuse_overflow(sd_run *run, const double *values, uint32_t count, uint32_t *culprit) {
    for (uint32_t state = 0; state < count; state++) {
        if (fabs(values[state]) <= DBL_MAX / 4) continue;
        *culprit = state;
        return sd_invalid(run, SD_KEY(NULL, "model"), "the values are too large for a number to hold");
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
