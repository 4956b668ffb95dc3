/* Works towards the goal as it would be with its blank slid to the bottom right, and undoes those
 * slides at the end. The longer side of the unsolved rectangle shrinks by a line at a time: tiles
 * are walked home one by one, and the last two of a line are turned in by a search of six cells. */
#include "search/tiles/puzzle.h"

enum { WINDOW = 6 };

typedef struct solver {
    sd_run *run;
    const sd_tiles *tiles;
    sd_slides *slides;
    uint32_t blank;
    sd_tile homes[SD_TILES_MAX_CELLS], places[SD_TILES_MAX_CELLS]; /* by cell, and by home */
    bool is_locked[SD_TILES_MAX_CELLS];
} solver;

static sd_status slide(solver *self, sd_action move) {
    uint32_t from = sd_tiles_neighbour(self->tiles, self->blank, move);
    self->homes[self->blank] = self->homes[from];
    self->places[self->homes[from]] = (sd_tile)self->blank;
    self->blank = from;
    sd_slides *slides = self->slides;
    if (slides->count == 0 || slides->items[slides->count - 1] != (move ^ 1))
        return SD_PUSH(self->run, *slides, (uint8_t)move);
    slides->count--;
    return SD_OK;
}

/* Fills `toward` with each cell's move on a shortest unlocked way to one of the targets, as far out
 * as `from`, which must be able to get there. */
static sd_status find_way(solver *self, uint32_t from, const uint32_t *targets, size_t count,
                          uint8_t *toward) {
    enum { UNSEEN = 0xff };
    sd_tile queue[SD_TILES_MAX_CELLS];
    size_t head = 0, tail = 0;
    memset(toward, UNSEEN, self->tiles->cells);
    for (size_t i = 0; i < count; i++)
        if (!self->is_locked[targets[i]])
            toward[queue[tail++] = (sd_tile)targets[i]] = SD_TILES_MOVES;
    for (; toward[from] == UNSEEN && head < tail; head++) {
        for (sd_action move = 0; move < SD_TILES_MOVES; move++) {
            uint32_t next = sd_tiles_neighbour(self->tiles, queue[head], move);
            if (next == SD_NO_ID || self->is_locked[next] || toward[next] != UNSEEN) continue;
            toward[queue[tail++] = (sd_tile)next] = (uint8_t)(move ^ 1);
        }
    }
    return sd_tick(self->run, 1 + (int64_t)tail);
}

static sd_status walk_blank(solver *self, const uint32_t *targets, size_t count) {
    uint8_t toward[SD_TILES_MAX_CELLS];
    SD_TRY(find_way(self, self->blank, targets, count, toward));
    while (toward[self->blank] < SD_TILES_MOVES) SD_TRY(slide(self, toward[self->blank]));
    return SD_OK;
}

/* Brings the tile of this home to one of the targets, and locks it there. */
static sd_status walk_tile(solver *self, uint32_t home, const uint32_t *targets, size_t count) {
    uint8_t toward[SD_TILES_MAX_CELLS];
    SD_TRY(find_way(self, self->places[home], targets, count, toward));
    for (;;) {
        uint32_t at = self->places[home];
        self->is_locked[at] = true;
        if (toward[at] == SD_TILES_MOVES) return SD_OK;
        uint32_t ahead = sd_tiles_neighbour(self->tiles, at, toward[at]);
        SD_TRY(walk_blank(self, &ahead, 1));
        self->is_locked[at] = false;
        SD_TRY(slide(self, toward[at] ^ 1U));
    }
}

static uint32_t find_in(const uint32_t *window, uint32_t size, uint32_t cell) {
    uint32_t i = 0;
    while (i < size && window[i] != cell) i++;
    return i;
}

