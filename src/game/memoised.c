#include "game/memoised.h"

/* Past the first few positions, it goes on only while each is met so many times. It takes more
 * where alpha-beta would prune and this does not: with no chance, and no best possible result. */
enum { FEW_POSITIONS = 1000, MEETINGS = 4, MEETINGS_UNPRUNED = 16 };

typedef struct solver {
    const sd_game *game;
    sd_run *run;
    sd_state_table states;
    SD_VEC(double) values;    /* by state; NaN while it is on the path */
    SD_VEC(uint32_t) choices; /* by state; SD_NO_ID if the game is over */
    sd_actions actions;       /* these two are stacks */
    sd_steps steps;
    double *action_values; /* of the start */
    bool has_found_enough, has_given_up;
} solver;

static sd_status solve(solver *self, uint32_t id);

static sd_status give_up(solver *self) {
    self->has_given_up = true;
    return SD_STOPPED;
}

SD_INLINE sd_status value_of(solver *self, const sd_word *state, double *value) {
    uint32_t id;
    SD_TRY(sd_count_node(self->run));
    SD_TRY(sd_tick(self->run, self->states.words));
    SD_TRY(sd_state_table_add(self->run, &self->states, state, &id));
    if (id == self->values.count) SD_TRY(solve(self, id));
    *value = self->values.items[id];
    return isnan(*value) ? give_up(self) : SD_OK;
}

static sd_status try_action(solver *self, uint32_t id, sd_action action, double *mean) {
    sd_world *world = self->game->world;
    size_t first = self->steps.list.count;
    SD_TRY(
        world->ops->outcomes(world, sd_state_table_get(&self->states, id), action, &self->steps));
    *mean = 0;
    for (size_t i = first; i < self->steps.list.count; i++) {
        double value;
        SD_TRY(value_of(self, sd_game_entered(self->game, &self->steps, i), &value));
        *mean += self->steps.list.items[i].probability * value;
    }
    sd_steps_cut(world, &self->steps, first);
    return SD_OK;
}

/* Picks among the actions on the stack from `first` on. */
static sd_status choose(solver *self, uint32_t id, size_t first) {
    const sd_game *game = self->game;
    sd_mover mover;
    SD_TRY(sd_game_mover(game, sd_state_table_get(&self->states, id), &mover));
    double best = -INFINITY, enough = mover.sign > 0 ? game->high : -game->low;
    if (id == 0 && game->wants_action_values) enough = INFINITY;
    for (uint32_t choice = 0; first + choice < self->actions.count && best < enough; choice++) {
        double value;
        SD_TRY(try_action(self, id, self->actions.items[first + choice], &value));
        if (id == 0) self->action_values[choice] = value;
        if (mover.sign * value <= best) continue;
        best = mover.sign * value;
        self->choices.items[id] = choice;
    }
    self->has_found_enough |= best >= enough;
    self->values.items[id] = mover.sign * best;
    self->actions.count = first;
    return SD_OK;
}

static sd_status solve(solver *self, uint32_t id) {
    sd_world *world = self->game->world;
    const sd_word *state = sd_state_table_get(&self->states, id);
    size_t first = self->actions.count;
    uint64_t meetings = world->has_chance || self->has_found_enough ? MEETINGS : MEETINGS_UNPRUNED;
    if (id > FEW_POSITIONS + self->run->nodes / meetings) return give_up(self);
    SD_TRY(sd_check_stack(self->run));
    SD_TRY(SD_PUSH(self->run, self->values, NAN));
    SD_TRY(SD_PUSH(self->run, self->choices, SD_NO_ID));
    SD_TRY(world->ops->actions(world, state, &self->actions));
    if (self->actions.count > first) return choose(self, id, first);
    return sd_game_utility(self->game, state, &self->values.items[id]);
}

static sd_status follow_line(solver *self, sd_game_answer *answer) {
    const sd_game *game = self->game;
    answer->line_length = 0;
    for (uint32_t id = 0;
         self->choices.items[id] != SD_NO_ID && answer->line_length < SD_MAX_LINE;) {
        const sd_word *state = sd_state_table_get(&self->states, id);
        uint32_t choice = answer->line[answer->line_length++] = self->choices.items[id];
        SD_TRY(sd_game_actions(game, state, &self->actions));
        SD_TRY(sd_game_outcomes(game, state, self->actions.items[choice], &self->steps));
        if (self->steps.list.count > 1) break;
        id = sd_state_table_find(&self->states, self->steps.states.items);
    }
    return SD_OK;
}

sd_status sd_game_memoised(const sd_game *game, sd_memo_table *table, const void *settings,
                           sd_game_answer *answer) {
    solver self = {game, game->world->run, {.words = game->world->words}};
    double value;
    SD_TRY(SD_ALLOC(self.run, self.action_values, answer->action_count));
    sd_status status = value_of(&self, game->start, &value);
    if (status != SD_OK) return self.has_given_up ? SD_OK : status;
    answer->values[0] = value;
    for (uint32_t i = 0; game->wants_action_values && i < answer->action_count; i++)
        answer->action_values[i] = self.action_values[i];
    answer->is_proved = true;
    answer->depth = 0;
    answer->method = "memoised";
    return follow_line(&self, answer);
}
