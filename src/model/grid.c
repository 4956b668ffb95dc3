#include "model/grid.h"

#include "model/cell_formula.h"

/* Written without branches, so that the compiler does many cells at once. */
static void find_moves(const sd_terrain *restrict above, const sd_terrain *restrict row,
                       const sd_terrain *restrict below, uint8_t *restrict moves, size_t width,
                       uint8_t free_sides, uint8_t allowed) {
    for (size_t x = 1; x <= width; x++) {
        uint8_t north = above[x] != SD_WALL, south = below[x] != SD_WALL;
        uint8_t east = row[x + 1] != SD_WALL, west = row[x - 1] != SD_WALL;
        uint8_t north_east = (above[x + 1] != SD_WALL) & ((uint8_t)(north + east) >= free_sides);
        uint8_t north_west = (above[x - 1] != SD_WALL) & ((uint8_t)(north + west) >= free_sides);
        uint8_t south_east = (below[x + 1] != SD_WALL) & ((uint8_t)(south + east) >= free_sides);
        uint8_t south_west = (below[x - 1] != SD_WALL) & ((uint8_t)(south + west) >= free_sides);
        uint8_t legal =
            (uint8_t)(north << SD_NORTH | south << SD_SOUTH | east << SD_EAST | west << SD_WEST |
                      north_east << SD_NORTH_EAST | north_west << SD_NORTH_WEST |
                      south_east << SD_SOUTH_EAST | south_west << SD_SOUTH_WEST);
        moves[x] = row[x] != SD_WALL ? legal & allowed : 0;
    }
}

sd_status sd_grid_compile(sd_run *run, sd_grid *grid) {
    for (int direction = 0; direction < SD_DIRECTIONS; direction++)
        grid->offsets[direction] =
            sd_direction_y[direction] * (int32_t)grid->stride + sd_direction_x[direction];
    for (size_t terrain = 1; terrain < grid->costs.count; terrain++) {
        double cost = grid->costs.items[terrain];
        grid->least_cost = terrain == 1 ? cost : SD_MIN(grid->least_cost, cost);
        grid->greatest_cost = SD_MAX(grid->greatest_cost, cost);
    }
    SD_TRY(SD_ALLOC(run, grid->moves, sd_grid_size(grid)));
    for (size_t y = 1; y <= grid->height; y++) {
        const sd_terrain *row = grid->terrain + y * grid->stride;
        SD_TRY(sd_tick(run, 1 + grid->width / 8));
        find_moves(row - grid->stride, row, row + grid->stride, grid->moves + y * grid->stride,
                   grid->width, (uint8_t)grid->free_sides, grid->has_diagonals ? 0xff : 0x0f);
    }
    return SD_OK;
}

sd_status sd_grid_flood(sd_run *run, const sd_grid *grid, uint32_t from, bool *is_marked,
                        sd_cells *cells) {
    size_t next = cells->count;
    is_marked[from] = true;
    SD_TRY(SD_PUSH(run, *cells, from));
    for (; next < cells->count; next++) {
        uint32_t cell = cells->items[next];
        SD_TRY(sd_tick(run, 2));
        for (unsigned moves = grid->moves[cell]; moves; moves &= moves - 1) {
            uint32_t entered = sd_grid_step(grid, cell, (unsigned)__builtin_ctz(moves));
            if (is_marked[entered]) continue;
            is_marked[entered] = true;
            SD_TRY(SD_PUSH(run, *cells, entered));
        }
    }
    return SD_OK;
}

static sd_status fork_world(const sd_world *world, sd_run *run, sd_world **forked) {
    return sd_grid_open(run, sd_grid_of(world), forked);
}

static void write_state(sd_world *world, const sd_word *state, sd_writer *out) {
    sd_spot spot = sd_grid_spot(sd_grid_of(world), *state);
    sd_begin_array(out);
    sd_write_int(out, spot.x - 1);
    sd_write_int(out, spot.y - 1);
    sd_end_array(out);
}

static sd_label action_label(sd_world *world, sd_action action) {
    static const char *const names[SD_DIRECTIONS] = {"N", "S", "E", "W", "NE", "NW", "SE", "SW"};
    return (sd_label){names[action], action >= SD_NORTH_EAST ? 2 : 1};
}

static void fill_cells(const sd_world *world, const sd_word *state, int64_t *cells) {
    sd_spot spot = sd_grid_spot(sd_grid_of(world), *state);
    cells[0] = spot.x - 1;
    cells[1] = spot.y - 1;
}

static sd_status compile(sd_world *world, const char *source, sd_formula_use use, const sd_path *at,
                         const sd_formula **formula) {
    const sd_grid *grid = sd_grid_of(world);
    const sd_cell_input inputs[] = {{"x", 0, grid->width - 1}, {"y", 0, grid->height - 1}};
    return sd_cell_formula_compile(world, inputs, SD_COUNT(inputs), fill_cells, source, use, at,
                                   formula);
}

static sd_status successors(sd_world *world, const sd_word *state, sd_steps *steps) {
    const sd_grid *grid = sd_grid_of(world);
    uint32_t from = (uint32_t)*state;
    size_t count = steps->list.count;
    SD_TRY(SD_RESERVE(world->run, steps->list, count + SD_DIRECTIONS));
    SD_TRY(SD_RESERVE(world->run, steps->states, count + SD_DIRECTIONS));
    for (unsigned moves = grid->moves[from]; moves; moves &= moves - 1) {
        unsigned direction = (unsigned)__builtin_ctz(moves);
        uint32_t to = sd_grid_step(grid, from, direction);
        steps->list.items[count] = (sd_step){direction, .cost = sd_grid_cost(grid, to, direction)};
        steps->states.items[count++] = to;
    }
    steps->list.count = steps->states.count = count;
    return SD_OK;
}

sd_status sd_grid_open(sd_run *run, const sd_grid *grid, sd_world **world) {
    static const sd_world_ops ops = {
        .fork = fork_world,
        .write_state = write_state,
        .action_label = action_label,
        .compile = compile,
        .successors = successors,
    };
    sd_grid_world *self;
    SD_TRY(SD_ALLOC(run, self, 1));
    *self = (sd_grid_world){{&ops, run, .words = 1, .dense_states = sd_grid_size(grid)}, grid};
    if (!grid->has_diagonals && grid->least_cost == grid->greatest_cost)
        self->world.step_cost = grid->least_cost;
    *world = &self->world;
    return SD_OK;
}
