/* The fields of a csp request and result, and what is refused. */
#include "../support/request.h"
#include "../support/suite.h"

/* A model of `x`, three integers from -1 to 2, and the rest of its request. */
static json_t *ask(const char *model, const char *request) {
    return solve("csp",
                 "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: 3, `min`: -1, `max`: 2}}, "
                 "%s}%s%s}",
                 model, *request ? ", " : "", request);
}

static void expect_count(const char *constraint, int count) {
    json_t *reply = solve("csp",
                          "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: 3, `min`: -1, "
                          "`max`: 2}}, `constraints`: [`%s`]}, `solutions`: `count`}",
                          constraint);
    ck_assert_msg(number_at(reply, "/count") == count, "%s", constraint);
    json_decref(reply);
}

TEST(values_that_fail_are_no_solution_unless_they_are_skipped) {
    expect_count("6 // x[0] > -9", 48);
    expect_count("not (6 // x[0] > 9)", 48);
    expect_count("x[0] == 0 or 6 // x[0] > -9", 64);
    expect_count("x[x[0]] > -9", 48);
    expect_count("log(x[0]) < 9", 32);
    expect_count("x[0] ** x[1] > -9", 60);
    expect_count("round(x[0] / 3, 1) == 0.7", 16);
}

TEST(a_real_that_overflows_on_the_way_is_no_solution) {
    expect_count("x[0] * 1e308 < 1", 32);
    expect_count("x[0] * 1e307 + 1.7e308 + x[1] < 1", 0);
    expect_count("exp(x[0] * 300) * exp(x[0] * 300) < 1", 16);
    expect_count("x[0] == 2 or x[0] * 1e308 > 1", 32);
    expect_refusal(ask("`constraints`: [`x[0] < 1e308 * 10`]", ""), "/model/constraints/0",
                   "overflow");
}

TEST(a_real_that_cannot_overflow_may_be_rounded) {
    expect_count("floor(6 / x[0]) + 1 == 4", 16);
    expect_count("floor(3 / (x[0] * 0.5)) + 1 == 4", 16);
    expect_count("round(3 / (x[0] - 0.5)) + 1 == 3", 16);
    expect_count("int(3 // (x[0] * 0.5)) * 2 == 6", 16);
    expect_count("ceil(2 / sqrt(x[0] / 2)) + 1 == 3", 16);
    expect_count("floor(log(x[0] / 2)) + 1 == 1", 16);
    expect_count("ceil(1.5 ** x[0]) + 1 == 2", 32);
}

TEST(a_square_is_never_negative) {
    expect_reply(solve("csp",
                       "{`model`: {`type`: `csp`, `variables`: {`r`: {`type`: `real`, `min`: "
                       "-5, `max`: 5}}, `minimize`: `(r - 1) ** 2 + 3`}, `limits`: {`nodes`: 9}}"),
                 "{`bound`: 3}");
}

TEST(a_ratio_of_reals_is_proved_optimal) {
    expect_reply(ask("`maximize`: `(x[0] + 2) / (1.1 * (x[0] > 0) + 0.8 * (x[1] > 0))`", ""),
                 "{`status`: `optimal`, `objective`: 3.6363636363636362}");
}

TEST(globals_have_their_edge_cases) {
    expect_count("all_different([])", 64);
    expect_count("all_different(v for v in x if v != 0)", 34);
    expect_count("circuit(x)", 2);
    expect_count("circuit([x[0]])", 16);
    expect_count("table(x, [])", 0);
    expect_count("table(x, [[0, 1, 2], [0, 1, 2], [5, 5, 5]])", 1);
    expect_count("no_overlap([0, x[0]], [9, 0])", 64);
    expect_count("no_overlap([0, 5], [x[0], 1])", 48);
    expect_count("cumulative([0, x[0]], [2, 0], [1, 9], 1)", 64);
    expect_count("no_overlap([0 for v in x if v > 0], [1 for v in x if v > 0])", 32);
}

