/* The `table` and `gridworld` models, as requests and as worlds. */
#include "model/table.h"
#include "protocol/stored.h"
#include "support/request.h"
#include "support/suite.h"

#define TABLE(members) "{`discount`:0.5,`model`:{`type`:`table`," members "}}"
#define GRID(members) "{`discount`:0.5,`model`:{`type`:`gridworld`," members "}}"
#define STARTING_AT "{`discount`:1,`start`:%s,`model`:{`type`:`gridworld`,`rows`:[[`#`,1]]}}"

TEST(probabilities_must_sum_to_1) {
    expect_refusal(solve("mdp", TABLE("`transitions`:[[`a`,`wait`,`a`,1],[`a`,`go`,`a`,0.33],"
                                      "[`a`,`go`,`a`,0.33],[`a`,`go`,`a`,0.33]]")),
                   "/model/transitions/1", "state \"a\", action \"go\" sum to 0.99");
    expect_refusal(solve("mdp", TABLE("`transitions`:[[7,1,7,0]]")), "/model/transitions/0",
                   "state 7, action 1 sum to 0");
    expect_refusal(solve("mdp", TABLE("`transitions`:[[0,0,0,-1],[0,0,0,2]]")),
                   "/model/transitions/0/3", "at least 0");
    expect_refusal(solve("mdp", TABLE("`P`:[[[1,0],[0.5,0.4]]]")), "/model/P/0/1",
                   "state 1, action 0 sum to 0.9");
    expect_reply(solve("mdp", TABLE("`transitions`:[[0,0,0,0.3333333,3],[0,0,0,0.3333333,3],"
                                    "[0,0,0,0.3333333,3]]")),
                 "{`values`:[6]}");
}

TEST(a_state_without_rows_is_terminal_or_a_typo) {
    expect_refusal(solve("mdp", TABLE("`transitions`:[[`a`,0,`a`,1],[`a`,1,`b`,1]]")),
                   "/model/transitions/1", "state \"b\" is entered but has no rows");
    expect_refusal(solve("mdp", TABLE("`transitions`:[[0,0,0,0.5],[0,0,0,0],[0,0,1,0.5]]")),
                   "/model/transitions/2", "state 1 is entered");
    expect_reply(solve("mdp", TABLE("`transitions`:[[`a`,0,`b`,1,2,true]]")),
                 "{`states`:[`a`,`b`],`values`:[2,0],`policy`:[0,null]}");
    expect_refusal(solve("mdp", TABLE("`transitions`:[[0,0,0,1]],`terminal`:[`0`]")),
                   "/model/terminal/0", "did you mean 0");
}

#define HEATER(state, members)                                                                     \
    "{`discount`:0.5," members "`model`:{`type`:`table`,`transitions`:[[`warm`,`on`,`cool`,1],"    \
    "[`warm`,`off`,`3`,1],[`cool`,`on`,`warm`,1],[`3`,`on`,`warm`,1]," state "]}}"

TEST(a_misspelt_source_state_is_refused_where_that_is_plain) {
    expect_refusal(
        solve("mdp", HEATER("[`Cool `,`off`,`cool`,1]", "")), "/model/transitions",
        "no row enters state \"Cool \", and it has just the actions that state \"cool\"");
    expect_refusal(solve("mdp", HEATER("[3,`off`,`cool`,1]", "")), "/model/transitions", "state 3");
    expect_refusal(solve("mdp", HEATER("[`cool`,`off`,`3`,0.25],[`col`,`off`,`3`,0.75]", "")),
                   "/model/transitions/4", "row 5, of state \"col\", has the rest");
    const char *solved = "{`status`:`optimal`}";
    expect_reply(solve("mdp", HEATER("[`Cool`,`off`,`cool`,1]", "`start`:`Cool`,")), solved);
    expect_reply(solve("mdp", HEATER("[`Cool`,`off`,`Cool`,1]", "")), solved);
    expect_reply(solve("mdp", HEATER("[`Cool`,`on`,`cool`,1]", "")), solved);
    expect_reply(solve("mdp", HEATER("[`cold`,`off`,`cool`,1]", "")), solved);
}

TEST(state_rewards_are_paid_on_leaving_and_by_terminal_states) {
    expect_reply(solve("mdp", TABLE("`transitions`:[[`end`,0,`a`,0.1,99],{`s`:`a`,`a`:`go`,"
                                    "`s2`:`end`,`p`:1,`r`:1}],`terminal`:[`end`],"
                                    "`state_rewards`:{`a`:2,`end`:8}")),
                 "{`states`:[`end`,`a`],`values`:[8,7],`policy`:[null,`go`]}");
    expect_refusal(
        solve("mdp", TABLE("`transitions`:[[`cool`,0,`cool`,1]],`state_rewards`:{`col`:1}")),
        "/model/state_rewards/col", "did you mean \"cool\"");
    expect_refusal(solve("mdp", TABLE("`transitions`:[[0,0,0,1]],`state_rewards`:[[0,0],[0,1]]")),
                   "/model/state_rewards/1/0", "already has a reward");
}

TEST(integer_states_come_in_order_and_differ_from_strings) {
    expect_reply(solve("mdp", TABLE("`transitions`:[[5,0,-2,1,1],[-2,0,9000000000,1],"
                                    "[9000000000,0,9000000000,1,2]]")),
                 "{`states`:[-2,5,9000000000],`values`:[2,2,4]}");
    expect_reply(solve("mdp", TABLE("`transitions`:[[1,1,`1`,1],[`1`,`1`,`1`,1,2]]")),
                 "{`states`:[1,`1`],`values`:[2,4],`policy`:[1,`1`]}");
}

