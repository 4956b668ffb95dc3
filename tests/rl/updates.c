/* Each update rule against numbers worked by hand. */
#include "support.h"

/* Four walks through B, C, D, E and A, from Berkeley's CS188. */
#define WALKS                                                                                      \
    "`experience`:[[[`B`,`east`,-1,`C`],[`C`,`east`,-1,`D`],[`D`,`exit`,10,`x`,true]],"            \
    "[[`B`,`east`,-1,`C`],[`C`,`east`,-1,`D`],[`D`,`exit`,10,`x`,true]],"                          \
    "[[`E`,`north`,-1,`C`],[`C`,`east`,-1,`D`],[`D`,`exit`,10,`x`,true]],"                         \
    "[[`E`,`north`,-1,`C`],[`C`,`east`,-1,`A`],[`A`,`exit`,-10,`x`,true]]],`discount`:1"
/* In `b` the logs show a good action, and then take a bad one. */
#define FORK                                                                                       \
    "`experience`:[[[`b`,`good`,8,`end`,true]],[[`a`,`go`,1,`b`],[`b`,`bad`,-4,`end`,true]]],"     \
    "`discount`:0.5,`include`:[`q_values`]"

TEST(direct_evaluation_averages_the_reward_to_go) {
    expect_reply(solve("rl", "{`algorithm`:`direct_evaluation`," WALKS "}"),
                 "{`status`:`approximate`,`states`:[`B`,`C`,`D`,`x`,`E`,`A`],"
                 "`values`:[8,4,10,0,-2,-10],`returns`:[8,8,8,-12],`stats`:{`steps`:12}}");
}

TEST(direct_evaluation_counts_every_visit) {
    expect_reply(solve("rl", "{`algorithm`:`direct_evaluation`,`discount`:1,"
                             "`experience`:[[[0,0,1,0],[0,0,1,0],[0,0,1,1,true]]]}"),
                 "{`values`:[2,0]}");
}

TEST(td_moves_towards_each_sample) {
    expect_reply(solve("rl", "{`algorithm`:`td`,`params`:{`alpha`:0.5}," WALKS "}"),
                 "{`values`:[-1,1.5625,8.75,0,1.75,-5]}");
}

TEST(passive_adp_solves_the_counted_model) {
    expect_reply(solve("rl", "{`algorithm`:`passive_adp`," WALKS "}"),
                 "{`values`:[3,4,10,0,3,-10],`policy`:[`east`,`east`,`exit`,null,`north`,`exit`]}");
}

TEST(q_learning_takes_the_maximum_and_sarsa_the_next_action) {
    expect_reply(
        solve("rl", "{`algorithm`:`q_learning`,`params`:{`alpha`:0.5}," FORK "}"),
        "{`q_values`:[[[`good`,4],[`bad`,-2]],[],[[`go`,1.5]]],`policy`:[`good`,null,`go`]}");
    expect_reply(solve("rl", "{`algorithm`:`sarsa`,`params`:{`alpha`:0.5}," FORK "}"),
                 "{`q_values`:[[[`good`,4],[`bad`,-2]],[],[[`go`,0.5]]]}");
}

TEST(active_td_looks_ahead_in_its_model) {
    expect_reply(solve("rl", "{`algorithm`:`active_td`,`params`:{`alpha`:0.5}," FORK "}"),
                 "{`values`:[0,0,1.5],`q_values`:[[[`good`,8],[`bad`,-4]],[],[[`go`,1]]]}");
}

TEST(the_bonus_enters_the_update) {
    /* In b, good counts as 4 + 6/1 and bad as 0 + 6/1. */
    expect_reply(solve("rl", "{`algorithm`:`q_learning`,`params`:{`alpha`:0.5,`k`:6}," FORK "}"),
                 "{`q_values`:[[[`good`,4],[`bad`,-2]],[],[[`go`,3]]]}");
}

TEST(a_maximum_ranges_over_the_actions_of_the_whole_experience) {
    static const char request[] =
        "{`algorithm`:`q_learning`,`params`:{`alpha`:1},`discount`:1,`experience`:"
        "[[[`b`,`bad`,-4,`end`,true]],[[`a`,`go`,0,`b`]]%s]}";
    EXPECT_NEAR(take_number(solve("rl", request, ""), "/values/2"), -4, 0);
    EXPECT_NEAR(take_number(solve("rl", request, ",[[`b`,`late`,-9,`end`,true]]"), "/values/2"), 0,
                0);
}

