/* No one strategy suits every model, so several take turns, each on a kernel of its own, and share
 * their best solution and bound. A strategy's share of the work follows the signs that it is doing
 * well. Turns are measured in work, not time, so that one thread gives one answer. With more
 * threads, the strategies are dealt out among them. */
#include "core/parallel.h"
#include "csp/engine/engine.h"
#include "csp/engine/search/beliefs.h"
#include "csp/engine/search/opening.h"
#include "csp/engine/search/walk.h"
#include "csp/engine/search/worker.h"

#include <math.h>

enum {
    FIRST_TURN = 100000,
    LONGEST_TURN = 4000000,
    RESTLESS_TURN = 60,
    TURN_SHARE = 64, /* a turn is so small a part of the work so far */
    CONTEST_SHARE = 24,
    FIRST_CONTEST = 8, /* in first turns */
    CONTEST_SPACING = 4,
    HEAD_START = 4,       /* in first turns */
    LARGE_MODEL = 200,    /* variables; a proof is then less likely than a better solution */
    LARGE_STORE = 100000, /* words of clauses, likewise */
    TELLING_CONFLICTS = 200,
    SMOOTH_CONFLICTS = 10,
    LONG_TOUR = 60,
    SPARE_FOOTPRINTS = 4, /* of memory must be left, or no more workers are set up */
};
#define SMALL_SHARE 0.1

typedef struct seat {
    sd_strategy strategy;
    sd_worker *worker; /* NULL until its first turn */
    double used;       /* work, divided by the share that it had at the time */
    double gained_at;  /* the member's work when this seat last found a better solution */
    double lag; /* from 0 to 1: how much it has lost the contests, the later ones counting more */
    bool is_retired;
} seat;

typedef struct portfolio {
    sd_pool pool;
    sd_worker first; /* compiled before the strategies are picked */
    seat seats[SD_MAX_THREADS + SD_STRATEGIES];
    unsigned seat_count;
    uint64_t first_turn; /* longer than it takes to set a worker up */
    size_t footprint;    /* the memory of a new worker */
    int64_t first_bound; /* by propagation alone */
    bool is_large, walks, believes;
} portfolio;

/* What one thread knows of its seats: those from `index` on, `stride` apart. */
typedef struct member {
    portfolio *portfolio;
    sd_run *run;
    unsigned index, stride;
    double work, clock;
    unsigned contests;
    double least_lag;
    double locality; /* how few of the decisions a learned clause depends on, from 0 to 1 */
} member;

/* Each seat starts later than the last, so that easy problems do not pay for setting all up. */
static void add_seat(portfolio *self, sd_strategy strategy) {
    sd_strategy first = self->seat_count > 0 ? self->seats[0].strategy : SD_STRATEGY_LEARNING;
    double delay = self->seat_count / 2.0 + (first == SD_STRATEGY_LEARNING ? 0 : HEAD_START);
    self->seats[self->seat_count++] = (seat){strategy, .used = delay * (double)self->first_turn};
}

static void add_seats_for_structure(portfolio *self) {
    const sd_program *program = &self->first.tree.program;
    const sd_kernel *kernel = &program->kernel;
    bool optimises = self->pool.problem->optimises, schedules = program->starts.count > 0;
    bool has_sums = kernel->rows.count > 0 || (kernel->groups.count > 0 && !self->believes);
    bool has_long_tour = program->tours.count == 1 && program->tours.items[0].count >= LONG_TOUR;
    bool scouts_first =
        !self->pool.problem->hint && (has_long_tour || (self->walks && self->is_large));
    if (!schedules && scouts_first) add_seat(self, SD_STRATEGY_SCOUTING);
    if (!schedules && !program->owns_cost) add_seat(self, SD_STRATEGY_PLAIN);
    add_seat(self, SD_STRATEGY_LEARNING);
    if (!schedules && has_sums) add_seat(self, SD_STRATEGY_RELAXING);
    if (!schedules && program->owns_cost) add_seat(self, SD_STRATEGY_PLAIN);
    if (self->believes) add_seat(self, SD_STRATEGY_BELIEVING);
    if (!schedules && !scouts_first) add_seat(self, SD_STRATEGY_SCOUTING);
    if (optimises) add_seat(self, SD_STRATEGY_NEIGHBOURHOODS);
}

