/* Places are freed backwards from the rewards, as Prim's algorithm grows a tree. */
#include "rl/tabular/escape.h"

#include "core/heap.h"

typedef struct escape {
    sd_run *run;
    sd_q_table *table;
    bool *is_free;        /* by place */
    uint32_t *first_into; /* by place: a pair that waits for it to be freed, plus 1 */
    uint32_t *next_into;  /* by pair: another such, plus 1 */
    uint32_t *owner;      /* by pair */
    sd_heap offers;       /* pairs that get out, by what they give up, and then in order */
    uint32_t offered;
} escape;

static bool promises_gain(const sd_place *place) { return place->count > 0 && place->value > 0; }

static bool gets_out(const sd_q_table *table, sd_arrival last) {
    return last.seen != SD_SEEN_ONE || last.done || last.reward > 0 ||
           !promises_gain(&table->places.items[last.next]);
}

static sd_status offer(escape *self, uint32_t pair) {
    const sd_q_table *table = self->table;
    const sd_place *place = &table->places.items[self->owner[pair]];
    double loss = table->pairs.items[place->best].q - table->pairs.items[pair].q;
    SD_TRY(sd_tick(self->run, 2));
    return sd_heap_push(self->run, &self->offers, (sd_heap_entry){loss, self->offered++, pair});
}

static sd_status sort_pairs(escape *self, uint32_t place) {
    const sd_place *here = &self->table->places.items[place];
    SD_TRY(sd_tick(self->run, 1 + here->count));
    if (!promises_gain(here)) return SD_OK;
    for (uint32_t id = here->first; id < here->first + here->count; id++) {
        const sd_pair *pair = &self->table->pairs.items[id];
        if (pair->q <= 0 && id != here->best) continue;
        self->owner[id] = place;
        if (gets_out(self->table, pair->last)) {
            SD_TRY(offer(self, id));
        } else {
            self->next_into[id] = self->first_into[pair->last.next];
            self->first_into[pair->last.next] = id + 1;
        }
    }
    return SD_OK;
}

static sd_status free_places(escape *self) {
    sd_q_table *table = self->table;
    SD_TRY(SD_ALLOC(self->run, self->is_free, table->places.count));
    SD_TRY(SD_ALLOC(self->run, self->first_into, table->places.count));
    SD_TRY(SD_ALLOC(self->run, self->next_into, table->pairs.count));
    SD_TRY(SD_ALLOC(self->run, self->owner, table->pairs.count));
    for (uint32_t place = 0; place < table->places.count; place++) SD_TRY(sort_pairs(self, place));
    while (self->offers.count > 0) {
        uint32_t pair = sd_heap_pop(&self->offers).id, place = self->owner[pair];
        SD_TRY(sd_tick(self->run, 2));
        if (self->is_free[place]) continue;
        self->is_free[place] = true;
        table->places.items[place].best = pair;
        for (uint32_t into = self->first_into[place]; into; into = self->next_into[into - 1])
            SD_TRY(offer(self, into - 1));
    }
    return SD_OK;
}

sd_status sd_escape_free_loops(sd_q_table *table) {
    sd_run scratch;
    sd_run_fork(table->environment->world->run, &scratch);
    return sd_run_join(&scratch, free_places(&(escape){&scratch, table}));
}
