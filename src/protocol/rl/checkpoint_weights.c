/* The members of the checkpoint of a learner with features. */
#include "protocol/check.h"
#include "protocol/rl/task.h"

#include <stdlib.h>
#include <string.h>

/* The action that a key stands for: a known string, else an integer if it spells one. */
static sd_label action_of(const sd_labels *names, const char *key) {
    sd_label text = {key, (int64_t)strlen(key)}, number;
    return sd_labels_find(names, text) == SD_NO_ID && sd_label_spells_integer(key, &number) ? number
                                                                                            : text;
}

static sd_status add_rows(sd_call *call, const json_t *weights) {
    sd_rl_task *task = call->task;
    sd_labels *names = &task->training.environment.names;
    const char *key;
    json_t *group;
    json_object_foreach((json_t *)weights, key, group) {
        uint32_t name;
        SD_TRY(sd_tick(call->run, 4));
        if (strcmp(key, "*") != 0)
            SD_TRY(sd_labels_add(call->run, names, action_of(names, key), &name));
    }
    return sd_linear_widen(&task->linear);
}

/* The row that has this key, or SD_NO_ID. */
static uint32_t find_row(const sd_linear_learner *learner, const char *key) {
    const sd_labels *names = &learner->training->environment.names;
    if (!sd_linear_learns_values(learner->method))
        return sd_labels_find(names, action_of(names, key));
    for (uint32_t row = 0; row < learner->rows; row++) {
        char digits[SD_NUMBER_BYTES];
        if (strcmp(sd_linear_row_key(learner, row, digits), key) == 0) return row;
    }
    return SD_NO_ID;
}

static sd_status find_feature(sd_call *call, const char *name, const sd_path *at, uint32_t *id) {
    const sd_labels *names = &((sd_rl_task *)call->task)->feature_names;
    sd_label label = {name, (int64_t)strlen(name)};
    *id = sd_labels_find(names, label);
    return *id == SD_NO_ID ? sd_labels_refuse(call->run, names, label, "feature", at) : SD_OK;
}

/* Finds the feature `name`, and where its weights under `key` start. */
static sd_status locate(sd_call *call, const char *key, const char *name, const sd_path *at,
                        const sd_feature **feature, size_t *start) {
    const sd_rl_task *task = call->task;
    uint32_t id, row = find_row(&task->linear, key);
    SD_TRY(find_feature(call, name, at, &id));
    *feature = &task->features.list.items[id];
    if ((*feature)->is_shared ? strcmp(key, "*") != 0 : row == SD_NO_ID)
        return sd_invalid(call->run, at, "\"%s\" keeps this feature's weight under %s",
                          task->algorithm->name,
                          (*feature)->is_shared                           ? "\"*\""
                          : !sd_linear_learns_values(task->linear.method) ? "each action"
                          : task->linear.rows > 1                         ? "each player"
                                                                          : "\"*\"");
    *start = (*feature)->first + ((*feature)->is_shared ? 0 : sd_row_start(&task->features, row));
    return sd_tick(call->run, (*feature)->size);
}

static sd_status read_group(sd_call *call, const char *key, const json_t *group, const sd_path *at,
                            double *weights) {
    const char *name;
    json_t *json;
    json_object_foreach((json_t *)group, name, json) {
        const sd_feature *feature;
        size_t start;
        SD_TRY(locate(call, key, name, SD_KEY(at, name), &feature, &start));
        if (feature->formula && json_is_array(json))
            return sd_expected(call->run, json, "one weight", SD_KEY(at, name));
        if (!feature->formula && json_array_size(json) != feature->size)
            return sd_invalid(call->run, SD_KEY(at, name),
                              "this tile coding has an array of %u weights", feature->size);
        for (size_t i = 0; i < feature->size; i++)
            weights[start + i] =
                json_number_value(feature->formula ? json : json_array_get(json, i));
    }
    return SD_OK;
}

