/* The named methods take the steps that the textbook does. */
#include "../support/process.h"
#include "../support/request.h"
#include "../support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COLOUR "{`values`: [`red`, `green`, `blue`]}"
#define AUSTRALIA                                                                                  \
    "{`type`: `csp`, `variables`: {`WA`: " COLOUR ", `NT`: " COLOUR ", `SA`: " COLOUR              \
    ", `Q`: " COLOUR ", `NSW`: " COLOUR ", `V`: " COLOUR ", `T`: " COLOUR "}, `constraints`: ["    \
    "`WA != NT`, `WA != SA`, `NT != SA`, `NT != Q`, `SA != Q`, `SA != NSW`, `SA != V`, "           \
    "`Q != NSW`, `NSW != V`]}"
#define QUEENS                                                                                     \
    "{`type`: `csp`, `constants`: {`n`: %d}, `variables`: {`q`: {`shape`: `n`, `min`: 0, `max`: "  \
    "`n - 1`}}, `constraints`: [{`for`: [`d in [-1, 0, 1]`], `require`: "                          \
    "`all_different(q[i] + d * i for i in range(n))`}]}"

/* The trace in short: +x=1 for assign, -x for undo, x<y[1] for revise, and other events by name. */
static void expect_steps(json_t *reply, const char *expected) {
    char text[4000] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    const json_t *step;
    size_t i;
    json_array_foreach(find(reply, "/trace"), i, step) {
        const char *event = string_at(step, "/event");
        if (i > 0) fputc(' ', out);
        if (strcmp(event, "assign") == 0) {
            fprintf(out, "+%s=", string_at(step, "/variable"));
            json_dumpf(find(step, "/value"), out, JSON_ENCODE_ANY);
        } else if (strcmp(event, "undo") == 0) {
            fprintf(out, "-%s", string_at(step, "/variable"));
        } else if (strcmp(event, "revise") == 0) {
            fprintf(out, "%s<%s", string_at(step, "/arc/0"),
                    find(step, "/arc/1") ? string_at(step, "/arc/1") : "");
            json_dumpf(find(step, "/removed"), out, JSON_COMPACT);
        } else {
            fputs(event, out);
        }
    }
    fclose(out);
    ck_assert_str_eq(text, expected);
    json_decref(reply);
}

static json_t *backtrack(int queens, const char *filter, const char *variable, const char *more) {
    return solve("csp",
                 "{`model`: " QUEENS ", `algorithm`: `backtracking`, `params`: {`filter`: `%s`, "
                 "`variable`: `%s`}, %s}",
                 queens, filter, variable, more);
}

TEST(plain_backtracking_assigns_only_consistent_values) {
    expect_steps(backtrack(4, "none", "static", "`include`: [`trace`]"),
                 "+q[0]=0 +q[1]=2 -q[1] +q[1]=3 +q[2]=1 -q[2] -q[1] -q[0] "
                 "+q[0]=1 +q[1]=3 +q[2]=0 +q[3]=2 solution");
    /* The tree of eight queens has 2057 nodes with its root (Knuth, The Art of Computer
     * Programming, 7.2.2). */
    expect_reply(backtrack(8, "none", "static", "`solutions`: `count`"),
                 "{`count`: 92, `stats`: {`nodes`: 2056}}");
}

TEST(forward_checking_gives_up_at_an_empty_domain) {
    expect_steps(backtrack(3, "forward_checking", "static", "`include`: [`trace`]"),
                 "+q[0]=0 q[1]<q[0][0,1] q[2]<q[0][0,2] +q[1]=2 q[2]<q[1][1] -q[1] -q[0] "
                 "+q[0]=1 q[1]<q[0][0,1,2] -q[0] "
                 "+q[0]=2 q[1]<q[0][1,2] q[2]<q[0][0,2] +q[1]=0 q[2]<q[1][1] -q[1] -q[0]");
}

TEST(arc_consistency_refutes_three_queens_with_no_search) {
    expect_reply(backtrack(3, "ac3", "static", "`seed`: 0"),
                 "{`status`: `infeasible`, `stats`: {`nodes`: 0}}");
}

TEST(each_stronger_filter_and_mrv_save_nodes) {
    const char *const settings[][2] = {{"none", "static"},
                                       {"forward_checking", "static"},
                                       {"forward_checking", "mrv"},
                                       {"ac3", "mrv"}};
    double last = 1e9;
    for (int i = 0; i < 4; i++) {
        json_t *reply = backtrack(7, settings[i][0], settings[i][1], "`solutions`: `count`");
        ck_assert(number_at(reply, "/stats/nodes") < last);
        last = number_at(reply, "/stats/nodes");
        expect_reply(reply, "{`count`: 40}");
    }
}

#define PAIR                                                                                       \
    "{`model`: {`type`: `csp`, `variables`: {`a`: {`values`: [3, 1, 2]}, `b`: {`min`: 1, `max`: "  \
    "4}}, `constraints`: [`a < b`]}, `algorithm`: `backtracking`, %s}"

