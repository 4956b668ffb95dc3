/* model/rules/code.h: a rules model as a program. Every routine takes a state's words as its cells.
 * Steps go to stream 0, and the states that they enter to stream 1. */
#pragma once
#include "model/rules/guard_index.h"

/* The routines of one label, for states in which it is legal. */
typedef struct sd_action_code {
    sd_routine outcomes;
    sd_routine sample; /* its argument is a real in [0, 1) */
    sd_routine weight; /* writes a real */
    uint32_t most_outcomes;
    bool is_random; /* its sample reads the argument */
} sd_action_code;

/* What a list is made of. */
typedef enum sd_listing { SD_LIST_ACTIONS, SD_LIST_SUCCESSORS, SD_LISTINGS } sd_listing;

typedef struct sd_rules_code {
    sd_program *program;
    sd_labels labels;
    sd_action_code *by_label;
    uint32_t ground_actions;
    bool shares_labels; /* so a list must be checked for two legal actions with one label */
    /* Without an index, one routine makes each list. With one, `opening` writes a byte unless the
     * state is terminal, and each ground action has a routine, numbered on from the list's. */
    const sd_guard_index *index;
    sd_routine opening, lists[SD_LISTINGS];
} sd_rules_code;

/* Sets `*code` to NULL if the model is too large to ground. */
sd_status sd_rules_code_make(sd_run *run, const sd_rules *rules, const sd_rules_code **code);
