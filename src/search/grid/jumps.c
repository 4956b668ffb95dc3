/* Among equal routes only those that go diagonally first are searched. Such a route leaves a
 * straight line only where a wall beside it ends: a jump point. A* runs over those points alone. */
#include "search/grid/bitmap.h"
#include "search/grid/grid_search.h"
#include "search/grid/landmarks.h"
#include "search/metric.h"
#include "search/wave.h"

/* For each straight direction, its walls and jump points, on lines that run that way. */
typedef struct sd_jump_maps {
    sd_bitmap stops[4];
} sd_jump_maps;

typedef struct point {
    double g;
    uint32_t parent; /* a packed spot; 0 at the start */
    uint8_t heading; /* on arrival; SD_DIRECTIONS at the start */
    bool is_closed;
} point;

/* The points of a square of cells, so that those near on the map are near in memory. */
enum { PATCH_SIDE = 16 };
typedef struct patch {
    uint32_t points[PATCH_SIDE][PATCH_SIDE]; /* an index plus 1, or 0 */
} patch;

typedef struct search {
    sd_run *run;
    const sd_grid *grid;
    const sd_jump_maps *maps;
    sd_spot goal;
    const sd_landmarks *landmarks; /* NULL unless they are of use */
    const int32_t *goal_lanes;
    uint32_t *directory; /* by square: its patch's index plus 1, or 0 */
    uint32_t squares_across;
    SD_VEC(patch) patches;
    SD_VEC(point) points;
    uint32_t expanding; /* a packed spot */
    double best;
    sd_wave wave;
} search;

static sd_status mark_stops(sd_run *run, const sd_bitmap *floor, sd_bitmap *rising,
                            sd_bitmap *falling) {
    SD_TRY(sd_bitmap_like(run, floor, rising));
    SD_TRY(sd_bitmap_like(run, floor, falling));
    const uint64_t *words = floor->words;
    size_t pitch = floor->pitch;
    for (size_t i = pitch; i < pitch * (floor->lines - 1); i++) {
        size_t left = i - pitch, right = i + pitch;
        if (i % 1024 == 0) SD_TRY(sd_tick(run, 1024));
        rising->words[i] = ~words[i] | (words[left] & ~sd_bits_before(words, left)) |
                           (words[right] & ~sd_bits_before(words, right));
        falling->words[i] = ~words[i] | (words[left] & ~sd_bits_after(words, left)) |
                            (words[right] & ~sd_bits_after(words, right));
    }
    return SD_OK;
}

sd_status sd_jump_maps_build(sd_run *run, const sd_grid *grid, const sd_jump_maps **maps) {
    sd_jump_maps *self;
    sd_bitmap rows, columns;
    SD_TRY(SD_ALLOC(run, self, 1));
    SD_TRY(sd_bitmap_of_floor(run, grid, &rows));
    SD_TRY(sd_bitmap_transpose(run, &rows, &columns));
    SD_TRY(mark_stops(run, &rows, &self->stops[SD_EAST], &self->stops[SD_WEST]));
    SD_TRY(mark_stops(run, &columns, &self->stops[SD_SOUTH], &self->stops[SD_NORTH]));
    sd_block_free(rows.words);
    sd_block_free(columns.words);
    *maps = self;
    return SD_OK;
}

static uint32_t *square_of(const search *s, sd_spot spot) {
    return &s->directory[(uint32_t)spot.y / PATCH_SIDE * s->squares_across +
                         (uint32_t)spot.x / PATCH_SIDE];
}

/* The spot's square must have a patch. */
static uint32_t *slot_of(const search *s, sd_spot spot) {
    patch *near = &s->patches.items[*square_of(s, spot) - 1];
    return &near->points[(uint32_t)spot.y % PATCH_SIDE][(uint32_t)spot.x % PATCH_SIDE];
}

static point *point_at(const search *s, uint32_t packed) {
    return &s->points.items[*slot_of(s, sd_spot_unpack(packed)) - 1];
}

