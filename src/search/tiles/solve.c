/* Bigger tables save search but take time to build. So a request searches with the best that are
 * cached, and builds the next size once the searches that lacked it have cost about as much. */
#include "search/tiles/puzzle.h"

enum { MOST_CELLS_WITH_PATTERNS = 64, MOST_CELLS_ALWAYS_PROVED = 16, NANOSECONDS_A_NODE = 30 };
#define HURRIED_NODES 2000000

/* The most entries of one table, at each size. */
static const double table_caps[] = {0, 0x1p16, 0x1p20, 0x1p24};

typedef struct attempt {
    sd_run *run;
    sd_puzzle puzzle;
    sd_slides best;
    sd_puzzle_search search;
    const sd_patterns *patterns;
    size_t size; /* of `patterns`, in table_caps */
} attempt;

static sd_pattern_key key_of_size(const sd_puzzle *puzzle, size_t size) {
    uint32_t cells = puzzle->tiles->cells, group_size = 1;
    while (cells <= MOST_CELLS_WITH_PATTERNS && group_size + 1 <= cells / 2 &&
           pow(cells, group_size + 1) <= table_caps[size])
        group_size++;
    return sd_puzzle_key(puzzle, group_size);
}

/* Searches for at most `nodes`. */
static sd_status deepen(attempt *self, uint32_t weight, double nodes) {
    sd_run slice;
    sd_run_fork(self->run, &slice);
    if (nodes < (double)slice.node_limit) slice.node_limit = (uint64_t)nodes;
    self->search.weight = weight;
    self->search.longest = (uint32_t)self->best.count - (weight > SD_UNIT_WEIGHT);
    self->search.is_found = false;
    sd_status status = sd_puzzle_deepen(&slice, &self->puzzle, self->patterns, &self->search);
    if (self->search.is_found) {
        self->best.count = self->search.slides.count;
        memcpy(self->best.items, self->search.slides.items, self->best.count);
    }
    return sd_run_join_slice(&slice, status);
}

/* Where a proof may be out of reach, first shortens the route by overrating the heuristic. */
static sd_status hurry(attempt *self) {
    const uint32_t weights[] = {40, 24, 16, 13, 11, 10};
    if (self->puzzle.tiles->cells <= MOST_CELLS_ALWAYS_PROVED) return SD_OK;
    for (size_t i = 0; i < SD_COUNT(weights); i++)
        SD_TRY(deepen(self, weights[i], (double)(HURRIED_NODES << self->size) / 8));
    return SD_OK;
}

/* Keeps the present tables if the next do not fit the limits. */
static sd_status upgrade(attempt *self, sd_pattern_key key) {
    sd_run *run = self->run, slice;
    if (sd_patterns_cost(key) * NANOSECONDS_A_NODE > (double)(run->deadline - sd_clock_now()))
        return SD_OK;
    const sd_patterns *patterns;
    sd_run_fork(run, &slice);
    sd_status status = sd_patterns_obtain(&slice, key, &patterns);
    if (status == SD_OK && sd_arena_adopt(&run->arena, &slice.arena)) self->patterns = patterns;
    return sd_run_join_slice(&slice, status);
}

static sd_status prove(attempt *self) {
    /* Under a node limit the answer must not depend on what other requests have left behind. */
    bool uses_history = self->run->node_limit == UINT64_MAX;
    for (self->size = uses_history ? SD_COUNT(table_caps) : 1; !self->patterns && --self->size > 0;)
        SD_TRY(
            sd_patterns_find(self->run, key_of_size(&self->puzzle, self->size), &self->patterns));
    if (!self->patterns)
        SD_TRY(sd_patterns_obtain(self->run, key_of_size(&self->puzzle, 0), &self->patterns));

    for (; self->size + 1 < SD_COUNT(table_caps); self->size++) {
        sd_pattern_key next = key_of_size(&self->puzzle, self->size + 1);
        if (next.group_size == self->patterns->key.group_size) continue;
        double missed = uses_history ? sd_patterns_missed(next, 0) : 0;
        uint64_t before = self->run->nodes;
        SD_TRY(deepen(self, SD_UNIT_WEIGHT, fmax(0, sd_patterns_cost(next) / 4 - missed)));
        sd_patterns_missed(next, (double)(self->run->nodes - before));
        if (self->search.is_found) return SD_OK;
        if (self->size > 0) SD_TRY(hurry(self));
        SD_TRY(upgrade(self, next));
    }
    if (self->puzzle.tiles->cells > MOST_CELLS_ALWAYS_PROVED) {
        SD_TRY(deepen(self, SD_UNIT_WEIGHT, HURRIED_NODES));
        if (self->search.is_found) return SD_OK;
        SD_TRY(hurry(self));
    }
    return deepen(self, SD_UNIT_WEIGHT, INFINITY);
}

