/* Among equal routes only those that go diagonally first are searched. Such a route leaves a
 * straight line only where a wall beside it ends: a jump point. A* runs over those points alone. */
#include "search/grid/bitmap.h"
#include "search/grid/grid_search.h"
#include "search/metric.h"
#include "search/wave.h"

/* For each straight direction, its walls and jump points, on lines that run that way. */
typedef struct sd_jump_maps {
    sd_bitmap stops[4];
} sd_jump_maps;

typedef struct point {
    double g;
    uint32_t parent;
    uint8_t heading; /* on arrival; SD_DIRECTIONS at the start */
    bool is_closed;
} point;

typedef struct search {
    sd_run *run;
    const sd_grid *grid;
    const sd_jump_maps *maps;
    sd_spot goal;
    sd_state_table spots;
    SD_VEC(point) points;
    uint32_t expanding, found;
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

static sd_status reach(search *s, sd_spot spot, double g, sd_direction heading) {
    point arrival = {g, s->expanding, (uint8_t)heading};
    uint32_t id;
    SD_TRY(sd_state_table_add(s->run, &s->spots, &(uint64_t){sd_spot_pack(spot)}, &id));
    if (id == s->points.count) SD_TRY(SD_PUSH(s->run, s->points, arrival));
    else if (sd_is_cheaper(g, s->points.items[id].g)) s->points.items[id] = arrival;
    else return SD_OK;
    double h = sd_metric(SD_HEURISTIC_OCTILE, spot.x - s->goal.x, spot.y - s->goal.y);
    if (h == 0) s->found = id;
    return sd_wave_push(s->run, &s->wave, g + h, id);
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

static sd_status expand(search *s, uint32_t id) {
    sd_spot at = sd_spot_unpack((uint32_t)*sd_state_table_get(&s->spots, id));
    double g = s->points.items[id].g;
    unsigned ways = ways_on(s->grid, sd_grid_cell(s->grid, at), s->points.items[id].heading);
    s->expanding = id;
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
        uint32_t id;
        SD_TRY(sd_wave_pop(s->run, &s->wave, &id));
        if (s->found && !sd_is_cheaper(s->wave.key, s->points.items[s->found].g)) break;
        if (s->points.items[id].is_closed) continue;
        s->points.items[id].is_closed = true;
        SD_TRY(sd_count_node(s->run));
        answer->expanded++;
        SD_TRY(expand(s, id));
    }
    return SD_OK;
}

static sd_status follow(const search *s, const sd_problem *problem, sd_answer *answer) {
    size_t count = 0;
    uint32_t *waypoints;
    for (uint32_t id = s->found; id != 0; id = s->points.items[id].parent) count++;
    SD_TRY(SD_ALLOC(s->run, waypoints, count));
    size_t next = count;
    for (uint32_t id = s->found; id != 0; id = s->points.items[id].parent)
        waypoints[--next] = (uint32_t)*sd_state_table_get(&s->spots, id);
    return sd_grid_answer(problem, waypoints, count, answer);
}

sd_status sd_grid_search_jumps(const sd_problem *problem, sd_answer *answer) {
    const sd_grid *grid = sd_grid_of(problem->world);
    search s = {problem->world->run, grid, grid->index ? grid->index->jump_maps : NULL,
                sd_grid_spot(grid, problem->goals.states.items[0]), .spots.words = 1};
    answer->method = "jump_point_search";
    if (!s.maps) SD_TRY(sd_jump_maps_build(s.run, grid, &s.maps));
    sd_queue_set_step(&s.wave.rest, 4);
    sd_status status = sweep(&s, sd_grid_spot(grid, *problem->start), answer);
    if (status == SD_STOPPED) sd_run_wrap_up(s.run);
    if (s.found) SD_TRY(follow(&s, problem, answer));
    sd_answer_settle(answer, status);
    sd_wave_release(&s.wave);
    sd_state_table_release(&s.spots);
    SD_VEC_FREE(s.points);
    return status;
}
