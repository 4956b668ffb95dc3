/* Turns the constraints of a kernel into hooks on its sides: at the start, and again when enough
 * has been fixed for good. Both times `root` holds the bounds that have been propagated. */
#include "csp/engine/kernel/build.h"
#include "csp/engine/kernel/clauses.h"
#include "csp/engine/kernel/sort.h"

#include <string.h>

#define IS_WIDER(a, b) ((sd_wide)(a).weight * (a).range > (sd_wide)(b).weight * (b).range)
SD_DEFINE_SORT(sort_widest_first, sd_term, IS_WIDER)

static int64_t root_width(const sd_kernel *kernel, sd_side side) {
    return -kernel->root[side ^ 1] - kernel->root[side];
}

static bool has_fallen(const sd_kernel *kernel, sd_flag flag) {
    return kernel->root[flag ^ 1] >= lowered(flag).bound;
}

/* Three terms of weight 1 and no guard, so small that 64 bits hold any sum of them. Such a row
 * keeps no slack, and has no turns. */
static bool is_triple(const sd_kernel *kernel, const sd_row *row) {
    const int64_t large = SD_CSP_HUGE / 4;
    if (row->count != 3 || row->guard != SD_FLAG_TRUE) return false;
    for (const sd_term *term = row->terms; term < row->terms + 3; term++)
        if (term->weight != 1 || kernel->root[term->side] < -large ||
            kernel->root[term->side ^ 1] < -large)
            return false;
    return row->limit > -large && row->limit < large;
}

/* Returns whether the row can still fail. */
static bool tidy_row(const sd_kernel *kernel, sd_row *row) {
    uint32_t kept = 0;
    sd_wide total_span = 0;
    row->slack = row->limit;
    for (uint32_t i = 0; i < row->count; i++) {
        sd_term term = row->terms[i];
        term.range = root_width(kernel, term.side);
        sd_wide least = (sd_wide)term.weight * kernel->root[term.side];
        row->slack -= least;
        total_span += (sd_wide)term.weight * term.range;
        if (term.range == 0) row->limit -= least;
        else row->terms[kept++] = term;
    }
    row->count = kept;
    sort_widest_first(kernel->run, row->terms, kept);
    row->span = kept ? (sd_wide)row->terms[0].weight * row->terms[0].range : 0;
    return row->slack < total_span && !has_fallen(kernel, row->guard);
}

static bool tidy_group(const sd_kernel *kernel, sd_group *group) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < group->count; i++)
        if (!has_fallen(kernel, group->flags[i])) group->flags[kept++] = group->flags[i];
    group->count = kept;
    return kept > 1;
}

static bool edge_matters(const sd_kernel *kernel, const sd_kernel_edge *edge) {
    return !has_fallen(kernel, edge->guard) &&
           edge->weight - kernel->root[edge->from ^ 1] > kernel->root[edge->to];
}

static void tidy(sd_kernel *kernel) {
    size_t rows = 0, groups = 0, edges = 0;
    for (size_t i = 0; i < kernel->rows.count; i++) {
        if (sd_tick(kernel->run, kernel->rows.items[i].count) != SD_OK) return;
        if (tidy_row(kernel, &kernel->rows.items[i]))
            kernel->rows.items[rows++] = kernel->rows.items[i];
    }
    for (size_t i = 0; i < kernel->groups.count; i++)
        if (tidy_group(kernel, &kernel->groups.items[i]))
            kernel->groups.items[groups++] = kernel->groups.items[i];
    for (size_t i = 0; i < kernel->edges.count; i++)
        if (edge_matters(kernel, &kernel->edges.items[i]))
            kernel->edges.items[edges++] = kernel->edges.items[i];
    kernel->rows.count = rows;
    kernel->groups.count = groups;
    kernel->edges.count = edges;
}

/* Counts a hook while `kernel->hooks` is NULL; afterwards places it. */
SD_INLINE void add_hook(sd_kernel *kernel, sd_side side, uint32_t kind, sd_hook hook,
                        uint32_t source) {
    if (root_width(kernel, side) == 0) return;
    uint32_t at = kernel->lists[side].hooks[kind + 1]++;
    if (!kernel->hooks) return;
    kernel->hooks[at] = hook;
    kernel->hook_sources[at] = source;
}

