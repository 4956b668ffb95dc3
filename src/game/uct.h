/* game/uct.h: one thread's Monte Carlo tree. Every visited vertex keeps its state, so that going
 * down the tree costs no calls of the model. A tree that is full stops growing, and goes on. */
#pragma once
#include "game/mcts.h"

/* A state, or an action with several outcomes. */
typedef struct sd_vertex {
    union {
        struct {
            float mean;   /* for the player who picks this vertex; out of range if new or exact */
            float spread; /* 1 / sqrt(visits) */
        };
        double odds; /* instead, if nobody picks it */
    };
    uint32_t visits;
    uint32_t first_child, child_count; /* none until it is expanded */
    uint32_t record;                   /* 0 until its state is known */
    sd_action action;
    int8_t sign; /* with `utility`, an sd_mover */
    uint8_t utility;
    bool is_exact : 1;
    bool has_exact_child : 1;
    bool is_ply : 1; /* going on to a child uses up a ply */
    bool is_action : 1;
} sd_vertex;

/* A record is a vertex's utilities, summed over its visits unless exact, and then its state. */
typedef union sd_record_word {
    double value;
    sd_word word;
} sd_record_word;

typedef struct sd_uct {
    SD_VEC(sd_vertex) vertices; /* the first is the root */
    SD_VEC(sd_record_word) records;
    uint32_t utilities;
    bool has_guessed;  /* an exact value may rest on an evaluation, or on a general-sum cycle */
    bool has_repeated; /* some state has come up twice on a path */
    /* The root, or a copy of it further down. Its proof of a win never comes back to the start, as
     * that of an action of the root may when all their values are wanted. */
    uint32_t returned;
    double return_worth; /* to the player who moves there */

    sd_game game;
    sd_mcts settings;
    size_t room; /* bytes */
    sd_random random;
    double low, high; /* of the values seen */
    SD_VEC(uint32_t) path;
    double *sample;
    sd_word *state, *next;
    sd_actions actions;
    sd_steps steps;
    SD_VEC(double) odds;
} sd_uct;

/* `game` and `settings` are set, and the rest is zero. */
sd_status sd_uct_init(sd_uct *tree, unsigned stream, size_t room);
sd_status sd_uct_simulate(sd_uct *tree);

static inline const sd_word *sd_uct_state(const sd_uct *tree, const sd_vertex *vertex) {
    return &tree->records.items[vertex->record + tree->utilities].word;
}

/* A visited vertex's estimate of one utility. */
static inline double sd_uct_value(const sd_uct *tree, const sd_vertex *vertex, uint32_t utility) {
    double value = tree->records.items[vertex->record + utility].value;
    return vertex->is_exact ? value : value / vertex->visits;
}
