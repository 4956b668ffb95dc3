/* search/tiles/puzzle.h: one board to bring to one goal that it can reach, and the ways to. */
#pragma once
#include "search/problem.h"
#include "search/tiles/patterns.h"

typedef SD_VEC(uint8_t) sd_slides; /* the blank's moves */

typedef struct sd_puzzle {
    const sd_tiles *tiles;
    sd_tile homes[SD_TILES_MAX_CELLS]; /* by cell: where its tile belongs */
    uint32_t blank, blank_home;
} sd_puzzle;

/* by_lines.c: some solution, as a person finds one: a row or a column at a time. O(n^1.5) moves. */
sd_status sd_puzzle_solve_by_lines(sd_run *run, const sd_puzzle *puzzle, sd_slides *slides);

/* deepening.c */

/* The tables that serve the puzzle, turned or mirrored as need be. */
sd_pattern_key sd_puzzle_key(const sd_puzzle *puzzle, uint32_t group_size);

#define SD_UNIT_WEIGHT 8

typedef struct sd_puzzle_search {
    uint32_t weight; /* of the heuristic; above SD_UNIT_WEIGHT a solution may not be the shortest */
    uint32_t least;  /* no solution is shorter; a search at unit weight raises it */
    uint32_t longest; /* only solutions up to this length are wanted */
    bool is_found;
    sd_slides slides; /* has room for `longest` */
} sd_puzzle_search;

/* IDA* (Korf, 1985) on the greater of the tables' sums for the board and for its mirror image. At
 * unit weight it finds the same shortest solution whatever the tables. */
sd_status sd_puzzle_deepen(sd_run *run, const sd_puzzle *puzzle, const sd_patterns *patterns,
                           sd_puzzle_search *search);

/* solve.c: `auto`. The shortest route, or at a limit the shortest found. */
sd_status sd_tiles_solve(const sd_problem *problem, sd_answer *answer);
/* Builds the best tables for the default goal, and keeps them for as long as `run`'s memory. */
sd_status sd_tiles_index(sd_run *run, const sd_tiles *tiles);
