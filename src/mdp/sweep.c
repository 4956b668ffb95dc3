/* A sweep goes a block of states at a time: it appraises all their choices, and then each state
 * picks among its own. Kept apart, both loops are short, and their branches easy to foresee. */
#include "mdp/sweep.h"

enum {
    BLOCK = 1024, /* choices */
    STRETCH = 32, /* choices whose rows are tested for having one length */
    LONGEST_UNROLLED = 4,
    ENTRIES_AHEAD = 256,
    RIVALS_AHEAD = 12,
    CACHED_STATES = 1 << 20,
};

/* A large model's margin is wide, and would make ties of all the tiny values far from any reward.
 * So there, values that differ by more than this share of their size never tie. */
#define WIDEST_TIE 1e-6

/* The kernels take this by value, which tells the compiler that writing a value moves no array. */
typedef struct sweeper {
    sd_sweep sweep;
    sd_sparse sparse;
    double discount;
    bool is_small;
    const double *means; /* by distinct row, if rows are shared; else NULL */
} sweeper;

/* Among the random reads of values the processor does not fetch the rows far enough ahead; asking
 * for them halves a big sweep's time. */
SD_INLINE void prefetch_entries(const sd_sparse *sparse, size_t entry) {
    __builtin_prefetch(sparse->target + entry + ENTRIES_AHEAD);
    __builtin_prefetch(sparse->probability + entry + ENTRIES_AHEAD);
    __builtin_prefetch(sparse->probability + entry + ENTRIES_AHEAD + 8);
}

/* For choices that are taken in order. */
SD_INLINE double appraise_row(const sd_sparse *sparse, uint32_t choice, double discount,
                              const double *values) {
    prefetch_entries(sparse, sparse->first_entry[choice]);
    return sd_mdp_q(sparse, choice, discount, values);
}

SD_INLINE double appraise_shared(const sweeper *self, uint32_t choice) {
    return self->sparse.reward[choice] +
           self->discount * self->means[self->sparse.sharing->row_of[choice]];
}

SD_INLINE void appraise_even_stretch(const sd_sparse *sparse, double discount, const double *values,
                                     size_t first, size_t length, double *restrict q) {
    size_t entry = sparse->first_entry[first];
    for (size_t i = 0; i < STRETCH * length; i += 16) prefetch_entries(sparse, entry + i);
    for (size_t i = 0; i < STRETCH; i += 2, entry += 2 * length) {
        double terms[2 * LONGEST_UNROLLED];
        for (size_t k = 0; k < 2 * length; k += 2) {
            sd_twin two = sd_mdp_terms(sparse, entry + k, values);
            terms[k] = two[0];
            terms[k + 1] = two[1];
        }
        sd_twin means = {terms[0], terms[length]};
        for (size_t k = 1; k < length; k++) means += (sd_twin){terms[k], terms[length + k]};
        *(sd_twin *)(q + i) = *(const sd_twin *)(sparse->reward + first + i) + discount * means;
    }
}

/* Fills `q` for the choices from `first` to before `end`. Short rows of one length are unrolled. */
static void appraise_rows(sd_sparse sparse, const sd_sweep *sweep, uint32_t first, uint32_t end,
                          double *restrict q) {
    const double discount = sweep->problem->discount, *values = sweep->values;
    uint32_t longest = sweep->problem->longest_row;
    for (uint32_t count; (count = SD_MIN(STRETCH, end - first)) > 0; first += count, q += count) {
        size_t entries = sparse.first_entry[first + count] - sparse.first_entry[first];
        switch (entries == (size_t)STRETCH * longest ? longest : 0) {
        case 1: appraise_even_stretch(&sparse, discount, values, first, 1, q); continue;
        case 2: appraise_even_stretch(&sparse, discount, values, first, 2, q); continue;
        case 3: appraise_even_stretch(&sparse, discount, values, first, 3, q); continue;
        case LONGEST_UNROLLED:
            appraise_even_stretch(&sparse, discount, values, first, LONGEST_UNROLLED, q);
            continue;
        default: break;
        }
        for (uint32_t i = 0; i < count; i++)
            q[i] = appraise_row(&sparse, first + i, discount, values);
    }
}

/* Gives -INFINITY to each choice that is beaten by more than the margin. The others are listed
 * first, so that no unpredictable branch holds up the fetching of their rows. */
