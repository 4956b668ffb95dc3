/* The `gridworld` model: JSON to cells. */
#include "model/gridworld.h"
#include "protocol/check.h"
#include "protocol/states.h"
#include "protocol/value.h"

static const sd_field fields[] = {
    {"rows", SD_BULK(SD_ARRAY(SD_EITHER(SD_CHOICE(" ", "#", "S"), &sd_number))),
     "Rows of cells, from the top: \" \" is free, \"#\" a wall, \"S\" the start, and a number an "
     "exit that pays it.",
     .required = true},
    {"noise", SD_NUMBER(0, 1),
     "The chance that a move goes sideways, split evenly between the two sides.", "0.2",
     SD_INTO(sd_gridworld, noise)},
    {"living_reward", &sd_number, "The reward of each move but `exit`.", "0",
     SD_INTO(sd_gridworld, living_reward)},
    {0},
};

static sd_status read_row(sd_run *run, const json_t *row, const sd_path *at, sd_gridworld *grid) {
    size_t width = json_array_size(row);
    if (grid->height == 0) grid->width = (uint32_t)width;
    if (width != grid->width)
        return sd_invalid(run, at, "this row has %zu cells, but the first has %u", width,
                          grid->width);
    for (uint32_t x = 0; x < width; x++) {
        const json_t *cell = json_array_get(row, x);
        const char *mark = json_is_string(cell) ? json_string_value(cell) : "";
        if (*mark == '#') continue;
        if (*mark == 'S' && grid->start != SD_NO_ID)
            return sd_invalid(run, SD_INDEX(at, x), "a second start: there may be only one \"S\"");
        if (*mark == 'S') grid->start = (uint32_t)grid->cells.count;
        double payment = *mark ? NAN : json_number_value(cell);
        SD_TRY(SD_PUSH(run, grid->cells, (sd_gridworld_cell){x, grid->height, {0}, payment}));
    }
    grid->height++;
    return sd_tick(run, (int64_t)width + 1);
}

static sd_status read_gridworld(sd_reader *reader, const json_t *json, const sd_path *at,
                                void **data) {
    sd_gridworld *grid;
    SD_TRY(SD_ALLOC(reader->run, grid, 1));
    grid->start = SD_NO_ID;
    sd_bind(json, fields, grid);
    const sd_path *rows_at = SD_KEY(at, "rows");
    sd_rows rows = sd_rows_of(reader, sd_get(json, "rows"), rows_at);
    while (sd_rows_next(&rows)) SD_TRY(read_row(reader->run, rows.item, &rows.at, grid));
    SD_TRY(rows.status);
    if (grid->cells.count == 0)
        return sd_invalid(reader->run, rows_at, "there must be a cell that is not a wall");
    *data = grid;
    return SD_OK;
}

static sd_status compile(sd_run *run, void *data) { return sd_gridworld_link(run, data); }

static void describe(const void *data, sd_writer *out) {
    const sd_gridworld *grid = data;
    sd_write_int(sd_key(out, "width"), grid->width);
    sd_write_int(sd_key(out, "height"), grid->height);
    sd_write_int(sd_key(out, "states"), (int64_t)grid->cells.count);
}

static sd_status open_world(sd_run *run, const void *data, sd_world **world) {
    return sd_gridworld_open(run, data, world);
}

static sd_status read_state(sd_world *world, const json_t *json, const sd_path *at,
                            sd_word *state) {
    const sd_gridworld *grid = sd_gridworld_of(world);
    uint32_t x, y;
    SD_TRY(sd_read_cell(world->run, json, grid->width, grid->height, at, &x, &y));
    *state = grid->state_at[y * grid->width + x];
    if (*state != SD_NO_ID) return SD_OK;
    return sd_invalid(world->run, at, "[%u,%u] is a wall", x, y);
}

const sd_model_type sd_gridworld_type = {
    .name = "gridworld",
    .help = "A maze in which moves may slip sideways and exits pay. A state is [x, y], from the "
            "top left. The actions are N, S, E and W, or on an exit only `exit`.",
    .fields = fields,
    .kinds = SD_KINDS(&sd_mdp_kind, &sd_rl_kind),
    .read = read_gridworld,
    .compile = compile,
    .describe = describe,
    .open = open_world,
    .read_state = read_state,
};
