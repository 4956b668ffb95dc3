/* Differences that form a cycle of positive weight push each other until a domain is empty, which
 * takes as long as the domains are wide. This finds such a cycle behind the latest event, by
 * Brent's method. A row counts as a difference of two terms of one weight, given the rest. */
#include "csp/engine/kernel/kernel.h"

/* An event's side is at least `from` plus `weight`, and the event at `cause` made that matter. */
typedef struct link {
    sd_side from;
    sd_wide weight;
    uint32_t cause;
} link;

static link link_from(const sd_kernel *kernel, sd_side from, uint32_t time) {
    sd_literal reached = {lower_at(kernel, side_view(from), time), from};
    return (link){from, (sd_wide)kernel->trail.items[time].bound - reached.bound,
                  time_of(kernel, reached)};
}

/* Its cause is 0 if there is none. */
static link link_behind(const sd_kernel *kernel, uint32_t time) {
    sd_reason reason = kernel->trail.items[time].reason;
    link latest = {0};
    if (reason.kind == SD_BY_EDGE) {
        const sd_kernel_edge *edge = &kernel->edges.items[kernel->hook_sources[reason.data]];
        return link_from(kernel, edge->from, time);
    }
    const sd_row *row = reason.kind == SD_BY_ROW ? &kernel->rows.items[reason.id] : NULL;
    for (uint32_t i = 0; row && reason.data < row->count && i < row->count; i++) {
        if (i == reason.data || row->terms[i].weight != row->terms[reason.data].weight) continue;
        link own = link_from(kernel, row->terms[i].side, time);
        if (own.cause > latest.cause) latest = own;
    }
    return latest;
}

static void premise_link(sd_kernel *kernel, uint32_t time, sd_side from) {
    sd_reason reason = kernel->trail.items[time].reason;
    if (reason.kind == SD_BY_EDGE) {
        premise(kernel, raised(kernel->edges.items[kernel->hook_sources[reason.data]].guard));
        return;
    }
    const sd_row *row = &kernel->rows.items[reason.id];
    premise(kernel, raised(row->guard));
    for (uint32_t i = 0; i < row->count; i++)
        if (i != reason.data && row->terms[i].side != from)
            premise_lower(kernel, side_view(row->terms[i].side));
}

bool sd_kernel_check_for_cycle(sd_kernel *kernel) {
    uint32_t time = (uint32_t)kernel->trail.count - 1, mark = time;
    sd_wide weight = 0;
    for (uint32_t steps = 1;; steps++) {
        link next = link_behind(kernel, time);
        if (next.cause == 0 || sd_tick(kernel->run, 8) != SD_OK) return true;
        weight += next.weight;
        time = next.cause;
        if (next.from == kernel->trail.items[mark].side) break;
        if ((steps & (steps - 1)) == 0) mark = time, weight = 0;
    }
    if (weight <= 0) return true;
    for (link next; mark != time; mark = next.cause) {
        next = link_behind(kernel, mark);
        premise_link(kernel, mark, next.from);
    }
    return conclude(kernel, SD_FALSE);
}
