/* Models that are too wide or too large for brute force, whose answers are known. */
#include "../support/request.h"
#include "../support/suite.h"

#include <stdbool.h>
#include <string.h>

#define WIDE "{`min`: 0, `max`: 1000000000000000}"

static json_t *solve_model(const char *model) {
    return solve("csp", "{`model`: {`type`: `csp`, %s}, `algorithm`: `portfolio`}", model);
}

TEST(a_cycle_of_differences_is_refuted_however_wide) {
    expect_reply(solve_model("`variables`: {`x`: " WIDE ", `y`: " WIDE "},"
                             "`constraints`: [`x < y`, `y < x`]"),
                 "{`status`: `infeasible`}");
    expect_reply(solve_model("`variables`: {`x`: " WIDE ", `y`: " WIDE
                             ", `d`: {`min`: -1, `max`: 9}},"
                             "`constraints`: [`x + d <= y`, `y < x`], `maximize`: `d`"),
                 "{`status`: `optimal`, `objective`: -1}");
}

TEST(an_optimum_far_from_the_first_solution_is_reached) {
    expect_reply(solve_model("`variables`: {`x`: " WIDE ", `y`: " WIDE
                             "}, `maximize`: `2 * x + 3 * y`,"
                             "`constraints`: [`3 * x + 7 * y <= 10 ** 15`, `x - y <= 12345`]"),
                 "{`status`: `optimal`, `objective`: 500000000006171}");
}

TEST(a_circuit_that_cannot_hold_lists_no_wide_domain) {
    expect_reply(solve_model("`variables`: {`x`: " WIDE ", `y`: " WIDE "},"
                             "`constraints`: [`x > 5`, `circuit([x, y])`]"),
                 "{`status`: `infeasible`}");
}

TEST(too_few_staff_is_proved_by_counting) {
    expect_reply(
        solve_model(
            "`variables`: {`x`: {`shape`: [20, 14], `type`: `bool`}}, `constraints`: ["
            "{`for`: [`d in range(14)`], `require`: `sum(x[n][d] for n in range(20)) >= 10`},"
            "{`for`: [`n in range(20)`], `require`: `sum(x[n]) <= 6 + n % 2`}]"),
        "{`status`: `infeasible`}");
}

TEST(alike_colours_are_not_tried_in_every_order) {
    expect_reply(
        solve_model("`variables`: {`c`: {`shape`: 30, `min`: 0, `max`: 28}}, `constraints`: ["
                    "{`for`: [`i in range(30)`, `j in range(i)`], `require`: `c[i] != c[j]`}]"),
        "{`status`: `infeasible`}");
}

/* The Mycielski graph of a 5-cycle, joined to 8 pairs that are all joined, needs 12 colours. */
#define TWELVE_COLOURS                                                                             \
    "{`for`: [`i in range(5)`, `d in [1, 4]`], `require`:"                                         \
    "`c[i] != c[(i + d) %% 5] and c[5 + i] != c[(i + d) %% 5] and c[5 + i] != c[10]`},"            \
    "{`for`: [`i in range(11, 27)`, `j in range(i)`],"                                             \
    "`require`: `i %% 2 == 0 and j == i - 1 or c[i] != c[j]`}"

static void expect_twelve_colours(const char *constraint, const char *cost, const char *more) {
    json_t *reply = solve(
        "csp",
        "{`model`: {`type`: `csp`, `minimize`: `%s`, `constraints`: [`%s`," TWELVE_COLOURS "],"
        "`variables`: {`c`: {`shape`: 27, `min`: 0, `max`: 19}, `k`: {`min`: 1, `max`: 20}}},"
        "`algorithm`: `portfolio`, `limits`: {`nodes`: 2000}%s}",
        cost, constraint, more);
    expect_reply(reply, "{`status`: `optimal`, `objective`: 12}");
}

TEST(colours_stay_alike_under_a_hint_a_given_or_a_cap) {
    const char *hint = ", `hint`: {`k`: 20, `c`: [19, 18, 19, 18, 17, 16, 16, 16, 16, 16, 15,"
                       "7, 7, 6, 6, 5, 5, 4, 4, 3, 3, 2, 2, 1, 1, 0, 0]}";
    expect_twelve_colours("true", "max(c) + 1", hint);
    expect_twelve_colours("c[0] == 0 and c[1] == 1", "max(c) + 1", "");
    expect_twelve_colours("all(x < k for x in c)", "k", hint);
}

