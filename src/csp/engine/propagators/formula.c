/* Any part of the model, evaluated: by intervals while its inputs are open, and exactly once they
 * are fixed. This is what makes every expression work, if weakly. */
#include "csp/engine/propagators/propagators.h"
#include "model/csp/bounds.h"
#include "model/csp/evaluate.h"

typedef struct formula {
    sd_propagator base;
    sd_evaluation shared;
    sd_flag guard;
    sd_view result;
    const sd_input *inputs;
    const uint32_t *steps;
    uint32_t input_count, step_count;
} formula;

static bool propagate(sd_kernel *kernel, sd_propagator *base) {
    const formula *self = (formula *)base;
    sd_csp_interval *bounds = self->shared.bounds, range = {0};
    sd_csp_value *values = self->shared.values;
    bool is_settled = true;
    if (!is_true(kernel, raised(self->guard))) return true;
    for (const sd_input *input = self->inputs; input < self->inputs + self->input_count; input++) {
        bounds[input->node] =
            (sd_csp_interval){{lower(kernel, input->view)}, {upper(kernel, input->view)}};
        values[input->node] = bounds[input->node].min;
        is_settled &= is_fixed(kernel, input->view.side);
    }
    for (const uint32_t *step = self->steps; step < self->steps + self->step_count; step++) {
        const sd_csp_node *node = &self->shared.model->nodes[*step];
        kernel->work += 8 + 4 * (uint64_t)node->count;
        if (is_settled)
            range.min = range.max = values[*step] =
                sd_csp_evaluate(node, values, self->shared.scratch);
        else range = bounds[*step] = sd_csp_bounds(node, bounds);
    }
    sd_literal least = at_least(self->result, range.min.integer);
    sd_literal most = at_most(self->result, range.max.integer);
    if (is_true(kernel, least) && is_true(kernel, most)) return true;
    for (uint32_t i = 0; i < self->input_count; i++) premise_bounds(kernel, self->inputs[i].view);
    premise(kernel, raised(self->guard));
    sd_reason reason = seal(kernel);
    return infer(kernel, least, reason) && infer(kernel, most, reason);
}

void sd_post_formula(sd_kernel *kernel, const sd_evaluation *evaluation, sd_flag guard,
                     sd_view result, const sd_input *inputs, uint32_t input_count,
                     const uint32_t *steps, uint32_t step_count) {
    static const sd_propagator_type type = {propagate, NULL, SD_COSTLY};
    formula *self = sd_kernel_propagator(kernel, &type, sizeof *self);
    if (!self) return;
    *self =
        (formula){self->base, *evaluation, guard, result, inputs, steps, input_count, step_count};
    sd_kernel_subscribe(kernel, &self->base, guard, SD_ON_BOUND);
    for (uint32_t i = 0; i < input_count; i++)
        subscribe_bounds(kernel, &self->base, inputs[i].view);
}
