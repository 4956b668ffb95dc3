/* A route problem spelt out arc by arc, solved by Bellman-Ford, against which replies are checked.
 */
#pragma once
#include "support/request.h"
#include "support/suite.h"

#include <stdbool.h>

enum { MOST_NODES = 1700, MOST_ARCS = 8 * MOST_NODES };

typedef struct plain_arc {
    int from, to;
    double cost;
    char action[20]; /* as JSON */
} plain_arc;

typedef struct plain_problem {
    json_t *model;
    int width; /* of a grid, whose node is y * width + x; 0 for a graph */
    int node_count, arc_count;
    plain_arc arcs[MOST_ARCS];
    bool is_wall[MOST_NODES];
    int start;
    bool is_goal[MOST_NODES], is_avoided[MOST_NODES];
} plain_problem;

static inline int roll(sd_random *random, int sides) {
    return (int)sd_random_below(random, (uint64_t)sides);
}

/* With loops, parallel edges, costs of 0 and parts that cannot be reached. */
void make_graph(plain_problem *problem, sd_random *random, int most_nodes);
/* With every kind of move, and one cost or several. */
void make_grid(plain_problem *problem, sd_random *random, int most_side);

/* Draws a start, goals and states to avoid, and returns the request. `model` is an id, or NULL. */
json_t *pose(plain_problem *problem, sd_random *random, const char *model);

json_t *state_json(const plain_problem *problem, int node);
int node_of(const plain_problem *problem, const json_t *state);

/* Each node's least cost, or fewest steps, to a goal; or from the start. INFINITY if there is no
 * way. */
void costs_to_goals(const plain_problem *problem, bool counts_steps, double *costs);
void costs_from_start(const plain_problem *problem, double *costs);

/* Replays `route`'s states and actions, checks its cost, and returns the node where it ends. */
int replay(const plain_problem *problem, const json_t *route);
/* Fails unless the reply's status, and route if any, are true. Returns whether it is `optimal`, or
 * rightly `infeasible`. */
bool check_reply(const plain_problem *problem, const json_t *request, const json_t *reply);

bool is_close(double a, double b);