static void read_puzzle(const sd_problem *problem, sd_puzzle *puzzle) {
    const sd_tiles *tiles = puzzle->tiles = sd_tiles_of(problem->world);
    sd_tile board[SD_TILES_MAX_CELLS], home_of[SD_TILES_MAX_CELLS];
    puzzle->blank_home = sd_tiles_unpack(tiles, problem->goals.states.items, board);
    for (uint32_t at = 0; at < tiles->cells; at++) home_of[board[at]] = (sd_tile)at;
    puzzle->blank = sd_tiles_unpack(tiles, problem->start, board);
    for (uint32_t at = 0; at < tiles->cells; at++) puzzle->homes[at] = home_of[board[at]];
}

static sd_status replay(const sd_problem *problem, const attempt *self, sd_route *route) {
    uint32_t words = problem->world->words, blank = self->puzzle.blank;
    route->cost = (double)self->best.count;
    for (size_t i = 0; i < self->best.count; i++) {
        sd_word *state = route->states + (i + 1) * words;
        uint32_t from = sd_tiles_neighbour(self->puzzle.tiles, blank, self->best.items[i]);
        route->actions[i] = self->best.items[i];
        memcpy(state, state - words, words * sizeof *state);
        sd_tiles_slide(problem->world, state, from, blank);
        blank = from;
    }
    route->length = self->best.count;
    if (sd_state_set_lists(&problem->goals, route->states + route->length * words, words))
        return SD_OK;
    return sd_fail(self->run->error, SD_INTERNAL, NULL, "the moves found do not reach the goal");
}

sd_status sd_tiles_solve(const sd_problem *problem, sd_answer *answer) {
    if (problem->goals.count != 1 || !sd_state_set_is_empty(&problem->avoid)) return SD_OK;
    attempt self = {problem->world->run};
    answer->method = "pattern_idastar";
    read_puzzle(problem, &self.puzzle);
    SD_TRY(sd_puzzle_solve_by_lines(self.run, &self.puzzle, &self.best));
    SD_TRY(SD_RESERVE(self.run, self.search.slides, self.best.count));
    sd_route route;
    SD_TRY(sd_route_begin(problem, self.best.count, &route));

    uint64_t before = self.run->nodes;
    bool is_line = self.puzzle.tiles->width == 1 || self.puzzle.tiles->height == 1;
    sd_status status = is_line ? SD_OK : prove(&self);
    answer->expanded = self.run->nodes - before;
    SD_TRY(replay(problem, &self, &route));
    answer->route = route;
    answer->verdict =
        status == SD_OK || self.search.least >= self.best.count ? SD_OPTIMAL : SD_FEASIBLE;
    return status;
}

sd_status sd_tiles_index(sd_run *run, const sd_tiles *tiles) {
    enum { MOST_CELLS_WITHOUT_NEED = 9 };
    if (tiles->width == 1 || tiles->height == 1) return SD_OK;
    size_t size = tiles->cells <= MOST_CELLS_WITHOUT_NEED ? 1 : SD_COUNT(table_caps) - 1;
    const sd_patterns *patterns;
    return sd_patterns_obtain(run, key_of_size(&(sd_puzzle){tiles}, size), &patterns);
}
