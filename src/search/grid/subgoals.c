/* A subgoal is a free cell diagonally off a convex corner of a wall. Some shortest route between
 * any two cells bends only at subgoals, and between two bends crosses an area free of both walls
 * and subgoals. So each cell sees few subgoals, and a query joins those of its two ends. */
#include "search/grid/bitmap.h"
#include "search/grid/grid_search.h"
#include "search/hierarchy/hierarchy.h"

#include <math.h>

enum { MOST_SUBGOALS = 400 * 1000, MOST_ARCS = 4 * 1000 * 1000 };

/* Whole weights add up exactly, so equal routes tie. Their ratio is a convergent of √2, close
 * enough to order any two routes of under ten million steps as √2 does. */
#define STRAIGHT 93222358.0
#define DIAGONAL 131836323.0

/* The subgoals among 64 cells of a row, and how many come before them. */
typedef struct tally {
    uint64_t bits;
    uint32_t before;
} tally;

typedef struct sd_subgoals {
    sd_bitmap rows, columns; /* the stops: walls and subgoals */
    tally *tallies;
    SD_VEC(uint32_t) spots; /* packed, by subgoal; the hierarchy's tags are these too */
    const sd_hierarchy *hierarchy;
} sd_subgoals;

typedef struct lookout {
    sd_run *run;
    const sd_grid *grid;
    const sd_subgoals *subgoals;
    sd_spot from;
    SD_VEC(sd_end) seen;
} lookout;

static double weigh(const sd_grid *grid, sd_spot from, sd_spot to) {
    sd_legs legs = sd_legs_between(grid, from, to);
    return legs.lengths[0] * (grid->has_diagonals ? DIAGONAL : STRAIGHT) +
           legs.lengths[1] * STRAIGHT;
}

/* The subgoal at a spot, or SD_NO_ID. */
static uint32_t subgoal_at(const sd_subgoals *subgoals, sd_spot spot) {
    tally near = subgoals->tallies[(uint32_t)spot.y * subgoals->rows.pitch + (uint32_t)spot.x / 64];
    uint64_t upto = near.bits << (63 - spot.x % 64);
    return upto >> 63 ? near.before + (uint32_t)__builtin_popcountll(upto) - 1 : SD_NO_ID;
}

/* Notes a stop, if it is a subgoal. */
static sd_status note(lookout *self, sd_spot stop) {
    uint32_t subgoal = subgoal_at(self->subgoals, stop);
    if (subgoal == SD_NO_ID) return SD_OK;
    return SD_PUSH(self->run, self->seen, (sd_end){weigh(self->grid, self->from, stop), subgoal});
}

/* Looks straight from `at`, no further than `*clear` cells. A stop there narrows the view. */
SD_INLINE sd_status look_straight(lookout *self, sd_spot at, int dx, int dy, int32_t *clear) {
    if (*clear == 0) return SD_OK;
    int32_t distance = dx ? sd_bitmap_scan(&self->subgoals->rows, at.x, at.y, dx)
                          : sd_bitmap_scan(&self->subgoals->columns, at.y, at.x, dy);
    if (distance > *clear) return SD_OK;
    *clear = distance - 1;
    return note(self, (sd_spot){at.x + distance * dx, at.y + distance * dy});
}

/* Walks a first leg, looking along both second legs from each of its cells. */
SD_INLINE sd_status look_along(lookout *self, int dx, int dy, const int32_t clear[4]) {
    const sd_grid *grid = self->grid;
    int32_t first = clear[dx < 0 ? SD_WEST : SD_EAST];
    int32_t second = clear[!dx ? SD_WEST : dy < 0 ? SD_NORTH : SD_SOUTH];
    for (sd_spot at = self->from;;) {
        bool has_free_sides = first && second;
        if (!has_free_sides &&
            !(grid->moves[sd_grid_cell(grid, at)] >> sd_direction_of(dx, dy) & 1))
            return SD_OK;
        at = (sd_spot){at.x + dx, at.y + dy};
        if (sd_bitmap_has(&self->subgoals->rows, at.x, at.y)) return note(self, at);
        SD_TRY(sd_tick(self->run, 1));
        SD_TRY(look_straight(self, at, dx ? dx : 1, 0, &first));
        SD_TRY(look_straight(self, at, dx ? 0 : -1, dx ? dy : 0, &second));
    }
}

