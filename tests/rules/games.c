/* Random play and Monte Carlo search on `rules`. */
#include "../expr/sandbox.h"
#include "support/request.h"
#include "support/suite.h"

/* Of the first rule's bindings, which may be rolled, a third are legal; of the second's, half. */
static void expect_even_draws(const char *length) {
    enum { LEGAL = 20 + 25, EACH = 2000 };
    char text[600];
    snprintf(text, sizeof text,
             "{`type`: `rules`, `utility`: 0, `state`: {`n`: {`min`: 0, `max`: 5000, `init`: 60},"
             "`on`: {`shape`: 50, `type`: `bool`, `init`: `[i %% 2 for i in range(50)]`}},"
             "`actions`: [{`name`: `a`, `for`: [`i in range(%s)`], `if`: `(i + n) %% 3 == 0`},"
             "{`name`: `b`, `for`: [`i in range(50)`], `if`: `on[i]`}]}",
             length);
    sd_error error;
    sd_model *model;
    sd_run run;
    sd_world *world;
    sd_run_init(&run, &error);
    ck_assert_int_eq(sandbox_load(text, &error, &model), SD_OK);
    const sd_rules *rules = model->data;
    ck_assert_int_eq(sd_rules_open(&run, rules, &world), SD_OK);
    sd_random random = sd_random_seed(1, 0);
    int counts[110] = {0}, seen = 0;
    for (int i = 0; i < LEGAL * EACH; i++) {
        sd_action action;
        EXPECT(world->ops->random_action(world, rules->start, &random, &action) == SD_OK &&
                   action < SD_COUNT(counts),
               "no action");
        seen += counts[action]++ == 0;
    }
    ck_assert_int_eq(seen, LEGAL);
    for (size_t i = 0; i < SD_COUNT(counts); i++)
        EXPECT(counts[i] == 0 || abs(counts[i] - EACH) < EACH / 10, "%d draws", counts[i]);
    sd_run_release(&run);
    sd_model_free(model);
}

TEST(each_legal_action_is_drawn_as_often) {
    expect_even_draws("60");
    expect_even_draws("n");
}

/* A random graph of eight states, of which three end the game. */
static json_t *play_graph(sd_random random, bool has_chance, const char *request) {
    int to[20], who[5], worth[3];
    char rows[200];
    size_t length = 0;
    for (int i = 0; i < 20; i++) {
        to[i] = i % 2 && (!has_chance || sd_random_below(&random, 4))
                    ? to[i - 1]
                    : (int)sd_random_below(&random, 8);
        length += (size_t)sprintf(rows + length, "%s%d", i ? "," : "", to[i]);
    }
    for (int i = 0; i < 5; i++) who[i] = (int)sd_random_below(&random, 2);
    for (int i = 0; i < 3; i++) worth[i] = (int)sd_random_below(&random, 5) - 2;
    return solve("game",
                 "{`model`: {`type`: `rules`, `state`: {`s`: {`min`: 0, `max`: 7, `init`: 0}},"
                 "`constants`: {`to`: [%s], `who`: [%d,%d,%d,%d,%d,0,0,0], `worth`: [%d,%d,%d]},"
                 "`actions`: [{`name`: `go`, `for`: [`a in range(2)`], %s}],"
                 "`player`: `who[s]`, `terminal`: `s >= 5`, `utility`: `worth[s - 5]`}, %s}",
                 rows, who[0], who[1], who[2], who[3], who[4], worth[0], worth[1], worth[2],
                 has_chance ? "`outcomes`: [{`for`: [`o in range(2)`], `p`: 0.5,"
                              "`set`: {`s`: `to[4 * s + 2 * a + o]`}}]"
                            : "`set`: {`s`: `to[4 * s + 2 * a]`}",
                 request);
}

#define BY_MCTS "`algorithm`: `mcts`, `params`: {`simulations`: 200}"
#define WITH_VALUES "`include`: [`action_values`]"

SEEDED_TEST(mcts_proves_games_that_can_go_round_for_ever, 300) {
    bool has_chance = seed % 3 == 0, wants_values = seed % 2;
    json_t *truth = play_graph(*random, has_chance, WITH_VALUES);
    json_t *reply =
        play_graph(*random, has_chance, wants_values ? BY_MCTS "," WITH_VALUES : BY_MCTS);
    bool is_proved = strcmp(string_at(reply, "/status"), "optimal") == 0;
    EXPECT(is_proved || has_chance, "seed %d is not proved", seed);
    const char *chosen =
        string_at(reply, "/action")[3] == '0' ? "/action_values/0/1" : "/action_values/1/1";
    const char *const same[][2] = {{"/value", "/value"},
                                   {"/value", chosen},
                                   {"/action_values/0/1", "/action_values/0/1"},
                                   {"/action_values/1/1", "/action_values/1/1"}};
    for (int i = 0; is_proved && i < (wants_values ? 4 : 2); i++)
        EXPECT(fabs(number_at(reply, same[i][0]) - number_at(truth, same[i][1])) < 1e-7,
               "seed %d: %s is wrong", seed, same[i][1]);
    json_decref(truth);
    json_decref(reply);
}

TEST(mcts_does_not_put_off_a_win) {
    expect_reply(
        solve("game",
              "{`model`: {`type`: `rules`, `state`: {`won`: {`type`: `bool`, `init`: false}},"
              "`actions`: [{`name`: `wait`}, {`name`: `win`, `set`: {`won`: true}}],"
              "`terminal`: `won`, `utility`: 1}," BY_MCTS "," WITH_VALUES "}"),
        "{`status`: `optimal`, `action`: `win`, `action_values`: [[`wait`, 1], [`win`, 1]]}");
}

/* The way out is a choice of several, so the time that its proof takes depends on the seed. */
SEEDED_TEST(mcts_does_not_choose_a_round_trip_to_the_start, 60) {
    expect_reply(
        solve("game",
              "{`model`: {`type`: `rules`, `constants`: {`to`: [[1, 2], [0], []]},"
              "`state`: {`s`: {`min`: 0, `max`: 4, `init`: 0}},"
              "`actions`: [{`name`: `go`, `for`: [`a in range(len(to[s]))`],"
              "`set`: {`s`: `to[s][a]`}}, {`name`: `try`, `for`: [`a in range(40)`],"
              "`if`: `s == 2`, `set`: {`s`: `4 if a == 7 else 3`}}],"
              "`terminal`: `s >= 3`, `utility`: `s == 4`}, `seed`: %d, `algorithm`: "
              "`mcts`," WITH_VALUES "}",
              seed),
        "{`status`: `optimal`, `action`: `go(1)`, `action_values`: [[`go(0)`, 1], [`go(1)`, 1]]}");
}

TEST(a_player_that_is_one_cell_is_read_and_checked) {
    static const char *const model =
        "{`model`: {`type`: `rules`, `state`: {`x`: {`min`: 0, `max`: 3, `init`: 0},"
        "`f`: {`type`: `bool`, `init`: false}, `p`: {`min`: 0, `max`: 2, `init`: %d}},"
        "`actions`: [{`name`: `a`, `for`: [`i in [1, 2]`], `set`: {`x`: `i`}}], `terminal`: `x`,"
        "`player`: `%s`, `utility`: [`x`, `-x`]}}";
    expect_reply(solve("game", model, 0, "f"), "{`action`: `a(2)`}");
    expect_reply(solve("game", model, 0, "not f"), "{`action`: `a(1)`}");
    expect_reply(solve("game", model, 1, "p"), "{`action`: `a(1)`}");
    expect_refusal(solve("game", model, 2, "p"), "/model/player", "from 0 to 1, not 2");
}