static sd_status reach(search *s, sd_spot spot, double g, sd_direction heading) {
    point arrival = {g, s->expanding, (uint8_t)heading};
    if (SD_UNLIKELY(!*square_of(s, spot))) {
        SD_TRY(SD_PUSH(s->run, s->patches, (patch){0}));
        *square_of(s, spot) = (uint32_t)s->patches.count;
    }
    uint32_t *slot = slot_of(s, spot);
    if (!*slot) {
        SD_TRY(SD_PUSH(s->run, s->points, arrival));
        *slot = (uint32_t)s->points.count;
    } else if (sd_is_cheaper(g, s->points.items[*slot - 1].g)) {
        s->points.items[*slot - 1] = arrival;
    } else {
        return SD_OK;
    }
    double h = sd_metric(SD_HEURISTIC_OCTILE, spot.x - s->goal.x, spot.y - s->goal.y);
    if (h == 0) s->best = g;
    if (s->landmarks) {
        double bound = sd_landmarks_bound(s->landmarks, sd_grid_cell(s->grid, spot), s->goal_lanes);
        h = SD_MAX(h, bound / s->grid->least_cost);
    }
    return sd_wave_push(s->run, &s->wave, g + h, sd_spot_pack(spot));
}

SD_INLINE sd_status jump_straight(search *s, sd_spot at, double g, int dx, int dy) {
    sd_direction heading = sd_direction_of(dx, dy);
    const sd_bitmap *stops = &s->maps->stops[heading];
    int32_t distance = dx ? sd_bitmap_scan(stops, at.x, at.y, dx, INT32_MAX)
                          : sd_bitmap_scan(stops, at.y, at.x, dy, INT32_MAX);
    if (SD_UNLIKELY(dx ? at.y == s->goal.y : at.x == s->goal.x)) {
        int32_t to_goal = (s->goal.x - at.x) * dx + (s->goal.y - at.y) * dy;
        if (to_goal >= 0 && to_goal < distance) distance = to_goal;
    }
    sd_spot stop = {at.x + distance * dx, at.y + distance * dy};
    if (!s->grid->moves[sd_grid_cell(s->grid, stop)]) return SD_OK;
    return reach(s, stop, g + distance, heading);
}

SD_INLINE sd_status jump_diagonally(search *s, sd_spot at, double g, int dx, int dy) {
    sd_direction heading = sd_direction_of(dx, dy);
    uint32_t cell = sd_grid_cell(s->grid, at);
    for (int32_t steps = 1; s->grid->moves[cell] >> heading & 1; steps++) {
        cell = sd_grid_step(s->grid, cell, heading);
        at = (sd_spot){at.x + dx, at.y + dy};
        SD_TRY(sd_tick(s->run, 1));
        SD_TRY(jump_straight(s, at, g + steps * M_SQRT2, dx, 0));
        SD_TRY(jump_straight(s, at, g + steps * M_SQRT2, 0, dy));
    }
    return SD_OK;
}

/* Straight on, and round each wall that has just ended. */
static unsigned ways_on(const sd_grid *grid, uint32_t cell, unsigned heading) {
    if (heading == SD_DIRECTIONS) return grid->moves[cell];
    int dx = sd_direction_x[heading], dy = sd_direction_y[heading];
    unsigned ways = 1u << heading, behind = grid->moves[cell - (uint32_t)grid->offsets[heading]];
    for (int sign = -1; sign <= 1; sign += 2) {
        sd_direction side = sd_direction_of(sign * dy, sign * dx);
        unsigned turns = 1u << side | 1u << sd_direction_of(dx + sign * dy, dy + sign * dx);
        ways |= behind >> side & 1 ? 0 : turns;
    }
    return ways & grid->moves[cell];
}

