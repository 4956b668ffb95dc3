#include "mdp/sweep.h"

#include "core/parallel.h"

enum {
    ENTRIES_PER_TICK = 1 << 15,
    ENTRIES_PER_THREAD = 1 << 17, /* fewer do not repay starting it */
    ENTRIES_AHEAD = 256,
    RIVALS_AHEAD = 12,
    GROUP = 256, /* states improved at a time */
    MOST_RIVALS = 512,
};

/* A large model's margin is wide, and would make ties of all the tiny values far from any reward.
 * So there, values that differ by more than this share of their size never tie. */
#define WIDEST_TIE 1e-6

static const sd_change no_change = {INFINITY, -INFINITY};

static void merge(sd_change *total, sd_change part) {
    total->low = SD_MIN(total->low, part.low);
    total->high = SD_MAX(total->high, part.high);
    total->magnitude = SD_MAX(total->magnitude, part.magnitude);
    total->switches += part.switches;
}

/* A NaN makes the magnitude infinite. */
SD_INLINE void note(sd_change *change, double old, double picked, double best) {
    double size = fabs(best) + fabs(best - old);
    change->low = SD_MIN(change->low, picked - old);
    change->high = SD_MAX(change->high, best - old);
    change->magnitude = SD_MAX(change->magnitude, SD_MIN(size, INFINITY));
}

/* The value of a choice, when the choices are taken in order. Among the random reads of values the
 * processor does not fetch the rows far enough ahead; asking for them halves a big sweep's time. */
SD_INLINE double q_in_order(const sd_sparse *sparse, uint32_t choice, double discount,
                            const double *values) {
    size_t soon = (size_t)sparse->first_entry[choice] + ENTRIES_AHEAD;
    __builtin_prefetch(sparse->target + soon, 0, 0);
    __builtin_prefetch(sparse->probability + soon, 0, 0);
    __builtin_prefetch(sparse->probability + soon + 8, 0, 0);
    return sd_mdp_q(sparse, choice, discount, values);
}

/* Each kernel works on copies, which tells the compiler that writing a value moves no array. */
static sd_change sweep_chain(sd_sweep sweep, sd_bellman problem, uint32_t from, uint32_t to) {
    sd_change change = no_change;
    for (uint32_t state = from; state < to; state++) {
        double value = q_in_order(&problem.sparse, state, problem.discount, sweep.successors);
        sweep.next[state] = value;
        note(&change, sweep.values[state], value, value);
    }
    return change;
}

static sd_change sweep_best(sd_sweep sweep, sd_bellman problem, uint32_t from, uint32_t to) {
    const uint32_t *first_choice = problem.sparse.first_choice;
    sd_change change = no_change;
    for (uint32_t state = from; state < to; state++) {
        double best = -INFINITY;
        for (uint32_t choice = first_choice[state]; choice < first_choice[state + 1]; choice++) {
            double q = q_in_order(&problem.sparse, choice, problem.discount, sweep.successors);
            if (sweep.q) sweep.q[choice] = q;
            best = SD_MAX(best, q);
        }
        sweep.next[state] = best;
        note(&change, sweep.values[state], best, best);
    }
    return change;
}

static sd_change sweep_first(sd_sweep sweep, sd_bellman problem, uint32_t from, uint32_t to) {
    const uint32_t *first_choice = problem.sparse.first_choice;
    static const double penalty[] = {INFINITY, 0}; /* spares an unpredictable branch */
    double least_margin = sd_is_small(&problem) ? sweep.margin : 0;
    sd_change change = no_change;
    for (uint32_t state = from; state < to; state++) {
        double best = -INFINITY, picked = -INFINITY;
        uint32_t pick = first_choice[state];
        for (uint32_t choice = pick; choice < first_choice[state + 1]; choice++) {
            double q = q_in_order(&problem.sparse, choice, problem.discount, sweep.successors);
            double widest =
                least_margin + WIDEST_TIE * (fabs(q) + fabs(problem.sparse.reward[choice]));
            bool is_better = q - SD_MIN(sweep.margin, widest) > picked;
            if (sweep.q) sweep.q[choice] = q;
            best = SD_MAX(best, q);
            picked = SD_MAX(picked, q - penalty[is_better]);
            pick ^= (pick ^ choice) & -(uint32_t)is_better;
        }
        sweep.next[state] = best;
        sweep.policy[state] = pick;
        note(&change, sweep.values[state], picked, best);
    }
    return change;
}

