#include "rl/linear/situation.h"

sd_status sd_situation_open(sd_run *run, sd_situation *situation, const sd_features *features) {
    *situation = (sd_situation){.features = features};
    SD_TRY(SD_RESERVE(run, situation->shared, 1));
    return SD_ALLOC(run, situation->terms, features->active);
}

sd_status sd_situation_read(sd_situation *situation, sd_world *world, const sd_word *state) {
    const sd_features *features = situation->features;
    SD_TRY(sd_features_read(features, world, state, situation->terms));
    SD_TRY(sd_tick(world->run, (int64_t)(situation->options.count * (1 + features->active / 8))));
    if (features->shared_size == 0) return SD_OK;
    SD_TRY(SD_RESERVE(world->run, situation->shared,
                      situation->options.count * features->shared_size));
    for (size_t i = 0; i < situation->options.count; i++)
        SD_TRY(sd_features_expect(features, world, state, situation->options.items[i].action,
                                  &situation->outcomes,
                                  situation->shared.items + i * features->shared_size));
    return SD_OK;
}

sd_status sd_situation_actor(sd_situation *situation, sd_actor *actor, sd_labels *names) {
    SD_TRY(SD_RESERVE(actor->world->run, situation->options, actor->legal.count));
    situation->options.count = actor->legal.count;
    for (size_t i = 0; i < actor->legal.count; i++) {
        sd_move *option = &situation->options.items[i];
        option->action = actor->legal.items[i];
        SD_TRY(sd_actor_name(actor, option->action, names, &option->name));
    }
    return sd_situation_read(situation, actor->world, actor->state);
}

sd_leader sd_situation_best(const sd_situation *situation, const double *weights, size_t rows,
                            sd_random *random) {
    const sd_features *features = situation->features;
    size_t shared_size = features->shared_size;
    sd_leader leader = SD_NO_LEADER;
    for (uint32_t i = 0; i < situation->options.count; i++) {
        uint32_t row = situation->options.items[i].name;
        double q = 0;
        if (shared_size)
            q = sd_dot(situation->shared.items + i * shared_size, shared_size, weights);
        if (row < rows)
            q += sd_dot(situation->terms, features->active, weights + sd_row_start(features, row));
        sd_leader_offer(&leader, i, q, random);
    }
    return leader;
}

void sd_situation_spread(const sd_situation *situation, uint32_t option, sd_component *terms) {
    const sd_features *features = situation->features;
    uint32_t start = (uint32_t)sd_row_start(features, situation->options.items[option].name);
    for (uint32_t i = 0; i < features->active; i++) {
        const sd_component *own = &situation->terms[i];
        terms[i] = (sd_component){own->value, own->index + start, own->feature};
    }
    for (size_t i = 0; i < features->shared_size; i++)
        terms[features->active + i] =
            situation->shared.items[(size_t)option * features->shared_size + i];
}
