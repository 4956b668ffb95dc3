/* The `grid` model: its declaration, and its JSON. A cell is known by its spelling: one character
 * of a string, or a number as it prints. */
#include "core/number.h"
#include "protocol/check.h"
#include "protocol/search/search.h"
#include "protocol/states.h"
#include "protocol/value.h"
#include "search/grid/grid_search.h"

#define DEFAULT_WALLS "#@OTW1"
#define DEFAULT_FLOORS ". SG0"

static const sd_type cell_type = {SD_FORM_EITHER, .options = SD_OPTIONS(&sd_number, &sd_string)};
static const sd_type cells_type = {SD_FORM_EITHER,
                                   .options = SD_OPTIONS(&sd_string, SD_ARRAY(&cell_type))};

static const sd_field fields[] = {
    {"rows", SD_BULK(&cells_type),
     "The map from the top, each row a string or an array of numbers. The cells \".\", space, "
     "\"S\", \"G\" and \"0\" cost 1 to enter.",
     .required = true},
    {"walls", &cells_type, "The cells that cannot be entered.", "\"" DEFAULT_WALLS "\""},
    {"costs", SD_MAP(SD_NUMBER(0, SD_MAX_COST)),
     "The cost of entering each kind of cell, over any default. The number 7 is \"7\"."},
    {"moves", SD_INTEGER(4, 8), "4, or 8 with diagonals, which cost √2 times as much.", "4"},
    {"cut_corners", SD_EITHER(&sd_boolean, SD_CHOICE("always")),
     "A diagonal needs both of its sides free (false), one (true) or none (\"always\").", "false"},
    {0},
};

typedef struct meaning {
    bool is_wall;
    double cost;
    sd_terrain terrain; /* given when the cell first occurs */
} meaning;

enum { UNSEEN = UINT16_MAX, ASCII = 128 };

typedef struct grid_reader {
    sd_run *run;
    sd_grid *grid;
    sd_labels spellings;
    SD_VEC(meaning) meanings;
    sd_terrain plain[ASCII]; /* by character: its terrain, or UNSEEN if it needs a closer look */
    SD_VEC(sd_terrain) cells;
    size_t starts, goals;
} grid_reader;

/* Walks the cells of a string or an array. */
typedef struct cell_walk {
    const json_t *json;
    size_t next;
    sd_label spelling;
    char digits[SD_NUMBER_BYTES];
} cell_walk;

static bool next_cell(cell_walk *walk) {
    if (json_is_string(walk->json)) {
        const char *text = json_string_value(walk->json);
        size_t first = walk->next;
        if (first == json_string_length(walk->json)) return false;
        do walk->next++;
        while ((text[walk->next] & 0xc0) == 0x80);
        walk->spelling = (sd_label){text + first, (int64_t)(walk->next - first)};
        return true;
    }
    const json_t *cell = json_array_get(walk->json, walk->next++);
    if (!cell) return false;
    if (json_is_string(cell)) {
        walk->spelling = sd_label_of(cell);
        return true;
    }
    size_t length = sd_is_int(cell) ? sd_format_int(walk->digits, sd_int(cell))
                                    : sd_format_real(walk->digits, json_real_value(cell));
    walk->spelling = (sd_label){walk->digits, (int64_t)length};
    return true;
}

/* The first meaning given to a spelling stands; `*id` finds it. */
static sd_status define(grid_reader *self, sd_label spelling, meaning given, uint32_t *id) {
    SD_TRY(sd_tick(self->run, 1));
    SD_TRY(sd_labels_add(self->run, &self->spellings, spelling, id));
    return *id < self->meanings.count ? SD_OK : SD_PUSH(self->run, self->meanings, given);
}

static sd_status define_each(grid_reader *self, const char *characters, meaning given) {
    uint32_t id;
    for (; *characters; characters++) SD_TRY(define(self, (sd_label){characters, 1}, given, &id));
    return SD_OK;
}