static void add_seats(portfolio *self, unsigned threads) {
    const sd_pool *pool = &self->pool;
    bool improves = pool->problem->optimises && !wants_many(pool);
    for (sd_strategy strategy = 0; strategy < SD_STRATEGIES; strategy++)
        if ((pool->options.strategies >> strategy & 1) &&
            (improves || strategy != SD_STRATEGY_NEIGHBOURHOODS))
            add_seat(self, strategy);
    if (self->seat_count == 0 && wants_many(pool)) {
        bool schedules = self->first.tree.program.starts.count > 0;
        add_seat(self, schedules ? SD_STRATEGY_LEARNING : SD_STRATEGY_PLAIN);
        self->first.adapts = true;
    }
    if (self->seat_count == 0) add_seats_for_structure(self);
    if (wants_many(pool)) self->seat_count = 1;
    while (self->seat_count < threads)
        add_seat(self, improves && self->seat_count % 2 ? SD_STRATEGY_NEIGHBOURHOODS
                                                        : SD_STRATEGY_LEARNING);
}

static bool is_ready(const portfolio *self, const seat *own) {
    bool has_solution = self->pool.best_cost < SD_CSP_HUGE;
    return !own->is_retired && (own->strategy != SD_STRATEGY_NEIGHBOURHOODS || has_solution);
}

/* The seat that is furthest behind. If none has anything to do, the first learns instead. */
static seat *next_seat(const member *self) {
    portfolio *shared = self->portfolio;
    seat *best = NULL;
    for (unsigned i = self->index; i < shared->seat_count; i += self->stride) {
        seat *own = &shared->seats[i];
        if (!is_ready(shared, own)) own->used = fmax(own->used, self->clock);
        else if (!best || own->used < best->used) best = own;
    }
    if (!best)
        *(best = &shared->seats[self->index]) = (seat){SD_STRATEGY_LEARNING, .used = self->clock};
    return best;
}

static bool proves(const seat *own) { return own->strategy <= SD_STRATEGY_RELAXING; }

/* Learning pays when its clauses depend on few of the decisions. That tells only at the extremes.
 */
static double share_of_prover(const member *self, const seat *own) {
    if (own->strategy == SD_STRATEGY_RELAXING)
        return own->worker->root_bound > self->portfolio->first_bound ? 1 : SMALL_SHARE;
    if (own->strategy == SD_STRATEGY_PLAIN)
        return self->locality > 0.7 || self->portfolio->believes ? SMALL_SHARE : 1;
    return self->locality < 0.25 ? SMALL_SHARE : 1;
}

/* Those that only find solutions get more while they have done so lately. */
static double share_of(const member *self, const seat *own) {
    const portfolio *shared = self->portfolio;
    if (proves(own))
        return share_of_prover(self, own) * pow(SMALL_SHARE / 2, own->lag - self->least_lag);
    if (shared->pool.best_cost == SD_CSP_HUGE)
        return own->strategy == SD_STRATEGY_BELIEVING || shared->walks ||
                       (shared->is_large && shared->pool.problem->optimises)
                   ? 1
                   : SMALL_SHARE;
    double freshness = pow(own->gained_at / self->work, 3);
    return shared->is_large ? 0.5 + 8 * freshness : SMALL_SHARE / 2 + freshness;
}

/* A search that learns is never done without, as it is the one that is sure to finish. */
static bool may_seat(const member *self, const seat *own) {
    return own->strategy == SD_STRATEGY_LEARNING ||
           sd_memory_left(self->run) / SPARE_FOOTPRINTS > self->portfolio->footprint;
}

static sd_status seat_worker(const member *self, seat *own) {
    sd_pool *pool = &self->portfolio->pool;
    SD_TRY(SD_ALLOC(self->run, own->worker, 1));
    SD_TRY(sd_worker_init(own->worker, self->run, pool, (uint64_t)(own - self->portfolio->seats)));
    return pool->is_done ? SD_OK : sd_worker_assign(own->worker, own->strategy);
}

static sd_status take_turn(member *self, seat *own, bool climbs) {
    sd_pool *pool = &self->portfolio->pool;
    uint64_t before = own->worker ? own->worker->tree.program.kernel.work : 0;
    if (!own->worker && !may_seat(self, own)) own->is_retired = true;
    else if (!own->worker) SD_TRY(seat_worker(self, own));
    if (pool->is_done || own->is_retired) return SD_OK;
    const sd_tree *tree = &own->worker->tree;
    int64_t cost = pool->best_cost;
    double length =
        climbs ? self->work / CONTEST_SHARE : fmin(self->work / TURN_SHARE, LONGEST_TURN);
    SD_TRY(
        sd_worker_run(own->worker, SD_MAX((uint64_t)length, self->portfolio->first_turn), climbs));
    double work = (double)(tree->program.kernel.work - before + 1);
    self->work += work;
    if (pool->best_cost < cost) own->gained_at = self->work;
    if (own->strategy == SD_STRATEGY_LEARNING && tree->conflicts > TELLING_CONFLICTS)
        self->locality = 1 - tree->glue / tree->depth;
    /* A first dive that goes smoothly is not held up. */
    bool is_diving = proves(own) && !tree->relaxation && tree->conflicts < SMOOTH_CONFLICTS &&
                     pool->best_cost == SD_CSP_HUGE;
    if (!climbs && !is_diving) own->used += work / share_of(self, own);
    own->is_retired = own->worker->is_spent;
    return SD_OK;
}

