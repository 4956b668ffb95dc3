/* rl/tabular/learned_model.h: the transitions seen so far, counted: a maximum-likelihood MDP over
 * the places of a table. Adding one takes constant time. */
#pragma once
#include "rl/tabular/q_table.h"

/* One outcome of a pair. It is on the list of that pair and, unless `done`, of the place entered.
 */
typedef struct sd_learned_arc {
    double count;  /* times seen; with known transitions, its probability */
    double reward; /* the mean */
    uint32_t place, pair, next;
    uint32_t next_of_pair, next_into; /* SD_NO_ID ends a list */
    bool done;
} sd_learned_arc;

typedef struct sd_arc_list {
    uint32_t first;
    double total; /* of a pair's counts */
} sd_arc_list;

enum { SD_FIRST_ARCS = 4 };

/* Finds a pair's first few arcs, which for most pairs is all, in one cache line. */
typedef struct sd_first_arcs {
    uint32_t ends[SD_FIRST_ARCS]; /* by sd_arc_end; or 0 */
    uint32_t ids[SD_FIRST_ARCS];
} sd_first_arcs;

/* Set `discount`, and zero the rest. */
typedef struct sd_learned_model {
    SD_VEC(sd_learned_arc) arcs;
    SD_VEC(sd_first_arcs) first_arcs; /* by pair */
    sd_state_table later_keys;        /* of the other arcs: the pair above the end */
    SD_VEC(uint32_t) later_ids;
    SD_VEC(sd_arc_list) of_pair;
    SD_VEC(uint32_t) into; /* by place */
    double discount;       /* of its look-ahead */
    sd_steps outcomes;     /* scratch */
} sd_learned_model;

static inline uint32_t sd_arc_end(uint32_t next, bool done) { return 2 * next + done + 1; }

/* Behind sd_learned_add: finds or adds an arc that is not yet among its pair's first. */
sd_status sd_learned_find(sd_run *run, sd_learned_model *model, uint32_t place, uint32_t pair,
                          uint32_t next, bool done, uint32_t *id);

/* Counts `arrival` as an outcome of `pair`, `count` times. */
SD_INLINE sd_status sd_learned_add(sd_learned_model *model, const sd_q_table *table, uint32_t place,
                                   uint32_t pair, const sd_arrival *arrival, double count) {
    uint32_t id = SD_NO_ID, found, end = sd_arc_end(arrival->next, arrival->done);
    for (int i = 0; pair < model->first_arcs.count && i < SD_FIRST_ARCS; i++) {
        const sd_first_arcs *first = &model->first_arcs.items[pair];
        id &= first->ids[i] | -(uint32_t)(first->ends[i] != end);
    }
    if (id == SD_NO_ID) {
        SD_TRY(sd_learned_find(table->environment->world->run, model, place, pair, arrival->next,
                               arrival->done, &found));
        id = found;
    }
    sd_learned_arc *arc = &model->arcs.items[id];
    model->of_pair.items[pair].total += count;
    arc->count += count;
    if (arrival->reward != arc->reward)
        arc->reward += (arrival->reward - arc->reward) * (count / arc->count);
    return SD_OK;
}

/* Copies the world's own outcomes for each pair of `place`. It may add places. */
sd_status sd_learned_copy(sd_learned_model *model, sd_q_table *table, uint32_t place);

static inline sd_arc_list sd_learned_arcs(const sd_learned_model *model, uint32_t pair) {
    return pair < model->of_pair.count ? model->of_pair.items[pair] : (sd_arc_list){SD_NO_ID, 0};
}

static inline uint32_t sd_learned_first_into(const sd_learned_model *model, uint32_t place) {
    return place < model->into.count ? model->into.items[place] : SD_NO_ID;
}

/* Sets the `q` of each pair of `place` by one step of look-ahead to the places' values; that of a
 * pair with no arcs is 0. */
sd_status sd_learned_look_ahead(const sd_learned_model *model, sd_q_table *table, uint32_t place);
sd_status sd_learned_look_ahead_all(const sd_learned_model *model, sd_q_table *table);
/* Makes `best` the first pair with the greatest `q` of those that have arcs; or else the first. */
void sd_learned_adopt_best(const sd_learned_model *model, const sd_q_table *table, sd_place *place);
