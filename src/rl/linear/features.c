#include "rl/linear/features.h"

#include "model/expr_formula.h"

static sd_status lay_out_tiles(sd_run *run, const sd_feature *feature) {
    for (uint32_t j = feature->axis_count, stride = 1; j-- > 0; stride *= feature->bins + 1) {
        sd_axis *axis = &feature->axes[j];
        axis->stride = stride;
        SD_TRY(SD_ALLOC(run, axis->shifts, feature->tilings));
        for (uint32_t t = 0; t < feature->tilings; t++)
            axis->shifts[t] = (int32_t)((2 * j + 1) * t % feature->tilings);
    }
    return SD_OK;
}

sd_status sd_features_add(sd_run *run, sd_features *features, sd_feature feature) {
    double size = feature.formula ? 1 : feature.tilings * pow(feature.bins + 1, feature.axis_count);
    if (size + features->row_size > SD_MAX_ROW_WEIGHTS)
        return sd_invalid(run, feature.at,
                          "this needs %.3g weights for each action, and the most is %d; use fewer "
                          "bins, or several tile codings with fewer axes each",
                          size, SD_MAX_ROW_WEIGHTS);
    feature.is_shared = feature.formula && feature.formula->reads_next;
    const sd_compiled *direct = feature.formula ? feature.formula->direct : NULL;
    feature.cell = direct ? direct->real_cell : SD_NO_ID;
    uint32_t *used = feature.is_shared ? &features->shared_size : &features->row_size;
    feature.first = *used;
    feature.size = (uint32_t)size;
    *used += feature.size;
    if (!feature.is_shared) features->active += feature.formula ? 1 : feature.tilings;
    features->has_tiles |= !feature.formula;
    SD_TRY(lay_out_tiles(run, &feature));
    return SD_PUSH(run, features->list, feature);
}

SD_INLINE sd_status measure(const sd_feature *feature, const sd_formula *formula, sd_world *world,
                            const sd_word *state, const sd_word *next, double *value) {
    SD_TRY(next ? formula->number(formula, world, state, next, value)
                : sd_formula_of(formula, world, state, value));
    if (SD_LIKELY(isfinite(*value))) return SD_OK;
    return sd_invalid(world->run, feature->at, "this feature is not a finite number in state %s",
                      sd_state_show(world, state).text);
}

__attribute__((noinline)) static sd_status read_tiles(const sd_feature *feature, uint32_t number,
                                                      sd_world *world, const sd_word *state,
                                                      sd_component *terms) {
    uint32_t tilings = feature->tilings, tiles[SD_MAX_TILINGS];
    for (uint32_t t = 0; t < tilings; t++)
        tiles[t] = feature->first + t * (feature->size / tilings);
    for (const sd_axis *axis = feature->axes; axis < feature->axes + feature->axis_count; axis++) {
        double value;
        SD_TRY(measure(feature, axis->formula, world, state, NULL, &value));
        double share = (value - axis->low) / (axis->high - axis->low);
        /* In steps of 1 / tilings of a cell, the shifts are whole. */
        uint32_t fine = (uint32_t)(SD_MIN(SD_MAX(share, 0), 1) * (feature->bins * tilings));
        uint32_t stride = axis->stride, near = fine / tilings * stride;
        int32_t room = (int32_t)(tilings - fine % tilings);
        for (uint32_t t = 0; t < tilings; t++)
            tiles[t] += near + (axis->shifts[t] >= room ? stride : 0);
    }
    for (uint32_t t = 0; t < tilings; t++) terms[t] = (sd_component){1, tiles[t], number};
    return SD_OK;
}

sd_status sd_features_read(const sd_features *features, sd_world *world, const sd_word *state,
                           sd_component *terms) {
    const sd_feature *feature = features->list.items;
    for (uint32_t i = 0, count = (uint32_t)features->list.count; i < count; i++, feature++) {
        if (feature->cell != SD_NO_ID) {
            *terms++ =
                (sd_component){sd_real_of_bits((int64_t)state[feature->cell]), feature->first, i};
        } else if (feature->is_shared) {
            continue;
        } else if (feature->formula) {
            terms->index = feature->first;
            terms->feature = i;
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
