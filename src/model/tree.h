/* model/tree.h: a game tree that is given in full. A state is the number of a node, the root being
 * 0, and an action is the number of the node that it leads to. */
#pragma once
#include "model/world.h"

/* The `player` of a chance node. Its actions are drawn by their `weight`, and are not plies. */
#define SD_CHANCE_PLAYER UINT32_MAX

typedef struct sd_tree_node {
    uint32_t parent;
    uint32_t first_child, child_count; /* children are neighbours; a leaf has none */
    uint32_t player;
    uint32_t label;  /* of the action that leads here, or SD_NO_ID for the child's index */
    uint32_t values; /* where a leaf's utilities or a node's estimates begin, or SD_NO_ID */
    double weight;   /* how likely a random parent is to come here */
} sd_tree_node;

typedef struct sd_game_tree {
    SD_VEC(sd_tree_node) nodes;
    SD_VEC(double) values;
    sd_labels labels;
    uint32_t utilities;
    double low, high; /* of the leaves */
} sd_game_tree;

sd_status sd_game_tree_open(sd_run *run, const sd_game_tree *tree, sd_world **world);

/* A formula for one of each node's estimates. It refuses a node that has none. */
sd_status sd_game_tree_estimate(sd_run *run, uint32_t utility, const sd_formula **formula);

/* Whether a depth limit should stop at this chance node, rather than look through it: it has an
 * estimate, and some child has no value. */
bool sd_game_tree_hides_children(const sd_game_tree *tree, const sd_word *state);