TEST(mistakes_are_refused_where_they_are) {
    expect_refusal(ask("`constraints`: [`x[3] > 0`]", ""), "/model/constraints/0", "out of range");
    expect_refusal(ask("`constraints`: [`[v > 0 for v in x]`]", ""), "/model/constraints/0",
                   "all(");
    expect_refusal(ask("`constraints`: [{`require`: `all_different([x])`}]", ""),
                   "/model/constraints/0/require", "flatten");
    expect_refusal(ask("`constraints`: [`all_different(x[0], x[1])`]", ""), "/model/constraints/0",
                   "square brackets");
    expect_refusal(ask("`constraints`: [`no_overlap(x, [1, 2])`]", ""), "/model/constraints/0",
                   "3 and 2");
    expect_refusal(ask("`constraints`: [`no_overlap(x, [1, 2, -1])`]", ""), "/model/constraints/0",
                   "negative");
    expect_refusal(ask("`constraints`: [`table(x, [[1, 2]])`]", ""), "/model/constraints/0",
                   "a row of 2");
    expect_refusal(ask("`constraints`: [`x[0] * 2 ** 62 > x[1]`]", ""), "/model/constraints/0",
                   "overflow");
    expect_refusal(ask("`minimize`: `x[0] * 2 ** 61`", ""), "/model/minimize", "overflow");
    expect_refusal(ask("`minimize`: 0, `maximize`: 0", ""), "/model/maximize", "one objective");
    expect_refusal(ask("`minimize`: 0", "`fix`: {`x`: [null, 7, null]}"), "/fix/x/1", "7");
    expect_refusal(ask("`minimize`: 0", "`algorithm`: `consistency`, `solutions`: 2"), "/solutions",
                   "cannot list");
}

TEST(a_number_in_quotes_does_not_rule_its_choice_out) {
    expect_refusal(ask("`constants`: {`price`: [5, `3`, 4]}, `minimize`: `price[x[0]]`", ""),
                   "/model/minimize", "without quotes");
    expect_refusal(ask("`constants`: {`p`: {`a`: 5, `b`: `3`}}, `minimize`: `p['ab'[x[0]]]`", ""),
                   "/model/minimize", "without quotes");
    expect_reply(ask("`constants`: {`price`: [5, `n/a`, 4]}, `minimize`: `price[x[0]]`", ""),
                 "{`status`: `optimal`, `objective`: 4}");
}

TEST(complete_methods_take_no_real_variable) {
    expect_refusal(solve("csp", "{`model`: {`type`: `csp`, `variables`: {`r`: {`type`: `real`}}}, "
                                "`algorithm`: `learning`}"),
                   "/algorithm", "real variable");
}

TEST(complete_says_whether_there_are_others) {
    const char *model = "`constraints`: [`x[0] < x[1] < x[2]`]";
    expect_reply(ask(model, "`solutions`: 3"), "{`count`: 3, `complete`: false}");
    expect_reply(ask(model, "`solutions`: 4"), "{`count`: 4, `complete`: true}");
    expect_reply(ask(model, "`solutions`: 9"), "{`count`: 4, `complete`: true}");
    expect_reply(ask(model, ""), "{`count`: null, `complete`: null, `assignments`: null}");
    expect_reply(ask("`constraints`: [false]", "`solutions`: `all`"),
                 "{`status`: `infeasible`, `count`: 0, `complete`: true, `assignments`: []}");
}

TEST(with_an_objective_the_best_solutions_come_first) {
    expect_reply(ask("`maximize`: `16 * x[0] + 4 * x[1] + x[2]`", "`solutions`: 3"),
                 "{`status`: `optimal`, `objective`: 42, `objectives`: [42, 41, 40]}");
}

#define FREE                                                                                       \
    "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: %d, `min`: 1, `max`: %s}}}, "          \
    "`solutions`: `count`}"

