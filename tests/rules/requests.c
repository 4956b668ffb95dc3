/* What a user sees of `rules` models. */
#include "support/files.h"
#include "support/request.h"
#include "support/suite.h"

#include <stdio.h>
#include <stdlib.h>

#define COUNTER "`state`: {`x`: {`min`: 0, `max`: 9, `init`: 0}}"
#define ROW "`state`: {`v`: {`shape`: 3, `min`: 0, `max`: 9, `init`: [1, 2, 3]}}"

static json_t *search(const char *model, const char *request) {
    return solve("search", "{`model`: {`type`: `rules`, %s}, %s}", model, request);
}

static json_t *decide(const char *model, const char *request) {
    return solve("mdp", "{`model`: {`type`: `rules`, %s}, %s}", model, request);
}

/* The state after one step. */
static void expect_step(const char *set, const char *next) {
    char expected[200];
    snprintf(expected, sizeof expected, "{`states`: [{}, {`v`: %s}]}", next);
    expect_reply(solve("search",
                       "{`model`: {`type`: `rules`, " ROW
                       ", `actions`: [{`name`: `a`, `set`: %s}]},"
                       " `goal`: `v != [1, 2, 3]`}",
                       set),
                 expected);
}

TEST(every_set_reads_the_old_state) {
    expect_step("{`v[0]`: `v[1]`, `v[1]`: `v[0]`}", "[2, 1, 3]");
    expect_step("{`v[k] for k in range(3)`: `v[2 - k]`}", "[3, 2, 1]");
    expect_step("{`v[k] for k in range(v[1]) if k`: 7, `v[v[1]]`: `v[1]`}", "[1, 7, 2]");
    expect_step("{`v`: `v[1:] + v[:1]`}", "[2, 3, 1]");
    expect_step("{`v`: 4}", "[4, 4, 4]");
    expect_step("{`v[0]`: `8 / 2`}", "[4, 2, 3]");
}

TEST(writes_to_one_cell_agree_or_come_in_layers) {
    expect_step("{`v[1]`: 5, `v[v[0]]`: 5}", "[1, 5, 3]");
    expect_step("[{`v`: 0, `v[0]`: 0}, {`v[v[0]]`: 5}]", "[0, 5, 0]");
    expect_step("[{`v[1]`: 99}, {`v[v[0]]`: 5}]", "[1, 5, 3]");
    expect_refusal(search(ROW ", `actions`: [{`name`: `a`, `set`: {`v[1]`: 4, `v[v[0]]`: 5}}]",
                          "`goal`: false"),
                   "/model/actions/0/set/v[v[0]]", "v[1] is set to two different values");
}

TEST(a_fault_while_solving_names_the_state_and_the_action) {
    expect_refusal(
        search(COUNTER ", `actions`: [{`name`: `add`, `for`: [`n in [4]`], `set`: {`x`: `x + n`}}]",
               "`goal`: `x == 5`"),
        "/model/actions/0/set/x",
        "x cannot be 12: its bounds are 0 and 9, for action \"add(4)\", in state {\"x\":8}");
    expect_reply(search(COUNTER ", `define`: {`share`: `1 + 6 // (2 - x)`}, `actions`: [{`name`: "
                                "`a`, `if`: `share`, `set`: {`x`: `x + 1`}}]",
                        "`goal`: false"),
                 "{`pointer`: `/model/define/share`, `column`: 7}");
    expect_refusal(search(ROW ", `actions`: []", "`goal`: `v[v[0] - 2] == 0`"), "/goal",
                   "may not be negative, in state");
    expect_refusal(search(COUNTER ", `actions`: [{`name`: `a`, `cost`: `x - 1`}]", "`goal`: false"),
                   "/model/actions/0/cost", "negative");
    expect_refusal(
        search(COUNTER ", `actions`: [{`name`: `a`, `set`: {`x`: `1 / 2`}}]", "`goal`: false"),
        "/model/actions/0/set/x", "holds integers");
}

TEST(what_is_never_evaluated_does_not_fail) {
    expect_reply(
        search(COUNTER
               ", `define`: {`never`: `1 // 0`}, `actions`: [{`name`: `a`, `let`: {`q`: `6 // x`},"
               " `if`: `x < 9 or never`, `set`: {`x`: `q if x else 2`}}]",
               "`goal`: `x == 3`"),
        "{`cost`: 2}");
}

