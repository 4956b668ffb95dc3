/* The learners with features. */
#include "support.h"

#define TWO_STEPS                                                                                  \
    "`experience`:[[[{`x`:1},`a`,2,{`x`:2}],[{`x`:2},`b`,4,{`x`:3},true]]],`discount`:0.5,"        \
    "`features`:{`one`:1,`x`:`x`}"

TEST(approximate_td_follows_the_gradient) {
    /* The errors are 2 and 4 - 0.6. */
    expect_reply(solve("rl", "{`algorithm`:`approximate_td`,`params`:{`alpha`:0.1}," TWO_STEPS "}"),
                 "{`weights`:{`*`:{`one`:0.54,`x`:0.88}}}");
    /* At the second step the eligibility is (1, 2) + 0.25 (1, 1). */
    expect_reply(
        solve("rl",
              "{`algorithm`:`approximate_td`,`params`:{`alpha`:0.1,`lambda`:0.5}," TWO_STEPS "}"),
        "{`weights`:{`*`:{`one`:0.625,`x`:0.965}}}");
}

TEST(approximate_q_has_weights_for_each_action) {
    static const char request[] =
        "{`algorithm`:`approximate_q`,`params`:{`alpha`:0.1,`all_actions`:%s},"
        "`initial`:{`version`:1,`weights`:{`c`:{`x`:1}}}," TWO_STEPS "}";
    expect_reply(solve("rl", request, "false"),
                 "{`weights`:{`a`:{`one`:0.2,`x`:0.2},`b`:{`one`:0.4,`x`:0.8},`c`:{`x`:1}}}");
    expect_reply(solve("rl", request, "true"), "{`weights`:{`a`:{`one`:0.3,`x`:0.3}}}");
}

TEST(with_a_feature_for_each_state_counting_is_that_of_a_table) {
    static const char request[] =
        "{`algorithm`:`%s`,`params`:{`alpha`:0.5,`k`:6},`discount`:0.5,%s,`experience`:[["
        "[{`x`:0},`a`,1,{`x`:1}],[{`x`:1},`a`,2,{`x`:0}],[{`x`:0},`a`,1,{`x`:1}],"
        "[{`x`:1},`b`,-3,{`x`:0}],[{`x`:0},`a`,1,{`x`:1}],[{`x`:1},`a`,2,{`x`:0}]]]}";
    json_t *table = solve("rl", request, "q_learning", "`include`:[`q_values`]");
    json_t *linear = solve("rl", request, "approximate_q",
                           "`features`:{`0`:`x == 0`,`1`:`x == 1`},`include`:[`checkpoint`]");
    EXPECT_NEAR(number_at(linear, "/weights/a/0"), number_at(table, "/q_values/0/0/1"), 1e-12);
    EXPECT_NEAR(number_at(linear, "/weights/a/1"), take_number(table, "/q_values/1/0/1"), 1e-12);
    expect_reply(linear, "{`checkpoint`:{`tries`:{`a`:{`0`:3,`1`:2},`b`:{`0`:0,`1`:1}}}}");
}

TEST(a_feature_of_next_is_shared_and_averaged_over_the_outcomes) {
    expect_reply(solve("rl",
                       "{`algorithm`:`approximate_q`,`params`:{`alpha`:0.5},`episodes`:1,"
                       "`features`:{`gain`:`next.x - x`,`one`:1},`model`:{`type`:`rules`,"
                       "`state`:{`x`:{`min`:0,`max`:8,`init`:0}},`terminal`:`x > 0`,`actions`:["
                       "{`name`:`roll`,`reward`:2,`outcomes`:[{`p`:0.75,`set`:{`x`:4}},"
                       "{`p`:0.25,`set`:{`x`:8}}]}]}}"),
                 "{`weights`:{`*`:{`gain`:5},`roll`:{`one`:1}}}");
}

TEST(tiles_lie_where_the_manual_says) {
    /* In cells the state is at (0.6, 1.2). The second grid adds (0.5, 0.5), and starts at 9. */
    expect_reply(solve("rl",
                       "{`algorithm`:`approximate_td`,`params`:{`alpha`:1},`features`:{`tiles`:"
                       "[[`x`,0,1],[`y`,-5,5]],`tilings`:2,`bins`:2},"
                       "`experience`:[[[{`x`:0.3,`y`:1},0,1,{`x`:0,`y`:0},true]]]}"),
                 "{`weights`:{`*`:{`tiles`:[0,1,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0]}}}");
}

TEST(least_squares_fits_a_line) {
    expect_reply(solve("rl",
                       "{`algorithm`:`least_squares`,`features`:{`one`:1,`x`:`x`},`experience`:["
                       "[[{`x`:0},0,1,{`x`:0},true]],[[{`x`:1},0,2,{`x`:0},true]],"
                       "[[{`x`:2},0,6,{`x`:0},true]]]}"),
                 "{`weights`:{`*`:{`one`:0.5,`x`:2.5}}}");
}

