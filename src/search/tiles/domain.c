/* What sliding tiles tell a search: the usual goal, two heuristics, the parity test, and `auto`. */
#include "search/domain.h"

#include "search/tiles/puzzle.h"

#include <stdlib.h>

/* The least, over the goals, of a sum over the tiles. A place is a cell's number on a board twice
 * as wide, so that the difference of two places tells how far apart they are. */
typedef struct estimate {
    sd_formula base;
    size_t goal_count;
    int32_t *places;       /* by cell */
    int32_t *homes;        /* by goal, then tile: a place; the blank's lies far off the board */
    const uint16_t *terms; /* by a tile's home less its place; 0 for the blank */
} estimate;

SD_INLINE uint32_t sum_terms(const estimate *self, const int32_t *homes, const sd_word *state,
                             sd_tiles tiles) {
    uint32_t sum = 0, mask = (1U << tiles.bits) - 1;
    for (uint32_t cell = 0; cell < tiles.cells; state++) {
        uint32_t end = SD_MIN(cell + tiles.per_word, tiles.cells);
        for (sd_word rest = *state; cell < end; cell++, rest >>= tiles.bits)
            sum += self->terms[homes[rest & mask] - self->places[cell]];
    }
    return sum;
}

static sd_status evaluate(const sd_formula *formula, sd_world *world, const sd_word *state,
                          const sd_word *next, double *value) {
    const estimate *self = (const estimate *)formula;
    const sd_tiles *tiles = sd_tiles_of(world);
    const sd_tiles one_full_word = {.cells = 16, .bits = 4, .per_word = 16}; /* unrolls the sum */
    uint32_t least = UINT32_MAX;
    for (size_t goal = 0; goal < self->goal_count; goal++) {
        const int32_t *homes = self->homes + goal * tiles->cells;
        uint32_t sum = tiles->cells == one_full_word.cells
                           ? sum_terms(self, homes, state, one_full_word)
                           : sum_terms(self, homes, state, *tiles);
        least = SD_MIN(least, sum);
    }
    *value = least;
    return sd_tick(world->run, (int64_t)(self->goal_count * world->words));
}

/* All places lie below `span`. */
static sd_status list_terms(sd_run *run, const sd_tiles *tiles, int32_t span, bool counts_misplaced,
                            estimate *self) {
    int32_t width = (int32_t)tiles->width, height = (int32_t)tiles->height;
    uint16_t *terms;
    SD_TRY(SD_ALLOC(run, terms, 3 * (size_t)span + 1));
    self->terms = terms += span;
    for (int32_t dy = 1 - height; dy < height; dy++)
        for (int32_t dx = 1 - width; dx < width; dx++)
            terms[dy * 2 * width + dx] =
                (uint16_t)(counts_misplaced ? dx || dy : abs(dx) + abs(dy));
    return SD_OK;
}

static sd_status make_heuristic(const sd_problem *problem, sd_heuristic_name name,
                                const sd_path *at, sd_heuristic *heuristic) {
    sd_run *run = problem->world->run;
    const sd_tiles *tiles = sd_tiles_of(problem->world);
    if (name == SD_HEURISTIC_EUCLIDEAN || name == SD_HEURISTIC_OCTILE)
        return sd_invalid(run, at, "tiles take the heuristics zero, misplaced and manhattan");
    estimate *made;
    SD_TRY(SD_ALLOC(run, made, 1));
    *made = (estimate){{evaluate}, problem->goals.count};
    int32_t span = 2 * (int32_t)tiles->cells;
    SD_TRY(list_terms(run, tiles, span, name == SD_HEURISTIC_MISPLACED, made));
    SD_TRY(SD_ALLOC(run, made->places, tiles->cells));
    SD_TRY(SD_ALLOC(run, made->homes, made->goal_count * tiles->cells));
    for (uint32_t cell = 0; cell < tiles->cells; cell++)
        made->places[cell] = (int32_t)(2 * cell - cell % tiles->width);
    for (size_t goal = 0; goal < made->goal_count; goal++) {
        sd_tile board[SD_TILES_MAX_CELLS];
        SD_TRY(sd_tick(run, tiles->cells));
        sd_tiles_unpack(tiles, problem->goals.states.items + goal * problem->world->words, board);
        for (uint32_t cell = 0; cell < tiles->cells; cell++)
            made->homes[goal * tiles->cells + board[cell]] =
                board[cell] ? made->places[cell] : 2 * span;
    }
    *heuristic = (sd_heuristic){&made->base, SD_TRUST_ADMISSIBLE};
    return SD_OK;
}

static bool default_goal(sd_world *world, sd_word *goal) {
    sd_tile board[SD_TILES_MAX_CELLS];
    for (sd_tile tile = 0; tile < SD_TILES_MAX_CELLS; tile++) board[tile] = tile;
    sd_tiles_pack(sd_tiles_of(world), board, goal);
    return true;
}

static sd_status fails_parity(const sd_problem *problem, bool *is_hopeless) {
    const sd_tiles *tiles = sd_tiles_of(problem->world);
    *is_hopeless = true;
    for (size_t goal = 0; goal < problem->goals.count && *is_hopeless; goal++) {
        SD_TRY(sd_tick(problem->world->run, tiles->cells));
        *is_hopeless = !sd_tiles_reaches(
            tiles, problem->start, problem->goals.states.items + goal * problem->world->words);
    }
    return SD_OK;
}

const sd_search_domain sd_tiles_domain = {
    .default_goal = default_goal,
    .heuristic = make_heuristic,
    .is_hopeless = fails_parity,
    .solve = sd_tiles_solve,
};
