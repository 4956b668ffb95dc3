/* `rules` games that are random graphs, with extra turns, chance and cycles. */
#include "support/request.h"
#include "support/suite.h"

#include <stdbool.h>
#include <string.h>

enum { MOST_STATES = 24, ENDS = 3, CHOICES = 2, DEEP = 99 };

/* The last ENDS states end the game. An action has two even outcomes, which may be the same. */
typedef struct graph {
    int count;
    int player[MOST_STATES], worth[MOST_STATES], next[MOST_STATES][CHOICES][2];
    bool has_chance;
} graph;

static graph random_graph(sd_random *random, int count, bool has_chance, bool has_cycles) {
    graph game = {count, .has_chance = has_chance};
    uint64_t spread_of_worth = 3 + sd_random_below(random, 3);
    for (int state = 0; state < count; state++) {
        game.player[state] = (int)sd_random_below(random, 2);
        game.worth[state] = (int)sd_random_below(random, spread_of_worth) - 2;
        int first = has_cycles ? 0 : SD_MIN(state + 1, count - 1);
        uint64_t spread = (uint64_t)(has_cycles ? count : SD_MIN(count - first, 6));
        for (int choice = 0; choice < CHOICES; choice++) {
            int *next = game.next[state][choice];
            next[0] = next[1] = first + (int)sd_random_below(random, spread);
            if (has_chance && sd_random_below(random, 2))
                next[1] = first + (int)sd_random_below(random, spread);
        }
    }
    return game;
}

static json_t *solve_graph(const graph *game, const char *algorithm, int depth) {
    json_t *player = json_array(), *worth = json_array(), *next = json_array();
    for (int state = 0; state < game->count; state++) {
        const int(*to)[2] = game->next[state];
        json_array_append_new(player, json_integer(game->player[state]));
        json_array_append_new(worth, json_integer(game->worth[state]));
        json_array_append_new(next,
                              json_pack("[[ii][ii]]", to[0][0], to[0][1], to[1][0], to[1][1]));
    }
    json_t *request = parse(
        "{`model`: {`type`: `rules`, `state`: {`s`: {`min`: 0, `max`: %d, `init`: 0}},"
        "`actions`: [{`name`: `go`, `for`: [`a in range(2)`], %s}],"
        "`player`: `who[s]`, `terminal`: `s >= %d`, `utility`: `worth[s]`},"
        "`algorithm`: `%s`, `include`: [`action_values`, `policy`]}",
        game->count - 1,
        game->has_chance
            ? "`outcomes`: [{`for`: [`o in range(2)`], `p`: 0.5, `set`: {`s`: `to[s][a][o]`}}]"
            : "`set`: {`s`: `to[s][a][0]`}",
        game->count - ENDS, algorithm);
    json_object_set_new(find(request, "/model"), "constants",
                        json_pack("{so so so}", "who", player, "worth", worth, "to", next));
    if (depth != DEEP) {
        json_object_set_new(request, "params", json_pack("{si}", "depth", depth));
        json_object_set_new(request, "evaluation", json_string("worth[s] / 2"));
    }
    json_t *reply = solve_json("game", request);
    json_decref(request);
    return reply;
}

static double recurse(const graph *game, int state, int depth, bool is_expectimax);

static double recurse_after(const graph *game, int state, int choice, int depth,
                            bool is_expectimax) {
    const int *next = game->next[state][choice];
    double first = recurse(game, next[0], depth - 1, is_expectimax);
    return next[0] == next[1] ? first
                              : (first + recurse(game, next[1], depth - 1, is_expectimax)) / 2;
}

static double recurse(const graph *game, int state, int depth, bool is_expectimax) {
    if (state >= game->count - ENDS) return game->worth[state];
    if (depth == 0) return game->worth[state] / 2.0;
    double first = recurse_after(game, state, 0, depth, is_expectimax);
    double second = recurse_after(game, state, 1, depth, is_expectimax);
    if (game->player[state] == 0) return fmax(first, second);
    return is_expectimax ? (first + second) / 2 : fmin(first, second);
}

static int choice_of(const json_t *action) { return string_at(action, "")[3] - '0'; }

