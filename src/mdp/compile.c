/* Any world with chance to the sparse form, breadth first. O(outcomes). */
#include "core/progress.h"
#include "mdp/mdp.h"
#include "model/gridworld.h"
#include "model/table.h"

#include <string.h>

/* Sums of up to this many outcomes lose no more than sd_rounding allows for. */
enum { FEW_OUTCOMES = 6 };

typedef struct lister {
    sd_mdp *mdp;
    sd_sparse_builder builder;
    sd_actions actions;
    sd_steps steps;
    sd_word *state;
    /* For choices with many outcomes. */
    SD_VEC(uint32_t) latest;     /* by state: 1 + the latest entry that enters it, or 0 */
    SD_VEC(long double) chances; /* by entry of the choice in hand */
} lister;

static sd_status find_target(lister *self, size_t step, uint32_t *target) {
    sd_state_table *listed = &self->mdp->listed;
    const sd_word *state = self->steps.states.items + step * listed->words;
    *target = (uint32_t)*state;
    return listed->count ? sd_state_table_add(self->builder.run, listed, state, target) : SD_OK;
}

static sd_status add_entry(sd_sparse_builder *builder, uint32_t first, uint32_t target,
                           double probability) {
    sd_sparse *sparse = &builder->sparse;
    for (uint32_t i = first; i < sparse->entries; i++) {
        if (sparse->target[i] != target) continue;
        sparse->probability[i] += probability;
        return SD_OK;
    }
    return sd_sparse_add_entry(builder, target, probability);
}

/* Makes a choice of the steps `from` to before `end`, with one entry for each state entered. */
static sd_status add_narrow_choice(lister *self, sd_action action, size_t from, size_t end) {
    uint32_t first = self->builder.sparse.entries, target;
    sd_mean reward = {0};
    bool may_end = false;
    for (size_t i = from; i < end; i++) {
        const sd_step *step = &self->steps.list.items[i];
        SD_TRY(find_target(self, i, &target));
        if (!step->done) SD_TRY(add_entry(&self->builder, first, target, step->probability));
        sd_mean_add(&reward, step->probability, step->reward);
        may_end |= step->done;
    }
    return sd_sparse_end_choice(&self->builder, action, sd_mean_value(reward), may_end);
}

static sd_status add_chance(lister *self, uint32_t first, uint32_t target, double probability) {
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
static sd_status add_wide_choice(lister *self, sd_action action, size_t from, size_t end) {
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

/* Makes a choice of the steps from `*next` on that belong to `action`. */
static sd_status add_choice(lister *self, sd_action action, size_t *next) {
    size_t from = *next;
    while (*next < self->steps.list.count && self->steps.list.items[*next].action == action)
        ++*next;
    return *next - from <= FEW_OUTCOMES ? add_narrow_choice(self, action, from, *next)
                                        : add_wide_choice(self, action, from, *next);
}

/* Starts to fetch the slots of the steps from `first` on, while the next action is worked out. */
static void prefetch_slots(const lister *self, size_t first) {
    const sd_state_table *listed = &self->mdp->listed;
    for (size_t i = first; i < self->steps.list.count; i++) {
        uint64_t hash = sd_hash_words(self->steps.states.items + i * listed->words, listed->words);
        __builtin_prefetch(&listed->slots[hash & listed->mask]);
    }
}

static sd_status add_state(lister *self) {
    enum { CACHED_STATES = 1 << 16 };
    sd_world *world = self->mdp->world;
    self->actions.count = 0;
    sd_steps_cut(world, &self->steps, 0);
    SD_TRY(world->ops->actions(world, self->state, &self->actions));
    for (size_t i = 0; i < self->actions.count; i++) {
        size_t first = self->steps.list.count;
        SD_TRY(world->ops->outcomes(world, self->state, self->actions.items[i], &self->steps));
        if (self->mdp->listed.count > CACHED_STATES) prefetch_slots(self, first);
        SD_TRY(sd_tick(world->run, (int64_t)(self->steps.list.count - first)));
    }
    for (size_t i = 0, next = 0; i < self->actions.count; i++)
        SD_TRY(add_choice(self, self->actions.items[i], &next));
    if (self->actions.count == 0) {
        double worth = sd_terminal_value(world, self->state);
        SD_TRY(sd_sparse_end_choice(&self->builder, SD_NO_ACTION, worth, true));
    }
    return sd_sparse_end_state(&self->builder);
}

static sd_status list_all(lister *self) {
    for (*self->state = 0; *self->state < self->mdp->world->dense_states; ++*self->state)
        SD_TRY(add_state(self));
    return SD_OK;
}

static sd_status list_reachable(lister *self, const sd_word *starts, size_t count) {
    sd_run *run = self->builder.run;
    sd_state_table *listed = &self->mdp->listed;
    uint32_t index;
    for (size_t i = 0; i < count; i++)
        SD_TRY(sd_state_table_add(run, listed, starts + i * listed->words, &index));
    for (index = 0; index < listed->count; index++) {
        SD_TRY(sd_count_node(run));
        memcpy(self->state, sd_state_table_get(listed, index), listed->words * sizeof(sd_word));
        SD_TRY(add_state(self));
        sd_writer *report = sd_progress_begin(run, false);
        if (report) sd_write_int(sd_key(report, "states"), listed->count);
    }
    return SD_OK;
}

static sd_status list_states(lister *self, const sd_word *starts, size_t count) {
    sd_world *world = self->mdp->world;
    const sd_table *table = sd_table_of(world);
    size_t states = world->dense_states;
    SD_TRY(SD_ALLOC(world->run, self->state, world->words));
    if (table)
        SD_TRY(sd_sparse_reserve(&self->builder, states, table->rows.choices, table->rows.entries));
    else if (sd_gridworld_of(world))
        SD_TRY(sd_sparse_reserve(&self->builder, states, 4 * states, 12 * states));
    else return list_reachable(self, starts, count);
    return list_all(self);
}

sd_status sd_mdp_compile(sd_world *world, const sd_word *starts, size_t count, sd_mdp *mdp) {
    const sd_table *table = sd_table_of(world);
    *mdp = (sd_mdp){.world = world, .listed = {.words = world->words}};
    if (table && !table->has_done_rows) {
        mdp->sparse = table->rows;
        return SD_OK;
    }
    lister self = {.mdp = mdp, .builder = {.run = world->run}};
    sd_status status = list_states(&self, starts, count);
    if (status == SD_OK) status = sd_sparse_finish(&self.builder, &mdp->sparse);
    SD_VEC_FREE(self.actions);
    SD_VEC_FREE(self.latest);
    SD_VEC_FREE(self.chances);
    SD_VEC_FREE(self.steps.list);
    SD_VEC_FREE(self.steps.states);
    if (status == SD_OK) return SD_OK;
    sd_sparse_release(&self.builder.sparse);
    sd_state_table_release(&mdp->listed);
    return status;
}

sd_status sd_mdp_blame(const sd_mdp *mdp, uint32_t culprit) {
    sd_word room;
    if (culprit != SD_NO_ID)
        sd_error_append(mdp->world->run->error, ": see state %s",
                        sd_state_show(mdp->world, sd_mdp_state(mdp, culprit, &room)).text);
    return SD_INVALID;
}
