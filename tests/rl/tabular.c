/* The tabular learners in environments, against exact values and against each other. */
#include "support.h"

#include <stdlib.h>
#include <string.h>

static const char *const active[] = {"q_learning", "sarsa", "active_adp", "active_td"};
static const char *const passive[] = {"direct_evaluation", "td", "passive_adp"};

static json_t *with_model(json_t *request, json_t *model) {
    json_object_set(request, "model", model);
    return request;
}

/* The exact value of `start` under the policy of `reply`, or the best if that is NULL. */
static double exact(json_t *model, const json_t *reply, double discount, int start) {
    json_t *request = with_model(parse("{`discount`:%f,`start`:%d}", discount, start), model);
    if (reply) {
        json_object_set(request, "states", find(reply, "/states"));
        json_object_set(request, "policy", find(reply, "/policy"));
    }
    double value = take_number(solve_json("mdp", request), "/value");
    json_decref(request);
    return value;
}

SEEDED_TEST(active_learners_come_near_the_optimum, 8) {
    json_t *model = random_table(random, 6, seed % 2 ? 3 : 10, 3);
    double best = exact(model, NULL, 0.9, 0);
    for (size_t i = 0; i < SD_COUNT(active); i++) {
        json_t *reply = learn(with_model(
            parse("{`algorithm`:`%s`,`discount`:0.9,`start`:0,`episodes`:20000,`omit`:[`returns`]}",
                  active[i]),
            model));
        double earned = exact(model, reply, 0.9, 0);
        EXPECT(earned > best - 0.2, "%s earns %g of %g", active[i], earned, best);
        EXPECT_NEAR(number_at(reply, "/evaluation/mean"), earned,
                    4.5 * number_at(reply, "/evaluation/stderr") + 1e-5);
        json_decref(reply);
    }
    json_decref(model);
}

SEEDED_TEST(passive_learners_come_near_the_values_of_their_policy, 5) {
    json_t *model = random_table(random, 4, 2, 3);
    static const char request[] =
        "{`algorithm`:`%s`,`discount`:0.9,`start`:0,`episodes`:10000,`omit`:"
        "[`returns`],`states`:[0,1,2,3],`policy`:[`0`,`1`,`1`,`0`]}";
    for (size_t i = 0; i < SD_COUNT(passive); i++) {
        json_t *reply = learn(with_model(parse(request, passive[i]), model));
        json_t *given = parse(request, "");
        EXPECT_NEAR(number_at(reply, "/value"), exact(model, given, 0.9, 0), 0.15);
        json_decref(given);
        json_decref(reply);
    }
    json_decref(model);
}

SEEDED_TEST(known_transitions_give_exact_values, 20) {
    json_t *model = random_table(random, 6, 3, 3);
    json_t *reply = learn(with_model(parse("{`algorithm`:`active_adp`,`discount`:0.9,`start`:0,"
                                           "`episodes`:300,`params`:{`known_transitions`:true}}"),
                                     model));
    EXPECT_NEAR(take_number(reply, "/value"), exact(model, NULL, 0.9, 0), 1e-5);
    json_decref(model);
}

SEEDED_TEST(the_learned_model_has_the_learned_values, 20) {
    json_t *model = random_table(random, 8, 2, 3);
    json_t *reply = learn(with_model(
        parse("{`discount`:0.9,`start`:0,`episodes`:%d,`include`:[`model`]}", 1 + seed), model));
    EXPECT_NEAR(number_at(reply, "/value"), exact(find(reply, "/model"), NULL, 0.9, 0), 1e-5);
    json_decref(reply);
    json_decref(model);
}

/* Asking for the model takes Q-learning off its fast loop. */
SEEDED_TEST(the_fast_loop_agrees_with_the_general_one, 40) {
    json_t *model = random_table(random, 7, 1 + seed % 11, 1 + seed % 2), *replies[2];
    for (int i = 0; i < 2; i++)
        replies[i] = learn(with_model(
            parse("{`algorithm`:`q_learning`,`seed`:%d,`starts`:[[0,1],[1,%d]],`episodes`:60,"
                  "`max_steps`:30,`params`:{`alpha`:%s},`include`:[`q_values`,`%s`]}",
                  seed, 1 + seed % 3, seed % 4 < 2 ? "0.5" : "null", i ? "model" : "q_values"),
            model));
    expect_same(replies[0], replies[1], "/q_values");
    expect_same(replies[0], replies[1], "/returns");
    json_decref(replies[0]);
    json_decref(replies[1]);
    json_decref(model);
}

