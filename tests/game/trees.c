/* Every algorithm on random trees, against plain recursion over the JSON. */
#include "support/request.h"
#include "support/suite.h"

#include <stdbool.h>
#include <string.h>

enum { PLAYERS = 3, DEEP = 99 };

typedef struct shape {
    int utilities;
    bool has_chance;
} shape;

typedef struct values {
    double of[PLAYERS];
} values;

static json_t *random_values(sd_random *random, shape kind) {
    if (kind.utilities == 1) return json_integer((int)sd_random_below(random, 13) - 6);
    json_t *list = json_array();
    for (int i = 0; i < kind.utilities; i++)
        json_array_append_new(list, json_real(sd_random_unit(random)));
    return list;
}

static json_t *random_tree(sd_random *random, shape kind, int height, bool is_root) {
    if (height == 0 || (!is_root && sd_random_below(random, 6) == 0))
        return random_values(random, kind);
    json_t *children = json_array(), *probabilities = json_array();
    int count = 1 + (int)sd_random_below(random, 4);
    for (int i = 0; i < count; i++) {
        json_array_append_new(children, random_tree(random, kind, height - 1, false));
        json_array_append_new(probabilities, json_real(1.0 / (1 << SD_MIN(i + 1, count - 1))));
    }
    bool is_chance = kind.has_chance && !is_root && sd_random_below(random, 4) == 0;
    int player = is_root ? 0 : (int)sd_random_below(random, PLAYERS);
    return json_pack("{so so so so}", "player",
                     is_chance ? json_string("chance") : json_integer(player), "children", children,
                     "probabilities", probabilities, "estimate", random_values(random, kind));
}

static values read_values(const json_t *json) {
    values found = {{json_number_value(json)}};
    for (size_t i = 0; i < json_array_size(json); i++)
        found.of[i] = json_number_value(json_array_get(json, i));
    return found;
}

static values oracle(const json_t *node, const char *algorithm, int utilities, int depth) {
    if (!json_is_object(node)) return read_values(node);
    bool is_chance = json_is_string(json_object_get(node, "player"));
    if (depth == 0 && !is_chance) return read_values(json_object_get(node, "estimate"));
    json_int_t player = json_integer_value(json_object_get(node, "player"));
    bool is_random = is_chance || (player != 0 && strcmp(algorithm, "expectimax") == 0);
    bool is_selfish =
        utilities > 1 && strcmp(algorithm, "minimax") != 0 && strcmp(algorithm, "alphabeta") != 0;
    values best = {{0}};
    size_t i;
    json_t *child;
    json_array_foreach(json_object_get(node, "children"), i, child) {
        values own = oracle(child, algorithm, utilities, depth - !is_chance);
        double odds = json_number_value(json_array_get(json_object_get(node, "probabilities"), i));
        bool is_better =
            is_selfish || player == 0 ? own.of[player] > best.of[player] : own.of[0] < best.of[0];
        for (int j = 0; is_random && j < PLAYERS; j++) best.of[j] += odds * own.of[j];
        if (!is_random && (i == 0 || is_better)) best = own;
    }
    return best;
}

static json_t *solve_tree(json_t *root, const char *algorithm, json_t *params) {
    json_t *request =
        json_pack("{s{sssO} ss so s[ss]}", "model", "type", "tree", "root", root, "algorithm",
                  algorithm, "params", params, "include", "action_values", "policy");
    json_t *reply = solve_json("game", request);
    json_decref(request);
    return reply;
}

static const json_t *child_of(const json_t *node, const json_t *action) {
    return json_array_get(json_object_get(node, "children"), (size_t)json_integer_value(action));
}

static void check_policy(const json_t *reply, const json_t *root, const char *algorithm,
                         int utilities) {
    size_t i, j;
    json_t *pair, *action;
    json_array_foreach(json_object_get(reply, "policy"), i, pair) {
        const json_t *node = root;
        json_array_foreach(json_array_get(pair, 0), j, action) node = child_of(node, action);
        double played =
            oracle(child_of(node, json_array_get(pair, 1)), algorithm, utilities, DEEP).of[0];
        EXPECT(fabs(played - oracle(node, algorithm, utilities, DEEP).of[0]) < 1e-9,
               "%s: a poor policy", algorithm);
    }
}

static void check_tree(json_t *root, const char *algorithm, json_t *params, int utilities,
                       int depth) {
    if (depth != DEEP) json_object_set_new(params, "depth", json_integer(depth));
    json_t *reply = solve_tree(root, algorithm, params), *pair;
    values truth = oracle(root, algorithm, utilities, depth);
    EXPECT(fabs(number_at(reply, "/value") - truth.of[0]) < 1e-9, "%s at depth %d: the value",
           algorithm, depth);
    if (utilities > 1)
        EXPECT(fabs(number_at(reply, "/values/2") - truth.of[2]) < 1e-9, "%s: values", algorithm);
    size_t i;
    json_array_foreach(json_object_get(reply, "action_values"), i, pair) {
        double value =
            oracle(child_of(root, json_array_get(pair, 0)), algorithm, utilities, depth - 1).of[0];
        EXPECT(fabs(number_at(pair, "/1") - value) < 1e-9, "%s: action %zu", algorithm, i);
    }
    double played =
        oracle(child_of(root, find(reply, "/action")), algorithm, utilities, depth - 1).of[0];
    EXPECT(fabs(played - truth.of[0]) < 1e-9, "%s: the action", algorithm);
    if (depth == DEEP && strcmp(algorithm, "mcts") != 0)
        check_policy(reply, root, algorithm, utilities);
    expect_reply(reply, depth == DEEP ? "{`status`: `optimal`}" : "{`stopped`: `finished`}");
}

