/* The `tree` model's declaration, and its JSON to an sd_game_tree. */
#include "game/game.h"
#include "protocol/registry.h"
#include "protocol/value.h"

#include <string.h>

#define VALUES_OPTIONS &sd_number, SD_SIZED(&sd_number, 1, SD_MAX_UTILITIES)

static const sd_type node_type = {
    SD_FORM_EITHER,
    "tree_node",
    "A leaf (player 0's utility, or one for each player), or a node with children.",
    .options = SD_OPTIONS(
        VALUES_OPTIONS,
        SD_OBJECT(
            {"player",
             SD_EITHER(SD_CHOICE("max", "min", "chance"), SD_INTEGER(0, SD_MAX_UTILITIES - 1)),
             "Who picks a child: `max` is player 0 and `min` player 1. By default `max` and `min` "
             "take turns, and `max` begins."},
            {"children", SD_SIZED(&node_type, 1, INFINITY), "Where each action leads.",
             .required = true},
            {"actions", SD_ARRAY(&sd_label_type), "A label for each child; by default its index."},
            {"probabilities", SD_ARRAY(SD_NUMBER(0, INFINITY)),
             "How likely each child is, at a chance node or under `expectimax`; by default even."},
            {"estimate", SD_EITHER(VALUES_OPTIONS),
             "The node's value at a depth limit, shaped like a leaf."})),
};

typedef struct tree_reader {
    sd_run *run;
    sd_game_tree *tree;
    SD_VEC(uint32_t) last_parent; /* to have used each label */
    uint32_t last_player;
    const sd_path *last_player_at;
} tree_reader;

static sd_status read_values(tree_reader *self, const json_t *json, const sd_path *at,
                             uint32_t id) {
    sd_game_tree *tree = self->tree;
    uint32_t count = json_is_array(json) ? (uint32_t)json_array_size(json) : 1;
    if (tree->utilities && count != tree->utilities)
        return sd_invalid(self->run, at,
                          "expected %u number%s, like the leaves and estimates before it, got %u",
                          tree->utilities, tree->utilities == 1 ? "" : "s", count);
    tree->utilities = count;
    tree->nodes.items[id].values = (uint32_t)tree->values.count;
    for (uint32_t i = 0; i < count; i++) {
        double value = json_number_value(json_is_array(json) ? json_array_get(json, i) : json);
        SD_TRY(SD_PUSH(self->run, tree->values, value));
        tree->low = fmin(tree->low, value);
        tree->high = fmax(tree->high, value);
    }
    return SD_OK;
}

static sd_status check_length(sd_run *run, const json_t *list, const sd_path *at, size_t count) {
    if (json_array_size(list) == count) return SD_OK;
    return sd_invalid(run, at, "expected one for each of the %zu children, got %zu", count,
                      json_array_size(list));
}

static sd_status read_labels(tree_reader *self, const json_t *list, const sd_path *at,
                             uint32_t id) {
    sd_game_tree *tree = self->tree;
    const sd_tree_node *node = &tree->nodes.items[id];
    SD_TRY(check_length(self->run, list, at, node->child_count));
    for (uint32_t i = 0; i < node->child_count; i++) {
        sd_label label = sd_label_of(json_array_get(list, i));
        uint32_t *own = &tree->nodes.items[node->first_child + i].label;
        SD_TRY(sd_tick(self->run, 1));
        SD_TRY(sd_labels_add(self->run, &tree->labels, label, own));
        if (*own == self->last_parent.count)
            SD_TRY(SD_PUSH(self->run, self->last_parent, SD_NO_ID));
        if (self->last_parent.items[*own] == id)
            return sd_invalid(self->run, SD_INDEX(at, i), "two actions here are labelled %s",
                              sd_label_show(label).text);
        self->last_parent.items[*own] = id;
    }
    return SD_OK;
}

static sd_status read_weights(tree_reader *self, const json_t *list, const sd_path *at,
                              uint32_t id) {
    const sd_tree_node *node = &self->tree->nodes.items[id];
    SD_TRY(check_length(self->run, list, at, node->child_count));
    double total = 0;
    for (uint32_t i = 0; i < node->child_count; i++) {
        double weight = json_number_value(json_array_get(list, i));
        self->tree->nodes.items[node->first_child + i].weight = weight;
        total += weight;
    }
    if (fabs(total - 1) <= SD_PROBABILITY_SLACK) return SD_OK;
    return sd_invalid(self->run, at, "the probabilities sum to %.9g, not 1", total);
}

