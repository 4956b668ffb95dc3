/* rl/tabular/q_table.h: the states that a tabular learner knows (places), and their actions
 * (pairs).
 *
 * A table's or a gridworld's places are its states, by index. Any other world's are added as they
 * are met. From logs they are the logs' states, each with the actions shown there. */
#pragma once
#include "model/gridworld.h"
#include "model/table.h"
#include "rl/training.h"

typedef struct sd_place {
    double value; /* the learner's estimate, or what a place without pairs is worth */
    uint32_t first, count;
    /* A pair with the greatest `q`; for a passive learner, the pair that it follows, or SD_NO_ID
     * if there is no one such. */
    uint32_t best;
    uint32_t ties, shortcut; /* see ranking.h */
    uint8_t tie_count;
    bool minimises; /* in a game: `value` and `q` are the mover's, so player 0's are negated */
    bool is_known;  /* the model's own transitions have been copied */
    double visits;  /* updates of `value`, for learners of V(s) */
} sd_place;

enum { SD_SEEN_NONE, SD_SEEN_ONE = 1, SD_SEEN_SEVERAL = 3 };

/* Where an action led. */
typedef struct sd_arrival {
    double reward;
    uint32_t next;
    bool done;
    bool is_sure; /* it always leads there, so the world need not be asked again */
    uint8_t seen; /* in a pair's `last`: how many different outcomes it has had */
} sd_arrival;

typedef struct sd_pair {
    double q;
    sd_arrival last;
    double visits;
} sd_pair;

SD_INLINE void sd_pair_arrive(sd_pair *pair, const sd_arrival *arrival) {
    sd_arrival *last = &pair->last;
    /* Two comparisons would be compiled as one wide load, which waits for the narrow stores. */
    bool differs = (arrival->next ^ last->next) | (uint32_t)(arrival->done ^ last->done);
    last->seen |= (uint8_t)(SD_SEEN_ONE | (last->seen & differs) << 1);
    last->reward = arrival->reward;
    last->next = arrival->next;
    last->done = arrival->done;
    last->is_sure = arrival->is_sure;
}

typedef struct sd_q_table {
    sd_environment *environment;
    SD_VEC(sd_place) places;
    SD_VEC(sd_pair) pairs;
    SD_VEC(sd_move) moves; /* by pair */
    /* By pair: the place that it is sure to enter, if the episode goes on there; else SD_NO_ID. */
    SD_VEC(uint32_t) shortcuts;
    sd_state_table *states;   /* by place; NULL where a place is its state's one word */
    const sd_table *rows;     /* if the world is a table */
    const sd_gridworld *grid; /* if it is one whose moves may slip */
    bool is_closed;           /* a new place gets no pairs, as the logs show it none */
    bool is_ranked;           /* the learner's values are Q-values: see ranking.h */
    bool is_passive;
    bool skips_idling; /* see sd_q_table_idles */
    bool has_sides;    /* places note who minimises */
    uint32_t widest;   /* the most pairs of any place */
    sd_actor actor;    /* scratch */
} sd_q_table;

/* Whether a table of this world has a place for each state from the outset. */
bool sd_q_table_lists(const sd_world *world);
/* Set the four flags that the learner decides, and zero the rest first. */
sd_status sd_q_table_open(sd_q_table *table, sd_training *training);

/* Finds or adds the place of `state`. Adding may move the arrays. */
sd_status sd_q_table_place(sd_q_table *table, const sd_word *state, uint32_t *place);
/* The place of `state`, or SD_NO_ID. */
uint32_t sd_q_table_find(const sd_q_table *table, const sd_word *state);
/* The pair of `place` whose action has this name, or SD_NO_ID. */
uint32_t sd_q_table_pair(const sd_q_table *table, uint32_t place, uint32_t name);

/* The state of a place, until the next is added. `room` is one word, which it may point to. */
static inline const sd_word *sd_q_table_state(const sd_q_table *table, uint32_t place,
                                              sd_word *room) {
    *room = place;
    return table->states ? sd_state_table_get(table->states, place) : room;
}

