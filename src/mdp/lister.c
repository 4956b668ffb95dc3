#include "mdp/lister.h"

#include "mdp/mdp.h"

enum {
    FEW_OUTCOMES = 6, /* sums of up to this many lose no more than sd_rounding allows for */
    CACHED_STATES = 1 << 16,
};

SD_INLINE sd_status find_target(sd_lister *self, size_t step, uint32_t *target) {
    const sd_word *state = self->steps.states.items + step * self->world->words;
    *target = (uint32_t)*state;
    return self->listed ? sd_state_table_add(self->builder.run, self->listed, state, target)
                        : SD_OK;
}

/* The outcomes of a table or a gridworld are not merged: rows of one length are swept faster. */
static sd_status add_entry(sd_lister *self, uint32_t first, uint32_t target, double probability) {
    sd_sparse_builder *builder = &self->builder;
    sd_sparse *sparse = &builder->sparse;
    for (uint32_t i = first; self->listed && i < sparse->entries; i++) {
        if (sparse->target[i] != target) continue;
        sparse->probability[i] += probability;
        return SD_OK;
    }
    return sd_sparse_add_entry(builder, target, probability);
}

/* Makes a choice of the steps `from` to before `end`. */
static sd_status add_narrow_choice(sd_lister *self, sd_action action, size_t from, size_t end) {
    uint32_t first = self->builder.sparse.entries, target;
    sd_mean reward = {0};
    bool may_end = false;
    for (size_t i = from; i < end; i++) {
        const sd_step *step = &self->steps.list.items[i];
        SD_TRY(find_target(self, i, &target));
        if (!step->done) SD_TRY(add_entry(self, first, target, step->probability));
        sd_mean_add(&reward, step->probability, step->reward);
        may_end |= step->done;
    }
    return sd_sparse_end_choice(&self->builder, action, sd_mean_value(reward), may_end);
}

static sd_status add_chance(sd_lister *self, uint32_t first, uint32_t target, double probability) {
    sd_run *run = self->builder.run;
    while (self->latest.count <= target) SD_TRY(SD_PUSH(run, self->latest, 0));
    if (self->latest.items[target] <= first) {
        SD_TRY(sd_sparse_add_entry(&self->builder, target, 0));
        SD_TRY(SD_PUSH(run, self->chances, 0));
        self->latest.items[target] = self->builder.sparse.entries;
    }
    self->chances.items[self->latest.items[target] - 1 - first] += probability;
    return SD_OK;
}

/* The same for many steps. A bound allows for rounding by the number of entries, not of steps, so
 * these are added up, and normalised again, in extended precision. */
static sd_status add_wide_choice(sd_lister *self, sd_action action, size_t from, size_t end) {
    uint32_t first = self->builder.sparse.entries, target;
    long double total = 0, paid = 0, magnitude = 0;
    bool may_end = false;
    self->chances.count = 0;
    for (size_t i = from; i < end; i++) {
        const sd_step *step = &self->steps.list.items[i];
        SD_TRY(sd_tick(self->builder.run, 1));
        SD_TRY(find_target(self, i, &target));
        if (!step->done) SD_TRY(add_chance(self, first, target, step->probability));
        total += step->probability;
        paid += step->probability * step->reward;
        magnitude += step->probability * fabs(step->reward);
        may_end |= step->done;
    }
    for (size_t i = 0; i < self->chances.count; i++)
        self->builder.sparse.probability[first + i] = (double)(self->chances.items[i] / total);
    sd_mean reward = {(double)(paid / total), (double)magnitude};
    return sd_sparse_end_choice(&self->builder, action, sd_mean_value(reward), may_end);
}

sd_status sd_lister_write(sd_lister *self) {
    for (size_t i = 0, from = 0; i < self->queue.count; from = self->queue.items[i++].end) {
        sd_queued_choice choice = self->queue.items[i];
        if (choice.action == SD_NO_ACTION)
            SD_TRY(sd_sparse_end_choice(&self->builder, SD_NO_ACTION, choice.worth, true));
        else if (choice.end - from <= FEW_OUTCOMES)
            SD_TRY(add_narrow_choice(self, choice.action, from, choice.end));
        else SD_TRY(add_wide_choice(self, choice.action, from, choice.end));
        if (choice.ends_state) SD_TRY(sd_sparse_end_state(&self->builder));
        SD_TRY(sd_tick(self->builder.run, 2));
    }
    self->queue.count = 0;
    sd_steps_cut(self->world, &self->steps, 0);
    return SD_OK;
}

/* Starts to fetch the slots of the steps from `first` on. */
static void prefetch_slots(const sd_lister *self, size_t first) {
    const sd_state_table *listed = self->listed;
    for (size_t i = first; i < self->steps.list.count; i++) {
        uint64_t hash = sd_hash_words(self->steps.states.items + i * listed->words, listed->words);
        __builtin_prefetch(&listed->slots[hash & listed->mask]);
    }
}

sd_status sd_lister_queue(sd_lister *self, const sd_word *state) {
    sd_world *world = self->world;
    self->actions.count = 0;
    SD_TRY(world->ops->actions(world, state, &self->actions));
    size_t count = self->actions.count;
    for (size_t i = 0; i < count; i++) {
        sd_action action = self->actions.items[i];
        size_t first = self->steps.list.count;
        SD_TRY(world->ops->outcomes(world, state, action, &self->steps));
        if (self->listed && self->listed->count > CACHED_STATES) prefetch_slots(self, first);
        SD_TRY(SD_PUSH(world->run, self->queue,
                       (sd_queued_choice){action, i + 1 == count, self->steps.list.count}));
        SD_TRY(sd_tick(world->run, (int64_t)(self->steps.list.count - first)));
    }
    if (count > 0) return SD_OK;
    double worth = sd_terminal_value(world, state);
    return SD_PUSH(world->run, self->queue,
                   (sd_queued_choice){SD_NO_ACTION, true, self->steps.list.count, worth});
}

void sd_lister_release(sd_lister *self) {
    SD_VEC_FREE(self->actions);
    SD_VEC_FREE(self->steps.list);
    SD_VEC_FREE(self->steps.states);
    SD_VEC_FREE(self->queue);
    SD_VEC_FREE(self->latest);
    SD_VEC_FREE(self->chances);
}