/* Appends the subgoals that a spot sees. */
static sd_status look_around(lookout *self, sd_spot from) {
    int32_t clear[4] = {INT32_MAX, INT32_MAX, INT32_MAX, INT32_MAX};
    self->from = from;
    SD_TRY(look_straight(self, from, 1, 0, &clear[SD_EAST]));
    SD_TRY(look_straight(self, from, -1, 0, &clear[SD_WEST]));
    if (!self->grid->has_diagonals) {
        SD_TRY(look_along(self, 0, -1, clear));
        return look_along(self, 0, 1, clear);
    }
    SD_TRY(look_straight(self, from, 0, -1, &clear[SD_NORTH]));
    SD_TRY(look_straight(self, from, 0, 1, &clear[SD_SOUTH]));
    SD_TRY(look_along(self, 1, -1, clear));
    SD_TRY(look_along(self, -1, -1, clear));
    SD_TRY(look_along(self, 1, 1, clear));
    return look_along(self, -1, 1, clear);
}

/* The cells of word `i` that have a convex corner in the line of word `beside`. */
static uint64_t corners(const uint64_t *floor, size_t i, size_t beside) {
    return floor[i] & floor[beside] &
           ((sd_bits_before(floor, i) & ~sd_bits_before(floor, beside)) |
            (sd_bits_after(floor, i) & ~sd_bits_after(floor, beside)));
}

/* Gives up, with more than MOST_SUBGOALS, on a grid that has too many. */
static sd_status find_subgoals(sd_run *run, const sd_grid *grid, sd_subgoals *self) {
    sd_bitmap floor;
    SD_TRY(sd_bitmap_of_floor(run, grid, &floor));
    SD_TRY(sd_bitmap_like(run, &floor, &self->rows));
    size_t pitch = floor.pitch, words = pitch * floor.lines;
    SD_TRY(SD_ALLOC(run, self->tallies, words));
    for (size_t i = 0; i < words && self->spots.count <= MOST_SUBGOALS; i++) {
        uint64_t bits = 0;
        if (floor.words[i])
            bits = corners(floor.words, i, i - pitch) | corners(floor.words, i, i + pitch);
        SD_TRY(sd_tick(run, 1));
        self->rows.words[i] = ~floor.words[i] | bits;
        self->tallies[i] = (tally){bits, (uint32_t)self->spots.count};
        for (; bits; bits &= bits - 1) {
            sd_spot spot = {(int32_t)(i % pitch * 64) + __builtin_ctzll(bits),
                            (int32_t)(i / pitch)};
            SD_TRY(SD_PUSH(run, self->spots, sd_spot_pack(spot)));
        }
    }
    sd_block_free(floor.words);
    return sd_bitmap_transpose(run, &self->rows, &self->columns);
}

static sd_status link_subgoals(sd_run *run, const sd_grid *grid, sd_subgoals *self) {
    sd_tagged_graph graph = {(uint32_t)self->spots.count, .is_symmetric = true};
    const uint32_t *spots = self->spots.items;
    lookout look = {run, grid, self};
    for (uint32_t from = 0; from < graph.node_count; from++) {
        look.seen.count = 0;
        SD_TRY(look_around(&look, sd_spot_unpack(spots[from])));
        for (size_t i = 0; i < look.seen.count; i++) {
            sd_end to = look.seen.items[i];
            if (to.node < from) continue;
            SD_TRY(SD_PUSH(run, graph.arcs,
                           (sd_tagged_arc){from, to.node, to.distance, spots[to.node]}));
            SD_TRY(
                SD_PUSH(run, graph.arcs, (sd_tagged_arc){to.node, from, to.distance, spots[from]}));
        }
        if (graph.arcs.count > MOST_ARCS) return SD_OK;
    }
    SD_TRY(sd_hierarchy_build(run, &graph, SD_LABEL_BYTES, &self->hierarchy));
    SD_VEC_FREE(graph.arcs);
    return SD_OK;
}

static sd_status build(sd_run *run, const sd_grid *grid, sd_subgoals **built) {
    sd_subgoals *self;
    SD_TRY(SD_ALLOC(run, self, 1));
    SD_TRY(find_subgoals(run, grid, self));
    if (self->spots.count <= MOST_SUBGOALS) SD_TRY(link_subgoals(run, grid, self));
    if (self->hierarchy) *built = self;
    return SD_OK;
}