static json_t *solve_near_hint(int last_colour) {
    return solve("csp",
                 "{`model`: {`type`: `csp`, `variables`: {`c`: {`shape`: 27, `min`: 0, `max`: %d}},"
                 "`constraints`: [" TWELVE_COLOURS
                 "]}, `algorithm`: `portfolio`, `limits`: {`nodes`: 4000},"
                 "`hint`: {`c`: [10, 10, 10, 9, 8, 11, 11, 11, 11, 11, 10,"
                 "7, 7, 6, 6, 5, 5, 4, 4, 3, 3, 2, 2, 1, 1, 0, 0]}}",
                 last_colour);
}

TEST(a_hint_is_followed_but_does_not_hold_up_a_refutation) {
    expect_reply(solve_near_hint(10), "{`status`: `infeasible`}");
    json_t *reply = solve_near_hint(11);
    EXPECT(number_at(reply, "/assignment/c/11") == 7 && number_at(reply, "/assignment/c/26") == 0,
           "far from the hint");
    expect_reply(reply, "{`status`: `feasible`}");
}

/* The sizes come in threes that fill a bin exactly, which first fit does not find. */
TEST(a_packing_is_solved_without_a_search) {
    json_t *reply = solve_model(
        "`define`: {`a(k)`: `60 + k * 7 % 13`, `b(k)`: `38 + k * 5 % 4`, `size(i)`:"
        "`a(i // 3) if i % 3 == 0 else b(i // 3) if i % 3 == 1 else 150 - a(i // 3) - b(i // 3)`},"
        "`variables`: {`bin`: {`shape`: 60, `min`: 0, `max`: 25}}, `minimize`: `max(bin) + 1`,"
        "`constraints`: [{`for`: [`j in range(26)`],"
        "`require`: `sum(size(i) for i in range(60) if bin[i] == j) <= 150`}]");
    expect_reply(reply, "{`status`: `optimal`, `objective`: 20, `stats`: {`nodes`: 0}}");
}

/* The sizes come in threes that fill a bin of 120. */
static json_t *solve_packing(int bins, const char *variables, const char *limit, const char *cost) {
    return solve(
        "csp",
        "{`model`: {`type`: `csp`, `minimize`: `%s`, `constants`: {`k`: %d}, `variables`: {"
        "`bin`: {`shape`: 90, `min`: 0, `max`: `k - 1`}%s}, `define`: {"
        "`count(j)`: `sum(b == j for b in bin)`,"
        "`load(j)`: `sum((40 + i // 3 * (i %% 3 - 1)) * (bin[i] == j) for i in range(90))`},"
        "`constraints`: [{`for`: [`j in range(k)`], `require`: `%s`}]},"
        "`algorithm`: `portfolio`, `limits`: {`nodes`: 80}}",
        cost, bins, variables, limit);
}

TEST(the_fewest_bins_are_proved_however_they_are_counted) {
    const char *used = ", `used`: {`shape`: `k`, `type`: `bool`}";
    expect_reply(solve_packing(40, used, "load(j) <= 120 * used[j]", "sum(used)"),
                 "{`status`: `optimal`, `objective`: 30}");
    expect_reply(solve_packing(40, "", "load(j) <= 120", "5 * sum(load(j) > 0 for j in range(k))"),
                 "{`status`: `optimal`, `objective`: 150}");
    expect_reply(solve_packing(40, "", "count(j) <= 3 and load(j) <= 120", "max(bin)"),
                 "{`status`: `optimal`, `objective`: 29}");
}

TEST(loads_are_levelled) {
    expect_reply(solve_packing(7, "", "true", "max(load(j) for j in range(k))"),
                 "{`status`: `optimal`, `objective`: 515}");
    expect_reply(solve_packing(9, ", `most`: {`min`: 0, `max`: 9999}",
                               "load(j) <= most and count(j) == 10", "2 * most + 1"),
                 "{`status`: `optimal`, `objective`: 801}");
}