static sd_status read_legend(grid_reader *self, const json_t *json, const sd_path *at) {
    const json_t *walls = sd_get(json, "walls");
    const char *key;
    json_t *cost;
    uint32_t id;
    for (cell_walk walk = {walls}; walls && next_cell(&walk);)
        SD_TRY(define(self, walk.spelling, (meaning){.is_wall = true}, &id));
    json_object_foreach((json_t *)sd_get(json, "costs"), key, cost) {
        if (json_is_null(cost)) continue;
        SD_TRY(define(self, (sd_label){key, (int64_t)strlen(key)},
                      (meaning){.cost = json_number_value(cost)}, &id));
        if (self->meanings.items[id].is_wall)
            return sd_invalid(self->run, SD_KEY(SD_KEY(at, "costs"), key),
                              "this cell has a cost, but it is also one of \"walls\"");
    }
    if (!walls) SD_TRY(define_each(self, DEFAULT_WALLS, (meaning){.is_wall = true}));
    return define_each(self, DEFAULT_FLOORS, (meaning){.cost = 1});
}

static sd_status refuse_cell(const grid_reader *self, sd_label spelling, const sd_path *at) {
    const sd_grid *grid = self->grid;
    size_t x = self->cells.count - (size_t)(grid->height + 1) * grid->stride - 1;
    if (spelling.number == 1 && (*spelling.text == '\r' || *spelling.text == '\n'))
        return sd_invalid(
            self->run, at,
            "there is a line ending (\\%c) at [%zu, %u]; send each line as a row, without it",
            *spelling.text == '\r' ? 'r' : 'n', x, grid->height);
    return sd_invalid(self->run, at,
                      "unknown cell \"%.*s\" at [%zu, %u]; list it in \"walls\" or in \"costs\"",
                      (int)SD_MIN(spelling.number, 40), spelling.text, x, grid->height);
}

static sd_status look_up(grid_reader *self, sd_label spelling, const sd_path *at,
                         sd_terrain *terrain) {
    sd_grid *grid = self->grid;
    uint32_t id = sd_labels_find(&self->spellings, spelling);
    size_t cell = self->cells.count;
    if (id == SD_NO_ID) return refuse_cell(self, spelling, at);
    meaning *known = &self->meanings.items[id];
    if (!known->is_wall && known->terrain == SD_WALL) {
        if (grid->costs.count == UNSEEN)
            return sd_invalid(self->run, at, "a grid has at most %d kinds of cell", UNSEEN - 1);
        known->terrain = (sd_terrain)grid->costs.count;
        SD_TRY(SD_PUSH(self->run, grid->costs, known->cost));
    }
    *terrain = known->terrain;
    if (spelling.number != 1) return SD_OK;
    unsigned char character = (unsigned char)*spelling.text;
    if (character == 'S') grid->start = self->starts++ ? 0 : (uint32_t)cell;
    else if (character == 'G') grid->goal = self->goals++ ? 0 : (uint32_t)cell;
    else if (character < ASCII) self->plain[character] = *terrain;
    return SD_OK;
}

static sd_status add_walls(grid_reader *self, size_t count) {
    SD_TRY(SD_RESERVE(self->run, self->cells, self->cells.count + count));
    for (size_t i = 0; i < count; i++) self->cells.items[self->cells.count++] = SD_WALL;
    return SD_OK;
}

/* Takes the characters at the head of a string whose terrain is already known. */
static void add_plain_cells(grid_reader *self, cell_walk *walk) {
    const unsigned char *text = (const unsigned char *)json_string_value(walk->json);
    sd_terrain *cell = self->cells.items + self->cells.count;
    size_t next = walk->next, length = json_string_length(walk->json);
    while (next < length && text[next] < ASCII && self->plain[text[next]] != UNSEEN)
        *cell++ = self->plain[text[next++]];
    self->cells.count += next - walk->next;
    walk->next = next;
}

static sd_status add_cells(grid_reader *self, const json_t *row, const sd_path *at) {
    bool is_text = json_is_string(row);
    size_t most = is_text ? json_string_length(row) : json_array_size(row);
    SD_TRY(sd_tick(self->run, 1 + (int64_t)most));
    SD_TRY(SD_RESERVE(self->run, self->cells, self->cells.count + most));
    for (cell_walk walk = {row};; self->cells.count++) {
        if (is_text) add_plain_cells(self, &walk);
        if (!next_cell(&walk)) return SD_OK;
        unsigned char character = (unsigned char)*walk.spelling.text;
        sd_terrain *terrain = &self->cells.items[self->cells.count];
        *terrain = walk.spelling.number == 1 && character < ASCII ? self->plain[character] : UNSEEN;
        if (*terrain == UNSEEN)
            SD_TRY(
                look_up(self, walk.spelling, is_text ? at : SD_INDEX(at, walk.next - 1), terrain));
    }
}

