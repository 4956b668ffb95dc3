/* What `auto` picks, and what is refused. */
#include "support.h"

#include <stdio.h>

#define LOGS "`experience`:[[[{`x`:0},`on`,1,{`x`:1}]]]"
#define PLAIN "`features`:{`x`:`x`}"

static void expect_pick(const char *members, const char *algorithm) {
    char expected[64];
    snprintf(expected, sizeof expected, "{`algorithm`:`%s`}", algorithm);
    expect_reply(solve("rl", "{%s,`limits`:{`nodes`:100}}", members), expected);
}

TEST(auto_picks_a_learner_that_fits) {
    expect_pick(WALK, "active_adp");
    expect_pick(WALK ",`params`:{`alpha`:0.5}", "q_learning");
    expect_pick(WALK ",`policy`:`'on'`", "passive_adp");
    expect_pick(WALK "," PLAIN, "policy_search");
    expect_pick(WALK "," PLAIN ",`policy`:`'on'`", "least_squares");
    expect_pick(WALK ",`features`:{`x`:`next.x`}", "approximate_q");
    expect_pick(WALK ",`features`:{`tiles`:[[`x`,0,3]]}", "approximate_q");
    expect_pick(LOGS, "active_adp");
    expect_pick(LOGS "," PLAIN, "least_squares");
}

TEST(real_variables_are_features_by_default) {
    json_t *reply =
        learn(example("cartpole", parse("{`algorithm`:null,`features`:null,`max_steps`:50,"
                                        "`episodes`:300}")));
    EXPECT(find(reply, "/weights/push(0)/1") && find(reply, "/weights/push(1)/theta"), "features");
    EXPECT(number_at(reply, "/evaluation/mean") > 45, "the pole falls");
    expect_reply(reply, "{`algorithm`:`policy_search`}");
}

TEST(with_both_the_logs_teach_and_the_model_evaluates) {
    expect_reply(solve("rl", "{" WALK ",`discount`:1,`episodes`:5,"
                             "`experience`:[[[{`x`:0},`on`,50,{`x`:1}]]]}"),
                 "{`values`:[50,0],`evaluation`:{`mean`:3,`episodes`:5},`stats`:{`steps`:1}}");
}

TEST(stray_spaces_in_logs_are_refused) {
    expect_refusal(solve("rl", "{`experience`:[[[`on`,0,1,` on `],[`on`,0,1,`off`]]]}"),
                   "/experience", "\" on \" and \"on\" are different states");
    expect_refusal(solve("rl", "{`experience`:[[[0,`go\\n`,1,1],[1,`go`,1,2]]]}"), "/experience",
                   "and \"go\" are different actions");
    expect_refusal(solve("rl", "{`experience`:[[[1,`go `,1,`end`],[2,`go`,1,`end`]]]}"),
                   "/experience", "are different actions");
    expect_refusal(
        solve("rl", "{`experience`:[[[{`n`:1},`go `,1,{`n`:10}],[{`n`:2},`go`,1,{`n`:20}]]]}"),
        "/experience", "are different actions");
    static const char plans[] = "`experience`:[[[{`plan`:`pro `},0,1,{`plan`:`pro`}]]]";
    expect_refusal(solve("rl", "{%s}", plans), "/experience", "are different states");
    expect_refusal(solve("rl", "{%s,`features`:{`pro`:`plan == 'pro'`}}", plans), "/experience",
                   "\"pro \" and \"pro\" are different values");
    expect_refusal(solve("rl", "{`algorithm`:`td`,`experience`:[[[`on `,0,1,`off`]]],"
                               "`initial`:{`version`:1,`values`:[[`on`,1,1]]}}"),
                   "/experience", "are different states");
}

TEST(spaces_that_are_meant_are_let_be) {
    expect_reply(solve("rl", "{`experience`:[[[`x  `,` `,1,` x `],[` x `,``,1,`  x`]]]}"),
                 "{`states`:[`x  `,` x `,`  x`]}");
    expect_reply(solve("rl", "{`experience`:[[[``,`a`,0,`a`],[`a`,`a `,1,`aa `]],"
                             "[[`a`,` `,0,`a `]]]}"),
                 "{`states`:[``,`a`,`aa `,`a `]}");
    expect_reply(solve("rl", "{`algorithm`:`td`,`experience`:[[[`on `,0,1,`on`]]],"
                             "`initial`:{`version`:1,`values`:[[`on`,1,1],[`on `,1,1]]}}"),
                 "{`states`:[`on`,`on `]}");
    static const char *const meant[] = {
        "`experience`:[[[[],`the`,0,[`the`]],[[`the`],` the`,1,[`the`,` the`]]]]",
        "`experience`:[[[{`typed`:`a`},` `,0,{`typed`:`a `}]]]",
        "`experience`:[[[{`n`:1},`go`,0,{`n`:2}],[{`n`:2},`go `,1,{`n`:1}]]],`features`:{`n`:`n`},"
        "`algorithm`:`approximate_q`,"
        "`initial`:{`version`:1,`weights`:{`go`:{`n`:1},`go `:{`n`:2}}}",
    };
    for (size_t i = 0; i < SD_COUNT(meant); i++)
        expect_reply(solve("rl", "{%s}", meant[i]), "{`status`:`approximate`}");
}