sd_status sd_subgoals_build(sd_run *run, const sd_grid *grid, const sd_subgoals **subgoals) {
    sd_run attempt;
    sd_run_fork(run, &attempt);
    sd_subgoals *built = NULL;
    sd_status status = build(&attempt, grid, &built);
    if (built && sd_arena_adopt(&run->arena, &attempt.arena)) *subgoals = built;
    return sd_run_join_slice(&attempt, status);
}

/* Appends the subgoals at which a route from or to a spot may enter the hierarchy. */
static sd_status add_ends(lookout *self, sd_spot spot) {
    self->from = spot;
    bool is_subgoal = sd_bitmap_has(&self->subgoals->rows, spot.x, spot.y);
    return is_subgoal ? note(self, spot) : look_around(self, spot);
}

static bool are_legs_free(const sd_grid *grid, sd_spot from, sd_spot to) {
    sd_legs legs = sd_legs_between(grid, from, to);
    uint32_t cell = sd_grid_cell(grid, from);
    for (int leg = 0; leg < 2; leg++) {
        for (int32_t step = 0; step < legs.lengths[leg]; step++) {
            if (!(grid->moves[cell] >> legs.directions[leg] & 1)) return false;
            cell = sd_grid_step(grid, cell, legs.directions[leg]);
        }
    }
    return true;
}

/* The nearest goal that `from` reaches by legs alone for less than `*distance`, or else `goal`. */
static uint32_t find_direct_goal(const sd_problem *problem, sd_spot from, double *distance,
                                 uint32_t goal) {
    const sd_grid *grid = sd_grid_of(problem->world);
    for (size_t i = 0; i < problem->goals.count; i++) {
        sd_spot spot = sd_grid_spot(grid, problem->goals.states.items[i]);
        double direct = weigh(grid, from, spot);
        if (direct >= *distance || !are_legs_free(grid, from, spot)) continue;
        *distance = direct;
        goal = sd_spot_pack(spot);
    }
    return goal;
}

static sd_status follow(const sd_problem *problem, const sd_tagged_path *path, sd_answer *answer) {
    const sd_grid *grid = sd_grid_of(problem->world);
    uint32_t *waypoints;
    size_t count = path->length + 2;
    SD_TRY(SD_ALLOC(problem->world->run, waypoints, count));
    waypoints[0] = grid->index->subgoals->spots.items[path->source];
    memcpy(waypoints + 1, path->tags, path->length * sizeof *waypoints);
    waypoints[count - 1] = sd_spot_pack(sd_grid_spot(grid, problem->goals.states.items[0]));
    if (problem->goals.count > 1)
        waypoints[count - 1] =
            find_direct_goal(problem, sd_spot_unpack(waypoints[count - 2]), &(double){INFINITY}, 0);
    return sd_grid_answer(problem, waypoints, count, answer);
}

sd_status sd_grid_search_subgoals(const sd_problem *problem, sd_answer *answer) {
    const sd_grid *grid = sd_grid_of(problem->world);
    lookout look = {problem->world->run, grid, grid->index->subgoals};
    sd_spot start = sd_grid_spot(grid, *problem->start);
    answer->method = "subgoal_hierarchy";
    SD_TRY(sd_count_node(look.run));
    SD_TRY(SD_RESERVE(look.run, look.seen, 56));
    SD_TRY(add_ends(&look, start));
    size_t sources = look.seen.count;
    for (size_t i = 0; i < problem->goals.count; i++)
        SD_TRY(add_ends(&look, sd_grid_spot(grid, problem->goals.states.items[i])));
    sd_tagged_path path;
    SD_TRY(
        sd_hierarchy_query(look.run, look.subgoals->hierarchy, (sd_ends){look.seen.items, sources},
                           (sd_ends){look.seen.items + sources, look.seen.count - sources}, &path));
    answer->expanded = path.visited;
    uint32_t goal = find_direct_goal(problem, start, &path.distance, 0);
    if (goal) return sd_grid_answer(problem, &goal, 1, answer);
    if (path.distance < INFINITY) return follow(problem, &path, answer);
    answer->verdict = SD_INFEASIBLE;
    return SD_OK;
}
