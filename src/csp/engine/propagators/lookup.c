/* A constant array read at a variable index. Keeps the result's bounds on living cells, and removes
 * the cells outside them. Amortised O(1) a run along a branch. */
#include "csp/engine/kernel/sort.h"
#include "csp/engine/propagators/propagators.h"

typedef struct lookup {
    sd_propagator base;
    sd_view result;
    sd_domain *index;
    sd_keyed *cells;     /* ascending, each with its flag */
    uint64_t skipped[2]; /* how many are known to be gone, at the low end and at the high end */
} lookup;

/* In a reason: a bound of the result, or a cell's removal. */
enum { LOW_END, HIGH_END, FIRST_CELL };

/* The cells as seen from one end, where the result is negated along with them. */
static sd_keyed cell_from(const lookup *self, uint32_t end, uint64_t place) {
    if (end == LOW_END) return self->cells[place];
    sd_keyed cell = self->cells[self->index->count - 1 - place];
    return (sd_keyed){-cell.key, cell.id};
}

static sd_view result_from(const lookup *self, uint32_t end) {
    return end == LOW_END ? self->result : negated(self->result);
}

SD_INLINE bool trim(sd_kernel *kernel, lookup *self, uint32_t end) {
    sd_view result = result_from(self, end);
    int64_t least = lower(kernel, result);
    uint64_t place = self->skipped[end];
    for (; place < self->index->count; place++) {
        sd_keyed cell = cell_from(self, end, place);
        if (cell.key >= least && !is_false(kernel, raised(cell.id))) break;
        uint32_t data = FIRST_CELL + 2 * (uint32_t)place + end;
        if (!infer(kernel, lowered(cell.id), later(&self->base, data))) return false;
    }
    if (place == self->index->count) return true; /* the domain will find itself empty */
    if (place != self->skipped[end]) {
        kernel->work += place - self->skipped[end];
        save(kernel, &self->skipped[end]);
        self->skipped[end] = place;
    }
    return infer(kernel, at_least(result, cell_from(self, end, place).key),
                 later(&self->base, end));
}

static bool propagate(sd_kernel *kernel, sd_propagator *base) {
    return trim(kernel, (lookup *)base, LOW_END) && trim(kernel, (lookup *)base, HIGH_END);
}

static void explain(sd_kernel *kernel, sd_propagator *base, sd_literal literal, uint32_t data,
                    uint32_t time) {
    const lookup *self = (lookup *)base;
    uint32_t end = data & 1;
    sd_view result = result_from(self, end);
    if (data >= FIRST_CELL) {
        premise(kernel, at_least(result, cell_from(self, end, (data - FIRST_CELL) / 2).key + 1));
        return;
    }
    for (uint32_t place = 0; cell_from(self, end, place).key < literal.bound + result.offset;
         place++)
        premise(kernel, lowered(cell_from(self, end, place).id));
}

void sd_post_lookup(sd_kernel *kernel, sd_view result, sd_domain *index, const int64_t *cells) {
    static const sd_propagator_type type = {propagate, explain, SD_CHEAP};
    lookup *self = sd_kernel_propagator(kernel, &type, sizeof *self);
    if (!self || !SD_NEW(kernel, self->cells, index->count)) return;
    self->result = result;
    self->index = index;
    for (uint32_t rank = 0; rank < index->count; rank++)
        self->cells[rank] = (sd_keyed){cells[rank], flag_of(index, rank)};
    sd_sort_keyed(kernel->run, self->cells, index->count);
    subscribe_bounds(kernel, &self->base, result);
    sd_kernel_subscribe(kernel, &self->base, index->side, SD_ON_VALUE);
}
