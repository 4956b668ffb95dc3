/* model/rules/ground.h: rules as terms over the words of a state, with every `for` unrolled.
 * Each `fails` is the condition under which the terms beside it must not be trusted. */
#pragma once
#include "model/rules/walk.h"

typedef struct sd_ground_part {
    sd_term value, fails;
} sd_ground_part;

typedef struct sd_ground_outcome {
    sd_term when, probability; /* where `when` holds, the probability is above 0 */
    sd_term fails;             /* of the writes */
    uint32_t first_write, write_count;
    sd_ground_part cost, reward;
} sd_ground_outcome;

/* All but the guard assumes that the guard holds. */
typedef struct sd_ground_action {
    sd_action label;
    uint32_t next_with_label; /* or SD_NO_ID */
    sd_term guard;
    bool is_sure;
    uint32_t first_outcome, outcome_count;
    sd_ground_part total; /* of the probabilities; its `fails` covers each `when` too */
    sd_ground_part weight;
} sd_ground_action;

typedef struct sd_grounding {
    sd_terms terms;
    sd_ground_part terminal;
    sd_term guards_fail;
    bool may_miss_actions; /* where the guards fail, an action may be legal by another binding */
    SD_VEC(sd_ground_action) actions;
    SD_VEC(sd_ground_outcome) outcomes;
    SD_VEC(sd_write) writes;
    sd_labels labels;
    SD_VEC(uint32_t) first_with_label;
} sd_grounding;

/* Fills a zeroed grounding. Stops the run if the model is too large. */
sd_status sd_rules_ground(sd_run *run, const sd_rules *rules, sd_grounding *grounding);
