/* What a request may say, and what its result holds. */
#include "support/files.h"
#include "support/request.h"
#include "support/suite.h"

#include <stdlib.h>

#define CAR(members)                                                                               \
    "{`model`:{`type`:`table`,`terminal`:[`hot`],`transitions`:[[`cool`,`slow`,`cool`,1,1],"       \
    "[`cool`,`fast`,`cool`,0.5,2],[`cool`,`fast`,`warm`,0.5,2],[`warm`,`slow`,`cool`,0.5,1],"      \
    "[`warm`,`slow`,`warm`,0.5,1],[`warm`,`fast`,`hot`,1,-10]]}," members "}"
#define UNDISCOUNTED(rows)                                                                         \
    "{`discount`:1,`algorithm`:`%s`,`model`:{`type`:`table`,`transitions`:[" rows "]}}"

static const char *const optimisers[] = {"auto", "value_iteration", "q_value_iteration",
                                         "policy_iteration"};

TEST(a_horizon_gives_a_policy_for_each_step) {
    expect_reply(solve("mdp", CAR("`discount`:1,`horizon`:2,`include`:[`q_values`]")),
                 "{`status`:`optimal`,`values`:[3.5,2.5,0],`value`:null,"
                 "`policies`:[[`fast`,`slow`,null],[`fast`,`slow`,null]],"
                 "`q_values`:[[[`slow`,3],[`fast`,3.5]],[[`slow`,2.5],[`fast`,-10]],[]]}");
    expect_reply(
        solve("mdp", CAR("`discount`:2,`horizon`:2,`policy`:{`cool`:`slow`,`warm`:`fast`}")),
        "{`algorithm`:`policy_evaluation`,`values`:[3,-10,0]}");
    expect_reply(solve("mdp", CAR("`discount`:1,`horizon`:0")),
                 "{`values`:[0,0,0],`policy`:[null,null,null],`policies`:[],`error_bound`:0}");
    expect_refusal(solve("mdp", CAR("`discount`:1,`horizon`:1e9")), "/horizon", "omit");
    expect_refusal(solve("mdp", CAR("`discount`:10,`horizon`:400")), "/model", "too large");
}

TEST(fields_that_would_be_ignored_are_refused) {
    expect_refusal(solve("mdp", CAR("`discount`:1.5")), "/discount", "horizon");
    expect_refusal(solve("mdp", CAR("`discount`:0.9,`algorithm`:`policy_evaluation`")), "/policy",
                   "needs");
    expect_refusal(solve("mdp", CAR("`discount`:0.9,`algorithm`:`policy_extraction`")), "/values",
                   "needs");
    expect_refusal(solve("mdp", CAR("`discount`:0.9,`algorithm`:`expectimax`")), "/start", "needs");
    expect_refusal(solve("mdp", CAR("`discount`:1,`horizon`:2,`algorithm`:`policy_iteration`")),
                   "/horizon", "takes no");
    expect_refusal(solve("mdp", CAR("`discount`:0.9,`algorithm`:`value_iteration`,`policy`:{}")),
                   "/policy", "takes no");
    expect_refusal(solve("mdp", CAR("`discount`:0.9,`states`:[]")), "/states", "only says");
    expect_refusal(solve("mdp", CAR("`discount`:0.9,`start`:`cold`")), "/start", "unknown state");
}

TEST(a_map_must_cover_the_states_with_legal_actions) {
    expect_refusal(solve("mdp", CAR("`discount`:0.9,`policy`:{`cool`:`slow`}")), "/policy",
                   "no action for state \"warm\"; the actions there are \"slow\", \"fast\"");
    expect_refusal(solve("mdp", CAR("`discount`:0.9,`policy`:{`cool`:`slow`,`warm`:`stop`}")),
                   "/policy", "\"stop\" cannot be taken in state \"warm\"");
    expect_refusal(solve("mdp", CAR("`discount`:0.9,`policy`:[[`cool`,`slow`],[`cool`,`fast`]]")),
                   "/policy/1/1", "another action");
    expect_refusal(solve("mdp", CAR("`discount`:0.9,`values`:{`cool`:1}")), "/values",
                   "state \"warm\"");
    expect_reply(solve("mdp", CAR("`discount`:0.9,`values`:{`cool`:5,`warm`:0}")),
                 "{`algorithm`:`policy_extraction`,`status`:`approximate`,`values`:[5,0,0],"
                 "`policy`:[`slow`,`slow`,null]}");
}

