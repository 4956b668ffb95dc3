#include "game/auto.h"

#include "game/deepening.h"
#include "game/graph.h"
#include "game/mcts.h"
#include "game/memoised.h"
#include "game/proof.h"
#include "game/prover.h"
#include "game/textbook.h"

/* Shares of the limits that are left when a solver starts. */
#define BRIEF_SHARE 0.1
#define PROOF_SHARE 0.7
#define HOPELESS_PROOF_SHARE 0.12
#define GUESS_SHARE 0.9
#define SEARCH_SHARE 0.6
#define MEMOISED_SHARE 0.6
#define GRAPH_SHARE 0.6
#define AMPLE_GUESS_TIME (0.5 * SD_SECOND)

enum { BRIEF_NODES = 3000, BRIEF_PROOF_NODES_WITH_GRAVITY = 300000 };
enum { FIRST_PATIENCE = 30000, PATIENCE_GROWTH = 3, NODES_A_STATE = 4 };
/* With more empty cells than this, only a short win can be proved. */
enum { PROVABLE_CELLS = 36, PROVABLE_CELLS_WITH_GRAVITY = 64 };

static sd_status plan_proof(const sd_game *game, sd_memo_table *table, sd_attempt *proof) {
    const sd_prover *prover = sd_prover_for(game->mnk);
    *proof = (sd_attempt){sd_mnk_prove, prover, table};
    return prover->make_table(game->world->run, game->mnk, table);
}

sd_status sd_game_prove(const sd_game *game, sd_game_answer *answer) {
    sd_memo_table table;
    sd_attempt proof;
    SD_TRY(plan_proof(game, &table, &proof));
    return sd_game_attempt(game, &proof, 1, answer);
}

static sd_status search_to_depth(const sd_game *game, sd_game_answer *answer) {
    sd_memo_table table;
    SD_TRY(sd_world_rater.make_table(game, &table));
    sd_attempt search = {sd_game_deepen, &(sd_deepening){&sd_world_rater}, &table};
    return sd_game_attempt(game, &search, 1, answer);
}

static double proof_share(const sd_game *game) {
    const sd_mnk *mnk = game->mnk;
    int empty = mnk->cells - sd_mnk_stones(mnk, game->start);
    if (empty > (mnk->gravity ? PROVABLE_CELLS_WITH_GRAVITY : PROVABLE_CELLS))
        return HOPELESS_PROOF_SHARE;
    double time_left = (double)(game->world->run->deadline - sd_clock_now());
    return fmax(PROOF_SHARE, fmin(1 - AMPLE_GUESS_TIME / time_left, 0.95));
}

/* Proof and guess take turns: briefly at first, so that a cancel finds a good move. The proof goes
 * last, as what it knows by then overrules the guess. */
static sd_status solve_mnk(const sd_game *game, sd_game_answer *answer) {
    sd_memo_table proof_table, guess_table;
    sd_attempt proof;
    SD_TRY(plan_proof(game, &proof_table, &proof));
    double share = proof_share(game);
    proof.most_nodes = game->mnk->gravity ? BRIEF_PROOF_NODES_WITH_GRAVITY : BRIEF_NODES;
    SD_TRY(sd_game_attempt(game, &proof, share / 4, answer));
    if (proof.is_finished) return SD_OK;

    bool is_built_in = game->evaluation[0] == &sd_mnk_evaluation;
    sd_deepening plan = {is_built_in ? &sd_board_rater : &sd_world_rater};
    sd_attempt guess = {sd_game_deepen, &plan, &guess_table, BRIEF_NODES};
    SD_TRY(plan.rater->make_table(game, &guess_table));
    if (!answer->is_proved) SD_TRY(sd_game_attempt(game, &guess, BRIEF_SHARE, answer));
    proof.most_nodes = guess.most_nodes = 0;
    SD_TRY(sd_game_attempt(game, &proof, share, answer));
    if (proof.is_finished) return SD_OK;
    if (!answer->is_proved) SD_TRY(sd_game_attempt(game, &guess, GUESS_SHARE, answer));
    return sd_game_attempt(game, &proof, 1, answer);
}

static sd_status simulate(const sd_game *game, sd_game_answer *answer) {
    answer->method = "mcts";
    answer->depth = 0;
    return sd_game_mcts(game, &(sd_mcts){.exploration = SD_MCTS_EXPLORATION}, answer, NULL);
}

/* A brief search comes first, as it finds the quickest win. Only the graph of all states can settle
 * endless play. It also beats deepening where many lines lead to few states; on that guess it gets
 * work in proportion to the search's. */
static sd_status solve_zero_sum(const sd_game *game, sd_game_answer *answer) {
    double share = game->evaluation ? 1 : SEARCH_SHARE;
    sd_memo_table table;
    SD_TRY(sd_world_rater.make_table(game, &table));
    sd_deepening plan = {&sd_world_rater, .yields = true, .patience = FIRST_PATIENCE};
    sd_attempt search = {sd_game_deepen, &plan, &table, FIRST_PATIENCE};
    sd_attempt memoised = {sd_game_memoised}, graph = {sd_game_retrograde};
    SD_TRY(sd_game_attempt(game, &search, BRIEF_SHARE, answer));
    search.most_nodes = 0;
    if (!search.is_finished) SD_TRY(sd_game_attempt(game, &memoised, MEMOISED_SHARE, answer));
    if (!search.is_finished && !answer->is_proved)
        SD_TRY(sd_game_attempt(game, &search, share, answer));
    while (plan.yields && search.is_finished && !answer->is_proved) {
        const sd_run *run = game->world->run;
        plan.yields = !answer->is_stuck;
        plan.patience = PATIENCE_GROWTH * run->nodes;
        graph.most_nodes =
            plan.yields ? 1 + run->nodes / SD_MAX(NODES_A_STATE, answer->action_count) : 0;
        SD_TRY(sd_game_attempt(game, &graph, GRAPH_SHARE, answer));
        if (graph.is_finished) return SD_OK;
        SD_TRY(sd_game_attempt(game, &search, share, answer));
    }
    if (answer->is_proved) return SD_OK;
    sd_block_free(table.words);
    return simulate(game, answer);
}

/* Runs max^n ever deeper, and keeps the answer of the last whole round. */
static sd_status deepen_maxn(const sd_game *game, sd_game_answer *answer) {
    sd_game limited = *game;
    sd_game_answer round;
    SD_TRY(sd_game_answer_init(game, &round));
    round.method = answer->method = "maxn";
    sd_attempt search = {sd_game_textbook, &(sd_textbook){0}};
    for (limited.depth = 1; limited.depth <= game->depth && !answer->is_proved; limited.depth++) {
        SD_TRY(sd_game_attempt(&limited, &search, 1, &round));
        sd_game_answer_copy(game, &round, answer);
    }
    return SD_OK;
}

static sd_status solve_general_sum(const sd_game *game, sd_game_answer *answer) {
    sd_attempt graph = {sd_game_retrograde};
    SD_TRY(sd_game_attempt(game, &graph, GRAPH_SHARE, answer));
    if (graph.is_finished) return SD_OK;
    bool is_guided = game->evaluation || game->depth != SD_NO_DEPTH;
    return is_guided ? deepen_maxn(game, answer) : simulate(game, answer);
}

sd_status sd_game_auto(const sd_game *game, sd_game_answer *answer) {
    answer->method = "deepening";
    if (game->world->utilities > 1) return solve_general_sum(game, answer);
    if (game->depth != SD_NO_DEPTH) return search_to_depth(game, answer);
    return game->mnk ? solve_mnk(game, answer) : solve_zero_sum(game, answer);
}
