/* Requests as people type them: their forms, their faults and their limits. */
#include "support/request.h"
#include "support/suite.h"

#include <stdbool.h>
#include <string.h>

#define TRAP                                                                                       \
    "`model`: {`type`: `graph`, `edges`: [[`A`, `B`, 3], [`B`, `C`, 3], [`C`, `D`, 3], [`A`, "     \
    "`C`, 8], [`A`, `D`, 10]]}, `start`: `A`, `goal`: `D`"
#define RING                                                                                       \
    "`model`: {`type`: `graph`, `nodes`: [9], `edges`: [[1, 2], [2, 3], [3, 1]]}, `start`: 1, "    \
    "`goal`: 9"

static json_t *on_graph(const char *model, const char *rest) {
    return solve("search", "{`model`: {`type`: `graph`, %s}, %s}", model, rest);
}

static json_t *on_grid(const char *model, const char *rest) {
    return solve("search", "{`model`: {`type`: `grid`, %s}%s%s}", model, *rest ? ", " : "", rest);
}

TEST(astar_reopens_unless_told_not_to) {
    const char *heuristic = "`algorithm`: `astar`, `heuristic`: {`A`: 9, `B`: 6}";
    expect_reply(solve("search", "{" TRAP ", %s}", heuristic), "{`status`: `optimal`, `cost`: 9}");
    expect_reply(solve("search", "{" TRAP ", %s, `params`: {`reopen`: false}}", heuristic),
                 "{`status`: `feasible`, `cost`: 10}");
}

TEST(a_counterexample_shows_what_is_wrong) {
    const char *check = "`include`: [`heuristic_check`]";
    expect_reply(solve("search", "{" TRAP ", %s, `heuristic`: {`C`: 4}}", check),
                 "{`heuristic_check`: {`admissible`: false, `consistent`: false, `counterexample`: "
                 "{`state`: `C`, `h`: 4, `cost`: 3, `next`: null}}}");
    expect_reply(solve("search", "{" TRAP ", %s, `heuristic`: {`B`: 6}}", check),
                 "{`heuristic_check`: {`admissible`: true, `counterexample`: {`state`: `B`, `h`: "
                 "6, `cost`: 3, `next`: `C`, `next_h`: 0}}}");
}

TEST(named_heuristics_are_checked) {
    const char *times = "`edges`: [[1, 2, 1], [2, 3, 1]], `coordinates`: [[1, [0, 0]], [2, [30, "
                        "40]], [3, [60, 0]]]";
    expect_reply(on_graph(times, "`start`: 1, `goal`: 3, `algorithm`: `astar`"),
                 "{`status`: `optimal`}");
    expect_reply(on_graph(times, "`start`: 1, `goal`: 3, `algorithm`: `astar`, `heuristic`: "
                                 "`euclidean`, `admissible`: true"),
                 "{`status`: `feasible`}");
    expect_reply(on_grid("`rows`: [`S.`, `.G`], `moves`: 8",
                         "`algorithm`: `astar`, `heuristic`: `manhattan`, `admissible`: true"),
                 "{`status`: `feasible`}");
}

TEST(the_start_may_be_the_goal) {
    expect_reply(on_graph("`edges`: [[1, 1]]", "`start`: 1, `goal`: 1, `algorithm`: `dfs`"),
                 "{`status`: `optimal`, `cost`: 0, `actions`: [], `states`: [1]}");
}

TEST(labels_come_back_as_sent) {
    expect_reply(
        on_graph("`edges`: [{`from`: 1, `to`: `1`}, [`1`, 2.0, null, 7]]", "`start`: 1, `goal`: 2"),
        "{`cost`: 2, `actions`: [`1`, 7], `states`: [1, `1`, 2]}");
}

TEST(a_huge_cost_hides_no_small_one) {
    const char *edges = "`edges`: [[0, 1, 1e15], [1, 3, 3], [1, 2, 1], [2, 3, 1]]";
    expect_reply(on_graph(edges, "`start`: 0, `goal`: 3"), "{`states`: [0, 1, 2, 3]}");
    expect_reply(on_graph(edges, "`start`: 0, `goal`: 3, `algorithm`: `ucs`"),
                 "{`states`: [0, 1, 2, 3]}");
}