/* Q-learning as a textbook has it, on the steps of a trace. */
SEEDED_TEST(cached_maxima_agree_with_a_plain_table, 30) {
    enum { STATES = 4, MOST_ACTIONS = 12 };
    int actions = 1 + seed % MOST_ACTIONS;
    json_t *model = random_table(random, STATES, actions, 1);
    json_t *reply = learn(with_model(
        parse("{`algorithm`:`q_learning`,`start`:0,`episodes`:30,`max_steps`:10,`discount`:0.5,"
              "`params`:{`alpha`:%g,`epsilon`:0.5},`include`:[`trace`]}",
              seed % 2 ? 1 : 0.5),
        model));
    double q[STATES][MOST_ACTIONS] = {0};
    for (size_t i = 0; i < json_array_size(find(reply, "/trace")); i++) {
        json_t *step = json_array_get(find(reply, "/trace"), i);
        int state = (int)number_at(step, "/state"), next = (int)number_at(step, "/next");
        double *cell = &q[state][atoi(string_at(step, "/action"))], later = -INFINITY;
        for (int a = 0; a < actions; a++) later = fmax(later, q[next][a]);
        double target = number_at(step, "/reward") + (state == STATES - 1 ? 0 : 0.5 * later);
        *cell += (seed % 2 ? 1 : 0.5) * (target - *cell);
        EXPECT_NEAR(number_at(step, "/q"), *cell, 0);
    }
    json_decref(reply);
    json_decref(model);
}

TEST(ties_are_broken_evenly_while_learning) {
    for (int actions = 3; actions <= 12; actions += 9) {
        json_t *rows = json_array();
        for (int a = 0; a < actions; a++)
            json_array_append_new(rows, parse("[0,%d,0,1,0,true]", a));
        json_t *model = json_pack("{ssso}", "type", "table", "transitions", rows);
        json_t *reply = learn(with_model(
            parse("{`algorithm`:`q_learning`,`start`:0,`episodes`:%d,`include`:[`checkpoint`],"
                  "`params`:{`exploration`:`greedy`}}",
                  400 * actions),
            model));
        for (int a = 0; a < actions; a++)
            EXPECT_NEAR(
                number_at(json_array_get(find(reply, "/checkpoint/q_values"), (size_t)a), "/3"),
                400, 90);
        json_decref(reply);
        json_decref(model);
    }
}

TEST(starts_are_drawn_by_weight) {
    json_t *reply =
        solve("rl", "{`algorithm`:`td`,`starts`:{`a`:1,`b`:0,`c`:3},`episodes`:1,`model`:"
                    "{`type`:`table`,`transitions`:[[`a`,0,`a`,1,0,true],"
                    "[`b`,0,`b`,1,1000,true],[`c`,0,`c`,1,1,true]]}}");
    EXPECT_NEAR(take_number(reply, "/evaluation/mean"), 0.75, 0.05);
}

static double chain_regret(const char *algorithm, const char *rule) {
    json_t *rows = json_array();
    for (int s = 0; s < 20; s++) {
        json_array_append_new(rows, parse("[%d,`back`,0,1,0.01]", s));
        json_array_append_new(
            rows, parse(s < 19 ? "[%d,`on`,%d,1]" : "[%d,`on`,%d,1,10,true]", s, s + 1));
    }
    json_t *model = json_pack("{ssso}", "type", "table", "transitions", rows);
    json_t *reply = learn(with_model(
        parse("{`algorithm`:`%s`,`params`:{`exploration`:`%s`},`start`:0,`discount`:0.98,"
              "`episodes`:1000,`max_steps`:60,`include`:[`regret`]}",
              algorithm, rule),
        model));
    json_decref(model);
    return take_number(reply, "/regret/999");
}

