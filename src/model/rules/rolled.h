/* model/rules/rolled.h: runs the routines of loops that stayed rolled (odometer.h).
 * A routine that gives up clears `*succeeds`, and whatever had been appended is left. */
#pragma once
#include "model/rules/world.h"

/* Replaces the key that a legal setting has written by its action. */
sd_status sd_rolled_name(sd_rules_world *world, const sd_rolled_code *rolled, uint64_t setting,
                         const sd_word *state, sd_action *key);
/* Appends the legal bindings of a rolled ground action to whichever list is not NULL. */
sd_status sd_rolled_list(sd_rules_world *world, const sd_rolled_code *rolled, const sd_word *state,
                         sd_actions *actions, sd_steps *steps, bool *succeeds);
/* Finds the setting at which a moving label is legal. Failing that, clears `bound->code`. */
sd_status sd_rolled_locate(sd_rules_world *world, const sd_word *state, sd_action action,
                           sd_bound_code *bound);
/* Appends the outcomes of an action that has pieces. */
sd_status sd_rolled_outcomes(sd_rules_world *world, sd_bound_code action, const sd_word *state,
                             sd_steps *steps, bool *succeeds);
