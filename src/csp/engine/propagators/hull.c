/* The half of `min`, `max` and indexing that edges cannot say. O(n) a run. */
#include "csp/engine/propagators/propagators.h"

typedef struct hull {
    sd_propagator base;
    sd_view result;
    const sd_view *options;
    const sd_flag *flags;
    uint32_t count;
} hull;

static bool propagate(sd_kernel *kernel, sd_propagator *base) {
    const hull *self = (hull *)base;
    int64_t least = SD_CSP_HUGE, floor = lower(kernel, self->result);
    int64_t ceiling = upper(kernel, self->result);
    uint32_t fitting = 0, last = 0, i = 0;
    for (; i < self->count && (least > floor || fitting < 2); i++) {
        if (self->flags && is_false(kernel, raised(self->flags[i]))) continue;
        int64_t bound = lower(kernel, self->options[i]);
        least = SD_MIN(least, bound);
        if (bound <= ceiling) fitting++, last = i;
    }
    kernel->work += i;
    if (!infer(kernel, at_least(self->result, least), later(base, self->count))) return false;
    if (self->flags || fitting != 1) return true;
    return infer(kernel, at_most(self->options[last], ceiling), later(base, last));
}

/* `data` is the one option that fits under the result, or the count. */
static void explain(sd_kernel *kernel, sd_propagator *base, sd_literal literal, uint32_t data,
                    uint32_t time) {
    const hull *self = (hull *)base;
    sd_wide bound = (sd_wide)literal.bound + self->result.offset;
    if (data < self->count) {
        int64_t ceiling = -lower_at(kernel, negated(self->result), time);
        premise(kernel, at_most(self->result, ceiling));
        bound = ceiling + 1;
    }
    for (uint32_t i = 0; i < self->count; i++) {
        if (i == data) continue;
        sd_literal too_large = at_least(self->options[i], bound);
        bool is_out = self->flags && !was_true(kernel, too_large, time);
        premise(kernel, is_out ? lowered(self->flags[i]) : too_large);
    }
}

void sd_post_hull(sd_kernel *kernel, sd_view result, const sd_view *options, const sd_flag *flags,
                  uint32_t count) {
    static const sd_propagator_type type = {propagate, explain, SD_CHEAP};
    hull *self = sd_kernel_propagator(kernel, &type, sizeof *self);
    if (!self) return;
    *self = (hull){self->base, result, options, flags, count};
    if (!flags) sd_kernel_subscribe(kernel, &self->base, result.side ^ 1, SD_ON_BOUND);
    for (uint32_t i = 0; i < count; i++) {
        sd_kernel_subscribe(kernel, &self->base, options[i].side, SD_ON_BOUND);
        if (flags) sd_kernel_subscribe(kernel, &self->base, flags[i] ^ 1, SD_ON_BOUND);
    }
}
