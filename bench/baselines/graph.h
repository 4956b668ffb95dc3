/* What the baselines for constraints share: a graph, read from the standard input as "VARIABLES
 * VALUES EDGES, then FIRST SECOND NUMBER for each edge", and a clock. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST = 1 << 20 };

/* Arcs 2e and 2e + 1 are the two directions of edge e. */
static struct { int to, number, next; } arcs[2 * MOST];
static int count, values, edges, first_arc[MOST];

#define EACH_ARC(arc, variable) for (int arc = first_arc[variable]; arc >= 0; arc = arcs[arc].next)

static int read_number(void) {
    char word[16];
    return scanf("%15s", word) == 1 ? (int)strtol(word, NULL, 10) : 0;
}

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void read_graph(void) {
    count = read_number(), values = read_number(), edges = read_number();
    memset(first_arc, -1, sizeof first_arc);
    for (int arc = 0; arc < 2 * edges; arc += 2) {
        arcs[arc + 1].to = read_number();
        arcs[arc].to = read_number();
        arcs[arc].number = arcs[arc + 1].number = read_number();
    }
    for (int arc = 2 * edges; arc-- > 0;) {
        arcs[arc].next = first_arc[arcs[arc ^ 1].to];
        first_arc[arcs[arc ^ 1].to] = arc;
    }
}
