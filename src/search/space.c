#include "search/space.h"

enum { LAST_STATES_TESTED = 2048 }; /* for being a goal, once a limit has been reached */

/* From how many states on arrays of so many `bytes` a state beat hashing. Large ones come as fresh
 * pages, which take far longer to zero. */
static uint32_t array_threshold(const sd_world *world, size_t bytes) {
    bool is_large = world->dense_states * bytes > 4 * SD_MEGABYTE;
    return (uint32_t)(world->dense_states / (is_large ? 64 : 512));
}

sd_space sd_space_of(sd_world *world, bool is_tree) {
    bool is_dense = !is_tree && world->dense_states && world->dense_states < SD_MOST_STATES;
    return (sd_space){
        .world = world,
        .table.words = world->words,
        .is_tree = is_tree,
        .direct_from = is_dense ? array_threshold(world, sizeof(uint32_t)) : SD_MOST_STATES,
    };
}

void sd_space_release(sd_space *space) {
    sd_state_table_release(&space->table);
    sd_block_free(space->direct);
    space->direct = NULL;
}

static bool arrays_fit(const sd_world *world, size_t bytes) {
    return world->dense_states * bytes <= sd_memory_left(world->run) / 4;
}

uint32_t sd_space_forgo_direct(sd_space *space, size_t bytes) {
    if (space->direct_from == SD_MOST_STATES || !arrays_fit(space->world, bytes)) return UINT32_MAX;
    space->direct_from = SD_MOST_STATES;
    return array_threshold(space->world, bytes);
}

sd_status sd_space_go_direct(sd_space *space) {
    sd_run *run = space->world->run;
    sd_state_table *table = &space->table;
    if (table->count == SD_MOST_STATES) return sd_run_stop(run, SD_STOP_MEMORY);
    space->direct_from = SD_MOST_STATES;
    if (!arrays_fit(space->world, sizeof *space->direct)) return SD_OK;
    uint32_t *direct = NULL;
    SD_TRY(SD_RESIZE(run, direct, space->world->dense_states));
    for (uint32_t id = 0; id < table->count; id++) {
        SD_TRY(sd_tick(run, 4));
        direct[table->states.items[id]] = id + 1;
    }
    space->direct = direct;
    sd_state_table_close(table);
    return SD_OK;
}

static uint32_t parent_of(const sd_parents *parents, uint32_t id) {
    return parents->items[id] & (SD_MOST_STATES - 1);
}

/* Fills in the actions and the cost of a route that has its states. */
static sd_status find_steps(const sd_problem *problem, bool cheapest, sd_route *route) {
    sd_world *world = problem->world;
    uint32_t words = world->words;
    sd_steps steps = {0};
    for (size_t i = 0; i < route->length; i++) {
        const sd_word *from = route->states + i * words;
        sd_step step;
        SD_TRY(sd_find_step(world, from, from + words, cheapest, &steps, &step));
        route->actions[i] = step.action;
        route->cost += step.cost;
    }
    return SD_OK;
}

static sd_status follow(const sd_problem *problem, const sd_space *space, const sd_parents *parents,
                        uint32_t goal, bool cheapest, sd_route *route) {
    size_t length = 0, words = problem->world->words;
    uint32_t start = space->is_listed ? (uint32_t)*problem->start : 0;
    for (uint32_t id = goal; id != start; id = parent_of(parents, id)) length++;
    SD_TRY(sd_route_begin(problem, length, route));
    for (uint32_t id = goal; id != start; id = parent_of(parents, id)) {
        sd_word *state = route->states + length-- * words;
        if (space->is_listed) *state = id;
        else memcpy(state, sd_space_state(space, id), words * sizeof *state);
    }
    return find_steps(problem, cheapest, route);
}

/* A goal's expression may be slow, so this ends at `deadline`, or very soon if that is past. */
static sd_status find_generated_goal(const sd_problem *problem, const sd_space *space,
                                     uint32_t count, int64_t deadline, uint32_t *goal) {
    const sd_state_set *goals = &problem->goals;
    size_t listed = space->is_tree ? 0 : SD_MIN(goals->count, LAST_STATES_TESTED);
    for (size_t i = 0; i < listed; i++) {
        uint32_t id = sd_space_find(space, goals->states.items + i * problem->world->words);
        if (id < count) *goal = SD_MIN(*goal, id);
    }
    sd_run *run = problem->world->run;
    sd_status status = SD_OK;
    int64_t soon = sd_clock_now() + 5 * SD_MILLISECOND;
    run->deadline = SD_MAX(deadline, soon);
    for (uint32_t id = count - SD_MIN(count, LAST_STATES_TESTED);
         id < count && *goal == SD_NO_ID && status == SD_OK; id++) {
        bool is_goal = false;
        status = sd_run_poll(run);
        if (status == SD_OK) status = sd_is_goal(problem, sd_space_state(space, id), &is_goal);
        if (status == SD_OK && is_goal) *goal = id;
    }
    sd_run_wrap_up(run);
    return status;
}

sd_status sd_space_conclude(const sd_problem *problem, const sd_space *space,
                            const sd_parents *parents, sd_status status, uint32_t goal,
                            bool cheapest, sd_answer *answer) {
    if (status == SD_OK && goal == SD_NO_ID) {
        answer->verdict = SD_INFEASIBLE;
        return SD_OK;
    }
    if (status == SD_OK) status = follow(problem, space, parents, goal, cheapest, &answer->route);
    if (status == SD_STOPPED) {
        sd_run *run = problem->world->run;
        /* What a limit on nodes gives must not depend on the machine's speed. */
        int64_t deadline = run->stopped == SD_STOP_NODES ? run->deadline : 0;
        sd_run_wrap_up(run);
        if (goal == SD_NO_ID)
            SD_TRY(find_generated_goal(problem, space, (uint32_t)parents->count, deadline, &goal));
        if (goal == SD_NO_ID) return SD_STOPPED;
        SD_TRY(follow(problem, space, parents, goal, cheapest, &answer->route));
    } else {
        SD_TRY(status);
    }
    answer->verdict = SD_FEASIBLE;
    return status;
}
