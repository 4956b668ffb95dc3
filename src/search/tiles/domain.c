/* What sliding tiles tell a search: the usual goal, two heuristics, the parity test, and `auto`. */
#include "search/domain.h"

#include "search/tiles/puzzle.h"

#include <stdlib.h>

typedef struct place {
    int16_t x, y;
} place;

/* The least, over the goals, of a sum over the tiles. */
typedef struct estimate {
    sd_formula base;
    bool counts_misplaced;
    size_t goal_count;
    place *cells, *homes; /* by cell; and by goal, then tile */
} estimate;

static sd_status evaluate(const sd_formula *formula, sd_world *world, const sd_word *state,
                          const sd_word *next, double *value) {
    const estimate *self = (const estimate *)formula;
    const sd_tiles *tiles = sd_tiles_of(world);
    sd_tile board[SD_TILES_MAX_CELLS];
    sd_tiles_unpack(tiles, state, board);
    int least = INT32_MAX;
    for (size_t goal = 0; goal < self->goal_count; goal++) {
        int sum = 0;
        for (uint32_t at = 0; at < tiles->cells; at++) {
            place home = self->homes[goal * tiles->cells + board[at]], cell = self->cells[at];
            int apart = board[at] ? abs(home.x - cell.x) + abs(home.y - cell.y) : 0;
            sum += self->counts_misplaced ? apart > 0 : apart;
        }
        least = SD_MIN(least, sum);
    }
    *value = least;
    return sd_tick(world->run, (int64_t)(self->goal_count * world->words));
}

static sd_status make_heuristic(const sd_problem *problem, sd_heuristic_name name,
                                const sd_path *at, sd_heuristic *heuristic) {
    sd_run *run = problem->world->run;
    const sd_tiles *tiles = sd_tiles_of(problem->world);
    if (name == SD_HEURISTIC_EUCLIDEAN || name == SD_HEURISTIC_OCTILE)
        return sd_invalid(run, at, "tiles take the heuristics zero, misplaced and manhattan");
    estimate *made;
    SD_TRY(SD_ALLOC(run, made, 1));
    *made = (estimate){{evaluate}, name == SD_HEURISTIC_MISPLACED, problem->goals.count};
    SD_TRY(SD_ALLOC(run, made->cells, tiles->cells));
    SD_TRY(SD_ALLOC(run, made->homes, made->goal_count * tiles->cells));
    for (uint32_t cell = 0; cell < tiles->cells; cell++)
        made->cells[cell] = (place){(int16_t)(cell % tiles->width), (int16_t)(cell / tiles->width)};
    for (size_t goal = 0; goal < made->goal_count; goal++) {
        sd_tile board[SD_TILES_MAX_CELLS];
        SD_TRY(sd_tick(run, tiles->cells));
        sd_tiles_unpack(tiles, problem->goals.states.items + goal * problem->world->words, board);
        for (uint32_t cell = 0; cell < tiles->cells; cell++)
            made->homes[goal * tiles->cells + board[cell]] = made->cells[cell];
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

const sd_domain sd_tiles_domain = {
    .default_goal = default_goal,
    .heuristic = make_heuristic,
    .is_hopeless = fails_parity,
    .solve = sd_tiles_solve,
};