TEST(cells_may_be_numbers_or_any_character) {
    expect_reply(
        on_grid("`rows`: [[0, 1, 0], [7, 10, 2.5]], `costs`: {`7`: 7, `10`: 10, `2.5`: 2.5}",
                "`start`: [0, 0], `goal`: {`x`: 2, `y`: 0}"),
        "{`cost`: 20.5, `actions`: [`S`, `E`, `E`, `N`]}");
    expect_reply(on_grid("`rows`: [`S█G`, ` 🌲#`], `walls`: `█`, `costs`: {`🌲`: 4, `#`: 2}", ""),
                 "{`cost`: 8}");
    expect_reply(on_grid("`rows`: [`STG`], `costs`: {`T`: 5}", ""), "{`cost`: 6}");
}

TEST(faults_in_a_graph_are_named) {
    const char *edges = "`edges`: [[`Arad`, `Sibiu`], [1, 2]]";
    expect_refusal(on_graph("`edges`: [[1, 2, -1]]", "`start`: 1, `goal`: 2"), "/model/edges/0/2",
                   "-1");
    expect_refusal(on_graph(edges, "`start`: `Arad`, `goal`: `Sibui`"), "/goal",
                   "did you mean \"Sibiu\"");
    expect_refusal(on_graph(edges, "`start`: `1`, `goal`: 2"), "/start", "did you mean 1");
    expect_refusal(on_graph(edges, "`goal`: 2"), "/start", "required");
    expect_refusal(on_graph(edges, "`start`: 1"), "/goal", "required");
    expect_refusal(on_graph(edges, "`start`: 1, `goals`: []"), "/goals", "at least one");
    expect_refusal(on_graph(edges, "`start`: 1, `goal`: 2, `goals`: [2]"), "/goals", "not both");
    expect_refusal(on_graph(edges, "`start`: 1, `goal`: 2, `avoid`: [3]"), "/avoid/0",
                   "unknown node");
    expect_refusal(on_graph(edges, "`start`: 1, `goal`: 2, `heuristic`: `euclidean`"), "/heuristic",
                   "coordinates");
    expect_refusal(on_graph(edges, "`start`: 1, `goal`: 2, `heuristic`: `manhatan`"), "/heuristic",
                   "\"manhattan\"");
    expect_refusal(on_graph(edges, "`start`: 1, `goal`: 2, `heuristic`: {`Rome`: 1}"),
                   "/heuristic/Rome", "unknown node");
    expect_refusal(on_graph(edges, "`start`: 1, `goal`: 2, `include`: [`nearest`]"), "/include",
                   "grid");
    expect_refusal(
        on_graph("`edges`: [[1, 2]], `coordinates`: [[1, [0, 0]]]", "`start`: 1, `goal`: 2"),
        "/model/coordinates", "2 has no coordinates");
}

TEST(a_node_has_one_place) {
    expect_refusal(on_graph("`edges`: [[1, 2]], `coordinates`: [[1, [0, 0]], [1, [5, 0]]]",
                            "`start`: 1, `goal`: 2"),
                   "/model/coordinates/1/0", "twice");
}

TEST(deepening_keeps_the_steps_of_a_wide_state) {
    enum { SPOKES = 70000 };
    json_t *edges = json_array();
    for (int i = 1; i <= SPOKES; i++) json_array_append_new(edges, json_pack("[ii]", 0, i));
    json_t *request = json_pack("{s{ssso}sisiss}", "model", "type", "graph", "edges", edges,
                                "start", 0, "goal", SPOKES, "algorithm", "dfs");
    expect_reply(solve_json("search", request), "{`stopped`: `finished`, `cost`: 1}");
    json_decref(request);
}