static sd_status read_vector(sd_call *call, const json_t *json, const sd_path *at,
                             double *weights) {
    const char *key;
    json_t *group;
    json_object_foreach((json_t *)json, key, group) {
        SD_TRY(read_group(call, key, group, SD_KEY(at, key), weights));
    }
    return SD_OK;
}

static sd_status read_scales(sd_call *call, const json_t *scales) {
    sd_linear_learner *learner = &((sd_rl_task *)call->task)->linear;
    const char *name;
    json_t *json;
    json_object_foreach((json_t *)scales, name, json) {
        uint32_t id;
        SD_TRY(find_feature(call, name, SD_KEY(SD_KEY(&sd_rl_initial_at, "scales"), name), &id));
        learner->scales[id] = json_number_value(json);
    }
    return SD_OK;
}

static sd_status read_tries(sd_call *call, const json_t *tries) {
    sd_linear_learner *learner = &((sd_rl_task *)call->task)->linear;
    const sd_path at = {&sd_rl_initial_at, "tries"};
    if (!learner->tries.items) return SD_OK;
    SD_TRY(read_vector(call, tries, &at, learner->tries.items));
    for (size_t i = 0; i < learner->weights.count; i++)
        if (learner->tries.items[i] < 0) return sd_invalid(call->run, &at, "a count is below 0");
    return SD_OK;
}

static sd_status read_population(sd_call *call, const json_t *members) {
    sd_linear_learner *learner = &((sd_rl_task *)call->task)->linear;
    size_t size = learner->weights.count, count = json_array_size(members);
    SD_TRY(SD_RESIZE(call->run, learner->population.items, count * size + 1));
    learner->population.count = learner->population.capacity = count * size;
    learner->genome_size = size;
    for (size_t i = 0; i < count; i++)
        SD_TRY(read_vector(call, json_array_get(members, i),
                           SD_INDEX(SD_KEY(&sd_rl_initial_at, "population"), i),
                           learner->population.items + i * size));
    return SD_OK;
}

typedef SD_VEC(size_t) weight_order;

static sd_status read_order(sd_call *call, const json_t *blocks, const sd_path *at,
                            weight_order *order) {
    size_t size = ((sd_rl_task *)call->task)->linear.sums.size;
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const json_t *block = json_array_get(blocks, i);
        const sd_feature *feature;
        size_t start;
        SD_TRY(locate(call, json_string_value(json_array_get(block, 0)),
                      json_string_value(json_array_get(block, 1)), SD_INDEX(at, i), &feature,
                      &start));
        for (size_t j = 0; j < feature->size; j++) SD_TRY(SD_PUSH(call->run, *order, start + j));
        if (order->count > size) return sd_invalid(call->run, at, "this lists a weight twice");
    }
    return SD_OK;
}

static sd_status read_sums(sd_call *call, const json_t *json) {
    sd_sums *sums = &((sd_rl_task *)call->task)->linear.sums;
    const sd_path at = {&sd_rl_initial_at, "sums"};
    const json_t *matrix = sd_get(json, "matrix"), *vector = sd_get(json, "vector");
    weight_order order = {0};
    SD_TRY(read_order(call, sd_get(json, "order"), SD_KEY(&at, "order"), &order));
    if (json_array_size(vector) != order.count)
        return sd_invalid(call->run, SD_KEY(&at, "vector"), "expected %zu numbers", order.count);
    for (size_t i = 0; i < order.count; i++)
        sums->vector[order.items[i]] = json_number_value(json_array_get(vector, i));
    for (size_t i = 0; i < json_array_size(matrix); i++) {
        const json_t *entry = json_array_get(matrix, i);
        size_t offset = 0;
        for (size_t side = 0; side < 2; side++) {
            const json_t *index = json_array_get(entry, side);
            if (!sd_is_int(index) || (uint64_t)sd_int(index) >= order.count)
                return sd_expected(call->run, index, "the number of a weight",
                                   SD_INDEX(SD_INDEX(SD_KEY(&at, "matrix"), i), side));
            offset = offset * sums->size + order.items[sd_int(index)];
        }
        sums->matrix[offset] = json_number_value(json_array_get(entry, 2));
        SD_TRY(sd_tick(call->run, 2));
    }
    return SD_OK;
}

