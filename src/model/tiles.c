#include "model/tiles.h"

#include <string.h>

/* Where a cell's tile lies in a state, and the cells that a blank there can move to. */
typedef struct square {
    uint32_t word, shift;
    uint32_t neighbours[SD_TILES_MOVES];
} square;

typedef struct tiles_world {
    sd_world base;
    const sd_tiles *tiles;
    square *squares;     /* by cell */
    sd_word lowest_bits; /* of each tile of a word */
} tiles_world;

sd_tiles sd_tiles_make(uint32_t width, uint32_t height) {
    uint32_t bits = 1;
    while (1U << bits < width * height) bits++;
    return (sd_tiles){width, height, width * height, bits, 64 / bits};
}

const sd_tiles *sd_tiles_of(const sd_world *world) { return ((const tiles_world *)world)->tiles; }

static uint32_t word_count(const sd_tiles *tiles) {
    return (tiles->cells - 1) / tiles->per_word + 1;
}

void sd_tiles_pack(const sd_tiles *tiles, const sd_tile *board, sd_word *state) {
    memset(state, 0, word_count(tiles) * sizeof *state);
    for (uint32_t cell = 0; cell < tiles->cells; cell++)
        state[cell / tiles->per_word] |= (sd_word)board[cell]
                                         << cell % tiles->per_word * tiles->bits;
}

uint32_t sd_tiles_unpack(const sd_tiles *tiles, const sd_word *state, sd_tile *board) {
    uint32_t blank = 0, mask = (1U << tiles->bits) - 1;
    for (uint32_t cell = 0; cell < tiles->cells;) {
        sd_word word = *state++;
        for (uint32_t end = SD_MIN(cell + tiles->per_word, tiles->cells); cell < end; cell++) {
            board[cell] = (sd_tile)(word & mask);
            blank = board[cell] ? blank : cell;
            word >>= tiles->bits;
        }
    }
    return blank;
}

void sd_tiles_slide(const sd_world *world, sd_word *state, uint32_t from, uint32_t blank) {
    const tiles_world *self = (const tiles_world *)world;
    const square *left = &self->squares[from], *entered = &self->squares[blank];
    sd_word tile = state[left->word] >> left->shift & ((1U << self->tiles->bits) - 1);
    state[left->word] ^= tile << left->shift;
    state[entered->word] ^= tile << entered->shift;
}

bool sd_tiles_reaches(const sd_tiles *tiles, const sd_word *from, const sd_word *to) {
    sd_tile board[SD_TILES_MAX_CELLS], goal[SD_TILES_MAX_CELLS], home[SD_TILES_MAX_CELLS];
    uint32_t blank = sd_tiles_unpack(tiles, from, board),
             goal_blank = sd_tiles_unpack(tiles, to, goal);
    if (tiles->width == 1 || tiles->height == 1) { /* in a line, no tile passes another */
        for (uint32_t i = 0; i + 1 < tiles->cells; i++)
            if (board[i + (i >= blank)] != goal[i + (i >= goal_blank)]) return false;
        return true;
    }
    /* Each move swaps two cells and takes the blank one step, so the two parities stay equal. */
    uint32_t swaps = 0;
    for (uint32_t cell = 0; cell < tiles->cells; cell++) home[goal[cell]] = (sd_tile)cell;
    for (uint32_t cell = 0; cell < tiles->cells; cell++) {
        for (sd_tile tile; home[tile = board[cell]] != cell; swaps++) {
            board[cell] = board[home[tile]];
            board[home[tile]] = tile;
        }
    }
    return swaps % 2 == sd_tiles_distance(tiles, blank, goal_blank) % 2;
}

/* Taking 1 from each tile of a word at once, the first to borrow is the blank. */
static uint32_t find_blank(const tiles_world *self, const sd_word *state) {
    const sd_tiles *tiles = self->tiles;
    for (uint32_t first = 0;; first += tiles->per_word, state++) {
        sd_word borrows =
            (*state - self->lowest_bits) & ~*state & self->lowest_bits << (tiles->bits - 1);
        if (borrows) return first + (uint32_t)__builtin_ctzll(borrows) / tiles->bits;
    }
}

static sd_status successors(sd_world *world, const sd_word *state, sd_steps *steps) {
    const tiles_world *self = (const tiles_world *)world;
    uint32_t blank = find_blank(self, state), words = world->words;
    size_t count = steps->list.count;
    SD_TRY(SD_RESERVE(world->run, steps->list, count + SD_TILES_MOVES));
    SD_TRY(SD_RESERVE(world->run, steps->states, (count + SD_TILES_MOVES) * words));
    for (sd_action move = 0; move < SD_TILES_MOVES; move++) {
        uint32_t from = self->squares[blank].neighbours[move];
        if (from == SD_NO_ID) continue;
        sd_word *next = steps->states.items + count * words;
        steps->list.items[count++] = (sd_step){move, .cost = 1};
        if (words == 1) *next = *state;
        else memcpy(next, state, words * sizeof *next);
        sd_tiles_slide(world, next, from, blank);
    }
    sd_steps_cut(world, steps, count);
    return sd_tick(world->run, words);
}

static void write_state(sd_world *world, const sd_word *state, sd_writer *out) {
    sd_tile board[SD_TILES_MAX_CELLS];
    sd_tiles_unpack(sd_tiles_of(world), state, board);
    sd_begin_array(out);
    for (uint32_t cell = 0; cell < sd_tiles_of(world)->cells; cell++)
        sd_write_int(out, board[cell]);
    sd_end_array(out);
}

static sd_label action_label(sd_world *world, sd_action action) {
    static const char *const names[] = {"N", "S", "E", "W"};
    return (sd_label){names[action], 1};
}

static sd_status fork_world(const sd_world *world, sd_run *run, sd_world **forked) {
    return sd_tiles_open(run, sd_tiles_of(world), forked);
}

sd_status sd_tiles_open(sd_run *run, const sd_tiles *tiles, sd_world **world) {
    static const sd_world_ops ops = {
        .fork = fork_world,
        .write_state = write_state,
        .action_label = action_label,
        .successors = successors,
    };
    tiles_world *opened;
    SD_TRY(SD_ALLOC(run, opened, 1));
    *opened = (tiles_world){{&ops, run, word_count(tiles), .step_cost = 1}, tiles};
    SD_TRY(SD_ALLOC(run, opened->squares, tiles->cells));
    for (uint32_t cell = 0; cell < tiles->cells; cell++) {
        square *each = &opened->squares[cell];
        *each = (square){cell / tiles->per_word, cell % tiles->per_word * tiles->bits};
        for (sd_action move = 0; move < SD_TILES_MOVES; move++)
            each->neighbours[move] = sd_tiles_neighbour(tiles, cell, move);
        opened->lowest_bits |= (sd_word)1 << each->shift;
    }
    *world = &opened->base;
    return SD_OK;
}
