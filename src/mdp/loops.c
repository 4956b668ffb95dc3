#include "mdp/loops.h"

#include "mdp/ending.h"
#include "mdp/graph.h"

#include <string.h>

/* In units of a backup's rounding error: the least gain that is real, and the greatest loss that
 * may be part of a loop that breaks even. */
enum { REAL_GAIN = 8, EVEN_LOSS = 4096 };

typedef struct analysis {
    sd_run *run; /* for scratch */
    sd_run *owner;
    const sd_bellman *problem;
    const sd_sparse *sparse;
    sd_free_loops *loops;
    uint32_t *culprit;
    bool may_rest;
    sd_components components;
    bool *kept;
    /* By state: the most that can be gained from it within loops, stopping at will. Measured from
     * this potential, no choice of any loop gains. NULL stands for zeros. */
    double *potential;
    double rounding;
} analysis;

static double gain_of(const analysis *self, uint32_t state, uint32_t choice) {
    if (!self->potential) return self->sparse->reward[choice];
    return sd_mdp_q(self->sparse, choice, 1, self->potential) - self->potential[state];
}

/* Which choices a loop may be made of. */
typedef enum loop_class { NEVER_LOSING, EVEN, ANY } loop_class;

/* A loss is judged beside the choice's own numbers, lest a jackpot elsewhere hide a small toll. */
static double least_gain(const analysis *self, loop_class wanted, uint32_t state, uint32_t choice) {
    if (wanted == ANY) return -INFINITY;
    if (wanted == NEVER_LOSING || !self->potential) return 0;
    double size = self->potential[state] + fabs(self->sparse->reward[choice]);
    return -fmax(EVEN_LOSS * sd_rounding(self->problem, size), REAL_GAIN * self->rounding);
}

static sd_status find_loops(analysis *self, loop_class wanted) {
    const sd_sparse *sparse = self->sparse;
    for (uint32_t state = 0; state < sparse->states; state++) {
        for (uint32_t c = sparse->first_choice[state]; c < sparse->first_choice[state + 1]; c++)
            self->kept[c] = !sparse->may_end[c] &&
                            gain_of(self, state, c) >= least_gain(self, wanted, state, c);
        SD_TRY(sd_tick(self->run, 1 + sparse->entries / sparse->states));
    }
    if (!memchr(self->kept, true, sparse->choices)) return SD_OK;
    return sd_end_components_find(self->run, sparse, self->kept, &self->components);
}

/* A state with a kept choice that gains more than `least`, or SD_NO_ID. */
static sd_status find_gainer(const analysis *self, double least, uint32_t *gainer) {
    const sd_sparse *sparse = self->sparse;
    for (*gainer = 0; *gainer < sparse->states; ++*gainer) {
        for (uint32_t c = sparse->first_choice[*gainer]; c < sparse->first_choice[*gainer + 1]; c++)
            if (self->kept[c] && gain_of(self, *gainer, c) > least) return SD_OK;
        SD_TRY(sd_tick(self->run, 1 + sparse->entries / sparse->states));
    }
    *gainer = SD_NO_ID;
    return SD_OK;
}

/* Potentials cancel round a loop, so one in which no choice loses and some gain pays for ever. */
static sd_status refuse_paying_loops(analysis *self) {
    SD_TRY(find_loops(self, NEVER_LOSING));
    SD_TRY(find_gainer(self, self->rounding * REAL_GAIN / 2, self->culprit));
    if (*self->culprit == SD_NO_ID) return SD_OK;
    return sd_invalid(self->run, SD_KEY(NULL, "discount"),
                      "at discount 1 the values are unbounded: play can gain for ever on a loop");
}

static sd_status raise_potential(analysis *self, const bool *on_loop, bool backward, double *rise) {
    const sd_sparse *sparse = self->sparse;
    double magnitude = 0;
    for (uint32_t k = 0; k < sparse->states; k++) {
        uint32_t state = backward ? sparse->states - 1 - k : k;
        double best = self->potential[state];
        for (uint32_t c = sparse->first_choice[state]; c < sparse->first_choice[state + 1]; c++) {
            double q = on_loop[c] ? sd_mdp_q(sparse, c, 1, self->potential) : 0;
            best = SD_MAX(best, q);
        }
        *rise = SD_MAX(*rise, best - self->potential[state]);
        magnitude = SD_MAX(magnitude, best);
        self->potential[state] = best;
        SD_TRY(sd_count_backups(self->run, 1, sparse->entries / sparse->states));
    }
    self->loops->largest_offset = magnitude;
    self->rounding = sd_rounding(self->problem, magnitude);
    return SD_OK;
}

