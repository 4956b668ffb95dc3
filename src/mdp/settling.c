#include "mdp/settling.h"

#include "mdp/packing.h"

enum { STATES_PER_TICK = 64, ENTRIES_SAMPLED = 4096, ENTRIES_AHEAD = 256 };

/* -INFINITY for an undiscounted choice that only stays. */
SD_INLINE double settled_q(const sd_sparse *sparse, uint32_t state, uint32_t choice,
                           double discount, const double *values) {
    double staying = 0, moving = 0, sum = 0;
    for (size_t i = sparse->first_entry[choice]; i < sparse->first_entry[choice + 1]; i++) {
        if (SD_UNLIKELY(sparse->target[i] == state)) {
            staying += sparse->probability[i];
        } else {
            moving += sparse->probability[i];
            sum += sparse->probability[i] * values[sparse->target[i]];
        }
    }
    double q = sparse->reward[choice] + discount * sum;
    if (SD_LIKELY(staying == 0)) return q;
    double leaving = sd_chance_of_leaving(sparse, choice, discount, staying, moving);
    return leaving > 0 ? q / leaving : -INFINITY;
}

SD_INLINE double settle_state(const sd_settling *sweep, const sd_sparse *sparse, double discount,
                              uint32_t state, uint32_t *switches) {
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

sd_status sd_settle(sd_run *run, sd_settling sweep, sd_change *change) {
    const sd_sparse sparse = sweep.problem->sparse;
    uint32_t count = sweep.states ? sweep.count : sparse.states, switches = 0;
    bool is_chain = sparse.choices == sparse.states;
    ptrdiff_t ahead = sweep.is_backward ? -ENTRIES_AHEAD : ENTRIES_AHEAD;
    double discount = sweep.problem->discount, moved = 0, magnitude = 0;
    for (uint32_t done = 0; done < count;) {
        uint32_t batch = SD_MIN(STATES_PER_TICK, count - done);
        uint64_t work = 0;
        for (uint32_t end = done + batch; done < end; done++) {
            uint32_t place = sweep.is_backward ? count - 1 - done : done;
            uint32_t state = sweep.states ? sweep.states[place] : place;
            ptrdiff_t entry = sparse.first_entry[is_chain ? state : sparse.first_choice[state]];
            __builtin_prefetch(sparse.target + (entry + ahead));
            __builtin_prefetch(sparse.probability + (entry + ahead));
            double value = is_chain ? settled_q(&sparse, state, state, discount, sweep.values)
                                    : settle_state(&sweep, &sparse, discount, state, &switches);
            moved = SD_MAX(moved, fabs(value - sweep.values[state]));
            magnitude = SD_MAX(magnitude, fabs(value));
            sweep.values[state] = value;
            work += sparse.first_entry[is_chain ? state + 1 : sparse.first_choice[state + 1]] -
                    (size_t)entry;
        }
        SD_TRY(sd_count_backups(run, batch, work));
    }
    *change = (sd_change){-moved, moved, SD_MIN(magnitude, INFINITY), switches};
    return SD_OK;
}

sd_flow sd_flow_of(const sd_sparse *sparse) {
    sd_random random = sd_random_seed(0, 0);
    double onward = 0, stride = 0, total = DBL_MIN;
    for (size_t looked = 0; looked < ENTRIES_SAMPLED; looked++) {
        uint32_t state = (uint32_t)sd_random_below(&random, sparse->states);
        const uint32_t *range = sparse->first_choice + state;
        uint32_t choice = range[0] + (uint32_t)sd_random_below(&random, range[1] - range[0]);
        for (size_t i = sparse->first_entry[choice]; i < sparse->first_entry[choice + 1]; i++) {
            double distance = (double)sparse->target[i] - state, chance = sparse->probability[i];
            onward += distance > 0 ? chance : distance < 0 ? -chance : 0;
            stride += chance * fabs(distance);
            total += chance;
            looked++;
        }
    }
    return (sd_flow){onward / total, stride / total / sparse->states};
}
