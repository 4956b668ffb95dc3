#include "rl/tabular/learned_model.h"

static sd_status make_room(sd_run *run, sd_learned_model *model, uint32_t pair, uint32_t next) {
    while (model->of_pair.count <= pair)
        SD_TRY(SD_PUSH(run, model->of_pair, (sd_arc_list){SD_NO_ID, 0}));
    while (model->into.count <= next) SD_TRY(SD_PUSH(run, model->into, SD_NO_ID));
    return SD_RESERVE(run, model->arcs, model->arcs.count + 1);
}

sd_status sd_learned_add(sd_learned_model *model, const sd_q_table *table, uint32_t place,
                         uint32_t pair, sd_arrival arrival, double count) {
    sd_run *run = table->environment->world->run;
    uint64_t key = (uint64_t)pair << 33 | (uint64_t)arrival.next << 1 | arrival.done;
    uint32_t id;
    model->keys.words = 1;
    SD_TRY(make_room(run, model, pair, arrival.next));
    SD_TRY(sd_state_table_add(run, &model->keys, &key, &id));
    sd_arc_list *list = &model->of_pair.items[pair];
    sd_learned_arc *arc = &model->arcs.items[id];
    if (id == model->arcs.count) {
        uint32_t *into = &model->into.items[arrival.next];
        *arc = (sd_learned_arc){0, 0, place, pair, arrival.next, list->first, *into, arrival.done};
        model->arcs.count++;
        list->first = id;
        if (!arrival.done) *into = id;
    }
    list->total += count;
    arc->count += count;
    arc->reward += (arrival.reward - arc->reward) * (count / arc->count);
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
            SD_TRY(sd_learned_add(model, table, place, pair, arrival, step.probability));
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

void sd_learned_adopt_best(const sd_learned_model *model, const sd_q_table *table,
                           sd_place *place) {
    sd_leader leader = SD_NO_LEADER;
    for (uint32_t i = 0; i < place->count; i++)
        if (sd_learned_arcs(model, place->first + i).total > 0)
            sd_leader_offer(&leader, i, table->pairs.items[place->first + i].q, NULL);
    place->best = place->first + leader.index;
}
