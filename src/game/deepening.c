#include "game/deepening.h"

#include "game/party.h"

#include <string.h>

enum {
    CAREFUL_DEPTH = 6, /* up to here every depth is tried, so that the quickest win is found */
    YIELD_DEPTH = 256,
    YIELD_NODES = 30000,
    YIELD_STALENESS = 32,
    DEEPEST = INT16_MAX,
};

typedef struct deepener {
    const sd_game *game;
    const sd_rater *rater;
    void *context;
    sd_actions actions;
    sd_steps steps;
    sd_word *state;
    double *action_values;
} deepener;

static sd_status value_actions(deepener *self, int depth, sd_game_answer *answer, bool *is_proved) {
    const sd_game *game = self->game;
    SD_TRY(sd_game_actions(game, game->start, &self->actions));
    for (size_t choice = 0; choice < self->actions.count; choice++) {
        SD_TRY(sd_game_outcomes(game, game->start, self->actions.items[choice], &self->steps));
        self->action_values[choice] = 0;
        for (size_t i = 0; i < self->steps.list.count; i++) {
            sd_rating found;
            const sd_word *next = sd_game_entered(game, &self->steps, i);
            SD_TRY(self->rater->rate(self->context, next, depth - 1, &found));
            self->action_values[choice] += self->steps.list.items[i].probability * found.value;
            *is_proved &= found.is_proved;
        }
    }
    memcpy(answer->action_values, self->action_values, self->actions.count * sizeof(double));
    return SD_OK;
}

/* Most of these searches are answered by the table at once. */
static sd_status follow_line(deepener *self, int depth, sd_rating found, sd_game_answer *answer) {
    const sd_game *game = self->game;
    bool goes_to_the_end = found.is_proved && !found.saw_cycle && game->depth == SD_NO_DEPTH;
    size_t bytes = game->world->words * sizeof *self->state;
    memcpy(self->state, game->start, bytes);
    while (answer->line_length < SD_MAX_LINE && (goes_to_the_end || --depth > 0)) {
        SD_TRY(sd_game_actions(game, self->state, &self->actions));
        SD_TRY(
            sd_game_outcomes(game, self->state, self->actions.items[found.choice], &self->steps));
        if (self->steps.list.count > 1) break;
        memcpy(self->state, self->steps.states.items, bytes);
        SD_TRY(self->rater->rate(self->context, self->state, depth, &found));
        if (!found.has_choice) break;
        answer->line[answer->line_length++] = found.choice;
    }
    return SD_OK;
}

static sd_status search_round(deepener *self, int depth, sd_game_answer *answer, sd_rating *found) {
    const sd_game *game = self->game;
    SD_TRY(self->rater->rate(self->context, game->start, depth, found));
    answer->depth = depth;
    answer->values[0] = found->value;
    answer->line[0] = found->choice;
    answer->line_length = 1;
    answer->is_proved = found->is_proved && !game->wants_action_values;
    SD_TRY(sd_game_report(game, answer));
    if (game->wants_line) SD_TRY(follow_line(self, depth, *found, answer));
    if (!game->wants_action_values) return SD_OK;
    bool all_proved = found->is_proved;
    SD_TRY(value_actions(self, depth, answer, &all_proved));
    answer->is_proved = all_proved;
    found->is_final &= all_proved == found->is_proved;
    return SD_OK;
}

sd_status sd_game_deepen(const sd_game *game, sd_memo_table *table, const void *settings,
                         sd_game_answer *answer) {
    const sd_deepening *plan = settings;
    sd_run *run = game->world->run;
    deepener self = {game, plan->rater};
    SD_TRY(self.rater->open(game, table, &self.context));
    SD_TRY(SD_ALLOC(run, self.state, game->world->words));
    SD_TRY(SD_ALLOC(run, self.action_values, answer->action_count));
    uint64_t last_cost = 0;
    for (int depth = SD_MAX(answer->depth, 1), step = 1;;) {
        uint64_t nodes_before = run->nodes;
        sd_rating found;
        SD_TRY(search_round(&self, depth, answer, &found));
        if (found.is_final || depth == game->depth) return SD_OK;
        bool is_stuck = found.saw_cycle || found.staleness > YIELD_STALENESS;
        answer->is_stuck = depth >= YIELD_DEPTH || (is_stuck && run->nodes > YIELD_NODES);
        bool seems_small = found.staleness > 1 && run->nodes > plan->patience;
        if (plan->yields && (answer->is_stuck || seems_small)) return SD_OK;
        if (depth == DEEPEST) return sd_run_stop(run, SD_STOP_MEMORY);
        /* Where a ply more costs little more, most of a round is repetition: take longer steps. */
        uint64_t cost = run->nodes - nodes_before;
        bool is_careful = depth < (found.saw_cycle ? YIELD_DEPTH : CAREFUL_DEPTH);
        step = !is_careful && cost < 2 * last_cost ? SD_MIN(2 * step, depth) : (step + 1) / 2;
        last_cost = cost;
        int next = SD_MIN(depth + step, SD_MIN(game->depth, DEEPEST));
        depth = table->mate ? sd_mate_next_depth(table->mate, depth, next) : next;
    }
}