SEEDED_TEST(every_algorithm_agrees_with_the_oracle_on_trees, 120) {
    static const char *const algorithms[] = {"auto",       "minimax", "alphabeta",
                                             "expectimax", "maxn",    "mcts"};
    shape kind = {seed % 3 == 0 ? PLAYERS : 1, seed % 2 == 0};
    json_t *root = random_tree(random, kind, 4, true);
    for (size_t i = 0; i < SD_COUNT(algorithms); i++) {
        check_tree(root, algorithms[i], json_object(), kind.utilities, DEEP);
        check_tree(root, algorithms[i], json_object(), kind.utilities, 1 + seed % 4);
    }
    json_decref(root);
}

SEEDED_TEST(order_changes_the_pruning_but_not_the_value, 40) {
    static const char *const orders[] = {"model", "reverse",    "best",
                                         "worst", "evaluation", "random"};
    json_t *root = random_tree(random, (shape){1, seed % 2 == 0}, 5, true);
    for (size_t i = 0; i < SD_COUNT(orders); i++)
        check_tree(root, "alphabeta", json_pack("{ss}", "order", orders[i]), 1, DEEP);
    json_decref(root);
}

#define TEXTBOOK                                                                                   \
    "`model`: {`type`: `tree`, `root`: {`children`: [{`children`: [3, 12, 8]},"                    \
    "{`children`: [2, 4, 6]}, {`children`: [14, 5, 2]}]}}"

TEST(pruning_is_counted_and_traced) {
    expect_reply(solve("game", "{" TEXTBOOK ", `algorithm`: `minimax`}"),
                 "{`value`: 3, `line`: [0, 0], `stats`: {`leaves`: 9, `pruned`: 0}}");
    expect_reply(
        solve("game", "{" TEXTBOOK ", `algorithm`: `alphabeta`, `params`: {`order`: `best`}}"),
        "{`stats`: {`leaves`: 5, `pruned`: 4}}");
    expect_reply(
        solve("game", "{" TEXTBOOK ", `algorithm`: `alphabeta`, `params`: {`order`: `worst`}}"),
        "{`stats`: {`leaves`: 9, `pruned`: 0}}");
    json_t *reply = solve("game", "{" TEXTBOOK ", `include`: [`trace`, `action_values`]}");
    expect_reply(json_incref(find(reply, "/trace/12")),
                 "{`event`: `prune`, `path`: [1, 1], `alpha`: 3, `beta`: 2}");
    expect_reply(reply, "{`algorithm`: `alphabeta`, `stats`: {`leaves`: 7, `pruned`: 2}}");
}

TEST(moves_go_down_a_tree) {
    expect_reply(solve("game", "{" TEXTBOOK ", `moves`: [2]}"), "{`value`: 2, `action`: 2}");
    expect_reply(solve("game", "{" TEXTBOOK ", `moves`: [2, 0]}"),
                 "{`status`: `optimal`, `value`: 14, `action`: null}");
    expect_refusal(solve("game", "{" TEXTBOOK ", `moves`: [2, `0`]}"), "/moves/1", "0, 1, 2");
    expect_refusal(solve("game", "{" TEXTBOOK ", `moves`: [2, 0, 0]}"), "/moves/2", "ended");
}

TEST(a_chance_root_has_a_value_and_no_action) {
    static const char *const algorithms[] = {"auto", "expectimax", "mcts"};
    for (size_t i = 0; i < SD_COUNT(algorithms); i++)
        expect_reply(
            solve("game",
                  "{`model`: {`type`: `tree`, `root`: {`player`: `chance`, `children`: [1, 4]}},"
                  "`algorithm`: `%s`}",
                  algorithms[i]),
            "{`status`: `optimal`, `value`: 2.5, `action`: null, `line`: []}");
}

static json_t *solve_root(const char *root) {
    return solve("game", "{`model`: {`type`: `tree`, `root`: %s}}", root);
}

TEST(faulty_trees_are_refused) {
    expect_refusal(solve_root("{`children`: [1, [1, 2]]}"), "/model/root/children/1", "1 number");
    expect_refusal(solve_root("{`children`: []}"), "/model/root/children", "length");
    expect_refusal(solve_root("{`children`: [1, 2], `actions`: [`a`]}"), "/model/root/actions",
                   "2 children");
    expect_refusal(solve_root("{`children`: [1, 2], `actions`: [`a`, `a`]}"),
                   "/model/root/actions/1", "two actions");
    expect_refusal(solve_root("{`children`: [1, 2, 3], `probabilities`: [0.33, 0.33, 0.33]}"),
                   "/model/root/probabilities", "0.99");
    expect_refusal(solve_root("{`player`: 2, `children`: [[1, 2]]}"), "/model/root/player",
                   "player 2");
    expect_refusal(solve("game", "{" TEXTBOOK ", `params`: {`depth`: 1}}"),
                   "/model/root/children/0/estimate", "needs");
    expect_refusal(solve("game", "{" TEXTBOOK ", `evaluation`: 1}"), "/evaluation", "estimate");
}
