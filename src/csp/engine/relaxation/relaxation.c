/* Keeps the simplex in step with the kernel, and feeds it the inequalities that it breaks. */
#include "core/random.h"
#include "csp/engine/kernel/build.h"
#include "csp/engine/relaxation/state.h"

#include <math.h>

enum {
    MOST_COLUMNS = 1 << 17,
    ROWS_PER_ROUND = 200,
    ROOT_ROUNDS = 1000,
    ROUNDING_ROUNDS = 20,
    NODE_ROUNDS = 12,
    PIVOTS_PER_ROUND = 50,
    IDLE_SOLVES = 20, /* after which a slack row leaves the simplex */
};
#define LEAST_VIOLATION 1e-5
#define PERTURBATION 1e-7 /* of the costs, against cycling */

static void read_bounds(const sd_kernel *kernel, sd_relaxation *self) {
    for (uint32_t column = 0; column < self->lp.column_count; column++) {
        sd_side side = self->linear.columns.items[column];
        self->lp.unknowns[column].min = (double)kernel->lower[side];
        self->lp.unknowns[column].max = (double)-kernel->lower[side ^ 1];
    }
}

/* Activates the inequalities from `first` on that are broken. Returns whether there were any. */
static bool activate_broken(sd_relaxation *self, size_t first) {
    sd_simplex *lp = &self->lp;
    uint32_t before = lp->row_count, most = SD_MIN(before + ROWS_PER_ROUND, SD_SIMPLEX_MOST_ROWS);
    for (size_t i = first; i < self->linear.inequalities.count && lp->row_count < most; i++) {
        sd_inequality *own = &self->linear.inequalities.items[i];
        if (own->is_active) continue;
        double activity = 0, min = (double)own->min * own->scale,
               max = (double)own->max * own->scale;
        for (uint32_t j = 0; j < own->count; j++)
            activity += own->entries[j].value * lp->unknowns[own->entries[j].index].value;
        lp->work += 1 + own->count / 2;
        if (activity > min - LEAST_VIOLATION && activity < max + LEAST_VIOLATION) continue;
        sd_simplex_row row = {own->entries, own->count, (uint32_t)i};
        if (sd_simplex_add_row(lp, row, min, max) != SD_OK) break;
        own->is_active = true;
        own->idleness = 0;
    }
    return lp->row_count > before;
}

static void retire_idle(sd_relaxation *self) {
    sd_simplex *lp = &self->lp;
    uint32_t idle = 0;
    for (uint32_t row = 0; row < lp->row_count; row++) {
        sd_inequality *own = &self->linear.inequalities.items[lp->rows[row].tag];
        own->idleness = slack_of(lp, row)->position == SD_NO_ID ? 0 : own->idleness + 1;
        idle += own->idleness > IDLE_SOLVES && own->min < own->max;
    }
    if (idle <= 2 + lp->row_count / 8) return;
    for (uint32_t row = lp->row_count; row-- > 0;) {
        sd_inequality *own = &self->linear.inequalities.items[lp->rows[row].tag];
        if (own->idleness <= IDLE_SOLVES || own->min == own->max) continue;
        own->is_active = false;
        sd_simplex_drop_row(lp, row);
    }
}

static bool add_cuts(sd_relaxation *self, bool is_root) {
    size_t first = self->linear.inequalities.count;
    for (size_t i = 0; i < self->program->tours.count; i++)
        self->lp.work += sd_cuts_tour(&self->linear, &self->lp, &self->loads[i]);
    if (is_root && self->rounding_rounds > 0) {
        self->rounding_rounds--;
        for (uint32_t row = 0; row < self->lp.row_count; row++)
            if (self->lp.rows[row].tag < self->linear.model_count)
                self->lp.work += sd_cuts_round(&self->linear, &self->lp, row);
    }
    return activate_broken(self, first);
}

static sd_simplex_outcome solve(const sd_kernel *kernel, sd_relaxation *self, double cutoff) {
    bool is_root = kernel->level == 0;
    uint64_t pivots = self->lp.pivots;
    for (int round = 0;; round++) {
        self->is_cut_short = is_root && kernel->work + self->lp.work >= self->work_limit;
        if (self->is_cut_short && round == 0) return SD_SIMPLEX_UNFINISHED;
        sd_simplex_outcome outcome = sd_simplex_solve(&self->lp, cutoff, PIVOTS_PER_ROUND);
        if (self->is_cut_short || is_halted(kernel) ||
            round == (is_root ? ROOT_ROUNDS : NODE_ROUNDS))
            return outcome;
        if (outcome == SD_SIMPLEX_UNFINISHED) continue;
        if (outcome != SD_SIMPLEX_OPTIMAL || (!is_root && pivots == self->lp.pivots))
            return outcome;
        retire_idle(self);
        if (!activate_broken(self, 0) && !add_cuts(self, is_root)) return outcome;
    }
}

