#include "search/tiles/puzzle.h"
#include "support/files.h"
#include "support/request.h"
#include "support/suite.h"

#include <stdlib.h>

static json_t *shuffled(int cells, sd_random *random) {
    json_t *board = json_array();
    for (int tile = 0; tile < cells; tile++)
        json_array_insert_new(board, sd_random_below(random, (uint64_t)tile + 1),
                              json_integer(tile));
    return board;
}

static json_t *random_request(int width, int height, sd_random *random) {
    return json_pack("{s:{s:s,s:i,s:i},s:o,s:o}", "model", "type", "tiles", "width", width,
                     "height", height, "start", shuffled(width * height, random), "goal",
                     shuffled(width * height, random));
}

/* Plays the reply's actions on the start. */
static void expect_legal_route(const json_t *request, const json_t *reply) {
    int width = (int)number_at(request, "/model/width"),
        height = (int)number_at(request, "/model/height");
    json_t *board = json_deep_copy(find(request, "/start")), *action;
    size_t blank = 0, step;
    while (json_integer_value(json_array_get(board, blank))) blank++;
    json_array_foreach(find(reply, "/actions"), step, action) {
        char way = *json_string_value(action);
        int x = (int)blank % width + (way == 'E') - (way == 'W'),
            y = (int)blank / width + (way == 'S') - (way == 'N');
        EXPECT(x >= 0 && x < width && y >= 0 && y < height, "step %zu leaves the board", step);
        json_array_set(board, blank, json_array_get(board, (size_t)y * (size_t)width + (size_t)x));
        blank = (size_t)y * (size_t)width + (size_t)x;
        json_array_set_new(board, blank, json_integer(0));
    }
    EXPECT(json_equal(board, find(request, "/goal")), "the route misses the goal");
    EXPECT(number_at(reply, "/cost") == (double)step, "the cost is not the length");
    json_decref(board);
}

/* The oracle: the distance from the goal to every board, by breadth-first search. */
static int distance(const json_t *request) {
    int width = (int)number_at(request, "/model/width"),
        cells = (int)json_array_size(find(request, "/start"));
    char board[16] = {0}, start[16] = {0};
    for (int i = 0; i < cells; i++) {
        board[i] =
            (char)('a' + json_integer_value(json_array_get(find(request, "/goal"), (size_t)i)));
        start[i] =
            (char)('a' + json_integer_value(json_array_get(find(request, "/start"), (size_t)i)));
    }
    json_t *known = json_pack("{s:i}", board, 0);
    for (void *at = json_object_iter(known); at && !json_object_get(known, start);
         at = json_object_iter_next(known, at)) {
        for (int other = 0; other < cells; other++) {
            snprintf(board, sizeof board, "%s", json_object_iter_key(at));
            int blank = (int)(strchr(board, 'a') - board);
            if (abs(blank % width - other % width) + abs(blank / width - other / width) != 1)
                continue;
            board[blank] = board[other];
            board[other] = 'a';
            if (!json_object_get(known, board))
                json_object_set_new(
                    known, board, json_integer(json_integer_value(json_object_iter_value(at)) + 1));
        }
    }
    int found =
        json_object_get(known, start) ? (int)json_integer_value(json_object_get(known, start)) : -1;
    json_decref(known);
    return found;
}

SEEDED_TEST(small_boards_agree_with_the_oracle, 200) {
    const int sizes[][2] = {{1, 1}, {1, 3}, {4, 1}, {2, 2}, {2, 3}, {3, 2}, {4, 2}, {2, 4}};
    const int *size = sizes[seed % (seed < 24 ? 8 : 6)];
    json_t *request = random_request(size[0], size[1], random);
    int expected = distance(request);
    const char *ways[][2] = {
        {"auto", "manhattan"}, {"astar", "misplaced"}, {"idastar", "manhattan"}, {"bfs", "zero"}};
    for (size_t i = 0; i < SD_COUNT(ways); i++) {
        json_object_set_new(request, "algorithm", json_string(ways[i][0]));
        json_object_set_new(request, "heuristic", json_string(ways[i][1]));
        json_t *reply = solve_json("search", request);
        if (expected >= 0) expect_legal_route(request, reply);
        if (expected >= 0) ck_assert_int_eq((int)number_at(reply, "/cost"), expected);
        expect_reply(reply, expected < 0 ? "{`status`:`infeasible`}" : "{`status`:`optimal`}");
    }
    json_decref(request);
}

