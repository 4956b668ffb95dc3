#include "rl/tabular/q_table.h"

#include "rl/tabular/ranking.h"

bool sd_q_table_lists(const sd_world *world) {
    return sd_table_of(world) || sd_gridworld_of(world);
}

static sd_status make_room(sd_q_table *table, size_t pairs) {
    sd_run *run = table->environment->world->run;
    size_t wanted = table->pairs.count + pairs;
    if (wanted >= SD_SPARSE_LIMIT || table->places.count >= INT32_MAX)
        return sd_run_stop(run, SD_STOP_MEMORY);
    SD_TRY(sd_tick(run, 1 + (int64_t)pairs));
    SD_TRY(SD_RESERVE(run, table->places, table->places.count + 1));
    SD_TRY(SD_RESERVE(run, table->pairs, wanted));
    SD_TRY(SD_RESERVE(run, table->shortcuts, wanted));
    return SD_RESERVE(run, table->moves, wanted);
}

/* There must be room for it, and its moves must be in theirs. */
static void add_place(sd_q_table *table, sd_place place) {
    place.first = (uint32_t)table->pairs.count;
    place.best = table->is_passive ? SD_NO_ID : place.first;
    table->widest = SD_MAX(table->widest, place.count);
    for (uint32_t i = 0; i < place.count; i++) {
        table->shortcuts.items[table->pairs.count] = SD_NO_ID;
        table->pairs.items[table->pairs.count++] = (sd_pair){0};
    }
    table->moves.count = table->shortcuts.count = table->pairs.count;
    if (table->is_ranked && place.count > 0) sd_place_begin(table, &place, table->places.count);
    table->places.items[table->places.count++] = place;
}

/* Does all that can fail in adding the place of `state`. */
static sd_status prepare_place(sd_q_table *table, const sd_word *state, sd_place *place) {
    sd_actor *actor = &table->actor;
    sd_world *world = actor->world;
    actor->legal.count = 0;
    SD_TRY(world->ops->actions(world, state, &actor->legal));
    *place = (sd_place){.count = table->is_closed ? 0 : (uint32_t)actor->legal.count};
    SD_TRY(make_room(table, place->count));
    for (uint32_t i = 0; i < place->count; i++) {
        sd_move *move = &table->moves.items[table->pairs.count + i];
        move->action = actor->legal.items[i];
        SD_TRY(sd_tick(world->run, 1));
        SD_TRY(sd_actor_name(actor, move->action, &table->environment->names, &move->name));
    }
    if (actor->legal.count == 0) {
        SD_TRY(sd_terminal_worth(world, state, actor->worth));
        place->value = actor->worth[0];
    } else if (table->has_sides) {
        uint32_t player;
        SD_TRY(world->ops->player(world, state, &player));
        place->minimises = player != 0;
    }
    return SD_OK;
}

static sd_status add_logged_places(sd_q_table *table, sd_experience *experience) {
    table->states = &experience->states;
    table->is_closed = true;
    for (uint32_t state = 0; state < experience->states.count; state++) {
        uint32_t first = experience->first_shown[state];
        sd_place place = {.count = experience->first_shown[state + 1] - first};
        SD_TRY(make_room(table, place.count));
        for (uint32_t i = first; i < first + place.count; i++)
            table->moves.items[i] = experience->shown.items[i];
        add_place(table, place);
    }
    return SD_OK;
}

sd_status sd_q_table_open(sd_q_table *table, sd_training *training) {
    sd_world *world = training->environment.world;
    table->environment = &training->environment;
    SD_TRY(sd_actor_open(&table->actor, table->environment, world));
    if (training->experience) return add_logged_places(table, training->experience);
    if (!sd_q_table_lists(world)) {
        SD_TRY(SD_ALLOC(world->run, table->states, 1));
        table->states->words = world->words;
        return SD_OK;
    }
    table->rows = sd_table_of(world);
    table->grid = world->has_chance ? sd_gridworld_of(world) : NULL;
    size_t pairs =
        table->rows ? table->rows->rows.choices : SD_GRIDWORLD_EXIT * world->dense_states;
    SD_TRY(SD_RESERVE(world->run, table->places, world->dense_states));
    SD_TRY(make_room(table, pairs));
    for (sd_word state = 0; state < world->dense_states; state++) {
        sd_place place;
        SD_TRY(prepare_place(table, &state, &place));
        add_place(table, place);
    }
    return SD_OK;
}

uint32_t sd_q_table_find(const sd_q_table *table, const sd_word *state) {
    return table->states ? sd_state_table_find(table->states, state) : (uint32_t)*state;
}

sd_status sd_q_table_place(sd_q_table *table, const sd_word *state, uint32_t *place) {
    *place = sd_q_table_find(table, state);
    if (*place != SD_NO_ID) return SD_OK;
    sd_place added;
    SD_TRY(prepare_place(table, state, &added));
    SD_TRY(sd_state_table_add(table->actor.world->run, table->states, state, place));
    add_place(table, added);
    return SD_OK;
}

uint32_t sd_q_table_pair(const sd_q_table *table, uint32_t place, uint32_t name) {
    const sd_place *here = &table->places.items[place];
    for (uint32_t pair = here->first; pair < here->first + here->count; pair++)
        if (table->moves.items[pair].name == name) return pair;
    return SD_NO_ID;
}

void sd_q_table_write_state(const sd_q_table *table, uint32_t place, sd_writer *out) {
    sd_world *world = table->environment->world;
    sd_word room;
    world->ops->write_state(world, sd_q_table_state(table, place, &room), out);
}

void sd_q_table_write_action(const sd_q_table *table, uint32_t pair, sd_writer *out) {
    sd_write_label(out, table->environment->names.list.items[table->moves.items[pair].name]);
}
