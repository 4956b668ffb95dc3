#include "game/proof.h"

#include "game/prover.h"

#include <stdlib.h>
#include <string.h>

typedef struct proof {
    const sd_game *game;
    const sd_prover *prover;
    void *context;
} proof;

/* What is known of a score. */
typedef struct range {
    int lower, upper;
} range;

const sd_prover *const sd_provers[] = {
#ifdef __x86_64__
    &sd_drop_avx512_64,   &sd_drop_avx2_64,      &sd_drop_avx512_128, &sd_drop_avx2_128,
#endif
    &sd_drop_portable_64, &sd_drop_portable_128, &sd_board_prover,    NULL};

const sd_prover *sd_prover_for(const sd_mnk *mnk) {
    const sd_prover *const *prover = sd_provers;
    while (!(*prover)->fits(mnk)) prover++;
    return *prover;
}

static int sign_of(int score) { return (score > 0) - (score < 0); }

static int for_player_0(const sd_mnk *mnk, const sd_word *state, int score) {
    return sd_mnk_stones(mnk, state) & 1 ? -sign_of(score) : sign_of(score);
}

/* Tests near either end of the range look only a few moves ahead, and cost little. So they come
 * first, in case the game is short, with a `reach` that grows until it is cheaper to ask who wins.
 * From then on each test asks for just one more than is known. */
static int next_goal(const sd_mnk *mnk, range known, int top, int *reach) {
    enum { LONG_GAME_SCORE = 6 };
    for (; known.lower < 0 && known.upper > 0; *reach += mnk->gravity ? 1 + *reach : 1) {
        int edge = top - *reach;
        if (edge <= LONG_GAME_SCORE) return 1;
        if (known.upper >= edge) return edge;
        if (known.lower <= -edge) return 1 - edge;
    }
    return known.lower >= 0 ? known.lower + 1 : known.upper;
}

static sd_status find_score(const proof *self, sd_game_answer *answer, int *score) {
    const sd_mnk *mnk = self->game->mnk;
    const sd_word *state = self->game->start;
    int stones = sd_mnk_stones(mnk, state), top = sd_mnk_win_score(mnk->cells, stones + 1);
    range known = {-sd_mnk_win_score(mnk->cells, stones + 2), top};
    for (int reach = 1; known.lower < known.upper;) {
        int goal = next_goal(mnk, known, top, &reach), bound;
        sd_action action;
        SD_TRY(self->prover->test(self->context, state, goal, &bound, &action));
        *(bound >= goal ? &known.lower : &known.upper) = bound;
        if (known.lower > 0 || known.upper < 0)
            answer->values[0] = for_player_0(mnk, state, known.upper);
        if (bound < goal || bound < 0) continue;
        uint32_t choice = sd_mnk_choice(mnk, state, action);
        if (choice != answer->line[0]) answer->line_length = 1;
        answer->line[0] = choice;
        SD_TRY(sd_game_report(self->game, answer));
    }
    *score = known.lower;
    return SD_OK;
}

static int plies_left(const sd_mnk *mnk, int stones, int score) {
    if (score == 0) return mnk->cells - stones;
    int plies = mnk->cells + 2 - 2 * abs(score) - stones;
    return plies - ((plies & 1) != (score > 0));
}

/* The answer is proved once the first move of the line is known. */
static sd_status follow_line(const proof *self, int score, sd_game_answer *answer) {
    const sd_game *game = self->game;
    const sd_mnk *mnk = game->mnk;
    int value = for_player_0(mnk, game->start, score);
    int plies = plies_left(mnk, sd_mnk_stones(mnk, game->start), score);
    sd_word state[SD_MNK_MAX_WORDS];
    memcpy(state, game->start, game->world->words * sizeof *state);
    for (int ply = 0; ply < (game->wants_line ? plies : 1); ply++, score = -score) {
        int bound;
        sd_action action;
        SD_TRY(self->prover->test(self->context, state, score, &bound, &action));
        answer->line[ply] = sd_mnk_choice(mnk, state, action);
        answer->line_length = (uint32_t)ply + 1;
        answer->is_proved = true;
        answer->values[0] = value;
        answer->plies = plies;
        sd_mnk_play(mnk, state, action);
    }
    return SD_OK;
}

/* Whether the player to move wins (1), draws or loses, given that it scores `least` or more. */
static sd_status find_outcome(const proof *self, const sd_word *state, int least, int *outcome) {
    *outcome = sign_of(least);
    if (sd_mnk_is_over(self->game->mnk, state)) {
        *outcome = -sd_mnk_is_won(self->game->mnk, state);
        return SD_OK;
    }
    for (; *outcome < 1; ++*outcome) {
        int bound;
        sd_action action;
        SD_TRY(self->prover->test(self->context, state, *outcome + 1, &bound, &action));
        if (bound <= *outcome) break;
    }
    return SD_OK;
}

static sd_status value_actions(const proof *self, int score, sd_game_answer *answer) {
    const sd_game *game = self->game;
    const sd_mnk *mnk = game->mnk;
    for (uint32_t choice = 0; choice < answer->action_count; choice++)
        answer->action_values[choice] = choice == answer->line[0] ? answer->values[0] : NAN;
    for (sd_action action = 0, choice = 0; choice < answer->action_count; action++) {
        if (sd_mnk_target(mnk, game->start, action) < 0 || choice++ == answer->line[0]) continue;
        sd_word state[SD_MNK_MAX_WORDS];
        memcpy(state, game->start, game->world->words * sizeof *state);
        sd_mnk_play(mnk, state, action);
        int outcome;
        SD_TRY(find_outcome(self, state, -score, &outcome));
        answer->action_values[choice - 1] = for_player_0(mnk, state, outcome);
    }
    return SD_OK;
}

sd_status sd_mnk_prove(const sd_game *game, sd_memo_table *table, const void *settings,
                       sd_game_answer *answer) {
    proof self = {game, settings};
    int score = 0;
    SD_TRY(self.prover->open(game->world->run, game->mnk, table, &self.context));
    SD_TRY(find_score(&self, answer, &score));
    SD_TRY(follow_line(&self, score, answer));
    return game->wants_action_values ? value_actions(&self, score, answer) : SD_OK;
}
