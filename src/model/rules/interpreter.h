/* model/rules/interpreter.h: a world's operations in their plain form. These are the definition
 * against which the program is tested, and the only source of faults. */
#pragma once
#include "model/rules/world.h"

/* The action that a legal setting of a rolled rule stands for. */
sd_status sd_interpret_setting(sd_rules_world *world, const sd_rolled_code *rolled,
                               uint64_t setting, const sd_word *state, sd_action *action);
/* Each is as its namesake in sd_world_ops. A list goes to whichever of `actions` and `steps` is not
 * NULL. */
sd_status sd_interpret_list(sd_rules_world *world, const sd_word *state, sd_actions *actions,
                            sd_steps *steps);
sd_status sd_interpret_outcomes(sd_rules_world *world, const sd_word *state, sd_action action,
                                sd_steps *steps);
sd_status sd_interpret_weight(sd_rules_world *world, const sd_word *state, sd_action action,
                              double *weight);
sd_status sd_interpret_value(sd_rules_world *world, const sd_compiled *compiled,
                             const sd_word *state, const sd_word *next, sd_value *value);
