#include "model/tree.h"

#include <string.h>

typedef struct tree_world {
    sd_world world;
    const sd_game_tree *tree;
} tree_world;

typedef struct estimate {
    sd_formula formula;
    uint32_t utility;
} estimate;

static const sd_game_tree *tree_of(const sd_world *world) {
    return ((const tree_world *)world)->tree;
}

static const sd_tree_node *node_of(const sd_world *world, sd_word id) {
    return &tree_of(world)->nodes.items[id];
}

static uint32_t index_among_siblings(const sd_world *world, sd_word id) {
    return (uint32_t)id - node_of(world, node_of(world, id)->parent)->first_child;
}

static sd_status fork_world(const sd_world *world, sd_run *run, sd_world **forked) {
    return sd_game_tree_open(run, tree_of(world), forked);
}

static sd_label action_label(sd_world *world, sd_action action) {
    uint32_t label = node_of(world, action)->label;
    if (label == SD_NO_ID) return (sd_label){NULL, index_among_siblings(world, action)};
    return tree_of(world)->labels.list.items[label];
}

/* Recursion here is as deep as the tree's JSON, which the parser bounds. */
static void write_path(sd_world *world, sd_word id, sd_writer *out) {
    if (id == 0) return;
    write_path(world, node_of(world, id)->parent, out);
    sd_write_label(out, action_label(world, (sd_action)id));
}

static void write_state(sd_world *world, const sd_word *state, sd_writer *out) {
    sd_begin_array(out);
    write_path(world, *state, out);
    sd_end_array(out);
}

static sd_status initial(sd_world *world, sd_random *random, sd_word *state) {
    *state = 0;
    return SD_OK;
}

static sd_status list_actions(sd_world *world, const sd_word *state, sd_actions *actions) {
    const sd_tree_node *node = node_of(world, *state);
    SD_TRY(SD_RESERVE(world->run, *actions, actions->count + node->child_count));
    for (uint32_t i = 0; i < node->child_count; i++)
        actions->items[actions->count++] = node->first_child + i;
    return sd_tick(world->run, node->child_count);
}

static sd_status sample(sd_world *world, const sd_word *state, sd_action action, sd_random *random,
                        sd_step *step, sd_word *next) {
    *step = (sd_step){.action = action, .probability = 1};
    *next = action;
    return SD_OK;
}

static sd_status outcomes(sd_world *world, const sd_word *state, sd_action action,
                          sd_steps *steps) {
    sd_word *next;
    SD_TRY(sd_steps_add(world, steps, (sd_step){.action = action, .probability = 1}, &next));
    *next = action;
    return SD_OK;
}

static sd_status player(sd_world *world, const sd_word *state, uint32_t *who) {
    *who = node_of(world, *state)->player;
    return SD_OK;
}

static sd_status utility(sd_world *world, const sd_word *state, double *values) {
    const double *own = tree_of(world)->values.items + node_of(world, *state)->values;
    memcpy(values, own, world->utilities * sizeof *values);
    return SD_OK;
}

static sd_status weight(sd_world *world, const sd_word *state, sd_action action, double *value) {
    *value = node_of(world, action)->weight;
    return SD_OK;
}

static const sd_world_ops tree_ops = {
    .fork = fork_world,
    .write_state = write_state,
    .action_label = action_label,
    .initial = initial,
    .actions = list_actions,
    .outcomes = outcomes,
    .sample = sample,
    .player = player,
    .utility = utility,
    .weight = weight,
};

sd_status sd_game_tree_open(sd_run *run, const sd_game_tree *tree, sd_world **world) {
    tree_world *self;
    SD_TRY(SD_ALLOC(run, self, 1));
    self->world = (sd_world){.ops = &tree_ops,
                             .run = run,
                             .words = 1,
                             .dense_states = tree->nodes.count,
                             .utilities = tree->utilities};
    self->tree = tree;
    *world = &self->world;
    return SD_OK;
}

/* Builds the node's place in the request from the bottom up, in `below`'s link. */
static sd_status refuse_missing_estimate(sd_world *world, sd_word id, const sd_path *culprit,
                                         sd_path *below) {
    if (id == 0) {
        below->up = SD_KEY(SD_KEY(NULL, "model"), "root");
        return sd_invalid(world->run, culprit,
                          "the search stops at this node, so it needs an \"estimate\"");
    }
    sd_path children = {.key = "children"};
    sd_path child = {.up = &children, .index = index_among_siblings(world, id)};
    below->up = &child;
    return refuse_missing_estimate(world, node_of(world, id)->parent, culprit, &children);
}

static sd_status read_estimate(const sd_formula *self, sd_world *world, const sd_word *state,
                               const sd_word *next, double *value) {
    uint32_t values = node_of(world, *state)->values;
    sd_path culprit = {.key = "estimate"};
    if (values == SD_NO_ID) return refuse_missing_estimate(world, *state, &culprit, &culprit);
    *value = tree_of(world)->values.items[values + ((const estimate *)self)->utility];
    return SD_OK;
}

sd_status sd_game_tree_estimate(sd_run *run, uint32_t utility, const sd_formula **formula) {
    estimate *self;
    SD_TRY(SD_ALLOC(run, self, 1));
    *self = (estimate){{.number = read_estimate}, utility};
    *formula = &self->formula;
    return SD_OK;
}

bool sd_game_tree_hides_children(const sd_game_tree *tree, const sd_word *state) {
    const sd_tree_node *node = &tree->nodes.items[*state];
    for (uint32_t i = 0; node->values != SD_NO_ID && i < node->child_count; i++) {
        const sd_tree_node *child = &tree->nodes.items[node->first_child + i];
        if (child->values == SD_NO_ID) return true;
    }
    return false;
}
