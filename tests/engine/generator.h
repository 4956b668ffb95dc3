/* Random ground models, small enough to solve by trying everything. They lean towards the shapes
 * that the engine's presolve and propagators look for, and most have a solution. */
#pragma once
#include "core/random.h"
#include "model/csp/model.h"

enum { MOST_VARIABLES = 10 };

/* The model lives in `run`, and has a cost. Returns false if its numbers grew too large. */
bool generate_model(sd_run *run, sd_random *random, sd_csp_model *model);
