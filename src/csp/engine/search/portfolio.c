#include "csp/engine/search/portfolio.h"

#include "csp/engine/search/beliefs.h"
#include "csp/engine/search/rents.h"
#include "csp/engine/search/walk.h"
#include "csp/engine/search/worker.h"

#include <math.h>

enum {
    FIRST_TURN = 100000,
    LONGEST_TURN = 4000000,
    RESTLESS_TURN = 60,
    RESTLESS_NAPS = 20, /* let other threads in, though the problem is tiny */
    TURN_SHARE = 64,    /* a turn is so small a part of the work so far */
    CONTEST_SHARE = 24,
    FIRST_CONTEST = 8, /* in first turns */
    CONTEST_SPACING = 4,
    HEAD_START = 4,       /* in first turns */
    LARGE_MODEL = 200,    /* variables; a proof is then less likely than a better solution */
    LARGE_STORE = 100000, /* words of clauses, likewise */
    TELLING_CONFLICTS = 200,
    SMOOTH_CONFLICTS = 10,
    LONG_TOUR = 60,
    SHORTEST_NAP = 50000, /* nanoseconds */
    LONGEST_NAP = 2000000,
    SPARE_FOOTPRINTS = 4, /* of memory must be left, or no more workers are set up */
};
#define SMALL_SHARE 0.1

typedef struct seat {
    sd_strategy strategy;
    sd_worker *worker; /* NULL until its first turn */
    double used;       /* work, divided by the share that it had at the time */
    double gained_at;  /* the portfolio's work when this seat last found a better solution */
    double lag; /* from 0 to 1: how much it has lost the contests, the later ones counting more */
    bool is_retired;
} seat;

typedef struct portfolio {
    sd_pool *pool;
    sd_run *run;
    unsigned thread;
    sd_worker first; /* compiled before the strategies are picked */
    seat seats[SD_STRATEGIES];
    unsigned seat_count;
    uint64_t first_turn; /* longer than it takes to set a worker up */
    size_t footprint;    /* the memory of a new worker */
    int64_t first_bound; /* by propagation alone */
    bool is_large, walks, believes, favours_learning;

    double work, clock;
    unsigned contests;
    double least_lag;
    double locality; /* how few of the decisions a learned clause depends on, from 0 to 1 */
} portfolio;

static void nap(long length) { nanosleep(&(struct timespec){.tv_nsec = length}, NULL); }

static bool is_ready(const portfolio *self, const seat *own) {
    bool has_solution = self->pool->best_cost < SD_CSP_HUGE;
    return !own->is_retired && (own->strategy != SD_STRATEGY_NEIGHBOURHOODS || has_solution);
}

/* Of the seats that have something to do, other than `skipped`; or NULL. */
static seat *furthest_behind(portfolio *self, const seat *skipped) {
    seat *best = NULL;
    for (seat *own = self->seats; own < self->seats + self->seat_count; own++) {
        if (!is_ready(self, own)) own->used = fmax(own->used, self->clock);
        else if (own != skipped && (!best || own->used < best->used)) best = own;
    }
    return best;
}

/* If no seat has anything to do, the first learns instead. */
static seat *next_seat(portfolio *self) {
    seat *best = furthest_behind(self, NULL);
    if (!best) *(best = self->seats) = (seat){SD_STRATEGY_LEARNING, .used = self->clock};
    return best;
}

/* Learning pays when its clauses depend on few of the decisions. Only the extremes tell. */
static double share_of_prover(const portfolio *self, const seat *own) {
    if (own->strategy == SD_STRATEGY_RELAXING)
        return own->worker->root_bound > self->first_bound ? 1 : SMALL_SHARE;
    if (own->strategy == SD_STRATEGY_PLAIN)
        return self->locality > 0.7 || self->favours_learning ? SMALL_SHARE : 1;
    return self->locality < 0.25 && !self->favours_learning ? SMALL_SHARE : 1;
}

