/* game/graph.h: solves a game by listing every state that can come up, each once, and working back
 * from the ends (retrograde analysis). It is exact where positions repeat, with or without chance.
 *
 * States are solved one strongly connected component at a time (Tarjan, 1972). In a component with
 * cycles, a lower and an upper bound on each value close in on each other; where a side could
 * circle for ever, the bound that is too hopeful for its opponent is cut back to what the exits
 * allow (after Kelmendi, Kraemer, Kretinsky and Weininger, 2018). Time is linear without cycles.
 * graph.c lists the states, and graph_values.c solves them. */
#pragma once
#include "game/attempt.h"

typedef struct sd_game_node {
    uint32_t first_move, move_count; /* none at the end of the game, or at the depth limit */
    sd_mover mover;                  /* its sign is 0 unless someone chooses here */
    uint32_t choice;
} sd_game_node;

typedef struct sd_game_move {
    uint32_t first_edge, edge_count;
    double odds; /* under a random mover */
} sd_game_move;

typedef struct sd_game_edge {
    uint32_t target;
    double probability;
} sd_game_edge;

/* Nodes are numbered breadth first, from the start. Under a depth limit a node is a state and, in
 * one more word, the depth left. */
typedef struct sd_game_graph {
    sd_state_table states;
    SD_VEC(sd_game_node) nodes;
    SD_VEC(sd_game_move) moves;
    SD_VEC(sd_game_edge) edges;
    SD_VEC(double) lower; /* each node's utilities, */
    double *upper;        /* between these bounds once solved */
    bool has_cycles;
    bool has_guessed; /* at the depth limit, or on a cycle of a general-sum game */
} sd_game_graph;

/* Stops for memory past `most` nodes. */
sd_status sd_game_graph_build(const sd_game *game, uint32_t most, sd_game_graph *graph);
/* Among equal choices it takes the first; but on a cycle, or if it `prefers_haste`, the side that
 * is ahead takes the shortest way to the end and the other the longest. */
sd_status sd_game_graph_solve(const sd_game *game, bool prefers_haste, sd_game_graph *graph);

/* Sets the answer's line to the choices from the start of a solved graph. */
void sd_game_graph_line(const sd_game_graph *graph, sd_game_answer *answer);

/* One of a move's expected utilities, by either bound. */
static inline double sd_game_move_value(const sd_game_graph *graph, const double *bound,
                                        uint32_t utilities, uint32_t move, uint32_t utility) {
    const sd_game_move *own = &graph->moves.items[move];
    const sd_game_edge *edges = graph->edges.items + own->first_edge;
    double value = 0;
    for (uint32_t i = 0; i < own->edge_count; i++)
        value += edges[i].probability * bound[(size_t)edges[i].target * utilities + utility];
    return value;
}

/* An sd_solver_fn with no table and no settings. It changes the answer only by finishing. */
sd_status sd_game_retrograde(const sd_game *game, sd_memo_table *table, const void *settings,
                             sd_game_answer *answer);
