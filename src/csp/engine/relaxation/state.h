/* csp/engine/relaxation/state.h: what the parts of the relaxation share. */
#pragma once
#include "csp/engine/relaxation/cuts.h"
#include "csp/engine/relaxation/relaxation.h"

/* The mean rise of the objective for a unit's move of a column: down, and up. */
typedef struct sd_pseudocost {
    double total[2], count[2];
} sd_pseudocost;

/* A fractional column. */
typedef struct sd_fractional {
    double value, objective;
    uint32_t column;
    bool is_live, is_noted[2];
} sd_fractional;

/* The sum of `count` terms from `first` on is at most `limit`. */
typedef struct sd_dual_proof {
    sd_wide limit;
    size_t first;
    uint32_t count;
} sd_dual_proof;

struct sd_relaxation {
    sd_propagator base;
    sd_csp_program *program;
    sd_linear linear;
    sd_simplex lp;
    double perturbation; /* the most by which the simplex's objective is off, in its own scale */
    sd_load *loads;      /* by tour */
    uint32_t rounding_rounds; /* left */
    uint64_t work_limit;
    bool is_cut_short;
    bool is_solved; /* for the bounds as they were at its last run */

    SD_VEC(sd_dual_proof) proofs;
    uint64_t proof_count; /* how many are reasons now */
    SD_VEC(sd_term) terms;
    int64_t *weights; /* scratch, by column */

    sd_pseudocost *pseudocosts, mean;
    SD_VEC(sd_fractional) branches; /* by level */
};

/* Makes a proof of the simplex's multipliers, or with `is_ray` of the row that it failed on, and
 * infers what follows. Returns false on a conflict. */
bool sd_dual_proof_apply(sd_kernel *kernel, sd_relaxation *self, bool is_ray);
void sd_dual_proof_explain(sd_kernel *kernel, sd_propagator *base, sd_literal literal,
                           uint32_t data, uint32_t time);

/* Notes the objective that the last decision led to. */
void sd_branching_observe(sd_relaxation *self, double objective);
