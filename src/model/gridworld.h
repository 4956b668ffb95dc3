/* model/gridworld.h: a maze in which moves may slip sideways, and exits pay.
 *
 * As a world, a state is one word: the index of a cell that is no wall, counted by rows. The world
 * has `initial` if there is a start, and its expressions read `x` and `y`. */
#pragma once
#include "model/world.h"

typedef enum sd_gridworld_action {
    SD_GRIDWORLD_NORTH,
    SD_GRIDWORLD_SOUTH,
    SD_GRIDWORLD_EAST,
    SD_GRIDWORLD_WEST,
    SD_GRIDWORLD_EXIT, /* pays, and is `done` without moving */
} sd_gridworld_action;

typedef struct sd_gridworld_cell {
    uint32_t x, y;
    uint32_t neighbour[4]; /* by direction; the cell itself where the move is blocked */
    double payment;        /* NAN unless it is an exit */
} sd_gridworld_cell;

typedef struct sd_gridworld {
    uint32_t width, height;
    SD_VEC(sd_gridworld_cell) cells;
    uint32_t *state_at; /* by y * width + x; SD_NO_ID on a wall */
    uint32_t start;     /* or SD_NO_ID */
    double noise, living_reward;
} sd_gridworld;

/* The first of the two directions at right angles to `direction`. */
static inline sd_action sd_gridworld_sideways(sd_action direction) { return ~direction & 2; }

/* Draws the state that a move enters, from a state that is no exit. */
SD_INLINE uint32_t sd_gridworld_move(const sd_gridworld *grid, sd_word state, sd_action direction,
                                     sd_random *random) {
    double drawn = sd_random_unit(random);
    sd_action slip = sd_gridworld_sideways(direction) + (drawn < grid->noise / 2);
    sd_action slips = -(sd_action)(drawn < grid->noise); /* a mask: a branch would often miss */
    return grid->cells.items[state].neighbour[direction ^ ((direction ^ slip) & slips)];
}

/* Fills `state_at` and the neighbours, given all else. */
sd_status sd_gridworld_link(sd_run *run, sd_gridworld *grid);

sd_status sd_gridworld_open(sd_run *run, const sd_gridworld *grid, sd_world **world);
/* The gridworld behind a world, or NULL if it is of another type. */
const sd_gridworld *sd_gridworld_of(const sd_world *world);
