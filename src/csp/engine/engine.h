/* csp/engine/engine.h: the propagation engine. Complete: it proves optima and infeasibility, counts
 * and enumerates. It takes any model that is not continuous. See docs/csp-engine.md.
 *
 *     compile/      turns the ground model into constraints of the kernel, and presolves it
 *     kernel/       bounds, the trail, clauses, sums and conflict analysis
 *     propagators/  the other constraints, each able to explain what it infers
 *     relaxation/   the linear relaxation
 *     search/       the ways to drive a kernel, and the portfolio that mixes them */
#pragma once
#include "csp/solver.h"

/* Picks searches to suit the model, and runs them in turns, on each of `run->threads` threads. */
sd_csp_solver sd_csp_engine_auto;
/* Lazy clause generation alone. Writes trace events. */
sd_csp_solver sd_csp_learning;
