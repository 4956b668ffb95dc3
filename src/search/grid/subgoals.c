/* A subgoal is a free cell diagonally off a convex corner of a wall. Some shortest route between
 * any two cells bends only at subgoals, and between two bends crosses an area free of walls. So
 * each cell sees few subgoals, and a query joins those of its two ends.
 *
 * A route only brushes past a corner, never heads into one. While it slants like a backslash, then,
 * it needs only the subgoals whose corner lies to their NE or SW; like a slash, only the others. */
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

enum { BACKSLASH, SLASH, SLANTS, BOTH_SLANTS = 1 << BACKSLASH | 1 << SLASH };

/* What ends a look in one slant: the walls, and its subgoals. */
typedef struct stops {
    sd_bitmap rows, columns;
} stops;

typedef struct sd_subgoals {
    stops stops[SLANTS];
    tally *tallies;
    SD_VEC(uint32_t) spots; /* packed, by subgoal; the hierarchy's tags are these too */
    const sd_hierarchy *hierarchy;
} sd_subgoals;

typedef struct lookout {
    sd_run *run;
    const sd_grid *grid;
    const sd_subgoals *subgoals;
    sd_spot from;
    const sd_spot *other_end; /* of the route, if it has just one */
    SD_VEC(sd_end) seen;
} lookout;

SD_INLINE double weigh(const sd_grid *grid, sd_spot from, sd_spot to) {
    int32_t wide = abs(to.x - from.x), high = abs(to.y - from.y);
    double saving = grid->has_diagonals ? 2 * STRAIGHT - DIAGONAL : 0;
    return (wide + high) * STRAIGHT - SD_MIN(wide, high) * saving;
}

static const tally *tally_of(const sd_subgoals *subgoals, sd_spot spot) {
    return &subgoals
                ->tallies[(uint32_t)spot.y * subgoals->stops->rows.pitch + (uint32_t)spot.x / 64];
}

/* Of the stops from `first` on, keeps the subgoals, with their numbers and distances. */
static void keep_subgoals(lookout *self, size_t first) {
    const sd_subgoals *subgoals = self->subgoals;
    sd_end *kept = self->seen.items + first;
    for (const sd_end *stop = kept; stop < self->seen.items + self->seen.count; stop++) {
        sd_spot spot = sd_spot_unpack(stop->node);
        kept->node = stop->node;
        kept += tally_of(subgoals, spot)->bits >> spot.x % 64 & 1;
    }
    self->seen.count = (size_t)(kept - self->seen.items);
    for (sd_end *end = self->seen.items + first; end < kept; end++) {
        sd_spot spot = sd_spot_unpack(end->node);
        const tally *near = tally_of(subgoals, spot);
        uint32_t after = (uint32_t)__builtin_popcountll(near->bits << (63 - spot.x % 64));
        double distance = weigh(self->grid, self->from, spot);
        *end = (sd_end){distance, near->before + after - 1,
                        self->other_end ? distance + weigh(self->grid, spot, *self->other_end)
                                        : distance};
    }
}

/* Notes a stop by its packed spot, if it `counts`. Which it does is too hard to foresee for a
 * branch. */
SD_INLINE sd_status note(lookout *self, sd_spot stop, bool counts) {
    SD_TRY(SD_RESERVE(self->run, self->seen, self->seen.count + 1));
    self->seen.items[self->seen.count].node = sd_spot_pack(stop);
    self->seen.count += counts;
    return SD_OK;
}

SD_INLINE int32_t scan(const stops *view, sd_spot at, int dx, int dy, int32_t limit) {
    return dx ? sd_bitmap_scan(&view->rows, at.x, at.y, dx, limit)
              : sd_bitmap_scan(&view->columns, at.y, at.x, dy, limit);
}

/* Looks straight from `at`, no further than `*clear` cells. A stop there narrows the view. */
SD_INLINE sd_status look_straight(lookout *self, const stops *view, sd_spot at, int dx, int dy,
                                  int32_t *clear) {
    if (*clear == 0) return SD_OK;
    int32_t distance = scan(view, at, dx, dy, *clear);
    bool narrows = distance <= *clear;
    *clear = SD_MIN(*clear, distance - 1);
    return note(self, (sd_spot){at.x + distance * dx, at.y + distance * dy}, narrows);
}

