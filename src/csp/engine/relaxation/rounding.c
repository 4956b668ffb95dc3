/* Mixed-integer rounding of one inequality (Marchand and Wolsey, 2001), in integers. With each
 * variable measured from its nearer bound, sum(a * x) <= b and a divisor d, where r = b mod d, give
 *
 *     sum(((a div d) * (d - r) + max(0, a mod d - r)) * x) <= (b div d) * (d - r).
 *
 * On a knapsack these include the lifted cover inequalities. */
#include "csp/engine/relaxation/cuts.h"

#include <math.h>

#define LEAST_EFFICACY 0.02
enum { MOST_DIVISORS = 12 };

/* A side less its least value, which is thus between 0 and `range`. */
typedef struct item {
    int64_t weight, range;
    double value;
    sd_side side;
} item;

typedef struct knapsack {
    item *items;
    uint32_t count;
    int64_t limit;
    uint64_t work;
} knapsack;

static int64_t rounded(int64_t weight, int64_t divisor, int64_t remainder) {
    int64_t quotient = (int64_t)floor_divide(weight, divisor);
    return quotient * (divisor - remainder) + SD_MAX(0, weight - quotient * divisor - remainder);
}

static int64_t remainder_of(const knapsack *self, int64_t divisor) {
    return self->limit - (int64_t)floor_divide(self->limit, divisor) * divisor;
}

/* How far the cut would lie from the current solution. */
static double efficacy(knapsack *self, int64_t divisor) {
    int64_t remainder = remainder_of(self, divisor);
    double excess = -(double)rounded(self->limit, divisor, remainder), norm = 1e-9;
    for (const item *own = self->items; own < self->items + self->count; own++) {
        double weight = (double)rounded(own->weight, divisor, remainder);
        excess += weight * own->value;
        norm += weight * weight;
    }
    self->work += 2 * (uint64_t)self->count;
    return excess / sqrt(norm);
}

/* Measures an item from its other bound. */
static void flip(knapsack *self, item *own) {
    self->limit -= own->weight * own->range;
    *own = (item){-own->weight, own->range, (double)own->range - own->value, own->side ^ 1};
}

static void read_items(knapsack *self, const sd_linear *linear, const sd_simplex *lp,
                       const sd_inequality *source, int64_t sign) {
    const int64_t *root = linear->kernel->root;
    self->limit = sign > 0 ? source->max : -source->min;
    for (uint32_t i = 0; i < source->count; i++) {
        uint32_t column = source->entries[i].index;
        sd_side side = linear->columns.items[column];
        item own = {sign * whole_weight(source, i), -root[side ^ 1] - root[side],
                    lp->unknowns[column].value - (double)root[side], side};
        self->limit -= own.weight * root[side];
        if (2 * own.value > (double)own.range) flip(self, &own);
        if (own.range > 0) self->items[self->count++] = own;
    }
}

static bool is_inside(const item *own) {
    return own->value > 1e-6 && own->value < (double)own->range - 1e-6;
}

/* Tries as divisors the weights of the items that are away from their lower bounds. */
static double best_divisor(knapsack *self, int64_t *best) {
    double most = 0;
    for (uint32_t i = 0, tries = 0; i < self->count && tries < MOST_DIVISORS; i++) {
        const item *own = &self->items[i];
        int64_t divisor = own->weight < 0 ? -own->weight : own->weight;
        if (divisor < 2 || divisor == *best || !(is_inside(own) || own->weight < 0)) continue;
        double distance = efficacy(self, divisor);
        if (distance > most) most = distance, *best = divisor;
        tries += is_inside(own);
    }
    return most;
}

static void add_cut(sd_linear *linear, const knapsack *self, int64_t divisor) {
    int64_t remainder = remainder_of(self, divisor);
    sd_wide limit = rounded(self->limit, divisor, remainder);
    for (const item *own = self->items; own < self->items + self->count; own++) {
        int64_t weight = rounded(own->weight, divisor, remainder);
        sd_linear_add_column(linear, weight, own->side);
        limit += (sd_wide)weight * linear->kernel->root[own->side];
    }
    sd_linear_keep(linear, -SD_UNBOUNDED, limit);
}

uint64_t sd_cuts_round(sd_linear *linear, const sd_simplex *lp, uint32_t row) {
    const sd_inequality *source = &linear->inequalities.items[lp->rows[row].tag];
    const sd_unknown *slack = slack_of(lp, row);
    knapsack self = {0};
    if (source->scale == 1 || slack->position != SD_NO_ID ||
        SD_RESIZE(linear->kernel->run, self.items, source->count) != SD_OK)
        return 1;
    read_items(&self, linear, lp, source, slack->value == slack->min ? 1 : -1);
    int64_t divisor = 0;
    double most = best_divisor(&self, &divisor);
    for (uint32_t i = 0, tries = 0; i < self.count && tries < MOST_DIVISORS; i++) {
        if (!is_inside(&self.items[i])) continue;
        flip(&self, &self.items[i]);
        int64_t other = 0;
        double distance = best_divisor(&self, &other);
        if (distance > most) most = distance, divisor = other;
        else flip(&self, &self.items[i]);
        tries++;
    }
    if (most > LEAST_EFFICACY) add_cut(linear, &self, divisor);
    sd_block_free(self.items);
    return self.work;
}
