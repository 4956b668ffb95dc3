/* Published answers, and the examples under other settings. */
#include "support/files.h"
#include "support/request.h"
#include "support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check_position(const char *columns, int score) {
    char moves[128] = "";
    size_t count = strlen(columns);
    for (size_t i = 0; i < count; i++)
        snprintf(moves + 2 * i, 3, "%c%s", columns[i] - 1, i + 1 < count ? "," : "");
    int value = ((score > 0) - (score < 0)) * (count % 2 ? -1 : 1);
    int plies = (score ? 2 * (22 - abs(score)) - (value == 1) : 42) - (int)count;
    json_t *reply =
        solve("game",
              "{`model`: {`type`: `mnk`, `width`: 7, `height`: 6, `k`: 4, `gravity`: true},"
              "`moves`: [%s], `limits`: {`time_ms`: 100000}}",
              moves);
    EXPECT(number_at(reply, "/value") == value && number_at(reply, "/plies") == plies, "%s",
           columns);
    json_decref(reply);
}

static void check_set(const char *name, int count) {
    char *text = read_data_set(name), *rest = text;
    for (int i = 0; text && i < count; i++) {
        const char *columns = strsep(&rest, " ");
        check_position(columns, (int)strtol(strsep(&rest, "\n"), NULL, 10));
    }
    free(text);
}

TEST(connect_four_positions_have_their_published_scores) {
    check_set("game/connect4/end-easy.txt", 500);
    check_set("game/connect4/middle-easy.txt", 500);
    check_set("game/connect4/begin-easy.txt", 200);
    check_set("game/connect4/middle-medium.txt", 40);
}

static json_t *solve_example(const char *name, const char *changes) {
    char path[128];
    snprintf(path, sizeof path, "api/examples/game/%s.json", name);
    char *text = read_source_file(path);
    json_t *request = json_loads(text, 0, NULL), *members = parse("%s", changes);
    json_object_update(request, members);
    json_t *reply = solve_json("game", request);
    json_decref(members);
    json_decref(request);
    free(text);
    return reply;
}

TEST(minimax_gives_pacman_up) {
    expect_reply(solve_example("pacman-ghosts", "{`algorithm`: `minimax`}"),
                 "{`value`: -501, `action`: `move(2)`}");
    expect_reply(solve_example("pacman-ghosts", "{`algorithm`: `auto`}"),
                 "{`value`: -501, `action`: `move(2)`}");
}

TEST(a_move_that_chance_decides_is_refused) {
    expect_refusal(solve_example("pig", "{`moves`: [`roll`]}"), "/moves/0", "start");
}

TEST(without_an_evaluation_a_big_game_falls_to_mcts) {
    expect_reply(
        solve_example("connect-four-rules",
                      "{`moves`: [`drop(0)`, `drop(6)`, `drop(0)`, `drop(6)`, `drop(0)`],"
                      "`limits`: {`nodes`: 3000}}"),
        "{`status`: `approximate`, `stopped`: `nodes`, `algorithm`: `mcts`, `action`: `drop(0)`}");
}

TEST(a_win_is_proved_by_the_bounds_of_the_utility) {
    expect_reply(solve_example("connect-four-rules",
                               "{`moves`: [`drop(3)`, `drop(3)`, `drop(2)`, `drop(2)`]}"),
                 "{`status`: `optimal`, `value`: 1}");
}

TEST(threads_find_the_value_at_a_depth_that_one_does) {
    json_t *replies[2];
    for (int i = 0; i < 2; i++) {
        char changes[200];
        snprintf(
            changes, sizeof changes,
            "{`moves`: [], `threads`: %d, `params`: {`depth`: 8}, `limits`: {`time_ms`: 100000},"
            "`evaluation`: `(disc[3][1] + disc[2][0] * 2 + disc[4][2] * 3) / 16`}",
            1 + 2 * i);
        replies[i] = solve_example("connect-four-rules", changes);
    }
    EXPECT(number_at(replies[0], "/stats/nodes") > 8000, "too short a search");
    EXPECT(number_at(replies[0], "/value") == number_at(replies[1], "/value"), "the values differ");
    for (int i = 0; i < 2; i++) expect_reply(replies[i], "{`stats`: {`depth`: 8}}");
}

TEST(threads_share_a_search_of_rules) {
    expect_reply(solve_example("nim", "{`start`: {`heap`: [5, 5, 5]}, `threads`: 2}"),
                 "{`status`: `optimal`, `value`: 1}");
    expect_reply(solve_example("connect-four-rules",
                               "{`moves`: [], `threads`: 2, `evaluation`: `disc[3][0] / 4`,"
                               "`limits`: {`nodes`: 50000, `memory_mb`: 8, `time_ms`: 100000}}"),
                 "{`status`: `approximate`, `stopped`: `nodes`}");
}