TEST(values_that_the_features_can_express_are_found) {
    static const char request[] = "{" WALK ",`discount`:1,`features`:{`one`:1,`x`:`1000 * x`},%s}";
    static const char *const learners[] = {"`algorithm`:`approximate_td`",
                                           "`algorithm`:`least_squares`",
                                           "`algorithm`:`least_squares`,`params`:{`lambda`:1}"};
    for (size_t i = 0; i < SD_COUNT(learners); i++) {
        json_t *reply = learn(parse(request, learners[i]));
        EXPECT_NEAR(number_at(reply, "/weights/*/one"), 3, 1e-3);
        EXPECT_NEAR(take_number(reply, "/weights/*/x"), -0.001, 1e-6);
    }
}

/* With a feature for each state, least squares is the counted model. */
SEEDED_TEST(least_squares_agrees_with_adp, 20) {
    json_t *steps = json_array(), *replies[2];
    for (int i = 0; i < 30; i++)
        json_array_append_new(steps, json_pack("[{si}ii{si}]", "x", i % 3, i / 3 % 2,
                                               (int)sd_random_below(random, 9), "x",
                                               (int)sd_random_below(random, 3)));
    for (int i = 0; i < 2; i++) {
        json_t *request =
            parse("{`discount`:0.9,%s}", i ? "`include`:[`q_values`]"
                                           : "`features`:{`0`:`x == 0`,`1`:`x == 1`,`2`:`x == 2`}");
        json_object_set_new(request, "experience", json_pack("[O]", steps));
        replies[i] = learn(request);
    }
    EXPECT_NEAR(number_at(replies[0], "/weights/1/0"), number_at(replies[1], "/q_values/0/1/1"),
                1e-6);
    expect_reply(replies[0], "{`algorithm`:`least_squares`}");
    expect_reply(replies[1], "{`algorithm`:`active_adp`}");
    json_decref(steps);
}

/* Features are kept by state only where the states are few. */
TEST(unused_states_change_no_weight) {
    static const char *const learners[] = {"approximate_td", "least_squares", "approximate_q",
                                           "policy_search"};
    for (size_t i = 0; i < SD_COUNT(learners); i++) {
        json_t *replies[2];
        for (int is_vast = 0; is_vast < 2; is_vast++)
            replies[is_vast] = learn(parse(
                "{`model`:{`type`:`rules`,`state`:{`x`:{`min`:0,`max`:%d,`init`:3}},"
                "`actions`:[{`name`:`go`,`for`:[`d in [-1, 1]`],`set`:{`x`:`x + d`},`reward`:`x`}],"
                "`terminal`:`x %% 7 == 0`},`features`:{`x`:`x / 7`,`odd`:`x %% 2`},"
                "`algorithm`:`%s`,`episodes`:50,`max_steps`:30}",
                is_vast ? 1 << 30 : 7, learners[i]));
        EXPECT(json_equal(find(replies[0], "/weights"), find(replies[1], "/weights")), "%s",
               learners[i]);
        json_decref(replies[0]);
        json_decref(replies[1]);
    }
}

TEST(divergence_is_explained) {
    expect_refusal(solve("rl", "{" WALK ",`algorithm`:`approximate_q`,`params`:{`alpha`:1},"
                               "`features`:{`x`:`10 * x + 5`}}"),
                   "/params/alpha", "diverged");
}

TEST(start_overrides_only_some_of_a_random_init) {
    json_t *reply =
        solve("rl", "{`algorithm`:`td`,`episodes`:1,`start`:{`y`:7},`model`:{`type`:`rules`,"
                    "`state`:{`x`:{`type`:`real`,`init`:{`uniform`:[0,1]}},`y`:{`min`:0,`max`:9,"
                    "`init`:{`uniform`:[0,3]}},`over`:{`type`:`bool`,`init`:false}},`terminal`:"
                    "`over`,`actions`:[{`name`:`end`,`set`:{`over`:true},`reward`:`x + y`}]}}");
    EXPECT_NEAR(number_at(reply, "/evaluation/stderr"), sqrt(1.0 / 12 / 1000), 0.001);
    EXPECT_NEAR(take_number(reply, "/evaluation/mean"), 7.5, 0.04);
}

TEST(searches_balance_the_pole_alike_on_any_threads) {
    static const char *const searches[] = {"policy_search", "genetic"};
    static const char changes[] = "{`algorithm`:`%s`,`threads`:%d,`episodes`:500,`max_steps`:100,"
                                  "`params`:{`evaluation_episodes`:50}}";
    for (size_t i = 0; i < SD_COUNT(searches); i++) {
        json_t *alone = learn(example("cartpole", parse(changes, searches[i], 1)));
        json_t *together = learn(example("cartpole", parse(changes, searches[i], 3)));
        expect_same(alone, together, "/weights");
        expect_same(alone, together, "/returns");
        expect_same(alone, together, "/evaluation");
        EXPECT(take_number(alone, "/evaluation/mean") > 95, "%s drops the pole", searches[i]);
        expect_reply(together, "{`stats`:{`episodes`:500}}");
    }
}

