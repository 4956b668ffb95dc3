/* game/policy.h: what to play in each of many states. */
#pragma once
#include "game/game.h"

enum { SD_MAX_POLICY_STATES = 250000 };

typedef struct sd_game_policy {
    sd_state_table states;
    SD_VEC(uint32_t) choices;
    bool is_complete; /* it has every state that can come up, within the depth limit */
} sd_game_policy;

/* Keeps the first choice that a state is given. The policy lives in `run`. */
sd_status sd_game_policy_add(sd_run *run, const sd_game *game, sd_game_policy *policy,
                             const sd_word *state, uint32_t choice);

/* Adds the states along the answer's line. */
sd_status sd_game_policy_add_line(const sd_game *game, const sd_game_answer *answer,
                                  sd_game_policy *policy);

/* Adds the best choice in every state that can come up, unless there are too many. It agrees with
 * the answer's line; where the game has cycles it replaces that line, as two winning plans that are
 * mixed may go round in circles. See sd_game_graph_solve for `prefers_haste`. */
sd_status sd_game_policy_complete(const sd_game *game, bool prefers_haste, sd_game_answer *answer,
                                  sd_game_policy *policy);
