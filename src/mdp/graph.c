#include "mdp/graph.h"

typedef struct frame {
    uint32_t state, choice, entry;
    uint32_t number; /* in the order of the search */
} frame;

typedef struct search {
    sd_run *run;
    const sd_sparse *sparse;
    const bool *kept;
    sd_components *found;
    /* By state: 0 if unseen, SD_NO_ID once in a component, else the least number that it reaches.
     */
    uint32_t *low;
    frame *frames;
    uint32_t depth, numbered;
    /* found->states holds the finished states from the front, and the open ones from the back. */
    uint32_t finished, open;
} search;

static void enter(search *self, uint32_t state) {
    uint32_t choice = self->sparse->first_choice[state];
    self->low[state] = ++self->numbered;
    self->found->states[--self->open] = state;
    self->frames[self->depth++] =
        (frame){state, choice, self->sparse->first_entry[choice], self->numbered};
}

/* The frame's next successor that is unseen, or SD_NO_ID. Its entry is read again on return. */
static uint32_t advance(search *self, frame *top) {
    const sd_sparse *sparse = self->sparse;
    uint32_t *low = self->low, least = low[top->state];
    for (; top->choice < sparse->first_choice[top->state + 1]; top->choice++) {
        uint32_t end = sparse->first_entry[top->choice + 1];
        bool is_kept = !self->kept || self->kept[top->choice];
        for (uint32_t i = top->entry; is_kept && i < end; i++) {
            uint32_t reached = low[sparse->target[i]];
            if (reached == 0) {
                top->entry = i;
                low[top->state] = least;
                return sparse->target[i];
            }
            least = SD_MIN(least, reached);
        }
        top->entry = end;
    }
    low[top->state] = least;
    return SD_NO_ID;
}

static void close_component(search *self, uint32_t root) {
    sd_components *found = self->found;
    for (uint32_t state = SD_NO_ID; state != root;) {
        state = found->states[self->open++];
        found->states[self->finished++] = state;
        found->of[state] = found->count;
        self->low[state] = SD_NO_ID;
    }
    found->first[++found->count] = self->finished;
}

/* The model's own order has far better locality than the search's. */
static sd_status sort_members(search *self) {
    sd_components *found = self->found;
    uint32_t *next = self->low;
    for (uint32_t component = 0; component < found->count; component++)
        next[component] = found->first[component];
    for (uint32_t state = 0; state < self->sparse->states; state++) {
        found->states[next[found->of[state]]++] = state;
        SD_TRY(sd_tick(self->run, 1));
    }
    return SD_OK;
}

static sd_status search_all(search *self) {
    const sd_sparse *sparse = self->sparse;
    SD_TRY(SD_ALLOC(self->run, self->low, sparse->states));
    SD_TRY(SD_ALLOC(self->run, self->frames, sparse->states));
    for (uint32_t root = 0; root < sparse->states; root++) {
        if (self->low[root] == 0) enter(self, root);
        while (self->depth > 0) {
            frame *top = &self->frames[self->depth - 1];
            uint32_t from = top->entry, next = advance(self, top);
            SD_TRY(sd_tick(self->run, 1 + (top->entry - from) / 2));
            if (next != SD_NO_ID) {
                enter(self, next);
                continue;
            }
            if (self->low[top->state] == top->number) close_component(self, top->state);
            self->depth--;
        }
    }
    return sort_members(self);
}

sd_status sd_components_find(sd_run *run, const sd_sparse *sparse, const bool *kept,
                             sd_components *components) {
    if (!components->first) {
        SD_TRY(SD_ALLOC(run, components->of, sparse->states));
        SD_TRY(SD_ALLOC(run, components->states, sparse->states));
        SD_TRY(SD_ALLOC(run, components->first, (size_t)sparse->states + 1));
    }
    components->count = 0;
    sd_run scratch;
    sd_run_fork(run, &scratch);
    search self = {&scratch, sparse, kept, components, .open = sparse->states};
    return sd_run_join(&scratch, search_all(&self));
}

sd_status sd_inflow_find(sd_run *run, const sd_sparse *sparse, const bool *kept,
                         sd_inflow *inflow) {
    const uint32_t *first_entry = sparse->first_entry;
    *inflow = (sd_inflow){0};
    SD_TRY(SD_RESIZE(run, inflow->first, (size_t)sparse->states + 2));
    SD_TRY(SD_RESIZE(run, inflow->owner, sparse->choices));
    uint32_t *first = inflow->first;
    for (uint32_t choice = 0, state = 0; choice < sparse->choices; choice++) {
        state += choice == sparse->first_choice[state + 1];
        inflow->owner[choice] = state;
        if (kept && !kept[choice]) continue;
        for (uint32_t i = first_entry[choice]; i < first_entry[choice + 1]; i++)
            first[sparse->target[i] + 2]++;
        SD_TRY(sd_tick(run, 1 + first_entry[choice + 1] - first_entry[choice]));
    }
    for (uint32_t state = 0; state < sparse->states; state++) first[state + 2] += first[state + 1];
    SD_TRY(SD_RESIZE(run, inflow->inlets, first[sparse->states + 1]));
    for (uint32_t choice = 0; choice < sparse->choices; choice++) {
        if (kept && !kept[choice]) continue;
        for (uint32_t i = first_entry[choice]; i < first_entry[choice + 1]; i++)
            inflow->inlets[first[sparse->target[i] + 1]++] =
                (sd_inlet){choice, (float)sparse->probability[i]};
        SD_TRY(sd_tick(run, 1 + first_entry[choice + 1] - first_entry[choice]));
    }
    return SD_OK;
}