static sd_status read_row(grid_reader *self, const json_t *row, const sd_path *at) {
    sd_grid *grid = self->grid;
    if (grid->height == 0) {
        for (cell_walk walk = {row}; grid->width <= SD_GRID_MAX_SIDE && next_cell(&walk);)
            grid->width++;
        if (grid->width == 0) return sd_invalid(self->run, at, "a row needs at least one cell");
        grid->stride = grid->width + 2;
        SD_TRY(add_walls(self, grid->stride));
    }
    if (grid->width > SD_GRID_MAX_SIDE || grid->height == SD_GRID_MAX_SIDE ||
        (size_t)grid->width * (grid->height + 1) > SD_GRID_MAX_CELLS)
        return sd_invalid(self->run, at, "a grid has at most %d cells a side, and %zu in all",
                          SD_GRID_MAX_SIDE, SD_GRID_MAX_CELLS);
    SD_TRY(add_walls(self, 1));
    size_t first = self->cells.count;
    SD_TRY(add_cells(self, row, at));
    if (self->cells.count - first != grid->width)
        return sd_invalid(self->run, at, "this row has %zu cells, but the first has %u",
                          self->cells.count - first, grid->width);
    grid->height++;
    return add_walls(self, 1);
}

static sd_status read_moves(sd_run *run, sd_grid *grid, const json_t *json, const sd_path *at) {
    const json_t *moves = sd_get(json, "moves"), *cut = sd_get(json, "cut_corners");
    if (moves && sd_int(moves) % 4) return sd_expected(run, moves, "4 or 8", SD_KEY(at, "moves"));
    grid->has_diagonals = moves && sd_int(moves) == 8;
    grid->free_sides = json_is_string(cut) ? 0 : json_is_true(cut) ? 1 : 2;
    return SD_OK;
}

static sd_status read_grid(sd_reader *reader, const json_t *json, const sd_path *at, void **data) {
    grid_reader self = {reader->run};
    const sd_path *rows_at = SD_KEY(at, "rows");
    for (size_t i = 0; i < ASCII; i++) self.plain[i] = UNSEEN;
    SD_TRY(SD_ALLOC(self.run, self.grid, 1));
    SD_TRY(SD_PUSH(self.run, self.grid->costs, INFINITY));
    SD_TRY(read_moves(self.run, self.grid, json, at));
    SD_TRY(read_legend(&self, json, at));
    sd_rows rows = sd_rows_of(reader, sd_get(json, "rows"), rows_at);
    while (sd_rows_next(&rows)) SD_TRY(read_row(&self, rows.item, &rows.at));
    SD_TRY(rows.status);
    if (self.grid->height == 0)
        return sd_invalid(self.run, rows_at, "a grid needs at least one row");
    SD_TRY(add_walls(&self, self.grid->stride));
    SD_TRY(SD_RESIZE(self.run, self.cells.items, self.cells.count));
    self.grid->terrain = self.cells.items;
    *data = self.grid;
    return SD_OK;
}

static sd_status compile(sd_run *run, void *data) { return sd_grid_compile(run, data); }

static sd_status build_index(sd_run *run, void *data) { return sd_grid_build_index(run, data); }

static void describe(const void *data, sd_writer *out) {
    const sd_grid *grid = data;
    sd_write_int(sd_key(out, "width"), grid->width);
    sd_write_int(sd_key(out, "height"), grid->height);
    if (sd_grid_index_name(grid)) sd_write_string(sd_key(out, "index"), sd_grid_index_name(grid));
}

static sd_status open_world(sd_run *run, const void *data, sd_world **world) {
    return sd_grid_open(run, data, world);
}

static sd_status read_state(sd_world *world, const json_t *json, const sd_path *at,
                            sd_word *state) {
    const sd_grid *grid = sd_grid_of(world);
    uint32_t x, y;
    SD_TRY(sd_read_cell(world->run, json, grid->width, grid->height, at, &x, &y));
    *state = sd_grid_cell(grid, (sd_spot){(int32_t)x + 1, (int32_t)y + 1});
    return SD_OK;
}

const sd_model_type sd_grid_type = {
    .name = "grid",
    .help = "A map of cells, with walls and costs. A state is [x, y], from the top left.",
    .fields = fields,
    .kinds = SD_KINDS(&sd_search_kind),
    .domain = &sd_grid_domain,
    .read = read_grid,
    .compile = compile,
    .index = build_index,
    .describe = describe,
    .open = open_world,
    .read_state = read_state,
};