static void appraise_rivals(sweeper self, uint32_t from, uint32_t to, double *restrict q) {
    const uint32_t *first_choice = self.sparse.first_choice, first = first_choice[from];
    const sd_ceilings ceilings = self.sweep.ceilings;
    bool is_rival[BLOCK];
    uint32_t rivals[BLOCK], count = 0, choices = first_choice[to] - first;
    appraise_rows(*ceilings.chain, &self.sweep, from, to, self.sweep.next + from);
    for (size_t i = 0; i < choices; i++) q[i] = -INFINITY;
    for (uint32_t state = from; state < to; state++) {
        uint32_t held = ceilings.chain->action[state], end = first_choice[state + 1];
        double own = self.sweep.next[state] - ceilings.drift, to_reach = own - self.sweep.margin;
        for (uint32_t choice = first_choice[state]; choice < end; choice++)
            is_rival[choice - first] = !(ceilings.of[choice] < to_reach);
        is_rival[held - first] = false;
        q[held - first] = self.sweep.next[state];
        ceilings.of[held] = own;
    }
    for (uint32_t i = 0; i < choices; i++) {
        rivals[count] = first + i;
        count += is_rival[i];
    }
    for (uint32_t i = 0; i < count; i++) {
        sd_prefetch_row(&self.sparse, rivals[SD_MIN(i + RIVALS_AHEAD, count - 1)]);
        double value = sd_mdp_q(&self.sparse, rivals[i], self.discount, self.sweep.values);
        q[rivals[i] - first] = value;
        ceilings.of[rivals[i]] = value - ceilings.drift;
    }
}

/* The values of a block's choices: those in `q` from the choice `first` on or, with no `q`,
 * worked out when asked for. */
typedef struct appraisals {
    const double *q;
    size_t first;
} appraisals;

SD_INLINE double value_of(const sweeper *self, appraisals found, size_t choice) {
    if (found.q) return found.q[choice - found.first];
    return appraise_row(&self->sparse, (uint32_t)choice, self->discount, self->sweep.values);
}

/* The first of `count` choices that is worth `least` or more; failing that, the last. */
SD_INLINE uint32_t first_to_reach(const sweeper *self, appraisals found, uint32_t first,
                                  uint32_t count, double least) {
    uint32_t pick = first, is_short = 1;
    for (size_t i = 0; i + 1 < count && (found.q || is_short); i++) {
        is_short &= !(value_of(self, found, first + i) >= least);
        pick += is_short;
    }
    return pick;
}

SD_INLINE bool is_false_tie(const sweeper *self, uint32_t choice, double q, double best) {
    return best - q >
           SD_MIN(self->sweep.margin, WIDEST_TIE * (fabs(q) + fabs(self->sparse.reward[choice])));
}

SD_INLINE void pick_in_state(const sweeper *self, sd_pick rule, appraisals found, size_t state,
                             uint32_t count, sd_change *change) {
    const sd_sweep *sweep = &self->sweep;
    uint32_t first = self->sparse.first_choice[state];
    double best = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        double q = value_of(self, found, first + i);
        best = SD_MAX(best, q);
    }
    double picked = best;
    if (rule == SD_PICK_FIRST) {
        uint32_t pick = first_to_reach(self, found, first, count, best - sweep->margin);
        picked = value_of(self, found, pick);
        while (!self->is_small && is_false_tie(self, pick, picked, best) &&
               pick + 1 < first + count)
            picked = value_of(self, found, ++pick);
        sweep->policy[state] = pick;
        change->switches += sweep->ceilings.of && pick != sweep->ceilings.chain->action[state];
    } else if (rule == SD_PICK_BETTER &&
               best > value_of(self, found, sweep->policy[state]) + sweep->margin) {
        sweep->policy[state] = first_to_reach(self, found, first, count, best);
        change->switches++;
    }
    sweep->next[state] = best;
    sd_change_note(change, sweep->values[state], picked, best);
}

/* The commonest numbers of choices are unrolled. */
SD_INLINE sd_change pick_in_block(const sweeper *self, sd_pick rule, appraisals found,
                                  uint32_t from, uint32_t to) {
    sd_change change = sd_no_change();
    for (size_t state = from; state < to; state++) {
        uint32_t count = self->sparse.first_choice[state + 1] - self->sparse.first_choice[state];
        if (found.q && count == 4) pick_in_state(self, rule, found, state, 4, &change);
        else if (found.q && count == 2) pick_in_state(self, rule, found, state, 2, &change);
        else pick_in_state(self, rule, found, state, count, &change);
    }
    return change;
}

