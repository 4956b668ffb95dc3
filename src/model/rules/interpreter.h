/* model/rules/interpreter.h: a world of rules, and its operations in their plain form. These are
 * the definition against which the program is tested, and the only source of faults. */
#pragma once
#include "model/rules/code.h"

typedef struct sd_rules_world {
    sd_world base;
    const sd_rules *rules;
    const sd_rules_code *code;
    sd_walker walker;
    int64_t *cells;
    sd_word *pair; /* room for two states */
    /* Labels that the code lacks, numbered on from those that it has. */
    sd_labels found;
    SD_VEC(uint64_t) listed; /* for each label, the last list that held it */
    uint64_t list_count;
    uint64_t *candidates; /* a bit for each ground action; clear between uses */
    sd_steps drawn;
} sd_rules_world;

/* Every operation, in the form that suits a model's code, which may be NULL. */
sd_world_ops sd_rules_ops(const sd_rules_code *code);

sd_label sd_rules_label(sd_world *world, sd_action action);
/* Notes that the list being made holds an action. Call it after adding 1 to `list_count`. */
sd_status sd_rules_note_listed(sd_rules_world *world, sd_action action, bool *is_repeated);

/* Each is as its namesake in sd_world_ops. A list goes to whichever of `actions` and `steps` is not
 * NULL, and `draw` is in [0, 1). */
sd_status sd_interpret_list(sd_rules_world *world, const sd_word *state, sd_actions *actions,
                            sd_steps *steps);
sd_status sd_interpret_outcomes(sd_rules_world *world, const sd_word *state, sd_action action,
                                sd_steps *steps);
sd_status sd_interpret_sample(sd_rules_world *world, const sd_word *state, sd_action action,
                              double draw, sd_step *step, sd_word *next);
sd_status sd_interpret_weight(sd_rules_world *world, const sd_word *state, sd_action action,
                              double *weight);
sd_status sd_interpret_value(sd_rules_world *world, const sd_compiled *compiled,
                             const sd_word *state, const sd_word *next, sd_value *value);