TEST(values_go_as_listed_or_least_constraining_first_and_a_hint_before_both) {
    expect_reply(solve("csp", PAIR, "`seed`: 0"), "{`assignment`: {`a`: 3, `b`: 4}}");
    expect_reply(solve("csp", PAIR, "`params`: {`value`: `lcv`}"),
                 "{`assignment`: {`a`: 1, `b`: 2}}");
    expect_reply(solve("csp", PAIR, "`hint`: {`a`: 2}"), "{`assignment`: {`a`: 2, `b`: 3}}");
}

TEST(the_tree_method_revises_upward_and_then_never_backtracks) {
    expect_steps(solve("csp", "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: 3, `min`: 0, "
                              "`max`: 3}}, `constraints`: [`x[0] > x[1] > x[2]`, `x[2] != 0`]}, "
                              "`algorithm`: `tree`, `include`: [`trace`]}"),
                 "x[2]<[0] x[1]<x[2][0,1] x[0]<x[1][0,1,2] +x[0]=3 +x[1]=2 +x[2]=1 solution");
}

TEST(the_tree_method_needs_a_forest) {
    expect_refusal(solve("csp", "{`model`: " AUSTRALIA ", `algorithm`: `tree`}"), "/algorithm",
                   "lie on a cycle");
    expect_reply(solve("csp", "{`model`: " AUSTRALIA ", `algorithm`: `tree`, `fix`: {`SA`: `red`}, "
                              "`solutions`: `count`}"),
                 "{`count`: 6}");
}

TEST(a_sum_objective_adds_no_edge_to_a_tree_of_ten_thousand) {
    expect_reply(solve("csp",
                       "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: 10000, `min`: "
                       "0, `max`: 2}}, `constraints`: [{`for`: [`i in range(9999)`], "
                       "`require`: `x[i] != x[i + 1]`}], `maximize`: `sum(x)`}, "
                       "`algorithm`: `tree`}"),
                 "{`status`: `optimal`, `objective`: 15000, `stats`: {`backtracks`: 0}}");
}

TEST(cutset_conditioning_cuts_australia_at_south_australia) {
    json_t *reply =
        solve("csp", "{`model`: " AUSTRALIA ", `algorithm`: `cutset`, `include`: [`trace`]}");
    ck_assert_str_eq(string_at(reply, "/trace/1/event"), "cutset");
    ck_assert_str_eq(string_at(reply, "/trace/1/variables/0"), "SA");
    expect_reply(reply, "{`status`: `feasible`, `assignment`: {`SA`: `red`}}");
}

/* A triangle has 24 colourings, and each link of a tail on it has 3. */
TEST(cutset_conditioning_solves_a_tail_that_it_cannot_affect_once) {
    json_t *reply = solve(
        "csp", "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: 23, `min`: 0, `max`: 3}}, "
               "`constraints`: [`x[0] != x[2]`, {`for`: [`i in range(22)`], `require`: `x[i] != "
               "x[i + 1]`}]}, "
               "`algorithm`: `cutset`, `solutions`: `count`}");
    ck_assert_int_lt(json_integer_value(find(reply, "/stats/propagations")), 2 * 22);
    expect_reply(reply, "{`count`: 83682825624, `complete`: true}");
}

TEST(backtracking_tries_a_hint_in_a_later_word_first_and_only_once) {
    expect_reply(
        solve("csp",
              "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: 2, `min`: 0, `max`: 199}}, "
              "`constraints`: [`x[0] == 70 * x[1]`]}, `algorithm`: `backtracking`, `params`: "
              "{`filter`: `none`, "
              "`variable`: `static`}, `hint`: {`x`: [140, null]}, `solutions`: `all`}"),
        "{`count`: 3, `assignments`: [{`x`: [140, 2]}, {`x`: [0, 0]}, {`x`: [70, 1]}]}");
}

TEST(tree_decomposition_solves_the_four_triangles_of_australia) {
    json_t *reply = solve("csp", "{`model`: " AUSTRALIA ", `algorithm`: `tree_decomposition`, "
                                 "`include`: [`trace`], `solutions`: `count`}");
    for (size_t i = 1; i <= 4; i++) {
        const json_t *bag = json_array_get(find(reply, "/trace"), i);
        ck_assert_str_eq(string_at(bag, "/event"), "bag");
        ck_assert_uint_eq(json_array_size(find(bag, "/variables")), 3);
    }
    expect_reply(reply, "{`count`: 18, `complete`: true}");
}

TEST(a_wide_separator_is_hashed) {
    expect_reply(
        solve("csp",
              "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: 6, `min`: 0, "
              "`max`: 29}}, `constraints`: [{`for`: [`i in range(6)`, `j in range(max(i - 3, "
              "0), i)`], `require`: `0 < x[i] - x[j] <= 3 * (i - j) - (i - j > 1)`}]}, "
              "`algorithm`: `tree_decomposition`, `solutions`: `count`}"),
        "{`count`: 3408, `complete`: true}");
}

#define TRIANGLE                                                                                   \
    "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: 3, `min`: 0, `max`: 2}}, "             \
    "`constraints`: [`all_different(x)`, {`for`: [`v in x`], `require`: `v > 0`}]}, "              \
    "`algorithm`: `consistency`, `params`: {`k`: %d}}"

