#include "mdp/bellman.h"

#include "core/parallel.h"

#include <stdalign.h>
#include <string.h>

enum { WORK_PER_RANGE = 1 << 15, WORK_PER_THREAD = 1 << 17 };

sd_bellman sd_bellman_of(const sd_sparse *sparse, double discount) {
    uint32_t longest = 0;
    for (uint32_t choice = 0; choice < sparse->choices; choice++)
        longest = SD_MAX(longest, sd_sparse_length(sparse, choice));
    return (sd_bellman){.sparse = *sparse,
                        .discount = discount,
                        .longest_row = longest,
                        .may_end = memchr(sparse->may_end, true, sparse->choices),
                        .may_loop = discount >= 1};
}

static size_t sweep_work(const sd_sparse *sparse) {
    return (sparse->sharing ? 0 : (size_t)sparse->entries) + sparse->choices;
}

sd_status sd_bellman_hire(sd_run *run, sd_bellman *problem) {
    size_t repaid = sweep_work(&problem->sparse) / WORK_PER_THREAD;
    return sd_crew_open(run, (unsigned)SD_MIN(run->threads, repaid), &problem->crew);
}

void sd_change_merge(sd_change *total, sd_change part) {
    total->low = SD_MIN(total->low, part.low);
    total->high = SD_MAX(total->high, part.high);
    total->magnitude = SD_MAX(total->magnitude, part.magnitude);
    total->switches += part.switches;
}

typedef struct tally {
    alignas(64) sd_change change;
} tally;

typedef struct ranges {
    const sd_sparse *sparse;
    sd_range_fn *visit;
    const void *context;
    size_t length;
    tally *tallies; /* by member */
} ranges;

static int64_t visit_range(void *context, unsigned member, size_t range) {
    const ranges *self = context;
    const sd_sparse *sparse = self->sparse;
    uint32_t from = (uint32_t)(range * self->length);
    uint32_t to = (uint32_t)SD_MIN(from + self->length, sparse->states);
    sd_change_merge(&self->tallies[member].change, self->visit(self->context, from, to));
    uint32_t first = sparse->first_choice[from], end = sparse->first_choice[to];
    return end - first + (sparse->first_entry[end] - sparse->first_entry[first]) / 4;
}

sd_status sd_each_range(sd_run *run, const sd_bellman *problem, sd_range_fn *visit,
                        const void *context, sd_change *change) {
    const sd_sparse *sparse = &problem->sparse;
    unsigned members = sd_crew_size(problem->crew);
    tally tallies[SD_MAX_THREADS];
    for (unsigned i = 0; i < members; i++) tallies[i].change = sd_no_change();
    size_t length = 1 + (size_t)sparse->states * WORK_PER_RANGE / sweep_work(sparse);
    SD_TRY(sd_crew_share(run, problem->crew, (sparse->states + length - 1) / length, visit_range,
                         &(ranges){sparse, visit, context, length, tallies}));
    *change = sd_no_change();
    for (unsigned i = 0; i < members; i++) sd_change_merge(change, tallies[i].change);
    return SD_OK;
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
