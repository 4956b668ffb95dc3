/* `auto`, inline and stored, against the oracle and the published lengths. */
#include "oracle.h"
#include "search/domain.h"
#include "search/grid/grid_search.h"
#include "search/grid/landmarks.h"
#include "search/grid/views.h"
#include "search/hierarchy/parts.h"
#include "support/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static plain_problem problem;

static void check_auto(sd_random *random, int queries) {
    const char *id = store_model(problem.model);
    for (int query = 0; query < queries; query++) {
        json_t *request = pose(&problem, random, query % 3 ? id : NULL);
        json_t *reply = solve_json("search", request);
        EXPECT(check_reply(&problem, request, reply), "auto proved nothing");
        json_decref(reply);
        json_decref(request);
    }
    json_decref(problem.model);
    forget_models();
}

SEEDED_TEST(auto_is_exact_on_graphs, 300) {
    make_graph(&problem, random, seed % 8 ? 14 : 200);
    check_auto(random, 12);
}

SEEDED_TEST(auto_is_exact_on_grids, 400) {
    make_grid(&problem, random, seed % 3 ? 10 : 30);
    check_auto(random, 12);
}

SEEDED_TEST(nearest_is_the_cheapest_of_the_closest_cells, 500) {
    double costs[MOST_NODES], least_gap = INFINITY, least_cost = INFINITY, gaps[MOST_NODES];
    make_grid(&problem, random, 9);
    json_t *request = pose(&problem, random, NULL);
    json_object_set_new(request, "include", json_pack("[s]", "nearest"));
    json_t *reply = solve_json("search", request), *nearest = find(reply, "/nearest");
    EXPECT(!nearest == !!find(reply, "/cost"), "either a route or the nearest");
    costs_from_start(&problem, costs);
    for (int node = 0, width = problem.width; node < problem.node_count; node++) {
        gaps[node] = INFINITY;
        for (int goal = 0; goal < problem.node_count && costs[node] < INFINITY; goal++) {
            int dx = node % width - goal % width, dy = node / width - goal / width;
            if (problem.is_goal[goal]) gaps[node] = fmin(gaps[node], dx * dx + dy * dy);
        }
        if (gaps[node] < least_gap) least_gap = gaps[node], least_cost = INFINITY;
        if (gaps[node] == least_gap) least_cost = fmin(least_cost, costs[node]);
    }
    if (nearest) {
        EXPECT(gaps[replay(&problem, nearest)] == least_gap, "seed %d: not the closest", seed);
        EXPECT(is_close(number_at(nearest, "/cost"), least_cost), "seed %d: not the cheapest",
               seed);
    }
    json_decref(reply);
    json_decref(request);
    json_decref(problem.model);
}

/* A lattice whose arcs are tagged with their own index. */
static void make_lattice(sd_run *run, sd_random *random, uint32_t side, sd_tagged_graph *graph) {
    graph->node_count = side * side;
    for (uint32_t i = 0; i < 2 * graph->node_count; i++) {
        uint32_t from = i / 2, to = from + (i % 2 ? side : 1), tag = (uint32_t)graph->arcs.count;
        double there = roll(random, 9), back = graph->is_symmetric ? there : roll(random, 9);
        if (to >= graph->node_count) continue;
        EXPECT(!SD_PUSH(run, graph->arcs, (sd_tagged_arc){from, to, there, tag}), "no memory");
        EXPECT(!SD_PUSH(run, graph->arcs, (sd_tagged_arc){to, from, back, tag + 1}), "no memory");
    }
}

static void check_path(const sd_tagged_graph *graph, const sd_tagged_path *path, uint32_t target) {
    uint32_t node = path->source;
    double distance = 0;
    for (size_t i = 0; i < path->length; i++) {
        sd_tagged_arc arc = graph->arcs.items[path->tags[i]];
        EXPECT(arc.from == node, "the path is broken");
        node = arc.to, distance += arc.weight;
    }
    EXPECT(node == target && distance == path->distance, "the path is not what was promised");
}

