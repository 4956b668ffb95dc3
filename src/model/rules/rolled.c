#include "model/rules/rolled.h"

/* Runs a routine that writes one step at most. */
SD_INLINE sd_status run_for_step(sd_rules_world *world, sd_routine routine, const sd_word *state,
                                 uint64_t setting, sd_steps *steps, bool *succeeds) {
    SD_TRY(sd_rules_reserve_steps(world, steps, 1));
    *succeeds = sd_rules_run_into_steps(world, routine, state, setting, steps);
    return sd_tick(world->base.run, 1);
}

sd_status sd_rolled_action(sd_rules_world *world, uint32_t ground, uint64_t setting,
                           const sd_word *state, sd_action *action) {
    sd_run *run = world->base.run;
    uint64_t key[] = {ground, setting};
    uint32_t id = sd_state_table_find(&world->bindings, key);
    if (id != SD_NO_ID) {
        *action = world->action_of_binding.items[id];
        return SD_OK;
    }
    const sd_rolled_code *rolled = world->code->rolled[ground];
    SD_TRY(sd_interpret_setting(world, rolled, setting, state, action));
    size_t found = *action - world->code->labels.list.count;
    while (world->code_of_found.count <= found)
        SD_TRY(SD_PUSH(run, world->code_of_found, (sd_bound_code){0}));
    world->code_of_found.items[found] = (sd_bound_code){&rolled->code, setting};
    SD_TRY(SD_RESERVE(run, world->action_of_binding, world->bindings.count + 1));
    SD_TRY(sd_state_table_add(run, &world->bindings, key, &id));
    world->action_of_binding.items[world->action_of_binding.count++] = *action;
    return SD_OK;
}

sd_status sd_rolled_list(sd_rules_world *world, uint32_t ground, const sd_word *state,
                         sd_actions *actions, sd_steps *steps, bool *succeeds) {
    const sd_rules_code *code = world->code;
    const size_t *count = steps ? &steps->list.count : &actions->count;
    uint64_t setting = 0;
    do {
        size_t before = *count;
        if (steps) {
            SD_TRY(run_for_step(world, code->each[SD_LIST_SUCCESSORS] + ground, state, setting,
                                steps, succeeds));
        } else {
            SD_TRY(SD_RESERVE(world->base.run, *actions, before + 1));
            *succeeds = sd_rules_run_into_actions(world, code->each[SD_LIST_ACTIONS] + ground,
                                                  state, setting, actions);
            SD_TRY(sd_tick(world->base.run, 1));
        }
        if (*count > before)
            SD_TRY(sd_rolled_action(world, ground, setting, state,
                                    steps ? &steps->list.items[before].action
                                          : &actions->items[before]));
    } while (*succeeds && sd_odometer_turn(&code->rolled[ground]->odometer, &setting));
    return SD_OK;
}

sd_status sd_rolled_outcomes(sd_rules_world *world, sd_bound_code action, const sd_word *state,
                             sd_steps *steps, bool *succeeds) {
    size_t first = steps->list.count;
    *succeeds = true;
    for (size_t i = 0; *succeeds && i < action.code->pieces.count; i++) {
        const sd_piece *piece = &action.code->pieces.items[i];
        uint64_t setting = action.setting;
        do SD_TRY(run_for_step(world, piece->routine, state, setting, steps, succeeds));
        while (*succeeds && sd_odometer_turn(&piece->odometer, &setting));
    }
    *succeeds = *succeeds && fabs(sd_rules_normalise(steps, first) - 1) <= SD_PROBABILITY_SLACK;
    return SD_OK;
}