void sd_relaxation_resume(sd_relaxation *relaxation, uint64_t work_limit) {
    relaxation->work_limit = work_limit;
    if (relaxation->is_cut_short) sd_kernel_wake(&relaxation->program->kernel, &relaxation->base);
}

/* Whether some reduced cost is large enough to move a bound. */
static bool may_fix(const sd_relaxation *self, double gap) {
    for (const sd_unknown *own = self->lp.unknowns; own < slack_of(&self->lp, 0); own++)
        if (fabs(own->reduced) * (own->max - own->min) > gap) return true;
    return false;
}

static bool propagate(sd_kernel *kernel, sd_propagator *base) {
    sd_relaxation *self = (sd_relaxation *)base;
    const sd_linear *linear = &self->linear;
    double most = (double)(upper(kernel, self->program->cost) - linear->objective_offset);
    double ceiling = most * linear->objective.scale;
    read_bounds(kernel, self);
    sd_simplex_outcome outcome = solve(kernel, self, ceiling + self->perturbation);
    self->is_solved = outcome == SD_SIMPLEX_OPTIMAL;
    bool is_ray = outcome == SD_SIMPLEX_INFEASIBLE;
    sd_branching_observe(self, fmin(self->lp.objective, ceiling));
    bool holds = !is_halted(kernel);
    if (holds &&
        (!self->is_solved || kernel->level == 0 || may_fix(self, ceiling - self->lp.objective)))
        holds = sd_dual_proof_apply(kernel, self, is_ray);
    kernel->work += self->lp.work + self->lp.column_count;
    self->lp.work = 0;
    return holds;
}

static void set_costs(const sd_kernel *kernel, sd_relaxation *self) {
    const sd_inequality *objective = &self->linear.objective;
    sd_random random = sd_random_seed(0, 0);
    for (uint32_t i = 0; i < objective->count; i++)
        self->lp.unknowns[objective->entries[i].index].cost = objective->entries[i].value;
    for (uint32_t column = 0; column < self->lp.column_count; column++) {
        sd_unknown *own = &self->lp.unknowns[column];
        sd_side side = self->linear.columns.items[column];
        double reach = (double)-SD_MIN(kernel->root[side], kernel->root[side ^ 1]);
        double noise = PERTURBATION * (1 + sd_random_unit(&random)) / reach;
        own->reduced = own->cost += noise;
        self->perturbation += noise * reach;
    }
}

sd_status sd_relaxation_attach(sd_csp_program *program, sd_relaxation **relaxation) {
    static const sd_propagator_type type = {propagate, sd_dual_proof_explain, SD_LAST};
    sd_kernel *kernel = &program->kernel;
    sd_linear linear;
    sd_kernel_simplify(kernel);
    SD_TRY(sd_run_poll(kernel->run));
    SD_TRY(sd_linear_init(&linear, program));
    uint32_t count = (uint32_t)linear.columns.count;
    if (linear.inequalities.count == 0 || count > MOST_COLUMNS) return SD_OK;
    sd_load *loads;
    SD_TRY(SD_ALLOC(kernel->run, loads, program->tours.count));
    for (size_t i = 0; i < program->tours.count; i++)
        SD_TRY(sd_cuts_find_load(kernel, &program->tours.items[i], &loads[i]));
    sd_relaxation *self = sd_kernel_propagator(kernel, &type, sizeof *self);
    if (!self) return SD_STOPPED;
    *self = (sd_relaxation){self->base, program, linear, .loads = loads,
                            .rounding_rounds = ROUNDING_ROUNDS};
    self->linear.is_closed = true;
    SD_TRY(sd_simplex_init(&self->lp, kernel->run, count));
    SD_TRY(SD_ALLOC(kernel->run, self->weights, count));
    SD_TRY(SD_ALLOC(kernel->run, self->pseudocosts, count));
    set_costs(kernel, self);
    sd_kernel_subscribe(kernel, &self->base, program->cost.side ^ 1, SD_ON_BOUND);
    for (uint32_t column = 0; column < count; column++)
        subscribe_bounds(kernel, &self->base, side_view(linear.columns.items[column]));
    sd_kernel_simplify(kernel);
    SD_TRY(sd_run_poll(kernel->run));
    sd_kernel_wake(kernel, &self->base);
    *relaxation = self;
    return SD_OK;
}