TEST(dense_arrays_are_read_and_their_shapes_checked) {
    expect_reply(solve("mdp", TABLE("`P`:[[[1,0],[0,1]],[[0,1],[0,0]]],`R`:[[0,1],[2,null]]")),
                 "{`states`:[0,1],`values`:[3,4],`policy`:[1,0]}");
    expect_refusal(solve("mdp", TABLE("`P`:[[[1,0],[0,1]]],`R`:[[0,1]]")), "/model/R",
                   "2 rows of 1, not 1 of 2");
    expect_refusal(solve("mdp", TABLE("`P`:[[[1,0]],[[0,1]]]")), "/model/P/0", "square");
    expect_refusal(solve("mdp", TABLE("`P`:[[[1,0],[1]]]")), "/model/P/0/1", "1 probabilities");
    expect_refusal(solve("mdp", TABLE("`P`:[[[1]]],`R`:[[null]]")), "/model/R/0", "no action");
    expect_refusal(solve("mdp", TABLE("`P`:[[[1]]],`transitions`:[]")), "/model/P", "not both");
    expect_refusal(solve("mdp", TABLE("`transitions`:[]")), "/model/transitions", "a row");
}

TEST(a_gridworld_is_checked) {
    expect_refusal(solve("mdp", GRID("`rows`:[[` `,1],[` `]]")), "/model/rows/1", "1 cells");
    expect_refusal(solve("mdp", GRID("`rows`:[[`S`,`S`]]")), "/model/rows/0/1", "second start");
    expect_refusal(solve("mdp", GRID("`rows`:[[`x`]]")), "/model/rows/0/0", "\"#\"");
    expect_refusal(solve("mdp", GRID("`rows`:[[`#`]]")), "/model/rows", "not a wall");
    expect_refusal(solve("mdp", STARTING_AT, "[0,0]"), "/start", "wall");
    expect_refusal(solve("mdp", STARTING_AT, "[0,1]"), "/start", "outside");
    expect_reply(solve("mdp", STARTING_AT, "[1,0]"),
                 "{`value`:1,`action`:`exit`,`states`:[[1,0]]}");
}

TEST(an_action_without_quotes_gets_a_hint) {
    const char *const request =
        "{`discount`:0.5,`policy`:`%s`,`model`:{`type`:`gridworld`,`rows`:[[` `,1]]}}";
    expect_refusal(solve("mdp", request, "N"), "/policy", "needs quotes: \"'N'\"");
    expect_refusal(solve("mdp", request, "E if x < 1 else W"), "/policy", "needs quotes");
    expect_reply(solve("mdp", request, "'E'"), "{`policy`:[`E`,`exit`]}");
}

/* A number that tells outcomes apart. */
static double signature(sd_step step, sd_word next) {
    return step.reward + (double)next + step.done;
}

static void compare_samples_with_outcomes(const char *text) {
    enum { DRAWS = 20000 };
    sd_error error;
    sd_run run;
    sd_model *model;
    sd_world *world;
    sd_random random = sd_random_seed(1, 0);
    sd_run_init(&run, &error);
    ck_assert_int_eq(sd_model_load(&run, (sd_text){text, strlen(text)}, 0, &model), SD_OK);
    ck_assert_int_eq(model->type->open(&run, model->data, &world), SD_OK);
    ck_assert_int_eq(sd_table_allow_draws(world), SD_OK);
    for (sd_word state = 0; state < world->dense_states; state++) {
        sd_actions actions = {0};
        ck_assert_int_eq(world->ops->actions(world, &state, &actions), SD_OK);
        for (size_t a = 0; a < actions.count; a++) {
            sd_steps steps = {0};
            double gap = 0;
            ck_assert_int_eq(world->ops->outcomes(world, &state, actions.items[a], &steps), SD_OK);
            for (size_t i = 0; i < steps.list.count; i++)
                gap += steps.list.items[i].probability *
                       signature(steps.list.items[i], steps.states.items[i]);
            for (int i = 0; i < DRAWS; i++) {
                sd_step step;
                sd_word next;
                world->ops->sample(world, &state, actions.items[a], &random, &step, &next);
                gap -= signature(step, next) / DRAWS;
            }
            ck_assert_double_eq_tol(gap, 0, 0.05);
        }
    }
    sd_run_release(&run);
    sd_model_free(model);
}

TEST(samples_follow_the_outcomes) {
    compare_samples_with_outcomes("{\"type\":\"gridworld\",\"noise\":0.4,\"living_reward\":-1,"
                                  "\"rows\":[[\" \",\" \",\" \"],[\" \",\" \",2]]}");
    compare_samples_with_outcomes("{\"type\":\"table\",\"transitions\":[[0,0,1,0.1,4],[1,1,0,1],"
                                  "[0,0,1,0.2,-1],[0,0,0,0,9],[0,0,0,0.3,2,true],[1,0,1,1,3],"
                                  "[0,0,0,0.15],[0,0,1,0.25,1]]}");
    compare_samples_with_outcomes("{\"type\":\"table\",\"P\":[[[0.3,0.7],[0,1]],[[1,0],[0.5,0.5]]],"
                                  "\"R\":[[1,2],[3,4]]}");
}
