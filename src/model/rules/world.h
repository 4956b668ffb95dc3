/* model/rules/world.h: one thread's world of rules, and what its program and interpreter share. */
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
    SD_VEC(sd_bound_code) code_of_found; /* where they are bindings of rolled actions */
    sd_state_table sparse_keys; /* each with its rolled ground action; numbered after the dense */
    SD_VEC(sd_action) action_of_key; /* plus 1, or 0 until it is seen */
    SD_VEC(uint64_t) listed;         /* for each label, the last list that held it */
    uint64_t list_count;
    sd_candidates candidates; /* empty between uses */
    uint32_t last_legal;      /* the ground action that is tried first, to see if there is any */
    sd_actions legal;         /* to draw from */
    sd_steps drawn;
    SD_VEC(sd_kept_parts) kept; /* of each formula that has parts */
} sd_rules_world;

/* Sets the model's `ops`, to suit its code and what it declares. */
void sd_rules_choose_ops(sd_rules *rules);

sd_label sd_rules_label(sd_world *base, sd_action action);
/* The action that has a label, which is added to `found` if it is new. */
sd_status sd_rules_number_label(sd_rules_world *world, sd_label label, sd_action *action);
/* Notes that the list being made holds an action. Call it after adding 1 to `list_count`. */
sd_status sd_rules_note_listed(sd_rules_world *world, sd_action action, bool *is_repeated);

/* Divides the probabilities of the steps from `first` on by their sum, and returns that. */
double sd_rules_normalise(sd_steps *steps, size_t first);

SD_INLINE bool sd_rules_has_room(const sd_rules_world *world, const sd_steps *steps, size_t count) {
    return steps->list.count + count < steps->list.capacity &&
           steps->states.count + (count + 1) * world->base.words <= steps->states.capacity;
}

SD_INLINE sd_status sd_rules_reserve_steps(sd_rules_world *world, sd_steps *steps, size_t count) {
    SD_TRY(SD_RESERVE(world->base.run, steps->list, steps->list.count + count + 1));
    return SD_RESERVE(world->base.run, steps->states,
                      steps->states.count + (count + 1) * world->base.words);
}

/* Each appends what a routine writes, to a list with room for it. False if the routine gives up. */
SD_INLINE bool sd_rules_run_into_steps(sd_rules_world *world, sd_routine routine,
                                       const sd_word *state, uint64_t setting, sd_steps *steps) {
    char *end = sd_program_run(world->base.run, world->code->program, routine, state,
                               steps->list.items + steps->list.count,
                               steps->states.items + steps->states.count, (int64_t)setting);
    if (end) sd_steps_cut(&world->base, steps, (size_t)((sd_step *)end - steps->list.items));
    return end;
}

SD_INLINE bool sd_rules_run_into_actions(sd_rules_world *world, sd_routine routine,
                                         const sd_word *state, uint64_t setting,
                                         sd_actions *actions) {
    char *end = sd_program_run(world->base.run, world->code->program, routine, state,
                               actions->items + actions->count, NULL, (int64_t)setting);
    if (end) actions->count = (size_t)((sd_action *)end - actions->items);
    return end;
}

/* What a routine that lists at most one thing has to say. */
typedef enum sd_listed { SD_GAVE_UP, SD_LISTS_NOTHING, SD_LISTS_ONE } sd_listed;

SD_INLINE sd_listed sd_rules_ask(sd_rules_world *world, sd_routine routine, const sd_word *state,
                                 uint64_t setting, sd_action *key) {
    char *end = sd_program_run(world->base.run, world->code->program, routine, state, key, NULL,
                               (int64_t)setting);
    return !end ? SD_GAVE_UP : end == (char *)key ? SD_LISTS_NOTHING : SD_LISTS_ONE;
}
