#include "rl/linear/situation.h"

enum { MOST_KEPT_BYTES = 1 << 20 }; /* more would miss the cache, and cost as much as they save */

sd_status sd_situation_open(sd_world *world, sd_situation *situation, const sd_features *features) {
    sd_run *run = world->run;
    *situation = (sd_situation){.features = features};
    SD_TRY(SD_RESERVE(run, situation->shared, 1));
    size_t room = SD_MIN(MOST_KEPT_BYTES, sd_memory_left(run) / 32 / run->threads);
    uint64_t states = world->dense_states;
    if (!states || states > room / (1 + features->active * sizeof *situation->kept))
        return SD_ALLOC(run, situation->terms, features->active);
    SD_TRY(SD_ALLOC(run, situation->is_kept, states));
    SD_TRY(SD_ALLOC(run, situation->kept, states * features->active));
    situation->terms = situation->kept;
    return SD_OK;
}

sd_status sd_situation_expect(sd_situation *situation, sd_world *world, const sd_word *state) {
    const sd_features *features = situation->features;
    SD_TRY(SD_RESERVE(world->run, situation->shared,
                      situation->options.count * features->shared_size));
    for (size_t i = 0; i < situation->options.count; i++)
        SD_TRY(sd_features_expect(features, world, state, situation->options.items[i].action,
                                  &situation->outcomes,
                                  situation->shared.items + i * features->shared_size));
    return SD_OK;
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
