/* csp/engine/relaxation/relaxation.h: the linear relaxation, as a propagator and as a guide.
 *
 * The simplex holds only the inequalities that have lately been broken. Its multipliers are rounded
 * to integers and applied exactly, which gives one valid sum whatever the rounding errors were
 * (Neumaier and Shcherbina, 2004). That sum bounds the cost, fixes variables by their reduced
 * costs, and explains both. */
#pragma once
#include "csp/engine/compile/program.h"

typedef struct sd_relaxation sd_relaxation;

/* Adds the propagator to a program at a fixed point of level 0. Leaves `*relaxation` NULL if the
 * cost has no linear form to speak of. */
sd_status sd_relaxation_attach(sd_csp_program *program, sd_relaxation **relaxation);
/* Begins a turn that ends when the kernel's work reaches the limit. A solve at level 0 that was cut
 * short by the last one goes on. */
void sd_relaxation_resume(sd_relaxation *relaxation, uint64_t work_limit);
/* Branches on the fractional variable that promises most (by pseudocosts), or else follows the
 * relaxed solution. Returns false if it has nothing to suggest. */
bool sd_relaxation_choose(sd_relaxation *relaxation, sd_literal *decision);
