#include "rl/linear/features.h"

sd_status sd_features_add(sd_run *run, sd_features *features, sd_feature feature) {
    double size = feature.formula ? 1 : feature.tilings * pow(feature.bins + 1, feature.axis_count);
    if (size + features->row_size > SD_MAX_ROW_WEIGHTS)
        return sd_invalid(run, feature.at,
                          "this needs %.3g weights for each action, and the most is %d; use fewer "
                          "bins, or several tile codings with fewer axes each",
                          size, SD_MAX_ROW_WEIGHTS);
    feature.is_shared = feature.formula && feature.formula->reads_next;
    uint32_t *used = feature.is_shared ? &features->shared_size : &features->row_size;
    feature.first = *used;
    feature.size = (uint32_t)size;
    *used += feature.size;
    if (!feature.is_shared) features->active += feature.formula ? 1 : feature.tilings;
    features->has_tiles |= !feature.formula;
    return SD_PUSH(run, features->list, feature);
}

SD_INLINE sd_status measure(const sd_feature *feature, const sd_formula *formula, sd_world *world,
                            const sd_word *state, const sd_word *next, double *value) {
    SD_TRY(formula->number(formula, world, state, next, value));
    if (SD_LIKELY(isfinite(*value))) return SD_OK;
    return sd_invalid(world->run, feature->at, "this feature is not a finite number in state %s",
                      sd_state_show(world, state).text);
}

static sd_status read_tiles(const sd_feature *feature, uint32_t number, sd_world *world,
                            const sd_word *state, sd_component *terms) {
    uint32_t tilings = feature->tilings, side = feature->bins + 1;
    for (uint32_t t = 0; t < tilings; t++) terms[t] = (sd_component){1, t, number};
    for (uint32_t j = 0; j < feature->axis_count; j++) {
        const sd_axis *axis = &feature->axes[j];
        double value;
        SD_TRY(measure(feature, axis->formula, world, state, NULL, &value));
        double share = (value - axis->low) / (axis->high - axis->low);
        /* In steps of 1 / tilings of a cell, the shifts are whole. */
        uint32_t fine = (uint32_t)(SD_MIN(SD_MAX(share, 0), 1) * (feature->bins * tilings));
        uint32_t cell = fine / tilings, rest = fine % tilings, stride = (2 * j + 1) % tilings;
        for (uint32_t t = 0, shift = 0; t < tilings; t++) {
            terms[t].index = terms[t].index * side + cell + (rest + shift >= tilings);
            shift += stride;
            if (shift >= tilings) shift -= tilings;
        }
    }
    for (uint32_t t = 0; t < tilings; t++) terms[t].index += feature->first;
    return SD_OK;
}

sd_status sd_features_read(const sd_features *features, sd_world *world, const sd_word *state,
                           sd_component *terms) {
    for (uint32_t i = 0; i < features->list.count; i++) {
        const sd_feature *feature = &features->list.items[i];
        if (feature->is_shared) continue;
        if (feature->formula) {
            *terms = (sd_component){0, feature->first, i};
            SD_TRY(measure(feature, feature->formula, world, state, NULL, &terms++->value));
        } else {
            SD_TRY(read_tiles(feature, i, world, state, terms));
            terms += feature->tilings;
        }
    }
    return sd_tick(world->run, features->active);
}

sd_status sd_features_expect(const sd_features *features, sd_world *world, const sd_word *state,
                             sd_action action, sd_steps *scratch, sd_component *terms) {
    sd_steps_cut(world, scratch, 0);
    SD_TRY(world->ops->outcomes(world, state, action, scratch));
    for (uint32_t i = 0; i < features->list.count; i++) {
        const sd_feature *feature = &features->list.items[i];
        if (!feature->is_shared) continue;
        double mean = 0, value;
        for (size_t j = 0; j < scratch->list.count; j++) {
            const sd_word *next = scratch->states.items + j * world->words;
            SD_TRY(measure(feature, feature->formula, world, state, next, &value));
            mean += scratch->list.items[j].probability * value;
        }
        *terms++ = (sd_component){mean, feature->first, i};
        SD_TRY(sd_tick(world->run, (int64_t)scratch->list.count));
    }
    return SD_OK;
}