#define WAIT_OR_GO(values)                                                                         \
    "{`discount`:1,`values`:" values ",`model`:{`type`:`table`,`terminal`:[`end`],`transitions`:"  \
    "[[`s`,`lose`,`s`,1,-1],[`s`,`wait`,`s`,1],[`s`,`go`,`end`,1,10]]}}"

TEST(an_extracted_policy_that_never_ends_is_greedy_and_its_bound_is_true) {
    json_t *reply = solve("mdp", WAIT_OR_GO("{`s`:10.001}"));
    ck_assert(!find(reply, "/error_bound") || number_at(reply, "/error_bound") >= 10.001);
    expect_reply(reply, "{`status`:`approximate`,`policy`:[`wait`,null]}");
    expect_reply(solve("mdp", WAIT_OR_GO("{`s`:10}")), "{`status`:`optimal`,`policy`:[`go`,null]}");
}

TEST(the_floor_is_that_of_the_last_values_and_not_of_the_first_policy) {
    json_t *reply = solve("mdp", "{`discount`:0.99999,`algorithm`:`policy_iteration`,`model`:"
                                 "{`type`:`table`,`transitions`:[[0,0,0,1,-2],[0,1,0,1,0]]}}");
    ck_assert_double_le(number_at(reply, "/error_bound"), 1e-6);
    expect_reply(reply, "{`status`:`optimal`,`policy`:[1]}");
}

TEST(a_result_can_be_sent_back) {
    static const char *const algorithms[] = {"auto", "policy_evaluation", "policy_extraction",
                                             "policy_iteration", "value_iteration"};
    json_t *request = parse(CAR("`discount`:0.9")), *first = solve_json("mdp", request);
    json_object_set(request, "states", find(first, "/states"));
    json_object_set(request, "values", find(first, "/values"));
    json_object_set(request, "policy", find(first, "/policy"));
    for (size_t i = 0; i < SD_COUNT(algorithms); i++) {
        json_object_set_new(request, "algorithm", json_string(algorithms[i]));
        expect_reply(solve_json("mdp", request),
                     "{`status`:`optimal`,`values`:[15.5,14.5,0],`policy`:[`fast`,`slow`,null]}");
    }
    json_decref(request);
    json_decref(first);
}

static void expect_event(json_t *reply, size_t index, const char *expected) {
    expect_reply(json_incref(json_array_get(find(reply, "/trace"), index)), expected);
    json_decref(reply);
}

TEST(traces_show_the_textbook_steps) {
    expect_event(solve("mdp", CAR("`discount`:0.5,`include`:[`trace`]")), 1,
                 "{`event`:`sweep`,`values`:[2.75,1.75,0]}");
    expect_event(
        solve("mdp", CAR("`discount`:0.5,`include`:[`trace`],`algorithm`:`q_value_iteration`")), 0,
        "{`q_values`:[[[`slow`,1],[`fast`,2]],[[`slow`,1],[`fast`,-10]],[]]}");
    expect_event(
        solve("mdp", CAR("`discount`:0.5,`include`:[`trace`],`algorithm`:`policy_iteration`")), 0,
        "{`values`:[2,2,0],`policy`:[`slow`,`slow`,null]}");
    expect_event(
        solve("mdp",
              CAR("`discount`:0.5,`include`:[`trace`],`policy`:{`cool`:`slow`,`warm`:`fast`}")),
        1, "{`values`:[1.5,-10,0]}");
    expect_event(solve("mdp", CAR("`discount`:1,`horizon`:2,`start`:`cool`,`include`:[`trace`],`"
                                  "algorithm`:`expectimax`")),
                 1, "{`event`:`visit`,`path`:[`fast`],`state`:`warm`,`steps_left`:1,`value`:1}");
}

