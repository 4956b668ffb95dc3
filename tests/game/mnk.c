/* Every solver of m-n-k games, against an exhaustive search of a plain array. */
#include "game/prover.h"
#include "support/request.h"
#include "support/suite.h"

#include <stdlib.h>

enum { SIDE = 16, MEMO_SLOTS = 1 << 16 };

typedef struct board {
    int width, height, k;
    bool gravity;
    int stones, owner[SIDE][SIDE]; /* by x and y */
    int played[SIDE * SIDE][2];
    uint64_t hash;
} board;

static struct {
    uint64_t hash;
    int score;
} memo[MEMO_SLOTS];

static bool is_legal(const board *at, int x, int y) {
    return !at->owner[x][y] && (!at->gravity || y == at->height - 1 || at->owner[x][y + 1]);
}

static int run_length(const board *at, int x, int y, int dx, int dy, int owner) {
    x += dx;
    y += dy;
    bool goes_on = x >= 0 && y >= 0 && x < at->width && y < at->height && at->owner[x][y] == owner;
    return goes_on ? 1 + run_length(at, x, y, dx, dy, owner) : 0;
}

static bool wins(const board *at, int x, int y, int owner) {
    for (int way = 0; way < 4; way++) {
        int dx = way < 3, dy = way < 3 ? way - 1 : 1;
        if (1 + run_length(at, x, y, dx, dy, owner) + run_length(at, x, y, -dx, -dy, owner) >=
            at->k)
            return true;
    }
    return false;
}

static void toggle(board *at, int x, int y) {
    int owner = at->owner[x][y] ? at->owner[x][y] : 1 + at->stones % 2;
    at->hash ^= sd_hash_word((uint64_t)(x * SIDE + y) * 2 + (uint64_t)owner);
    at->owner[x][y] ^= owner;
    at->stones += at->owner[x][y] ? 1 : -1;
}

static int oracle(board *at);

/* For the mover: 0 for a draw, else 1 more than the cells that the end leaves empty. */
static int move_score(board *at, int x, int y) {
    if (wins(at, x, y, 1 + at->stones % 2)) return at->width * at->height - at->stones;
    toggle(at, x, y);
    int score = -oracle(at);
    toggle(at, x, y);
    return score;
}

static int oracle(board *at) {
    if (at->stones == at->width * at->height) return 0;
    if (memo[at->hash % MEMO_SLOTS].hash == at->hash) return memo[at->hash % MEMO_SLOTS].score;
    int best = -SIDE * SIDE;
    for (int x = 0; x < at->width; x++)
        for (int y = 0; y < at->height; y++) {
            int score = is_legal(at, x, y) ? move_score(at, x, y) : best;
            best = SD_MAX(best, score);
        }
    memo[at->hash % MEMO_SLOTS].hash = at->hash;
    return memo[at->hash % MEMO_SLOTS].score = best;
}

/* Plays moves that do not win, and mostly that do not block, until few cells are empty. Returns
 * false if it gets stuck. */
static bool fill(board *at, sd_random *random, int empty) {
    for (int tries = 0; at->stones < at->width * at->height - empty; tries++) {
        int x = (int)sd_random_below(random, (uint64_t)at->width), mover = 1 + at->stones % 2;
        int y = (int)sd_random_below(random, (uint64_t)at->height);
        if (tries > 20000) return false;
        if (!is_legal(at, x, y) || wins(at, x, y, mover)) continue;
        at->played[at->stones][0] = x;
        at->played[at->stones][1] = y;
        toggle(at, x, y);
    }
    return true;
}

static bool can_win_at_once(const board *at) {
    for (int x = 0; x < at->width; x++)
        for (int y = 0; y < at->height; y++)
            if (is_legal(at, x, y) && wins(at, x, y, 1 + at->stones % 2)) return true;
    return false;
}

static board random_board(sd_random *random, int seed, int empty, int empty_with_gravity) {
    static const int shapes[][4] = {
        {7, 6, 4, 1},   {4, 4, 3, 0}, {6, 5, 4, 1}, {5, 5, 4, 0},  {5, 4, 4, 1},  {8, 7, 4, 1},
        {3, 3, 3, 0},   {5, 5, 4, 1}, {9, 4, 4, 1}, {4, 5, 3, 1},  {9, 7, 5, 1},  {4, 3, 3, 0},
        {12, 11, 6, 1}, {9, 9, 6, 0}, {1, 7, 2, 1}, {7, 1, 2, 0},  {2, 2, 1, 0},  {3, 3, 4, 0},
        {6, 4, 4, 1},   {7, 4, 5, 1}, {4, 4, 4, 0}, {11, 5, 4, 1}, {6, 10, 4, 1}, {16, 4, 5, 1},
    };
    const int *shape = shapes[(size_t)seed % SD_COUNT(shapes)];
    empty = shape[2] == 1 ? SIDE : shape[3] ? empty_with_gravity - 2 * (shape[0] > 9) : empty;
    for (int tries = 0;; tries++) {
        board at = {shape[0], shape[1], shape[2], shape[3], .hash = sd_random_bits(random)};
        if (fill(&at, random, empty) && (tries > 30 || !can_win_at_once(&at))) return at;
    }
}

