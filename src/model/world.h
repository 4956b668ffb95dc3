/* model/world.h: what algorithms see of a model that has states and actions.
 *
 * A model is immutable and may be shared by many threads. A world is one thread's view of it: it
 * holds that thread's run and scratch memory. A concrete world begins with an sd_world.
 *
 * A state is `words` 64-bit words, and equal states have equal words. An action is a number that
 * stands for one label, in every state, for as long as the world lives. Two worlds of one model
 * list a state's actions in the same order, though they may number them differently.
 *
 * Operations that return a status may stop the run, or fail when a user's expression does; the
 * fault then names the state and the action. A model leaves NULL the operations of kinds that it
 * does not serve. */
#pragma once
#include "core/labels.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/writer.h"

typedef uint64_t sd_word;
typedef uint32_t sd_action;
typedef struct sd_world sd_world;

typedef SD_VEC(sd_action) sd_actions;

/* One way out of a state. */
typedef struct sd_step {
    sd_action action;
    bool done;          /* the episode ends on this transition, whatever state it enters */
    double cost;        /* from `successors` */
    double probability; /* from `outcomes`: above 0, and an action's sum to 1 */
    double reward;      /* from `outcomes` and `sample` */
} sd_step;

/* Steps and the states that they enter: step i's is at `states.items + i * words`. */
typedef struct sd_steps {
    SD_VEC(sd_step) list;
    SD_VEC(sd_word) states;
} sd_steps;

/* A function of a state, such as a heuristic, a goal test or a feature. It is immutable, and serves
 * every world of the model that it was made for. A concrete formula begins with an sd_formula. */
typedef struct sd_formula {
    /* `next` is the state entered, or NULL unless `reads_next`. True is 1 and false is 0. */
    sd_status (*number)(const struct sd_formula *self, sd_world *world, const sd_word *state,
                        const sd_word *next, double *value);
    /* Set instead for SD_FORMULA_LABEL, such as a policy. The text belongs to the formula. */
    sd_status (*label)(const struct sd_formula *self, sd_world *world, const sd_word *state,
                       sd_label *value);
    /* If not NULL, its cells are the state's words, and where it runs it gives `number`. */
    const struct sd_compiled *direct;
    bool reads_next;
    bool has_range; /* if so, `number` lies from `low` to `high` in every state */
    double low, high;
} sd_formula;

typedef enum sd_formula_use {
    SD_FORMULA_NUMBER,
    SD_FORMULA_TEST,
    SD_FORMULA_FEATURE, /* a number that may read `next` */
    SD_FORMULA_LABEL,
} sd_formula_use;

/* The operations that fill a list append to it, so that one list can serve as a search's stack.
 * `state` must not point into that list. A terminal state has no successors and no actions. */
typedef struct sd_world_ops {
    /* Another world of the same model, for the thread that owns `run`. */
    sd_status (*fork)(const sd_world *world, sd_run *run, sd_world **forked);
    void (*write_state)(sd_world *world, const sd_word *state, sd_writer *out);
    sd_label (*action_label)(sd_world *world, sd_action action);
    /* Compiles a user's expression over the state. NULL if the model takes none. */
    sd_status (*compile)(sd_world *world, const char *source, sd_formula_use use, const sd_path *at,
                         const sd_formula **formula);
    /* The model's own first state; `random` is for random starts, which are a fault without it.
     * NULL if the model has none. */
    sd_status (*initial)(sd_world *world, sd_random *random, sd_word *state);

    /* Without chance: every legal action, in the model's order, with its cost. */
    sd_status (*successors)(sd_world *world, const sd_word *state, sd_steps *steps);

    /* With chance. Play has ended where there are no actions. */
    sd_status (*actions)(sd_world *world, const sd_word *state, sd_actions *actions);
    /* Two optional short cuts, which may pass over a fault that a list would meet: whether there
     * are any `actions`; and one of them, each as likely, or else SD_NO_ID. */
    sd_status (*has_actions)(sd_world *world, const sd_word *state, bool *result);
    sd_status (*random_action)(sd_world *world, const sd_word *state, sd_random *random,
                               sd_action *action);
    sd_status (*outcomes)(sd_world *world, const sd_word *state, sd_action action, sd_steps *steps);
    /* Draws one outcome of a legal action. `next` must not be `state`. */
    sd_status (*sample)(sd_world *world, const sd_word *state, sd_action action, sd_random *random,
                        sd_step *step, sd_word *next);
    /* What a state without actions is worth to an MDP; NULL means 0. */
    double (*terminal_value)(sd_world *world, const sd_word *state);

    /* Games: whose turn it is, from 0; `utilities` values of an ended game; and how likely a random
     * opponent is to play an action, relative to the others (NULL means evenly). */
    sd_status (*player)(sd_world *world, const sd_word *state, uint32_t *player);
    sd_status (*utility)(sd_world *world, const sd_word *state, double *values);
    sd_status (*weight)(sd_world *world, const sd_word *state, sd_action action, double *weight);
} sd_world_ops;

struct sd_world {
    const sd_world_ops *ops;
    sd_run *run;
    uint32_t words;
    /* If not 0, a state is one word below this, so that arrays can stand in for hash tables. */
    uint64_t dense_states;
    /* 0 unless a game. 1: player 0's, which all others minimise. More: one for each player. */
    uint32_t utilities;
    bool has_utility_range; /* if so, every utility lies from `utility_low` to `utility_high` */
    double utility_low, utility_high;
    bool has_chance;
    double step_cost; /* if not 0, what every step of `successors` costs */
};

/* Appends a step, and points `*state` at the room for the state that it enters. */
SD_INLINE sd_status sd_steps_add(sd_world *world, sd_steps *steps, sd_step step, sd_word **state) {
    SD_TRY(SD_RESERVE(world->run, steps->states, steps->states.count + world->words));
    SD_TRY(SD_PUSH(world->run, steps->list, step));
    *state = steps->states.items + steps->states.count;
    steps->states.count += world->words;
    return SD_OK;
}

/* Keeps the first `count` steps. */
static inline void sd_steps_cut(const sd_world *world, sd_steps *steps, size_t count) {
    steps->list.count = count;
    steps->states.count = count * world->words;
}

/* Probabilities this close to summing to 1 are normalised; others are refused. */
#define SD_PROBABILITY_SLACK 1e-6

/* A state as a message shows it, cut if long: `sd_state_show(world, state).text`. */
typedef struct sd_shown_state {
    char text[320];
} sd_shown_state;
sd_shown_state sd_state_show(sd_world *world, const sd_word *state);