/* Those that only find solutions get more while they have done so lately. */
static double share_of(const portfolio *self, const seat *own) {
    if (proves(own->strategy))
        return share_of_prover(self, own) * pow(SMALL_SHARE / 2, own->lag - self->least_lag);
    if (self->pool->best_cost == SD_CSP_HUGE)
        return own->strategy == SD_STRATEGY_BELIEVING || self->walks ||
                       (self->is_large && self->pool->problem->optimises)
                   ? 1
                   : SMALL_SHARE;
    double freshness = pow(own->gained_at / self->work, 3);
    return self->is_large ? 0.5 + 8 * freshness : SMALL_SHARE / 2 + freshness;
}

/* A search that learns is never done without, as it is the one that is sure to finish. */
static bool may_seat(const portfolio *self, const seat *own) {
    return own->strategy == SD_STRATEGY_LEARNING ||
           sd_memory_left(self->run) / SPARE_FOOTPRINTS > self->footprint;
}

static sd_status seat_worker(portfolio *self, seat *own) {
    SD_TRY(SD_ALLOC(self->run, own->worker, 1));
    SD_TRY(sd_worker_init(own->worker, self->run, self->pool, self->thread,
                          (unsigned)(own - self->seats)));
    return self->pool->is_done ? SD_OK : sd_worker_assign(own->worker, own->strategy);
}

/* Such a turn is free: a first dive with few conflicts, or a schedule that is shortened in strides,
 * where neighbourhoods would creep. `cost` is the best from before it. */
static bool goes_smoothly(const portfolio *self, const seat *own, int64_t cost) {
    const sd_tree *tree = &own->worker->tree;
    if (!proves(own->strategy) || tree->relaxation) return false;
    if (self->pool->best_cost == SD_CSP_HUGE) return tree->conflicts < SMOOTH_CONFLICTS;
    return tree->program.starts.count > 0 && self->pool->best_cost < cost &&
           own->worker->stride > 0;
}

static sd_status take_turn(portfolio *self, seat *own, double length, bool climbs) {
    sd_pool *pool = self->pool;
    uint64_t before = own->worker ? own->worker->tree.program.kernel.work : 0;
    if (!own->worker && !may_seat(self, own)) own->is_retired = true;
    else if (!own->worker) SD_TRY(seat_worker(self, own));
    if (pool->is_done || own->is_retired) return SD_OK;
    const sd_tree *tree = &own->worker->tree;
    int64_t cost = pool->best_cost;
    SD_TRY(sd_worker_run(own->worker, SD_MAX((uint64_t)length, self->first_turn), climbs));
    double work = (double)(tree->program.kernel.work - before + 1);
    self->work += work;
    if (pool->best_cost < cost) own->gained_at = self->work;
    if (own->strategy == SD_STRATEGY_LEARNING && tree->conflicts > TELLING_CONFLICTS)
        self->locality = 1 - tree->glue / tree->depth;
    if (!climbs && !goes_smoothly(self, own, cost)) own->used += work / share_of(self, own);
    own->is_retired = own->worker->is_spent;
    return SD_OK;
}

/* Each search that can prove spends a turn on raising the bound by itself. One that gets less far
 * than another is likely to be slower at the whole proof, too. */
static sd_status hold_contest(portfolio *self) {
    const seat *end = self->seats + self->seat_count;
    int64_t highest = -SD_CSP_HUGE;
    for (seat *own = self->seats; own < end && !self->pool->is_done; own++) {
        if (!proves(own->strategy) || own->is_retired) continue;
        SD_TRY(take_turn(self, own, self->work / CONTEST_SHARE, true));
        if (own->worker) highest = SD_MAX(highest, own->worker->root_bound);
    }
    double weight = fmax(1.0 / ++self->contests, 0.3);
    self->least_lag = 1;
    for (seat *own = self->seats; own < end && !self->pool->is_done; own++) {
        if (!proves(own->strategy) || own->is_retired) continue;
        own->lag += ((own->worker->root_bound < highest) - own->lag) * weight;
        self->least_lag = fmin(self->least_lag, own->lag);
        if (own->worker->root_bound == highest) own->used = fmin(own->used, self->clock);
    }
    return SD_OK;
}

