/* With whole multipliers y and a whole factor f, every solution satisfies
 *
 *     (f * objective - y * rows) * x  -  f * cost  <=  -(y * the rows' bounds) - f * offset. */
#include "csp/engine/relaxation/state.h"

#include <math.h>
#include <string.h>

#define LARGEST_WEIGHT 0x1p52

/* Of a row as the simplex has it, scaled. */
static double multiplier_of(const sd_simplex *lp, uint32_t row, bool is_ray) {
    return is_ray ? lp->direction * inverse_row(lp, lp->culprit)[row] : -slack_of(lp, row)->reduced;
}

static void add_multiple(sd_relaxation *self, const sd_inequality *inequality, int64_t multiple) {
    double unit = 1 / inequality->scale;
    for (const sd_coefficient *entry = inequality->entries;
         entry < inequality->entries + inequality->count; entry++)
        self->weights[entry->index] += multiple * (int64_t)(entry->value * unit);
    self->lp.work += inequality->count / 2;
}

/* Fills in the weights, and returns the limit. `*factor` is 0 if the numbers are too large. */
static sd_wide combine(sd_relaxation *self, bool is_ray, int64_t *factor) {
    const sd_simplex *lp = &self->lp;
    const sd_linear *linear = &self->linear;
    double size = 2; /* the scaled weights are below 2 */
    for (uint32_t row = 0; row < lp->row_count; row++)
        size += 2 * fabs(multiplier_of(lp, row, is_ray));
    double whole = floor(LARGEST_WEIGHT / size * linear->objective.scale);
    double scale = is_ray ? LARGEST_WEIGHT / size : whole / linear->objective.scale;
    *factor = !is_ray && whole >= 1 ? (int64_t)whole : 0;
    memset(self->weights, 0, lp->column_count * sizeof *self->weights);
    add_multiple(self, &linear->objective, *factor);
    sd_wide limit = (sd_wide)*factor * (self->program->cost.offset - linear->objective_offset);
    for (uint32_t row = 0; row < lp->row_count && isfinite(size); row++) {
        const sd_inequality *own = &linear->inequalities.items[lp->rows[row].tag];
        int64_t multiple = (int64_t)(multiplier_of(lp, row, is_ray) * scale * own->scale);
        if (multiple == 0) continue;
        add_multiple(self, own, -multiple);
        limit -= (sd_wide)multiple * (multiple > 0 ? own->min : own->max);
    }
    return limit;
}

/* Lists the terms after those of the proofs in use. Returns the slack. */
static sd_wide list_terms(const sd_kernel *kernel, sd_relaxation *self, sd_dual_proof *proof,
                          int64_t factor) {
    sd_term *terms = self->terms.items + proof->first;
    sd_wide slack = proof->limit;
    sd_side cost = self->program->cost.side;
    uint32_t cost_column = self->linear.column_of[cost / 2];
    if (cost_column) self->weights[cost_column - 1] += cost & 1 ? factor : -factor;
    else if (factor > 0) terms[proof->count++] = (sd_term){factor, cost ^ 1};
    for (uint32_t column = 0; column < self->lp.column_count; column++) {
        int64_t weight = self->weights[column];
        terms[proof->count] = (sd_term){weight < 0 ? -weight : weight,
                                        self->linear.columns.items[column] ^ (weight < 0)};
        proof->count += weight != 0;
    }
    for (uint32_t i = 0; i < proof->count; i++)
        slack -= (sd_wide)terms[i].weight * kernel->lower[terms[i].side];
    self->lp.work += 2 * (uint64_t)self->lp.column_count;
    return slack;
}

bool sd_dual_proof_apply(sd_kernel *kernel, sd_relaxation *self, bool is_ray) {
    int64_t factor;
    sd_dual_proof proof = {combine(self, is_ray, &factor)};
    if (self->proof_count > 0) {
        const sd_dual_proof *last = &self->proofs.items[self->proof_count - 1];
        proof.first = last->first + last->count;
    }
    if (SD_RESERVE(kernel->run, self->terms, proof.first + self->lp.column_count + 2) != SD_OK ||
        SD_RESERVE(kernel->run, self->proofs, self->proof_count + 1) != SD_OK)
        return false;
    sd_wide slack = list_terms(kernel, self, &proof, factor);
    const sd_term *terms = self->terms.items + proof.first;
    uint32_t id = (uint32_t)self->proof_count;
    self->proofs.items[id] = proof;
    if (slack < 0) return infer(kernel, SD_FALSE, later(&self->base, id));
    size_t events = kernel->trail.count;
    for (uint32_t i = 0; i < proof.count; i++) {
        /* Past level 0, a lower bound on the cost would be of no use to anything. */
        if (kernel->level > 0 && terms[i].side == (self->program->cost.side ^ 1)) continue;
        if ((sd_wide)terms[i].weight * width(kernel, terms[i].side) <= slack) continue;
        int64_t most = kernel->lower[terms[i].side] + (int64_t)floor_divide(slack, terms[i].weight);
        if (!infer(kernel, (sd_literal){-most, terms[i].side ^ 1}, later(&self->base, id)))
            return false;
    }
    if (kernel->level > 0 && kernel->trail.count > events) {
        save(kernel, &self->proof_count);
        self->proof_count++;
    }
    return true;
}

void sd_dual_proof_explain(sd_kernel *kernel, sd_propagator *base, sd_literal literal,
                           uint32_t data, uint32_t time) {
    const sd_relaxation *self = (sd_relaxation *)base;
    sd_dual_proof proof = self->proofs.items[data];
    const sd_term *terms = self->terms.items + proof.first;
    uint32_t index = 0;
    while (index < proof.count && terms[index].side != (literal.side ^ 1)) index++;
    if (literal.side == SD_FALSE.side) index = proof.count;
    if (index < proof.count) proof.limit -= (sd_wide)terms[index].weight * negation(literal).bound;
    sd_kernel_explain_sum(kernel, terms, proof.count, index, proof.limit, time);
}