static void locate(const board *at, int column, int *x, int *y) {
    *x = column % at->width;
    *y = column / at->width;
    while (at->gravity && *y + 1 < at->height && !at->owner[*x][*y + 1]) ++*y;
    EXPECT(is_legal(at, *x, *y), "an illegal move");
}

static int halved(int score) { return score > 0 ? (score + 1) / 2 : (score - 1) / 2; }

static void check_prover(const sd_prover *prover, board *at, int seed) {
    sd_error error;
    sd_run run;
    sd_run_init(&run, &error);
    sd_mnk mnk = {at->width, at->height, at->k, at->gravity};
    EXPECT(sd_mnk_compile(&run, &mnk) == SD_OK, "compile");
    sd_word state[SD_MNK_MAX_WORDS] = {0};
    for (int i = 0; i < at->stones; i++)
        sd_mnk_play(&mnk, state,
                    sd_mnk_action(&mnk, sd_mnk_cell(&mnk, at->played[i][0], at->played[i][1])));
    sd_memo_table table;
    void *context = NULL;
    if (prover->fits(&mnk))
        EXPECT(prover->make_table(&run, &mnk, &table) == SD_OK &&
                   prover->open(&run, &mnk, &table, &context) == SD_OK,
               "open");
    int truth = halved(oracle(at)), top = sd_mnk_win_score(mnk.cells, at->stones + 1);
    for (int goal = top; context && goal > -top; goal--) {
        int bound, x, y;
        sd_action action;
        EXPECT(prover->test(context, state, goal, &bound, &action) == SD_OK, "test");
        EXPECT(bound >= goal ? truth >= bound : truth <= bound, "seed %d: %d bounds %d", seed,
               bound, truth);
        if (bound < goal) continue;
        locate(at, (int)action, &x, &y);
        EXPECT(halved(move_score(at, x, y)) >= bound, "seed %d: the move falls short", seed);
    }
    sd_run_release(&run);
}

SEEDED_TEST(every_prover_bounds_the_score, 420) {
    board at = random_board(random, seed, 7 + seed % 2, 12 + seed % 2);
    for (size_t i = 0; sd_provers[i]; i++) check_prover(sd_provers[i], &at, seed);
}

static json_t *solve_board(const board *at, const char *algorithm) {
    json_t *moves = json_array();
    for (int i = 0; i < at->stones; i++)
        json_array_append_new(moves, at->gravity
                                         ? json_integer(at->played[i][0])
                                         : json_pack("[ii]", at->played[i][0], at->played[i][1]));
    json_t *request = json_pack("{s{ss si si si sb} so ss s[s]}", "model", "type", "mnk", "width",
                                at->width, "height", at->height, "k", at->k, "gravity", at->gravity,
                                "moves", moves, "algorithm", algorithm, "include", "action_values");
    json_t *reply = solve_json("game", request);
    json_decref(request);
    return reply;
}

static int read_move(board *at, const json_t *action, int *x, int *y) {
    locate(at,
           (int)(at->gravity ? number_at(action, "")
                             : number_at(action, "/1") * at->width + number_at(action, "/0")),
           x, y);
    return move_score(at, *x, *y);
}

static int for_player_0(const board *at, int score) {
    return ((score > 0) - (score < 0)) * (at->stones % 2 ? -1 : 1);
}

static void check_reply(json_t *reply, board at) {
    int score = oracle(&at), x, y;
    int plies = at.width * at.height - at.stones - SD_MAX(abs(score) - 1, 0);
    EXPECT(number_at(reply, "/value") == for_player_0(&at, score), "the value");
    EXPECT(number_at(reply, "/plies") == plies, "the plies");
    EXPECT(json_array_size(find(reply, "/line")) == (size_t)plies, "the line's length");
    size_t i;
    json_t *item;
    json_array_foreach(find(reply, "/action_values"), i, item)
        EXPECT(number_at(item, "/1") == for_player_0(&at, read_move(&at, find(item, "/0"), &x, &y)),
               "action %zu", i);
    json_array_foreach(find(reply, "/line"), i, item) {
        EXPECT(read_move(&at, item, &x, &y) == (i % 2 ? -score : score), "ply %zu of the line", i);
        toggle(&at, x, y);
    }
    expect_reply(reply, "{`status`: `optimal`, `stopped`: `finished`}");
}

