#include "game/policy.h"

#include "game/graph.h"

sd_status sd_game_policy_add(sd_run *run, const sd_game *game, sd_game_policy *policy,
                             const sd_word *state, uint32_t choice) {
    uint32_t id;
    policy->states.words = game->world->words;
    SD_TRY(SD_RESERVE(run, policy->choices, policy->choices.count + 1));
    SD_TRY(sd_state_table_add(run, &policy->states, state, &id));
    if (id == policy->choices.count) policy->choices.items[policy->choices.count++] = choice;
    return sd_tick(run, game->world->words);
}

typedef struct line_reader {
    const sd_game *game;
    sd_game_policy *policy;
} line_reader;

static sd_status add_step(void *context, const sd_word *state, uint32_t choice, sd_action action) {
    const line_reader *self = context;
    return sd_game_policy_add(self->game->world->run, self->game, self->policy, state, choice);
}

sd_status sd_game_policy_add_line(const sd_game *game, const sd_game_answer *answer,
                                  sd_game_policy *policy) {
    return sd_game_walk_line(game, answer, add_step, &(line_reader){game, policy});
}

static sd_status solve_and_add(const sd_game *game, sd_run *scratch, bool prefers_haste,
                               sd_game_answer *answer, sd_game_policy *policy) {
    sd_game forked;
    sd_game_graph graph;
    SD_TRY(sd_game_fork(game, scratch, &forked));
    SD_TRY(sd_game_graph_build(&forked, 4 * SD_MAX_POLICY_STATES, &graph));
    SD_TRY(sd_game_graph_solve(&forked, prefers_haste, &graph));
    if (graph.has_cycles) sd_game_graph_line(&graph, answer);
    SD_TRY(sd_game_policy_add_line(game, answer, policy));
    for (uint32_t id = 0; id < graph.states.count; id++) {
        const sd_game_node *node = &graph.nodes.items[id];
        if (!node->mover.sign) continue;
        if (policy->choices.count == SD_MAX_POLICY_STATES) return SD_OK;
        const sd_word *state = sd_state_table_get(&graph.states, id);
        SD_TRY(sd_game_policy_add(game->world->run, game, policy, state, node->choice));
    }
    policy->is_complete = true;
    return SD_OK;
}

sd_status sd_game_policy_complete(const sd_game *game, bool prefers_haste, sd_game_answer *answer,
                                  sd_game_policy *policy) {
    sd_run scratch;
    sd_run_fork(game->world->run, &scratch);
    return sd_run_join_slice(&scratch,
                             solve_and_add(game, &scratch, prefers_haste, answer, policy));
}
