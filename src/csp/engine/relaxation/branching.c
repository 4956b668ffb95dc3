/* Pseudocost branching (Achterberg, Koch and Martin, "Branching rules revisited", 2005). */
#include "csp/engine/relaxation/state.h"

#include <math.h>

#define WHOLE 1e-5

void sd_branching_observe(sd_relaxation *self, double objective) {
    if (self->branch.column == SD_NO_ID) return;
    double rise = fmax(objective - self->branch.objective, 0) / self->branch.distance;
    sd_pseudocost *records[] = {&self->pseudocosts[self->branch.column], &self->mean};
    for (int i = 0; i < 2; i++) {
        records[i]->total[self->branch.is_up] += rise;
        records[i]->count[self->branch.is_up]++;
    }
    self->branch.column = SD_NO_ID;
}

static double expected_rise(const sd_relaxation *self, uint32_t column, bool is_up,
                            double distance) {
    const sd_pseudocost *own = &self->pseudocosts[column];
    double mean = (self->mean.total[0] + self->mean.total[1] + 1e-6) /
                  (self->mean.count[0] + self->mean.count[1] + 1);
    return distance * (own->total[is_up] + mean) / (own->count[is_up] + 1);
}

static bool choose_fractional(sd_relaxation *self, sd_literal *decision) {
    const sd_simplex *lp = &self->lp;
    double best = -1;
    for (uint32_t position = 0; position < lp->row_count; position++) {
        uint32_t column = lp->basis[position];
        if (column >= lp->column_count) continue;
        double value = lp->unknowns[column].value, below = floor(value), part = value - below;
        if (part < WHOLE || part > 1 - WHOLE || fabs(value) > (double)SD_LINEAR_LARGEST) continue;
        sd_literal rises = {(int64_t)below + 1, self->linear.columns.items[column]};
        double down = expected_rise(self, column, false, part);
        double up = expected_rise(self, column, true, 1 - part);
        if (down * up <= best || !is_open(&self->program->kernel, rises)) continue;
        best = down * up;
        bool is_up = true;
        *decision = is_up ? rises : negation(rises);
        self->branch =
            (typeof(self->branch)){column, is_up, is_up ? 1 - part : part, lp->objective};
    }
    return best >= 0;
}

/* Raising a variable to its value tends to fix others, so that comes first. */
static bool follow_solution(const sd_relaxation *self, sd_literal *decision) {
    sd_kernel *kernel = &self->program->kernel;
    bool has_found = false;
    kernel->work += self->lp.column_count / 2;
    for (uint32_t column = 0; column < self->lp.column_count; column++) {
        sd_view view = side_view(self->linear.columns.items[column]);
        double value = nearbyint(self->lp.unknowns[column].value);
        if (is_fixed(kernel, view.side) || !(fabs(value) <= (double)SD_LINEAR_LARGEST)) continue;
        if (is_open(kernel, at_least(view, (int64_t)value))) {
            *decision = at_least(view, (int64_t)value);
            return true;
        }
        if (has_found || !is_open(kernel, at_most(view, (int64_t)value))) continue;
        *decision = at_most(view, (int64_t)value);
        has_found = true;
    }
    return has_found;
}

bool sd_relaxation_choose(sd_relaxation *relaxation, sd_literal *decision) {
    return relaxation->is_solved &&
           (choose_fractional(relaxation, decision) || follow_solution(relaxation, decision));
}