SEEDED_TEST(every_algorithm_hurries_and_holds_out, 63) {
    static const char *const algorithms[] = {"auto", "minimax", "alphabeta", "maxn", "mcts"};
    board at = random_board(random, seed, 6, 7 + seed % 2);
    for (size_t i = 0; i < SD_COUNT(algorithms); i++)
        check_reply(solve_board(&at, algorithms[i]), at);
}

#define MNK(width, height, k)                                                                      \
    "`model`: {`type`: `mnk`, `width`: " #width ", `height`: " #height ", `k`: " #k "}"
#define CONNECT_FOUR "`model`: {`type`: `mnk`, `width`: 7, `height`: 6, `k`: 4, `gravity`: true}"

TEST(small_games_have_their_known_values) {
    expect_reply(solve("game", "{" MNK(3, 3, 3) "}"),
                 "{`status`: `optimal`, `value`: 0, `plies`: 9}");
    expect_reply(solve("game", "{" MNK(4, 3, 3) "}"),
                 "{`status`: `optimal`, `value`: 1, `plies`: 7}");
    expect_reply(solve("game", "{" MNK(4, 4, 4) "}"), "{`status`: `optimal`, `value`: 0}");
    expect_reply(solve("game", "{" MNK(3, 3, 3) ", `algorithm`: `minimax`}"),
                 "{`value`: 0, `stats`: {`nodes`: 549946, `leaves`: 255168}}");
    expect_reply(solve("game", "{" MNK(3, 3, 3) ", `algorithm`: `expectimax`}"),
                 "{`status`: `optimal`, `value`: 0.994791666667, `plies`: null}");
    json_t *reply = solve("game", "{" MNK(3, 3, 3) ", `include`: [`policy`]}");
    ck_assert_uint_eq(json_array_size(find(reply, "/policy")), 4520);
    expect_reply(reply, "{`policy_complete`: true}");
}

TEST(a_finished_game_has_no_action) {
    expect_reply(solve("game", "{" CONNECT_FOUR ", `moves`: [0, 1, 0, 1, 0, 1, 0]}"),
                 "{`status`: `optimal`, `value`: 1, `plies`: 0, `action`: null, `line`: []}");
}

TEST(gomoku_proves_a_short_win_and_blocks_an_open_three) {
    expect_reply(
        solve(
            "game",
            "{" MNK(19, 19, 5) ", `moves`: [[9, 9], [0, 0], [10, 9], [0, 18], [11, 9], [18, 0]]}"),
        "{`status`: `optimal`, `value`: 1, `plies`: 3}");
    json_t *reply =
        solve("game", "{" MNK(15, 15, 5) ", `moves`: [[7, 7], [7, 8], [8, 7], [8, 8], [9, 7]],"
                                         "`limits`: {`nodes`: 5000}}");
    EXPECT(number_at(reply, "/action/1") == 7 && fabs(number_at(reply, "/action/0") - 8) == 2,
           "no block");
    expect_reply(reply, "{`status`: `approximate`, `stopped`: `nodes`}");
}

static json_t *solve_to_depth(int seed, const char *algorithm) {
    return solve("game",
                 "{" CONNECT_FOUR
                 ", `moves`: [3, %d, %d], `params`: {`depth`: %d}, `algorithm`: `%s`}",
                 seed % 7, seed / 2, 1 + seed % 4, algorithm);
}

SEEDED_TEST(auto_at_a_fixed_depth_gives_the_minimax_value, 8) {
    json_t *plain = solve_to_depth(seed, "minimax"), *fast = solve_to_depth(seed, "auto");
    ck_assert_double_eq(number_at(plain, "/value"), number_at(fast, "/value"));
    expect_reply(plain, "{`status`: `approximate`, `stopped`: `finished`}");
    expect_reply(fast, "{`status`: `approximate`, `stopped`: `finished`}");
}

TEST(an_evaluation_reads_the_board_from_the_top_left) {
    expect_reply(solve("game",
                       "{" CONNECT_FOUR ", `algorithm`: `alphabeta`, `params`: {`depth`: 1},"
                       "`evaluation`: `board[5][2] / 2`}"),
                 "{`status`: `approximate`, `value`: 0.5, `action`: 2}");
    expect_reply(
        solve("game",
              "{" MNK(4, 3, 3) ", `params`: {`depth`: 1}, `evaluation`: `board[2][3] / 4`}"),
        "{`value`: 0.25, `action`: [3, 2]}");
}

