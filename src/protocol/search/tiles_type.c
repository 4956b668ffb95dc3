/* The `tiles` model and its states, from JSON. */
#include "protocol/check.h"
#include "protocol/registry.h"
#include "protocol/value.h"
#include "search/domain.h"
#include "search/tiles/puzzle.h"

static const sd_field fields[] = {
    {"width", SD_INTEGER(1, SD_TILES_MAX_CELLS), "Cells in a row.", .required = true},
    {"height", SD_INTEGER(1, SD_TILES_MAX_CELLS), "Rows. A board has at most 1,024 cells.",
     .required = true},
    {0},
};

static sd_status read_tiles(sd_reader *reader, const json_t *json, const sd_path *at, void **data) {
    uint32_t width = (uint32_t)sd_int(sd_get(json, "width")),
             height = (uint32_t)sd_int(sd_get(json, "height"));
    if (width * height > SD_TILES_MAX_CELLS)
        return sd_invalid(reader->run, at, "a board has at most %d cells, and this has %u",
                          SD_TILES_MAX_CELLS, width * height);
    sd_tiles *tiles;
    SD_TRY(SD_ALLOC(reader->run, tiles, 1));
    *tiles = sd_tiles_make(width, height);
    *data = tiles;
    return SD_OK;
}

static sd_status index_tiles(sd_run *run, void *data) { return sd_tiles_index(run, data); }

static void describe(const void *data, sd_writer *out) {
    const sd_tiles *tiles = data;
    sd_write_int(sd_key(out, "width"), tiles->width);
    sd_write_int(sd_key(out, "height"), tiles->height);
}

static sd_status open_world(sd_run *run, const void *data, sd_world **world) {
    return sd_tiles_open(run, data, world);
}

typedef struct board_reader {
    sd_run *run;
    uint32_t cells, count;
    sd_tile board[SD_TILES_MAX_CELLS];
    bool is_placed[SD_TILES_MAX_CELLS];
} board_reader;

static sd_status read_run_of_tiles(board_reader *self, const json_t *json, uint32_t count,
                                   const sd_path *at) {
    if (json_array_size(json) != count)
        return sd_invalid(self->run, at,
                          "expected an array of %u tiles, by rows, with 0 for the blank", count);
    for (uint32_t i = 0; i < count; i++) {
        const json_t *item = json_array_get(json, i);
        if (!sd_is_int(item))
            return sd_expected(self->run, item, "a tile's number, or 0 for the blank",
                               SD_INDEX(at, i));
        long long tile = sd_int(item);
        if (tile < 0 || tile >= self->cells)
            return sd_invalid(self->run, SD_INDEX(at, i),
                              "there is no tile %lld; they run from 1 to %u, and 0 is the blank",
                              tile, self->cells - 1);
        if (self->is_placed[tile])
            return sd_invalid(self->run, SD_INDEX(at, i), "tile %lld is on the board twice", tile);
        self->is_placed[tile] = true;
        self->board[self->count++] = (sd_tile)tile;
    }
    return SD_OK;
}

/* A board is flat, or an array of its rows. */
static sd_status read_state(sd_world *world, const json_t *json, const sd_path *at,
                            sd_word *state) {
    const sd_tiles *tiles = sd_tiles_of(world);
    board_reader self = {world->run, tiles->cells};
    bool has_rows =
        json_array_size(json) == tiles->height && json_is_array(json_array_get(json, 0));
    if (!has_rows) SD_TRY(read_run_of_tiles(&self, json, tiles->cells, at));
    for (uint32_t y = 0; has_rows && y < tiles->height; y++)
        SD_TRY(read_run_of_tiles(&self, json_array_get(json, y), tiles->width, SD_INDEX(at, y)));
    sd_tiles_pack(tiles, self.board, state);
    return SD_OK;
}

const sd_model_type sd_tiles_type = {
    .name = "tiles",
    .help = "A sliding-tile puzzle. A state is the tiles by rows, with 0 for the blank, and an "
            "action is the blank's move: N, S, E or W.",
    .fields = fields,
    .kinds = SD_KINDS(&sd_search_kind),
    .domain = &sd_tiles_domain,
    .read = read_tiles,
    .index = index_tiles,
    .describe = describe,
    .open = open_world,
    .read_state = read_state,
};
