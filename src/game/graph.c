#include "game/graph.h"

#include <string.h>

/* Bounds this close, relative to the value, are one number. */
#define TOLERANCE 1e-8
enum { MOST_NODES = 1 << 26, MOST_EDGES = 1 << 30 };

typedef struct builder {
    const sd_game *game;
    sd_run *run;
    sd_game_graph *graph;
    sd_actions actions;
    sd_steps steps;
    SD_VEC(double) odds;
    sd_word *state, *next; /* each with room for the depth */
} builder;

static sd_status find_node(builder *self, const sd_word *state, int depth, uint32_t *id) {
    uint32_t words = self->game->world->words;
    memcpy(self->next, state, words * sizeof *state);
    self->next[words] = (sd_word)depth;
    SD_TRY(sd_tick(self->run, words));
    return sd_state_table_add(self->run, &self->graph->states, self->next, id);
}

static sd_status add_moves(builder *self, sd_mover mover, int depth) {
    const sd_game *game = self->game;
    sd_game_graph *graph = self->graph;
    SD_TRY(SD_RESERVE(self->run, self->odds, self->actions.count));
    if (!mover.sign) SD_TRY(sd_game_odds(game, self->state, &self->actions, self->odds.items));
    for (size_t choice = 0; choice < self->actions.count; choice++) {
        SD_TRY(sd_game_outcomes(game, self->state, self->actions.items[choice], &self->steps));
        sd_game_move move = {(uint32_t)graph->edges.count, (uint32_t)self->steps.list.count,
                             mover.sign ? 0 : self->odds.items[choice]};
        SD_TRY(SD_PUSH(self->run, graph->moves, move));
        for (size_t i = 0; i < self->steps.list.count; i++) {
            sd_game_edge edge = {.probability = self->steps.list.items[i].probability};
            const sd_word *next = sd_game_entered(game, &self->steps, i);
            SD_TRY(find_node(self, next, sd_game_deeper(mover, depth), &edge.target));
            SD_TRY(SD_PUSH(self->run, graph->edges, edge));
        }
    }
    return SD_OK;
}

static sd_status expand(builder *self, uint32_t id) {
    const sd_game *game = self->game;
    sd_game_graph *graph = self->graph;
    memcpy(self->state, sd_state_table_get(&graph->states, id),
           graph->states.words * sizeof(sd_word));
    int depth = game->depth == SD_NO_DEPTH ? SD_NO_DEPTH : (int)self->state[game->world->words];
    SD_TRY(SD_RESERVE(self->run, graph->lower, graph->lower.count + game->world->utilities));
    double *values = graph->lower.items + graph->lower.count;
    memset(values, 0, game->world->utilities * sizeof *values);
    graph->lower.count += game->world->utilities;

    sd_game_node node = {.first_move = (uint32_t)graph->moves.count};
    sd_mover mover = {0};
    SD_TRY(sd_game_actions(game, self->state, &self->actions));
    if (self->actions.count) SD_TRY(sd_game_mover(game, self->state, &mover));
    if (self->actions.count == 0) {
        SD_TRY(sd_game_utility(game, self->state, values));
    } else if (sd_game_is_horizon(game, self->state, mover, depth)) {
        SD_TRY(sd_game_evaluate(game, self->state, values));
        graph->has_guessed = true;
    } else {
        node.mover = mover;
        node.move_count = (uint32_t)self->actions.count;
        SD_TRY(add_moves(self, mover, depth));
    }
    return SD_PUSH(self->run, graph->nodes, node);
}

sd_status sd_game_graph_build(const sd_game *game, uint32_t most, sd_game_graph *graph) {
    sd_run *run = game->world->run;
    uint32_t words = game->world->words, root;
    *graph = (sd_game_graph){.states = {.words = words + (game->depth != SD_NO_DEPTH)}};
    builder self = {game, run, graph};
    SD_TRY(SD_ALLOC(run, self.state, words + 1));
    SD_TRY(SD_ALLOC(run, self.next, words + 1));
    SD_TRY(find_node(&self, game->start, game->depth, &root));
    for (uint32_t id = 0; id < graph->states.count; id++) {
        if (graph->states.count > most || graph->edges.count > MOST_EDGES)
            return sd_run_stop(run, SD_STOP_MEMORY);
        SD_TRY(sd_count_node(run));
        SD_TRY(expand(&self, id));
    }
    return SD_OK;
}

void sd_game_graph_line(const sd_game_graph *graph, sd_game_answer *answer) {
    answer->line_length = 0;
    for (uint32_t id = 0; graph->nodes.items[id].mover.sign && answer->line_length < SD_MAX_LINE;) {
        const sd_game_node *node = &graph->nodes.items[id];
        const sd_game_move *move = &graph->moves.items[node->first_move + node->choice];
        answer->line[answer->line_length++] = node->choice;
        if (move->edge_count > 1) break;
        id = graph->edges.items[move->first_edge].target;
    }
}

sd_status sd_game_retrograde(const sd_game *game, sd_memo_table *table, const void *settings,
                             sd_game_answer *answer) {
    sd_game_graph graph;
    SD_TRY(sd_game_graph_build(game, MOST_NODES, &graph));
    SD_TRY(sd_game_graph_solve(game, true, &graph));
    uint32_t utilities = game->world->utilities;
    const double *lower = graph.lower.items, *upper = graph.upper;
    for (uint32_t i = 0; i < utilities; i++)
        answer->values[i] = lower[i] + (upper[i] - lower[i]) / 2;
    for (uint32_t move = 0; move < answer->action_count; move++) {
        double least = sd_game_move_value(&graph, lower, utilities, move, 0);
        answer->action_values[move] =
            least + (sd_game_move_value(&graph, upper, utilities, move, 0) - least) / 2;
    }
    sd_game_graph_line(&graph, answer);
    answer->is_proved = !graph.has_guessed && *upper - *lower <= TOLERANCE * fmax(1, fabs(*upper));
    answer->depth = game->depth == SD_NO_DEPTH ? 0 : game->depth;
    answer->method = "retrograde";
    return SD_OK;
}