/* Where the other domain has no holes, the hook leads straight to its flags: a value plus `weight`
 * is a rank, if that is below `other`. */
static sd_hook hook_for(const sd_kernel *kernel, sd_clash clash) {
    const sd_domain *domain = kernel->lists[clash.other].domain;
    if (domain->values.values) return (sd_hook){clash.offset, clash.other};
    return (sd_hook){clash.offset - domain->values.min.integer, domain->first, domain->count};
}

static void add_row_hooks(sd_kernel *kernel, uint32_t id) {
    const sd_row *row = &kernel->rows.items[id];
    const sd_term *terms = row->terms;
    bool is_short = is_triple(kernel, row);
    add_hook(kernel, row->guard, SD_ON_ROW, (sd_hook){0, id}, 0);
    for (uint32_t i = 0; i < row->count; i++) {
        sd_hook hook = {terms[i].weight, id};
        if (is_short)
            hook = (sd_hook){(int64_t)row->limit, terms[(i + 1) % 3].side, terms[(i + 2) % 3].side};
        add_hook(kernel, terms[i].side, is_short ? SD_ON_TRIPLE : SD_ON_ROW, hook, id);
    }
}

static sd_status add_hooks(sd_kernel *kernel) {
    for (uint32_t id = 0; id < kernel->rows.count; id++) {
        SD_TRY(sd_tick(kernel->run, kernel->rows.items[id].count));
        add_row_hooks(kernel, id);
    }
    for (uint32_t id = 0; id < kernel->groups.count; id++) {
        const sd_group *group = &kernel->groups.items[id];
        SD_TRY(sd_tick(kernel->run, group->count));
        for (uint32_t i = 0; i < group->count; i++)
            add_hook(kernel, group->flags[i], SD_ON_GROUP, (sd_hook){0, id}, 0);
    }
    for (uint32_t id = 0; id < kernel->edges.count; id++) {
        sd_kernel_edge edge = kernel->edges.items[id];
        SD_TRY(sd_tick(kernel->run, 2));
        add_hook(kernel, edge.from, SD_ON_EDGE, (sd_hook){edge.weight, edge.to, edge.guard}, id);
        add_hook(kernel, edge.guard, SD_ON_GUARD, (sd_hook){edge.weight, edge.to, edge.from}, id);
    }
    for (size_t i = 0; i < kernel->clashes.count; i++) {
        sd_clash clash = kernel->clashes.items[i];
        SD_TRY(sd_tick(kernel->run, 1));
        add_hook(kernel, clash.side, SD_ON_CLASH, hook_for(kernel, clash), 0);
    }
    for (size_t i = 0; i < kernel->subscriptions.count; i++) {
        sd_subscription entry = kernel->subscriptions.items[i];
        sd_priority priority = kernel->propagators.items[entry.propagator]->type->priority;
        SD_TRY(sd_tick(kernel->run, 1));
        add_hook(kernel, entry.side, entry.kind, (sd_hook){0, entry.propagator, priority}, 0);
    }
    return SD_OK;
}

static sd_status place_hooks(sd_kernel *kernel) {
    sd_block_free(kernel->hooks);
    kernel->hooks = NULL;
    for (sd_side side = 0; side < kernel->side_count; side++)
        memset(kernel->lists[side].hooks, 0, sizeof kernel->lists[side].hooks);
    SD_TRY(add_hooks(kernel));
    uint32_t total = 0;
    for (sd_side side = 0; side < kernel->side_count; side++) {
        SD_TRY(sd_tick(kernel->run, 1));
        uint32_t *starts = kernel->lists[side].hooks;
        starts[0] = total;
        for (int kind = 1; kind <= SD_HOOK_KINDS; kind++) {
            uint32_t count = starts[kind];
            starts[kind] = total;
            total += count;
        }
    }
    SD_TRY(SD_RESIZE(kernel->run, kernel->hook_sources, total));
    SD_TRY(SD_RESIZE(kernel->run, kernel->hooks, total));
    kernel->work += 4 * (uint64_t)total + 2 * (uint64_t)kernel->side_count;
    return add_hooks(kernel);
}