TEST(the_largest_of_unlike_loads_comes_near_its_bound) {
    json_t *reply = solve(
        "csp", "{`model`: {`type`: `csp`, `variables`: {`on`: {`shape`: 200, `min`: 0, `max`: 7}},"
               "`constraints`: [], `minimize`: `max(sum((10 + (j * j + 31 * j * m + 13 * m) %% 89)"
               " * (on[j] == m) for j in range(200)) for m in range(8))`},"
               "`algorithm`: `portfolio`, `limits`: {`nodes`: 15000}}");
    EXPECT(number_at(reply, "/objective") < 1.5 * number_at(reply, "/bound"), "far from the bound");
    json_decref(reply);
}

TEST(a_packing_keeps_items_apart) {
    expect_reply(
        solve_packing(
            40, "",
            "load(j) <= 120 and all_different(bin[2 * j + d] for d in range(4)) and bin[7] == 3",
            "max(bin)"),
        "{`status`: `optimal`, `objective`: 29, `stats`: {`nodes`: 0}}");
}

/* Tables of several blocks of rows, over more values than a word has bits. */
TEST(large_tables_are_counted) {
    const char *rows = "[[a, b, (a * b + 7 * c) % 70] for a in range(70) for b in range(70)"
                       " for c in range(2) if (a + 3 * b) % 5 < 3]";
    int64_t expected = 0;
    static bool is_row[70][70][70];
    for (int a = 0; a < 70; a++)
        for (int b = 0; b < 70; b++)
            for (int c = 0; c < 2; c++) is_row[a][b][(a * b + 7 * c) % 70] = (a + 3 * b) % 5 < 3;
    for (int a = 0; a < 70; a++)
        for (int b = 0; b < 70; b++)
            for (int c = 0; c < 70; c++)
                for (int d = 0; is_row[a][b][c] && d < 70; d++)
                    expected += is_row[d][c][a] && is_row[b][d][c];
    const char *algorithms[] = {"portfolio", "learning"};
    for (size_t i = 0; i < SD_COUNT(algorithms); i++) {
        json_t *reply =
            solve("csp",
                  "{`model`: {`type`: `csp`, `define`: {`rows`: `%s`},"
                  "`variables`: {`x`: {`shape`: 4, `min`: 0, `max`: 69}}, `constraints`: ["
                  "`table([x[0], x[1], x[2]], rows)`, `table([x[3], x[2], x[0]], rows)`,"
                  "`table([x[1], x[3], x[2]], rows)`]}, `algorithm`: `%s`, `solutions`: `count`}",
                  rows, algorithms[i]);
        EXPECT(expected > 0 && number_at(reply, "/count") == (double)expected, "not %ld", expected);
        expect_reply(reply, "{`stopped`: `finished`}");
    }
}

/* Rows are listed once they are few. These take three words of values each, and start as many. */
TEST(tables_are_counted_as_their_rows_dwindle) {
    enum { N = 23, ARITY = 6 };
    static int rows[N * N][ARITY];
    int64_t expected = 0;
    for (int r = 0; r < N * N; r++)
        for (int i = 0; i < ARITY; i++) rows[r][i] = (r / N * (i * i + 1) + r * i) % N;
    for (int r = 0; r < N * N; r++)
        for (int s = 0; s < N * N; s++)
            expected +=
                rows[r][4] == rows[s][1] && rows[r][5] == rows[s][3] && rows[r][0] < rows[s][5];
    const char *algorithms[] = {"portfolio", "learning"};
    for (size_t i = 0; i < SD_COUNT(algorithms); i++) {
        json_t *reply = solve(
            "csp",
            "{`model`: {`type`: `csp`, `define`: {`rows`: `[[(r // 23 * (i * i + 1) + r * i) %% 23"
            " for i in range(6)] for r in range(529)]`},"
            "`variables`: {`x`: {`shape`: [2, 6], `min`: 0, `max`: 22}}, `constraints`: ["
            "`table(x[0], rows) and table(x[1], rows)`,"
            "`x[0][4] == x[1][1] and x[0][5] == x[1][3] and x[0][0] < x[1][5]`]},"
            "`algorithm`: `%s`, `solutions`: `count`}",
            algorithms[i]);
        EXPECT(expected > 0 && number_at(reply, "/count") == (double)expected, "not %ld", expected);
        expect_reply(reply, "{`stopped`: `finished`}");
    }
}