void sd_inflow_release(sd_inflow *inflow) {
    sd_block_free(inflow->first);
    sd_block_free(inflow->inlets);
    sd_block_free(inflow->owner);
    *inflow = (sd_inflow){0};
}

sd_status sd_weak_components_find(sd_run *run, const sd_sparse *sparse, const bool *kept,
                                  sd_components *components) {
    sd_inflow inflow;
    sd_sparse_builder both_ways = {.run = run};
    SD_TRY(sd_inflow_find(run, sparse, kept, &inflow));
    for (uint32_t state = 0; state < sparse->states; state++) {
        for (uint32_t c = sparse->first_choice[state]; c < sparse->first_choice[state + 1]; c++)
            for (uint32_t i = sparse->first_entry[c]; kept[c] && i < sparse->first_entry[c + 1];
                 i++)
                SD_TRY(sd_sparse_add_entry(&both_ways, sparse->target[i], 1));
        for (uint32_t i = inflow.first[state]; i < inflow.first[state + 1]; i++)
            SD_TRY(sd_sparse_add_entry(&both_ways, inflow.owner[inflow.inlets[i].choice], 1));
        SD_TRY(sd_sparse_end_choice(&both_ways, 0, 0, false));
        SD_TRY(sd_sparse_end_state(&both_ways));
        SD_TRY(sd_tick(run, 1 + 2 * (sparse->entries / sparse->states)));
    }
    return sd_components_find(run, &both_ways.sparse, NULL, components);
}

/* The work of sd_end_components_find. A state is stranded when none of its kept choices can move:
 * no choice that enters it from elsewhere can then be repeated. */
typedef struct peeler {
    sd_run *run;
    const sd_sparse *sparse;
    bool *kept;
    uint32_t *moves; /* by state: its kept choices that can leave it */
    uint32_t *stranded, stranded_count;
    sd_inflow inflow;
    size_t dropped;
} peeler;

/* Drops the state's choices that can leave its component, and counts the moves left. */
static sd_status trim_state(peeler *self, const uint32_t *component, uint32_t state) {
    const sd_sparse *sparse = self->sparse;
    uint32_t moves = 0;
    for (uint32_t c = sparse->first_choice[state]; c < sparse->first_choice[state + 1]; c++) {
        if (!self->kept[c]) continue;
        bool moves_on = false, leaves = false;
        for (uint32_t i = sparse->first_entry[c]; i < sparse->first_entry[c + 1]; i++) {
            moves_on |= sparse->target[i] != state;
            leaves |= component[sparse->target[i]] != component[state];
        }
        self->kept[c] = !leaves;
        self->dropped += leaves;
        moves += moves_on && !leaves;
        SD_TRY(sd_tick(self->run, 1 + sd_sparse_length(sparse, c)));
    }
    self->moves[state] = moves;
    if (moves == 0) self->stranded[self->stranded_count++] = state;
    return sd_tick(self->run, 1);
}

static sd_status peel_stranded(peeler *self) {
    sd_inflow *inflow = &self->inflow;
    if (!inflow->inlets) SD_TRY(sd_inflow_find(self->run, self->sparse, self->kept, inflow));
    while (self->stranded_count > 0) {
        uint32_t state = self->stranded[--self->stranded_count];
        for (uint32_t i = inflow->first[state]; i < inflow->first[state + 1]; i++) {
            uint32_t choice = inflow->inlets[i].choice, owner = inflow->owner[choice];
            if (!self->kept[choice] || owner == state) continue;
            self->kept[choice] = false;
            if (--self->moves[owner] == 0) self->stranded[self->stranded_count++] = owner;
        }
        SD_TRY(sd_tick(self->run, 1 + inflow->first[state + 1] - inflow->first[state]));
    }
    return SD_OK;
}

static sd_status peel(peeler *self, sd_components *components) {
    const sd_sparse *sparse = self->sparse;
    SD_TRY(SD_ALLOC(self->run, self->moves, sparse->states));
    SD_TRY(SD_ALLOC(self->run, self->stranded, sparse->states));
    for (;;) {
        self->dropped = self->stranded_count = 0;
        for (uint32_t state = 0; state < sparse->states; state++)
            SD_TRY(trim_state(self, components->of, state));
        if (self->dropped == 0 || components->count == sparse->states) return SD_OK;
        SD_TRY(peel_stranded(self));
        SD_TRY(sd_components_find(self->run, sparse, self->kept, components));
    }
}

sd_status sd_end_components_find(sd_run *run, const sd_sparse *sparse, bool *kept,
                                 sd_components *components) {
    for (uint32_t choice = 0; choice < sparse->choices; choice++)
        kept[choice] &= !sparse->may_end[choice];
    SD_TRY(sd_components_find(run, sparse, kept, components));
    sd_run scratch;
    sd_run_fork(run, &scratch);
    return sd_run_join(&scratch, peel(&(peeler){&scratch, sparse, kept}, components));
}
