/* rl/linear/features.h: states as vectors, and where each entry's weight lies.
 *
 * A feature of the state has a weight in every row: there is a row for each action's name, or for
 * V(s) one for each player who has a utility. A feature that reads `next` is one of state and
 * action, and has one shared weight. A vector of weights is the shared ones, then the rows. */
#pragma once
#include "model/world.h"

#define SD_MAX_ROW_WEIGHTS (1 << 22)
#define SD_MAX_TILINGS 256

typedef struct sd_axis {
    const sd_formula *formula;
    double low, high;
    /* Set by sd_features_add. */
    uint32_t stride; /* between the weights of neighbouring cells */
    int32_t *shifts; /* by grid, in steps of 1 / tilings of a cell */
} sd_axis;

/* An expression, or a tile coding (Sutton and Barto, section 9.5.4): `tilings` grids of bins + 1
 * cells a side, in each of which the state's cell is 1 and the others are 0. Grid t is shifted
 * along axis j by ((2j + 1) t mod tilings) / tilings of a cell. */
typedef struct sd_feature {
    const char *name;
    const sd_path *at;
    const char *source;
    const sd_formula *formula; /* NULL for a tile coding */
    sd_axis *axes;
    uint32_t axis_count, tilings, bins;
    uint32_t first, size; /* of its weights, in a row or among the shared */
    uint32_t cell;        /* the state's word that it is, if a real variable; else SD_NO_ID */
    bool is_shared;
} sd_feature;

/* Never changes once it is whole, and serves every world of its model. */
typedef struct sd_features {
    SD_VEC(sd_feature) list;
    uint32_t row_size, shared_size;
    uint32_t active; /* the terms of a state: its entries that may be other than 0 */
    bool has_tiles;
} sd_features;

/* An entry of a vector. */
typedef struct sd_component {
    double value;
    uint32_t index, feature;
} sd_component;

/* Adds a feature, and gives it its place among the weights. */
sd_status sd_features_add(sd_run *run, sd_features *features, sd_feature feature);

/* Fills the `active` terms of a state, indexed within a row. */
sd_status sd_features_read(const sd_features *features, sd_world *world, const sd_word *state,
                           sd_component *terms);
/* Fills the `shared_size` terms of an action, each the mean over its outcomes. */
sd_status sd_features_expect(const sd_features *features, sd_world *world, const sd_word *state,
                             sd_action action, sd_steps *scratch, sd_component *terms);

static inline size_t sd_row_start(const sd_features *features, size_t row) {
    return features->shared_size + row * features->row_size;
}

/* Two sums, so that an addition need not wait for the one before. */
SD_INLINE double sd_dot(const sd_component *terms, size_t count, const double *weights) {
    double even = 0, odd = 0;
    const sd_component *end = terms + (count & ~(size_t)1);
    for (; terms != end; terms += 2) {
        even += terms[0].value * weights[terms[0].index];
        odd += terms[1].value * weights[terms[1].index];
    }
    if (count & 1) even += terms->value * weights[terms->index];
    return even + odd;
}