static void check_by_recursion(const graph *game, const char *algorithm, int depth) {
    bool is_expectimax = strcmp(algorithm, "expectimax") == 0;
    json_t *reply = solve_graph(game, algorithm, depth);
    double truth = recurse(game, 0, depth, is_expectimax);
    double after[] = {recurse_after(game, 0, 0, depth, is_expectimax),
                      recurse_after(game, 0, 1, depth, is_expectimax)};
    EXPECT(fabs(number_at(reply, "/value") - truth) < 1e-9, "%s at depth %d: the value", algorithm,
           depth);
    EXPECT(fabs(number_at(reply, "/action_values/0/1") - after[0]) < 1e-9 &&
               fabs(number_at(reply, "/action_values/1/1") - after[1]) < 1e-9,
           "%s at depth %d: the action values", algorithm, depth);
    if (!is_expectimax || game->player[0] == 0)
        EXPECT(fabs(after[choice_of(find(reply, "/action"))] - truth) < 1e-9, "%s: the action",
               algorithm);
    expect_reply(reply, depth == DEEP ? "{`status`: `optimal`}" : "{`stopped`: `finished`}");
}

SEEDED_TEST(every_algorithm_agrees_with_recursion_on_rules, 150) {
    static const char *const algorithms[] = {"auto",       "minimax", "alphabeta",
                                             "expectimax", "maxn",    "mcts"};
    graph acyclic = random_graph(random, 14, seed % 2, false),
          cyclic = random_graph(random, 9, seed % 2, true);
    for (size_t i = 0; i < SD_COUNT(algorithms); i++) {
        check_by_recursion(&acyclic, algorithms[i], DEEP);
        check_by_recursion(&cyclic, algorithms[i], 1 + seed % 4);
    }
}

/* The start's value if each state's choice is its bit of `plan`, by squaring the Markov chain. */
static double play_plan(const graph *game, unsigned plan, int start) {
    enum { MOST = 8 };
    double chain[2][MOST][MOST] = {{{0}}}, value = 0;
    for (int state = 0; state < game->count; state++)
        for (int outcome = 0; outcome < 2; outcome++)
            chain[0][state][state >= game->count - ENDS
                                ? state
                                : game->next[state][plan >> state & 1][outcome]] += 0.5;
    for (int round = 0; round < 12; round++) {
        double(*from)[MOST] = chain[round % 2], (*to)[MOST] = chain[1 - round % 2];
        memset(to, 0, sizeof chain[0]);
        for (int i = 0; i < MOST; i++)
            for (int j = 0; j < MOST; j++)
                for (int k = 0; from[i][j] > 1e-30 && k < MOST; k++)
                    to[i][k] += from[i][j] * from[j][k];
    }
    for (int state = game->count - ENDS; state < game->count; state++)
        value += chain[0][start][state] * game->worth[state];
    return value;
}

/* The best that one player can do against the other's part of `plan`. */
static double best_reply(const graph *game, const double *values, unsigned plan, int player) {
    unsigned own = 0;
    for (int state = 0; state < game->count - ENDS; state++)
        own |= (unsigned)(game->player[state] == player) << state;
    double best = values[plan];
    for (unsigned other = 0; other < 1u << (game->count - ENDS); other++)
        if (((other ^ plan) & ~own) == 0) best = (player ? fmin : fmax)(best, values[other]);
    return best;
}

/* Both players have optimal plans that depend only on the state, so trying them all is exact. */
static double best_plans(const graph *game, int start, double *values) {
    unsigned plans = 1u << (game->count - ENDS);
    double best = -INFINITY;
    for (unsigned plan = 0; plan < plans; plan++) values[plan] = play_plan(game, plan, start);
    for (unsigned plan = 0; plan < plans; plan++)
        best = fmax(best, best_reply(game, values, plan, 1));
    return best;
}

SEEDED_TEST(repetition_never_corrupts_a_proof, 400) {
    static const char *const algorithms[] = {"auto", "minimax", "alphabeta"};
    graph game = random_graph(random, 8, seed % 2, true);
    double values[32];
    double after = (best_plans(&game, game.next[0][1][0], values) +
                    best_plans(&game, game.next[0][1][1], values)) /
                   2;
    double truth = best_plans(&game, 0, values);
    for (size_t i = 0; i < SD_COUNT(algorithms); i++) {
        json_t *reply = solve_graph(&game, algorithms[i], DEEP), *pair;
        bool is_optimal = strcmp(string_at(reply, "/status"), "optimal") == 0;
        EXPECT(is_optimal || (i > 0 && game.has_chance), "seed %d: %s proves nothing", seed,
               algorithms[i]);
        unsigned plan = 0;
        size_t j;
        json_array_foreach(find(reply, "/policy"), j, pair)
            plan |= (unsigned)choice_of(find(pair, "/1")) << (int)number_at(pair, "/0/s");
        EXPECT(!is_optimal || (fabs(number_at(reply, "/value") - truth) < 1e-7 &&
                               fabs(number_at(reply, "/action_values/1/1") - after) < 1e-7),
               "seed %d: %s has a wrong value", seed, algorithms[i]);
        EXPECT(!is_optimal ||
                   best_reply(&game, values, plan, 0) - best_reply(&game, values, plan, 1) < 1e-7,
               "seed %d: %s has a policy that can be exploited", seed, algorithms[i]);
        json_decref(reply);
    }
}