sd_status sd_rl_read_weights(sd_call *call, const json_t *initial) {
    sd_linear_learner *learner = &((sd_rl_task *)call->task)->linear;
    const json_t *weights = sd_get(initial, "weights"), *sums = sd_get(initial, "sums");
    SD_TRY(sd_rl_require_member(call, initial, "weights"));
    if (!sd_linear_learns_values(learner->method)) SD_TRY(add_rows(call, weights));
    SD_TRY(
        read_vector(call, weights, SD_KEY(&sd_rl_initial_at, "weights"), learner->weights.items));
    SD_TRY(read_tries(call, sd_get(initial, "tries")));
    SD_TRY(read_scales(call, sd_get(initial, "scales")));
    if (learner->method == SD_GENETIC_SEARCH)
        SD_TRY(read_population(call, sd_get(initial, "population")));
    return sums && sd_linear_adds_sums(learner->method) ? read_sums(call, sums) : SD_OK;
}

static void write_blocks(const sd_features *features, const char *key, bool is_shared,
                         sd_writer *out) {
    for (size_t i = 0; i < features->list.count; i++) {
        if (features->list.items[i].is_shared != is_shared) continue;
        sd_begin_array(out);
        sd_write_string(out, key);
        sd_write_string(out, features->list.items[i].name);
        sd_end_array(out);
    }
}

static void write_sums(const sd_linear_learner *learner, sd_writer *out) {
    const sd_sums *sums = &learner->sums;
    size_t size = learner->weights.count;
    char digits[SD_NUMBER_BYTES];
    sd_begin_object(out);
    sd_begin_array(sd_key(out, "order"));
    write_blocks(learner->features, "*", true, out);
    for (size_t row = 0; row < learner->rows; row++)
        write_blocks(learner->features, sd_linear_row_key(learner, row, digits), false, out);
    sd_end_array(out);
    sd_begin_array(sd_key(out, "matrix"));
    for (size_t i = 0; i < size; i++) {
        for (size_t j = 0; j < size; j++) {
            if (sums->matrix[i * sums->size + j] == 0) continue;
            sd_begin_array(out);
            sd_write_int(out, (int64_t)i);
            sd_write_int(out, (int64_t)j);
            sd_write_real(out, sums->matrix[i * sums->size + j]);
            sd_end_array(out);
        }
    }
    sd_end_array(out);
    sd_begin_array(sd_key(out, "vector"));
    for (size_t i = 0; i < size; i++) sd_write_real(out, sums->vector[i]);
    sd_end_array(out);
    sd_end_object(out);
}

void sd_rl_write_weights(const sd_linear_learner *learner, sd_writer *out) {
    const sd_features *features = learner->features;
    sd_linear_write(learner, learner->weights.items, sd_key(out, "weights"));
    if (learner->tries.items) sd_linear_write(learner, learner->tries.items, sd_key(out, "tries"));
    sd_begin_object(sd_key(out, "scales"));
    for (size_t i = 0; i < features->list.count; i++)
        if (learner->scales[i] > 0)
            sd_write_real(sd_key(out, features->list.items[i].name), learner->scales[i]);
    sd_end_object(out);
    if (sd_linear_adds_sums(learner->method)) write_sums(learner, sd_key(out, "sums"));
    if (learner->population.count == 0 || learner->genome_size != learner->weights.count) return;
    sd_begin_array(sd_key(out, "population"));
    for (size_t start = 0; start < learner->population.count; start += learner->genome_size)
        sd_linear_write(learner, learner->population.items + start, out);
    sd_end_array(out);
}