TEST(directed_exploration_regrets_less_on_a_chain) {
    for (size_t i = 0; i < 3; i++) {
        double aimless = chain_regret(active[i], "epsilon_greedy");
        EXPECT(chain_regret(active[i], "bonus") < aimless / 2, "%s with a bonus", active[i]);
        EXPECT(chain_regret(active[i], "optimistic") < aimless / 2, "optimistic %s", active[i]);
    }
}

TEST(a_free_loop_does_not_hold_the_default_learner) {
    expect_reply(solve("rl", "{`discount`:1,`start`:0,`episodes`:500,`model`:{`type`:`table`,"
                             "`transitions`:[[0,`wait`,0,1],[0,`bet`,1,0.5],[0,`bet`,0,0.5,0,true],"
                             "[1,`wait`,1,1],[1,`bet`,1,0.5,1,true],[1,`bet`,0,0.5]]}}"),
                 "{`policy`:[`bet`,`bet`]}");
}

TEST(without_a_discount_the_quicker_of_two_sure_ways_is_taken) {
    expect_reply(solve("rl", "{`discount`:1,`start`:0,`episodes`:500,`model`:{`type`:`table`,"
                             "`transitions`:[[0,`slow`,0,0.99],[0,`slow`,0,0.01,1,true],"
                             "[0,`quick`,0,0.5],[0,`quick`,0,0.5,1,true]]}}"),
                 "{`action`:`quick`,`evaluation`:{`mean`:1}}");
}

TEST(regret_is_the_optimum_less_each_return) {
    json_t *reply = learn(example("bandit", parse("{}")));
    double sum = 0;
    for (size_t i = 0; i < 2000; i++) {
        sum += 0.5 - json_number_value(json_array_get(find(reply, "/returns"), i));
        EXPECT_NEAR(json_number_value(json_array_get(find(reply, "/regret"), i)), sum, 1e-6);
    }
    json_decref(reply);
    json_t *aimless = learn(example("bandit", parse("{`params`:{`exploration`:`random`}}")));
    EXPECT(sum < take_number(aimless, "/regret/1999") / 2, "UCB regrets %g", sum);
}

TEST(endless_rewards_are_regretted_up_to_the_cap) {
    expect_reply(solve("rl", "{`algorithm`:`td`,`policy`:[[0,`less`]],`start`:0,`discount`:1,"
                             "`episodes`:2,`max_steps`:10,`include`:[`regret`],`model`:{`type`:"
                             "`table`,`transitions`:[[0,`less`,0,1,1],[0,`more`,0,1,3]]}}"),
                 "{`regret`:[20,40]}");
}

TEST(one_seed_gives_one_answer_on_any_threads) {
    static const char request[] =
        "{" GRIDWORLD ",`algorithm`:`%s`,`episodes`:100,`seed`:%d,`threads`:%d}";
    for (size_t i = 0; i < SD_COUNT(active); i++) {
        json_t *first = learn(parse(request, active[i], 1, 1));
        json_t *again = learn(parse(request, active[i], 1, 3));
        json_t *other = learn(parse(request, active[i], 2, 1));
        expect_same(first, again, "/values");
        expect_same(first, again, "/evaluation");
        EXPECT(!json_equal(find(first, "/returns"), find(other, "/returns")), "seeds matter");
        json_decref(first);
        json_decref(again);
        json_decref(other);
    }
}

TEST(a_limit_leaves_an_evaluated_policy) {
    for (size_t i = 0; i < SD_COUNT(active); i++) {
        static const char request[] =
            "{" GRIDWORLD ",`algorithm`:`%s`,`episodes`:1e12,`limits`:{%s},"
            "`omit`:[`returns`]}";
        expect_reply(solve("rl", request, active[i], "`nodes`:5000"),
                     "{`status`:`approximate`,`stopped`:`nodes`,`stats`:{`steps`:5000},"
                     "`evaluation`:{}}");
        expect_reply(solve("rl", request, active[i], "`nodes`:0"), "{`status`:`unknown`}");
    }
    expect_reply(
        solve("rl", "{" GRIDWORLD ",`episodes`:1e12,`limits`:{`time_ms`:200},`omit`:[`returns`]}"),
        "{`status`:`approximate`,`stopped`:`time`}");
}

