/* A cell costs 9 bytes, of memory that is touched only where the search goes. */
#include "search/grid/grid_search.h"
#include "search/grid/landmarks.h"
#include "search/metric.h"
#include "search/wave.h"

/* A cell's flags, above the direction by which it was reached. */
enum { DIRECTION = 7, REACHED = 8, CLOSED = 16, GOAL = 32 };

/* With more goals than this, the heuristic aims at the box around them all. */
enum { MOST_AIMS = 8 };

typedef struct box {
    sd_spot low, high;
} box;

typedef struct search {
    sd_run *run;
    const sd_grid *grid;
    double *costs;
    uint8_t *flags;
    box aims[MOST_AIMS];
    size_t aim_count;
    const sd_landmarks *landmarks; /* NULL unless they cover the start */
    int32_t lanes[SD_MOST_LANES];  /* the least of the goals', lane by lane */
    double best;
    uint32_t found;
    sd_wave wave;
} search;

SD_INLINE double distance_to(const box *aim, sd_spot spot, bool has_diagonals) {
    int32_t dx = SD_MAX(SD_MAX(aim->low.x - spot.x, spot.x - aim->high.x), 0);
    int32_t dy = SD_MAX(SD_MAX(aim->low.y - spot.y, spot.y - aim->high.y), 0);
    return sd_metric(has_diagonals ? SD_HEURISTIC_OCTILE : SD_HEURISTIC_MANHATTAN, dx, dy);
}

SD_INLINE double estimate(const search *s, sd_spot spot, uint32_t cell, bool has_diagonals) {
    double distance = distance_to(&s->aims[0], spot, has_diagonals);
    for (size_t i = 1; i < s->aim_count; i++) {
        double other = distance_to(&s->aims[i], spot, has_diagonals);
        distance = SD_MIN(distance, other);
    }
    double h = distance * s->grid->least_cost;
    double bound = s->landmarks ? sd_landmarks_bound(s->landmarks, cell, s->lanes) : 0;
    return SD_MAX(h, bound);
}

SD_INLINE sd_status expand(search *s, sd_spot at, uint32_t cell, bool has_diagonals) {
    const sd_grid *grid = s->grid;
    uint8_t *flags = s->flags;
    double *costs = s->costs, here = costs[cell];
    unsigned moves = 0;
    for (unsigned direction = 0; direction < (has_diagonals ? 8 : 4); direction++) {
        uint32_t next = sd_grid_step(grid, cell, direction);
        double g = here + sd_grid_cost(grid, next, direction);
        bool is_better = !(flags[next] & REACHED) | sd_is_cheaper(g, costs[next]);
        moves |= (unsigned)is_better << direction;
    }
    for (moves &= grid->moves[cell]; moves; moves &= moves - 1) {
        unsigned direction = (unsigned)__builtin_ctz(moves);
        uint32_t next = sd_grid_step(grid, cell, direction);
        sd_spot spot = {at.x + sd_direction_x[direction], at.y + sd_direction_y[direction]};
        double g = costs[next] = here + sd_grid_cost(grid, next, direction);
        flags[next] = (uint8_t)((flags[next] & GOAL) | REACHED | direction);
        if (SD_UNLIKELY(flags[next] & GOAL) && g < s->best) s->best = g, s->found = next;
        SD_TRY(sd_wave_push(s->run, &s->wave, g + estimate(s, spot, next, has_diagonals),
                            sd_spot_pack(spot)));
    }
    return SD_OK;
}

SD_INLINE sd_status sweep(search *s, sd_answer *answer, bool has_diagonals) {
    while (!sd_wave_is_empty(&s->wave)) {
        uint32_t packed;
        SD_TRY(sd_wave_pop(s->run, &s->wave, &packed));
        if (!sd_is_cheaper(s->wave.key, s->best)) break;
        sd_spot at = sd_spot_unpack(packed);
        uint32_t cell = sd_grid_cell(s->grid, at);
        if (s->flags[cell] & CLOSED) continue;
        s->flags[cell] |= CLOSED;
        SD_TRY(sd_count_node(s->run));
        answer->expanded++;
        SD_TRY(expand(s, at, cell, has_diagonals));
    }
    return SD_OK;
}

