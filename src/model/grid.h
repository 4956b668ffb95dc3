/* model/grid.h: a map of cells. A state is a cell's number, and an action is an sd_direction.
 * Cells are numbered by rows, within a border of walls that spares every test of range. */
#pragma once
#include "model/world.h"

#define SD_GRID_MAX_SIDE 65000
#define SD_GRID_MAX_CELLS ((size_t)1 << 28)

typedef enum sd_direction {
    SD_NORTH,
    SD_SOUTH,
    SD_EAST,
    SD_WEST,
    SD_NORTH_EAST,
    SD_NORTH_WEST,
    SD_SOUTH_EAST,
    SD_SOUTH_WEST,
    SD_DIRECTIONS,
} sd_direction;

static const int sd_direction_x[SD_DIRECTIONS] = {0, 0, 1, -1, 1, -1, 1, -1};
static const int sd_direction_y[SD_DIRECTIONS] = {-1, 1, 0, 0, -1, -1, 1, 1};

/* `dx` and `dy` are -1, 0 or 1, and not both 0. */
static inline sd_direction sd_direction_of(int dx, int dy) {
    static const uint8_t directions[3][3] = {{SD_NORTH_WEST, SD_NORTH, SD_NORTH_EAST},
                                             {SD_WEST, 0, SD_EAST},
                                             {SD_SOUTH_WEST, SD_SOUTH, SD_SOUTH_EAST}};
    return directions[dy + 1][dx + 1];
}

typedef uint16_t sd_terrain;
#define SD_WALL 0

typedef struct sd_grid {
    uint32_t width, height;
    uint32_t stride; /* the width with its border */
    bool has_diagonals;
    unsigned free_sides;  /* how many a diagonal needs: 2, 1 or 0 */
    sd_terrain *terrain;  /* by cell */
    SD_VEC(double) costs; /* of entering, by terrain; only terrains that occur */
    uint32_t start, goal; /* the only S and the only G, or 0 */

    /* Once compiled. */
    uint8_t *moves; /* by cell: a bit for each legal direction */
    int32_t offsets[SD_DIRECTIONS];
    double least_cost, greatest_cost;
    const struct sd_grid_index *index; /* a search's, on a stored model; or NULL */
} sd_grid;

typedef struct sd_grid_world {
    sd_world world;
    const sd_grid *grid;
} sd_grid_world;

static inline const sd_grid *sd_grid_of(const sd_world *world) {
    return ((const sd_grid_world *)world)->grid;
}

/* How many cells are numbered, the border included. */
static inline uint32_t sd_grid_size(const sd_grid *grid) {
    return grid->stride * (grid->height + 2);
}

/* A place on the bordered map, where the user's [0, 0] is {1, 1}. */
typedef struct sd_spot {
    int32_t x, y;
} sd_spot;

static inline sd_spot sd_grid_spot(const sd_grid *grid, sd_word cell) {
    return (sd_spot){(int32_t)((uint32_t)cell % grid->stride),
                     (int32_t)((uint32_t)cell / grid->stride)};
}

static inline uint32_t sd_grid_cell(const sd_grid *grid, sd_spot spot) {
    return (uint32_t)spot.y * grid->stride + (uint32_t)spot.x;
}

static inline uint32_t sd_grid_step(const sd_grid *grid, uint32_t cell, unsigned direction) {
    return cell + (uint32_t)grid->offsets[direction];
}

/* What it costs to enter `cell` by a move in `direction`. */
static inline double sd_grid_cost(const sd_grid *grid, uint32_t cell, unsigned direction) {
    return grid->costs.items[grid->terrain[cell]] * (direction >= SD_NORTH_EAST ? M_SQRT2 : 1);
}

/* Fills in the members that follow from the terrain and its costs. */
sd_status sd_grid_compile(sd_run *run, sd_grid *grid);
sd_status sd_grid_open(sd_run *run, const sd_grid *grid, sd_world **world);

typedef SD_VEC(uint32_t) sd_cells;

/* Appends to `cells` those that `from` reaches, and sets their `is_marked`. A cell that is already
 * marked is not entered. */
sd_status sd_grid_flood(sd_run *run, const sd_grid *grid, uint32_t from, bool *is_marked,
                        sd_cells *cells);