#define HEATER(members)                                                                            \
    "{`episodes`:5,`model`:{`type`:`table`,`transitions`:[[`warm`,`on`,`cool`,1],"                 \
    "[`warm`,`off`,`cool`,1],[`cool`,`on`,`warm`,1],[`Cool `,`off`,`cool`,1,5]]}," members "}"

TEST(a_misspelt_state_of_a_table_is_refused_unless_it_is_a_start_or_was_learned) {
    expect_refusal(solve("rl", HEATER("`start`:`warm`")), "/model/transitions",
                   "no row enters state \"Cool \"");
    json_t *first = solve("rl", HEATER("`starts`:{`warm`:1,`Cool `:1},`include`:[`checkpoint`]"));
    json_t *again = parse(HEATER("`start`:`warm`"));
    json_object_set(again, "initial", find(first, "/checkpoint"));
    expect_reply(first, "{`status`:`approximate`}");
    expect_reply(learn(again), "{`status`:`approximate`}");
}

TEST(faults_are_named_with_their_place) {
    static const struct {
        const char *members, *pointer, *detail;
    } cases[] = {
        {"`discount`:1", "/model", "experience"},
        {"`model`:{`type`:`table`,`transitions`:[[0,0,0,1]]}", "/start", "begin somewhere"},
        {GRIDWORLD ",`start`:[0,0],`starts`:[[[0,0],1]]", "/starts", "not both"},
        {GRIDWORLD ",`starts`:[[[0,0],0]]", "/starts", "above 0"},
        {GRIDWORLD ",`starts`:`x - 1`", "/starts", "below 0"},
        {GRIDWORLD ",`algorithm`:`sarsa`,`policy`:`'N'`", "/policy", "passive"},
        {GRIDWORLD ",`policy`:[[[0,2],`N`]]", "/policy", "no action for state"},
        {GRIDWORLD ",`algorithm`:`td`," PLAIN, "/features", "approximate_td"},
        {GRIDWORLD ",`algorithm`:`genetic`", "/features", "needs"},
        {GRIDWORLD ",`algorithm`:`td`,`include`:[`q_values`]", "/include/0", "states only"},
        {GRIDWORLD ",`params`:{`exploration`:`ucb`,`k`:1}", "/params/k", "bonus"},
        {GRIDWORLD ",`params`:{`alpha`:2}", "/params/alpha", "from 0 to 1"},
        {GRIDWORLD ",`params`:{`alpha`:1,`known_transitions`:true}", "/params/known_transitions",
         "q_learning"},
        {GRIDWORLD ",`features`:{`tiles`:[[`x`,3,0]]}", "/features/tiles/0/2", "above low"},
        {GRIDWORLD ",`features`:{`tiles`:[[`x`,0,3],[`y`,0,3]],`bins`:5000}", "/features",
         "fewer bins"},
        {WALK ",`algorithm`:`approximate_td`,`features`:{`f`:`next.x`}", "/features/f", "V(s)"},
        {WALK ",`experience`:[[[{`x`:0},`off`,1,{`x`:1}]]]", "/experience/0/0/1", "no action"},
        {LOGS ",`features`:{`f`:`next.x`}", "/features/f", "model"},
        {LOGS ",`features`:{`f`:`y`}", "/features/f", "y"},
        {LOGS ",`episodes`:10", "/episodes", "read once"},
        {LOGS ",`start`:{`x`:0}", "/start", "model"},
        {LOGS ",`include`:[`regret`]", "/include/0", "no episodes"},
        {LOGS ",`algorithm`:`genetic`," PLAIN, "/experience", "logs"},
        {"`experience`:[[0,0,1,1]]", "/experience/0/0", "a row"},
        {"`experience`:[[[0.5,0,1,1]]]", "/experience/0/0/0", "a label"},
        {"`experience`:[[[0,0,1,1]]]," PLAIN, "/experience/0/0/0", "{variable: value}"},
        {"`experience`:[[[{`x`:0},0,1,{`x`:`a`}]]]," PLAIN, "/experience/0/0/3/x", "sort"},
        {"`experience`:[[[0,0,1,0]]],`discount`:1", "/discount", "no bound"},
        {"`experience`:[[[0,0,1e308,0],[0,0,1e308,0]]],`algorithm`:`q_learning`", "/experience",
         "scale them down"},
    };
    for (size_t i = 0; i < SD_COUNT(cases); i++)
        expect_refusal(solve("rl", "{%s}", cases[i].members), cases[i].pointer, cases[i].detail);
}
