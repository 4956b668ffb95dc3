/* model/sparse.h: a finite MDP as compressed rows, the form that every exact solver reads.
 *
 * State s has the choices first_choice[s] to first_choice[s + 1] - 1, in the model's order, and
 * choice c has the entries first_entry[c] to first_entry[c + 1] - 1. Entries may share a target.
 * An outcome that ends the episode has no entry, so its choice's probabilities sum to less than 1.
 * Every state has a choice: a terminal one has just SD_NO_ACTION, which pays its worth and ends.
 * Costs 4 bytes a state, 17 a choice and 12 an entry. */
#pragma once
#include "model/world.h"

#include <float.h>

#define SD_NO_ACTION UINT32_MAX
/* The most states, choices or entries. */
#define SD_SPARSE_LIMIT ((size_t)INT32_MAX)

typedef struct sd_sparse {
    uint32_t states, choices, entries;
    uint32_t *first_choice, *first_entry;
    sd_action *action;                /* by choice */
    double *reward;                   /* by choice: its mean */
    bool *may_end;                    /* by choice: some outcome ends the episode */
    uint32_t *target;                 /* by entry */
    double *probability;              /* by entry: above 0 */
    bool is_ascending;                /* if set, each choice's targets rise strictly */
    const struct sd_sharing *sharing; /* NULL unless sd_sparse_share_rows found it worthwhile */
} sd_sparse;

/* In a model with afterstates, such as the stock once an order has come, many choices have the same
 * entries. A sweep then need work out only one mean for each distinct row. */
typedef struct sd_sharing {
    uint32_t rows;
    uint32_t *first_choice; /* by distinct row: the first that has it */
    uint32_t *row_of;       /* by choice */
} sd_sharing;

/* Sets `sparse->sharing`, as its last step, if that makes sweeps several times cheaper. Unless
 * `is_patient`, looks only where rows are long and soon repeat, and costs about one sweep. */
sd_status sd_sparse_share_rows(sd_run *run, sd_sparse *sparse, bool is_patient);

static inline uint32_t sd_sparse_length(const sd_sparse *sparse, uint32_t choice) {
    return sparse->first_entry[choice + 1] - sparse->first_entry[choice];
}

static inline bool sd_sparse_is_terminal(const sd_sparse *sparse, uint32_t state) {
    return sparse->action[sparse->first_choice[state]] == SD_NO_ACTION;
}

/* Makes the form state by state: each choice's entries, then the choice; each state's choices, then
 * the state. Set `run` and zero the rest. */
typedef struct sd_sparse_builder {
    sd_run *run;
    sd_sparse sparse;
    size_t state_room, choice_room, entry_room;
} sd_sparse_builder;

/* Makes room for these totals. Optional: it spares growing step by step. */
sd_status sd_sparse_reserve(sd_sparse_builder *builder, size_t states, size_t choices,
                            size_t entries);

SD_INLINE sd_status sd_sparse_add_entry(sd_sparse_builder *builder, uint32_t target,
                                        double probability) {
    sd_sparse *sparse = &builder->sparse;
    if (SD_UNLIKELY(sparse->entries == builder->entry_room))
        SD_TRY(sd_sparse_reserve(builder, 0, 0, (size_t)sparse->entries + 1));
    sparse->target[sparse->entries] = target;
    sparse->probability[sparse->entries++] = probability;
    return SD_OK;
}

SD_INLINE sd_status sd_sparse_end_choice(sd_sparse_builder *builder, sd_action action,
                                         double reward, bool may_end) {
    sd_sparse *sparse = &builder->sparse;
    if (SD_UNLIKELY(sparse->choices == builder->choice_room))
        SD_TRY(sd_sparse_reserve(builder, 0, (size_t)sparse->choices + 1, 0));
    sparse->action[sparse->choices] = action;
    sparse->reward[sparse->choices] = reward;
    sparse->may_end[sparse->choices] = may_end;
    sparse->first_entry[++sparse->choices] = sparse->entries;
    return SD_OK;
}

SD_INLINE sd_status sd_sparse_end_state(sd_sparse_builder *builder) {
    sd_sparse *sparse = &builder->sparse;
    if (SD_UNLIKELY(sparse->states == builder->state_room))
        SD_TRY(sd_sparse_reserve(builder, (size_t)sparse->states + 1, 0, 0));
    sparse->first_choice[++sparse->states] = sparse->choices;
    return SD_OK;
}

/* Gives back the unused room, and hands over the form. */
sd_status sd_sparse_finish(sd_sparse_builder *builder, sd_sparse *sparse);
/* Frees early a form that a builder made. */
void sd_sparse_release(sd_sparse *sparse);

/* The mean reward of a choice's outcomes. Empty when zeroed. */
typedef struct sd_mean {
    double sum, magnitude;
} sd_mean;

SD_INLINE void sd_mean_add(sd_mean *mean, double probability, double reward) {
    mean->sum += probability * reward;
    mean->magnitude += probability * fabs(reward);
}

/* A fair bet pays exactly nothing: repeated for ever, its rounding error would be unbounded. */
SD_INLINE double sd_mean_value(sd_mean mean) {
    return fabs(mean.sum) <= 4 * DBL_EPSILON * mean.magnitude && isfinite(mean.sum) ? 0 : mean.sum;
}
