/* Bounds on a product and its factors. Signs are dealt with by negating views. */
#include "csp/engine/propagators/propagators.h"

typedef struct product {
    sd_propagator base;
    sd_view result, left, right;
} product;

/* result >= the least of the four corners. */
static bool raise_result(sd_kernel *kernel, sd_view result, sd_view left, sd_view right) {
    sd_wide least = (sd_wide)lower(kernel, left) * lower(kernel, right);
    least = SD_MIN(least, (sd_wide)lower(kernel, left) * upper(kernel, right));
    least = SD_MIN(least, (sd_wide)upper(kernel, left) * lower(kernel, right));
    least = SD_MIN(least, (sd_wide)upper(kernel, left) * upper(kernel, right));
    if (least <= lower(kernel, result)) return true;
    if (lower(kernel, left) >= 0 && lower(kernel, right) >= 0) {
        premise_lower(kernel, left);
        premise_lower(kernel, right);
    } else if (lower(kernel, left) >= 0 && upper(kernel, right) <= 0) {
        premise(kernel, at_least(left, 0));
        premise_lower(kernel, negated(left));
        premise_lower(kernel, right);
    } else {
        premise_bounds(kernel, left);
        premise_bounds(kernel, right);
    }
    return conclude(kernel, at_least(result, least));
}

/* factor <= result / other, if `other` is not negative, and the quotient is bounded. */
static bool cap_factor(sd_kernel *kernel, sd_view result, sd_view factor, sd_view other) {
    int64_t most = upper(kernel, result), least_other = lower(kernel, other);
    int64_t divisor = most >= 0 ? least_other : upper(kernel, other);
    if (least_other < 0 || divisor == 0) return true;
    sd_literal cap = at_most(factor, floor_divide(most, divisor));
    if (is_true(kernel, cap)) return true;
    premise_lower(kernel, negated(result));
    premise(kernel, at_least(other, most >= 0 ? least_other : 0));
    if (most < 0) premise_lower(kernel, negated(other));
    return conclude(kernel, cap);
}

static bool bound_factor(sd_kernel *kernel, sd_view result, sd_view factor, sd_view other) {
    if (upper(kernel, other) <= 0) other = negated(other), result = negated(result);
    return cap_factor(kernel, result, factor, other) &&
           cap_factor(kernel, negated(result), negated(factor), other);
}

static bool propagate(sd_kernel *kernel, sd_propagator *base) {
    const product *self = (product *)base;
    kernel->work += 16;
    return raise_result(kernel, self->result, self->left, self->right) &&
           raise_result(kernel, negated(self->result), self->left, negated(self->right)) &&
           bound_factor(kernel, self->result, self->left, self->right) &&
           bound_factor(kernel, self->result, self->right, self->left);
}

void sd_post_product(sd_kernel *kernel, sd_view result, sd_view left, sd_view right) {
    static const sd_propagator_type type = {propagate, NULL, SD_CHEAP};
    product *self = sd_kernel_propagator(kernel, &type, sizeof *self);
    if (!self) return;
    *self = (product){self->base, result, left, right};
    subscribe_bounds(kernel, &self->base, result);
    subscribe_bounds(kernel, &self->base, left);
    subscribe_bounds(kernel, &self->base, right);
}
