/* `auto`: the choice of a method, for the whole model or for each of its components. */
#include "mdp/methods.h"
#include "mdp/ordering.h"
#include "mdp/packing.h"
#include "mdp/settling.h"

#include <string.h>

enum {
    TINY_COMPONENT = 32, /* states */
    TINY_SWEEPS = 32,
    FRUGAL_ROUNDS = 24,
    FIRST_SWEEPS = 96,
    FIRST_ROUNDS = 12,
};

typedef struct divider {
    sd_run *run;
    const sd_bellman *problem;
    sd_estimate *estimate;
    sd_components components;
    sd_inflow inflow;   /* found when first needed */
    uint32_t *position; /* by state: in the component in hand, or SD_NO_ID */
    uint32_t largest;   /* of the components solved so far */
    /* The component in hand. */
    uint32_t index, count;
    const uint32_t *states;
} divider;

/* Sweeps to and fro. */
static sd_status sweep_in_place(divider *self, uint64_t most_sweeps, bool *is_settled) {
    for (uint64_t done = 0; !*is_settled && done < most_sweeps; done++) {
        sd_settling sweep = {self->problem, self->estimate->values, done % 2, self->states,
                             self->count};
        sd_change change;
        SD_TRY(sd_settle(self->run, sweep, &change));
        double floor = sd_rounding(self->problem, change.magnitude) / 2;
        *is_settled = self->count == 1 || !(change.high > SD_MAX(self->estimate->target, floor));
    }
    return SD_OK;
}

/* Sweeps carry news far in few steps but settle slowly where play lingers, and policy iteration
 * does the opposite. They take turns, of doubling length. */
static sd_status take_turns(sd_run *run, const sd_bellman *packed, bool is_deep,
                            sd_estimate *part) {
    double sweeps = is_deep ? FIRST_SWEEPS : 2;
    for (uint64_t rounds = FIRST_ROUNDS; !part->is_settled; rounds *= 2, sweeps *= 2) {
        SD_TRY(sd_wavefront(run, packed, sweeps, part));
        sd_policy_plan plan = {.most_rounds = rounds, .is_rough = true};
        if (part->is_settled) break;
        sd_run attempt;
        sd_run_fork(run, &attempt);
        SD_TRY(sd_join_attempt(&attempt, sd_policy_iterate(&attempt, packed, plan, part)));
    }
    return SD_OK;
}

static sd_status solve_packed(sd_run *run, divider *self) {
    const sd_bellman *problem = self->problem;
    double *values = self->estimate->values;
    sd_ordering order = {problem, &self->components, &self->inflow,
                         values,  self->index,       self->position};
    sd_sparse sparse;
    sd_estimate part = {.target = self->estimate->target};
    SD_TRY(sd_order_component(run, &order));
    if (self->count > problem->sparse.states / 2) sd_inflow_release(&self->inflow);
    SD_TRY(SD_ALLOC(run, part.values, self->count));
    SD_TRY(sd_pack(run, &problem->sparse, problem->discount,
                   (sd_packing_plan){order.states, self->count, self->position, values}, &sparse));
    sd_bellman packed = sd_bellman_of(&sparse, 1);
    packed.may_loop = problem->may_loop;
    packed.crew = problem->crew;
    for (uint32_t k = 0; k < self->count; k++)
        part.values[k] = self->estimate->is_cold ? order.floor : values[order.states[k]];
    sd_status status = take_turns(run, &packed, order.levels > 2 * log2(self->count), &part);
    for (uint32_t k = 0; k < self->count; k++) values[order.states[k]] = part.values[k];
    if (self->count == self->largest) self->estimate->method = part.method;
    return status;
}

/* Leaves `*is_settled` false if the copy, or what solves it, does not fit in memory. */
static sd_status try_packed(divider *self, bool *is_settled) {
    const sd_sparse *sparse = &self->problem->sparse;
    if (!self->inflow.inlets) {
        size_t needed = 8 * ((size_t)sparse->entries + sparse->choices + sparse->states);
        if (sd_memory_left(self->run) / 2 < needed) return SD_OK;
        SD_TRY(sd_inflow_find(self->run, sparse, NULL, &self->inflow));
    }
    if (!self->position) {
        SD_TRY(SD_ALLOC(self->run, self->position, sparse->states));
        memset(self->position, 0xff, sparse->states * sizeof *self->position);
    }
    sd_run scratch;
    sd_run_fork(self->run, &scratch);
    sd_status status = solve_packed(&scratch, self);
    for (uint32_t k = 0; k < self->count; k++) self->position[self->states[k]] = SD_NO_ID;
    *is_settled = status == SD_OK;
    return sd_join_attempt(&scratch, status);
}

static sd_status solve_component(divider *self) {
    bool is_settled = false;
    if (self->count > self->largest) {
        self->largest = self->count;
        self->estimate->method = self->count == 1 ? "topological_value_iteration" : "gauss_seidel";
    }
    if (self->count <= TINY_COMPONENT) SD_TRY(sweep_in_place(self, TINY_SWEEPS, &is_settled));
    if (!is_settled) SD_TRY(try_packed(self, &is_settled));
    return sweep_in_place(self, UINT64_MAX, &is_settled);
}

static sd_status solve_components(divider *self) {
    const sd_components *parts = &self->components;
    SD_TRY(sd_components_find(self->run, &self->problem->sparse, NULL, &self->components));
    for (self->index = 0; self->index < parts->count; self->index++) {
        self->states = parts->states + parts->first[self->index];
        self->count = parts->first[self->index + 1] - parts->first[self->index];
        SD_TRY(solve_component(self));
    }
    self->estimate->is_settled = true;
    return SD_OK;
}

sd_status sd_solve_by_structure(sd_run *run, const sd_bellman *problem, sd_estimate *estimate) {
    sd_run scratch;
    if (!problem->may_loop) {
        sd_run_fork(run, &scratch);
        sd_policy_plan plan = {.most_rounds = FRUGAL_ROUNDS, .is_frugal = true};
        SD_TRY(sd_join_attempt(&scratch, sd_policy_iterate(&scratch, problem, plan, estimate)));
        if (estimate->is_settled) return SD_OK;
    }
    sd_run_fork(run, &scratch);
    return sd_run_join(&scratch, solve_components(&(divider){&scratch, problem, estimate}));
}
