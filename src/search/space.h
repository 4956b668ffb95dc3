/* search/space.h: the states that a search has met, numbered from 0 in order of arrival.
 * They are found by hashing; or, once they fill some share of a dense world, by their own word. */
#pragma once
#include "search/problem.h"

typedef struct sd_space {
    sd_world *world;
    sd_state_table table; /* holds the states, whichever way they are found */
    bool is_tree;         /* a state is new each time that it is added */
    bool is_listed;   /* the search has left it: each state is its own id, and none is held here */
    uint32_t *direct; /* by state: its id plus 1, or 0 */
    uint32_t direct_from; /* the count at which to start using it */
} sd_space;

/* Ids leave their top bit free. */
#define SD_MOST_STATES (UINT32_C(1) << 31)

sd_space sd_space_of(sd_world *world, bool is_tree);
void sd_space_release(sd_space *space);

static inline uint32_t sd_space_count(const sd_space *space) { return space->table.count; }

/* Valid until the next state is added. */
static inline const sd_word *sd_space_state(const sd_space *space, uint32_t id) {
    return sd_state_table_get(&space->table, id);
}

/* The state's id, or SD_NO_ID. Not for a tree. */
static inline uint32_t sd_space_find(const sd_space *space, const sd_word *state) {
    return space->direct ? space->direct[*state] - 1 : sd_state_table_find(&space->table, state);
}

/* For a search that would rather keep arrays by state itself, of so many `bytes` a state. Returns
 * the count from which on they pay, and then never goes direct; or UINT32_MAX if they do not fit.
 */
uint32_t sd_space_forgo_direct(sd_space *space, size_t bytes);

/* Behind sd_space_add. */
sd_status sd_space_go_direct(sd_space *space);

/* sd_space_add for a space that has gone direct. */
SD_INLINE sd_status sd_space_add_direct(sd_space *space, sd_word state, uint32_t *id) {
    *id = space->direct[state] - 1;
    if (*id != SD_NO_ID) return SD_OK;
    SD_TRY(SD_PUSH(space->world->run, space->table.states, state));
    *id = space->table.count++;
    space->direct[state] = *id + 1;
    return SD_OK;
}

/* Finds or adds `state`. It is new if `*id` is the count before the call. */
SD_INLINE sd_status sd_space_add(sd_space *space, const sd_word *state, uint32_t *id) {
    sd_state_table *table = &space->table;
    sd_run *run = space->world->run;
    if (SD_UNLIKELY(table->count == space->direct_from)) SD_TRY(sd_space_go_direct(space));
    if (space->direct) return sd_space_add_direct(space, *state, id);
    if (!space->is_tree) return sd_state_table_add(run, table, state, id);
    SD_TRY(SD_RESERVE(run, table->states, table->states.count + table->words));
    memcpy(table->states.items + table->states.count, state, table->words * sizeof *state);
    table->states.count += table->words;
    *id = table->count++;
    return SD_OK;
}

/* Each state's parent in a search, by id. The top bit is the engine's own. */
typedef SD_VEC(uint32_t) sd_parents;

/* Ends a search that returned `status`. If `goal` is not SD_NO_ID, or if the search was stopped
 * after adding a goal to the space, gives the answer its route, as SD_FEASIBLE. Steps are not
 * stored but generated again: of several between two states it takes the first, or else the
 * `cheapest`. */
sd_status sd_space_conclude(const sd_problem *problem, const sd_space *space,
                            const sd_parents *parents, sd_status status, uint32_t goal,
                            bool cheapest, sd_answer *answer);
