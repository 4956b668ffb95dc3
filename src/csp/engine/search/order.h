/* csp/engine/search/order.h: what to decide next.
 *
 * A search that learns takes the variable that recent conflicts were most about (VSIDS). Failing
 * that, and always in a plain search, it takes the model's variable with the fewest values for its
 * weight of conflicts (Boussemart et al., ECAI 2004), then the task that can start first, and last
 * whatever the compiler added. A variable is given its value in the guide, else the one that it had
 * last, else the cheapest. */
#pragma once
#include "core/random.h"
#include "csp/engine/compile/program.h"

typedef struct sd_standing {
    double activity;
    int64_t pivot;  /* the latest conflict was about whether the variable reaches this */
    int64_t phase;  /* its last value, or SD_NO_PHASE */
    float pull;     /* what one more of it adds to the cost, roughly */
    uint32_t place; /* in the heap, from 1; else 0 */
    bool is_eligible, is_start;
} sd_standing;

#define SD_NO_PHASE INT64_MIN

typedef struct sd_popped {
    uint32_t variable, level;
} sd_popped;

typedef struct sd_order {
    sd_csp_program *program;
    sd_kernel *kernel;
    sd_standing *standings; /* by variable of the kernel */
    const int64_t *guide;   /* likewise, with SD_NO_PHASE for no opinion; or NULL */
    bool is_hinted;         /* the guide is the hint, which tasks follow too */
    bool raises_flags;      /* always tries a value rather than its removal */
    bool has_met_conflict;  /* until then, even a wide range is tried at its end */
    sd_random random;

    uint32_t *heap, heap_size;
    SD_VEC(sd_popped) popped; /* to go back in the heap on backtracking */
    double increment, decay;

    float *weights, weight_increment; /* by variable of the model */
    uint32_t *open;                   /* those; all from `fixed_count` on may still be open */
    uint64_t fixed_count;
    uint64_t first_added; /* the compiler's variables before this are fixed */
} sd_order;

static inline void clear_guide(int64_t *guide, const sd_kernel *kernel) {
    for (uint32_t variable = 0; variable < kernel->side_count / 2; variable++)
        guide[variable] = SD_NO_PHASE;
}

static inline void guide_to(int64_t *guide, const sd_domain *domain, uint32_t chosen) {
    guide[domain->side / 2] = value_of(domain, chosen);
    for (uint32_t rank = 0; rank < domain->count; rank++)
        guide[flag_of(domain, rank) / 2] = rank == chosen;
}

/* Guides the model's variables (all, or those that are `wanted`) to values of their domains, or to
 * the mirror image of those that the program has left. */
void sd_guide_to_values(int64_t *guide, const sd_csp_program *program, const sd_csp_value *values,
                        const bool *wanted);

/* With `model_first`, no variable of the compiler's is decided while one of the model's is open. */
sd_status sd_order_init(sd_order *order, sd_csp_program *program, bool model_first, uint64_t seed);

/* Returns false if every variable is fixed. */
bool sd_order_choose(sd_order *order, bool learns, sd_literal *decision);
/* Call just before the kernel backtracks. */
void sd_order_backtrack(sd_order *order, uint32_t level, bool saves_phases);

/* Take note of a conflict's literals, for a search that learns and for a plain one. */
void sd_order_bump(sd_order *order, const sd_literal *literals, size_t count);
void sd_order_weigh(sd_order *order, const sd_literal *literals, size_t count);
/* Has the orderings decided before the tasks' starts, which is best once there is a guide. */
void sd_order_prefer_orderings(sd_order *order);
