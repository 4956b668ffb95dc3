/* Plain UCT for a game of two players, in what C and C++ have in common. The includer defines the
 * types `position` and `move`, MOST_MOVES, and
 *
 *     unsigned draw_below(unsigned bound);
 *     int list_moves(position *, move *);   how many; none once the game is over
 *     void play(position *, const move *);
 *     int sign_of(const position *);        1 if the first player is to move, else -1
 *     int play_out(position *);             at random to the end: the first player's 1, 0 or -1
 *
 * A vertex gets its children at its second visit, and new children are tried in a random order. */
#pragma once
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct vertex {
    move entry;
    int first_child, child_count, visits;
    float total; /* for the player who made `entry` */
} vertex;

static vertex *pick_child(vertex *children, const vertex *parent) {
    const float exploration = 1.4f;
    if (parent->visits <= parent->child_count) {
        int choice = (int)draw_below((unsigned)parent->child_count);
        while (children[choice].visits) choice = (choice + 1) % parent->child_count;
        return &children[choice];
    }
    float bonus = exploration * sqrtf(logf((float)parent->visits)), most = -1e30f;
    vertex *best = children;
    for (vertex *child = children; child < children + parent->child_count; child++) {
        float visits = (float)child->visits, bound = child->total / visits + bonus / sqrtf(visits);
        best = bound > most ? child : best;
        most = bound > most ? bound : most;
    }
    return best;
}

static void simulate(vertex *tree, int *count, position state) {
    enum { DEEPEST = 256 };
    static move moves[MOST_MOVES];
    vertex *path[DEEPEST], *here = tree;
    int signs[DEEPEST], depth = 0;
    for (; depth < DEEPEST && here->visits > 0; depth++) {
        if (!here->first_child) {
            here->first_child = *count;
            here->child_count = list_moves(&state, moves);
            for (int i = 0; i < here->child_count; i++) tree[(*count)++].entry = moves[i];
        }
        if (here->child_count == 0) break;
        path[depth] = here = pick_child(tree + here->first_child, here);
        signs[depth] = sign_of(&state);
        play(&state, &here->entry);
    }
    int value = play_out(&state);
    tree->visits++;
    while (depth-- > 0) {
        path[depth]->visits++;
        path[depth]->total += (float)(signs[depth] * value);
    }
}

/* The lines of play that last `depth` plies, or that end sooner. */
static long count_lines(position state, int depth) {
    move moves[MOST_MOVES];
    int count = depth > 0 ? list_moves(&state, moves) : 0;
    long lines = count == 0;
    for (int i = 0; i < count; i++) {
        position next = state;
        play(&next, &moves[i]);
        lines += count_lines(next, depth - 1);
    }
    return lines;
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Prints as JSON the rate of simulations from the start, its value, and its lines to `depth`. */
static void report_search(position start, int simulations, int depth) {
    vertex *tree = (vertex *)calloc((size_t)simulations * MOST_MOVES + 1, sizeof *tree);
    double started = seconds_now();
    for (int i = 0, count = 1; i < simulations; i++) simulate(tree, &count, start);
    double seconds = seconds_now() - started;
    const vertex *best = &tree[1];
    for (int i = 2; i <= tree->child_count; i++)
        if (tree[i].visits > best->visits) best = &tree[i];
    printf("{\"rate\": %g, \"value\": %g, \"lines\": %ld}\n", simulations / seconds,
           best->total / (float)best->visits, count_lines(start, depth));
    free(tree);
}
