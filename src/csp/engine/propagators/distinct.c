/* `all_different` on amounts that are known by their bounds: a bound that lies on the value of a
 * fixed view moves past it. O(n) a run, and no flags. */
#include "csp/engine/propagators/propagators.h"

typedef struct distinct {
    sd_propagator base;
    const sd_view *views;
    uint32_t count;
    int64_t least;
    uint32_t *holders; /* by value less `least`: the place in `order` of the view fixed there */
    uint32_t *order;   /* the first `fixed_count` are fixed, and have been seen to be */
    uint64_t fixed_count;
} distinct;

/* Entries are left behind on backtracking, so each is checked. */
static uint32_t holder_of(const sd_kernel *kernel, const distinct *self, int64_t value) {
    uint32_t place = self->holders[value - self->least];
    bool holds =
        place < self->fixed_count && lower(kernel, self->views[self->order[place]]) == value;
    return holds ? self->order[place] : SD_NO_ID;
}

SD_INLINE bool step_past_holders(sd_kernel *kernel, distinct *self, sd_view view, int64_t sign) {
    for (uint32_t holder;
         (holder = holder_of(kernel, self, sign * lower(kernel, view))) != SD_NO_ID;)
        if (!infer(kernel, at_least(view, lower(kernel, view) + 1), later(&self->base, holder)))
            return false;
    return true;
}

static bool propagate(sd_kernel *kernel, sd_propagator *base) {
    distinct *self = (distinct *)base;
    save(kernel, &self->fixed_count);
    kernel->work += self->count - self->fixed_count;
    for (uint64_t place = self->fixed_count; place < self->count; place++) {
        uint32_t id = self->order[place];
        sd_view view = self->views[id];
        if (!step_past_holders(kernel, self, view, 1) ||
            !step_past_holders(kernel, self, negated(view), -1))
            return false;
        if (!is_fixed(kernel, view.side)) continue;
        self->order[place] = self->order[self->fixed_count];
        self->order[self->fixed_count] = id;
        self->holders[lower(kernel, view) - self->least] = (uint32_t)self->fixed_count++;
        sd_kernel_wake(kernel, base);
    }
    return true;
}

static void explain(sd_kernel *kernel, sd_propagator *base, sd_literal literal, uint32_t holder,
                    uint32_t time) {
    premise_bounds(kernel, ((distinct *)base)->views[holder]);
    premise(kernel, (sd_literal){literal.bound - 1, literal.side});
}

void sd_post_distinct(sd_kernel *kernel, const sd_view *views, uint32_t count, int64_t least,
                      int64_t most) {
    static const sd_propagator_type type = {propagate, explain, SD_CHEAP};
    distinct *self = sd_kernel_propagator(kernel, &type, sizeof *self);
    if (!self) return;
    *self = (distinct){self->base, views, count, least};
    if (!SD_NEW(kernel, self->holders, (size_t)(most - least) + 1) ||
        !SD_NEW(kernel, self->order, count))
        return;
    for (uint32_t id = 0; id < count; id++) {
        self->order[id] = id;
        subscribe_bounds(kernel, &self->base, views[id]);
    }
}