static void aim_at(search *s, uint32_t goal, bool has_own_box) {
    sd_spot spot = sd_grid_spot(s->grid, goal);
    bool is_first = s->aim_count == 0;
    if (is_first || has_own_box) s->aims[s->aim_count++] = (box){spot, spot};
    box *aim = &s->aims[s->aim_count - 1];
    aim->low = (sd_spot){SD_MIN(aim->low.x, spot.x), SD_MIN(aim->low.y, spot.y)};
    aim->high = (sd_spot){SD_MAX(aim->high.x, spot.x), SD_MAX(aim->high.y, spot.y)};
    s->flags[goal] |= GOAL;
    for (size_t lane = 0; s->landmarks && lane < s->landmarks->lane_count; lane++) {
        int32_t value = sd_landmarks_lanes(s->landmarks, goal)[lane];
        s->lanes[lane] = is_first ? value : SD_MIN(s->lanes[lane], value);
    }
}

/* An avoided cell is taken as reached for nothing, so that no way to it is better. */
static sd_status set_up(search *s, const sd_problem *problem) {
    const sd_grid *grid = s->grid;
    const sd_landmarks *landmarks = grid->index ? grid->index->landmarks : NULL;
    uint32_t start = (uint32_t)*problem->start;
    if (landmarks && landmarks->is_covered[start]) s->landmarks = landmarks;
    SD_TRY(SD_RESIZE(s->run, s->costs, sd_grid_size(grid)));
    SD_TRY(SD_RESIZE(s->run, s->flags, sd_grid_size(grid)));
    for (size_t i = 0; i < problem->avoid.count; i++)
        s->flags[problem->avoid.states.items[i]] = REACHED;
    for (size_t i = 0; i < problem->goals.count; i++) {
        uint32_t goal = (uint32_t)problem->goals.states.items[i];
        SD_TRY(sd_tick(s->run, 1));
        if (!s->flags[goal] && (!landmarks || landmarks->is_covered[goal] == !!s->landmarks))
            aim_at(s, goal, problem->goals.count <= MOST_AIMS);
    }
    s->flags[start] = REACHED;
    sd_queue_set_step(&s->wave.rest,
                      SD_MIN(grid->greatest_cost / 2, SD_MAX(grid->least_cost, 1e-3) * 16));
    if (s->aim_count == 0) return SD_OK;
    sd_spot spot = sd_grid_spot(grid, start);
    return sd_wave_push(s->run, &s->wave, estimate(s, spot, start, grid->has_diagonals),
                        sd_spot_pack(spot));
}

static uint32_t parent_of(const search *s, uint32_t cell) {
    return cell - (uint32_t)s->grid->offsets[s->flags[cell] & DIRECTION];
}

static sd_status follow(const search *s, const sd_problem *problem, sd_answer *answer) {
    sd_route *route = &answer->route;
    size_t length = 0;
    for (uint32_t cell = s->found; cell != *problem->start; cell = parent_of(s, cell)) length++;
    SD_TRY(sd_route_begin(problem, length, route));
    for (uint32_t cell = s->found; length > 0; cell = parent_of(s, cell)) {
        route->states[length] = cell;
        route->actions[--length] = s->flags[cell] & DIRECTION;
    }
    for (size_t i = 0; i < route->length; i++)
        route->cost += sd_grid_cost(s->grid, (uint32_t)route->states[i + 1], route->actions[i]);
    answer->verdict = SD_OPTIMAL;
    return SD_OK;
}

sd_status sd_grid_search_astar(const sd_problem *problem, sd_answer *answer) {
    search s = {problem->world->run, sd_grid_of(problem->world), .best = INFINITY};
    answer->method = s.grid->index && s.grid->index->landmarks ? "landmark_astar" : "astar";
    SD_TRY(set_up(&s, problem));
    sd_status status = s.grid->has_diagonals ? sweep(&s, answer, true) : sweep(&s, answer, false);
    if (status == SD_STOPPED) sd_run_wrap_up(s.run);
    sd_block_free(s.costs);
    sd_wave_release(&s.wave);
    if (s.found) SD_TRY(follow(&s, problem, answer));
    sd_answer_settle(answer, status);
    sd_block_free(s.flags);
    return status;
}