TEST(a_schedule_is_a_line_from_the_first_episode_to_the_last) {
    /* Steps of 1, 0.75 and 0.5. */
    expect_reply(solve("rl",
                       "{`algorithm`:`td`,`params`:{`alpha`:{`from`:1,`to`:0.5}},`experience`:"
                       "[[[0,0,8,1,true]],[[0,0,0,1,true]],[[0,0,4,1,true]]]}"),
                 "{`values`:[3,0]}");
}

TEST(truncation_bootstraps_and_done_does_not) {
    static const char *const learners[] = {"td", "q_learning", "sarsa", "active_td"};
    static const char logs[] = "{`algorithm`:`%s`,%s`discount`:0.5,`experience`:"
                               "[[[`b`,0,8,`end`,true]],[[`a`,0,1,`b`,%s]]]}";
    for (size_t i = 0; i < SD_COUNT(learners); i++) {
        const char *alpha = "`params`:{`alpha`:1},";
        expect_reply(solve("rl", logs, learners[i], alpha, "false"), "{`values`:[8,0,5]}");
        expect_reply(solve("rl", logs, learners[i], alpha, "true"), "{`values`:[8,0,1]}");
        expect_reply(
            solve("rl",
                  "{`algorithm`:`%s`,%s`discount`:0.5,`start`:0,`episodes`:3,`max_steps`:1,"
                  "`model`:{`type`:`table`,`transitions`:[[0,0,0,1,1]]}}",
                  learners[i], alpha),
            "{`values`:[1.75],`returns`:[1,1,1],`evaluation`:{`mean`:1}}");
    }
    expect_reply(solve("rl", logs, "direct_evaluation", "", "false"), "{`values`:[8,0,5]}");
    expect_reply(solve("rl", logs, "passive_adp", "", "false"), "{`values`:[8,0,5]}");
}

TEST(a_terminal_state_is_worth_its_state_reward) {
    static const char *const learners[] = {
        "direct_evaluation", "td", "passive_adp", "sarsa", "active_adp", "q_learning", "active_td"};
    for (size_t i = 0; i < SD_COUNT(learners); i++)
        expect_reply(solve("rl",
                           "{`algorithm`:`%s`,`discount`:0.5,`start`:`a`,`episodes`:2,`model`:{"
                           "`type`:`table`,`transitions`:[[`a`,`go`,`z`,1,1]],`terminal`:[`z`],"
                           "`state_rewards`:{`a`:2,`z`:10}},`include`:[`regret`]}",
                           learners[i]),
                     "{`values`:[8,10],`policy`:[`go`,null],`returns`:[8,8],`regret`:[0,0],"
                     "`evaluation`:{`mean`:8,`stderr`:0},`value`:8,`action`:`go`}");
}

TEST(a_passive_learner_skips_logged_steps_that_stray_from_its_policy) {
    expect_reply(solve("rl", "{`policy`:{`b`:`good`}," FORK "}"),
                 "{`algorithm`:`passive_adp`,`values`:[8,0,5],`policy`:[`good`,null,`go`]}");
}

TEST(logged_states_are_equal_however_they_are_spelt) {
    expect_reply(solve("rl", "{`experience`:[[[{`x`:1,`y`:2},0,1,{`y`:2.0,`x`:1}],"
                             "[{`y`:2,`x`:1},`0`,1,1],[1,0,0,`1`,true]]],`discount`:0.5}"),
                 "{`states`:[{`x`:1,`y`:2},1,`1`],`values`:[2,0,0],`policy`:[0,0,null]}");
}

TEST(the_trace_has_the_values_after_each_update) {
    expect_reply(solve("rl", "{`algorithm`:`td`,`params`:{`alpha`:0.5},`include`:[`trace`],"
                             "`discount`:1,`experience`:[[[0,`a`,2,1],[1,`b`,4,0]]]}"),
                 "{`trace`:[{`event`:`update`,`state`:0,`action`:`a`,`reward`:2,`next`:1,"
                 "`values`:[1,0]},{`event`:`update`,`values`:[1,2.5]}]}");
}
