/* `all_different` on amounts that are known by their bounds: a bound that lies on the value of a
 * fixed view moves past it. O(n) a run, and no flags. */
#include "csp/engine/propagators/propagators.h"

typedef struct member {
    int64_t shift; /* the view's offset less `least` */
    sd_side side;
    uint32_t id;
} member;

typedef struct distinct {
    sd_propagator base;
    const sd_view *views;
    uint32_t count;
    int64_t least;
    uint64_t *taken;   /* by value less `least`: whether a view has been seen to be fixed there */
    uint32_t *holders; /* likewise: which, if so */
    member *order;     /* the first `fixed_count` are those views */
    uint64_t fixed_count;
} distinct;

SD_INLINE bool is_taken(const distinct *self, int64_t value) {
    return has_bit(self->taken, (uint32_t)(value - self->least));
}

/* Raises the lower bound of a view times `sign` past the taken values, which it lies on. */
SD_INLINE bool skip_taken(sd_kernel *kernel, distinct *self, uint32_t id, int64_t sign) {
    sd_view view = sign > 0 ? self->views[id] : negated(self->views[id]);
    int64_t bound = lower(kernel, view) + 1;
    while (bound <= upper(kernel, view) && is_taken(self, sign * bound)) bound++;
    return infer(kernel, at_least(view, bound), later(&self->base, id));
}

static void take(sd_kernel *kernel, distinct *self, uint64_t place) {
    member own = self->order[place];
    uint32_t value = (uint32_t)(kernel->lower[own.side] + own.shift);
    self->order[place] = self->order[self->fixed_count];
    self->order[self->fixed_count] = own;
    self->holders[value] = own.id;
    save(kernel, &self->fixed_count);
    save(kernel, &self->taken[value / 64]);
    self->fixed_count++;
    self->taken[value / 64] |= bit(value);
}

static bool sweep(sd_kernel *kernel, distinct *self) {
    kernel->work += (self->count - self->fixed_count) / 2;
    const int64_t *bounds = kernel->lower;
    const uint64_t *taken = self->taken;
    for (uint64_t place = self->fixed_count, count = self->count; place < count; place++) {
        const member *own = &self->order[place];
        uint32_t least = (uint32_t)(own->shift + bounds[own->side]);
        uint32_t most = (uint32_t)(own->shift - bounds[own->side ^ 1]);
        bool is_low_taken = has_bit(taken, least), is_high_taken = has_bit(taken, most);
        if (SD_LIKELY(!(is_low_taken | is_high_taken | (least == most)))) continue;
        if ((is_low_taken && !skip_taken(kernel, self, own->id, 1)) ||
            (is_high_taken && !skip_taken(kernel, self, own->id, -1)))
            return false;
        if (is_fixed(kernel, own->side) && !is_taken(self, lower(kernel, self->views[own->id])))
            take(kernel, self, place);
    }
    return true;
}

static bool propagate(sd_kernel *kernel, sd_propagator *base) {
    distinct *self = (distinct *)base;
    uint64_t fixed_count = self->fixed_count;
    if (!sweep(kernel, self)) return false;
    if (self->fixed_count != fixed_count) sd_kernel_wake(kernel, base);
    return true;
}

static void explain(sd_kernel *kernel, sd_propagator *base, sd_literal literal, uint32_t id,
                    uint32_t time) {
    const distinct *self = (distinct *)base;
    int64_t sign = literal.side == self->views[id].side ? 1 : -1;
    sd_view view = sign > 0 ? self->views[id] : negated(self->views[id]);
    int64_t first = lower_at(kernel, view, time);
    premise(kernel, at_least(view, first));
    for (int64_t value = first; value < literal.bound + view.offset; value++)
        premise_bounds(kernel, self->views[self->holders[sign * value - self->least]]);
}

void sd_post_distinct(sd_kernel *kernel, const sd_view *views, uint32_t count, int64_t least,
                      int64_t most) {
    static const sd_propagator_type type = {propagate, explain, SD_CHEAP};
    distinct *self = sd_kernel_propagator(kernel, &type, sizeof *self);
    if (!self) return;
    *self = (distinct){self->base, views, count, least};
    if (!SD_NEW(kernel, self->holders, (size_t)(most - least) + 1) ||
        !SD_NEW(kernel, self->taken, words_for((size_t)(most - least) + 1)) ||
        !SD_NEW(kernel, self->order, count))
        return;
    for (uint32_t id = 0; id < count; id++) {
        self->order[id] = (member){views[id].offset - least, views[id].side, id};
        subscribe_bounds(kernel, &self->base, views[id]);
    }
}
