/* mdp/lister.h: turns states of any world with chance into rows of the sparse form. O(outcomes).
 *
 * States are queued, and then written a batch at a time, so that the look-ups of the states that
 * they enter overlap. */
#pragma once
#include "model/sparse.h"

typedef struct sd_queued_choice {
    sd_action action;
    bool ends_state;
    size_t end;   /* of its steps */
    double worth; /* for SD_NO_ACTION */
} sd_queued_choice;

/* Set `world`, `listed` and `builder.run`, and zero the rest. */
typedef struct sd_lister {
    sd_world *world;
    sd_state_table
        *listed; /* numbers the states entered; NULL if a state's one word is its index */
    sd_sparse_builder builder; /* gets a state for each that is queued, in that order */

    sd_actions actions;
    sd_steps steps;
    SD_VEC(sd_queued_choice) queue;
    /* For choices with many outcomes. */
    SD_VEC(uint32_t) latest;     /* by state: 1 + the latest entry that enters it, or 0 */
    SD_VEC(long double) chances; /* by entry of the choice in hand */
} sd_lister;

/* Asks the world for the state's outcomes. `state` may point into `listed`. */
sd_status sd_lister_queue(sd_lister *self, const sd_word *state);
/* Whether enough is queued to be worth writing. */
static inline bool sd_lister_is_full(const sd_lister *self) {
    return self->steps.list.count + self->queue.count >= 96;
}
sd_status sd_lister_write(sd_lister *self);
/* Frees early all but the builder's form. */
void sd_lister_release(sd_lister *self);