TEST(a_bandit_does_not_cost_its_arms_squared) {
    expect_reply(solve("rl",
                       "{`model`:{`type`:`rules`,`state`:{`x`:{`min`:0,`max`:1,`init`:0}},"
                       "`actions`:[{`name`:`pull`,`for`:[`i in range(60000)`],`reward`:`i`}]},"
                       "`algorithm`:`active_adp`,`episodes`:2,`max_steps`:1,`discount`:0.5,"
                       "`params`:{`evaluation_episodes`:0}}"),
                 "{`stopped`:`finished`,`stats`:{`steps`:2}}");
}

TEST(a_policy_leaves_a_loop_that_pays_nothing) {
    for (size_t i = 0; i < SD_COUNT(active); i++)
        expect_reply(
            solve("rl",
                  "{`model`:{`type`:`gridworld`,`noise`:0,`rows`:[[` `,` `,1],[`S`,` `,-1]]},"
                  "`algorithm`:`%s`,`discount`:1,`episodes`:500,`params`:{%s}}",
                  active[i], strcmp(active[i], "active_adp") ? "`alpha`:1" : ""),
            "{`evaluation`:{`mean`:1}}");
    expect_reply(solve("rl", "{`experience`:[[[0,`stay`,0,0],[0,`go`,1,1,true]],[[0,`stay`,0,0]]],"
                             "`algorithm`:`q_learning`,`params`:{`alpha`:1},`discount`:1}"),
                 "{`values`:[1,0],`policy`:[`go`,null]}");
}

TEST(a_checkpoint_leaves_such_a_loop_too) {
    static const char request[] =
        "{`model`:{`type`:`gridworld`,`noise`:0,`rows`:[[`S`,` `,1]]},`discount`:1,"
        "`algorithm`:`q_learning`,`params`:{`alpha`:1},`episodes`:%d,`include`:[`checkpoint`]}";
    json_t *first = solve("rl", request, 200), *again = parse(request, 0);
    json_object_set(again, "initial", find(first, "/checkpoint"));
    expect_reply(learn(again), "{`policy`:[`E`,`E`,`exit`],`evaluation`:{`mean`:1}}");
    json_decref(first);
}

TEST(an_overflow_is_not_blamed_on_the_discount) {
    expect_refusal(solve("rl", "{`model`:{`type`:`table`,`transitions`:[[0,0,0,1,1e308]]},"
                               "`start`:0,`episodes`:1}"),
                   "/model", "scale them down");
}

TEST(a_policy_keeps_to_a_loop_that_pays_or_spares_a_loss) {
    static const char request[] =
        "{`model`:{`type`:`table`,`transitions`:[[0,`on`,1,1,0],[1,`on`,0,1,%d],"
        "[0,`quit`,2,1,%d,true]]},`start`:0,`algorithm`:`q_learning`,`discount`:1,"
        "`episodes`:200,`max_steps`:20}";
    expect_reply(solve("rl", request, 1, 2), "{`action`:`on`,`evaluation`:{`mean`:10}}");
    expect_reply(solve("rl", request, 0, -1), "{`action`:`on`,`evaluation`:{`mean`:0}}");
}

/* Bold play wins with the coin's own chance. The greatest of many noisy estimates is far more. */
TEST(many_noisy_actions_do_not_inflate_a_value) {
    static const char request[] =
        "{`model`:{`type`:`rules`,`state`:{`x`:{`min`:0,`max`:60,`init`:30}},"
        "`terminal`:`x in [0, 60]`,`actions`:[{`name`:`stake`,"
        "`for`:[`n in range(1, min(x, 60 - x) + 1)`],`reward`:`next.x == 60`,`outcomes`:["
        "{`p`:0.4,`set`:{`x`:`x + n`}},{`p`:0.6,`set`:{`x`:`x - n`}}]}]},"
        "`discount`:1,`algorithm`:`%s`,`omit`:[`returns`]}";
    for (int i = 0; i < 2; i++) {
        json_t *reply = solve("rl", request, i ? "auto" : "q_learning");
        EXPECT_NEAR(number_at(reply, "/value"), 0.4, 0.035);
        EXPECT_NEAR(take_number(reply, "/evaluation/mean"), 0.4, 0.07);
    }
}

