/* model/rules/ground.h: rules as terms over the words of a state, with each `for` unrolled
 * unless that would make too much code (odometer.h).
 * Each `fails` is the condition under which the terms beside it must not be trusted. */
#pragma once
#include "model/rules/odometer.h"
#include "model/rules/walk.h"

typedef struct sd_ground_part {
    sd_term value, fails;
} sd_ground_part;

typedef struct sd_ground_outcome {
    sd_term when, probability; /* where `when` holds, the probability is above 0 */
    sd_term fails;             /* of the writes */
    uint32_t first_write, write_count;
    sd_ground_part cost, reward;
    const sd_odometer *odometer; /* NULL unless its loops are rolled, */
    sd_term when_fails;          /* and then `when` has a `fails` of its own */
} sd_ground_outcome;

/* All but the guard assumes that the guard holds. */
typedef struct sd_ground_action {
    const sd_rule *rule;
    const sd_odometer *odometer; /* NULL unless its loops are rolled. */
    sd_term guard_fails;         /* Then the guard has a `fails` of its own */
    /* Its action; or if rolled, a number of 32 bits that decides its label. That is the setting,
     * unless the state has a part in the names' values. */
    sd_term key;
    uint64_t keys; /* how many there can be, if rolled */
    bool has_moving_labels;
    uint32_t next_with_label; /* or SD_NO_ID */
    sd_term guard;
    bool has_rolled_outcomes; /* so that `total` is left to be summed and checked */
    uint32_t first_outcome, outcome_count;
    sd_ground_part total; /* of the probabilities; its `fails` covers each `when` too */
    sd_ground_part weight;
} sd_ground_action;

typedef struct sd_grounding {
    sd_terms terms;
    sd_ground_part terminal;
    sd_term guards_fail;
    bool may_miss_actions; /* where the guards fail, an action may be legal by another binding */
    bool has_rolled_actions;
    SD_VEC(sd_ground_action) actions;
    SD_VEC(sd_ground_outcome) outcomes;
    SD_VEC(sd_write) writes;
    sd_labels labels;
    SD_VEC(uint32_t) first_with_label;
} sd_grounding;

/* Fills a zeroed grounding. With `unrolls`, it keeps an action's loops rolled only if it must.
 * Stops the run if the model is too large. */
sd_status sd_rules_ground(sd_run *run, const sd_rules *rules, bool unrolls,
                          sd_grounding *grounding);