TEST(faults_in_a_grid_are_named) {
    expect_refusal(on_grid("`rows`: [`SG\\r`]", ""), "/model/rows/0", "line ending");
    expect_refusal(on_grid("`rows`: [`SGG`]", ""), "/goal", "exactly one G");
    expect_refusal(on_grid("`rows`: [`SG`]", "`heuristic`: `chebyshev`"), "/heuristic", "octile");
    expect_refusal(on_grid("`rows`: []", ""), "/model/rows", "at least one row");
    expect_refusal(on_grid("`rows`: [`S.`, `G`]", ""), "/model/rows/1", "1 cells");
    expect_refusal(on_grid("`rows`: [`S..`, `G.x`]", ""), "/model/rows/1", "\"x\" at [2, 1]");
    expect_refusal(on_grid("`rows`: [[0, 7]]", ""), "/model/rows/0/1", "\"7\"");
    expect_refusal(on_grid("`rows`: [`S#G`], `walls`: `x`", ""), "/model/rows/0", "\"#\"");
    expect_refusal(on_grid("`rows`: [`SxG`], `walls`: `x`, `costs`: {`x`: 1}", ""),
                   "/model/costs/x", "walls");
    expect_refusal(on_grid("`rows`: [`SG`], `moves`: 6", ""), "/model/moves", "4 or 8");
    expect_refusal(on_grid("`rows`: [`SSG`]", ""), "/start", "required");
    expect_refusal(on_grid("`rows`: [`S#G`]", "`goal`: [1, 0]"), "/goal", "wall");
    expect_refusal(on_grid("`rows`: [`S#G`]", "`start`: [0, 2]"), "/start", "outside");
    expect_refusal(on_grid("`rows`: [`S#G`]", "`start`: [0.5, 0]"), "/start", "two integers");
}

TEST(tree_mode_on_a_cycle_ends_at_a_limit) {
    const char *tree = "`params`: {`mode`: `tree`}";
    expect_reply(
        solve("search", "{" RING ", `algorithm`: `dfs`, %s, `limits`: {`memory_mb`: 2}}", tree),
        "{`status`: `unknown`, `stopped`: `memory`}");
    expect_reply(
        solve("search", "{" RING ", `algorithm`: `ucs`, %s, `limits`: {`memory_mb`: 2}}", tree),
        "{`status`: `unknown`, `stopped`: `memory`}");
    expect_reply(
        solve("search", "{" RING ", `algorithm`: `idastar`, %s, `limits`: {`time_ms`: 20}}", tree),
        "{`status`: `unknown`, `stopped`: `time`}");
}

TEST(a_limit_gives_the_best_route_so_far) {
    expect_reply(
        solve("search", "{" TRAP ", `algorithm`: `ucs`, `limits`: {`nodes`: 1}}"),
        "{`status`: `feasible`, `stopped`: `nodes`, `cost`: 10, `stats`: {`expanded`: 1}}");
}

TEST(a_limit_gives_the_cheapest_of_the_goals_generated) {
    const char *edges =
        "`edges`: [[0, 1, 9], [0, 2, 5], [0, 3, 7], [0, 4, 1], [4, 5, 1], [5, 6, 1]]";
    for (int nodes = 1; nodes <= 2; nodes++)
        expect_reply(solve("search",
                           "{`model`: {`type`: `graph`, %s}, `start`: 0, `goals`: [1, 2, 3], "
                           "`algorithm`: `ucs`, `limits`: {`nodes`: %d}}",
                           edges, nodes),
                     "{`status`: `feasible`, `cost`: 5}");
}

TEST(a_limit_on_nodes_finds_a_generated_goal_however_slow_its_test) {
    expect_reply(
        solve("search",
              "{`model`: {`type`: `rules`, `state`: {`x`: {`min`: 0, `max`: 1000, `init`: 0}}, "
              "`actions`: [{`name`: `go`, `for`: [`i in range(1, 1001)`], `set`: {`x`: `i`}}]}, "
              "`goal`: `sum((x * j) %% 7 for j in range(5000)) > 0 and x == 1000`, "
              "`algorithm`: `ucs`, `limits`: {`nodes`: 1, `time_ms`: 60000}}"),
        "{`status`: `feasible`, `stopped`: `nodes`, `cost`: 1}");
}