TEST(any_limit_leaves_a_legal_action) {
    static const char *const algorithms[] = {"auto",       "minimax", "alphabeta",
                                             "expectimax", "maxn",    "mcts"};
    static const char *const models[] = {CONNECT_FOUR, MNK(32, 32, 5), MNK(64, 16, 64)};
    static const char *const limits[] = {"`nodes`: 0", "`nodes`: 300",
                                         "`nodes`: 2000, `memory_mb`: 1"};
    for (size_t i = 0; i < SD_COUNT(algorithms) * 9; i++) {
        json_t *reply =
            solve("game",
                  "{%s, `algorithm`: `%s`, `limits`: {%s}, `include`: [`action_values`, `policy`]}",
                  models[i % 3], algorithms[i / 9], limits[i / 3 % 3]);
        EXPECT(find(reply, "/action"), "case %zu has no action", i);
        json_decref(reply);
    }
}

TEST(illegal_moves_and_boards_are_refused) {
    expect_refusal(solve("game", "{" CONNECT_FOUR ", `moves`: [3, 7]}"), "/moves/1", "0 to 6");
    expect_refusal(solve("game", "{" CONNECT_FOUR ", `moves`: [0, 0, 0, 0, 0, 0, 0]}"), "/moves/6",
                   "full");
    expect_refusal(solve("game", "{" CONNECT_FOUR ", `moves`: [[0, 0]]}"), "/moves/0", "column");
    expect_refusal(solve("game", "{" MNK(3, 3, 3) ", `moves`: [4]}"), "/moves/0", "[x, y]");
    expect_refusal(solve("game", "{" MNK(3, 3, 3) ", `moves`: [[1, 1], [1, 1]]}"), "/moves/1",
                   "taken");
    expect_refusal(solve("game", "{" MNK(3, 3, 3) ", `start`: {}}"), "/start", "moves");
    expect_refusal(solve("game", "{" MNK(40, 40, 5) "}"), "/model/height", "1024");
}

/* Each kind of table, in searches long enough for the threads to part and be called back. */
SEEDED_TEST(threads_find_the_score_that_one_does, 6) {
    static const struct {
        const char *model, *moves;
    } games[] = {
        {"`width`: 7, `height`: 6, `gravity`: true", "3, 3, 3, 3, 3, 2, 6, 0, 1, 1"},
        {"`width`: 11, `height`: 5, `gravity`: true",
         "2, 10, 5, 6, 6, 0, 6, 4, 8, 8, 10, 7, 0, 9, 1, 6, 6, 2, 0, 9, 2, 10, 9, 2"},
        {"`width`: 5, `height`: 5", "[0, 0]"},
    };
    json_t *replies[2];
    for (int i = 0; i < 2; i++)
        replies[i] = solve("game",
                           "{`model`: {`type`: `mnk`, `k`: 4, %s}, `moves`: [%s], `threads`: %d,"
                           "`limits`: {`time_ms`: 100000}}",
                           games[seed % 3].model, games[seed % 3].moves, i ? 2 + seed / 3 : 1);
    EXPECT(number_at(replies[0], "/stats/nodes") > 8000, "too short a search");
    EXPECT(number_at(replies[0], "/value") == number_at(replies[1], "/value") &&
               number_at(replies[0], "/plies") == number_at(replies[1], "/plies"),
           "the scores differ");
    for (int i = 0; i < 2; i++) expect_reply(replies[i], "{`status`: `optimal`}");
}

TEST(threads_agree_on_one_proof) {
    expect_reply(solve("game",
                       "{" CONNECT_FOUR
                       ", `moves`: [0, 2, 6, 0, 1], `threads`: 3, `limits`: {`nodes`: 60000}}"),
                 "{`status`: `approximate`, `stopped`: `nodes`}");
    expect_reply(
        solve("game", "{`model`: {`type`: `mnk`, `width`: 6, `height`: 5, `k`: 4, `gravity`: true},"
                      "`threads`: 3, `limits`: {`memory_mb`: 8, `time_ms`: 100000}}"),
        "{`status`: `optimal`, `value`: 0, `plies`: 30}");
    expect_reply(solve("game",
                       "{" CONNECT_FOUR
                       ", `algorithm`: `mcts`, `threads`: 3, `params`: {`simulations`: 30001}}"),
                 "{`stopped`: `finished`, `action`: 3, `stats`: {`simulations`: 30001}}");
}