/* A band of 20 values: a decomposition is narrow, but its tables are large. */
TEST(auto_counts_a_few_solutions_by_search_and_many_by_structure) {
    const char *relations[] = {"==", "!="};
    const char *replies[] = {"{`algorithm`: `portfolio`, `count`: 3}",
                             "{`algorithm`: `tree_decomposition`, `count`: 2681615217}"};
    for (size_t i = 0; i < SD_COUNT(relations); i++)
        expect_reply(
            solve("csp",
                  "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: 9, `min`: 0, `max`: 19}},"
                  "`constraints`: [`x[0] + x[1] < 2`,{`for`: [`i in range(7)`], `require`: `x[i + "
                  "2] %s (x[i] + x[i "
                  "+ 1]) %% 20`}]},"
                  "`solutions`: `count`}",
                  relations[i]),
            replies[i]);
}

/* Customers lie on a line from the depot, and a van takes three: the best trips end at 12, 9, 6, 3.
 */
TEST(routes_with_a_capacity_are_proved) {
    expect_reply(
        solve_model(
            "`variables`: {`to`: {`shape`: 16, `min`: 0, `max`: 15},"
            "`load`: {`shape`: 16, `min`: 0, `max`: 6}},"
            "`constraints`: [`circuit(to)`, {`for`: [`v in range(4)`], `require`: `load[v] == 0`},"
            "{`for`: [`i in range(16)`], `require`: `to[i] < 4 or load[to[i]] == load[i] + 2`}],"
            "`minimize`: `sum(abs(max(i - 3, 0) - max(to[i] - 3, 0)) for i in range(16))`"),
        "{`status`: `optimal`, `objective`: 60}");
}

TEST(threads_split_a_count_and_a_proof) {
    expect_reply(
        solve("csp",
              "{`model`: {`type`: `csp`, `variables`: {`q`: {`shape`: 10, `min`: 0, `max`: 9}},"
              "`constraints`: [`all_different(q)`, `all_different(q[i] + i for i in range(10))`,"
              "`all_different(q[i] - i for i in range(10))`]},"
              "`algorithm`: `portfolio`, `solutions`: `count`, `threads`: 2}"),
        "{`count`: 724, `stopped`: `finished`}");
    expect_reply(
        solve("csp",
              "{`model`: {`type`: `csp`, `variables`: {`m`: {`shape`: 8, `min`: 0, `max`: 64}},"
              "`constraints`: [{`for`: [`i in range(7)`], `require`: `m[i] < m[i + 1]`},"
              "`all_different(m[j] - m[i] for j in range(8) for i in range(j))`],"
              "`minimize`: `m[7]`}, `algorithm`: `portfolio`, `threads`: 2}"),
        "{`status`: `optimal`, `objective`: 34}");
}

static const char *const RULER =
    "`model`: {`type`: `csp`, `variables`: {`m`: {`shape`: 12, `min`: 0, `max`: 200}}, `minimize`: "
    "`m[11]`,"
    "`constraints`: [{`for`: [`i in range(11)`], `require`: `m[i] < m[i + 1]`},"
    "`all_different(m[j] - m[i] for j in range(12) for i in range(j))`]}";

TEST(a_limit_leaves_the_best_solution_and_a_true_bound) {
    json_t *reply =
        solve("csp", "{%s, `algorithm`: `portfolio`, `limits`: {`nodes`: 20000}}", RULER);
    EXPECT(number_at(reply, "/bound") <= 85 && number_at(reply, "/objective") >= 85,
           "not around 85");
    expect_reply(reply, "{`status`: `feasible`, `stopped`: `nodes`}");
}

TEST(the_trace_of_learning_shows_its_clauses) {
    json_t *reply =
        solve("csp", "{%s, `algorithm`: `learning`, `include`: [`trace`], `limits`: {`nodes`: 60}}",
              RULER);
    size_t index, clauses = 0;
    json_t *event;
    json_array_foreach(find(reply, "/trace"), index, event) {
        if (strcmp(string_at(event, "/event"), "learn") != 0) continue;
        EXPECT(strcmp(string_at(json_array_get(find(reply, "/trace"), index - 1), "/event"),
                      "conflict") == 0,
               "a clause without a conflict");
        clauses += string_at(event, "/clause/0/relation") != NULL;
    }
    EXPECT(clauses > 0, "no clause");
    expect_reply(reply, "{`algorithm`: `learning`}");
}