TEST(loops_at_discount_1) {
    for (size_t i = 0; i < SD_COUNT(optimisers); i++) {
        const char *name = optimisers[i];
        /* Waiting ties, and earns nothing. */
        expect_reply(
            solve("mdp",
                  UNDISCOUNTED(
                      "[0,`wait`,0,1],[0,`go`,0,1,1,true],[1,`back`,0,1],[1,`go`,1,1,1,true]"),
                  name),
            "{`status`:`optimal`,`values`:[1,1],`policy`:[`go`,`back`]}");
        /* A gain that must be paid back cannot be had by putting it off to the last step. */
        expect_reply(
            solve("mdp", UNDISCOUNTED("[0,`borrow`,1,1,1],[0,`wait`,0,1],[1,`repay`,1,1,-2,true]"),
                  name),
            "{`status`:`optimal`,`values`:[0,-2],`policy`:[`wait`,`repay`]}");
        /* Gains and losses that cancel, though not in binary. */
        expect_reply(
            solve("mdp",
                  UNDISCOUNTED(
                      "[0,`on`,1,1,0.1],[1,`on`,2,1,0.2],[2,`on`,0,1,-0.3],[2,`off`,2,1,0,true]"),
                  name),
            "{`status`:`optimal`,`values`:[0.3,0.2,0],`policy`:[`on`,`on`,`off`]}");
        expect_refusal(
            solve("mdp", UNDISCOUNTED("[0,0,1,1],[1,0,2,1,2],[2,0,1,1,-1.999],[2,1,2,1,5,true]"),
                  name),
            "/discount", "gain for ever");
        expect_refusal(solve("mdp", UNDISCOUNTED("[0,0,1,1],[0,1,0,1,0,true],[1,0,1,1,-1]"), name),
                       "/discount", "state 1");
    }
}

TEST(a_forbidding_reward_does_not_spoil_the_bound) {
    json_t *reply = solve("mdp", "{`discount`:0.9,`model`:{`type`:`table`,"
                                 "`transitions`:[[0,0,0,1,-1e300],[0,1,0,1,1]]}}");
    ck_assert_double_lt(number_at(reply, "/error_bound"), 1e-12);
    expect_reply(reply, "{`values`:[10],`policy`:[1]}");
}

TEST(a_tolerance_of_0_stops_at_the_rounding_floor) {
    for (size_t i = 0; i < SD_COUNT(optimisers); i++) {
        json_t *reply = solve(
            "mdp", CAR("`discount`:0.99,`algorithm`:`%s`,`params`:{`tolerance`:0}"), optimisers[i]);
        ck_assert_double_lt(number_at(reply, "/error_bound"), 1e-9);
        expect_reply(reply, "{`status`:`optimal`,`stopped`:`finished`,`values`:[150.5,149.5,0]}");
    }
}

#define WALK(limits)                                                                               \
    "{`discount`:0.5,`model`:{`type`:`rules`,`state`:{`x`:{`min`:0,`max`:1000000000,`init`:0}},"   \
    "`actions`:[{`name`:`stay`},{`name`:`step`,`set`:{`x`:`x + 1`},`reward`:1}]}," limits "}"

TEST(a_world_too_big_to_list_is_searched) {
    expect_reply(solve("mdp", WALK("`horizon`:3,`algorithm`:`expectimax`")),
                 "{`status`:`optimal`,`value`:1.75,`action`:`step`,`states`:[{`x`:0}]}");
    expect_reply(
        solve("mdp", WALK("`limits`:{`nodes`:1000}")),
        "{`status`:`approximate`,`stopped`:`nodes`,`algorithm`:`expectimax`,`action`:`step`}");
    expect_reply(solve("mdp", WALK("`limits`:{`memory_mb`:2},`algorithm`:`value_iteration`")),
                 "{`status`:`unknown`,`stopped`:`memory`}");
}

TEST(rules_need_somewhere_to_start) {
    expect_refusal(solve("mdp", "{`discount`:0.5,`model`:{`type`:`rules`,`state`:{`x`:{`min`:0,"
                                "`max`:1}},`actions`:[{`name`:`stay`}]}}"),
                   "/start", "init");
}

/* Either action reaches the goal in the end, but going back would take some 9^60 steps. */
TEST(a_plateau_has_a_bound_and_a_policy_that_crosses_it) {
    enum { GOAL = 60 };
    json_t *request = parse("{`discount`:1,`model`:{`type`:`table`,`transitions`:[],"
                            "`terminal`:[%d],`state_rewards`:[[%d,1]]}}",
                            GOAL, GOAL);
    for (int row = 0; row < 4 * GOAL; row++) {
        int state = row / 4, onward = row / 2 % 2, goes_on = row % 2;
        json_array_append_new(find(request, "/model/transitions"),
                              json_pack("[isif]", state, onward ? "on" : "back",
                                        goes_on ? state + 1 : SD_MAX(state - 1, 0),
                                        onward == goes_on ? 0.9 : 0.1));
    }
    for (size_t i = 0; i < SD_COUNT(optimisers); i++) {
        json_object_set_new(request, "algorithm", json_string(optimisers[i]));
        json_t *reply = solve_json("mdp", request);
        ck_assert_double_le(fabs(number_at(reply, "/values/0") - 1),
                            number_at(reply, "/error_bound"));
        ck_assert_double_le(number_at(reply, "/error_bound"), 1e-6);
        for (size_t state = 0; state < GOAL; state++)
            ck_assert_str_eq(json_string_value(json_array_get(find(reply, "/policy"), state)),
                             "on");
        expect_reply(reply, "{`status`:`optimal`}");
    }
    json_decref(request);
}

