/* A request's `features`. */
#include "model/rules/rules.h"
#include "protocol/rl/task.h"

#include <string.h>

enum { MOST_USUAL_FEATURES = 256 };

typedef struct tiling {
    int64_t tilings, bins;
} tiling;

static const sd_type axis_type = {
    SD_FORM_ROW,
    .fields = SD_FIELDS({"expression", &sd_expression_type, "Of the state.", .required = true},
                        {"low", &sd_number, "Lesser values count as this.", .required = true},
                        {"high", &sd_number, "Greater values count as this.", .required = true}),
};

static const sd_field tiling_fields[] = {
    {"tiles", SD_SIZED(&axis_type, 1, 20), "The axes of the grids.", .required = true},
    {"tilings", SD_INTEGER(1, SD_MAX_TILINGS), "How many grids, each shifted by part of a cell.",
     "16", SD_INTO(tiling, tilings)},
    {"bins", SD_INTEGER(1, 1e6), "How many cells span an axis from `low` to `high`.", "12",
     SD_INTO(tiling, bins)},
    {0},
};

static const sd_type tiling_type = {SD_FORM_OBJECT, "tile_coding", .fields = tiling_fields};

const sd_type sd_rl_features_type = {
    SD_FORM_EITHER,
    .options =
        SD_OPTIONS(SD_MAP(SD_EITHER(&sd_expression_type, &tiling_type, &sd_null)), &tiling_type),
};

const sd_type sd_rl_weights_type = {
    SD_FORM_MAP, "weights",
    "By action and feature, with those that no action owns under `*`. A tile coding has an array.",
    .items = SD_MAP(SD_EITHER(&sd_number, SD_ARRAY(&sd_number)))};

static sd_status read_axis(sd_call *call, const json_t *row, const sd_path *at, sd_axis *axis) {
    sd_world *world = ((sd_rl_task *)call->task)->training.environment.world;
    axis->low = json_number_value(sd_cell(row, &axis_type, 1));
    axis->high = json_number_value(sd_cell(row, &axis_type, 2));
    if (axis->high <= axis->low || !isfinite(axis->high - axis->low))
        return sd_invalid(call->run, SD_CELL(at, row, &axis_type, 2),
                          "expected a number above low, by a finite amount");
    return sd_read_formula(call, world, sd_cell(row, &axis_type, 0), SD_FORMULA_NUMBER,
                           SD_CELL(at, row, &axis_type, 0), &axis->formula);
}

static sd_status read_tiling(sd_call *call, const json_t *json, sd_feature *feature) {
    const json_t *axes = sd_get(json, "tiles");
    tiling sizes;
    sd_bind(json, tiling_fields, &sizes);
    feature->tilings = (uint32_t)sizes.tilings;
    feature->bins = (uint32_t)sizes.bins;
    feature->axis_count = (uint32_t)json_array_size(axes);
    SD_TRY(SD_ALLOC(call->run, feature->axes, feature->axis_count));
    for (size_t i = 0; i < feature->axis_count; i++)
        SD_TRY(read_axis(call, json_array_get(axes, i), SD_INDEX(SD_KEY(feature->at, "tiles"), i),
                         &feature->axes[i]));
    return SD_OK;
}

/* Compiles the feature's `source`, unless it is a tile coding, and adds it. */
static sd_status add_feature(sd_call *call, sd_feature feature) {
    sd_rl_task *task = call->task;
    sd_world *world = task->training.environment.world;
    sd_label name = {feature.name, (int64_t)strlen(feature.name)};
    uint32_t id;
    if (feature.source && !world->ops->compile)
        return sd_invalid(call->run, feature.at, "a %s model takes no expressions",
                          call->model->type->name);
    if (feature.source)
        SD_TRY(world->ops->compile(world, feature.source, SD_FORMULA_FEATURE, feature.at,
                                   &feature.formula));
    SD_TRY(sd_labels_add(call->run, &task->feature_names, name, &id));
    return sd_features_add(call->run, &task->features, feature);
}

static sd_status read_feature(sd_call *call, const char *name, const json_t *json,
                              const sd_path *at) {
    sd_feature feature = {.name = name};
    SD_TRY(sd_copy_path(call->run, at, &feature.at));
    SD_TRY(json_is_object(json) ? read_tiling(call, json, &feature)
                                : sd_expression_source(call->run, json, &feature.source));
    return add_feature(call, feature);
}

/* Whether the request leaves the features to us: a table would never meet a real state twice. */
static bool needs_usual_features(const sd_call *call) {
    const sd_rl_engine *engine = call->algorithm->engine;
    const json_t *initial = sd_get(call->request, "initial");
    if (call->model->type != &sd_rules_type || sd_get(call->request, "experience")) return false;
    bool wants_table = sd_wants(call, "q_values") || sd_wants(call, "model") ||
                       (initial && !sd_get(initial, "weights"));
    if (engine ? !engine->is_linear : wants_table) return false;
    const sd_scope *scope = &((const sd_rules *)call->model->data)->scope;
    for (size_t i = 0; i < scope->variables.count; i++)
        if (scope->variables.items[i]->sort == SD_SORT_REAL)
            return scope->cell_count <= MOST_USUAL_FEATURES;
    return false;
}

/* A constant, and each number of the state. Each is named by its expression. */
static sd_status add_usual_features(sd_call *call) {
    static const sd_path at = {.key = "features"};
    const sd_scope *scope = &((const sd_rules *)call->model->data)->scope;
    SD_TRY(add_feature(call, (sd_feature){.name = "1", .source = "1", .at = &at}));
    for (uint32_t cell = 0; cell < scope->cell_count; cell++) {
        const sd_variable *variable = sd_scope_variable_of(scope, cell);
        if (variable->sort == SD_SORT_SYMBOL || variable->sort == SD_SORT_LABEL) continue;
        sd_shown name = sd_variable_cell_name(variable, cell - variable->first_cell);
        sd_feature feature = {.at = &at};
        SD_TRY(sd_copy_text(call->run, name.text, strlen(name.text), &feature.name));
        feature.source = feature.name;
        SD_TRY(add_feature(call, feature));
    }
    return SD_OK;
}

sd_status sd_rl_read_features(sd_call *call) {
    const json_t *features = sd_get(call->request, "features");
    const sd_path at = {.key = "features"};
    if (!features && needs_usual_features(call)) return add_usual_features(call);
    if (json_is_array(sd_get(features, "tiles"))) return read_feature(call, "tiles", features, &at);
    const char *name;
    json_t *json;
    json_object_foreach((json_t *)features, name, json) {
        SD_TRY(sd_tick(call->run, 16));
        if (!json_is_null(json)) SD_TRY(read_feature(call, name, json, SD_KEY(&at, name)));
    }
    return SD_OK;
}