TEST(counts_grow_past_any_word) {
    expect_reply(solve("csp", FREE, 53, "2"), "{`count`: 9007199254740992}");
    expect_reply(solve("csp", FREE, 54, "2"), "{`count`: `18014398509481984`}");
    expect_reply(solve("csp", FREE, 3, "1e15"),
                 "{`count`: `1000000000000000000000000000000000000000000000`}");
    /* A ring of n has 2^n + 2 colourings in three colours, for an even n. */
    expect_reply(solve("csp",
                       "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: 200, `min`: 1, "
                       "`max`: 3}}, `constraints`: [{`for`: [`i in range(200)`], `require`: "
                       "`x[i] != x[(i + 1) %% 200]`}]}, `solutions`: `count`}"),
                 "{`algorithm`: `tree_decomposition`, `complete`: true, `count`: "
                 "`1606938044258990275541962092341162602522202993782792835301378`}");
}

TEST(a_real_objective_over_integers_is_proved_optimal) {
    expect_reply(
        ask("`constraints`: [`sum(x) == 2`], `minimize`: `19.99 * x[0] + x[1] / 3`", ""),
        "{`status`: `optimal`, `objective`: -19.656666666666666, `assignment`: {`x`: [-1, 1, 2]}}");
    expect_reply(ask("`maximize`: `sqrt(x[0] + 1) - exp(x[1])`", ""),
                 "{`status`: `optimal`, `objective`: 1.3641713663974349}");
}

TEST(penalties_worsen_a_maximum_and_are_listed_by_binding) {
    expect_reply(
        ask("`constraints`: [{`name`: `low`, `for`: [`i in range(3)`], `require`: `x[i] < "
            "2`, `penalty`: `0.75 * i`}], `maximize`: `sum(x)`",
            ""),
        "{`objective`: 4.25, `violated`: [{`pointer`: `/model/constraints/0`, `name`: `low`, "
        "`for`: [{`i`: 0}, {`i`: 1}]}]}");
}

TEST(a_conflict_names_bindings_of_any_kind) {
    expect_reply(ask("`constraints`: [`x[2] >= 0`, {`for`: [`p in [[0, 1], [1, 2], [1, 0]]`], "
                     "`require`: `x[p[0]] < x[p[1]]`}]",
                     "`include`: [`conflict`]"),
                 "{`conflict`: [{`pointer`: `/model/constraints/1`, `for`: [{`p`: [0, 1]}, {`p`: "
                 "[1, 0]}]}]}");
    expect_reply(ask("`constraints`: [{`for`: [`v in x`], `require`: `v > 0`}]",
                     "`fix`: {`x`: [null, 0, null]}, `include`: [`conflict`]"),
                 "{`conflict`: [{`for`: [{`v`: `x[1]`}]}]}");
    expect_reply(
        ask("`constraints`: [`x[0] == 0`], `minimize`: `1 // x[0]`", "`include`: [`conflict`]"),
        "{`conflict`: [{`pointer`: `/model/constraints/0`}, {`pointer`: `/model/minimize`}]}");
}

TEST(a_conflict_cut_short_says_so) {
    expect_reply(
        ask("`constraints`: [`x[0] < x[1]`, `x[1] < x[2]`, `x[0] > 0`, `x[1] != 5 * x[2]`]",
            "`include`: [`conflict`], `algorithm`: `consistency`, `limits`: {`nodes`: 1}"),
        "{`status`: `infeasible`, `stopped`: `nodes`, `conflict_minimal`: false}");
}

TEST(a_hint_that_no_longer_fits_is_only_a_hint) {
    expect_reply(ask("`constraints`: [`sum(x) == 6`]", "`hint`: {`x`: [9, 0, null]}"),
                 "{`assignment`: {`x`: [2, 2, 2]}}");
}

#define CHAIN                                                                                      \
    "{`type`: `csp`, `constants`: {`n`: %d}, `variables`: {`x`: {`shape`: `n`, `min`: 0, `max`: "  \
    "1}}, `constraints`: [{`for`: [`i in range(n)`, `j in range(i)`], `require`: `x[j] <= "        \
    "x[i]`}], "                                                                                    \
    "`maximize`: `sum(x)`}"