TEST(only_path_consistency_sees_that_a_triangle_needs_three_colours) {
    expect_reply(solve("csp", TRIANGLE, 2),
                 "{`status`: `unknown`, `domains`: {`x`: [[1, 2], [1, 2], [1, 2]]}}");
    expect_reply(solve("csp", TRIANGLE, 3), "{`status`: `infeasible`}");
}

TEST(consistency_that_leaves_one_value_each_has_solved_the_problem) {
    expect_reply(
        solve("csp", "{`model`: " AUSTRALIA ", `algorithm`: `consistency`, `fix`: {`WA`: "
                     "`red`, `NT`: `blue`, `T`: `red`}}"),
        "{`status`: `feasible`, `assignment`: {`V`: `red`}, `domains`: {`SA`: [`green`]}}");
}

TEST(structure_gives_components_a_cutset_and_the_width) {
    expect_reply(solve("csp", "{`model`: " AUSTRALIA ", `include`: [`structure`]}"),
                 "{`structure`: {`components`: [[`WA`, `NT`, `SA`, `Q`, `NSW`, `V`], [`T`]], "
                 "`cutset`: [`SA`], `width`: 2}}");
    expect_reply(solve("csp", "{`model`: " QUEENS ", `include`: [`structure`]}", 5),
                 "{`structure`: {`cutset`: [`q[0]`, `q[1]`, `q[2]`], `width`: 4}}");
}

/* Three variables of over 64 values, so that every set of ranks has several words. The second rule
 * has the form of the first, or a form that differs in one number. */
SEEDED_TEST(domains_of_several_words_agree_with_plain_loops, 6) {
    int size = 65 + (int)sd_random_below(random, 70), gap = 40 + seed, other_gap = gap + seed % 2;
    int count = 0, least = INT32_MAX, left = 0;
    bool is_used[3][135] = {{false}};
    for (int i = 0; i < size * size * size; i++) {
        int a = i % size, b = i / size % size, c = i / size / size;
        if (abs(a - b) <= gap || abs(b - c) <= other_gap || (a + c) % 7 != 3 || b % 5 == 0)
            continue;
        count++;
        least = SD_MIN(least, 3 * abs(a - 70) + abs(c - a) - 2 * b);
        is_used[0][a] = is_used[1][b] = is_used[2][c] = true;
    }
    for (int i = 0; i < 3 * 135; i++) left += is_used[i / 135][i % 135];
    const char *model = text_of(
        "`type`: `csp`, `variables`: {`x`: {`shape`: 3, `min`: 0, `max`: %d}}, `constraints`: ["
        "`abs(x[0] - x[1]) > %d`, `abs(x[1] - x[2]) > %d`, `(x[0] + x[2]) %% 7 == 3`, `x[1] %% 5 "
        "!= 0`]",
        size - 1, gap, other_gap);
    const char *const methods[] = {
        "`cutset`", "`tree_decomposition`", "`backtracking`",
        "`backtracking`, `params`: {`filter`: `ac3`, `value`: `lcv`}",
        "`backtracking`, `params`: {`filter`: `none`, `variable`: `static`}"};
    for (size_t i = 0; i < SD_COUNT(methods); i++) {
        expect_reply(solve("csp", "{`model`: {%s}, `solutions`: `count`, `algorithm`: %s}", model,
                           methods[i]),
                     text_of("{`count`: %d}", count));
        expect_reply(
            solve("csp",
                  "{`model`: {%s, `minimize`: `3 * abs(x[0] - 70) + abs(x[2] - x[0]) - 2 * x[1]`},"
                  " `algorithm`: %s}",
                  model, methods[i]),
            text_of("{`status`: `optimal`, `objective`: %d}", least));
    }
    /* On three variables, strong 3-consistency leaves just the values of solutions. */
    json_t *reply =
        solve("csp", "{`model`: {%s}, `algorithm`: `consistency`, `params`: {`k`: 3}}", model);
    for (int v = 0; v < 3; v++)
        left -= (int)json_array_size(find(reply, text_of("/domains/x/%d", v)));
    ck_assert_int_eq(left, 0);
    json_decref(reply);
}

/* A ring of n has 2^n + 2 colourings, if n is even. Only the shorter has no count past 64 bits. */
TEST(a_cutset_counts_short_and_long_alike) {
    const char *const expected[] = {"{`count`: 1099511627778}",
                                    "{`count`: `1180591620717411303426`}"};
    for (int i = 0; i < 2; i++)
        expect_reply(solve("csp",
                           "{`model`: {`type`: `csp`, `constants`: {`n`: %d}, `variables`: {`x`: "
                           "{`shape`: `n`,"
                           " `min`: 0, `max`: 2}}, `constraints`: [`all(x[i - 1] != x[i %% n] for "
                           "i in range(1, n + 1))`]},"
                           " `algorithm`: `cutset`, `solutions`: `count`}",
                           i ? 70 : 40),
                     expected[i]);
}