SEEDED_TEST(a_hierarchy_short_of_labels_climbs_to_them, 2) {
    sd_error error;
    sd_run run;
    sd_run_init(&run, &error);
    sd_tagged_graph graph = {.is_symmetric = seed};
    make_lattice(&run, random, 40, &graph);
    const sd_hierarchy *whole, *partial;
    EXPECT(!sd_hierarchy_build(&run, &graph, SIZE_MAX, &whole), "no hierarchy");
    EXPECT(!sd_hierarchy_build(&run, &graph, 20000, &partial), "no hierarchy");
    EXPECT(whole->labelled_count == 1600 && partial->labelled_count < 400, "wrong labels");
    for (int query = 0; query < 1000; query++) {
        sd_end source = {0, (uint32_t)roll(random, 1600)};
        sd_end target = {0, (source.node + (uint32_t)roll(random, query % 2 ? 1600 : 4)) % 1600};
        sd_tagged_path expected, path;
        EXPECT(!sd_hierarchy_query(&run, whole, (sd_ends){&source, 1}, (sd_ends){&target, 1},
                                   &expected),
               "no path");
        EXPECT(
            !sd_hierarchy_query(&run, partial, (sd_ends){&source, 1}, (sd_ends){&target, 1}, &path),
            "no path");
        EXPECT(path.source == source.node && path.distance == expected.distance,
               "another distance");
        check_path(&graph, &path, target.node);
        sd_guide *guide;
        double distance;
        EXPECT(!sd_guide_open(&run, query % 4 ? partial : whole, (sd_ends){&target, 1}, &guide) &&
                   !sd_guide_distance(guide, source.node, &distance) && distance == path.distance,
               "the guide misleads");
    }
    sd_run_release(&run);
}

/* The exact search without landmarks is the oracle, as the tests above hold it to theirs. */
SEEDED_TEST(landmarks_of_any_number_keep_routes_exact, 60) {
    sd_error error;
    sd_run run;
    sd_run_init(&run, &error);
    enum { SIDE = 24 };
    sd_grid grid = {SIDE, SIDE, SIDE + 2, .has_diagonals = seed % 3, .free_sides = 2};
    bool is_plain = seed % 3 == 2;
    const double costs[] = {0, roll(random, 6) / 4.0, 3, 7.5};
    for (size_t i = 0; i < (is_plain ? 2 : SD_COUNT(costs)); i++)
        EXPECT(!SD_PUSH(&run, grid.costs, costs[i]), "no memory");
    EXPECT(!SD_ALLOC(&run, grid.terrain, sd_grid_size(&grid)), "no memory");
    sd_word floor[SIDE * SIDE];
    int count = 0;
    for (int i = 0; i < SIDE * SIDE; i++) {
        if (roll(random, 3) == 0) continue;
        floor[count] = sd_grid_cell(&grid, (sd_spot){1 + i % SIDE, 1 + i / SIDE});
        grid.terrain[floor[count++]] = (sd_terrain)(1 + roll(random, (int)grid.costs.count - 1));
    }
    sd_grid_index index = {0};
    sd_world *world;
    EXPECT(!sd_grid_compile(&run, &grid) && !sd_grid_open(&run, &grid, &world) &&
               !sd_landmarks_build(&run, &grid, (size_t)4 << seed / 3 % 3, &index.landmarks),
           "no landmarks");
    for (int query = 0; query < 30; query++) {
        int start = roll(random, count), goal = (start + 1 + roll(random, count - 1)) % count;
        sd_problem asked = {world, &floor[start]};
        sd_answer expected = {0}, answer = {0};
        grid.index = NULL;
        EXPECT(!sd_state_set_add(world, &asked.goals, &floor[goal]) &&
                   !sd_grid_search_astar(&asked, &expected),
               "no answer");
        grid.index = &index;
        EXPECT(!sd_grid_domain.solve(&asked, &answer), "no answer");
        EXPECT(answer.verdict == expected.verdict &&
                   is_close(answer.route.cost, expected.route.cost),
               "seed %d: %s gives another answer", seed, answer.method);
    }
    sd_run_release(&run);
}

SEEDED_TEST(views_that_list_only_some_cells_agree_with_looking, 10) {
    sd_error error;
    sd_run run;
    sd_run_init(&run, &error);
    enum { SIDE = 40, PILLARS = 20 };
    sd_grid grid = {SIDE, SIDE, SIDE + 2, .has_diagonals = seed % 2, .free_sides = 2};
    EXPECT(!SD_PUSH(&run, grid.costs, 0) && !SD_PUSH(&run, grid.costs, 1) &&
               !SD_ALLOC(&run, grid.terrain, sd_grid_size(&grid)),
           "no memory");
    for (int i = 0; i < SIDE * SIDE; i++)
        grid.terrain[sd_grid_cell(&grid, (sd_spot){1 + i % SIDE, 1 + i / SIDE})] = 1;
    for (int i = 0; i < PILLARS; i++)
        grid.terrain[roll(random, (int)sd_grid_size(&grid))] = SD_WALL;
    sd_corners corners = {0};
    sd_views views = {0};
    EXPECT(!sd_grid_compile(&run, &grid) && !sd_corners_find(&run, &grid, SIZE_MAX, &corners) &&
               !sd_views_build(&run, &grid, &corners, 3000, &views),
           "no views");
    EXPECT(views.cells > SIDE && views.cells < SIDE * SIDE, "%u cells are listed", views.cells);
    for (uint32_t cell = 0; cell < sd_grid_size(&grid); cell++) {
        if (grid.terrain[cell] == SD_WALL) continue;
        sd_lookout expected = {&run, &grid, &corners}, look = expected;
        sd_spot spot = sd_grid_spot(&grid, cell);
        EXPECT(!sd_look_around(&expected, spot, SD_BOTH_SLANTS) &&
                   !sd_views_look(&views, &look, spot) && look.seen.count == expected.seen.count,
               "cell %u sees more or fewer", cell);
        for (size_t i = 0; i < look.seen.count; i++)
            EXPECT(look.seen.items[i].node == expected.seen.items[i].node &&
                       look.seen.items[i].distance == expected.seen.items[i].distance,
                   "cell %u sees another corner", cell);
    }
    sd_run_release(&run);
}

