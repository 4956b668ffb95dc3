#include "rl/tabular/learned_model.h"

static sd_status make_room(sd_run *run, sd_learned_model *model, uint32_t pair, uint32_t next) {
    while (model->of_pair.count <= pair)
        SD_TRY(SD_PUSH(run, model->of_pair, (sd_arc_list){SD_NO_ID, 0}));
    while (model->first_arcs.count <= pair)
        SD_TRY(SD_PUSH(run, model->first_arcs, (sd_first_arcs){0}));
    while (model->into.count <= next) SD_TRY(SD_PUSH(run, model->into, SD_NO_ID));
    SD_TRY(SD_RESERVE(run, model->later_ids, model->later_ids.count + 1));
    return SD_RESERVE(run, model->arcs, model->arcs.count + 1);
}

sd_status sd_learned_find(sd_run *run, sd_learned_model *model, uint32_t place, uint32_t pair,
                          uint32_t next, bool done, uint32_t *id) {
    SD_TRY(make_room(run, model, pair, next));
    sd_first_arcs *first = &model->first_arcs.items[pair];
    uint32_t slot = 0;
    *id = (uint32_t)model->arcs.count;
    while (slot < SD_FIRST_ARCS && first->ends[slot]) slot++;
    if (slot < SD_FIRST_ARCS) {
        first->ends[slot] = sd_arc_end(next, done);
        first->ids[slot] = *id;
    } else {
        uint64_t key = (uint64_t)pair << 32 | sd_arc_end(next, done);
        model->later_keys.words = 1;
        SD_TRY(sd_state_table_add(run, &model->later_keys, &key, &slot));
        if (slot == model->later_ids.count) model->later_ids.items[model->later_ids.count++] = *id;
        *id = model->later_ids.items[slot];
    }
    if (*id < model->arcs.count) return SD_OK;
    uint32_t *of_pair = &model->of_pair.items[pair].first, *into = &model->into.items[next];
    model->arcs.items[model->arcs.count++] =
        (sd_learned_arc){0, 0, place, pair, next, *of_pair, *into, done};
    *of_pair = *id;
    if (!done) *into = *id;
    return SD_OK;
}

sd_status sd_learned_copy(sd_learned_model *model, sd_q_table *table, uint32_t place) {
    sd_world *world = table->environment->world;
    sd_steps *outcomes = &model->outcomes;
    sd_place here = table->places.items[place];
    for (uint32_t pair = here.first; pair < here.first + here.count; pair++) {
        sd_word room;
        sd_steps_cut(world, outcomes, 0);
        SD_TRY(world->ops->outcomes(world, sd_q_table_state(table, place, &room),
                                    table->moves.items[pair].action, outcomes));
        for (size_t i = 0; i < outcomes->list.count; i++) {
            sd_step step = outcomes->list.items[i];
            sd_arrival arrival = {.reward = step.reward, .done = step.done};
            SD_TRY(sd_tick(world->run, 2));
            SD_TRY(
                sd_q_table_place(table, outcomes->states.items + i * world->words, &arrival.next));
            SD_TRY(sd_learned_add(model, table, place, pair, &arrival, step.probability));
        }
    }
    table->places.items[place].is_known = true;
    return SD_OK;
}

sd_status sd_learned_look_ahead(const sd_learned_model *model, sd_q_table *table, uint32_t place) {
    const sd_place *places = table->places.items;
    double discount = model->discount;
    int64_t work = 0;
    for (uint32_t i = 0; i < places[place].count; i++, work++) {
        uint32_t pair = places[place].first + i;
        sd_arc_list list = sd_learned_arcs(model, pair);
        double sum = 0;
        for (uint32_t id = list.first; id != SD_NO_ID; work++) {
            const sd_learned_arc *arc = &model->arcs.items[id];
            sum +=
                arc->count * (arc->reward + (arc->done ? 0 : discount * places[arc->next].value));
            id = arc->next_of_pair;
        }
        table->pairs.items[pair].q = list.total > 0 ? sum / list.total : 0;
    }
    return sd_tick(table->environment->world->run, work);
}

sd_status sd_learned_look_ahead_all(const sd_learned_model *model, sd_q_table *table) {
    for (uint32_t place = 0; place < table->places.count; place++)
        SD_TRY(sd_learned_look_ahead(model, table, place));
    return SD_OK;
}

void sd_learned_adopt_best(const sd_learned_model *model, const sd_q_table *table,
                           sd_place *place) {
    sd_leader leader = SD_NO_LEADER;
    for (uint32_t i = 0; i < place->count; i++)
        if (sd_learned_arcs(model, place->first + i).total > 0)
            sd_leader_offer(&leader, i, table->pairs.items[place->first + i].q, NULL);
    place->best = place->first + leader.index;
}