void sd_q_table_write_state(const sd_q_table *table, uint32_t place, sd_writer *out);
void sd_q_table_write_action(const sd_q_table *table, uint32_t pair, sd_writer *out);

/* Draws the place in which an episode begins. */
SD_INLINE sd_status sd_q_table_start(sd_q_table *table, sd_random *random, uint32_t *place) {
    const sd_environment *environment = table->environment;
    if (!table->states) {
        const sd_starts *starts = &environment->starts;
        *place = (uint32_t)starts->states.items[sd_starts_draw(starts, random)];
        return SD_OK;
    }
    SD_TRY(sd_environment_start(environment, environment->world, random, table->actor.state));
    return sd_q_table_place(table, table->actor.state, place);
}

/* Whether to learn nothing from a pair that has only ever come straight back, unpaid. With no
 * discount it would keep the highest of its place's noisy values for ever. */
SD_INLINE bool sd_q_table_idles(const sd_q_table *table, uint32_t place, uint32_t pair) {
    const sd_arrival *last = &table->pairs.items[pair].last;
    return SD_UNLIKELY(table->skips_idling) && last->next == place && last->seen == SD_SEEN_ONE &&
           !last->done && last->reward == 0;
}

SD_INLINE sd_status sd_q_table_draw(sd_q_table *table, uint32_t place, uint32_t pair,
                                    sd_random *random, sd_arrival *arrival) {
    const sd_table *rows = table->rows;
    const sd_place *here = &table->places.items[place];
    if (table->grid && SD_LIKELY(here->count > 1)) {
        *arrival = (sd_arrival){table->grid->living_reward,
                                sd_gridworld_move(table->grid, place, pair - here->first, random)};
        return SD_OK;
    }
    if (rows) {
        uint32_t choice = rows->rows.first_choice[place] + pair - here->first;
        uint32_t row = sd_table_draw(rows, choice, random);
        const uint32_t *entry = &rows->rows.first_entry[choice];
        *arrival = (sd_arrival){rows->row_reward[row], rows->rows.target[row], rows->row_done[row],
                                entry[1] - entry[0] == 1};
        return SD_OK;
    }
    sd_world *world = table->actor.world;
    sd_word room, *entered = table->actor.state;
    sd_step step;
    /* Later draws must not depend on whether the world was asked for a sure outcome. */
    sd_random spare = *random;
    SD_TRY(world->ops->sample(world, sd_q_table_state(table, place, &room),
                              table->moves.items[pair].action, &spare, &step, entered));
    if (world->has_chance) *random = spare;
    uint32_t next = (uint32_t)*entered, found;
    if (table->states) {
        SD_TRY(sd_q_table_place(table, entered, &found));
        next = found;
    }
    *arrival = (sd_arrival){step.reward, next, step.done, !world->has_chance};
    return SD_OK;
}

/* Gives an outcome of `pair`, and keeps it as the pair's `last`. It may add a place. */
SD_INLINE sd_status sd_q_table_take(sd_q_table *table, uint32_t place, uint32_t pair,
                                    sd_random *random, sd_arrival *arrival) {
    if (table->pairs.items[pair].last.is_sure) {
        *arrival = table->pairs.items[pair].last;
        return SD_OK;
    }
    SD_TRY(sd_q_table_draw(table, place, pair, random, arrival));
    sd_pair_arrive(&table->pairs.items[pair], arrival);
    if (arrival->is_sure && !arrival->done && table->places.items[arrival->next].count > 0 &&
        !sd_q_table_idles(table, place, pair))
        table->shortcuts.items[pair] = arrival->next;
    return SD_OK;
}

/* Turns the mover's value of a place into player 0's, or back. */
static inline double sd_place_signed(const sd_place *place, double value) {
    return place->minimises ? -value : value;
}