static void expect_value(json_t *reply, double truth, double widest_bound) {
    double bound = number_at(reply, "/error_bound");
    ck_assert_double_le(bound, widest_bound);
    ck_assert_double_le(fabs(number_at(reply, "/value") - truth), bound);
    expect_reply(reply, "{`status`:`optimal`}");
}

/* Beside a jackpot of 1e9, a toll of 0.001 is below the rounding of a loop that breaks even. */
TEST(a_small_toll_is_not_taken_for_a_free_move) {
    for (int is_joined = 0; is_joined < 2; is_joined++) {
        json_t *request =
            parse("{`discount`:1,`start`:0,`model`:{`type`:`table`,`transitions`:["
                  "[%d,`win`,51,1,1e9],[51,`lose`,%d,1,-2e9],[51,`go`,51,1,-1e9,true],"
                  "[50,`go`,50,1,1,true]]}}",
                  is_joined ? 0 : 52, is_joined ? 0 : 52);
        json_t *rows = find(request, "/model/transitions");
        for (int state = 0; state < 50; state++) {
            json_array_append_new(rows, parse("[%d,`on`,%d,1,-0.001]", state, state + 1));
            json_array_append_new(rows, parse("[%d,`back`,%d,1,-0.001]", state + 1, state));
        }
        expect_value(solve_json("mdp", request), 0.95, is_joined ? 0.2 : 0.01);
        json_decref(request);
    }
}

TEST(many_outcomes_into_one_state_are_one_exact_transition) {
    json_t *reply =
        solve("mdp", "{`discount`:0.9999,`model`:{`type`:`rules`,`state`:{`x`:{`min`:0,"
                     "`max`:1,`init`:0}},`actions`:[{`name`:`roll`,`outcomes`:[{`for`:"
                     "[`i in range(10000)`],`p`:`1 / 10000`,`reward`:1,`set`:{`x`:`i %% 2`}}]}]}}");
    ck_assert_double_eq(number_at(reply, "/stats/transitions"), 4);
    expect_value(reply, 1 / (1 - 0.9999), 1e-6);
}

TEST(a_floor_that_proves_few_digits_is_not_called_optimal) {
    expect_reply(solve("mdp", CAR("`discount`:0.999999999999")),
                 "{`status`:`approximate`,`stopped`:`finished`,`policy`:[`fast`,`slow`,null]}");
}

#define SEARCHED(members) CAR("`algorithm`:`expectimax`,`start`:`cool`," members)

TEST(expectimax_goes_deeper_than_the_stack) {
    expect_value(solve("mdp", SEARCHED("`discount`:0.9999")), 1.5 / (1 - 0.9999) + 0.5, 1e-6);
    expect_value(solve("mdp", SEARCHED("`discount`:1,`horizon`:300000")), 450000.5, 1e-3);
    expect_refusal(solve("mdp", SEARCHED("`discount`:1")), "/discount", "see state \"cool\"");
}

TEST(a_long_horizon_ends_when_the_values_stand_still) {
    expect_value(
        solve("mdp", CAR("`discount`:0.9,`start`:`cool`,`horizon`:1e12,`omit`:[`policies`]")), 15.5,
        1e-9);
}