/* A group of states, and the choices that may beat their policy's. Those are listed before they are
 * worked out, so that no unpredictable branch holds up the fetching of their rows. */
typedef struct contest {
    uint32_t rivals;
    uint32_t rival[MOST_RIVALS], place[MOST_RIVALS]; /* a choice, and its state's place here */
    double best[GROUP];
    uint32_t winner[GROUP];
} contest;

static void judge_rivals(sd_sweep sweep, sd_bellman problem, contest *group) {
    const sd_sparse *sparse = &problem.sparse;
    for (uint32_t i = 0; i < group->rivals; i++) {
        size_t soon =
            sparse->first_entry[group->rival[SD_MIN(i + RIVALS_AHEAD, group->rivals - 1)]];
        __builtin_prefetch(sparse->target + soon);
        __builtin_prefetch(sparse->target + soon + 8);
        __builtin_prefetch(sparse->probability + soon);
        __builtin_prefetch(sparse->probability + soon + 8);
        uint32_t choice = group->rival[i], place = group->place[i];
        double q = sd_mdp_q(sparse, choice, problem.discount, sweep.successors),
               best = group->best[place];
        sweep.q[choice] = q - sweep.drift;
        group->winner[place] ^= (group->winner[place] ^ choice) & -(uint32_t)(q > best);
        group->best[place] = SD_MAX(best, q);
    }
    group->rivals = 0;
}

static sd_change improve_group(sd_sweep sweep, sd_bellman problem, uint32_t from, uint32_t to) {
    const uint32_t *first_choice = problem.sparse.first_choice;
    const sd_sparse chain = *sweep.chain;
    contest group;
    group.rivals = 0;
    for (uint32_t state = from; state < to; state++) {
        sweep.next[state] = q_in_order(&chain, state, problem.discount, sweep.values);
        group.best[state - from] = sweep.next[state];
        group.winner[state - from] = sweep.policy[state];
    }
    for (uint32_t state = from; state < to; state++) {
        uint32_t held = sweep.policy[state], end = first_choice[state + 1];
        double to_beat = sweep.next[state] - sweep.drift;
        for (uint32_t choice = first_choice[state]; choice < end; choice++) {
            group.rival[group.rivals] = choice;
            group.place[group.rivals] = state - from;
            group.rivals += (uint32_t)(sweep.q[choice] >= to_beat) & (choice != held);
            if (group.rivals == MOST_RIVALS) judge_rivals(sweep, problem, &group);
        }
        sweep.q[held] = to_beat;
    }
    judge_rivals(sweep, problem, &group);

    sd_change change = no_change;
    for (uint32_t state = from; state < to; state++) {
        double best = group.best[state - from];
        bool is_gain = best > sweep.next[state] + sweep.margin;
        sweep.policy[state] = is_gain ? group.winner[state - from] : sweep.policy[state];
        sweep.next[state] = best;
        change.switches += is_gain;
        note(&change, sweep.values[state], best, best);
    }
    return change;
}