static sd_status expand(search *s, sd_spot at, point from) {
    double g = from.g;
    unsigned ways = ways_on(s->grid, sd_grid_cell(s->grid, at), from.heading);
    for (; ways; ways &= ways - 1) {
        switch (__builtin_ctz(ways)) {
        case SD_NORTH: SD_TRY(jump_straight(s, at, g, 0, -1)); break;
        case SD_SOUTH: SD_TRY(jump_straight(s, at, g, 0, 1)); break;
        case SD_EAST: SD_TRY(jump_straight(s, at, g, 1, 0)); break;
        case SD_WEST: SD_TRY(jump_straight(s, at, g, -1, 0)); break;
        case SD_NORTH_EAST: SD_TRY(jump_diagonally(s, at, g, 1, -1)); break;
        case SD_NORTH_WEST: SD_TRY(jump_diagonally(s, at, g, -1, -1)); break;
        case SD_SOUTH_EAST: SD_TRY(jump_diagonally(s, at, g, 1, 1)); break;
        default: SD_TRY(jump_diagonally(s, at, g, -1, 1)); break;
        }
    }
    return SD_OK;
}

static sd_status sweep(search *s, sd_spot start, sd_answer *answer) {
    SD_TRY(reach(s, start, 0, SD_DIRECTIONS));
    while (!sd_wave_is_empty(&s->wave)) {
        SD_TRY(sd_wave_pop(s->run, &s->wave, &s->expanding));
        if (!sd_is_cheaper(s->wave.key, s->best)) break;
        point *from = point_at(s, s->expanding);
        if (from->is_closed) continue;
        from->is_closed = true;
        SD_TRY(sd_count_node(s->run));
        answer->expanded++;
        SD_TRY(expand(s, sd_spot_unpack(s->expanding), *from));
    }
    return SD_OK;
}

static sd_status follow(const search *s, const sd_problem *problem, sd_answer *answer) {
    size_t count = 0;
    uint32_t *waypoints, goal = sd_spot_pack(s->goal);
    for (uint32_t at = goal; point_at(s, at)->parent; at = point_at(s, at)->parent) count++;
    SD_TRY(SD_ALLOC(s->run, waypoints, count));
    size_t next = count;
    for (uint32_t at = goal; next > 0; at = point_at(s, at)->parent) waypoints[--next] = at;
    return sd_legs_answer(problem, waypoints, count, answer);
}

/* False if they show that the start and the goal lie in different regions. */
static bool take_landmarks(search *s, uint32_t start) {
    const sd_landmarks *landmarks = s->grid->index ? s->grid->index->landmarks : NULL;
    if (!landmarks) return true;
    uint32_t goal = sd_grid_cell(s->grid, s->goal);
    if (s->grid->least_cost > 0) s->landmarks = landmarks;
    s->goal_lanes = sd_landmarks_lanes(landmarks, goal);
    return landmarks->is_covered[start] == landmarks->is_covered[goal];
}

sd_status sd_grid_search_jumps(const sd_problem *problem, sd_answer *answer) {
    const sd_grid *grid = sd_grid_of(problem->world);
    search s = {problem->world->run,
                grid,
                grid->index ? grid->index->jump_maps : NULL,
                sd_grid_spot(grid, problem->goals.states.items[0]),
                .best = INFINITY,
                .squares_across = grid->stride / PATCH_SIDE + 1};
    answer->method = "jump_point_search";
    if (!take_landmarks(&s, (uint32_t)*problem->start)) {
        answer->verdict = SD_INFEASIBLE;
        return SD_OK;
    }
    if (!s.maps) SD_TRY(sd_jump_maps_build(s.run, grid, &s.maps));
    SD_TRY(
        SD_RESIZE(s.run, s.directory, (size_t)s.squares_across * (grid->height / PATCH_SIDE + 1)));
    sd_queue_set_step(&s.wave.rest, 4);
    sd_status status = sweep(&s, sd_grid_spot(grid, *problem->start), answer);
    if (status == SD_STOPPED) sd_run_wrap_up(s.run);
    if (s.best < INFINITY) SD_TRY(follow(&s, problem, answer));
    sd_answer_settle(answer, status);
    sd_wave_release(&s.wave);
    sd_block_free(s.directory);
    SD_VEC_FREE(s.patches);
    SD_VEC_FREE(s.points);
    return status;
}
