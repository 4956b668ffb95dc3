/* The subgoals that see each other make a graph. A query joins, through its hierarchy, those that
 * the start sees to those that the goals see; unless legs alone lead from one to the other. */
#include "search/grid/views.h"

#include <math.h>

enum { MOST_SUBGOALS = 400 * 1000, MOST_ARCS = 4 * 1000 * 1000, MOST_LISTED = 12 << 20 };

typedef struct sd_subgoals {
    sd_corners corners;
    sd_views views;
    const sd_hierarchy *hierarchy; /* its tags are packed spots */
} sd_subgoals;

static sd_status link_subgoals(sd_run *run, const sd_grid *grid, sd_subgoals *self) {
    sd_tagged_graph graph = {(uint32_t)self->corners.spots.count, .is_symmetric = true};
    const uint32_t *spots = self->corners.spots.items;
    sd_lookout look = {run, grid, &self->corners};
    for (uint32_t from = 0; from < graph.node_count; from++) {
        look.seen.count = 0;
        sd_spot spot = sd_spot_unpack(spots[from]);
        SD_TRY(sd_look_around(&look, spot, sd_corners_slants(&self->corners, spot)));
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
    SD_TRY(sd_corners_find(run, grid, MOST_SUBGOALS, &self->corners));
    if (self->corners.spots.count <= MOST_SUBGOALS) SD_TRY(link_subgoals(run, grid, self));
    if (!self->hierarchy) return SD_OK;
    *built = self;
    return sd_views_build(run, grid, &self->corners, MOST_LISTED, &self->views);
}

sd_status sd_subgoals_build(sd_run *run, const sd_grid *grid, const sd_subgoals **subgoals) {
    sd_run attempt;
    sd_run_fork(run, &attempt);
    sd_subgoals *built = NULL;
    sd_status status = build(&attempt, grid, &built);
    if (built && sd_arena_adopt(&run->arena, &attempt.arena)) *subgoals = built;
    return sd_run_join_slice(&attempt, status);
}

/* The nearest goal that `from` reaches by legs alone for less than `*distance`, packed; or 0. */
static uint32_t find_direct_goal(const sd_problem *problem, sd_spot from, double *distance) {
    uint32_t goal = 0;
    const sd_grid *grid = sd_grid_of(problem->world);
    for (size_t i = 0; i < problem->goals.count; i++) {
        sd_spot spot = sd_grid_spot(grid, problem->goals.states.items[i]);
        double direct = sd_legs_weight(grid, from, spot);
        if (direct >= *distance || !sd_legs_are_free(grid, from, spot)) continue;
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
    waypoints[0] = grid->index->subgoals->corners.spots.items[path->source];
    memcpy(waypoints + 1, path->tags, path->length * sizeof *waypoints);
    waypoints[count - 1] = sd_spot_pack(sd_grid_spot(grid, problem->goals.states.items[0]));
    if (problem->goals.count > 1)
        waypoints[count - 1] =
            find_direct_goal(problem, sd_spot_unpack(waypoints[count - 2]), &(double){INFINITY});
    return sd_legs_answer(problem, waypoints, count, answer);
}

static sd_status ask_hierarchy(const sd_problem *problem, sd_spot start, sd_tagged_path *path) {
    const sd_grid *grid = sd_grid_of(problem->world);
    const sd_state_set *goals = &problem->goals;
    sd_spot goal = sd_grid_spot(grid, goals->states.items[0]);
    sd_lookout look = {problem->world->run, grid, &grid->index->subgoals->corners,
                       .other_end = goals->count == 1 ? &goal : NULL};
    const sd_views *views = &grid->index->subgoals->views;
    sd_views_prefetch(views, *problem->start);
    sd_views_prefetch(views, goals->states.items[0]);
    SD_TRY(SD_RESERVE(look.run, look.seen, 256));
    SD_TRY(sd_views_look(views, &look, start));
    size_t sources = look.seen.count;
    look.other_end = &start;
    for (size_t i = 0; i < goals->count; i++)
        SD_TRY(sd_views_look(views, &look, sd_grid_spot(grid, goals->states.items[i])));
    return sd_hierarchy_query(
        look.run, grid->index->subgoals->hierarchy, (sd_ends){look.seen.items, sources},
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
    if (goal && direct <= path.distance) return sd_legs_answer(problem, &goal, 1, answer);
    if (path.distance < INFINITY) return follow(problem, &path, answer);
    answer->verdict = SD_INFEASIBLE;
    return SD_OK;
}