TEST(a_fault_or_a_limit_on_any_of_the_threads_ends_them_all) {
    static const char request[] =
        "{`model`:{`type`:`rules`,`state`:{`x`:{`min`:0,`max`:30000,`init`:{`uniform`:[0,20000]}}},"
        "`actions`:[{`name`:`stay`,`reward`:`1 / (x - %d)`}]},`algorithm`:`td`,`episodes`:0,"
        "`max_steps`:2,`params`:{`evaluation_episodes`:1e12},`threads`:3,`limits`:{`time_ms`:%d}}";
    expect_refusal(solve("rl", request, 7, 100000), "/model/actions/0/reward", "zero");
    expect_reply(solve("rl", request, 30000, 150), "{`stopped`:`time`,`evaluation`:{}}");
}

TEST(policy_search_goes_on_from_q_learning) {
    json_t *learned = learn(example("pacman", parse("{`episodes`:60,`include`:[`checkpoint`],"
                                                    "`params`:{`evaluation_episodes`:100}}")));
    json_t *request = example("pacman", parse("{`algorithm`:`policy_search`,`episodes`:1,"
                                              "`params`:{`evaluation_episodes`:0}}"));
    json_object_set(request, "initial", find(learned, "/checkpoint"));
    json_t *searched = learn(request);
    expect_same(learned, searched, "/weights");
    EXPECT(number_at(learned, "/weights/*/caught") < 0, "being caught is bad");
    EXPECT(take_number(learned, "/evaluation/mean") > 0, "Pacman mostly loses");
    json_decref(searched);
}

TEST(tile_coding_gets_the_car_up_the_hill) {
    json_t *reply = learn(
        example("mountain-car", parse("{`episodes`:500,`params`:{`evaluation_episodes`:50}}")));
    EXPECT(take_number(reply, "/evaluation/mean") > -170, "the car seldom arrives");
}

/* Take 1 or 2 stones; whoever takes the last wins. The mover loses at multiples of 3. */
#define NIM(utility)                                                                               \
    "`model`:{`type`:`rules`,`state`:{`n`:{`min`:0,`max`:10,`init`:10},`turn`:{`min`:0,`max`:1,"   \
    "`init`:0}},`player`:`turn`,`utility`:" utility ",`actions`:[{`name`:`take`,`for`:"            \
    "[`k in [1, 2]`],`if`:`k <= n`,`set`:{`n`:`n - k`,`turn`:`1 - turn`}}]}"
#define ZERO_SUM NIM("`2 * turn - 1`")
#define NIM_FEATURES                                                                               \
    "`features`:{`lost`:`(1 - 2 * turn) * (n %% 3 == 0)`,`won`:`(1 - 2 * turn) * (n %% 3 > 0)`}"

TEST(q_learning_plays_both_sides) {
    expect_reply(solve("rl", "{" ZERO_SUM ",`omit`:[`returns`]}"),
                 "{`algorithm`:`q_learning`,`value`:1,`action`:`take(1)`,"
                 "`evaluation`:{`mean`:1,`losses`:0}}");
}

TEST(a_game_may_pay_player_0_by_rewards) {
    expect_reply(solve("rl",
                       "{`episodes`:200,`model`:{`type`:`rules`,`player`:`turn`,`terminal`:"
                       "`turn == 2`,`state`:{`turn`:{`min`:0,`max`:2,`init`:0}},`actions`:[{`name`:"
                       "`pay`,`for`:[`r in [1, 5]`],`set`:{`turn`:`turn + 1`},`reward`:`r`}]}}"),
                 "{`policy`:[`pay(5)`,`pay(1)`,null]}");
}

TEST(self_play_gives_an_evaluation_for_the_game_kind) {
    json_t *reply = learn(parse("{" ZERO_SUM "," NIM_FEATURES "}"));
    EXPECT_NEAR(number_at(reply, "/weights/*/lost"), -1, 0.1);
    expect_reply(solve("game",
                       "{" ZERO_SUM ",`start`:{`n`:8},`algorithm`:`minimax`,"
                       "`params`:{`depth`:1},`evaluation`:`%s`}",
                       string_at(reply, "/expression")),
                 "{`action`:`take(2)`}");
    expect_reply(reply, "{`algorithm`:`approximate_td`,`evaluation`:{`mean`:1}}");
}

TEST(self_play_learns_each_utility_of_a_general_sum_game) {
    json_t *reply = learn(parse("{" NIM("[`2 * turn - 1`,`3 - 6 * turn`]") "," NIM_FEATURES "}"));
    EXPECT_NEAR(number_at(reply, "/weights/0/won"), 1, 0.1);
    EXPECT_NEAR(take_number(reply, "/weights/1/won"), -3, 0.3);
}
