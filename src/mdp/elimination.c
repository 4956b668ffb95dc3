#include "mdp/bellman.h"
#include "mdp/linear.h"

#include <string.h>

/* The columns in which a row has entries, its own included. */
typedef struct extent {
    uint32_t first, last;
} extent;

static extent extent_of(const sd_sparse *chain, uint32_t row) {
    extent columns = {row, row};
    size_t first = chain->first_entry[row], end = chain->first_entry[row + 1];
    size_t step = chain->is_ascending && end - first > 1 ? end - first - 1 : 1;
    for (size_t i = first; i < end; i += step) {
        columns.first = SD_MIN(columns.first, chain->target[i]);
        columns.last = SD_MAX(columns.last, chain->target[i]);
    }
    return columns;
}

double sd_elimination_cost(const sd_sparse *chain, double most) {
    enum { COST_OF_A_STEP = 16, COST_OF_A_WEIGHT = 12 };
    double cost = 0;
    uint32_t reach = 0; /* no earlier row, filled in, goes further right */
    for (uint32_t row = 0; row < chain->states; row++) {
        extent columns = extent_of(chain, row);
        double steps = row - columns.first;
        reach = SD_MAX(reach, columns.last);
        cost += steps * (COST_OF_A_STEP + (reach - row) + steps / 2) +
                (double)COST_OF_A_WEIGHT * (reach - row);
        if (cost > most) return INFINITY;
    }
    return cost;
}

typedef void add_scaled_fn(double *restrict to, const double *restrict from, double factor,
                           size_t count);

SD_INLINE void add_scaled(double *restrict to, const double *restrict from, double factor,
                          size_t count) {
    for (size_t i = 0; i < count; i++) to[i] += factor * from[i];
}

static void add_scaled_plain(double *restrict to, const double *restrict from, double factor,
                             size_t count) {
    add_scaled(to, from, factor, count);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void
add_scaled_avx2(double *restrict to, const double *restrict from, double factor, size_t count) {
    add_scaled(to, from, factor, count);
}
#endif

static add_scaled_fn *fastest_add_scaled(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) return add_scaled_avx2;
#endif
    return add_scaled_plain;
}

/* A reduced row says: value = constant + the sum of weight * value over the states to its right. */
typedef struct reduced_row {
    size_t first_weight;
    uint32_t count;
    double constant;
    double leak; /* 1 less the sum of the weights */
} reduced_row;

typedef struct eliminator {
    sd_run *run;
    const sd_sparse *chain;
    double discount;
    add_scaled_fn *add_scaled;
    reduced_row *rows;
    SD_VEC(double) weights;
    double *work; /* the row in hand, by column; zeros between rows */
} eliminator;

/* Spreads a row of the chain over `work`. */
static reduced_row load(eliminator *self, uint32_t row) {
    const sd_sparse *chain = self->chain;
    double total = 0;
    for (size_t i = chain->first_entry[row]; i < chain->first_entry[row + 1]; i++) {
        self->work[chain->target[i]] += self->discount * chain->probability[i];
        total += chain->probability[i];
    }
    double ending = chain->may_end[row] ? SD_MAX(1 - total, DBL_EPSILON) : 0;
    return (reduced_row){.first_weight = self->weights.count,
                         .constant = chain->reward[row],
                         .leak = 1 - self->discount + self->discount * ending};
}

static sd_status reduce(eliminator *self, uint32_t row) {
    double *work = self->work;
    extent columns = extent_of(self->chain, row);
    reduced_row reduced = load(self, row);
    for (uint32_t column = columns.first; column < row; column++) {
        const reduced_row *earlier = &self->rows[column];
        double factor = work[column];
        if (factor == 0) continue;
        work[column] = 0;
        reduced.constant += factor * earlier->constant;
        reduced.leak += factor * earlier->leak;
        self->add_scaled(work + column + 1, self->weights.items + earlier->first_weight, factor,
                         earlier->count);
        columns.last = SD_MAX(columns.last, column + earlier->count);
        SD_TRY(sd_tick(self->run, 1 + earlier->count / 32));
    }
    reduced.count = columns.last - row;
    SD_TRY(SD_RESERVE(self->run, self->weights, self->weights.count + reduced.count + 1));
    double pivot = reduced.leak;
    for (uint32_t i = 1; i <= reduced.count; i++) pivot += work[row + i];
    double scale = 1 / pivot, *weights = self->weights.items + self->weights.count;
    for (size_t i = 0; i < reduced.count; i++) weights[i] = scale * work[row + 1 + i];
    memset(work + row, 0, (reduced.count + 1) * sizeof *work);
    self->weights.count += reduced.count;
    reduced.constant /= pivot;
    reduced.leak /= pivot;
    self->rows[row] = reduced;
    return sd_count_backups(self->run, 1, columns.last - columns.first);
}

static sd_status eliminate(sd_run *run, const sd_sparse *chain, double discount, double *values) {
    eliminator self = {run, chain, discount, fastest_add_scaled()};
    SD_TRY(SD_ALLOC(run, self.rows, chain->states));
    SD_TRY(SD_ALLOC(run, self.work, chain->states));
    for (uint32_t row = 0; row < chain->states; row++) SD_TRY(reduce(&self, row));
    for (uint32_t row = chain->states; row-- > 0;) {
        const reduced_row *reduced = &self.rows[row];
        const double *weights = self.weights.items + reduced->first_weight;
        double value = 0;
        for (uint32_t i = reduced->count; i-- > 0;) value += weights[i] * self.work[row + 1 + i];
        self.work[row] = reduced->constant + value;
        SD_TRY(sd_tick(run, 1 + reduced->count / 4));
    }
    memcpy(values, self.work, chain->states * sizeof *values);
    return SD_OK;
}

sd_status sd_eliminate(sd_run *run, const sd_sparse *chain, double discount, double *values) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    return sd_run_join(&scratch, eliminate(&scratch, chain, discount, values));
}
