/* csp/engine/kernel/build.h: putting variables and constraints into a kernel.
 *
 * These report no failure. If memory runs out, the run halts and they do something harmless; a
 * contradiction sets `is_infeasible`. sd_kernel_start tells of both. */
#pragma once
#include "csp/engine/kernel/domain.h"

sd_status sd_kernel_init(sd_kernel *kernel, sd_run *run);

/* Returns the even side of a new variable. */
sd_side sd_kernel_variable(sd_kernel *kernel, int64_t min, int64_t max);
static inline sd_flag sd_kernel_flag(sd_kernel *kernel) { return sd_kernel_variable(kernel, 0, 1); }
/* The domain of a variable, made if need be from those of `values` (NULL: all integers) that lie
 * within its bounds. NULL if there is none, or no memory. */
sd_domain *sd_kernel_domain(sd_kernel *kernel, sd_side side, const sd_csp_domain *values);

void sd_kernel_require(sd_kernel *kernel, sd_literal literal);
/* One of the literals holds. Reorders them. */
void sd_kernel_clause(sd_kernel *kernel, sd_literal *literals, size_t count);
#define SD_CLAUSE(kernel, ...)                                                                     \
    sd_kernel_clause(kernel, (sd_literal[]){__VA_ARGS__},                                          \
                     sizeof(sd_literal[]){__VA_ARGS__} / sizeof(sd_literal))
/* At most one flag is raised; with `is_exact`, the caller adds that one is. Reorders them. */
void sd_kernel_group(sd_kernel *kernel, sd_flag *flags, size_t count, bool is_exact);
/* other != domain + offset, which is below 2^62 in magnitude. Neither is fixed yet. */
void sd_kernel_clash(sd_kernel *kernel, const sd_domain *domain, const sd_domain *other,
                     int64_t offset);
/* If `guard`, the terms, with weights of any sign, sum to at most `limit`. Becomes a clause, an
 * edge, a group or a row, whichever is the simplest to say it. */
void sd_kernel_linear(sd_kernel *kernel, sd_flag guard, const sd_term *terms, size_t count,
                      sd_wide limit);
/* If `guard`, then before + gap <= after. */
void sd_kernel_precedence(sd_kernel *kernel, sd_flag guard, sd_view before, int64_t gap,
                          sd_view after);
/* Gives each variable one term, with a positive weight, and takes fixed ones out of `*limit`.
 * Returns how many are left. */
size_t sd_kernel_merge_terms(const sd_kernel *kernel, sd_term *terms, size_t count, sd_wide *limit);

/* Returns a zeroed propagator of `size` bytes, or NULL. */
void *sd_kernel_propagator(sd_kernel *kernel, const sd_propagator_type *type, size_t size);
/* Has it run when the side's lower bound rises (SD_ON_BOUND), or its domain shrinks. */
void sd_kernel_subscribe(sd_kernel *kernel, const sd_propagator *propagator, sd_side side,
                         uint32_t kind);

static inline void subscribe_bounds(sd_kernel *kernel, const sd_propagator *self, sd_view view) {
    sd_kernel_subscribe(kernel, self, view.side, SD_ON_BOUND);
    sd_kernel_subscribe(kernel, self, view.side ^ 1, SD_ON_BOUND);
}

/* Whether `count` zeroed items could be had. */
#define SD_NEW(kernel, pointer, count) (SD_ALLOC((kernel)->run, pointer, count) == SD_OK)

/* Ends the building, and propagates. Returns false on a conflict. */
bool sd_kernel_start(sd_kernel *kernel);
/* At a fixed point of level 0, rids the constraints of what is fixed, and takes in propagators
 * added since the start. */
void sd_kernel_simplify(sd_kernel *kernel);