/* A stake of 0 is worth what the state is, so it could keep a lucky estimate, or hold the learner.
 */
TEST(doing_nothing_neither_inflates_a_value_nor_uses_up_the_steps) {
    static const char *const algorithms[] = {"q_learning", "sarsa", "auto"};
    for (size_t i = 0; i < SD_COUNT(algorithms); i++) {
        json_t *reply = solve(
            "rl",
            "{`model`:{`type`:`rules`,`state`:{`x`:{`min`:0,`max`:20,`init`:10}},"
            "`terminal`:`x in [0, 20]`,`actions`:[{`name`:`stake`,"
            "`for`:[`n in range(min(x, 20 - x) + 1)`],`reward`:`next.x == 20`,`outcomes`:["
            "{`p`:0.4,`set`:{`x`:`x + n`}},{`p`:0.6,`set`:{`x`:`x - n`}}]}]},`episodes`:20000,"
            "`discount`:1,`algorithm`:`%s`,`omit`:[`returns`],`include`:[`q_values`]}",
            algorithms[i]);
        EXPECT_NEAR(number_at(reply, "/value"), 0.4, 0.035);
        EXPECT_NEAR(number_at(reply, "/q_values/0/0/1"), number_at(reply, "/value"), 1e-6);
        EXPECT(number_at(reply, "/stats/steps") < 8 * 20000, "%s dawdles", algorithms[i]);
        EXPECT_NEAR(take_number(reply, "/evaluation/mean"), 0.4, 0.07);
    }
}

/* The checkpoint has seen each way twice: `sure` pays 0.45, and `lucky` seems to pay 0.5. */
TEST(at_discount_1_a_doubtful_gain_loses_to_a_sure_one_but_beats_none) {
    static const char request[] =
        "{`model`:{`type`:`table`,`transitions`:[[0,`sure`,%s],[0,`lucky`,1,0.5,0],"
        "[0,`lucky`,2,0.5,0,true],[1,`on`,2,0.5,2,true],[1,`on`,3,0.5,0,true]]},`start`:0,"
        "`discount`:1,`episodes`:0,`initial`:{`version`:1,`transitions`:[[0,`sure`,%s],"
        "[0,`lucky`,1,1,0],[0,`lucky`,2,1,0,true],[1,`on`,2,1,2,true],[1,`on`,3,1,0,true]]}}";
    expect_reply(solve("rl", request, "2,1,0.45,true", "2,2,0.45,true"), "{`action`:`sure`}");
    expect_reply(solve("rl", request, "0,1,0", "0,2,0"), "{`action`:`lucky`}");
}

TEST(a_long_curve_is_averaged) {
    json_t *reply =
        learn(example("bandit", parse("{`episodes`:300001,`params`:null,`include`:null}")));
    EXPECT(json_array_size(find(reply, "/returns")) == 150001, "a point for two episodes");
    expect_reply(reply, "{`episodes_per_point`:2,`action`:`green`,`stats`:{`episodes`:300001}}");
}

TEST(gymnasium_tables_are_learned_within_two_percent) {
    static const struct {
        const char *file;
        int start;
        double optimum;
    } cases[] = {{"mdp/cliffwalking.rl.json", 36, -12.247898},
                 {"mdp/frozenlake-8x8.rl.json", 0, 0.41464}};
    for (size_t i = 0; i < SD_COUNT(cases); i++) {
        char *text = read_data_set(cases[i].file);
        if (!text) return;
        json_t *request = json_loads(text, 0, NULL);
        json_object_set_new(request, "omit", parse("[`returns`]"));
        json_t *reply = learn(json_incref(request));
        EXPECT_NEAR(exact(find(request, "/model"), reply, 0.99, cases[i].start), cases[i].optimum,
                    0.02 * fabs(cases[i].optimum));
        json_decref(reply);
        json_decref(request);
        free(text);
    }
}