TEST(labels_spell_their_bindings) {
    expect_reply(search("`constants`: {`ways`: [[`N`, 2]], `item`: [{`k`: 1}]}, " COUNTER
                        ", `actions`: [{`name`: `go`, `set`: {`x`: 1},"
                        " `for`: [`d, n in ways`, `p in [[1, -1]]`, `h in [0.5]`, `b in [x == 0]`, "
                        "`o in item`]}]",
                        "`goal`: `x`"),
                 "{`actions`: [`go(N,2,[1,-1],0.5,true,{k:1})`]}");
}

TEST(one_label_may_serve_several_rules_but_not_at_once) {
#define TWINS(second)                                                                              \
    COUNTER ", `actions`: [{`name`: `a`, `if`: `x < 2`, `set`: {`x`: `x + 1`}}, {`name`: `a`, "    \
            "`if`: `" second "`, `set`: {`x`: 9}}]"
    expect_reply(search(TWINS("x == 2"), "`goal`: `x == 9`"), "{`actions`: [`a`, `a`, `a`]}");
    expect_refusal(search(TWINS("x == 1"), "`goal`: `x == 9`"), "/model/actions/1",
                   "two legal actions");
}

TEST(a_terminal_state_may_be_a_goal_but_is_not_left) {
#define STOPS                                                                                      \
    COUNTER ", `terminal`: `x == 2`, `actions`: [{`name`: `a`, `set`: {`x`: `x + 1`}, `cost`: "    \
            "`next.x`}]"
    expect_reply(search(STOPS, "`goal`: `x == 2`"), "{`cost`: 3}");
    expect_reply(search(STOPS, "`goal`: `x == 3`"), "{`status`: `infeasible`}");
}

TEST(a_start_overrides_some_variables_and_supplies_the_rest) {
#define PARTLY                                                                                     \
    "`state`: {`v`: {`shape`: 2, `values`: [0, `0`, `b`], `init`: `0`}, `f`: {`type`: `bool`}, "   \
    "`r`: {`type`: `real`, `init`: `1 / 4`}}, `actions`: []"
    expect_reply(search(PARTLY, "`start`: {`f`: true, `v`: [null, 0]}, `goal`: true"),
                 "{`states`: [{`v`: [`0`, 0], `f`: true, `r`: 0.25}]}");
    expect_refusal(search(PARTLY, "`start`: {`v`: `b`}, `goal`: true"), "/start",
                   "f needs a value");
    expect_refusal(search(PARTLY, "`start`: {`f`: true, `v`: [0]}, `goal`: true"), "/start/v",
                   "expected 2 items");
    expect_refusal(search(PARTLY, "`start`: {`f`: true, `v`: [0, 1]}, `goal`: true"), "/start/v/1",
                   "not among its values");
    expect_refusal(search(PARTLY, "`start`: {`F`: true}, `goal`: true"), "/start/F",
                   "unknown variable");
}

TEST(a_request_replaces_constants_of_a_stored_model) {
    json_t *model =
        parse("{`type`: `rules`, `constants`: {`size`: 2}, `state`: {`v`: {`shape`: `size`, `min`: "
              "0, `max`: `size`,"
              " `init`: `range(size)`}}, `actions`: [{`name`: `a`, `set`: {`v`: `size`}}]}");
    const char *id = store_model(model);
#define ASK(constants)                                                                             \
    solve("search", "{`model`: `%s`, `goal`: `v[0] == size`, `constants`: " constants "}", id)
    expect_reply(ASK("{`size`: 3}"), "{`states`: [{`v`: [0, 1, 2]}, {`v`: [3, 3, 3]}]}");
    expect_reply(ASK("null"), "{`states`: [{`v`: [0, 1]}, {`v`: [2, 2]}]}");
    expect_refusal(ASK("{`sise`: 3}"), "/constants/sise", "did you mean \"size\"");
    expect_refusal(ASK("{`size`: [1, null]}"), "/constants/size/1", "expected");
    json_decref(model);
    forget_models();
}