static sd_change sweep_states(const sd_sweep *sweep, uint32_t from, uint32_t to) {
    const sd_bellman *problem = sweep->problem;
    bool is_chain = problem->sparse.choices == problem->sparse.states && !sweep->q;
    if (sweep->pick == SD_PICK_FIRST) return sweep_first(*sweep, *problem, from, to);
    if (sweep->pick == SD_PICK_NONE)
        return (is_chain ? sweep_chain : sweep_best)(*sweep, *problem, from, to);
    sd_change change = no_change;
    for (; from < to; from += GROUP)
        merge(&change, improve_group(*sweep, *problem, from, SD_MIN(from + GROUP, to)));
    return change;
}

sd_change sd_sweep_now(const sd_sweep *sweep) {
    sd_sweep direct = *sweep;
    direct.successors = sweep->values;
    return sweep_states(&direct, 0, sweep->problem->sparse.states);
}

typedef struct shared_sweep {
    const sd_sweep *sweep;
    uint32_t stride; /* states taken at a time */
    atomic_size_t next_state;
    sd_change *changes; /* by member */
} shared_sweep;

static sd_status sweep_share(sd_run *run, unsigned member, void *context) {
    shared_sweep *shared = context;
    const sd_sparse *sparse = &shared->sweep->problem->sparse;
    shared->changes[member] = no_change;
    for (size_t from;
         (from = atomic_fetch_add(&shared->next_state, shared->stride)) < sparse->states;) {
        uint32_t to = (uint32_t)SD_MIN(from + shared->stride, sparse->states);
        merge(&shared->changes[member], sweep_states(shared->sweep, (uint32_t)from, to));
        uint32_t entries = sparse->first_entry[sparse->first_choice[to]] -
                           sparse->first_entry[sparse->first_choice[from]];
        SD_TRY(sd_tick(run, 1 + entries / 4));
    }
    return SD_OK;
}

static sd_status sweep_on_threads(sd_run *run, const sd_sweep *sweep, sd_change *change) {
    const sd_sparse *sparse = &sweep->problem->sparse;
    size_t work = (size_t)sparse->first_entry[sparse->choices] + sparse->choices;
    unsigned members = (unsigned)SD_MIN(run->threads, 1 + work / (2 * ENTRIES_PER_THREAD));
    sd_change changes[SD_MAX_THREADS];
    shared_sweep shared = {sweep, (uint32_t)(1 + (size_t)sparse->states * ENTRIES_PER_TICK / work),
                           .changes = changes};
    SD_TRY(sd_count_backups(run, sparse->states, 0));
    SD_TRY(members > 1 ? sd_parallel(run, members, sweep_share, &shared)
                       : sweep_share(run, 0, &shared));
    *change = no_change;
    for (unsigned i = 0; i < members; i++) merge(change, changes[i]);
    return SD_OK;
}

/* Works out the mean of each distinct row, and sweeps choices that lead straight to those. */
static sd_status sweep_shared(sd_run *run, sd_sweep sweep, double *means, sd_change *change) {
    sd_bellman problem = *sweep.problem;
    const sd_sharing *sharing = problem.sparse.sharing;
    for (uint32_t row = 0; row < sharing->rows.choices; row++) {
        means[row] = sd_mdp_expect(&sharing->rows, row, sweep.values);
        SD_TRY(sd_tick(run, 1 + problem.longest_row / 4));
    }
    problem.sparse.first_entry = sharing->choices.first_entry;
    problem.sparse.target = sharing->choices.target;
    problem.sparse.probability = sharing->choices.probability;
    sweep.problem = &problem;
    sweep.successors = means;
    return sweep_on_threads(run, &sweep, change);
}

sd_status sd_sweep_run(sd_run *run, const sd_sweep *sweep, sd_change *change) {
    const sd_sharing *sharing = sweep->problem->sparse.sharing;
    sd_sweep direct = *sweep;
    direct.successors = sweep->values;
    if (!sharing) return sweep_on_threads(run, &direct, change);
    double *means = NULL;
    SD_TRY(SD_RESIZE(run, means, sharing->rows.choices));
    sd_status status = sweep_shared(run, direct, means, change);
    sd_block_free(means);
    return status;
}
