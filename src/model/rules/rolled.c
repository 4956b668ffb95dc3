#include "model/rules/rolled.h"

#include "model/rules/interpreter.h"

/* Goes through the settings that some loops have in one state. */
typedef struct cursor {
    sd_rules_world *world;
    const sd_rolled_loops *loops;
    const sd_word *state;
    uint64_t setting;
    uint32_t lengths[SD_MAX_WHEELS];
} cursor;

SD_INLINE void measure(cursor *self) {
    if (self->loops->have_varying_lengths)
        sd_program_run(self->world->base.run, self->world->code->program, self->loops->lengths,
                       self->state, self->lengths, NULL, (int64_t)self->setting);
}

/* `outer` is the setting of the loops around these. */
SD_INLINE void begin(cursor *self, sd_rules_world *world, const sd_rolled_loops *loops,
                     const sd_word *state, uint64_t outer) {
    *self = (cursor){world, loops, state, outer};
    memcpy(self->lengths, loops->odometer.counts, sizeof self->lengths);
    measure(self);
}

SD_INLINE bool advance(cursor *self) {
    int wheel = sd_odometer_turn(&self->loops->odometer, self->lengths, &self->setting);
    if (wheel >= 0 && (uint32_t)wheel + 1 < self->loops->odometer.wheels) measure(self);
    return wheel >= 0;
}

/* Runs a routine that writes one step at most. */
SD_INLINE sd_status run_for_step(const cursor *at, sd_routine routine, sd_steps *steps,
                                 bool *succeeds) {
    SD_TRY(sd_rules_reserve_steps(at->world, steps, 1));
    *succeeds = sd_rules_run_into_steps(at->world, routine, at->state, at->setting, steps);
    return sd_tick(at->world->base.run, 1);
}

/* A key's label is worked out the first time that it is seen. */
static sd_status learn_name(sd_rules_world *world, const sd_rolled_code *rolled, uint64_t setting,
                            const sd_word *state, size_t id) {
    sd_run *run = world->base.run;
    sd_action action;
    SD_TRY(sd_interpret_setting(world, rolled, setting, state, &action));
    size_t found = action - world->code->labels.list.count;
    while (world->code_of_found.count <= found)
        SD_TRY(SD_PUSH(run, world->code_of_found, (sd_bound_code){0}));
    world->code_of_found.items[found] =
        (sd_bound_code){&rolled->code, setting, rolled->has_moving_labels ? rolled : NULL};
    while (world->action_of_key.count <= id) SD_TRY(SD_PUSH(run, world->action_of_key, 0));
    world->action_of_key.items[id] = action + 1;
    return SD_OK;
}

sd_status sd_rolled_name(sd_rules_world *world, const sd_rolled_code *rolled, uint64_t setting,
                         const sd_word *state, sd_action *key) {
    uint32_t id = rolled->first_key + *key;
    if (rolled->first_key == SD_NO_ID) {
        uint64_t whole_key = (uint64_t)rolled->ground << 32 | *key;
        SD_TRY(sd_state_table_add(world->base.run, &world->sparse_keys, &whole_key, &id));
        id += world->code->dense_keys;
    }
    if (id >= world->action_of_key.count || world->action_of_key.items[id] == 0)
        SD_TRY(learn_name(world, rolled, setting, state, id));
    *key = world->action_of_key.items[id] - 1;
    return SD_OK;
}

/* Sets `*action` to SD_NO_ID unless the cursor's setting is legal. */
SD_INLINE sd_status action_at(const cursor *at, const sd_rolled_code *rolled, sd_action *action,
                              bool *succeeds) {
    sd_rules_world *world = at->world;
    sd_listed found = sd_rules_ask(world, world->code->each[SD_LIST_ACTIONS] + rolled->ground,
                                   at->state, at->setting, action);
    *succeeds = found != SD_GAVE_UP;
    if (found == SD_LISTS_ONE)
        SD_TRY(sd_rolled_name(world, rolled, at->setting, at->state, action));
    else *action = SD_NO_ID;
    return sd_tick(world->base.run, 1);
}

sd_status sd_rolled_list(sd_rules_world *world, const sd_rolled_code *rolled, const sd_word *state,
                         sd_actions *actions, sd_steps *steps, bool *succeeds) {
    cursor at;
    begin(&at, world, &rolled->loops, state, 0);
    do {
        if (steps) {
            size_t before = steps->list.count;
            SD_TRY(run_for_step(&at, world->code->each[SD_LIST_SUCCESSORS] + rolled->ground, steps,
                                succeeds));
            if (steps->list.count > before)
                SD_TRY(sd_rolled_name(world, rolled, at.setting, state,
                                      &steps->list.items[before].action));
        } else {
            sd_action action;
            SD_TRY(action_at(&at, rolled, &action, succeeds));
            if (action != SD_NO_ID) SD_TRY(SD_PUSH(world->base.run, *actions, action));
        }
    } while (*succeeds && advance(&at));
    return SD_OK;
}

sd_status sd_rolled_locate(sd_rules_world *world, const sd_word *state, sd_action action,
                           sd_bound_code *bound) {
    cursor at;
    sd_action found;
    bool succeeds;
    begin(&at, world, &bound->moving->loops, state, 0);
    do SD_TRY(action_at(&at, bound->moving, &found, &succeeds));
    while (found != action && succeeds && advance(&at));
    *bound = (sd_bound_code){found == action ? bound->code : NULL, at.setting};
    return SD_OK;
}

sd_status sd_rolled_outcomes(sd_rules_world *world, sd_bound_code action, const sd_word *state,
                             sd_steps *steps, bool *succeeds) {
    size_t first = steps->list.count;
    *succeeds = true;
    for (size_t i = 0; *succeeds && i < action.code->pieces.count; i++) {
        const sd_piece *piece = &action.code->pieces.items[i];
        cursor at;
        begin(&at, world, &piece->loops, state, action.setting);
        do SD_TRY(run_for_step(&at, piece->routine, steps, succeeds));
        while (*succeeds && advance(&at));
    }
    *succeeds = *succeeds && fabs(sd_rules_normalise(steps, first) - 1) <= SD_PROBABILITY_SLACK;
    return SD_OK;
}
