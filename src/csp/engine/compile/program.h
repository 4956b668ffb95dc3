/* csp/engine/compile/program.h: a problem as a kernel, with what the compiler learned of its
 * structure. Compiling is repeatable: two programs of one problem number their variables alike. */
#pragma once
#include "csp/engine/compile/bins.h"
#include "csp/engine/kernel/domain.h"
#include "csp/engine/options.h"
#include "csp/solver.h"

/* The even `side` equals cells[rank] of a domain. */
typedef struct sd_tabulated {
    sd_side side;
    const sd_domain *domain;
    const int64_t *cells;
} sd_tabulated;

/* Two tasks that cannot overlap. The flag is raised if the one that starts at `first` is first. */
typedef struct sd_disjunction {
    sd_flag flag;
    sd_side first, second;
    int64_t gaps[2]; /* the least distance of the starts: if the flag is raised, and if not */
} sd_disjunction;

typedef struct sd_tour {
    const sd_choice *successors;
    uint32_t count;
} sd_tour;

enum { SD_MOST_ALIKE = 128 };

/* Variables whose values, at most so many, are interchangeable. Only those solutions are sure to be
 * left in which the values first appear in a set order. */
typedef struct sd_alike {
    uint32_t *variables, count;
    sd_csp_domain values;
    int64_t *order;
} sd_alike;

typedef struct sd_csp_program {
    sd_kernel kernel;
    uint32_t variable_count; /* of the model */
    /* At least the model's cost, and no more unless it is raised by choice. 0 if not optimising. */
    sd_view cost;
    bool owns_cost;            /* its variable serves nothing else */
    SD_VEC(sd_term) objective; /* with `objective_offset`, the model's cost */
    sd_wide objective_offset;

    SD_VEC(sd_tabulated) definitions;
    SD_VEC(sd_disjunction) orderings;
    SD_VEC(sd_side) starts; /* of tasks on any resource; may repeat */
    SD_VEC(sd_tour) tours;
    sd_packings packings;
    sd_alike alike;
    bool has_cumulative;
} sd_csp_program;

/* The model's variables come first in the kernel, after the constant. */
static inline sd_side variable_side(uint32_t variable) { return 2 * variable + 2; }

/* The model's variable that a side is of, or is a flag of; else SD_NO_ID. */
static inline uint32_t variable_behind(const sd_csp_program *program, sd_side side) {
    uint32_t variable = owner_of(&program->kernel, side) / 2 - 1;
    return variable < program->variable_count ? variable : SD_NO_ID;
}

/* Whether any one best solution will do. Without a cost, one near the hint is wanted at first. */
static inline bool is_free_to_choose(const sd_csp_problem *problem,
                                     const sd_engine_options *options) {
    return problem->wanted == 1 && (!problem->hint || problem->optimises || options->may_stray);
}

/* Leaves the kernel ready for sd_kernel_start. If it is free to choose, may rule out some that
 * have a mirror image. */
sd_status sd_csp_program_compile(sd_run *run, const sd_csp_problem *problem,
                                 const sd_engine_options *options, sd_csp_program *program);
