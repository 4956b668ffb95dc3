/* csp/engine/options.h: how the engine is to go about a problem. Requests cannot set these. Tests
 * do, through `problem->params`, to force each technique on models small enough for brute force. */
#pragma once
#include <stdbool.h>

typedef enum sd_strategy {
    SD_STRATEGY_PLAIN,          /* depth first, without learning */
    SD_STRATEGY_LEARNING,       /* lazy clause generation */
    SD_STRATEGY_RELAXING,       /* branch and cut on the linear relaxation */
    SD_STRATEGY_NEIGHBOURHOODS, /* large-neighbourhood search, which proves nothing */
    SD_STRATEGY_BELIEVING,      /* short dives by belief propagation */
    SD_STRATEGY_SCOUTING,       /* local search, which proves nothing */
    SD_STRATEGIES,
} sd_strategy;

/* Whether a strategy is meant to search the whole tree. */
static inline bool proves(sd_strategy strategy) { return strategy <= SD_STRATEGY_RELAXING; }

/* All zero by default. */
typedef struct sd_engine_options {
    unsigned strategies; /* a bit for each to use; 0 picks them by the model's structure */
    bool may_stray;      /* a solution far from the hint will do */
    bool skips_presolve;
    bool avoids_domains; /* compiles as if every domain were too large to list */
    bool is_restless;    /* restarts, forgets, simplifies and takes turns after every few steps */
} sd_engine_options;
