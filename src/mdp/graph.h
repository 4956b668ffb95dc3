/* mdp/graph.h: an MDP's shape, leaving aside its numbers.
 * `kept`, by choice, selects the choices that count; NULL means all of them. */
#pragma once
#include "model/sparse.h"

/* Strongly connected components, numbered so that no edge leads to a higher number. Component c has
 * states[first[c]] to states[first[c + 1] - 1], ascending. Zero it first; it can then be filled
 * many times. */
typedef struct sd_components {
    uint32_t count;
    uint32_t *of, *states, *first;
} sd_components;

/* Tarjan's algorithm, without recursion. O(entries). */
sd_status sd_components_find(sd_run *run, const sd_sparse *sparse, const bool *kept,
                             sd_components *components);

typedef struct sd_inlet {
    uint32_t choice;
    float probability;
} sd_inlet;

/* The entries turned round: state s is entered by inlets[first[s]] to inlets[first[s + 1] - 1]. */
typedef struct sd_inflow {
    uint32_t *first;
    sd_inlet *inlets;
    uint32_t *owner; /* by choice: its state */
} sd_inflow;

sd_status sd_inflow_find(sd_run *run, const sd_sparse *sparse, const bool *kept, sd_inflow *inflow);

/* Frees it early. */
void sd_inflow_release(sd_inflow *inflow);

/* The components that kept choices would make if each entry led both ways. */
sd_status sd_weak_components_find(sd_run *run, const sd_sparse *sparse, const bool *kept,
                                  sd_components *components);

/* Narrows `kept`, which may not be NULL, to the choices that a policy of kept choices can repeat
 * for ever. `components` then holds the maximal end components (de Alfaro 1997), and each other
 * state by itself. O(entries) a round; rounds are few unless components nest deeply. */
sd_status sd_end_components_find(sd_run *run, const sd_sparse *sparse, bool *kept,
                                 sd_components *components);