/* Raises the potential from 0 until it settles, or until it shows a loop that pays. */
static sd_status settle_potential(analysis *self) {
    bool *on_loop;
    SD_TRY(SD_ALLOC(self->run, on_loop, self->sparse->choices));
    memcpy(on_loop, self->kept, self->sparse->choices);
    SD_TRY(SD_ALLOC(self->owner, self->potential, self->sparse->states));
    for (uint64_t sweeps = 1;; sweeps++) {
        double rise = 0;
        SD_TRY(raise_potential(self, on_loop, sweeps % 2, &rise));
        if (rise <= self->rounding * REAL_GAIN) return SD_OK;
        if (sweeps >= 8 && (sweeps & (sweeps - 1)) == 0) SD_TRY(refuse_paying_loops(self));
    }
}

static sd_status note_rests(analysis *self) {
    const sd_sparse *sparse = self->sparse;
    SD_TRY(SD_ALLOC(self->owner, self->loops->rest, sparse->states));
    for (uint32_t state = 0; state < sparse->states; state++) {
        uint32_t choice = sparse->first_choice[state], end = sparse->first_choice[state + 1];
        while (choice < end && !self->kept[choice]) choice++;
        self->loops->rest[state] = choice < end ? choice : SD_NO_ID;
    }
    return SD_OK;
}

/* Leaves in `kept` and `components` the loops that pay nothing. */
static sd_status find_even_loops(analysis *self) {
    const sd_sparse *sparse = self->sparse;
    bool may_gain = false;
    for (uint32_t choice = 0; choice < sparse->choices; choice++)
        may_gain |= sparse->reward[choice] > 0 && !sparse->may_end[choice];
    SD_TRY(refuse_paying_loops(self));
    if (self->may_rest && memchr(self->kept, true, sparse->choices)) SD_TRY(note_rests(self));
    if (!may_gain) return SD_OK;

    uint32_t gainer;
    SD_TRY(find_loops(self, ANY));
    SD_TRY(find_gainer(self, 0, &gainer));
    if (gainer != SD_NO_ID) SD_TRY(settle_potential(self));
    return find_loops(self, EVEN);
}

static sd_status add_choice(const analysis *self, uint32_t state, uint32_t choice,
                            sd_sparse_builder *builder) {
    const sd_sparse *sparse = self->sparse;
    for (uint32_t i = sparse->first_entry[choice]; i < sparse->first_entry[choice + 1]; i++)
        SD_TRY(sd_sparse_add_entry(builder, self->loops->group[sparse->target[i]],
                                   sparse->probability[i]));
    SD_TRY(sd_tick(self->run, 1 + sd_sparse_length(sparse, choice)));
    return sd_sparse_end_choice(builder, sparse->action[choice], gain_of(self, state, choice),
                                sparse->may_end[choice]);
}

static sd_status add_group(const analysis *self, uint32_t component, sd_sparse_builder *builder) {
    const sd_sparse *sparse = self->sparse;
    const sd_components *parts = &self->components;
    double resting = -INFINITY;
    for (uint32_t k = parts->first[component]; k < parts->first[component + 1]; k++) {
        uint32_t state = parts->states[k];
        for (uint32_t c = sparse->first_choice[state]; c < sparse->first_choice[state + 1]; c++) {
            if (self->kept[c]) self->loops->hides_loss |= gain_of(self, state, c) < 0;
            else SD_TRY(add_choice(self, state, c, builder));
        }
        if (self->loops->rest && self->loops->rest[state] != SD_NO_ID)
            resting = SD_MAX(resting, self->potential ? -self->potential[state] : 0);
        SD_TRY(sd_tick(self->run, 1));
    }
    if (resting > -INFINITY) SD_TRY(sd_sparse_end_choice(builder, SD_NO_ACTION, resting, true));
    return sd_sparse_end_state(builder);
}

