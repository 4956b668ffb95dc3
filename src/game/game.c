#include "game/game.h"

#include "core/progress.h"

#include <string.h>

sd_status sd_game_answer_init(const sd_game *game, sd_game_answer *answer) {
    sd_run *run = game->world->run;
    sd_actions actions = {0};
    SD_TRY(sd_game_actions(game, game->start, &actions));
    *answer = (sd_game_answer){.action_count = (uint32_t)actions.count, .plies = -1};
    SD_VEC_FREE(actions);
    SD_TRY(SD_ALLOC(run, answer->values, game->world->utilities));
    SD_TRY(SD_ALLOC(run, answer->action_values, answer->action_count));
    for (uint32_t i = 0; i < answer->action_count; i++) answer->action_values[i] = NAN;
    sd_mover mover = {0};
    if (answer->action_count > 0) SD_TRY(sd_game_mover(game, game->start, &mover));
    answer->line_length = mover.sign != 0;
    return SD_OK;
}

void sd_game_answer_copy(const sd_game *game, const sd_game_answer *from, sd_game_answer *to) {
    double *values = to->values, *action_values = to->action_values;
    *to = *from;
    to->values = memcpy(values, from->values, game->world->utilities * sizeof *values);
    to->action_values =
        memcpy(action_values, from->action_values, from->action_count * sizeof *values);
}

sd_status sd_game_fork(const sd_game *game, sd_run *run, sd_game *forked) {
    *forked = *game;
    return game->world->ops->fork(game->world, run, &forked->world);
}

sd_status sd_game_odds(const sd_game *game, const sd_word *state, const sd_actions *actions,
                       double *odds) {
    sd_world *world = game->world;
    double total = 0;
    for (size_t i = 0; i < actions->count; i++) {
        odds[i] = 1;
        if (world->ops->weight)
            SD_TRY(world->ops->weight(world, state, actions->items[i], &odds[i]));
        total += odds[i];
    }
    if (!(total > 0 && isfinite(total)))
        return sd_invalid(world->run, SD_KEY(SD_KEY(NULL, "model"), "actions"),
                          "the weights of the legal actions sum to %g, in state %s", total,
                          sd_state_show(world, state).text);
    for (size_t i = 0; i < actions->count; i++) odds[i] /= total;
    return SD_OK;
}

void sd_game_hurry(sd_game *game) {
    game->hurries = true;
    game->high = 1 + SD_HURRY * (1 + game->mnk->cells);
    game->low = -game->high;
}

/* 1 more than the cells that a hurried win leaves empty, or 0 for any other value. */
static int haste(const sd_game *game, double value) {
    double steps = (fabs(value) - 1) / SD_HURRY;
    return game->hurries && steps >= 1 && steps <= SD_MNK_MAX_CELLS + 1 ? (int)steps : 0;
}

double sd_game_plain(const sd_game *game, double value) {
    return haste(game, value) ? copysign(1, value) : value;
}

void sd_game_make_plain(const sd_game *game, sd_game_answer *answer) {
    if (!game->hurries) return;
    int spared = haste(game, answer->values[0]);
    /* The built-in evaluation stays short of a win, so a win that shows through it is forced. */
    if (spared && answer->depth && game->evaluation[0] == &sd_mnk_evaluation)
        answer->is_proved = true;
    if (answer->is_proved && answer->plies < 0)
        answer->plies =
            game->mnk->cells - sd_mnk_stones(game->mnk, game->start) - SD_MAX(spared - 1, 0);
    answer->values[0] = sd_game_plain(game, answer->values[0]);
    for (uint32_t i = 0; i < answer->action_count; i++)
        answer->action_values[i] = sd_game_plain(game, answer->action_values[i]);
}

sd_status sd_game_walk_line(const sd_game *game, const sd_game_answer *answer, sd_line_fn *visit,
                            void *context) {
    sd_actions actions = {0};
    sd_steps steps = {0};
    sd_word *state;
    SD_TRY(SD_ALLOC(game->world->run, state, game->world->words));
    const sd_word *next = game->start;
    for (uint32_t ply = 0; ply < answer->line_length && steps.list.count <= 1; ply++) {
        memcpy(state, next, game->world->words * sizeof *state);
        SD_TRY(sd_game_actions(game, state, &actions));
        sd_action action = actions.items[answer->line[ply]];
        SD_TRY(visit(context, state, answer->line[ply], action));
        if (ply + 1 == answer->line_length) break; /* no search may have had time to play it */
        SD_TRY(sd_game_outcomes(game, state, action, &steps));
        next = steps.states.items;
    }
    return SD_OK;
}

void sd_game_write_values(const sd_game *game, const double *values, sd_writer *out) {
    sd_begin_array(out);
    for (uint32_t i = 0; i < game->world->utilities; i++) sd_write_real(out, values[i]);
    sd_end_array(out);
}

void sd_game_write_action(const sd_game *game, sd_action action, sd_writer *out) {
    if (!game->mnk || game->mnk->gravity) {
        sd_write_label(out, game->world->ops->action_label(game->world, action));
        return;
    }
    sd_begin_array(out);
    sd_write_int(out, action % (sd_action)game->mnk->width);
    sd_write_int(out, action / (sd_action)game->mnk->width);
    sd_end_array(out);
}

sd_status sd_game_report(const sd_game *game, const sd_game_answer *answer) {
    sd_run *run = game->world->run;
    if (!run->progress || answer->line_length == 0) return SD_OK;
    sd_actions actions = {0};
    SD_TRY(sd_game_actions(game, game->start, &actions));
    sd_writer *report = sd_progress_begin(run, true);
    sd_game_write_action(game, actions.items[answer->line[0]], sd_key(report, "action"));
    sd_write_real(sd_key(report, "value"), sd_game_plain(game, answer->values[0]));
    if (answer->depth) sd_write_int(sd_key(report, "depth"), answer->depth);
    if (answer->simulations)
        sd_write_int(sd_key(report, "simulations"), (int64_t)answer->simulations);
    SD_VEC_FREE(actions);
    return SD_OK;
}
