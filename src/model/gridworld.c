#include "model/gridworld.h"

#include "model/cell_formula.h"

#include <string.h>

enum { DIRECTIONS = 4, MOST_OUTCOMES = 3 };

typedef struct grid_world {
    sd_world base;
    const sd_gridworld *grid;
} grid_world;

static const sd_gridworld *grid_in(const sd_world *world) {
    return ((const grid_world *)world)->grid;
}

sd_status sd_gridworld_link(sd_run *run, sd_gridworld *grid) {
    static const int step_x[DIRECTIONS] = {0, 0, 1, -1}, step_y[DIRECTIONS] = {-1, 1, 0, 0};
    size_t area = (size_t)grid->width * grid->height;
    SD_TRY(SD_ALLOC(run, grid->state_at, area));
    memset(grid->state_at, 0xff, area * sizeof *grid->state_at);
    for (uint32_t state = 0; state < grid->cells.count; state++) {
        SD_TRY(sd_tick(run, 1));
        const sd_gridworld_cell *cell = &grid->cells.items[state];
        grid->state_at[(size_t)cell->y * grid->width + cell->x] = state;
    }
    for (uint32_t state = 0; state < grid->cells.count; state++) {
        SD_TRY(sd_tick(run, 1));
        sd_gridworld_cell *cell = &grid->cells.items[state];
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            uint32_t x = cell->x + (uint32_t)step_x[direction];
            uint32_t y = cell->y + (uint32_t)step_y[direction];
            bool inside = x < grid->width && y < grid->height;
            uint32_t next = inside ? grid->state_at[(size_t)y * grid->width + x] : SD_NO_ID;
            cell->neighbour[direction] = next == SD_NO_ID ? state : next;
        }
    }
    return SD_OK;
}

static sd_status fork_world(const sd_world *world, sd_run *run, sd_world **forked) {
    return sd_gridworld_open(run, grid_in(world), forked);
}

static void write_state(sd_world *world, const sd_word *state, sd_writer *out) {
    const sd_gridworld_cell *cell = &grid_in(world)->cells.items[*state];
    sd_begin_array(out);
    sd_write_int(out, cell->x);
    sd_write_int(out, cell->y);
    sd_end_array(out);
}

static sd_label action_label(sd_world *world, sd_action action) {
    static const sd_label labels[] = {{"N", 1}, {"S", 1}, {"E", 1}, {"W", 1}, {"exit", 4}};
    return labels[action];
}

static void fill_position(const sd_world *world, const sd_word *state, int64_t *cells) {
    cells[0] = grid_in(world)->cells.items[*state].x;
    cells[1] = grid_in(world)->cells.items[*state].y;
}

static sd_status compile(sd_world *world, const char *source, sd_formula_use use, const sd_path *at,
                         const sd_formula **formula) {
    const sd_cell_input inputs[] = {{"x", 0, grid_in(world)->width - 1},
                                    {"y", 0, grid_in(world)->height - 1}};
    return sd_cell_formula_compile(world, inputs, SD_COUNT(inputs), fill_position, source, use, at,
                                   formula);
}

static sd_status initial(sd_world *world, sd_random *random, sd_word *state) {
    *state = grid_in(world)->start;
    return SD_OK;
}

static sd_status list_actions(sd_world *world, const sd_word *state, sd_actions *actions) {
    if (!isnan(grid_in(world)->cells.items[*state].payment))
        return SD_PUSH(world->run, *actions, SD_GRIDWORLD_EXIT);
    for (sd_action direction = 0; direction < DIRECTIONS; direction++)
        SD_TRY(SD_PUSH(world->run, *actions, direction));
    return SD_OK;
}

static sd_status list_outcomes(sd_world *world, const sd_word *state, sd_action action,
                               sd_steps *steps) {
    const sd_gridworld *grid = grid_in(world);
    const sd_gridworld_cell *cell = &grid->cells.items[*state];
    sd_word *next;
    if (action == SD_GRIDWORLD_EXIT) {
        sd_step step = {.action = action, .done = true, .probability = 1, .reward = cell->payment};
        SD_TRY(sd_steps_add(world, steps, step, &next));
        *next = *state;
        return SD_OK;
    }
    sd_action side = sd_gridworld_sideways(action);
    sd_action directions[MOST_OUTCOMES] = {action, side, side + 1};
    for (int i = 0; i < MOST_OUTCOMES; i++) {
        sd_step step = {.action = action,
                        .probability = i == 0 ? 1 - grid->noise : grid->noise / 2,
                        .reward = grid->living_reward};
        if (step.probability == 0) continue;
        SD_TRY(sd_steps_add(world, steps, step, &next));
        *next = cell->neighbour[directions[i]];
    }
    return SD_OK;
}

static sd_status sample(sd_world *world, const sd_word *state, sd_action action, sd_random *random,
                        sd_step *step, sd_word *next) {
    const sd_gridworld *grid = grid_in(world);
    const sd_gridworld_cell *cell = &grid->cells.items[*state];
    if (action == SD_GRIDWORLD_EXIT) {
        *step = (sd_step){.action = action, .done = true, .reward = cell->payment};
        *next = *state;
        return SD_OK;
    }
    *step = (sd_step){.action = action, .reward = grid->living_reward};
    *next = sd_gridworld_move(grid, *state, action, random);
    return SD_OK;
}

#define SHARED_OPS                                                                                 \
    .fork = fork_world, .write_state = write_state, .action_label = action_label,                  \
    .compile = compile, .actions = list_actions, .outcomes = list_outcomes, .sample = sample

static const sd_world_ops without_start = {SHARED_OPS};
static const sd_world_ops with_start = {SHARED_OPS, .initial = initial};

sd_status sd_gridworld_open(sd_run *run, const sd_gridworld *grid, sd_world **world) {
    grid_world *opened;
    SD_TRY(SD_ALLOC(run, opened, 1));
    opened->base = (sd_world){.ops = grid->start == SD_NO_ID ? &without_start : &with_start,
                              .run = run,
                              .words = 1,
                              .dense_states = grid->cells.count,
                              .has_chance = grid->noise > 0};
    opened->grid = grid;
    *world = &opened->base;
    return SD_OK;
}

const sd_gridworld *sd_gridworld_of(const sd_world *world) {
    return world->ops->fork == fork_world ? grid_in(world) : NULL;
}