/* While a seat waits for its squad, another has a short turn. */
static sd_status pass_time(portfolio *self, const seat *waiting) {
    seat *other = furthest_behind(self, waiting);
    if (other) return take_turn(self, other, 0, false);
    nap(SHORTEST_NAP);
    return SD_OK;
}

static sd_status serve(portfolio *self) {
    double contest_at = FIRST_CONTEST * (double)self->first_turn;
    for (uint64_t turn = 0; !self->pool->is_done; turn++) {
        seat *own = next_seat(self);
        self->clock = own->used;
        SD_TRY(take_turn(self, own, fmin(self->work / TURN_SHARE, LONGEST_TURN), false));
        if (own->worker && own->worker->is_idle) SD_TRY(pass_time(self, own));
        SD_TRY(sd_run_poll(self->run));
        if (self->thread == 0) self->pool->footprint = self->footprint;
        if (self->pool->options.is_restless && self->pool->threads > 1 && turn < RESTLESS_NAPS)
            nap(SHORTEST_NAP);
        if (self->work < contest_at || self->pool->best_cost == SD_CSP_HUGE) continue;
        SD_TRY(hold_contest(self));
        contest_at = CONTEST_SPACING * self->work;
    }
    return SD_OK;
}

static void add_seat(portfolio *self, sd_strategy strategy) {
    self->seats[self->seat_count++] = (seat){strategy};
}

static void add_seats_for_structure(portfolio *self) {
    const sd_csp_program *program = &self->first.tree.program;
    const sd_kernel *kernel = &program->kernel;
    bool optimises = self->pool->problem->optimises, schedules = program->starts.count > 0;
    bool has_sums = kernel->rows.count > 0 || (kernel->groups.count > 0 && !self->believes);
    bool has_long_tour = program->tours.count == 1 && program->tours.items[0].count >= LONG_TOUR;
    bool scouts_first =
        !self->pool->problem->hint && (has_long_tour || (self->walks && self->is_large));
    bool is_plain_first = !program->owns_cost && !self->favours_learning;
    if (!schedules && scouts_first) add_seat(self, SD_STRATEGY_SCOUTING);
    if (!schedules && is_plain_first) add_seat(self, SD_STRATEGY_PLAIN);
    add_seat(self, SD_STRATEGY_LEARNING);
    if (self->believes) add_seat(self, SD_STRATEGY_BELIEVING);
    if (!schedules && has_sums) add_seat(self, SD_STRATEGY_RELAXING);
    if (!schedules && !is_plain_first) add_seat(self, SD_STRATEGY_PLAIN);
    if (!schedules && !scouts_first) add_seat(self, SD_STRATEGY_SCOUTING);
    if (optimises) add_seat(self, SD_STRATEGY_NEIGHBOURHOODS);
}

/* Each seat starts later than the last, so that easy problems do not pay for setting all up. Each
 * thread begins with another of them. */
static void stagger_seats(portfolio *self) {
    unsigned count = self->seat_count;
    unsigned openers = count - (self->seats[count - 1].strategy == SD_STRATEGY_NEIGHBOURHOODS);
    seat opener = self->seats[self->thread % SD_MAX(openers, 1)];
    self->seats[self->thread % SD_MAX(openers, 1)] = self->seats[0];
    self->seats[0] = opener;
    bool is_favourite = opener.strategy != SD_STRATEGY_LEARNING || self->favours_learning;
    double head_start = is_favourite && self->thread == 0 ? HEAD_START : 0;
    for (unsigned i = 1; i < count; i++) {
        seat *own = &self->seats[i];
        bool is_long_shot = !self->pool->problem->optimises &&
                            own->strategy != SD_STRATEGY_RELAXING && share_of(self, own) < 1;
        own->used = (i / 2.0 + head_start + is_long_shot / SMALL_SHARE) * (double)self->first_turn;
    }
}

