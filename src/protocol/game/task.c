#include "protocol/game/task.h"

#include "game/auto.h"
#include "protocol/game/position.h"
#include "protocol/value.h"

/* A tree is read more slowly than it is searched, and a trace needs a named algorithm. */
static void choose_engine(sd_call *call, sd_game_task *task) {
    task->engine = *(const sd_game_engine *)call->algorithm->engine;
    if (task->engine != SD_GAME_AUTO || !(task->game.tree || call->run->trace)) return;
    bool is_zero_sum = task->game.world->utilities == 1;
    task->engine = is_zero_sum ? SD_GAME_ALPHABETA : SD_GAME_MAXN;
    call->ran = is_zero_sum ? "alphabeta" : "maxn";
}

static sd_status check_params(sd_call *call, const sd_game_task *task) {
    const sd_game *game = &task->game;
    const sd_path *at = SD_KEY(NULL, "params");
    int64_t players = game->mnk ? 2 : game->world->utilities;
    if (players > 1 && task->params.player >= players)
        return sd_invalid(call->run, SD_KEY(at, "player"), "the players are 0 to %d",
                          (int)players - 1);
    if (task->params.order == SD_ORDER_EVALUATION && !game->evaluation)
        return sd_invalid(call->run, SD_KEY(at, "order"), "this order needs an \"evaluation\"");
    return SD_OK;
}

sd_status sd_game_task_prepare(sd_call *call) {
    sd_game_task *task = call->task;
    sd_game *game = &task->game;
    task->params.depth = SD_NO_DEPTH;
    sd_bind(call->params, call->algorithm->params, &task->params);
    SD_TRY(sd_read_position(call, game));
    SD_TRY(check_params(call, task));
    choose_engine(call, task);
    sd_game_engine engine = task->engine;
    game->depth = (int)SD_MIN(task->params.depth, SD_NO_DEPTH);
    game->chooser = engine == SD_GAME_EXPECTIMAX ? (uint32_t)task->params.player : SD_EVERY_PLAYER;
    game->is_paranoid = engine == SD_GAME_MINIMAX || engine == SD_GAME_ALPHABETA;
    game->wants_line = sd_wants(call, "line") || sd_wants(call, "policy");
    game->wants_action_values = sd_wants(call, "action_values");
    if (game->mnk && engine != SD_GAME_EXPECTIMAX && engine != SD_GAME_MCTS) sd_game_hurry(game);
    return sd_game_answer_init(game, &task->answer);
}

/* The tree proves who wins, but not how soon. */
static sd_status run_mcts(sd_call *call, sd_game_task *task) {
    const sd_game *game = &task->game;
    sd_mcts settings = {task->params.simulations, task->params.exploration,
                        game->depth == SD_NO_DEPTH && sd_get(call->request, "evaluation")};
    sd_game_policy *policy = sd_wants(call, "policy") ? &task->policy : NULL;
    SD_TRY(sd_game_mcts(game, &settings, &task->answer, policy));
    bool needs_plies =
        game->mnk && task->answer.is_proved && call->run->stopped == SD_STOP_FINISHED;
    return needs_plies ? sd_game_prove(game, &task->answer) : SD_OK;
}

static sd_status run_engine(sd_call *call, sd_game_task *task) {
    const sd_game *game = &task->game;
    sd_game_answer *answer = &task->answer;
    if (answer->action_count == 0) {
        answer->is_proved = true;
        answer->plies = game->mnk ? 0 : -1;
        return sd_game_utility(game, game->start, answer->values);
    }
    if (task->engine == SD_GAME_AUTO) return sd_game_auto(game, answer);
    if (task->engine == SD_GAME_MCTS) return run_mcts(call, task);
    sd_textbook settings = {task->engine == SD_GAME_ALPHABETA, task->params.order};
    return sd_game_textbook(game, NULL, &settings, answer);
}

static sd_status note_action(void *context, const sd_word *state, uint32_t choice,
                             sd_action action) {
    sd_game_task *task = context;
    return SD_PUSH(task->game.world->run, task->line, action);
}

