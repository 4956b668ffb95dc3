#include "rl/linear/view.h"

sd_status sd_view_open(sd_run *run, sd_view *view, const sd_features *features) {
    *view = (sd_view){.features = features};
    SD_TRY(SD_RESERVE(run, view->shared, 1));
    return SD_ALLOC(run, view->terms, features->active);
}

sd_status sd_view_read(sd_view *view, sd_world *world, const sd_word *state) {
    const sd_features *features = view->features;
    SD_TRY(sd_features_read(features, world, state, view->terms));
    SD_TRY(sd_tick(world->run, (int64_t)(view->options.count * (1 + features->active / 8))));
    if (features->shared_size == 0) return SD_OK;
    SD_TRY(SD_RESERVE(world->run, view->shared, view->options.count * features->shared_size));
    for (size_t i = 0; i < view->options.count; i++)
        SD_TRY(sd_features_expect(features, world, state, view->options.items[i].action,
                                  &view->outcomes, view->shared.items + i * features->shared_size));
    return SD_OK;
}

sd_status sd_view_walker(sd_view *view, sd_walker *walker, sd_labels *names) {
    SD_TRY(SD_RESERVE(walker->world->run, view->options, walker->legal.count));
    view->options.count = walker->legal.count;
    for (size_t i = 0; i < walker->legal.count; i++) {
        sd_move *option = &view->options.items[i];
        option->action = walker->legal.items[i];
        SD_TRY(sd_walker_name(walker, option->action, names, &option->name));
    }
    return sd_view_read(view, walker->world, walker->state);
}

sd_leader sd_view_best(const sd_view *view, const double *weights, size_t rows, sd_random *random) {
    const sd_features *features = view->features;
    size_t shared_size = features->shared_size;
    sd_leader leader = SD_NO_LEADER;
    for (uint32_t i = 0; i < view->options.count; i++) {
        uint32_t row = view->options.items[i].name;
        double q = sd_dot(view->shared.items + i * shared_size, shared_size, weights);
        if (row < rows)
            q += sd_dot(view->terms, features->active, weights + sd_row_start(features, row));
        sd_leader_offer(&leader, i, q, random);
    }
    return leader;
}

void sd_view_spread(const sd_view *view, uint32_t option, sd_term *terms) {
    const sd_features *features = view->features;
    uint32_t start = (uint32_t)sd_row_start(features, view->options.items[option].name);
    for (uint32_t i = 0; i < features->active; i++) {
        terms[i] = view->terms[i];
        terms[i].index += start;
    }
    for (size_t i = 0; i < features->shared_size; i++)
        terms[features->active + i] =
            view->shared.items[(size_t)option * features->shared_size + i];
}
