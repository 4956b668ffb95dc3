#include "protocol/game/position.h"

#include "protocol/check.h"
#include "protocol/states.h"
#include "protocol/value.h"

#include <inttypes.h>
#include <string.h>

enum { LISTED_ACTIONS = 12 };

static sd_status read_coordinate(sd_run *run, const json_t *json, const char *noun, int limit,
                                 const sd_path *at, sd_action *value) {
    if (sd_int(json) < 0 || sd_int(json) >= limit)
        return sd_invalid(run, at, "there is no %s %" PRId64 "; they run from 0 to %d", noun,
                          sd_int(json), limit - 1);
    *value = (sd_action)sd_int(json);
    return SD_OK;
}

static sd_status read_mnk_move(const sd_game *game, const sd_word *state, const json_t *json,
                               const sd_path *at, sd_action *action) {
    const sd_mnk *mnk = game->mnk;
    sd_run *run = game->world->run;
    if (mnk->gravity) {
        if (!sd_is_int(json)) return sd_expected(run, json, "a column, as there is gravity", at);
        SD_TRY(read_coordinate(run, json, "column", mnk->width, at, action));
        if (sd_mnk_target(mnk, state, *action) >= 0) return SD_OK;
        return sd_invalid(run, at, "column %u is full", *action);
    }
    sd_action x, y;
    if (!json_is_array(json)) return sd_expected(run, json, "[x, y], as there is no gravity", at);
    SD_TRY(read_coordinate(run, json_array_get(json, 0), "column", mnk->width, at, &x));
    SD_TRY(read_coordinate(run, json_array_get(json, 1), "row", mnk->height, at, &y));
    *action = y * (sd_action)mnk->width + x;
    if (sd_mnk_target(mnk, state, *action) >= 0) return SD_OK;
    return sd_invalid(run, at, "[%u, %u] is taken", x, y);
}

static sd_status read_labelled_move(sd_world *world, const sd_actions *legal, const json_t *json,
                                    const sd_path *at, sd_action *action) {
    if (json_is_array(json)) return sd_expected(world->run, json, "an action's label", at);
    sd_label wanted = sd_label_of(json);
    for (size_t i = 0; i < legal->count; i++) {
        *action = legal->items[i];
        if (sd_label_equal(world->ops->action_label(world, *action), wanted)) return SD_OK;
        SD_TRY(sd_tick(world->run, 4));
    }
    sd_error *error = world->run->error;
    sd_error_set(error, SD_INVALID, at, "%s is not legal here; the legal actions are",
                 sd_label_show(wanted).text);
    for (size_t i = 0; i < SD_MIN(legal->count, LISTED_ACTIONS); i++)
        sd_error_append(error, "%s %s", i ? "," : "",
                        sd_label_show(world->ops->action_label(world, legal->items[i])).text);
    if (legal->count > LISTED_ACTIONS)
        sd_error_append(error, " and %zu more", legal->count - LISTED_ACTIONS);
    return SD_INVALID;
}

static sd_status play_moves(sd_call *call, const sd_game *game, sd_word *state) {
    sd_actions legal = {0};
    sd_steps steps = {0};
    sd_rows moves = sd_rows_of(call->reader, sd_get(call->request, "moves"), SD_KEY(NULL, "moves"));
    while (sd_rows_next(&moves)) {
        sd_action action = 0;
        SD_TRY(sd_game_actions(game, state, &legal));
        if (legal.count == 0)
            return sd_invalid(call->run, &moves.at, "the game ended before this move");
        SD_TRY(game->mnk ? read_mnk_move(game, state, moves.item, &moves.at, &action)
                         : read_labelled_move(game->world, &legal, moves.item, &moves.at, &action));
        SD_TRY(sd_game_outcomes(game, state, action, &steps));
        size_t bytes = game->world->words * sizeof *state;
        for (size_t i = 1; i < steps.list.count; i++)
            if (memcmp(steps.states.items, sd_game_entered(game, &steps, i), bytes) != 0)
                return sd_invalid(call->run, &moves.at,
                                  "chance decides where this move leads; send the position that "
                                  "it led to as \"start\"");
        memcpy(state, steps.states.items, bytes);
    }
    return moves.status;
}

