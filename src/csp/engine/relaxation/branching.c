/* Pseudocost branching (Achterberg, Koch and Martin, "Branching rules revisited", 2005): a column
 * is judged by how much branching on it, down and up, has raised the objective. */
#include "csp/engine/relaxation/state.h"

#include <math.h>

#define WHOLE 1e-5
enum { NARROW = 64 };

static double part_of(const sd_fractional *branch) { return branch->value - floor(branch->value); }

static void note_rise(sd_relaxation *self, const sd_fractional *branch, bool is_up,
                      double objective) {
    double part = part_of(branch);
    double rise = fmax(objective - branch->objective, 0) / (is_up ? 1 - part : part);
    sd_pseudocost *records[] = {&self->pseudocosts[branch->column], &self->mean};
    for (int i = 0; i < 2; i++) {
        records[i]->total[is_up] += rise;
        records[i]->count[is_up]++;
    }
}

static sd_literal upward(const sd_relaxation *self, const sd_fractional *branch) {
    return (sd_literal){(int64_t)floor(branch->value) + 1,
                        self->linear.columns.items[branch->column]};
}

/* The branch was decided at this level, or at the next, and is now being taken the other way. */
void sd_branching_observe(sd_relaxation *self, double objective) {
    const sd_kernel *kernel = &self->program->kernel;
    for (size_t level = kernel->level; level <= kernel->level + 1; level++) {
        sd_fractional *branch = level < self->branches.count ? &self->branches.items[level] : NULL;
        if (!branch || !branch->is_live || is_open(kernel, upward(self, branch))) continue;
        bool is_up = is_true(kernel, upward(self, branch));
        if (!branch->is_noted[is_up]) note_rise(self, branch, is_up, objective);
        branch->is_noted[is_up] = true;
    }
}

static double expected_rise(const sd_relaxation *self, const sd_fractional *branch, bool is_up) {
    const sd_pseudocost *own = &self->pseudocosts[branch->column];
    double mean = (self->mean.total[is_up] + 1e-6) / (self->mean.count[is_up] + 1);
    double part = part_of(branch);
    double rate = own->count[is_up] > 0 ? own->total[is_up] / own->count[is_up] : mean;
    return (is_up ? 1 - part : part) * (rate + mean / 64);
}

static double promise(const sd_relaxation *self, const sd_fractional *branch) {
    if (self->linear.objective.count == 0) return part_of(branch);
    return expected_rise(self, branch, false) * expected_rise(self, branch, true);
}

/* A wide variable of the compiler's, such as a product, would be crawled through value by value. */
static bool may_branch_on(const sd_relaxation *self, uint32_t column) {
    sd_side side = self->linear.columns.items[column];
    int64_t range = width(&self->program->kernel, side);
    return range > 0 && fabs(self->lp.unknowns[column].value) < (double)SD_LINEAR_LARGEST &&
           (range <= NARROW || variable_behind(self->program, side) != SD_NO_ID);
}

/* Its column is SD_NO_ID if none is fractional. */
static sd_fractional most_promising(const sd_relaxation *self) {
    const sd_simplex *lp = &self->lp;
    sd_fractional best = {.column = SD_NO_ID};
    double most = -1;
    for (uint32_t position = 0; position < lp->row_count; position++) {
        uint32_t column = lp->basis[position];
        sd_fractional own = {lp->unknowns[column].value, lp->objective, column, true};
        if (column >= lp->column_count || !may_branch_on(self, column) ||
            fabs(own.value - floor(own.value + 0.5)) < WHOLE ||
            !is_open(&self->program->kernel, upward(self, &own)))
            continue;
        double score = promise(self, &own);
        if (score > most) most = score, best = own;
    }
    return best;
}

static bool choose_fractional(sd_relaxation *self, sd_literal *decision) {
    sd_kernel *kernel = &self->program->kernel;
    size_t level = kernel->level + 1;
    while (self->branches.count <= level)
        if (SD_PUSH(kernel->run, self->branches, (sd_fractional){0}) != SD_OK) return false;
    sd_fractional best = self->branches.items[level] = most_promising(self);
    if (best.column == SD_NO_ID) return false;
    *decision = part_of(&best) > 0.5 ? upward(self, &best) : negation(upward(self, &best));
    return true;
}

/* Raising a variable to its value tends to fix others, so that comes first. */
static bool follow_solution(const sd_relaxation *self, sd_literal *decision) {
    sd_kernel *kernel = &self->program->kernel;
    bool has_found = false;
    kernel->work += self->lp.column_count / 2;
    for (uint32_t column = 0; column < self->lp.column_count; column++) {
        sd_view view = side_view(self->linear.columns.items[column]);
        double value = self->lp.unknowns[column].value;
        if (!may_branch_on(self, column)) continue;
        int64_t whole = (int64_t)floor(value + 0.5);
        if (is_open(kernel, at_least(view, whole))) {
            *decision = at_least(view, whole);
            return true;
        }
        if (has_found || !is_open(kernel, at_most(view, whole))) continue;
        *decision = at_most(view, whole);
        has_found = true;
    }
    return has_found;
}

bool sd_relaxation_choose(sd_relaxation *relaxation, sd_literal *decision) {
    return relaxation->is_solved &&
           (choose_fractional(relaxation, decision) || follow_solution(relaxation, decision));
}