/* Groups are numbered by their first states, which keeps whatever locality the model had. */
static sd_status merge_groups(analysis *self) {
    const sd_sparse *sparse = self->sparse;
    const sd_components *parts = &self->components;
    sd_free_loops *loops = self->loops;
    uint32_t *component_of, count = 0;
    SD_TRY(SD_ALLOC(self->run, component_of, parts->count));
    SD_TRY(SD_ALLOC(self->owner, loops->group, sparse->states));
    SD_TRY(SD_ALLOC(self->owner, loops->is_inner, sparse->choices));
    memcpy(loops->is_inner, self->kept, sparse->choices);
    memset(loops->group, 0xff, sparse->states * sizeof *loops->group);
    loops->offset = self->potential;
    for (uint32_t state = 0; state < sparse->states; state++) {
        SD_TRY(sd_tick(self->run, 1));
        if (loops->group[state] != SD_NO_ID) continue;
        uint32_t component = parts->of[state];
        for (uint32_t k = parts->first[component]; k < parts->first[component + 1]; k++)
            loops->group[parts->states[k]] = count;
        component_of[count++] = component;
    }
    sd_sparse_builder builder = {.run = self->owner};
    for (uint32_t group = 0; group < count; group++)
        SD_TRY(add_group(self, component_of[group], &builder));
    return sd_sparse_finish(&builder, &loops->merged);
}

static uint32_t group_of(const sd_free_loops *loops, uint32_t state) {
    return loops->group ? loops->group[state] : state;
}

/* Every state can reach an end or a rest, or else some loop is a trap. */
static sd_status refuse_traps(analysis *self) {
    const sd_free_loops *loops = self->loops;
    uint32_t trapped;
    SD_TRY(sd_find_trap(self->run, &loops->merged, &trapped));
    if (trapped == SD_NO_ID) return SD_OK;
    for (*self->culprit = 0; group_of(loops, *self->culprit) != trapped;) ++*self->culprit;
    return sd_invalid(self->run, SD_KEY(NULL, "discount"),
                      "at discount 1 the values are unbounded or undefined: play can neither end "
                      "nor stop paying on a loop");
}

static sd_status analyse(analysis *self) {
    SD_TRY(SD_ALLOC(self->run, self->kept, self->sparse->choices));
    SD_TRY(find_even_loops(self));
    if (memchr(self->kept, true, self->sparse->choices)) SD_TRY(merge_groups(self));
    else self->loops->largest_offset = 0;
    return refuse_traps(self);
}

sd_status sd_free_loops_merge(sd_run *run, const sd_bellman *problem, bool may_rest,
                              sd_free_loops *loops, uint32_t *culprit) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    *loops = (sd_free_loops){.merged = problem->sparse};
    analysis self = {&scratch, run, problem, &problem->sparse, loops, culprit, may_rest};
    return sd_run_join(&scratch, analyse(&self));
}

static sd_status merge_plateaus(analysis *self, const double *values, double tie) {
    const sd_sparse *sparse = self->sparse;
    SD_TRY(SD_ALLOC(self->run, self->kept, sparse->choices));
    for (uint32_t state = 0; state < sparse->states; state++) {
        for (uint32_t c = sparse->first_choice[state]; c < sparse->first_choice[state + 1]; c++) {
            self->kept[c] = sparse->reward[c] == 0 && !sparse->may_end[c];
            for (uint32_t i = sparse->first_entry[c]; i < sparse->first_entry[c + 1]; i++)
                self->kept[c] &= fabs(values[sparse->target[i]] - values[state]) <= tie;
        }
        SD_TRY(sd_tick(self->run, 1 + sparse->entries / sparse->states));
    }
    if (!memchr(self->kept, true, sparse->choices)) return SD_OK;
    SD_TRY(sd_weak_components_find(self->run, sparse, self->kept, &self->components));
    return merge_groups(self);
}

sd_status sd_free_loops_merge_plateaus(sd_run *run, const sd_bellman *problem, const double *values,
                                       double tie, sd_free_loops *plateaus) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    *plateaus = (sd_free_loops){.merged = problem->sparse};
    analysis self = {&scratch, run, problem, &problem->sparse, plateaus};
    return sd_run_join(&scratch, merge_plateaus(&self, values, tie));
}

void sd_free_loops_lift(const sd_free_loops *loops, uint32_t states, const double *merged,
                        double *values) {
    for (uint32_t state = 0; state < states; state++)
        values[state] = merged[group_of(loops, state)] + (loops->offset ? loops->offset[state] : 0);
}

void sd_free_loops_project(const sd_free_loops *loops, uint32_t states, const double *values,
                           double *merged) {
    for (uint32_t state = 0; state < states; state++)
        merged[group_of(loops, state)] = values[state] - (loops->offset ? loops->offset[state] : 0);
}