static sd_status read_start(sd_call *call, sd_world *world, sd_word *state) {
    const sd_model_type *type = call->model->type;
    const json_t *start = sd_get(call->request, "start");
    const sd_path *at = SD_KEY(NULL, "start");
    if (!start && world->ops->initial) return world->ops->initial(world, NULL, state);
    if (!start)
        return sd_invalid(call->run, at, "\"start\" is required, as some variable has no \"init\"");
    if (type->read_state) return type->read_state(world, start, at, state);
    return sd_invalid(call->run, at,
                      "the %s model takes no \"start\"; send the \"moves\" played so far",
                      type->name);
}

static sd_status read_formulas(sd_call *call, const json_t *json, sd_game *game,
                               const sd_formula **formulas) {
    const sd_path *at = SD_KEY(NULL, "evaluation");
    uint32_t count = game->world->utilities;
    bool is_list = json_is_array(json);
    if (game->tree)
        return sd_invalid(call->run, at,
                          "a tree takes no \"evaluation\"; give its nodes an \"estimate\"");
    if ((is_list ? json_array_size(json) : 1) != count)
        return count == 1 ? sd_invalid(call->run, at, "expected one expression, for player 0")
                          : sd_invalid(call->run, at,
                                       "expected %u expressions, one for each player", count);
    for (uint32_t i = 0; i < count; i++) {
        SD_TRY(sd_read_formula(call, game->world, is_list ? json_array_get(json, i) : json,
                               SD_FORMULA_NUMBER, is_list ? SD_INDEX(at, i) : at, &formulas[i]));
        const sd_formula *own = formulas[i];
        game->evaluation_low = fmin(game->evaluation_low, own->has_range ? own->low : -INFINITY);
        game->evaluation_high = fmax(game->evaluation_high, own->has_range ? own->high : INFINITY);
    }
    return SD_OK;
}

static sd_status read_evaluation(sd_call *call, sd_game *game) {
    const json_t *json = sd_get(call->request, "evaluation");
    if (!json && !game->tree && !game->mnk) return SD_OK;
    const sd_formula **formulas;
    SD_TRY(SD_ALLOC(call->run, formulas, game->world->utilities));
    game->evaluation = formulas;
    if (json) return read_formulas(call, json, game, formulas);
    if (game->mnk) formulas[0] = &sd_mnk_evaluation;
    for (uint32_t i = 0; game->tree && i < game->world->utilities; i++)
        SD_TRY(sd_game_tree_estimate(call->run, i, &formulas[i]));
    return SD_OK;
}

static sd_status open_game(sd_call *call, sd_game *game) {
    const sd_model *model = call->model;
    *game = (sd_game){.low = -INFINITY, .high = INFINITY};
    SD_TRY(model->type->open(call->run, model->data, &game->world));
    if (model->type == &sd_mnk_type) {
        game->mnk = model->data;
        game->low = -1;
        game->high = 1;
    } else if (model->type == &sd_tree_type) {
        game->tree = model->data;
        game->low = game->tree->low;
        game->high = game->tree->high;
    } else if (game->world->has_utility_range) {
        game->low = fmin(game->world->utility_low, 0);
        game->high = fmax(game->world->utility_high, 0);
    }
    if (game->world->utilities == 0)
        return sd_invalid(call->run, SD_KEY(NULL, "model"),
                          "a game needs \"player\" and \"utility\"");
    if (game->world->utilities > SD_MAX_UTILITIES)
        return sd_invalid(call->run, SD_KEY(SD_KEY(NULL, "model"), "utility"),
                          "a game has at most %d utilities", SD_MAX_UTILITIES);
    return SD_OK;
}

sd_status sd_read_position(sd_call *call, sd_game *game) {
    sd_word *state;
    SD_TRY(open_game(call, game));
    SD_TRY(SD_ALLOC(call->run, state, game->world->words));
    game->start = state;
    SD_TRY(read_start(call, game->world, state));
    SD_TRY(play_moves(call, game, state));
    return read_evaluation(call, game);
}
