/* Learning over several calls. */
#include "support.h"

#include <string.h>

/* Episodes over the states {x: 0..3}. The first shows every pair, so each half has the same maxima.
 */
static json_t *random_logs(sd_random *random, int count) {
    json_t *episodes = json_array();
    for (int i = 0; i < count; i++) {
        json_t *steps = json_array();
        for (int step = 0, x = 0; step < 8; step++) {
            int action = i ? (int)sd_random_below(random, 2) : step / 4;
            int next = i ? (int)sd_random_below(random, 4) : (x + 1) % 4;
            json_array_append_new(steps, json_pack("[{si}ii{si}b]", "x", x, action,
                                                   (int)sd_random_below(random, 9), "x", next,
                                                   step == 7 && i % 2));
            x = next;
        }
        json_array_append_new(episodes, steps);
    }
    return episodes;
}

static json_t *learn_part(const char *settings, const json_t *logs, size_t first, size_t end,
                          json_t *earlier) {
    json_t *request = parse("{%s,`discount`:0.8,`include`:[`checkpoint`]}", settings);
    json_t *part = json_array();
    for (size_t i = first; i < end; i++) json_array_append(part, json_array_get(logs, i));
    json_object_set_new(request, "experience", part);
    if (earlier) json_object_set(request, "initial", find(earlier, "/checkpoint"));
    json_decref(earlier);
    return learn(request);
}

static void expect_halves_make_the_whole(const char *settings, const json_t *logs, const char *a,
                                         const char *b) {
    json_t *whole = learn_part(settings, logs, 0, 6, NULL);
    json_t *halves = learn_part(settings, logs, 3, 6, learn_part(settings, logs, 0, 3, NULL));
    EXPECT_NEAR(number_at(halves, a), number_at(whole, a), 1e-8);
    EXPECT_NEAR(number_at(halves, b), number_at(whole, b), 1e-8);
    expect_reply(halves, "{`checkpoint`:{`version`:1,`episodes`:6,`steps`:48}}");
    json_decref(whole);
}

SEEDED_TEST(tables_go_on_from_a_checkpoint_as_if_unbroken, 10) {
    static const char *const settings[] = {"`algorithm`:`direct_evaluation`",
                                           "`algorithm`:`td`",
                                           "`algorithm`:`passive_adp`",
                                           "`algorithm`:`active_adp`",
                                           "`algorithm`:`active_td`",
                                           "`algorithm`:`q_learning`",
                                           "`algorithm`:`sarsa`"};
    json_t *logs = random_logs(random, 6);
    for (size_t i = 0; i < SD_COUNT(settings); i++)
        expect_halves_make_the_whole(settings[i], logs, "/values/0", "/values/3");
    json_decref(logs);
}

#define FEATURES ",`features`:{`one`:1,`x`:`x`,`grid`:{`tiles`:[[`x`,0,3]],`tilings`:2,`bins`:2}}"

SEEDED_TEST(weights_go_on_from_a_checkpoint_as_if_unbroken, 5) {
    json_t *logs = random_logs(random, 6);
    expect_halves_make_the_whole("`algorithm`:`approximate_td`,`params`:{`lambda`:0.5}" FEATURES,
                                 logs, "/weights/*/x", "/weights/*/grid/1");
    expect_halves_make_the_whole("`algorithm`:`least_squares`" FEATURES, logs, "/weights/*/x",
                                 "/weights/*/grid/1");
    expect_halves_make_the_whole("`algorithm`:`approximate_q`" FEATURES, logs, "/weights/0/x",
                                 "/weights/1/grid/1");
    json_decref(logs);
}

TEST(a_checkpoint_of_version_1_is_read) {
    expect_reply(
        solve("rl",
              "{`initial`:{`version`:1,`algorithm`:`q_learning`,`episodes`:7,`steps`:9,"
              "`q_values`:[[`b`,`up`,6,2],{`state`:`b`,`action`:`down`,`q`:1}]},`discount`:0.5,"
              "`params`:{`alpha`:1},`experience`:[[[`a`,`go`,1,`b`]]],`include`:[`checkpoint`]}"),
        "{`algorithm`:`q_learning`,`policy`:[`up`,`go`],`checkpoint`:{`version`:1,`episodes`:8,"
        "`steps`:10,`values`:[[`b`,6,0],[`a`,4,0]],"
        "`q_values`:[[`b`,`up`,6,2],[`b`,`down`,1,0],[`a`,`go`,4,1]]}}");
}

static void expect_kept(const char *name, const char *algorithm, const char *member) {
    static const char changes[] =
        "{`algorithm`:`%s`,`episodes`:%d,`include`:[`checkpoint`],`max_steps`:50,"
        "`params`:{`evaluation_episodes`:10}}";
    json_t *first = learn(example(name, parse(changes, algorithm, 80)));
    json_t *request = example(name, parse(changes, "auto", 0));
    json_object_set(request, "initial", find(first, "/checkpoint"));
    json_t *second = learn(request);
    EXPECT(strcmp(string_at(second, "/algorithm"), algorithm) == 0, "auto goes on with another");
    expect_same(first, second, member);
    expect_same(first, second, "/evaluation");
    json_decref(first);
    json_decref(second);
}

TEST(no_episodes_evaluate_a_checkpoint_as_it_is) {
    expect_kept("gridworld", "q_learning", "/checkpoint");
    expect_kept("gridworld", "active_td", "/checkpoint");
    expect_kept("gridworld", "active_adp", "/checkpoint/transitions");
    expect_kept("cliff", "sarsa", "/checkpoint");
    expect_kept("cartpole", "genetic", "/weights");
    expect_kept("pacman", "least_squares", "/checkpoint/sums");
    expect_kept("mountain-car", "approximate_q", "/checkpoint");
}

TEST(a_checkpoint_that_does_not_fit_is_refused) {
    static const char request[] = "{" GRIDWORLD ",`algorithm`:`%s`,%s`initial`:{%s}}";
    const char *features = "`features`:{`across`:`x`},";
    expect_refusal(solve("rl", request, "td", "", "`version`:2"), "/initial/version", "got 2");
    expect_refusal(solve("rl", request, "td", "", "`values`:[]"), "/initial/version", "required");
    expect_refusal(solve("rl", request, "q_learning", "", "`version`:1,`values`:[]"), "/initial",
                   "q_values");
    expect_refusal(solve("rl", request, "sarsa", "", "`version`:1,`q_values`:[[[0,0],`exit`,1]]"),
                   "/initial/q_values/0/1", "no action");
    expect_refusal(
        solve("rl", request, "approximate_q", features, "`version`:1,`weights`:{`N`:{`acros`:1}}"),
        "/initial/weights/N/acros", "did you mean");
    expect_refusal(
        solve("rl", request, "policy_search", features, "`version`:1,`weights`:{`*`:{`across`:1}}"),
        "/initial/weights/*/across", "each action");
    expect_refusal(solve("rl", request, "least_squares", features,
                         "`version`:1,`weights`:{`*`:{}},`sums`:{`order`:[[`*`,`across`]],"
                         "`vector`:[1],`matrix`:[[0,1,1]]}"),
                   "/initial/sums/matrix/0/1", "number of a weight");
}
