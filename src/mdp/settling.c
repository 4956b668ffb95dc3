#include "mdp/settling.h"

#include "mdp/packing.h"

enum { STATES_PER_TICK = 64, ENTRIES_SAMPLED = 4096, ENTRIES_AHEAD = 256 };

/* -INFINITY for an undiscounted choice that only stays. */
__attribute__((noinline)) static double lingering_q(const sd_sparse *sparse, size_t state,
                                                    uint32_t choice, double discount,
                                                    const double *values) {
    double staying = 0, moving = 0, sum = 0;
    for (size_t i = sparse->first_entry[choice]; i < sparse->first_entry[choice + 1]; i++) {
        double away = sparse->target[i] == state ? 0 : sparse->probability[i];
        staying += sparse->probability[i] - away;
        moving += away;
        sum += away * values[sparse->target[i]];
    }
    double leaving = sd_chance_of_leaving(sparse, choice, discount, staying, moving);
    return leaving > 0 ? (sparse->reward[choice] + discount * sum) / leaving : -INFINITY;
}

SD_INLINE double settled_q(const sd_sparse *sparse, size_t state, size_t choice, double discount,
                           const double *values) {
    double sum = 0;
    for (size_t i = sparse->first_entry[choice], end = sparse->first_entry[choice + 1]; i < end;
         i++) {
        if (SD_UNLIKELY(sparse->target[i] == state))
            return lingering_q(sparse, state, (uint32_t)choice, discount, values);
        sum += sparse->probability[i] * values[sparse->target[i]];
    }
    return sparse->reward[choice] + discount * sum;
}

SD_INLINE double settle_state(const sd_settling *sweep, const sd_sparse *sparse, double discount,
                              size_t state, uint32_t *switches) {
    uint32_t held = sweep->policy ? sweep->policy[state] : SD_NO_ID, winner = held;
    double best = -INFINITY, to_beat = 0;
    for (uint32_t c = sparse->first_choice[state]; c < sparse->first_choice[state + 1]; c++) {
        double q = settled_q(sparse, state, c, discount, sweep->values);
        to_beat = c == held ? q : to_beat;
        winner = q > best ? c : winner;
        best = SD_MAX(best, q);
    }
    if (sweep->policy && best > to_beat + sweep->margin) {
        sweep->policy[state] = winner;
        ++*switches;
    }
    return best;
}

/* Settles `count` states from the place `from` on, and returns how many entries they have. */
SD_INLINE uint64_t settle_batch(const sd_settling *given, bool is_whole_chain, size_t from,
                                size_t count, sd_change *change) {
    const sd_settling sweep = *given;
    const sd_sparse *sparse = &sweep.problem->sparse;
    ptrdiff_t step = sweep.is_backward ? -1 : 1;
    double discount = sweep.problem->discount, moved = change->high, magnitude = change->magnitude;
    double total = change->total;
    uint64_t entries = 0;
    for (size_t place = from; count-- > 0; place += (size_t)step) {
        size_t state = !is_whole_chain && sweep.states ? sweep.states[place] : place;
        size_t first = sparse->first_entry[is_whole_chain ? state : sparse->first_choice[state]];
        size_t end =
            sparse->first_entry[is_whole_chain ? state + 1 : sparse->first_choice[state + 1]];
        __builtin_prefetch(sparse->target + first + step * ENTRIES_AHEAD);
        __builtin_prefetch(sparse->probability + first + step * ENTRIES_AHEAD);
        double value = is_whole_chain
                           ? settled_q(sparse, state, state, discount, sweep.values)
                           : settle_state(&sweep, sparse, discount, state, &change->switches);
        total += value - sweep.values[state];
        moved = SD_MAX(moved, fabs(value - sweep.values[state]));
        magnitude = SD_MAX(magnitude, fabs(value));
        sweep.values[state] = value;
        entries += end - first;
    }
    *change = (sd_change){-moved, moved, SD_MIN(magnitude, INFINITY), change->switches, total};
    return entries;
}

__attribute__((noinline)) static uint64_t settle_chain(const sd_settling *sweep, size_t from,
                                                       size_t count, sd_change *change) {
    return settle_batch(sweep, true, from, count, change);
}

sd_status sd_settle(sd_run *run, sd_settling sweep, sd_change *change) {
    const sd_sparse *sparse = &sweep.problem->sparse;
    size_t count = sweep.states ? sweep.count : sparse->states;
    *change = (sd_change){0};
    for (size_t done = 0; done < count; done += STATES_PER_TICK) {
        size_t batch = SD_MIN(STATES_PER_TICK, count - done);
        size_t from = sweep.is_backward ? count - 1 - done : done;
        uint64_t entries = sparse->choices == sparse->states && !sweep.states
                               ? settle_chain(&sweep, from, batch, change)
                               : settle_batch(&sweep, false, from, batch, change);
        SD_TRY(sd_count_backups(run, batch, entries));
    }
    return SD_OK;
}

sd_flow sd_flow_of(const sd_sparse *sparse) {
    sd_random random = sd_random_seed(0, 0);
    double moving = 0, onward = 0, stride = 0, total = DBL_MIN;
    for (size_t looked = 0; looked < ENTRIES_SAMPLED; looked++) {
        uint32_t state = (uint32_t)sd_random_below(&random, sparse->states);
        const uint32_t *range = sparse->first_choice + state;
        uint32_t choice = range[0] + (uint32_t)sd_random_below(&random, range[1] - range[0]);
        for (size_t i = sparse->first_entry[choice]; i < sparse->first_entry[choice + 1]; i++) {
            double distance = (double)sparse->target[i] - state, chance = sparse->probability[i];
            moving += distance != 0 ? chance : 0;
            onward += distance > 0 ? chance : distance < 0 ? -chance : 0;
            stride += chance * fabs(distance);
            total += chance;
            looked++;
        }
    }
    return (sd_flow){moving / total, onward / total, stride / total / sparse->states};
}
