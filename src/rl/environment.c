#include "rl/environment.h"

#include <string.h>

sd_status sd_environment_start(const sd_environment *environment, sd_world *world,
                               sd_random *random, sd_word *state) {
    const sd_starts *starts = &environment->starts;
    if (starts->cumulative.count == 0) return world->ops->initial(world, random, state);
    size_t offset = sd_starts_draw(starts, random) * world->words;
    const sd_word *listed = starts->states.items + offset;
    if (starts->masks.count == 0) {
        memcpy(state, listed, world->words * sizeof *state);
        return SD_OK;
    }
    SD_TRY(world->ops->initial(world, random, state));
    const sd_word *mask = starts->masks.items + offset;
    for (uint32_t i = 0; i < world->words; i++)
        state[i] = (state[i] & ~mask[i]) | (listed[i] & mask[i]);
    return SD_OK;
}

sd_status sd_terminal_worth(sd_world *world, const sd_word *state, double *worth) {
    if (world->utilities) return world->ops->utility(world, state, worth);
    *worth = sd_terminal_value(world, state);
    return SD_OK;
}

sd_status sd_walker_open(sd_walker *walker, const sd_environment *environment, sd_world *world) {
    *walker = (sd_walker){.environment = environment, .world = world};
    SD_TRY(SD_ALLOC(world->run, walker->state, world->words));
    SD_TRY(SD_ALLOC(world->run, walker->previous, world->words));
    return SD_ALLOC(world->run, walker->worth, sd_payoff_count(world));
}

SD_INLINE sd_status arrive(sd_walker *walker, bool done) {
    sd_world *world = walker->world;
    walker->legal.count = 0;
    if (done) {
        memset(walker->worth, 0, sd_payoff_count(world) * sizeof *walker->worth);
        return SD_OK;
    }
    SD_TRY(world->ops->actions(world, walker->state, &walker->legal));
    if (walker->legal.count > 0) return SD_OK;
    SD_TRY(sd_terminal_worth(world, walker->state, walker->worth));
    walker->earned += walker->weight * walker->worth[0];
    return SD_OK;
}

sd_status sd_walker_begin(sd_walker *walker, sd_random random) {
    walker->random = random;
    walker->steps = 0;
    walker->earned = 0;
    walker->weight = 1;
    SD_TRY(sd_tick(walker->world->run, 4));
    SD_TRY(
        sd_environment_start(walker->environment, walker->world, &walker->random, walker->state));
    walker->optimum = sd_environment_optimum(walker->environment, walker->state);
    return arrive(walker, false);
}

sd_status sd_walker_step(sd_walker *walker, uint32_t index, double *reward) {
    sd_world *world = walker->world;
    sd_word *next = walker->previous;
    sd_step step;
    SD_TRY(world->ops->sample(world, walker->state, walker->legal.items[index], &walker->random,
                              &step, next));
    walker->previous = walker->state;
    walker->state = next;
    walker->steps++;
    walker->earned += walker->weight * step.reward;
    walker->weight *= walker->environment->discount;
    *reward = step.reward;
    return arrive(walker, step.done);
}

sd_status sd_walker_follow(sd_walker *walker, uint32_t *index) {
    const sd_given_policy *policy = &walker->environment->policy;
    if (policy->choose)
        return policy->choose(policy->context, walker->world, walker->state, walker->legal.items,
                              walker->legal.count, index);
    *index = (uint32_t)sd_random_below(&walker->random, walker->legal.count);
    return SD_OK;
}

sd_status sd_walker_look_up(sd_walker *walker, sd_action action, sd_labels *names, uint32_t *name) {
    sd_world *world = walker->world;
    sd_label label = world->ops->action_label(world, action);
    if (names) SD_TRY(sd_labels_add(world->run, names, label, name));
    else *name = sd_labels_find(&walker->environment->names, label);
    while (walker->name_of.count <= action) SD_TRY(SD_PUSH(world->run, walker->name_of, SD_NO_ID));
    walker->name_of.items[action] = *name;
    return SD_OK;
}