/* Notes the first stop of either slant in a straight line. */
SD_INLINE sd_status look_ahead(lookout *self, int dx, int dy) {
    sd_spot at = self->from;
    int32_t one = scan(&self->subgoals->stops[BACKSLASH], at, dx, dy, INT32_MAX);
    int32_t other = scan(&self->subgoals->stops[SLASH], at, dx, dy, one),
            distance = SD_MIN(one, other);
    return note(self, (sd_spot){at.x + distance * dx, at.y + distance * dy}, true);
}

/* Walks the first leg into a quarter of the plane, looking along the second from each of its cells.
 */
SD_INLINE sd_status look_into(lookout *self, int dx, int dy, unsigned slants) {
    const sd_grid *grid = self->grid;
    int slant = dx == dy ? BACKSLASH : SLASH, step = grid->has_diagonals ? dx : 0;
    if (!(slants >> slant & 1)) return SD_OK;
    const stops *view = &self->subgoals->stops[slant];
    sd_spot at = self->from;
    int32_t across = scan(view, at, dx, 0, INT32_MAX) - 1,
            along = scan(view, at, 0, dy, INT32_MAX) - 1;
    for (int32_t left = step ? INT32_MAX : along; left > 0; left--) {
        if (step && !(across && along) &&
            !(grid->moves[sd_grid_cell(grid, at)] >> sd_direction_of(dx, dy) & 1))
            break;
        at = (sd_spot){at.x + step, at.y + dy};
        if (sd_bitmap_has(&view->rows, at.x, at.y)) {
            SD_TRY(note(self, at, true));
            break;
        }
        SD_TRY(look_straight(self, view, at, dx, 0, &across));
        if (step) SD_TRY(look_straight(self, view, at, 0, dy, &along));
    }
    return sd_tick(self->run, 1 + abs(at.y - self->from.y));
}

/* Appends the subgoals that a spot sees: itself, straight ahead, and in the slants that have a bit
 * in `slants`. */
static sd_status look_around(lookout *self, sd_spot from, unsigned slants) {
    size_t first = self->seen.count;
    self->from = from;
    SD_TRY(note(self, from, true));
    SD_TRY(look_ahead(self, 1, 0));
    SD_TRY(look_ahead(self, -1, 0));
    SD_TRY(look_ahead(self, 0, 1));
    SD_TRY(look_ahead(self, 0, -1));
    SD_TRY(look_into(self, 1, 1, slants));
    SD_TRY(look_into(self, -1, 1, slants));
    SD_TRY(look_into(self, 1, -1, slants));
    SD_TRY(look_into(self, -1, -1, slants));
    keep_subgoals(self, first);
    return SD_OK;
}

/* The cells of word `i` that have a convex corner to the east in the line of word `east`, or to the
 * west in the line of word `west`. */
static uint64_t corners(const uint64_t *floor, size_t i, size_t east, size_t west) {
    if (!floor[i]) return 0;
    return floor[i] & ((floor[east] & sd_bits_after(floor, i) & ~sd_bits_after(floor, east)) |
                       (floor[west] & sd_bits_before(floor, i) & ~sd_bits_before(floor, west)));
}