static uint32_t player_of(const json_t *json, uint32_t fallback) {
    if (!json_is_string(json)) return json ? (uint32_t)sd_int(json) : fallback;
    const char *name = json_string_value(json);
    return strcmp(name, "chance") == 0 ? SD_CHANCE_PLAYER : strcmp(name, "min") == 0;
}

static sd_status add_children(tree_reader *self, uint32_t id, uint32_t count) {
    sd_game_tree *tree = self->tree;
    SD_TRY(SD_RESERVE(self->run, tree->nodes, tree->nodes.count + count));
    tree->nodes.items[id].first_child = (uint32_t)tree->nodes.count;
    tree->nodes.items[id].child_count = count;
    for (uint32_t i = 0; i < count; i++)
        tree->nodes.items[tree->nodes.count++] =
            (sd_tree_node){.parent = id, .label = SD_NO_ID, .values = SD_NO_ID, .weight = 1};
    return SD_OK;
}

static sd_status read_node(tree_reader *self, const json_t *json, const sd_path *at, uint32_t id,
                           uint32_t turn) {
    SD_TRY(sd_tick(self->run, 1));
    SD_TRY(sd_check_stack(self->run));
    if (!json_is_object(json)) return read_values(self, json, at, id);
    uint32_t player = self->tree->nodes.items[id].player = player_of(sd_get(json, "player"), turn);
    if (player != SD_CHANCE_PLAYER) turn = player == 0;
    if (player != SD_CHANCE_PLAYER && player > self->last_player) {
        self->last_player = player;
        SD_TRY(sd_copy_path(self->run, SD_KEY(at, "player"), &self->last_player_at));
    }
    const json_t *children = sd_get(json, "children"), *labels = sd_get(json, "actions");
    const json_t *weights = sd_get(json, "probabilities"), *estimate = sd_get(json, "estimate");
    uint32_t count = (uint32_t)json_array_size(children), first = (uint32_t)self->tree->nodes.count;
    SD_TRY(add_children(self, id, count));
    if (labels) SD_TRY(read_labels(self, labels, SD_KEY(at, "actions"), id));
    if (weights) SD_TRY(read_weights(self, weights, SD_KEY(at, "probabilities"), id));
    const sd_path *children_at = SD_KEY(at, "children");
    for (uint32_t i = 0; i < count; i++)
        SD_TRY(read_node(self, json_array_get(children, i), SD_INDEX(children_at, i), first + i,
                         turn));
    return estimate ? read_values(self, estimate, SD_KEY(at, "estimate"), id) : SD_OK;
}

static sd_status read_tree(sd_reader *reader, const json_t *json, const sd_path *at, void **data) {
    tree_reader self = {reader->run};
    SD_TRY(SD_ALLOC(self.run, self.tree, 1));
    SD_TRY(SD_PUSH(self.run, self.tree->nodes, (sd_tree_node){.values = SD_NO_ID}));
    SD_TRY(read_node(&self, sd_get(json, "root"), SD_KEY(at, "root"), 0, 0));
    SD_VEC_FREE(self.last_parent);
    uint32_t utilities = self.tree->utilities;
    if (utilities > 1 && self.last_player >= utilities)
        return sd_invalid(self.run, self.last_player_at,
                          "the leaves have utilities for players 0 to %u, and none for player %u",
                          utilities - 1, self.last_player);
    *data = self.tree;
    return SD_OK;
}

static void describe(const void *data, sd_writer *out) {
    sd_write_int(sd_key(out, "nodes"), (int64_t)((const sd_game_tree *)data)->nodes.count);
}

static sd_status open_tree(sd_run *run, const void *data, sd_world **world) {
    return sd_game_tree_open(run, data, world);
}

const sd_model_type sd_tree_type = {
    "tree",
    "A game tree, given in full. A state is the list of actions that lead to it.",
    SD_FIELDS({"root", &node_type, "The first node.", .required = true}),
    .kinds = SD_KINDS(&sd_game_kind),
    .read = read_tree,
    .describe = describe,
    .open = open_tree,
};