static sd_status name_policy(sd_game_task *task) {
    const sd_game *game = &task->game;
    sd_actions legal = {0};
    SD_TRY(sd_game_policy_add_line(game, &task->answer, &task->policy));
    for (uint32_t id = 0; id < task->policy.choices.count; id++) {
        SD_TRY(sd_game_actions(game, sd_state_table_get(&task->policy.states, id), &legal));
        sd_action action = legal.items[task->policy.choices.items[id]];
        SD_TRY(SD_PUSH(game->world->run, task->policy_actions, action));
    }
    return SD_OK;
}

static sd_status find_answer(sd_call *call, sd_game_task *task) {
    SD_TRY(run_engine(call, task));
    if (!sd_wants(call, "policy") || task->engine == SD_GAME_MCTS || call->run->stopped)
        return SD_OK;
    return sd_game_policy_complete(&task->game, task->engine == SD_GAME_AUTO, &task->answer,
                                   &task->policy);
}

sd_status sd_game_task_solve(sd_call *call) {
    sd_game_task *task = call->task;
    const sd_game *game = &task->game;
    sd_status status = find_answer(call, task);
    if (status != SD_OK && status != SD_STOPPED) return status;
    sd_run_wrap_up(call->run);
    sd_game_make_plain(game, &task->answer);
    call->verdict = task->answer.is_proved ? SD_OPTIMAL : SD_APPROXIMATE;
    if (task->answer.method) call->ran = task->answer.method;
    SD_TRY(sd_game_actions(game, game->start, &task->legal));
    SD_TRY(sd_game_walk_line(game, &task->answer, note_action, task));
    return sd_wants(call, "policy") ? name_policy(task) : SD_OK;
}

void sd_game_task_write_stats(sd_call *call, sd_writer *out) {
    const sd_game_task *task = call->task;
    const sd_game_answer *answer = &task->answer;
    sd_write_int(sd_key(out, "nodes"), (int64_t)call->run->nodes);
    if (answer->depth) sd_write_int(sd_key(out, "depth"), answer->depth);
    if (task->engine == SD_GAME_MCTS || answer->simulations)
        sd_write_int(sd_key(out, "simulations"), (int64_t)answer->simulations);
    if (task->engine == SD_GAME_MCTS || task->engine == SD_GAME_AUTO) return;
    sd_write_int(sd_key(out, "leaves"), (int64_t)answer->leaves);
    sd_write_int(sd_key(out, "pruned"), (int64_t)answer->pruned);
}

static void write_line(const sd_game_task *task, sd_writer *out) {
    sd_begin_array(out);
    for (size_t i = 0; i < task->line.count; i++)
        sd_game_write_action(&task->game, task->line.items[i], out);
    sd_end_array(out);
}

static void write_action_values(const sd_game_task *task, sd_writer *out) {
    sd_begin_array(out);
    for (size_t choice = 0; choice < task->legal.count; choice++) {
        sd_begin_array(out);
        sd_game_write_action(&task->game, task->legal.items[choice], out);
        sd_write_real(out, task->answer.action_values[choice]);
        sd_end_array(out);
    }
    sd_end_array(out);
}

static void write_policy(const sd_game_task *task, sd_writer *out) {
    sd_world *world = task->game.world;
    sd_begin_array(out);
    for (uint32_t id = 0; id < task->policy_actions.count; id++) {
        sd_begin_array(out);
        world->ops->write_state(world, sd_state_table_get(&task->policy.states, id), out);
        sd_game_write_action(&task->game, task->policy_actions.items[id], out);
        sd_end_array(out);
    }
    sd_end_array(out);
    sd_write_bool(sd_key(out, "policy_complete"), task->policy.is_complete);
}

void sd_game_task_write(sd_call *call) {
    const sd_game_task *task = call->task;
    const sd_game_answer *answer = &task->answer;
    sd_writer *out = call->out;
    if (sd_result(call, "value")) sd_write_real(out, answer->values[0]);
    if (task->game.world->utilities > 1 && sd_result(call, "values"))
        sd_game_write_values(&task->game, answer->values, out);
    if (task->line.count && sd_result(call, "action"))
        sd_game_write_action(&task->game, task->line.items[0], out);
    if (sd_result(call, "line")) write_line(task, out);
    if (answer->plies >= 0 && sd_result(call, "plies")) sd_write_int(out, answer->plies);
    if (sd_result(call, "action_values")) write_action_values(task, out);
    if (sd_result(call, "policy")) write_policy(task, out);
}
