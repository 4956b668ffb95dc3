#include "mdp/chain.h"

#include <string.h>

enum { STATES_AHEAD = 16 };

typedef struct selection {
    sd_sparse *chain;
    const sd_sparse *sparse;
    const uint32_t *policy;
} selection;

/* Finds where each row goes, and disowns those that must move. */
static sd_status lay_out(sd_run *run, selection self, bool is_new) {
    uint32_t *first_entry = self.chain->first_entry, entries = 0;
    for (uint32_t state = 0; state < self.sparse->states; state++) {
        SD_TRY(sd_tick(run, 1));
        if (is_new) self.chain->first_choice[state + 1] = state + 1;
        if (is_new || first_entry[state] != entries) self.chain->action[state] = SD_NO_ID;
        first_entry[state] = entries;
        entries += sd_sparse_length(self.sparse, self.policy[state]);
    }
    self.chain->entries = first_entry[self.sparse->states] = entries;
    return SD_OK;
}

/* Stops at a row that does not fit its place, and counts that as a switch. */
static sd_change copy_rows(const void *context, uint32_t from, uint32_t to) {
    const selection *self = context;
    const sd_sparse sparse = *self->sparse, chain = *self->chain;
    sd_change misfits = sd_no_change();
    for (uint32_t state = from; state < to; state++) {
        uint32_t choice = self->policy[state], soon = SD_MIN(state + STATES_AHEAD, to - 1);
        if (chain.action[soon] != self->policy[soon]) sd_prefetch_row(&sparse, self->policy[soon]);
        if (chain.action[state] == choice) continue;
        size_t source = sparse.first_entry[choice], place = chain.first_entry[state];
        size_t count = sd_sparse_length(&sparse, choice);
        misfits.switches += count != sd_sparse_length(&chain, state);
        if (misfits.switches) break;
        memcpy(chain.target + place, sparse.target + source, count * sizeof *chain.target);
        memcpy(chain.probability + place, sparse.probability + source, count * sizeof(double));
        chain.action[state] = choice;
        chain.reward[state] = sparse.reward[choice];
        chain.may_end[state] = sparse.may_end[choice];
    }
    return misfits;
}

sd_status sd_chain_select(sd_sparse_builder *chain, const sd_bellman *problem,
                          const uint32_t *policy) {
    sd_sparse *rows = &chain->sparse;
    uint32_t states = problem->sparse.states;
    selection self = {rows, &problem->sparse, policy};
    sd_change misfits;
    bool is_new = rows->states == 0;
    if (is_new) {
        SD_TRY(sd_sparse_reserve(chain, states, states, 0));
        rows->states = rows->choices = states;
        rows->is_ascending = problem->sparse.is_ascending;
    } else {
        SD_TRY(sd_each_range(chain->run, problem, copy_rows, &self, &misfits));
        if (misfits.switches == 0) return SD_OK;
    }
    SD_TRY(lay_out(chain->run, self, is_new));
    SD_TRY(sd_sparse_reserve(chain, 0, 0, (size_t)rows->entries + 1));
    return sd_each_range(chain->run, problem, copy_rows, &self, &misfits);
}
