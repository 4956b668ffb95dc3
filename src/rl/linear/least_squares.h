/* rl/linear/least_squares.h: least-squares temporal differences, LSTD(lambda) (Boyan, 2002).
 *
 * The weights solve sum z (x - discount x')^T w = sum z r over all steps, where z is the
 * eligibility. With lambda 1, or episodes of one step, that is ordinary regression on the returns.
 * For n weights it takes n^2 of memory, and n^3 of time to solve. */
#pragma once
#include "rl/linear/linear.h"

/* Makes room for `size` weights, with zeros for the new ones. */
sd_status sd_sums_widen(sd_run *run, sd_sums *sums, size_t size);
sd_status sd_sums_copy(sd_run *run, sd_sums *to, const sd_sums *from);
/* Adds a step between two vectors of `count` terms; `to` is NULL at an episode's end. */
sd_status sd_sums_add(sd_linear_learner *learner, const sd_component *from, const sd_component *to,
                      size_t count, double reward);
/* Sets the weights, unless the sums are empty or the run stops. `has_changed` may be NULL. */
sd_status sd_sums_solve(sd_linear_learner *learner, bool *has_changed);
