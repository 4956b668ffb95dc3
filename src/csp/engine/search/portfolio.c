/* No one strategy suits every model, so several take turns, each on a kernel of its own, and share
 * their best solution and bound. Turns are measured in work, not time, so that one thread gives one
 * answer. With more threads, the strategies are dealt out among them. */
#include "core/parallel.h"
#include "csp/engine/engine.h"
#include "csp/engine/search/worker.h"

#include <math.h>

enum { FIRST_TURN = 100000, LONGEST_TURN = 4000000, RESTLESS_TURN = 60 };

typedef struct seat {
    sd_strategy strategy;
    double share;      /* of its thread's work */
    sd_worker *worker; /* NULL until its first turn */
    double used;       /* work, divided by the share that it had at the time */
    double success;    /* how many of its recent turns improved the solution, from 0 to 1 */
} seat;

typedef struct portfolio {
    sd_pool pool;
    sd_worker first; /* compiled before the strategies are picked */
    seat seats[SD_MAX_THREADS + SD_STRATEGIES];
    unsigned seat_count, threads;
    uint64_t first_turn; /* longer than it takes to set a worker up */
} portfolio;

static void add_seat(portfolio *self, sd_strategy strategy, double share) {
    self->seats[self->seat_count++] = (seat){strategy, share, .success = 0.5};
}

static void add_seats_for_structure(portfolio *self) {
    const sd_program *program = &self->first.tree.program;
    bool schedules = program->starts.count > 0;
    if (!self->pool.problem->optimises) {
        if (!schedules) add_seat(self, SD_STRATEGY_PLAIN, 1);
        add_seat(self, SD_STRATEGY_LEARNING, 1);
        return;
    }
    add_seat(self, SD_STRATEGY_LEARNING, 1);
    if (!schedules && program->owns_cost) add_seat(self, SD_STRATEGY_RELAXING, 1);
    else if (!schedules) add_seat(self, SD_STRATEGY_PLAIN, 1);
    add_seat(self, SD_STRATEGY_NEIGHBOURHOODS, 1);
}

static void add_seats(portfolio *self) {
    const sd_pool *pool = &self->pool;
    bool improves = pool->problem->optimises && !wants_many(pool);
    for (sd_strategy strategy = 0; strategy < SD_STRATEGIES; strategy++)
        if ((pool->options.strategies >> strategy & 1) &&
            (improves || strategy != SD_STRATEGY_NEIGHBOURHOODS))
            add_seat(self, strategy, 1);
    if (self->seat_count == 0 && wants_many(pool)) {
        bool schedules = self->first.tree.program.starts.count > 0;
        add_seat(self, schedules ? SD_STRATEGY_LEARNING : SD_STRATEGY_PLAIN, 1);
        self->first.adapts = true;
    }
    if (self->seat_count == 0) add_seats_for_structure(self);
    if (wants_many(pool)) self->seat_count = self->threads = 1;
    while (self->seat_count < self->threads)
        add_seat(self,
                 improves && self->seat_count % 2 ? SD_STRATEGY_NEIGHBOURHOODS
                                                  : SD_STRATEGY_LEARNING,
                 1);
}

static bool is_ready(const portfolio *self, const seat *own) {
    return own->strategy != SD_STRATEGY_NEIGHBOURHOODS || self->pool.best_cost < SD_CSP_HUGE;
}

/* The member's seat that is furthest behind, or NULL if none is ready. */
static seat *next_seat(portfolio *self, unsigned member, double clock) {
    seat *best = NULL;
    for (unsigned i = member; i < self->seat_count; i += self->threads) {
        seat *own = &self->seats[i];
        if (!is_ready(self, own)) own->used = clock;
        else if (!best || own->used < best->used) best = own;
    }
    return best;
}

static sd_status seat_worker(sd_run *run, portfolio *self, seat *own) {
    SD_TRY(SD_ALLOC(run, own->worker, 1));
    SD_TRY(sd_worker_init(own->worker, run, &self->pool, (uint64_t)(own - self->seats)));
    return self->pool.is_done ? SD_OK : sd_worker_assign(own->worker, own->strategy);
}

static double share_of(const seat *own) {
    if (own->strategy != SD_STRATEGY_NEIGHBOURHOODS) return own->share;
    return own->share * (0.1 + 6 * own->success);
}

static sd_status take_turn(sd_run *run, portfolio *self, seat *own, uint64_t length) {
    if (!own->worker) SD_TRY(seat_worker(run, self, own));
    if (self->pool.is_done) return SD_OK;
    uint64_t before = own->worker->tree.program.kernel.work;
    int64_t cost = self->pool.best_cost;
    SD_TRY(sd_worker_run(own->worker, length));
    own->success += ((self->pool.best_cost < cost) - own->success) / 8;
    own->used += (double)(own->worker->tree.program.kernel.work - before + 1) / share_of(own);
    return SD_OK;
}

static sd_status serve(sd_run *run, unsigned member, void *context) {
    portfolio *self = context;
    uint64_t least = self->first_turn;
    double clock = 0;
    for (uint64_t turns = 0; !self->pool.is_done; turns++) {
        seat *own = next_seat(self, member, clock);
        if (!own) { /* it waits for a first solution, and might as well look for one */
            own = &self->seats[member];
            own->strategy = SD_STRATEGY_LEARNING;
        }
        clock = own->used;
        SD_TRY(take_turn(run, self, own,
                         SD_MIN(least + turns * least / 16, SD_MAX(least, LONGEST_TURN))));
    }
    return SD_OK;
}

static sd_status run_portfolio(sd_run *run, portfolio *self) {
    sd_pool *pool = &self->pool;
    if (!pool->is_done) SD_TRY(sd_worker_init(&self->first, run, pool, 0));
    if (pool->is_done) return SD_OK;
    const sd_kernel *kernel = &self->first.tree.program.kernel;
    if (pool->problem->optimises && !wants_many(pool))
        SD_TRY(SD_ALLOC(run, pool->best, kernel->side_count / 2));
    self->first_turn = pool->options.is_restless ? RESTLESS_TURN : FIRST_TURN + 2 * kernel->work;
    add_seats(self);
    unsigned threads = self->threads;
    self->threads = 1;
    self->seats[0].worker = &self->first;
    SD_TRY(sd_worker_assign(&self->first, self->seats[0].strategy));
    if (threads == 1) return serve(run, 0, self);
    /* Easy problems end before any thread starts. The first worker belongs to this run, so it
     * cannot go on in a member's. */
    SD_TRY(take_turn(run, self, &self->seats[0], self->first_turn));
    if (pool->is_done) return SD_OK;
    self->seats[0].worker = NULL;
    self->threads = threads;
    return sd_race(run, threads, serve, self);
}

static sd_status solve(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer,
                       bool only_learns) {
    portfolio *self;
    SD_TRY(SD_ALLOC(run, self, 1));
    SD_TRY(sd_pool_init(&self->pool, run, problem, answer));
    self->threads = only_learns ? 1 : SD_MIN(run->threads, SD_MAX_THREADS);
    if (only_learns) self->pool.options.strategies = 1 << SD_STRATEGY_LEARNING;
    return sd_pool_close(&self->pool, run_portfolio(run, self));
}

sd_status sd_csp_engine_auto(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    return solve(run, problem, answer, false);
}

sd_status sd_csp_learning(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    return solve(run, problem, answer, true);
}
