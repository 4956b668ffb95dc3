/* csp/auto.h: the choice of a method, by the shape of one component. */
#pragma once
#include "csp/local/local.h"

/* The method that ran on the largest problem so far. */
typedef struct sd_csp_choice {
    const char *name;
    uint32_t size;
} sd_csp_choice;

typedef struct sd_csp_auto_params {
    sd_csp_choice *choice; /* kept up to date */
    const sd_local_params *min_conflicts, *annealing;
} sd_csp_auto_params;

/* Uses dynamic programming where the constraint graph is so narrow that its time is known to be
 * short, and the engine elsewhere. With params, local search has a first try at long permutations,
 * follows a proof that makes little headway where the cost couples variables, and takes over if the
 * engine runs out of memory. Takes no continuous model. */
sd_csp_solver sd_csp_auto;