/* Among pits, play that never risks a fall can last for an age. */
SEEDED_TEST(a_slippery_field_of_pits_has_a_bound_that_its_policy_earns, 12) {
    enum { SIDE = 20 };
    json_t *request = parse("{`discount`:1,`start`:[0,0],`model`:{`type`:`gridworld`,`rows`:[]}}");
    for (int y = 0; y < SIDE; y++) {
        json_t *row = json_array();
        for (int x = 0; x < SIDE; x++)
            json_array_append_new(row, x + y == 2 * SIDE - 2        ? json_integer(1)
                                       : sd_random_below(random, 7) ? json_string(" ")
                                                                    : json_integer(-1));
        json_array_append_new(find(request, "/model/rows"), row);
    }
    json_t *reply = solve_json("mdp", request);
    json_object_set(request, "states", find(reply, "/states"));
    json_object_set(request, "policy", find(reply, "/policy"));
    json_t *earned = solve_json("mdp", request);
    double bound = number_at(reply, "/error_bound");
    EXPECT(bound <= 1e-5, "seed %d: %g", seed, bound);
    ck_assert_double_eq_tol(number_at(earned, "/value"), number_at(reply, "/value"), bound + 1e-8);
    json_decref(earned);

    json_object_del(request, "policy");
    json_object_set(request, "values", find(reply, "/values"));
    json_t *extracted = solve_json("mdp", request);
    bound = number_at(extracted, "/error_bound");
    EXPECT(bound <= 1e-5, "seed %d, extracted: %g", seed, bound);
    json_object_set(request, "policy", find(extracted, "/policy"));
    earned = solve_json("mdp", request);
    ck_assert_double_eq_tol(number_at(earned, "/value"), number_at(reply, "/value"), bound + 1e-8);
    json_decref(earned);
    json_decref(extracted);
    json_decref(reply);
    json_decref(request);
}

typedef struct known_answer {
    const char *file;
    double discount; /* in place of the file's, unless 0 */
    double value;
    const char *action;
} known_answer;

static const known_answer known_answers[] = {
    {"mdp/gridworld-4x3.mdp.json", 0, 0.490684, "`N`"},
    {"mdp/gridworld-4x3-undiscounted.mdp.json", 0, 0.705308, "`N`"},
    {"mdp/racing-car.mdp.json", 0, 15.5, "`fast`"},
    {"mdp/frozenlake-8x8.mdp.json", 0, 0.414640, "3"},
    {"mdp/frozenlake-8x8.mdp.json", 1, 1},
    {"mdp/cliffwalking.mdp.json", 0, -12.247898, "0"},
    {"mdp/cliffwalking.mdp.json", 1, -13, "0"},
    {"mdp/taxi.mdp.json", 0, 4.249498, "1"},
    {"mdp/taxi.mdp.json", 1, 6, "1"},
    {"mdp/gambler.mdp.json", 0, 0.4, "`stake(50)`"},
    {"mdp/inventory.mdp.json", 0, 181.836045, "`order(11)`"},
    {"showcase/mdp-machine-maintenance.json", 0, 1501.9449, "`run(0)`"},
};

static void check_known_answer(const known_answer *known, json_t *request) {
    json_t *reply = solve_json("mdp", request);
    double precision = known->value > 1000 ? 5e-5 : 1e-6;
    EXPECT(fabs(number_at(reply, "/value") - known->value) <= precision, "%s: %s", known->file,
           json_dumps(reply, 0));
    json_t *action = parse("[%s]", known->action ? known->action : "null");
    EXPECT(!known->action || json_equal(find(action, "/0"), find(reply, "/action")), "%s: %s",
           known->file, json_dumps(reply, 0));
    json_decref(action);

    json_t *evaluation = json_copy(request);
    json_object_del(evaluation, "algorithm");
    json_object_set(evaluation, "states", find(reply, "/states"));
    json_object_set(evaluation, "policy", find(reply, "/policy"));
    json_t *earned = solve_json("mdp", evaluation);
    ck_assert_double_eq_tol(number_at(earned, "/value"), known->value, precision);
    json_decref(evaluation);
    expect_reply(earned, "{`status`:`optimal`}");
    expect_reply(reply, "{`status`:`optimal`}");
}

TEST(published_problems_have_their_known_answers) {
    for (const known_answer *known = known_answers; known < known_answers + SD_COUNT(known_answers);
         known++) {
        char *text = read_data_set(known->file);
        if (!text) return;
        json_t *request = json_loads(text, 0, NULL);
        if (known->discount != 0)
            json_object_set_new(request, "discount", json_real(known->discount));
        for (size_t i = 0; i < SD_COUNT(optimisers); i++) {
            json_object_set_new(request, "algorithm", json_string(optimisers[i]));
            check_known_answer(known, request);
        }
        json_decref(request);
        free(text);
    }
}