/* Each search that can prove spends a turn on raising the bound by itself. One that gets less far
 * than another is likely to be slower at the whole proof, too. */
static sd_status hold_contest(member *self) {
    portfolio *shared = self->portfolio;
    int64_t highest = -SD_CSP_HUGE;
    for (unsigned i = self->index; i < shared->seat_count && !shared->pool.is_done;
         i += self->stride) {
        seat *own = &shared->seats[i];
        if (!proves(own) || own->is_retired) continue;
        SD_TRY(take_turn(self, own, true));
        if (own->worker) highest = SD_MAX(highest, own->worker->root_bound);
    }
    double weight = fmax(1.0 / ++self->contests, 0.3);
    self->least_lag = 1;
    for (unsigned i = self->index; i < shared->seat_count && !shared->pool.is_done;
         i += self->stride) {
        seat *own = &shared->seats[i];
        if (!proves(own) || own->is_retired) continue;
        own->lag += ((own->worker->root_bound < highest) - own->lag) * weight;
        self->least_lag = fmin(self->least_lag, own->lag);
        if (own->worker->root_bound == highest) own->used = fmin(own->used, self->clock);
    }
    return SD_OK;
}

static sd_status serve(member *self) {
    const sd_pool *pool = &self->portfolio->pool;
    double contest_at = FIRST_CONTEST * (double)self->portfolio->first_turn;
    while (!pool->is_done) {
        seat *own = next_seat(self);
        self->clock = own->used;
        SD_TRY(take_turn(self, own, false));
        if (self->work < contest_at || pool->best_cost == SD_CSP_HUGE) continue;
        SD_TRY(hold_contest(self));
        contest_at = CONTEST_SPACING * self->work;
    }
    return SD_OK;
}

static sd_status serve_on_thread(sd_run *run, unsigned index, void *context) {
    member self = *(const member *)context;
    self.run = run;
    self.index = index;
    return serve(&self);
}

static sd_status run_portfolio(sd_run *run, portfolio *self, unsigned threads) {
    sd_pool *pool = &self->pool;
    if (!pool->is_done) SD_TRY(sd_worker_init(&self->first, run, pool, 0));
    if (pool->is_done) return SD_OK;
    const sd_program *program = &self->first.tree.program;
    if (pool->problem->optimises && !wants_many(pool))
        SD_TRY(SD_ALLOC(run, pool->best, program->kernel.side_count / 2));
    self->first_turn =
        pool->options.is_restless ? RESTLESS_TURN : FIRST_TURN + program->kernel.work;
    self->footprint = run->arena.held;
    self->first_bound = lower(&program->kernel, program->cost);
    self->is_large =
        program->variable_count >= LARGE_MODEL || program->kernel.clauses.count >= LARGE_STORE ||
        (program->packings.count > 0 && sd_rising_maximum(pool->problem->model) != SD_NO_ID);
    self->walks = sd_walk_applies(program);
    self->believes = !pool->problem->optimises && sd_beliefs_apply(&program->kernel);
    add_seats(self, threads);
    self->seats[0].worker = &self->first;
    SD_TRY(sd_worker_assign(&self->first, self->seats[0].strategy));
    member all = {self, run, .stride = threads, .locality = 0.5};
    if (threads == 1) return serve(&all);
    /* Easy problems end before any thread starts. The first worker belongs to this run, so it
     * cannot go on in a thread's. */
    SD_TRY(take_turn(&all, &self->seats[0], false));
    self->seats[0] = (seat){self->seats[0].strategy};
    return pool->is_done ? SD_OK : sd_race(run, threads, serve_on_thread, &all);
}

static sd_status solve(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer,
                       bool only_learns) {
    portfolio *self;
    if (!only_learns && problem->wanted == 1) SD_TRY(sd_opening_pack(run, problem, answer));
    SD_TRY(SD_ALLOC(run, self, 1));
    SD_TRY(sd_pool_init(&self->pool, run, problem, answer));
    if (only_learns) self->pool.options.strategies = 1 << SD_STRATEGY_LEARNING;
    bool is_alone = only_learns || wants_many(&self->pool);
    unsigned threads = is_alone ? 1 : SD_MIN(run->threads, SD_MAX_THREADS);
    return sd_pool_close(&self->pool, run_portfolio(run, self, threads));
}

sd_status sd_csp_engine_auto(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    return solve(run, problem, answer, false);
}

sd_status sd_csp_learning(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    return solve(run, problem, answer, true);
}