static void add_seats(portfolio *self) {
    const sd_pool *pool = self->pool;
    for (sd_strategy strategy = 0; strategy < SD_STRATEGIES; strategy++)
        if ((pool->options.strategies >> strategy & 1) &&
            (improves(pool) || strategy != SD_STRATEGY_NEIGHBOURHOODS))
            add_seat(self, strategy);
    if (self->seat_count == 0 && wants_many(pool)) {
        bool schedules = self->first.tree.program.starts.count > 0;
        add_seat(self, schedules ? SD_STRATEGY_LEARNING : SD_STRATEGY_PLAIN);
        self->first.adapts = true;
    }
    if (self->seat_count == 0) add_seats_for_structure(self);
    if (wants_many(pool)) self->seat_count = 1;
    stagger_seats(self);
}

static bool is_all_clauses(const sd_kernel *kernel) {
    return kernel->domains.count + kernel->rows.count + kernel->propagators.count == 0;
}

static sd_status bound_by_rents(portfolio *self) {
    sd_csp_program *program = &self->first.tree.program;
    for (uint32_t i = 0; i < program->packings.count && !self->pool->is_done; i++) {
        int64_t bound;
        SD_TRY(sd_rents_bound(program, &program->packings.items[i], &bound));
        sd_pool_raise_bound(self->pool, self->run, bound);
    }
    return SD_OK;
}

/* Compiles the first worker, and picks the strategies by what that shows. */
static sd_status set_up(portfolio *self) {
    sd_pool *pool = self->pool;
    SD_TRY(sd_worker_init(&self->first, self->run, pool, self->thread, 0));
    if (self->thread == 0 && pool->problem->optimises) SD_TRY(bound_by_rents(self));
    if (pool->is_done) return SD_OK;
    const sd_csp_program *program = &self->first.tree.program;
    bool packs = program->packings.count > 0 && !program->packings.items[0].is_levelled &&
                 sd_rising_maximum(pool->problem->model) != SD_NO_ID;
    self->first_turn =
        pool->options.is_restless ? RESTLESS_TURN : FIRST_TURN + program->kernel.work;
    self->footprint = self->run->arena.held;
    self->first_bound = lower(&program->kernel, program->cost);
    self->is_large = packs || program->variable_count >= LARGE_MODEL ||
                     program->kernel.clauses.count >= LARGE_STORE;
    self->walks = sd_walk_applies(program);
    self->believes = !pool->problem->optimises && sd_beliefs_apply(&program->kernel);
    self->favours_learning = self->believes || is_all_clauses(&program->kernel);
    add_seats(self);
    self->seats[0].worker = &self->first;
    return sd_worker_assign(&self->first, self->seats[0].strategy);
}

static bool may_join(const sd_run *run, unsigned thread, const sd_pool *pool) {
    size_t footprint = pool->footprint;
    return thread == 0 ||
           (footprint > 0 && sd_memory_left(run) / SPARE_FOOTPRINTS / thread > footprint);
}

sd_status sd_portfolio_run(sd_run *run, unsigned thread, sd_pool *pool) {
    for (long length = SHORTEST_NAP; !may_join(run, thread, pool);) {
        SD_TRY(sd_run_poll(run));
        nap(length);
        length = SD_MIN(length + length / 8, LONGEST_NAP);
    }
    portfolio *self;
    SD_TRY(SD_ALLOC(run, self, 1));
    *self = (portfolio){pool, run, thread, .locality = 0.5};
    SD_TRY(set_up(self));
    return serve(self);
}