SEEDED_TEST(all_tables_find_the_same_solution, 40) {
    sd_tiles tiles = sd_tiles_make(2 + (uint32_t)seed % 5, 2 + (uint32_t)seed / 5 % 5);
    sd_puzzle puzzle = {&tiles};
    for (uint32_t at = 0; at < tiles.cells; at++) puzzle.homes[at] = (sd_tile)at;
    puzzle.blank = puzzle.blank_home = (uint32_t)sd_random_below(random, tiles.cells);
    for (int step = 0; step < 100; step++) {
        uint32_t from =
            sd_tiles_neighbour(&tiles, puzzle.blank, (sd_action)sd_random_below(random, 4));
        if (from == SD_NO_ID) continue;
        puzzle.homes[puzzle.blank] = puzzle.homes[from];
        puzzle.blank = from;
    }
    sd_error error;
    sd_run run;
    sd_run_init(&run, &error);
    uint8_t moves[4][100];
    size_t lengths[4];
    for (uint32_t size = 1; size <= (tiles.cells > 4 ? 3 : 2); size++) {
        sd_patterns patterns;
        sd_puzzle_search search = {SD_UNIT_WEIGHT, .longest = 100, .slides = {moves[size]}};
        ck_assert_int_eq(sd_patterns_build(&run, sd_puzzle_key(&puzzle, size), &patterns), SD_OK);
        ck_assert_int_eq(sd_puzzle_deepen(&run, &puzzle, &patterns, &search), SD_OK);
        lengths[size] = search.slides.count;
        ck_assert(search.is_found && lengths[size] == lengths[1]);
        ck_assert_mem_eq(moves[size], moves[1], lengths[1]);
    }
    sd_run_release(&run);
}

SEEDED_TEST(a_board_of_any_size_gets_a_route_within_a_limit, 200) {
    json_t *request = random_request(2 + seed % 9, 2 + (int)sd_random_below(random, 9), random);
    json_object_update_new(request, parse("{`limits`:{`nodes`:100},`omit`:[`states`]}"));
    json_t *reply = solve_json("search", request);
    if (strcmp(string_at(reply, "/status"), "infeasible") != 0) expect_legal_route(request, reply);
    json_decref(reply);
    json_decref(request);
}

TEST(korfs_boards_have_their_published_lengths) {
#ifdef SD_ADDRESS_SANITIZER
    const int longest = 46;
#else
    const int longest = 80;
#endif
    char *text = read_data_set("search/korf50.txt");
    for (char *at = text; at && strtol(at, &at, 10) > 0;) {
        json_t *start = json_array();
        for (int i = 0; i < 16; i++)
            json_array_append_new(start, json_integer(strtol(at, &at, 10)));
        long length = strtol(at, &at, 10);
        json_t *request =
            parse("{`model`:{`type`:`tiles`,`width`:4,`height`:4},`limits`:{`time_ms`:1e5}}");
        json_object_set_new(request, "start", start);
        if (length <= longest) {
            json_t *reply = solve_json("search", request);
            ck_assert_int_eq((long)number_at(reply, "/cost"), length);
            expect_reply(reply, "{`status`:`optimal`}");
        }
        json_decref(request);
    }
    free(text);
}

#define BOARD "`model`:{`type`:`tiles`,`width`:2,`height`:2}"

TEST(boards_are_read_flat_or_by_rows_and_faults_are_named) {
    expect_reply(solve("search", "{" BOARD ",`start`:[[1,0],[2,3]]}"),
                 "{`actions`:[`W`],`states`:[[1,0,2,3],[0,1,2,3]]}");
    expect_refusal(solve("search", "{" BOARD ",`start`:[1,2,3,4]}"), "/start/3", "no tile 4");
    expect_refusal(solve("search", "{" BOARD ",`start`:[1,0,1,2]}"), "/start/2", "twice");
    expect_refusal(solve("search", "{" BOARD ",`start`:[1,0,2]}"), "/start", "4 tiles");
}