TEST(outcomes_follow_their_action_and_add_to_its_reward) {
    expect_reply(decide(COUNTER ", `terminal`: `x > 0`, `actions`: [{`name`: `a`, `set`: {`x`: 1}, "
                                "`reward`: `10 * next.x`, `outcomes`: ["
                                "{`p`: 0.5}, {`p`: `1 / 4`, `for`: [`n in range(2, 9)`], `if`: `n "
                                "< 4`, `set`: {`x`: `n`}, `reward`: `n`},"
                                "{`p`: `1 - 0.7 - 0.3 - 1e-16`, `set`: {`x`: 99}}]}]",
                        "`discount`: 1"),
                 "{`value`: 18.75}");
    expect_refusal(
        decide(COUNTER
               ", `actions`: [{`name`: `a`, `outcomes`: [{`p`: 0.33, `for`: [`i in range(3)`]}]}]",
               "`discount`: 0.5"),
        "/model/actions/0/outcomes", "sum to 0.99, not 1, for action \"a\", in state {\"x\":0}");
}

TEST(a_policy_is_an_expression) {
    expect_reply(decide(COUNTER ", `terminal`: `x > 2`, `actions`: [{`name`: `add`, `for`: [`n in "
                                "[1, 2]`], `set`: {`x`: `x + n`}, `reward`: `n * n`}]",
                        "`discount`: 1, `algorithm`: `policy_evaluation`, `policy`: `'add(2)' if x "
                        "== 1 else 'add(1)'`"),
                 "{`value`: 5}");
}

TEST(loops_too_long_to_unroll_keep_their_meaning) {
    const char *wide = "`state`: {`x`: {`min`: 0, `max`: 1000000, `init`: 300}}";
    expect_reply(solve("search",
                       "{`model`: {`type`: `rules`, %s, `actions`: [{`name`: `take`, `for`: [`n in "
                       "range(x + 1) if n %% 299 == 0`],"
                       " `set`: {`x`: `x - n`}}]}, `goal`: `x == 1`}",
                       wide),
                 "{`actions`: [`take(299)`]}");
    expect_reply(solve("search",
                       "{`model`: {`type`: `rules`, %s, `actions`: [{`name`: `a`, `set`: {`x`: "
                       "`sum(range(x))`}}]},"
                       " `goal`: `x != 300`}",
                       wide),
                 "{`states`: [{`x`: 300}, {`x`: 44850}]}");
    expect_reply(
        decide(COUNTER
               ", `terminal`: `x`, `actions`: [{`name`: `roll`, `set`: {`x`: 1}, `outcomes`: ["
               "{`for`: [`i in range(100)`, `j in range(100)`], `p`: 0.0001, `reward`: `i + j`}]}]",
               "`discount`: 1"),
        "{`value`: 99}");
}

TEST(the_showcase_has_its_known_costs) {
    static const char *const cases[][2] = {
        {"showcase/search-sokoban.json", "{`status`: `optimal`, `cost`: 26}"},
        {"showcase/search-village-planner.json", "{`status`: `optimal`, `cost`: 25}"},
        {"showcase/search-pacman-safe-passage.json", "{`status`: `optimal`, `cost`: 20}"}};
    for (size_t i = 0; i < SD_COUNT(cases); i++) {
        char *text = read_data_set(cases[i][0]);
        if (text) expect_reply(solve_text("search", text), cases[i][1]);
        free(text);
    }
}

TEST(an_array_of_strings_may_start_as_an_expression) {
    expect_reply(search("`state`: {`v`: {`shape`: 2, `values`: [`a`, `b`, `[c`],"
                        "`init`: `['ab'[i] for i in range(2)]`},"
                        "`w`: {`shape`: 1, `values`: [`[c`], `init`: `[c`}}, `actions`: []",
                        "`goal`: true"),
                 "{`states`: [{`v`: [`a`, `b`], `w`: [`[c`]}]}");
    expect_refusal(search("`state`: {`v`: {`shape`: 1, `values`: [`a`], `init`: `['b']`}},"
                          "`actions`: []",
                          "`goal`: true"),
                   "/model/state/v/init", "not among its values");
}
