#include "mdp/ending.h"

#include "core/heap.h"
#include "mdp/graph.h"

#include <string.h>

typedef struct mender {
    sd_run *run;
    const sd_sparse *sparse;
    sd_ending ending;
    uint32_t *policy;
    bool *kept;      /* by choice: the policy's at first, and then the candidates */
    bool *is_safe;   /* by state: play can end or rest from it */
    float *progress; /* by choice: the chance that it ends, or enters a safe state */
    float *offered;  /* by state: the progress with which it is in the heap */
    sd_components components;
    sd_inflow inflow;
    sd_heap heap;
    uint32_t offers;
} mender;

static sd_status classify(mender *self, uint32_t component, bool *is_safe) {
    const sd_sparse *sparse = self->sparse;
    const sd_components *parts = &self->components;
    bool rests = self->ending.rest, escapes = false;
    for (uint32_t k = parts->first[component]; k < parts->first[component + 1]; k++) {
        uint32_t state = parts->states[k], choice = self->policy[state];
        if (choice == SD_NO_ID) return SD_OK;
        rests = rests && self->ending.rest[state] != SD_NO_ID && sparse->reward[choice] == 0;
        escapes |= sparse->may_end[choice];
        for (uint32_t i = sparse->first_entry[choice]; i < sparse->first_entry[choice + 1]; i++) {
            escapes |= self->is_safe[sparse->target[i]];
            rests &= parts->of[sparse->target[i]] == component;
        }
        SD_TRY(sd_tick(self->run, 1 + sd_sparse_length(sparse, choice)));
    }
    *is_safe = escapes || rests;
    return SD_OK;
}

static sd_status find_safe_states(mender *self, bool *all_safe) {
    const sd_sparse *sparse = self->sparse;
    sd_components *parts = &self->components;
    for (uint32_t state = 0; state < sparse->states; state++)
        if (self->policy[state] != SD_NO_ID) self->kept[self->policy[state]] = true;
    SD_TRY(sd_components_find(self->run, sparse, self->kept, parts));
    for (uint32_t component = 0; component < parts->count; component++) {
        bool is_safe = false;
        SD_TRY(classify(self, component, &is_safe));
        for (uint32_t k = parts->first[component]; k < parts->first[component + 1]; k++)
            self->is_safe[parts->states[k]] = is_safe;
        *all_safe &= is_safe;
    }
    return SD_OK;
}

/* Queues the choice's state, if the choice is its most promising so far. */
static sd_status offer(mender *self, uint32_t choice, double gain) {
    uint32_t state = self->inflow.owner[choice];
    float progress = self->progress[choice] += (float)SD_MAX(gain, FLT_MIN);
    if (progress <= self->offered[state]) return SD_OK;
    self->offered[state] = progress;
    return sd_heap_push(self->run, &self->heap, (sd_heap_entry){-progress, self->offers++, state});
}

/* Offers the choices of a state that end play, or enter states that were safe from the first. */
static sd_status offer_escapes(mender *self, uint32_t state) {
    const sd_sparse *sparse = self->sparse;
    for (uint32_t c = sparse->first_choice[state]; c < sparse->first_choice[state + 1]; c++) {
        if (!self->kept[c]) continue;
        double stuck = 0;
        bool escapes = sparse->may_end[c];
        for (uint32_t i = sparse->first_entry[c]; i < sparse->first_entry[c + 1]; i++) {
            if (self->is_safe[sparse->target[i]]) escapes = true;
            else stuck += sparse->probability[i];
        }
        if (escapes) SD_TRY(offer(self, c, 1 - stuck));
        SD_TRY(sd_tick(self->run, 1 + sd_sparse_length(sparse, c)));
    }
    return sd_tick(self->run, 1);
}

static sd_status rescue(mender *self, uint32_t state) {
    const sd_inflow *inflow = &self->inflow;
    float enough = self->offered[state] * 0.999F;
    uint32_t choice = self->policy[state];
    if (choice == SD_NO_ID || self->progress[choice] < enough)
        for (choice = self->sparse->first_choice[state]; self->progress[choice] < enough;) choice++;
    self->policy[state] = choice;
    self->is_safe[state] = true;
    for (uint32_t i = inflow->first[state]; i < inflow->first[state + 1]; i++) {
        sd_inlet inlet = inflow->inlets[i];
        if (!self->is_safe[inflow->owner[inlet.choice]])
            SD_TRY(offer(self, inlet.choice, inlet.probability));
    }
    return sd_tick(self->run, 8 + 2 * (int64_t)(inflow->first[state + 1] - inflow->first[state]));
}