/* Brings home the tiles of the window's first two cells. They and the blank are in the window. */
static sd_status turn_in(solver *self, const uint32_t *window, uint32_t size) {
    typedef struct step {
        uint32_t blank, first, second, parent;
        sd_action move;
    } step;
    step queue[WINDOW * WINDOW * WINDOW] = {{find_in(window, size, self->blank),
                                             find_in(window, size, self->places[window[0]]),
                                             find_in(window, size, self->places[window[1]])}};
    bool seen[WINDOW][WINDOW][WINDOW] = {0};
    uint32_t head = 0;
    for (uint32_t tail = 1; queue[head].first != 0 || queue[head].second != 1; head++) {
        for (sd_action move = 0; move < SD_TILES_MOVES; move++) {
            step now = queue[head];
            uint32_t to =
                find_in(window, size, sd_tiles_neighbour(self->tiles, window[now.blank], move));
            step next = {to, now.first == to ? now.blank : now.first,
                         now.second == to ? now.blank : now.second, head, move};
            if (to == size || seen[to][next.first][next.second]) continue;
            seen[to][next.first][next.second] = true;
            queue[tail++] = next;
        }
    }
    sd_action backwards[SD_COUNT(queue)];
    uint32_t length = 0;
    for (; head; head = queue[head].parent) backwards[length++] = queue[head].move;
    while (length) SD_TRY(slide(self, backwards[--length]));
    return SD_OK;
}

/* Solves `length` cells from `first`, `along` apart; the unsolved cells lie `across` from them. */
static sd_status solve_line(solver *self, uint32_t first, uint32_t length, uint32_t along,
                            uint32_t across) {
    for (; length > 2; length--, first += along) SD_TRY(walk_tile(self, first, &first, 1));
    uint32_t window[WINDOW];
    for (uint32_t i = 0; i < WINDOW; i++) window[i] = first + i % 2 * along + i / 2 * across;
    bool is_done = self->places[first] == first && self->places[window[1]] == window[1];
    if (!is_done) {
        SD_TRY(walk_tile(self, window[0], &window[1], 1));
        SD_TRY(walk_tile(self, window[1], window, WINDOW));
        SD_TRY(walk_blank(self, window, WINDOW));
        SD_TRY(turn_in(self, window, WINDOW));
    }
    for (uint32_t i = 0; i < WINDOW; i++) self->is_locked[window[i]] = i < 2;
    return SD_OK;
}

static sd_status solve_rectangle(solver *self) {
    uint32_t stride = self->tiles->width, width = stride, height = self->tiles->height, corner = 0;
    if (width == 1 || height == 1) return SD_OK;
    while (width > 2 || height > 2) {
        if (height >= width) SD_TRY(solve_line(self, corner, width, 1, stride));
        else SD_TRY(solve_line(self, corner, height, stride, 1));
        if (height >= width) height--, corner += stride;
        else width--, corner++;
    }
    return turn_in(self, (uint32_t[]){corner, corner + 1, corner + stride, corner + stride + 1}, 4);
}

sd_status sd_puzzle_solve_by_lines(sd_run *run, const sd_puzzle *puzzle, sd_slides *slides) {
    const sd_tiles *tiles = puzzle->tiles;
    uint32_t last = tiles->cells - 1;
    uint32_t east = last % tiles->width - puzzle->blank_home % tiles->width;
    uint32_t south = last / tiles->width - puzzle->blank_home / tiles->width;
    solver self = {run, tiles, slides, puzzle->blank};
    for (uint32_t at = 0; at <= last; at++) {
        uint32_t home = puzzle->homes[at], turn = puzzle->blank_home + east;
        if (at == puzzle->blank) continue;
        if (home > puzzle->blank_home && home <= turn) home--;
        else if (home > turn && (home - turn) % tiles->width == 0) home -= tiles->width;
        self.homes[at] = (sd_tile)home;
        self.places[home] = (sd_tile)at;
    }
    SD_TRY(solve_rectangle(&self));
    SD_TRY(walk_blank(&self, &last, 1));
    while (south--) SD_TRY(slide(&self, SD_TILES_NORTH));
    while (east--) SD_TRY(slide(&self, SD_TILES_WEST));
    return SD_OK;
}
