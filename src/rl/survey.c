#include "rl/survey.h"

#include "mdp/horizon.h"

#include <string.h>

enum { SURVEYED_STARTS = 16, SURVEYED_OUTCOMES = 50000 };
#define OPTIMUM_TOLERANCE 1e-9

typedef struct findings {
    size_t choices;
    double largest_size;
    double best_ongoing, best_final; /* 0 or more */
} findings;

static void note(findings *seen, double reward, bool is_final) {
    double *best = is_final ? &seen->best_final : &seen->best_ongoing;
    *best = SD_MAX(*best, reward);
    seen->largest_size = SD_MAX(seen->largest_size, fabs(reward));
}

typedef struct survey {
    sd_world *world;
    sd_state_table states;
    sd_actions legal, onward;
    sd_steps steps;
    sd_word *state;
    double *worth;
    size_t outcomes;
    findings seen;
} survey;

/* Keeps a state if it has actions. They are listed only once, or a bandit would cost its arms
 * squared. */
static sd_status arrive(survey *self, const sd_word *state, bool *goes_on) {
    sd_world *world = self->world;
    uint32_t id = sd_state_table_find(&self->states, state);
    *goes_on = id != SD_NO_ID;
    if (*goes_on) return SD_OK;
    self->onward.count = 0;
    SD_TRY(world->ops->actions(world, state, &self->onward));
    *goes_on = self->onward.count > 0;
    if (*goes_on) SD_TRY(sd_state_table_add(world->run, &self->states, state, &id));
    return sd_tick(world->run, (int64_t)self->onward.count);
}

static sd_status survey_outcome(survey *self, const sd_step *step, const sd_word *next) {
    sd_world *world = self->world;
    bool goes_on = false;
    self->worth[0] = 0;
    if (!step->done) SD_TRY(arrive(self, next, &goes_on));
    if (!step->done && !goes_on) SD_TRY(sd_terminal_worth(world, next, self->worth));
    note(&self->seen, step->reward + self->worth[0], !goes_on);
    self->outcomes++;
    return sd_tick(world->run, 4);
}

static sd_status survey_state(survey *self) {
    sd_world *world = self->world;
    self->legal.count = 0;
    SD_TRY(world->ops->actions(world, self->state, &self->legal));
    self->seen.choices += self->legal.count;
    for (size_t i = 0; i < self->legal.count; i++) {
        sd_steps_cut(world, &self->steps, 0);
        SD_TRY(world->ops->outcomes(world, self->state, self->legal.items[i], &self->steps));
        for (size_t j = 0; j < self->steps.list.count; j++)
            SD_TRY(survey_outcome(self, &self->steps.list.items[j],
                                  self->steps.states.items + j * world->words));
    }
    return SD_OK;
}

/* Breadth first from some starts. */
static sd_status survey_model(const sd_environment *environment, findings *seen) {
    sd_world *world = environment->world;
    sd_run *run = world->run;
    survey self = {.world = world, .states.words = world->words};
    sd_random random = sd_random_seed(0, SD_STREAM_PILOT);
    SD_TRY(SD_ALLOC(run, self.state, world->words));
    SD_TRY(SD_ALLOC(run, self.worth, sd_payoff_count(world)));
    for (uint32_t i = 0; i < SURVEYED_STARTS; i++) {
        bool goes_on;
        SD_TRY(sd_environment_start(environment, world, &random, self.state));
        SD_TRY(arrive(&self, self.state, &goes_on));
    }
    for (uint32_t id = 0; id < self.states.count && self.outcomes < SURVEYED_OUTCOMES; id++) {
        memcpy(self.state, sd_state_table_get(&self.states, id), world->words * sizeof(sd_word));
        SD_TRY(survey_state(&self));
    }
    sd_state_table_release(&self.states);
    *seen = self.seen;
    return SD_OK;
}

sd_status sd_survey_choices(const sd_environment *environment, size_t *choices) {
    findings seen;
    SD_TRY(survey_model(environment, &seen));
    *choices = seen.choices;
    return SD_OK;
}

static bool lacks_scale(const sd_exploration *exploration) {
    return (exploration->rule == SD_EXPLORE_BONUS && isnan(exploration->k)) ||
           (exploration->rule == SD_EXPLORE_OPTIMISTIC && isnan(exploration->r_plus)) ||
           (exploration->rule == SD_EXPLORE_UCB && isnan(exploration->c));
}

sd_status sd_survey_rewards(sd_training *training) {
    const sd_environment *environment = &training->environment;
    const sd_experience *experience = training->experience;
    sd_exploration *exploration = &training->settings.exploration;
    if (!lacks_scale(exploration)) return SD_OK;
    findings seen = {0};
    if (!experience) SD_TRY(survey_model(environment, &seen));
    for (size_t i = 0; experience && i < experience->steps.count; i++)
        note(&seen, experience->steps.items[i].reward, experience->steps.items[i].done);
    double size = seen.largest_size > 0 ? seen.largest_size : 1;
    double horizon = SD_MIN(1 / (1 - environment->discount), (double)environment->max_steps);
    double best = seen.best_ongoing * horizon + seen.best_final;
    exploration->k = exploration->c = size;
    /* A game's minimiser hopes for a loss of player 0's. */
    exploration->r_plus = best > 0 && !sd_is_game(environment->world) ? best : SD_MAX(best, size);
    return SD_OK;
}

static sd_status solve(sd_run *run, sd_environment *environment, double **values) {
    const sd_starts *starts = &environment->starts;
    sd_world *world;
    sd_mdp_answer answer = {0};
    SD_TRY(environment->world->ops->fork(environment->world, run, &world));
    SD_TRY(sd_mdp_compile(world, starts->states.items, starts->cumulative.count,
                          &environment->solved));
    sd_mdp_goal goal = {environment->discount, OPTIMUM_TOLERANCE};
    sd_status status = sd_mdp_solve(run, &environment->solved.sparse, goal, &answer);
    if (status == SD_INVALID) { /* returns have no bound but the episode's cap */
        sd_horizon cap = {.steps = environment->max_steps};
        status = sd_horizon_solve(run, &environment->solved.sparse, goal, &cap, &answer);
    }
    *values = answer.values;
    return status;
}

sd_status sd_survey_optimum(sd_environment *environment, int64_t deadline) {
    sd_run *run = environment->world->run, slice;
    sd_run_fork(run, &slice);
    slice.deadline = deadline;
    slice.node_limit = UINT64_MAX;
    slice.budget.limit = sd_memory_left(run) / 2;
    slice.trace = NULL;
    slice.progress = NULL;
    double *values = NULL;
    sd_status status = solve(&slice, environment, &values);
    if (status == SD_OK && sd_arena_adopt(&run->arena, &slice.arena)) environment->optimal = values;
    slice.nodes = 0;
    return sd_run_join_slice(&slice, status);
}
