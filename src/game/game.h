/* game/game.h: a position to be solved, its answer, and what all the solvers share.
 *
 * Solvers name an action by its choice: its place in the state's list of actions, which is the same
 * in every world of a model. Each solver improves an answer in place, so that a run that stops
 * leaves the best found so far. */
#pragma once
#include "model/expr_formula.h"
#include "model/mnk.h"
#include "model/tree.h"

#define SD_NO_DEPTH INT32_MAX
#define SD_EVERY_PLAYER UINT32_MAX
/* Too little to change an order between a win and any evaluation that a person would write. */
#define SD_HURRY 0x1p-40
enum { SD_MAX_LINE = SD_MNK_MAX_CELLS, SD_MAX_UTILITIES = 256 };

typedef struct sd_game {
    sd_world *world;
    const sd_word *start;
    const sd_mnk *mnk;        /* if the model is one */
    const sd_game_tree *tree; /* likewise */
    /* One formula for each utility. If NULL, a position at the depth limit is worth 0. */
    const sd_formula *const *evaluation;
    int depth;
    /* Every utility lies within these, and so does 0, for endless play. They may be infinite. */
    double low, high;
    double evaluation_low, evaluation_high; /* the same for the evaluation */
    /* The one player who chooses while the others play at random, or SD_EVERY_PLAYER. */
    uint32_t chooser;
    /* All others minimise player 0's utility, even if they have their own. */
    bool is_paranoid;
    bool hurries; /* see sd_game_hurry */
    bool wants_line, wants_action_values;
} sd_game;

typedef struct sd_game_answer {
    const char *method;
    bool is_proved;
    bool is_stuck;         /* deepening went round in circles, or very deep */
    double *values;        /* one for each utility */
    uint32_t action_count; /* at the start */
    double *action_values; /* player 0's, by choice; NaN where unknown */
    uint32_t line_length;  /* at least 1 if there is an action to choose */
    uint32_t line[SD_MAX_LINE];
    int plies; /* to the end of a proved m-n-k game, or -1 */
    int depth; /* of the deepest search that was completed, or 0 */
    uint64_t leaves, pruned, simulations;
} sd_game_answer;

/* How the player to move picks. */
typedef struct sd_mover {
    int sign;         /* 1 maximises, -1 minimises, and 0 plays at random, */
    uint32_t utility; /* judging by this one */
    bool is_chance;   /* nobody: the move is not a ply */
} sd_mover;

/* Makes an answer that has a legal action and nothing more. */
sd_status sd_game_answer_init(const sd_game *game, sd_game_answer *answer);
/* `to` has been made for the same game. */
void sd_game_answer_copy(const sd_game *game, const sd_game_answer *from, sd_game_answer *to);
/* The same game for another run. */
sd_status sd_game_fork(const sd_game *game, sd_run *run, sd_game *forked);

/* Replace the list's contents. */
static inline sd_status sd_game_actions(const sd_game *game, const sd_word *state,
                                        sd_actions *actions) {
    actions->count = 0;
    return game->world->ops->actions(game->world, state, actions);
}

static inline sd_status sd_game_outcomes(const sd_game *game, const sd_word *state,
                                         sd_action action, sd_steps *steps) {
    sd_steps_cut(game->world, steps, 0);
    return game->world->ops->outcomes(game->world, state, action, steps);
}

/* Says whether the game has ended. Lists the actions too, unless no `depth` is left for them. */
SD_INLINE sd_status sd_game_look(const sd_game *game, const sd_word *state, int depth,
                                 sd_actions *actions, bool *is_over) {
    bool has_actions = false;
    if (depth <= 0 && game->world->ops->has_actions) {
        SD_TRY(game->world->ops->has_actions(game->world, state, &has_actions));
    } else {
        SD_TRY(sd_game_actions(game, state, actions));
        has_actions = actions->count > 0;
    }
    *is_over = !has_actions;
    return SD_OK;
}

static inline const sd_word *sd_game_entered(const sd_game *game, const sd_steps *steps,
                                             size_t step) {
    return steps->states.items + step * game->world->words;
}

SD_INLINE sd_status sd_game_mover(const sd_game *game, const sd_word *state, sd_mover *mover) {
    sd_world *world = game->world;
    uint32_t player;
    SD_TRY(world->ops->player(world, state, &player));
    bool is_chance = game->tree && player == SD_CHANCE_PLAYER;
    if (is_chance || (game->chooser != SD_EVERY_PLAYER && player != game->chooser))
        *mover = (sd_mover){.is_chance = is_chance};
    else if (world->utilities > 1 && !game->is_paranoid) *mover = (sd_mover){1, player};
    else *mover = (sd_mover){player == 0 ? 1 : -1};
    return SD_OK;
}

/* How likely a random mover is to play each action. */
sd_status sd_game_odds(const sd_game *game, const sd_word *state, const sd_actions *actions,
                       double *odds);
/* Whether a search with `depth` plies left stops at this unfinished state. */
SD_INLINE bool sd_game_is_horizon(const sd_game *game, const sd_word *state, sd_mover mover,
                                  int depth) {
    return depth <= 0 && (!mover.is_chance || sd_game_tree_hides_children(game->tree, state));
}

static inline int sd_game_deeper(sd_mover mover, int depth) {
    return mover.is_chance || depth == SD_NO_DEPTH ? depth : depth - 1;
}

SD_INLINE sd_status sd_game_utility(const sd_game *game, const sd_word *state, double *values) {
    SD_TRY(game->world->ops->utility(game->world, state, values));
    if (game->hurries)
        *values *= 1 + SD_HURRY * (1 + game->mnk->cells - sd_mnk_stones(game->mnk, state));
    return SD_OK;
}

SD_INLINE sd_status sd_game_evaluate_one(const sd_game *game, const sd_word *state,
                                         uint32_t utility, double *value) {
    const sd_formula *formula = game->evaluation ? game->evaluation[utility] : NULL;
    if (formula) return sd_formula_of(formula, game->world, state, value);
    *value = 0;
    return SD_OK;
}

SD_INLINE sd_status sd_game_evaluate(const sd_game *game, const sd_word *state, double *values) {
    for (uint32_t i = 0; i < game->world->utilities; i++)
        SD_TRY(sd_game_evaluate_one(game, state, i, &values[i]));
    return SD_OK;
}

/* Makes an m-n-k win worth a hair more for each empty cell, so that any search hurries to win and
 * holds out when lost. */
void sd_game_hurry(sd_game *game);
/* A value without what that added. */
double sd_game_plain(const sd_game *game, double value);
/* Makes a finished answer's values plain, and reads `plies` from what was added. */
void sd_game_make_plain(const sd_game *game, sd_game_answer *answer);

typedef sd_status sd_line_fn(void *context, const sd_word *state, uint32_t choice,
                             sd_action action);
/* Visits each step of the answer's line, ending at the first that involves chance. */
sd_status sd_game_walk_line(const sd_game *game, const sd_game_answer *answer, sd_line_fn *visit,
                            void *context);

void sd_game_write_values(const sd_game *game, const double *values, sd_writer *out);
void sd_game_write_action(const sd_game *game, sd_action action, sd_writer *out);
/* Tells a listener the answer so far. */
sd_status sd_game_report(const sd_game *game, const sd_game_answer *answer);