static sd_status fit_queue(sd_run *run, sd_kernel_queue *queue, size_t count) {
    if (queue->items && count <= queue->mask) return SD_OK;
    size_t capacity = 4;
    while (capacity <= count) capacity *= 2;
    *queue = (sd_kernel_queue){.mask = (uint32_t)capacity - 1};
    SD_TRY(SD_ALLOC(run, queue->items, capacity));
    return SD_ALLOC(run, queue->holds, capacity);
}

static sd_status rebuild(sd_kernel *kernel) {
    tidy(kernel);
    SD_TRY(fit_queue(kernel->run, &kernel->row_queue, kernel->rows.count));
    for (int priority = 0; priority < SD_PRIORITIES; priority++)
        SD_TRY(fit_queue(kernel->run, &kernel->queues[priority], kernel->propagators.count));
    kernel->root_changes = 0;
    return place_hooks(kernel);
}

void sd_kernel_simplify(sd_kernel *kernel) {
    sd_clauses_simplify(kernel);
    (void)rebuild(kernel);
}

static void find_read_bounds(sd_kernel *kernel) {
    for (size_t i = 0; i < kernel->domains.count; i++) {
        sd_domain *domain = kernel->domains.items[i];
        const sd_side_lists *lists = &kernel->lists[domain->side];
        domain->tracks_bounds = lists[0].hooks[SD_ON_VALUE] > lists[0].hooks[0] ||
                                lists[1].hooks[SD_ON_VALUE] > lists[1].hooks[0];
    }
    SD_EACH_CLAUSE(place, kernel) {
        const sd_clause *clause = clause_at(kernel, place);
        for (uint32_t i = 0; i < clause->count; i++) {
            sd_domain *domain = domain_of(kernel, clause->literals[i].side);
            if (domain) domain->tracks_bounds = true;
        }
    }
}

/* What was required during the building becomes events, and every constraint gets a first turn. */
static bool prime(sd_kernel *kernel) {
    const sd_reason fact = because(SD_BY_FACT, 0, 0);
    for (sd_side side = 0; side < kernel->side_count; side++) {
        sd_literal required = {kernel->lower[side], side};
        kernel->lower[side] = kernel->root[side];
        if (sd_tick(kernel->run, 1) != SD_OK || !infer(kernel, required, fact)) return false;
    }
    /* There and back, which settles a chain of edges whichever way it was listed. */
    for (size_t i = 0, count = kernel->edges.count; i < 2 * count; i++) {
        const sd_kernel_edge *edge = &kernel->edges.items[i < count ? i : 2 * count - 1 - i];
        sd_literal reach = {kernel->lower[edge->from] + edge->weight, edge->to};
        if (is_false(kernel, reach) && !infer(kernel, lowered(edge->guard), fact)) return false;
        if (is_true(kernel, raised(edge->guard)) && !infer(kernel, reach, fact)) return false;
    }
    sd_kernel_queue *rows = &kernel->row_queue;
    for (; rows->tail < kernel->rows.count; rows->tail++) {
        rows->items[rows->tail] = rows->tail;
        rows->holds[rows->tail] = true;
    }
    for (size_t i = 0; i < kernel->propagators.count; i++)
        sd_kernel_wake(kernel, kernel->propagators.items[i]);
    return true;
}

bool sd_kernel_start(sd_kernel *kernel) {
    if (kernel->is_infeasible || is_halted(kernel)) return false;
    if (!SD_NEW(kernel, kernel->last, kernel->side_count) || rebuild(kernel) != SD_OK) return false;
    sd_clauses_watch_all(kernel);
    find_read_bounds(kernel);
    return !is_halted(kernel) && prime(kernel) && sd_kernel_propagate(kernel);
}