static sd_status rescue_queued(mender *self) {
    while (self->heap.count > 0) {
        uint32_t state = sd_heap_pop(&self->heap).id;
        SD_TRY(self->is_safe[state] ? sd_tick(self->run, 2) : rescue(self, state));
    }
    return SD_OK;
}

static sd_status rescue_all(mender *self) {
    const sd_sparse *sparse = self->sparse;
    for (uint32_t state = 0; state < sparse->states; state++)
        for (uint32_t c = sparse->first_choice[state]; c < sparse->first_choice[state + 1]; c++)
            self->kept[c] =
                !self->is_safe[state] && (!self->ending.allowed || self->ending.allowed[c]);
    SD_TRY(sd_inflow_find(self->run, sparse, self->kept, &self->inflow));
    SD_TRY(SD_ALLOC(self->run, self->progress, sparse->choices));
    SD_TRY(SD_ALLOC(self->run, self->offered, sparse->states));
    /* The loops come first, since mending them may spare the states that lead into them. */
    for (uint32_t k = 0; k < sparse->states; k++) {
        SD_TRY(offer_escapes(self, self->components.states[k]));
    }
    SD_TRY(rescue_queued(self));
    for (uint32_t state = 0; self->ending.rest && state < sparse->states; state++)
        if (!self->is_safe[state] && self->ending.rest[state] != SD_NO_ID)
            SD_TRY(offer(self, self->ending.rest[state], 2));
    return rescue_queued(self);
}

static sd_status mend(mender *self) {
    bool all_safe = true;
    SD_TRY(SD_ALLOC(self->run, self->kept, self->sparse->choices));
    SD_TRY(SD_ALLOC(self->run, self->is_safe, self->sparse->states));
    SD_TRY(find_safe_states(self, &all_safe));
    return all_safe ? SD_OK : rescue_all(self);
}

sd_status sd_policy_mend(sd_run *run, const sd_sparse *sparse, sd_ending ending, uint32_t *policy) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    sd_status status = mend(&(mender){&scratch, sparse, ending, policy});
    for (uint32_t state = 0; state < sparse->states; state++) {
        if (policy[state] != SD_NO_ID) continue;
        uint32_t choice = sparse->first_choice[state], last = sparse->first_choice[state + 1] - 1;
        while (ending.allowed && !ending.allowed[choice] && choice < last) choice++;
        policy[state] = choice;
    }
    return sd_run_join(&scratch, status);
}

static bool has_way_out(const sd_sparse *sparse, const uint32_t *component, uint32_t state) {
    uint32_t first = sparse->first_choice[state], end = sparse->first_choice[state + 1];
    for (uint32_t i = sparse->first_entry[first]; i < sparse->first_entry[end]; i++)
        if (component[sparse->target[i]] != component[state]) return true;
    return memchr(sparse->may_end + first, true, end - first);
}

static sd_status find_trap(sd_run *run, const sd_sparse *sparse, uint32_t *trapped) {
    sd_components parts = {0};
    SD_TRY(sd_components_find(run, sparse, NULL, &parts));
    for (uint32_t component = 0; component < parts.count && *trapped == SD_NO_ID; component++) {
        uint32_t k = parts.first[component], end = parts.first[component + 1];
        for (; k < end && !has_way_out(sparse, parts.of, parts.states[k]); k++)
            SD_TRY(sd_tick(run, 1 + sparse->entries / sparse->states));
        if (k == end) *trapped = parts.states[end - 1];
        SD_TRY(sd_tick(run, 1));
    }
    return SD_OK;
}

sd_status sd_find_trap(sd_run *run, const sd_sparse *sparse, uint32_t *state) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    *state = SD_NO_ID;
    return sd_run_join(&scratch, find_trap(&scratch, sparse, state));
}
