#include "search/problem.h"

enum { SHORT_LIST = 4 };

sd_status sd_state_set_add(sd_world *world, sd_state_set *set, const sd_word *state) {
    uint32_t words = world->words, id;
    if (set->count >= SHORT_LIST) {
        if (set->table.count == 0) {
            set->table.words = words;
            for (size_t i = 0; i < set->count; i++)
                SD_TRY(sd_state_table_add(world->run, &set->table, set->states.items + i * words,
                                          &id));
        }
        uint32_t known = set->table.count;
        SD_TRY(sd_state_table_add(world->run, &set->table, state, &id));
        if (id < known) return SD_OK;
    }
    SD_TRY(SD_RESERVE(world->run, set->states, set->states.count + words));
    memcpy(set->states.items + set->states.count, state, words * sizeof *state);
    set->states.count += words;
    set->count++;
    return SD_OK;
}

sd_status sd_drop_avoided(const sd_problem *problem, sd_steps *steps, size_t first) {
    sd_world *world = problem->world;
    size_t kept = first;
    for (size_t i = first; i < steps->list.count; i++) {
        const sd_word *state = steps->states.items + i * world->words;
        bool is_avoided;
        SD_TRY(sd_state_set_has(world, &problem->avoid, state, &is_avoided));
        if (is_avoided) continue;
        memmove(steps->states.items + kept * world->words, state, world->words * sizeof *state);
        steps->list.items[kept++] = steps->list.items[i];
    }
    sd_steps_cut(world, steps, kept);
    return SD_OK;
}

sd_status sd_find_step(sd_world *world, const sd_word *state, const sd_word *next, bool cheapest,
                       sd_steps *scratch, sd_step *step) {
    const sd_step *best = NULL;
    sd_steps_cut(world, scratch, 0);
    SD_TRY(world->ops->successors(world, state, scratch));
    for (size_t i = 0; i < scratch->list.count; i++) {
        const sd_step *each = &scratch->list.items[i];
        if (sd_same_state(scratch->states.items + i * world->words, next, world->words) &&
            (!best || (cheapest && each->cost < best->cost)))
            best = each;
    }
    if (!best) return sd_fail(world->run->error, SD_INTERNAL, NULL, "a route lost a step");
    *step = *best;
    return SD_OK;
}

sd_status sd_route_begin(const sd_problem *problem, size_t length, sd_route *route) {
    sd_world *world = problem->world;
    *route = (sd_route){.length = length};
    SD_TRY(SD_ALLOC(world->run, route->actions, length));
    SD_TRY(SD_ALLOC(world->run, route->states, (length + 1) * world->words));
    memcpy(route->states, problem->start, world->words * sizeof *route->states);
    return SD_OK;
}

bool sd_answer_survives_avoiding(const sd_problem *problem, sd_answer *answer) {
    uint32_t words = problem->world->words;
    for (size_t i = 1; problem->avoid.count && i <= answer->route.length; i++) {
        if (!sd_state_set_lists(&problem->avoid, answer->route.states + i * words, words)) continue;
        *answer = (sd_answer){0};
        return false;
    }
    return true;
}
