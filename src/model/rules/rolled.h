/* model/rules/rolled.h: runs the routines of loops that stayed rolled (odometer.h).
 * Each clears `*succeeds` if a routine gives up, leaving whatever it had appended. */
#pragma once
#include "model/rules/interpreter.h"

/* The number of a legal binding. Its label is worked out the first time that it is seen. */
sd_status sd_rolled_action(sd_rules_world *world, uint32_t ground, uint64_t setting,
                           const sd_word *state, sd_action *action);

/* Appends the legal bindings of a rolled ground action to whichever list is not NULL. */
sd_status sd_rolled_list(sd_rules_world *world, uint32_t ground, const sd_word *state,
                         sd_actions *actions, sd_steps *steps, bool *succeeds);
/* Appends the outcomes of an action that has pieces. */
sd_status sd_rolled_outcomes(sd_rules_world *world, sd_bound_code action, const sd_word *state,
                             sd_steps *steps, bool *succeeds);