static sd_change sweep_block(sweeper self, uint32_t from, uint32_t to) {
    uint32_t first = self.sparse.first_choice[from], end = self.sparse.first_choice[to];
    double room[BLOCK], *q = self.sweep.q ? self.sweep.q + first : room;
    if (end - first > BLOCK && !self.sweep.q)
        return pick_in_block(&self, self.sweep.pick, (appraisals){0}, from, to);
    if (self.means)
        for (uint32_t choice = first; choice < end; choice++)
            q[choice - first] = appraise_shared(&self, choice);
    else if (self.sweep.ceilings.of) appraise_rivals(self, from, to, q);
    else appraise_rows(self.sparse, &self.sweep, first, end, q);

    appraisals found = {q, first};
    if (self.sweep.pick == SD_PICK_NONE) return pick_in_block(&self, SD_PICK_NONE, found, from, to);
    if (self.sweep.pick == SD_PICK_FIRST)
        return pick_in_block(&self, SD_PICK_FIRST, found, from, to);
    return pick_in_block(&self, SD_PICK_BETTER, found, from, to);
}

/* Needs no blocks: a chain has nothing to pick from, and long rows wait on memory, which hides the
 * rest of the work if that is done as they come. */
static sd_change sweep_directly(sweeper self, uint32_t from, uint32_t to) {
    if (self.sparse.choices > self.sparse.states)
        return pick_in_block(&self, SD_PICK_NONE, (appraisals){0}, from, to);
    sd_change change = sd_no_change();
    for (uint32_t state = from; state < to; state++) {
        double value = appraise_row(&self.sparse, state, self.discount, self.sweep.values);
        self.sweep.next[state] = value;
        sd_change_note(&change, self.sweep.values[state], value, value);
    }
    return change;
}

static sd_change sweep_range(const void *context, uint32_t from, uint32_t to) {
    const sweeper *self = context;
    const sd_sparse *sparse = &self->sparse;
    const sd_sweep *sweep = &self->sweep;
    bool wants_only_values = sweep->pick == SD_PICK_NONE && !sweep->q && !self->means;
    if (wants_only_values &&
        (sweep->problem->longest_row > LONGEST_UNROLLED || sparse->choices == sparse->states))
        return sweep_directly(*self, from, to);
    sd_change change = sd_no_change();
    uint32_t usual = 1 + (uint32_t)((size_t)BLOCK * 3 / 4 * sparse->states / sparse->choices);
    for (uint32_t count; (count = SD_MIN(usual, to - from)) > 0; from += count) {
        while (count > 1 && sparse->first_choice[from + count] - sparse->first_choice[from] > BLOCK)
            count /= 2;
        sd_change_merge(&change, sweep_block(*self, from, from + count));
    }
    return change;
}

static sweeper sweeper_for(const sd_sweep *sweep) {
    return (sweeper){*sweep, sweep->problem->sparse, sweep->problem->discount,
                     sd_is_small(sweep->problem)};
}

sd_change sd_sweep_now(const sd_sweep *sweep) {
    sweeper self = sweeper_for(sweep);
    return sweep_range(&self, 0, self.sparse.states);
}

/* Values that another thread has just written come far sooner when read in order than at random. */
static int64_t fetch_values(void *context, unsigned member, size_t part) {
    const sd_sweep *sweep = context;
    const volatile double *values = sweep->values;
    uint32_t states = sweep->problem->sparse.states;
    for (size_t state = 0; state < states; state += 64 / sizeof(double)) (void)values[state];
    return states / 8;
}

sd_status sd_sweep_run(sd_run *run, const sd_sweep *sweep, sd_change *change) {
    sweeper self = sweeper_for(sweep);
    const sd_sharing *sharing = self.sparse.sharing;
    double *means = NULL;
    SD_TRY(sd_count_backups(run, self.sparse.states, 0));
    if (sharing) SD_TRY(SD_RESIZE(run, means, sharing->rows));
    for (uint32_t row = 0; sharing && row < sharing->rows; row++) {
        means[row] = sd_mdp_expect(&self.sparse, sharing->first_choice[row], sweep->values);
        SD_TRY(sd_tick(run, 1 + sweep->problem->longest_row / 4));
    }
    self.means = means;
    sd_crew *crew = sweep->problem->crew;
    if (crew && self.sparse.states <= CACHED_STATES)
        SD_TRY(sd_crew_share(run, crew, sd_crew_size(crew), fetch_values, &self.sweep));
    sd_status status = sd_each_range(run, sweep->problem, sweep_range, &self, change);
    sd_block_free(means);
    return status;
}

void sd_ceilings_raise(sd_ceilings *ceilings, const sd_bellman *problem, sd_change move) {
    double rounding = 4 * sd_rounding(problem, move.magnitude) * SD_MAX(problem->discount, 1);
    double high = problem->may_end ? SD_MAX(move.high, 0) : move.high;
    ceilings->drift += problem->discount * high;
    ceilings->drift += rounding + 4 * DBL_EPSILON * fabs(ceilings->drift);
}