#define COUNTER(limit)                                                                             \
    "`type`: `rules`, `state`: {`n`: {`min`: 0, `max`: " #limit " , `init`: 0}},"                  \
    "`actions`: [{`name`: `add`, `for`: [`i in [1, 2]`], `if`: `n + i <= " #limit                  \
    "`, `set`: {`n`: `n + i`}}]"

TEST(a_very_long_game_is_solved) {
    expect_reply(
        solve("game", "{`model`: {" COUNTER(30000) ", `player`: `n %% 2`, `utility`: `n`}}"),
        "{`status`: `optimal`, `algorithm`: `retrograde`, `value`: 30000}");
}

#define NIM(effect)                                                                                \
    "`model`: {`type`: `rules`, `state`: {`turn`: {`min`: 0, `max`: 1, `init`: 0},"                \
    "`heap`: {`shape`: 3, `min`: 0, `max`: 31, `init`: [%d, %d, %d]}},"                            \
    "`actions`: [{`name`: `take`, `for`: [`h in range(3)`, `n in range(1, heap[h] + 1)`]," effect  \
    "}], `player`: `turn`, `utility`: `2 * turn - 1`}"
#define TAKE(turn) "`set`: {`heap[h]`: `heap[h] - n`, `turn`: `" turn "`}"

/* Bouton's rule: a position is lost exactly if its heaps cancel bit by bit. */
SEEDED_TEST(a_game_of_many_lines_and_few_positions_is_solved, 4) {
    int heaps[] = {16 + (int)sd_random_below(random, 8), 24 + (int)sd_random_below(random, 8), 0};
    heaps[2] = heaps[0] ^ heaps[1] ^ seed;
    json_t *reply = solve("game", "{" NIM(TAKE("1 - turn")) ", `include`: [`action_values`]}",
                          heaps[0], heaps[1], heaps[2]);
    size_t choice = 0;
    for (int h = 0; h < 3; h++)
        for (int left = heaps[h] - 1; left >= 0; left--)
            EXPECT(number_at(json_array_get(find(reply, "/action_values"), choice++), "/1") ==
                       (seed ^ heaps[h] ^ left ? -1 : 1),
                   "leaving %d in heap %d", left, h);
    EXPECT(json_array_size(find(reply, "/line")) % 2 == (seed != 0), "the winner moves last");
    EXPECT(number_at(reply, "/value") == (seed ? 1 : -1), "the value");
    expect_reply(reply, "{`status`: `optimal`, `algorithm`: `memoised`}");
}

/* If a move keeps the turn one time in four, one that leaves nothing wins three times in four. */
TEST(few_positions_are_solved_with_chance_too) {
    enum { MOST = 12 };
    double worth[MOST + 1][MOST + 1][MOST + 1];
    for (int i = 0; i < (MOST + 1) * (MOST + 1) * (MOST + 1); i++) {
        int a = i / (MOST + 1) / (MOST + 1), b = i / (MOST + 1) % (MOST + 1), c = i % (MOST + 1);
        double least = i ? INFINITY : 2;
        for (int n = 1; n <= a; n++) least = fmin(least, worth[a - n][b][c]);
        for (int n = 1; n <= b; n++) least = fmin(least, worth[a][b - n][c]);
        for (int n = 1; n <= c; n++) least = fmin(least, worth[a][b][c - n]);
        worth[a][b][c] = -least / 2;
    }
    json_t *reply = solve("game",
                          "{" NIM("`outcomes`: [{`p`: 0.75, " TAKE(
                              "1 - turn") "}, {`p`: 0.25, " TAKE("turn") "}]") "}",
                          MOST, 9, 10);
    EXPECT(fabs(number_at(reply, "/value") - worth[MOST][9][10]) < 1e-12, "the value");
    expect_reply(reply, "{`status`: `optimal`, `algorithm`: `memoised`}");
}

