/* Every algorithm and extra on a world of rules, and expressions on grids. */
#include "support/files.h"
#include "support/request.h"
#include "support/suite.h"

#include <stdlib.h>

#define JUGS                                                                                       \
    "`model`: {`type`: `rules`, `constants`: {`cap`: [4, 3]},"                                     \
    "`state`: {`jug`: {`shape`: 2, `min`: 0, `max`: 4, `init`: 0}}, `actions`: ["                  \
    "{`name`: `fill`, `for`: [`i in range(2)`], `set`: {`jug[i]`: `cap[i]`}},"                     \
    "{`name`: `empty`, `for`: [`i in range(2)`], `set`: {`jug[i]`: 0}},"                           \
    "{`name`: `pour`, `for`: [`i in range(2)`, `j in range(2) if i != j`],"                        \
    "`let`: {`q`: `min(jug[i], cap[j] - jug[j])`},"                                                \
    "`set`: {`jug[i]`: `jug[i] - q`, `jug[j]`: `jug[j] + q`}}]}"

/* A point on an endless plane. */
#define PLANE                                                                                      \
    "`model`: {`type`: `rules`, `state`: {`p`: {`shape`: 2, `min`: -1e9, `max`: 1e9, `init`: 0}}," \
    "`actions`: [{`name`: `go`, `for`: [`i in range(2)`, `d in [1, -1]`],"                         \
    "`set`: {`p[i]`: `p[i] + d`}, `cost`: `1 + i`}]}"

TEST(every_algorithm_pours_the_jugs) {
    const char *exact[] = {"auto", "bfs", "iterative_deepening", "ucs", "astar", "idastar"};
    const char *hasty[] = {"dfs", "greedy"};
    for (size_t i = 0; i < SD_COUNT(exact); i++) {
        expect_reply(
            solve("search", "{" JUGS ", `algorithm`: `%s`, `goal`: `jug[0] == 2`}", exact[i]),
            "{`status`: `optimal`, `cost`: 6}");
        expect_reply(
            solve("search", "{" JUGS ", `algorithm`: `%s`, `goal`: `jug[1] == 4`}", exact[i]),
            "{`status`: `infeasible`}");
    }
    for (size_t i = 0; i < SD_COUNT(hasty); i++)
        expect_reply(
            solve("search", "{" JUGS ", `algorithm`: `%s`, `goal`: `jug[0] == 2`}", hasty[i]),
            "{`status`: `feasible`}");
}

TEST(goals_and_avoid_are_expressions) {
    expect_reply(solve("search",
                       "{" JUGS
                       ", `goals`: [`jug[0] == 2`, `jug[1] == 2`], `include`: [`state_count`]}"),
                 "{`cost`: 4, `state_count`: 14}");
    expect_reply(solve("search", "{" JUGS ", `goal`: `jug[1] == 2`, `avoid`: `jug[0] == 3`}"),
                 "{`cost`: 8}");
    expect_reply(solve("search", "{" JUGS ", `goal`: `jug[1] == 2`, `start`: {`jug`: [3, 3]}}"),
                 "{`actions`: [`pour(1,0)`]}");
    expect_refusal(solve("search", "{" JUGS ", `goal`: {`jug`: [2, 0]}}"), "/goal",
                   "an expression");
    expect_refusal(solve("search", "{" JUGS ", `goals`: [`jug[0] == 2`, `jugs[0]`]}"), "/goals/1",
                   "jug");
}

TEST(an_unchecked_heuristic_needs_vouching_for) {
    const char *goal = "`goal`: `p[0] == 5 and p[1] == 3`";
    const char *sound = "`heuristic`: `abs(p[0] - 5) + abs(p[1] - 3)`";
    expect_reply(solve("search", "{" PLANE ", %s, %s}", goal, sound),
                 "{`status`: `feasible`, `cost`: 11}");
    expect_reply(solve("search", "{" PLANE ", %s, %s, `admissible`: true}", goal, sound),
                 "{`status`: `optimal`, `cost`: 11}");
    expect_reply(solve("search",
                       "{" PLANE ", %s, `heuristic`: `9 * abs(p[0] - 5)`, `admissible`: true}",
                       goal),
                 "{`status`: `feasible`}");
    expect_reply(
        solve(
            "search",
            "{" JUGS
            ", `goal`: `jug[0] == 2`, `heuristic`: `jug[0] != 2`, `include`: [`heuristic_check`]}"),
        "{`status`: `optimal`, `heuristic_check`: {`admissible`: true, `consistent`: true}}");
}

