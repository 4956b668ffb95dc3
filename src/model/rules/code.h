/* model/rules/code.h: a rules model as a program. Every routine takes a state's words as its cells.
 * Steps go to stream 0, and the states that they enter to stream 1. */
#pragma once
#include "model/rules/guard_index.h"

/* Loops that stayed rolled. Where their lengths vary, a routine writes them, in 32 bits each. */
typedef struct sd_rolled_loops {
    sd_odometer odometer;
    bool have_varying_lengths;
    sd_routine lengths;
} sd_rolled_loops;

/* One outcome of an action, to be run for each setting of its loops. It writes at most one step,
 * whose probability is still to be normalised. */
typedef struct sd_piece {
    sd_routine routine;
    sd_rolled_loops loops;
} sd_piece;

/* The routines of one label, for states in which it is legal. */
typedef struct sd_action_code {
    sd_routine outcomes;
    /* Where `has_sample`. If `is_random`, it takes a real in [0, 1); otherwise it is `outcomes`. */
    sd_routine sample;
    bool has_sample, is_random;
    sd_routine weight; /* writes a real */
    uint32_t most_outcomes;
    /* Where an outcome's loops are rolled, these take the place of `outcomes`. */
    SD_VEC(sd_piece) pieces;
} sd_action_code;

/* A rule whose loops are rolled. Its routines write its key (ground.h) in place of an action. */
typedef struct sd_rolled_code {
    const sd_rule *rule;
    uint32_t ground;
    uint32_t first_key; /* among the code's `dense_keys`, or SD_NO_ID if it has too many */
    bool has_moving_labels;
    sd_rolled_loops loops;
    sd_action_code code;
} sd_rolled_code;

/* An action's routines, with the setting that they take as their argument. */
typedef struct sd_bound_code {
    const sd_action_code *code;
    uint64_t setting;
    const sd_rolled_code *moving; /* if not NULL, the setting must be found in each state */
} sd_bound_code;

/* What must hold for a ground action to be legal, and takes no call to test: that a word is `value`
 * under `mask`, or that it is not. */
typedef struct sd_screen {
    uint64_t mask, value;
    uint32_t word;
    bool is_negated;
    sd_action action; /* if the test is the whole guard, or else SD_NO_ID */
} sd_screen;

/* What a list is made of. */
typedef enum sd_list_kind { SD_LIST_ACTIONS, SD_LIST_SUCCESSORS, SD_LISTINGS } sd_list_kind;

typedef struct sd_rules_code {
    sd_program *program;
    sd_labels labels;
    sd_action_code *by_label;
    uint32_t ground_actions;
    const sd_rolled_code **rolled; /* NULL, or for each ground action NULL unless rolled */
    uint32_t dense_keys;           /* of rolled actions, which index an array and need no hashing */
    bool lists_successors;         /* or else only actions */
    bool shares_labels; /* so a list must be checked for two legal actions with one label */
    /* With an index, a list is made by `opening`, which writes a byte unless the state is terminal,
     * and then by a routine for each ground action, numbered on from `each`. Without, `whole` makes
     * it alone. */
    const sd_guard_index *index;
    sd_routine opening, each[SD_LISTINGS], whole[SD_LISTINGS];
    bool has_any;   /* in a game with few actions, */
    sd_routine any; /* which writes a byte if one of them is legal */
    /* In other games, one legal action is sought by trying this many bindings, through `opening`
     * and `each`, before all are listed. */
    uint32_t tries;
    uint32_t least_for_tries; /* legal actions; fewer are listed faster than drawn */
    sd_screen *screens;       /* one for each ground action */
    uint64_t *bindings_to;    /* the count up to each ground action's last */
} sd_rules_code;

/* Sets `*code` to NULL if the model is too large to ground. `unrolls` is as for sd_rules_ground. */
sd_status sd_rules_code_make(sd_run *run, const sd_rules *rules, bool unrolls,
                             const sd_rules_code **code);
