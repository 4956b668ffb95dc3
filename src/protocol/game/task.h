/* protocol/game/task.h: a game request, from step to step. */
#pragma once
#include "game/mcts.h"
#include "game/textbook.h"
#include "protocol/registry.h"

typedef enum sd_game_engine {
    SD_GAME_AUTO,
    SD_GAME_MINIMAX,
    SD_GAME_ALPHABETA,
    SD_GAME_EXPECTIMAX,
    SD_GAME_MAXN,
    SD_GAME_MCTS,
} sd_game_engine;

typedef struct sd_game_params {
    int64_t depth, player, simulations;
    double exploration;
    sd_child_order order;
} sd_game_params;

typedef struct sd_game_task {
    sd_game_engine engine;
    sd_game_params params;
    sd_game game;
    sd_game_answer answer;
    sd_game_policy policy;
    /* The answer's choices, as actions. */
    sd_actions legal, line, policy_actions;
} sd_game_task;

/* The steps of sd_game_kind. */
sd_status sd_game_task_prepare(sd_call *call);
sd_status sd_game_task_solve(sd_call *call);
void sd_game_task_write_stats(sd_call *call, sd_writer *out);
void sd_game_task_write(sd_call *call);
