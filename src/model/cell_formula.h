/* model/cell_formula.h: users' expressions over a few named integers that a model takes from its
 * state, such as `x` and `y`, or `board[y][x]`. It serves a world's `compile` operation. */
#pragma once
#include "model/world.h"

typedef struct sd_cell_input {
    const char *name;
    int64_t min, max;  /* inclusive; the cells must keep to them */
    uint32_t shape[2]; /* zeros for a scalar, {n} for an array, {rows, columns} for a matrix */
} sd_cell_input;

/* Writes a state's cells: those of each input in turn, a matrix by rows. */
typedef void sd_cells_fn(const sd_world *world, const sd_word *state, int64_t *cells);

/* Compiles `source` in `world->run`. The inputs are copied. */
sd_status sd_cell_formula_compile(sd_world *world, const sd_cell_input *inputs, size_t count,
                                  sd_cells_fn *fill, const char *source, sd_formula_use use,
                                  const sd_path *at, const sd_formula **formula);