TEST(a_hint_survives_a_limit_in_grounding) {
    expect_reply(
        solve("csp", "{`model`: " CHAIN ", `hint`: {`x`: 0}, `limits`: {`memory_mb`: 2}}", 300),
        "{`status`: `feasible`, `stopped`: `memory`, `objective`: 0}");
    /* The check of this hint is short, as it takes the short circuit. */
    expect_reply(
        solve("csp",
              "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: 2, `min`: 0, `max`: 9}},"
              " `constraints`: [`x[0] == 0 or all(x[0] * i != x[1] + 7 for i in range(3000000))`]},"
              " `hint`: {`x`: 0}, `limits`: {`time_ms`: 50}}"),
        "{`status`: `feasible`, `stopped`: `time`, `assignment`: {`x`: [0, 0]}}");
}

TEST(a_hint_too_long_to_check_in_time_is_not_returned) {
    expect_reply(
        solve("csp", "{`model`: " CHAIN ", `hint`: {`x`: 0}, `limits`: {`time_ms`: 1}}", 6000),
        "{`status`: `unknown`, `stopped`: `time`}");
}

#define CATALOGUE                                                                                  \
    "{`model`: {`type`: `csp`, `constants`: {`fits`: [[`steel`, `road`], [`%s`, `gravel`]]},"      \
    " `variables`: {`frame`: {`values`: [`steel`, `carbon`, `size10`]}, `spare`: {`values`: "      \
    "[`carton`]},"                                                                                 \
    " `tyre`: {`values`: [`road`, `gravel`]}}, `constraints`: [`table([frame, tyre], fits)`]},"    \
    " `solutions`: `count`}"

TEST(a_misspelt_string_in_a_table_is_refused_but_one_that_is_just_not_on_offer_is_not) {
    expect_refusal(solve("csp", CATALOGUE, "cabron"), "/model/constraints/0",
                   "did you mean \"carbon\"");
    expect_refusal(solve("csp", CATALOGUE, "Carbon"), "/model/constraints/0", "row 1");
    expect_reply(solve("csp", CATALOGUE, "carbon"), "{`count`: 2}");
    const char *const others[] = {"titanium", "carton", "size12"};
    for (size_t i = 0; i < SD_COUNT(others); i++)
        expect_reply(solve("csp", CATALOGUE, others[i]), "{`count`: 1}");
}

TEST(a_stored_model_opens_whatever_the_spelling_of_its_tables) {
    json_t *request = parse(CATALOGUE, "cabron");
    const char *id = store_model(json_object_get(request, "model"));
    expect_reply(solve("csp", "{`model`: `%s`, `solutions`: `count`}", id), "{`count`: 1}");
    expect_reply(solve("csp", "{`model`: `%s`, `constants`: {`fits`: [[`Steel`, `road`]]}}", id),
                 "{`status`: `infeasible`}");
    json_decref(request);
    forget_models();
}

TEST(a_stored_model_takes_new_constants) {
    json_t *model = parse(CHAIN, 3);
    const char *id = store_model(model);
    expect_reply(solve("csp", "{`model`: `%s`, `fix`: {`x`: [0, null, null]}}", id),
                 "{`objective`: 2}");
    expect_reply(solve("csp", "{`model`: `%s`}", id), "{`objective`: 3}");
    expect_reply(solve("csp", "{`model`: `%s`, `constants`: {`n`: 5}}", id), "{`objective`: 5}");
    json_decref(model);
    forget_models();
}

TEST(loops_that_conditions_cut_short_are_not_too_big) {
    expect_reply(ask("`constraints`: [{`for`: [`i in range(1000) if i < 1`, `j in range(30000)`], "
                     "`require`: `j >= 0 or sum(1 for k in range(10 ** 9))`}]",
                     ""),
                 "{`status`: `feasible`}");
}

TEST(a_model_too_big_to_ground_is_refused_with_its_size) {
    expect_refusal(solve("csp", "{`model`: " CHAIN "}", 20000000), "/model/variables", "20000000");
    expect_refusal(solve("csp", "{`model`: " CHAIN "}", 100000), "/model/constraints/0", "about");
    expect_refusal(ask("`minimize`: `sum(x[i % 3] * x[j % 3] for i in range(10 ** 6) for j in "
                       "range(10 ** 6))`",
                       ""),
                   "/model/minimize", "too big to ground");
}
