#include "rl/environment.h"

#include <string.h>

sd_status sd_environment_start(const sd_environment *environment, sd_world *world,
                               sd_random *random, sd_word *state) {
    const sd_starts *starts = &environment->starts;
    if (starts->cumulative.count == 0) return world->ops->initial(world, random, state);
    size_t offset = sd_starts_draw(starts, random) * world->words;
    const sd_word *listed = starts->states.items + offset;
    if (starts->drawn_bits.count == 0) {
        memcpy(state, listed, world->words * sizeof *state);
        return SD_OK;
    }
    SD_TRY(world->ops->initial(world, random, state));
    const sd_word *drawn = starts->drawn_bits.items + offset;
    for (uint32_t i = 0; i < world->words; i++)
        state[i] = (state[i] & drawn[i]) | (listed[i] & ~drawn[i]);
    return SD_OK;
}

sd_status sd_terminal_worth(sd_world *world, const sd_word *state, double *worth) {
    if (world->utilities) return world->ops->utility(world, state, worth);
    *worth = sd_terminal_value(world, state);
    return SD_OK;
}

sd_status sd_actor_open(sd_actor *actor, const sd_environment *environment, sd_world *world) {
    *actor = (sd_actor){.environment = environment, .world = world};
    SD_TRY(SD_ALLOC(world->run, actor->state, world->words));
    SD_TRY(SD_ALLOC(world->run, actor->previous, world->words));
    return SD_ALLOC(world->run, actor->worth, sd_payoff_count(world));
}

sd_status sd_actor_end(sd_actor *actor, bool done) {
    if (done) {
        memset(actor->worth, 0, sd_payoff_count(actor->world) * sizeof *actor->worth);
        return SD_OK;
    }
    SD_TRY(sd_terminal_worth(actor->world, actor->state, actor->worth));
    actor->earned += actor->weight * actor->worth[0];
    return SD_OK;
}

sd_status sd_actor_begin(sd_actor *actor, sd_random random) {
    actor->random = random;
    actor->steps = 0;
    actor->earned = 0;
    actor->weight = 1;
    SD_TRY(sd_tick(actor->world->run, 4));
    SD_TRY(sd_environment_start(actor->environment, actor->world, &actor->random, actor->state));
    actor->optimum = sd_environment_optimum(actor->environment, actor->state);
    return sd_actor_arrive(actor, false);
}

sd_status sd_actor_look_up(sd_actor *actor, sd_action action, sd_labels *names, uint32_t *name) {
    sd_world *world = actor->world;
    sd_label label = world->ops->action_label(world, action);
    if (names) SD_TRY(sd_labels_add(world->run, names, label, name));
    else *name = sd_labels_find(&actor->environment->names, label);
    while (actor->name_of.count <= action) SD_TRY(SD_PUSH(world->run, actor->name_of, SD_NO_ID));
    actor->name_of.items[action] = *name;
    return SD_OK;
}