/* Gives up, with more than MOST_SUBGOALS, on a grid that has too many. */
static sd_status find_subgoals(sd_run *run, const sd_grid *grid, sd_subgoals *self) {
    sd_bitmap floor;
    SD_TRY(sd_bitmap_of_floor(run, grid, &floor));
    for (int slant = 0; slant < SLANTS; slant++)
        SD_TRY(sd_bitmap_like(run, &floor, &self->stops[slant].rows));
    size_t pitch = floor.pitch, words = pitch * floor.lines;
    SD_TRY(SD_ALLOC(run, self->tallies, words));
    for (size_t i = 0; i < words && self->spots.count <= MOST_SUBGOALS; i++) {
        uint64_t backslash = corners(floor.words, i, i - pitch, i + pitch);
        uint64_t slash = corners(floor.words, i, i + pitch, i - pitch), bits = backslash | slash;
        SD_TRY(sd_tick(run, 1));
        self->stops[BACKSLASH].rows.words[i] = ~floor.words[i] | backslash;
        self->stops[SLASH].rows.words[i] = ~floor.words[i] | slash;
        self->tallies[i] = (tally){bits, (uint32_t)self->spots.count};
        for (; bits; bits &= bits - 1) {
            sd_spot spot = {(int32_t)(i % pitch * 64) + __builtin_ctzll(bits),
                            (int32_t)(i / pitch)};
            SD_TRY(SD_PUSH(run, self->spots, sd_spot_pack(spot)));
        }
    }
    sd_block_free(floor.words);
    for (stops *view = self->stops; view < self->stops + SLANTS; view++)
        SD_TRY(sd_bitmap_transpose(run, &view->rows, &view->columns));
    return SD_OK;
}

static sd_status link_subgoals(sd_run *run, const sd_grid *grid, sd_subgoals *self) {
    sd_tagged_graph graph = {(uint32_t)self->spots.count, .is_symmetric = true};
    const uint32_t *spots = self->spots.items;
    lookout look = {run, grid, self};
    for (uint32_t from = 0; from < graph.node_count; from++) {
        look.seen.count = 0;
        sd_spot spot = sd_spot_unpack(spots[from]);
        unsigned slants = 0;
        for (unsigned slant = 0; slant < SLANTS; slant++)
            slants |= (unsigned)sd_bitmap_has(&self->stops[slant].rows, spot.x, spot.y) << slant;
        SD_TRY(look_around(&look, spot, slants));
        for (size_t i = 0; i < look.seen.count; i++) {
            sd_end to = look.seen.items[i];
            if (to.node <= from) continue;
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

/* The nearest goal that `from` reaches by legs alone for less than `*distance`, packed; or 0. */
static uint32_t find_direct_goal(const sd_problem *problem, sd_spot from, double *distance) {
    uint32_t goal = 0;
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
            find_direct_goal(problem, sd_spot_unpack(waypoints[count - 2]), &(double){INFINITY});
    return sd_grid_answer(problem, waypoints, count, answer);
}

static sd_status ask_hierarchy(const sd_problem *problem, sd_spot start, sd_tagged_path *path) {
    const sd_grid *grid = sd_grid_of(problem->world);
    const sd_state_set *goals = &problem->goals;
    sd_spot goal = sd_grid_spot(grid, goals->states.items[0]);
    lookout look = {problem->world->run, grid, grid->index->subgoals,
                    .other_end = goals->count == 1 ? &goal : NULL};
    SD_TRY(SD_RESERVE(look.run, look.seen, 256));
    SD_TRY(look_around(&look, start, BOTH_SLANTS));
    size_t sources = look.seen.count;
    look.other_end = &start;
    for (size_t i = 0; i < goals->count; i++)
        SD_TRY(look_around(&look, sd_grid_spot(grid, goals->states.items[i]), BOTH_SLANTS));
    return sd_hierarchy_query(
        look.run, look.subgoals->hierarchy, (sd_ends){look.seen.items, sources},
        (sd_ends){look.seen.items + sources, look.seen.count - sources}, path);
}

sd_status sd_grid_search_subgoals(const sd_problem *problem, sd_answer *answer) {
    sd_spot start = sd_grid_spot(sd_grid_of(problem->world), *problem->start);
    sd_tagged_path path = {.distance = INFINITY};
    answer->method = "subgoal_hierarchy";
    SD_TRY(sd_count_node(problem->world->run));
    double direct = INFINITY;
    uint32_t goal = find_direct_goal(problem, start, &direct);
    if (!goal || problem->goals.count > 1) SD_TRY(ask_hierarchy(problem, start, &path));
    answer->expanded = path.visited;
    if (goal && direct <= path.distance) return sd_grid_answer(problem, &goal, 1, answer);
    if (path.distance < INFINITY) return follow(problem, &path, answer);
    answer->verdict = SD_INFEASIBLE;
    return SD_OK;
}
