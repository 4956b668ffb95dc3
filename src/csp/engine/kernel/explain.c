/* Spells out reasons. A literal that is weaker than the one inferred gets weaker premises, which
 * makes for more general clauses (Feydy and Stuckey, "Lazy clause generation reengineered"). */
#include "csp/engine/kernel/domain.h"

enum { LASTING_GLUE = 6 }; /* a used clause this tight outlives two reductions, others one */

void sd_kernel_explain_sum(sd_kernel *kernel, const sd_term *terms, uint32_t count,
                           uint32_t skipped, sd_wide limit, uint32_t time) {
    sd_wide surplus = -limit - 1;
    for (uint32_t i = 0; i < count; i++)
        if (i != skipped)
            surplus += (sd_wide)terms[i].weight * lower_at(kernel, side_view(terms[i].side), time);
    for (uint32_t i = count; i-- > 0;) {
        sd_side side = terms[i].side;
        if (i == skipped || kernel->last[side] == 0) continue;
        int64_t bound = lower_at(kernel, side_view(side), time);
        if (surplus >= terms[i].weight) {
            int64_t rise = bound - kernel->root[side];
            if ((sd_wide)rise * terms[i].weight > surplus)
                rise = (int64_t)floor_divide(surplus, terms[i].weight);
            surplus -= (sd_wide)rise * terms[i].weight;
            bound -= rise;
        }
        premise(kernel, (sd_literal){bound, side});
    }
    kernel->work += count;
}

static void explain_row(sd_kernel *kernel, const sd_row *row, uint32_t index, sd_literal literal,
                        uint32_t time) {
    sd_wide limit = row->limit;
    if (index < row->count) {
        premise(kernel, raised(row->guard));
        limit -= (sd_wide)row->terms[index].weight * negation(literal).bound;
    }
    sd_kernel_explain_sum(kernel, row->terms, row->count, index, limit, time);
}

static void explain_gap(sd_kernel *kernel, const sd_kernel_edge *edge, uint32_t time) {
    int64_t most = -lower_at(kernel, side_view(edge->to ^ 1), time);
    premise(kernel, (sd_literal){-most, edge->to ^ 1});
    premise(kernel, (sd_literal){most + 1 - edge->weight, edge->from});
}

static void explain_clause(sd_kernel *kernel, sd_clause *clause, sd_side inferred) {
    clause->credit = clause->glue <= LASTING_GLUE ? 2 : 1;
    for (uint32_t i = 0; i < clause->count; i++)
        if (clause->literals[i].side != inferred) premise(kernel, negation(clause->literals[i]));
}

void sd_kernel_explain(sd_kernel *kernel, sd_literal literal, sd_reason reason, uint32_t time) {
    switch ((sd_reason_kind)reason.kind) {
    case SD_BY_CHOICE:
    case SD_BY_FACT: break;
    case SD_BY_FLAG: premise(kernel, raised(reason.data)); break;
    case SD_BY_CLAUSE: explain_clause(kernel, clause_at(kernel, reason.data), literal.side); break;
    case SD_BY_EDGE: {
        const sd_kernel_edge *edge = &kernel->edges.items[kernel->hook_sources[reason.data]];
        premise(kernel, raised(edge->guard));
        premise(kernel, (sd_literal){literal.bound - edge->weight, edge->from});
        break;
    }
    case SD_BY_GAP:
        explain_gap(kernel, &kernel->edges.items[kernel->hook_sources[reason.data]], time);
        break;
    case SD_BY_ROW:
        explain_row(kernel, &kernel->rows.items[reason.id], reason.data, literal, time);
        break;
    case SD_BY_BOUND:
    case SD_BY_HOLES:
    case SD_BY_LAST_VALUE: sd_domain_explain(kernel, literal, reason, time); break;
    case SD_BY_PREMISES:
        for (uint32_t i = 0; i < reason.id; i++)
            premise(kernel, kernel->premises.items[reason.data + i]);
        break;
    case SD_BY_PROPAGATOR: {
        sd_propagator *self = kernel->propagators.items[reason.id];
        self->type->explain(kernel, self, literal, reason.data, time);
        break;
    }
    }
}

void sd_kernel_explain_conflict(sd_kernel *kernel) {
    sd_kernel_explain(kernel, kernel->failed, kernel->failed_reason, (uint32_t)kernel->trail.count);
    premise(kernel, negation(kernel->failed));
}