TEST(an_extra_that_is_cut_short_keeps_the_route) {
    expect_reply(solve("search", "{" PLANE ", `goal`: `p[0] == 2`, `limits`: {`nodes`: 1000}, "
                                 "`include`: [`state_count`, `heuristic_check`]}"),
                 "{`status`: `optimal`, `stopped`: `nodes`, `cost`: 2, `state_count`: null}");
}

/* Enough states for batches, and for a depth-first path to outgrow the steps that it keeps. */
TEST(a_large_space_is_searched_exactly) {
    const char *cube =
        "`model`: {`type`: `rules`, `state`: {`p`: {`shape`: 3, `min`: 0, `max`: 9999, `init`: 0}},"
        "`actions`: [{`name`: `go`, `for`: [`i in range(3)`, `d in [1, -1]`], `if`: `0 <= p[i] + d "
        "< 50`,"
        "`set`: {`p[i]`: `p[i] + d`}, `cost`: `1 + i`}]}, `omit`: [`states`, `actions`]";
    const char *algorithms[] = {"auto", "dfs", "bfs", "ucs"};
    for (size_t i = 0; i < SD_COUNT(algorithms); i++)
        expect_reply(
            solve("search", "{%s, `algorithm`: `%s`, `goal`: false}", cube, algorithms[i]),
            "{`status`: `infeasible`, `stats`: {`expanded`: 125000, `generated`: 735000}}");
    expect_reply(solve("search",
                       "{%s, `goal`: `min(p) == 49`, `heuristic`: `49 - min(p)`, `include`: "
                       "[`state_count`, `heuristic_check`]}",
                       cube),
                 "{`status`: `optimal`, `cost`: 294, `state_count`: 125000}");
}

TEST(deepening_goes_on_when_it_can_remember_no_more) {
    expect_reply(
        solve(
            "search",
            "{" PLANE ", `goal`: `p[0] == 30000`, `heuristic`: `30000 - p[0]`, `admissible`: true,"
            "`algorithm`: `idastar`, `omit`: [`states`, `actions`], `limits`: {`memory_mb`: 10}}"),
        "{`status`: `optimal`, `cost`: 30000}");
}

TEST(a_slow_goal_gets_no_more_time_after_a_limit) {
    json_t *reply = solve("search", "{" PLANE ", `goal`: `sum(1 for i in range(10**12)) == p[0]`,"
                                    "`limits`: {`time_ms`: 20}}");
    EXPECT(number_at(reply, "/stats/solve_ms") < 1900, "it ran to the backstop");
    expect_reply(reply, "{`status`: `unknown`, `stopped`: `time`}");
}

TEST(a_heuristic_on_a_grid_may_be_an_expression) {
    const char *grid = "`model`: {`type`: `grid`, `rows`: [`S#G`, `...`]}, `algorithm`: `astar`";
    expect_reply(solve("search", "{%s, `heuristic`: `2 - x + y + 0 / (x + y - 1 + 2 * y)`}", grid),
                 "{`status`: `optimal`, `cost`: 4}");
    expect_reply(solve("search", "{%s, `heuristic`: `9 * y`, `admissible`: true}", grid),
                 "{`status`: `feasible`}");
    expect_refusal(solve("search", "{%s, `heuristic`: `manhatten`}", grid), "/heuristic",
                   "manhattan");
}

TEST(the_showcases_give_their_known_costs) {
    const char *names[] = {"showcase/search-sokoban.json", "showcase/search-village-planner.json",
                           "showcase/search-pacman-safe-passage.json"};
    const double costs[] = {26, 25, 20};
    for (size_t i = 0; i < SD_COUNT(names); i++) {
        char *request = read_data_set(names[i]);
        if (!request) return;
        json_t *reply = solve_text("search", request);
        EXPECT(number_at(reply, "/cost") == costs[i], "%s", names[i]);
        expect_reply(reply, "{`status`: `optimal`}");
        free(request);
    }
}