/* A move takes one or two steps, or by chance three more, so a position comes up at many depths. */
TEST(a_fixed_depth_values_a_position_once_for_each_depth) {
    enum { DEPTH = 16, FARTHEST = 5 * DEPTH };
    double worth[FARTHEST + 1];
    for (int x = 0; x <= FARTHEST; x++) worth[x] = x * x % 11;
    for (int ply = DEPTH; ply-- > 0;)
        for (int x = 0; x <= 5 * ply; x++)
            worth[x] =
                (ply % 2 ? fmin : fmax)(worth[x + 1] + worth[x + 4], worth[x + 2] + worth[x + 5]) /
                2;
    json_t *reply = solve(
        "game",
        "{`model`: {`type`: `rules`, `player`: `turn`, `utility`: 0, `state`: {"
        "`x`: {`min`: 0, `max`: 99, `init`: 0}, `turn`: {`min`: 0, `max`: 1, `init`: 0}},"
        "`actions`: [{`name`: `go`, `for`: [`n in [1, 2]`], `outcomes`: [{`for`: [`m in [0, 3]`],"
        "`p`: 0.5, `set`: {`x`: `x + n + m`, `turn`: `1 - turn`}}]}]}, `evaluation`: `x * x %% 11`,"
        "`params`: {`depth`: %d}, `limits`: {`nodes`: 100000}}",
        DEPTH);
    EXPECT(fabs(number_at(reply, "/value") - worth[0]) < 1e-9, "the value");
    expect_reply(reply, "{`stopped`: `finished`}");
}

TEST(players_with_their_own_utilities_are_solved) {
    static const char *const algorithms[] = {"auto", "maxn", "mcts"};
    for (size_t i = 0; i < SD_COUNT(algorithms); i++)
        expect_reply(solve("game",
                           "{`model`: {" COUNTER(
                               9) ", `player`: `n %% 3`, `terminal`: `n >= 3`,"
                                  "`utility`: [`n == 4`, `n == 3`, `n`]}, `algorithm`: `%s`}",
                           algorithms[i]),
                     "{`status`: `optimal`, `values`: [1, 0, 4], `line`: [`add(2)`, `add(2)`]}");
}

TEST(players_with_their_own_utilities_leave_a_cycle_to_earn_them) {
    expect_reply(solve("game",
                       "{`model`: {`type`: `rules`, `state`: {`n`: {`min`: 0, `max`: 3, "
                       "`init`: 0}}, `actions`: [{`name`: `back`, `set`: {`n`: 0}}, {`name`: "
                       "`on`, `set`: {`n`: `n + 1`}}], `player`: `n %% 2`, `terminal`: `n == "
                       "3`, `utility`: [1, 2]}}"),
                 "{`values`: [1, 2], `line`: [`on`, `on`, `on`]}");
}

TEST(a_move_too_slow_to_play_is_still_returned) {
    expect_reply(solve("game", "{`model`: {`type`: `rules`, `state`: {`n`: {`min`: 0, `max`: 1, "
                               "`init`: 0}}, `actions`: [{`name`: `slow`, `set`: {`n`: `any(k < n "
                               "for k in range(10 ** 12))`}}], `player`: 0, `utility`: `n`}, "
                               "`limits`: {`time_ms`: 400}}"),
                 "{`status`: `approximate`, `stopped`: `time`, `action`: `slow`}");
}

TEST(faulty_games_are_refused) {
    expect_refusal(solve("game", "{`model`: {" COUNTER(9) "}}"), "/model", "utility");
    expect_refusal(solve("game", "{`model`: {" COUNTER(
                                     9) ", `player`: 0, `utility`: `n`}, `moves`: [`add(3)`]}"),
                   "/moves/0", "add(2)");
    expect_refusal(solve("game", "{`model`: {" COUNTER(
                                     9) ", `player`: 0, `utility`: [`n`, 0]}, `evaluation`: `n`}"),
                   "/evaluation", "2 expressions");
    expect_refusal(
        solve("game", "{`model`: {" COUNTER(
                          9) ", `player`: 0, `utility`: `n`}, `evaluation`: `1 / (n - 2)`}"),
        "/evaluation", "zero");
}