/* A square of streets, on which the goal in a far corner has two ways in. */
TEST(a_detour_is_guided_until_that_takes_too_long) {
    enum { SIDE = 30, GOAL = SIDE * SIDE - 1 };
    json_t *edges = json_array();
    for (int node = 0; node < GOAL; node++) {
        if ((node + 1) % SIDE)
            json_array_append_new(edges, json_pack("[iii]", node, node + 1, node < SIDE ? 1 : 2));
        if (node + SIDE <= GOAL)
            json_array_append_new(edges, json_pack("[iii]", node, node + SIDE, 2));
    }
    json_t *model = json_pack("{sssbso}", "type", "graph", "directed", false, "edges", edges);
    const char *id = store_model(model);
    expect_reply(solve("search", "{`model`: `%s`, `start`: 0, `goal`: %d, `avoid`: [%d]}", id, GOAL,
                       GOAL - SIDE),
                 "{`status`: `optimal`, `algorithm`: `guided_astar`, `cost`: 88}");
    expect_reply(solve("search", "{`model`: `%s`, `start`: 0, `goal`: %d, `avoid`: [%d, %d]}", id,
                       GOAL, GOAL - SIDE, GOAL - 1),
                 "{`status`: `infeasible`, `algorithm`: `delta_stepping`}");
    expect_reply(
        solve("search",
              "{`model`: `%s`, `start`: 0, `goal`: %d, `avoid`: [%d], `limits`: {`nodes`: 9}}", id,
              GOAL, GOAL - SIDE),
        "{`status`: `unknown`, `stopped`: `nodes`}");
    json_decref(model);
    forget_models();
}

static void check_length(json_t *reply, double length) {
    if (length < 0) return expect_reply(reply, "{`status`: `infeasible`}");
    EXPECT(fabs(number_at(reply, "/cost") - length) <= 1e-5 * length, "the length is %g", length);
    expect_reply(reply, "{`status`: `optimal`}");
}

/* The benchmark checks the other maps. */
TEST(a_game_map_gives_its_published_lengths) {
    char *map = read_data_set("search/Aftershock.map.gz"), *rest;
    if (!map) return;
    char *scenarios = read_data_set("search/Aftershock.map.scen.gz");
    json_t *rows = json_array();
    for (char *line = strtok_r(strstr(map, "map") + 3, "\r\n", &rest); line;
         line = strtok_r(NULL, "\r\n", &rest))
        json_array_append_new(rows, json_string(line));
    json_t *model = json_pack("{sssosi}", "type", "grid", "rows", rows, "moves", 8);
    const char *id = store_model(model);
    int count = 0, x, y, goal_x, goal_y;
    double length;
    for (char *line = strtok_r(scenarios, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (sscanf(line, "%*d %*s %*d %*d %d %d %d %d %lf", &x, &y, &goal_x, &goal_y, &length) < 5)
            continue;
        check_length(solve("search",
                           "{`model`: `%s`, `start`: [%d, %d], `goal`: [%d, %d], `omit`: "
                           "[`states`, `actions`]}",
                           id, x, y, goal_x, goal_y),
                     length);
        count++;
    }
    EXPECT(count > 1000, "only %d scenarios", count);
    json_decref(model);
    forget_models();
    free(scenarios);
    free(map);
}

TEST(a_road_network_gives_its_published_lengths) {
    char *arcs = read_data_set("search/campo-grande.gr.gz"), *rest;
    if (!arcs) return;
    char *queries = read_data_set("search/campo-grande.queries");
    json_t *edges = json_array();
    int count = 0, from, to, length;
    for (char *line = strtok_r(arcs, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        if (sscanf(line, "a %d %d %d", &from, &to, &length) == 3)
            json_array_append_new(edges, json_pack("[iii]", from, to, length));
    json_t *model = json_pack("{ssso}", "type", "graph", "edges", edges);
    const char *id = store_model(model);
    for (char *line = strtok_r(queries, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (sscanf(line, "%d %d %d", &from, &to, &length) < 3) continue;
        check_length(solve("search", "{`model`: `%s`, `start`: %d, `goal`: %d}", id, from, to),
                     length);
        count++;
    }
    EXPECT(count == 200, "only %d queries", count);
    json_decref(model);
    forget_models();
    free(queries);
    free(arcs);
}