TEST(a_node_written_in_two_ways_is_refused_unless_the_graph_is_stored) {
    const char *ends = "`start`: 0, `goal`: 9";
    expect_refusal(on_graph("`edges`: [[0, `b`], [` b `, 9]]", ends), "/model/edges",
                   "\" b \" and \"b\"");
    expect_refusal(on_graph("`edges`: [[0, -1], [`-1`, 9]]", ends), "/model/edges",
                   "\"-1\" and -1");
    expect_reply(on_graph("`edges`: [[0, 1], [1, `1`], [`1`, 9]]", ends), "{`cost`: 3}");
    expect_reply(on_graph("`edges`: [[0, 9], [0, `09`], [0, ` a`], [0, ``], [`b`, `B`]]", ends),
                 "{`cost`: 1}");
    expect_reply(on_graph("`edges`: [[0, `b`], [`b`, `b `], [`b `, 9]]", ends), "{`cost`: 3}");
    json_t *model = parse("{`type`: `graph`, `edges`: [[0, `b`], [`b `, 9]]}");
    expect_reply(solve("search", "{`model`: `%s`, %s}", store_model(model), ends),
                 "{`status`: `infeasible`}");
    json_decref(model);
    forget_models();
}

TEST(a_trace_of_auto_is_that_of_a_named_algorithm) {
    expect_reply(on_grid("`rows`: [`S.G`]", "`include`: [`trace`]"),
                 "{`algorithm`: `astar`, `trace`: [{`event`: `expand`, `state`: [0, 0], `g`: 0, "
                 "`h`: 2}, {`state`: [1, 0], `g`: 1, `h`: 1}, {`event`: `goal`, `g`: 2}]}");
}

/* One corridor that winds through a square, so a route has tens of thousands of steps. */
TEST(a_very_long_route_is_whole) {
    enum { SIDE = 301 };
    json_t *rows = json_array();
    for (int y = 0; y < SIDE; y++) {
        char row[SIDE + 1] = {0};
        memset(row, y % 2 ? '#' : '.', SIDE);
        row[y % 4 == 1 ? SIDE - 1 : 0] = '.';
        json_array_append_new(rows, json_string(row));
    }
    json_t *model = json_pack("{ssso}", "type", "grid", "rows", rows);
    const char *id = store_model(model), *algorithms[] = {"auto", "dfs", "bfs"};
    for (size_t i = 0; i < SD_COUNT(algorithms); i++) {
        json_t *reply = solve(
            "search", "{`model`: `%s`, `start`: [0, 0], `goal`: [300, 300], `algorithm`: `%s`}", id,
            algorithms[i]);
        ck_assert_uint_eq(json_array_size(find(reply, "/states")), 45601);
        expect_reply(reply, "{`cost`: 45600}");
    }
    json_decref(model);
    forget_models();
}

TEST(costs_of_wildly_different_sizes_take_no_more_work) {
    enum { SIDE = 120, NODES = SIDE * SIDE };
    sd_random random = sd_random_seed(1, 0);
    json_t *edges = json_array();
    for (int i = 0; i < 2 * (NODES - SIDE); i++)
        json_array_append_new(edges, json_pack("[iif]", i / 2, i / 2 + (i % 2 ? SIDE : 1),
                                               floor(pow(1e9, sd_random_unit(&random)))));
    json_t *request = json_pack("{s{sssbso}sisi}", "model", "type", "graph", "directed", false,
                                "edges", edges, "start", 0, "goal", NODES - 1);
    json_t *reply = solve_json("search", request);
    json_object_set_new(request, "algorithm", json_string("ucs"));
    json_t *textbook = solve_json("search", request);
    EXPECT(number_at(reply, "/cost") == number_at(textbook, "/cost"), "another cost");
    EXPECT(number_at(reply, "/stats/expanded") < 5 * NODES, "too much work");
    expect_reply(reply, "{`status`: `optimal`, `algorithm`: `ucs`}");
    json_decref(textbook);
    json_decref(request);
}
