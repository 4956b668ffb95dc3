/* The declaration of the `game` kind: its request, algorithms and result. */
#include "protocol/game/task.h"

#define TEXT(macro) QUOTE(macro)
#define QUOTE(tokens) #tokens
#define ENGINE(name)                                                                               \
    .engine = &(const sd_game_engine) { name }

#define DEPTH_PARAM                                                                                \
    {                                                                                              \
        "depth", SD_INTEGER(1, INFINITY),                                                          \
            "How many plies to look ahead: an action is one, and chance is none. By default, to "  \
            "the end.",                                                                            \
            SD_INTO(sd_game_params, depth)                                                         \
    }

static const sd_type action_type = {
    SD_FORM_EITHER,
    "game_action",
    "An action's label; on `mnk` a column, or without gravity `[x, y]`.",
    .options = SD_OPTIONS(&sd_string, &sd_integer, SD_SIZED(&sd_integer, 2, 2)),
};

static const char exact[] = "Exact if it reaches the end of every line that matters; at a depth "
                            "limit, the exact value of the tree cut off there.";

static const sd_algorithm algorithms[] = {
    {"auto",
     "Alpha-beta with a transposition table, ever deeper until the value is proved; memoised "
     "minimax where positions are few; retrograde analysis where they repeat; Monte Carlo search "
     "if there is no proof and no evaluation.",
     "`optimal` is a proof. Otherwise the best move found in the time.",
     .params = SD_FIELDS(DEPTH_PARAM), ENGINE(SD_GAME_AUTO)},
    {"minimax",
     "Player 0 maximises its utility, all others minimise it, and chance is averaged. Visits the "
     "whole tree.",
     exact, .params = SD_FIELDS(DEPTH_PARAM), ENGINE(SD_GAME_MINIMAX)},
    {"alphabeta", "Minimax that skips the children that cannot change the result.", exact,
     .params = SD_FIELDS(
         DEPTH_PARAM,
         {"order", SD_CHOICE("model", "reverse", "best", "worst", "evaluation", "random"),
          "The order of a player's children. `best` and `worst` go by their true values, which "
          "are found first and not counted; `evaluation` goes by what each is worth at a glance.",
          "\"model\"", SD_INTO(sd_game_params, order)}),
     ENGINE(SD_GAME_ALPHABETA)},
    {"expectimax",
     "One player chooses, and all others play at random: by `probabilities` or `weight`, else "
     "evenly.",
     exact,
     .params = SD_FIELDS(DEPTH_PARAM, {"player", SD_INTEGER(0, INT32_MAX), "The one who chooses.",
                                       "0", SD_INTO(sd_game_params, player)}),
     ENGINE(SD_GAME_EXPECTIMAX)},
    {"maxn", "Each player maximises its own utility, and chance is averaged.", exact,
     .params = SD_FIELDS(DEPTH_PARAM), ENGINE(SD_GAME_MAXN)},
    {"mcts",
     "Monte Carlo tree search by UCT, with exact values backed up. A new leaf is valued by a "
     "random playout, or by `evaluation` if there is one and no `depth`.",
     "Tends to the exact value, and is `optimal` if the tree proves it.",
     .params = SD_FIELDS(DEPTH_PARAM,
                         {"simulations", SD_INTEGER(1, INFINITY),
                          "By default, as many as the limits allow.",
                          SD_INTO(sd_game_params, simulations)},
                         {"exploration", SD_NUMBER(0, 1e6),
                          "UCT's constant, for values scaled so that those seen span 0 to 1.",
                          TEXT(SD_MCTS_EXPLORATION), SD_INTO(sd_game_params, exploration)}),
     ENGINE(SD_GAME_MCTS)},
    {0},
};

const sd_kind sd_game_kind = {
    "game",
    "Games of perfect information: a position's value, and the best move.",
    .algorithms = algorithms,
    .request = SD_FIELDS(
        {"moves", SD_ARRAY(&action_type), "The actions played so far."},
        {"start", &sd_state_type, "On `rules`, new first values for some or all variables."},
        {"evaluation", SD_EITHER(&sd_expression_type, SD_ARRAY(&sd_expression_type)),
         "What an unfinished position is worth, shaped like `utility` and on its scale. On `mnk` "
         "it reads `board[y][x]`, and replaces the built-in one."}),
    .result = SD_FIELDS(
        {"value", &sd_number, "Player 0's utility; on `mnk`, 1, 0 or -1 when proved."},
        {"values", SD_ARRAY(&sd_number), "Each player's utility, where each has its own."},
        {"action", &action_type,
         "The best move found. Absent if the game is over, or if the move is a random one."},
        {"line", SD_ARRAY(&action_type), "The expected play, up to the first chance."},
        {"plies", &sd_integer,
         "For a proved `mnk` position, the moves left if the winner hurries and the loser holds "
         "out."},
        {"policy_complete", &sd_boolean,
         "With `policy`: whether it has every state that can come up."}),
    .extras = SD_FIELDS(
        {"action_values",
         SD_ARRAY(SD_ROW({"action", &action_type, .required = true},
                         {"value", SD_EITHER(&sd_number, &sd_null)})),
         "Player 0's value after each legal action, exact under pruning too; null if a limit came "
         "first."},
        {"policy", SD_ARRAY(SD_STATE_PAIR(&action_type)),
         "The best action in each state that can come up, for whoever chooses there."}),
    .stats = SD_FIELDS(
        {"nodes", &sd_integer, "Positions visited, and simulations. `limits.nodes` counts these."},
        {"depth", &sd_integer, "The deepest search that was completed."},
        {"leaves", &sd_integer, "Positions valued by a utility or an evaluation."},
        {"pruned", &sd_integer, "Children that were skipped, each with all that lies below it."},
        {"simulations", &sd_integer, "Descents of the Monte Carlo tree."}),
    .task_size = sizeof(sd_game_task),
    .prepare = sd_game_task_prepare,
    .solve = sd_game_task_solve,
    .write_stats = sd_game_task_write_stats,
    .write = sd_game_task_write,
};
