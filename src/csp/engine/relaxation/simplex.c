#include "csp/engine/relaxation/simplex.h"

#include <math.h>
#include <string.h>

#define LEAST_NORM 1e-4
#define ZERO 1e-11
#define SMALLEST_PIVOT 1e-7
#define PRIMAL_TOLERANCE 1e-7
#define DUAL_TOLERANCE 1e-9
enum { FIRST_CAPACITY = 32, PIVOTS_PER_INVERSION = 400 };

static sd_status grow(sd_simplex *lp, uint32_t capacity) {
    sd_run *run = lp->run;
    size_t unknowns = (size_t)lp->column_count + capacity;
    double *inverse = NULL;
    SD_TRY(SD_RESIZE(run, lp->unknowns, unknowns));
    SD_TRY(SD_RESERVE(run, lp->touched, unknowns));
    SD_TRY(SD_RESERVE(run, lp->ratios, unknowns));
    SD_TRY(SD_RESIZE(run, lp->rows, capacity));
    SD_TRY(SD_RESIZE(run, lp->basis, capacity));
    SD_TRY(SD_RESIZE(run, lp->norms, capacity));
    SD_TRY(SD_RESIZE(run, lp->shift, capacity));
    SD_TRY(SD_RESIZE(run, lp->column, capacity));
    SD_TRY(SD_RESIZE(run, lp->nonzeros, capacity));
    SD_TRY(SD_RESIZE(run, inverse, (size_t)capacity * capacity));
    for (uint32_t i = 0; i < lp->row_count; i++)
        memcpy(inverse + (size_t)i * capacity, inverse_row(lp, i), lp->row_count * sizeof *inverse);
    sd_block_free(lp->inverse);
    lp->inverse = inverse;
    lp->capacity = capacity;
    return SD_OK;
}

sd_status sd_simplex_init(sd_simplex *lp, sd_run *run, uint32_t column_count) {
    *lp = (sd_simplex){run, column_count};
    SD_TRY(grow(lp, FIRST_CAPACITY));
    for (uint32_t j = 0; j < column_count; j++) lp->unknowns[j].position = SD_NO_ID;
    return SD_RESIZE(run, lp->column_starts, (size_t)column_count + 2);
}

static double squared_norm(const double *values, uint32_t count) {
    double sum = 0;
    for (uint32_t i = 0; i < count; i++) sum += values[i] * values[i];
    return sum;
}

sd_status sd_simplex_add_row(sd_simplex *lp, sd_simplex_row row, double min, double max) {
    /* An odd capacity keeps a column of the inverse from falling into one set of the cache. */
    if (lp->row_count == lp->capacity) SD_TRY(grow(lp, lp->capacity * 3 / 2 | 1));
    uint32_t last = lp->row_count++;
    double *added = memset(inverse_row(lp, last), 0, last * sizeof *added), activity = 0;
    for (const sd_coefficient *entry = row.entries; entry < row.entries + row.count; entry++) {
        const sd_unknown *column = &lp->unknowns[entry->index];
        activity += entry->value * column->value;
        if (column->position == SD_NO_ID) continue;
        const double *source = inverse_row(lp, column->position);
        for (uint32_t i = 0; i < last; i++) added[i] -= entry->value * source[i];
        lp->work += last / 4;
    }
    for (uint32_t i = 0; i < last; i++) inverse_row(lp, i)[last] = 0;
    added[last] = 1;
    lp->norms[last] = squared_norm(added, last + 1);
    lp->rows[last] = row;
    lp->basis[last] = lp->column_count + last;
    *slack_of(lp, last) = (sd_unknown){-max, -min, -activity, .position = last};
    lp->is_indexed = false;
    lp->work += last + row.count;
    return SD_OK;
}

void sd_simplex_drop_row(sd_simplex *lp, uint32_t row) {
    uint32_t last = --lp->row_count, position = slack_of(lp, row)->position;
    memmove(inverse_row(lp, position), inverse_row(lp, last), (last + 1) * sizeof *lp->inverse);
    lp->norms[position] = lp->norms[last];
    lp->basis[position] = lp->basis[last];
    lp->unknowns[lp->basis[position]].position = position;
    for (uint32_t i = 0; i < last; i++) inverse_row(lp, i)[row] = inverse_row(lp, i)[last];
    lp->rows[row] = lp->rows[last];
    *slack_of(lp, row) = *slack_of(lp, last);
    if (row != last && slack_of(lp, row)->position != SD_NO_ID)
        lp->basis[slack_of(lp, row)->position] = lp->column_count + row;
    lp->is_indexed = false;
    lp->work += last;
}

static sd_status index_columns(sd_simplex *lp) {
    uint32_t *starts = memset(lp->column_starts, 0, (lp->column_count + 2) * sizeof *starts);
    for (const sd_simplex_row *row = lp->rows; row < lp->rows + lp->row_count; row++)
        for (uint32_t i = 0; i < row->count; i++) starts[row->entries[i].index + 2]++;
    for (uint32_t j = 0; j < lp->column_count; j++) starts[j + 2] += starts[j + 1];
    SD_TRY(SD_RESERVE(lp->run, lp->by_column, starts[lp->column_count + 1] + 1));
    for (uint32_t row = 0; row < lp->row_count; row++)
        for (uint32_t i = 0; i < lp->rows[row].count; i++) {
            sd_coefficient entry = lp->rows[row].entries[i];
            lp->by_column.items[starts[entry.index + 1]++] = (sd_coefficient){entry.value, row};
        }
    lp->is_indexed = true;
    lp->work += starts[lp->column_count] + lp->column_count / 2;
    return SD_OK;
}

/* The entries of an unknown's column. `unit` is room for that of a slack. */
static const sd_coefficient *column_of(const sd_simplex *lp, uint32_t id, sd_coefficient *unit,
                                       uint32_t *count) {
    *count = id < lp->column_count ? lp->column_starts[id + 1] - lp->column_starts[id] : 1;
    if (id < lp->column_count) return lp->by_column.items + lp->column_starts[id];
    *unit = (sd_coefficient){1, id - lp->column_count};
    return unit;
}

/* Sets `column` to the inverse times a sparse vector. */
static void transform(sd_simplex *lp, const sd_coefficient *entries, uint32_t count) {
    for (uint32_t position = 0; position < lp->row_count; position++) {
        const double *row = inverse_row(lp, position);
        double sum = 0;
        for (uint32_t i = 0; i < count; i++) sum += row[entries[i].index] * entries[i].value;
        lp->column[position] = sum;
    }
    lp->work += (uint64_t)lp->row_count * (count + 1) / 3;
}

static void transform_unknown(sd_simplex *lp, uint32_t id) {
    sd_coefficient unit;
    uint32_t count;
    const sd_coefficient *entries = column_of(lp, id, &unit, &count);
    transform(lp, entries, count);
}

/* Lists what is not zero in a vector of a value for each row. */
static uint32_t list_nonzeros(sd_simplex *lp, const double *values) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < lp->row_count; i++) {
        lp->nonzeros[count] = (sd_coefficient){values[i], i};
        count += fabs(values[i]) > ZERO;
    }
    return count;
}

/* Moves an unknown that is not basic. The basic ones follow in `settle_moves`. */
static void move(sd_simplex *lp, uint32_t id, double value) {
    sd_coefficient unit;
    uint32_t count;
    const sd_coefficient *entries = column_of(lp, id, &unit, &count);
    double step = value - lp->unknowns[id].value;
    lp->unknowns[id].value = value;
    for (uint32_t i = 0; i < count; i++) lp->shift[entries[i].index] += step * entries[i].value;
    lp->work += count;
}

static void settle_moves(sd_simplex *lp) {
    uint32_t count = list_nonzeros(lp, lp->shift);
    if (count == 0) return;
    transform(lp, lp->nonzeros, count);
    for (uint32_t i = 0; i < lp->row_count; i++) lp->unknowns[lp->basis[i]].value -= lp->column[i];
    memset(lp->shift, 0, lp->row_count * sizeof *lp->shift);
}

/* Each takes a multiple of one vector from a row, and returns their product from before. The four
 * partial sums let the compiler use vector instructions, with one result on every processor. */
static double subtract_dense(double *restrict row, const double *restrict other, double factor,
                             size_t count) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t lane = 0; lane < 4; lane++) {
            sums[lane] += row[i + lane] * other[i + lane];
            row[i + lane] -= factor * other[i + lane];
        }
    for (; i < count; i++) {
        sums[0] += row[i] * other[i];
        row[i] -= factor * other[i];
    }
    return sums[0] + sums[1] + sums[2] + sums[3];
}

static double subtract_sparse(double *row, const sd_coefficient *other, double factor,
                              size_t count) {
    double sum = 0;
    for (const sd_coefficient *entry = other; entry < other + count; entry++) {
        sum += row[entry->index] * entry->value;
        row[entry->index] -= factor * entry->value;
    }
    return sum;
}

/* Brings an unknown, whose transformed column is at hand, into the basis. */
static void exchange(sd_simplex *lp, uint32_t position, uint32_t entering) {
    double *pivot_row = inverse_row(lp, position), scale = 1 / lp->column[position];
    for (uint32_t i = 0; i < lp->row_count; i++) pivot_row[i] *= scale;
    double norm = lp->norms[position] = squared_norm(pivot_row, lp->row_count);
    uint32_t count = list_nonzeros(lp, pivot_row);
    bool is_dense = 4 * count > lp->row_count;
    for (uint32_t other = 0; other < lp->row_count; other++) {
        double factor = lp->column[other], *row = inverse_row(lp, other), overlap;
        if (other == position || fabs(factor) <= ZERO) continue;
        if (is_dense) overlap = subtract_dense(row, pivot_row, factor, lp->row_count);
        else overlap = subtract_sparse(row, lp->nonzeros, factor, count);
        double updated = lp->norms[other] + factor * (factor * norm - 2 * overlap);
        lp->norms[other] = SD_MAX(updated, LEAST_NORM);
        lp->work += 2 + (is_dense ? lp->row_count / 8 : count / 3);
    }
    lp->unknowns[lp->basis[position]].position = SD_NO_ID;
    lp->unknowns[entering].position = position;
    lp->basis[position] = entering;
    lp->work += lp->row_count;
}

/* Puts each unknown that is not basic at the bound that its reduced cost asks for. */
static void place_unknowns(sd_simplex *lp) {
    memset(lp->shift, 0, lp->row_count * sizeof *lp->shift);
    lp->objective = 0;
    for (uint32_t id = 0; id < lp->column_count + lp->row_count; id++) {
        sd_unknown *own = &lp->unknowns[id];
        if (own->position != SD_NO_ID) continue;
        bool is_high = own->reduced < (own->value >= own->max ? DUAL_TOLERANCE : -DUAL_TOLERANCE);
        double value = is_high ? own->max : own->min;
        if (value != own->value) move(lp, id, value);
        lp->objective += own->reduced * value;
    }
    settle_moves(lp);
    lp->work += (lp->column_count + lp->row_count) / 2;
}

/* Adds `factor` times a row to the alphas, listing the unknowns that it touches first. */
static void scatter(sd_simplex *lp, uint32_t row, double factor) {
    uint32_t *touched = lp->touched.items;
    size_t count = lp->touched.count;
    const sd_coefficient *entry = lp->rows[row].entries, *end = entry + lp->rows[row].count;
    for (; entry < end; entry++) {
        sd_unknown *own = &lp->unknowns[entry->index];
        touched[count] = entry->index;
        count += own->alpha == 0;
        double alpha = own->alpha + factor * entry->value;
        own->alpha = alpha == 0 ? 1e-300 : alpha;
    }
    slack_of(lp, row)->alpha = factor;
    touched[count] = lp->column_count + row;
    lp->touched.count = count + 1;
    lp->work += lp->rows[row].count / 2;
}

static void recompute_costs(sd_simplex *lp) {
    double *multipliers = memset(lp->column, 0, lp->row_count * sizeof *multipliers);
    for (uint32_t position = 0; position < lp->row_count; position++) {
        double cost = lp->unknowns[lp->basis[position]].cost;
        for (uint32_t i = 0; cost != 0 && i < lp->row_count; i++)
            multipliers[i] += cost * inverse_row(lp, position)[i];
    }
    lp->touched.count = 0;
    for (uint32_t row = 0; row < lp->row_count; row++) scatter(lp, row, multipliers[row]);
    for (uint32_t id = 0; id < lp->column_count + lp->row_count; id++) {
        sd_unknown *own = &lp->unknowns[id];
        own->reduced = own->position == SD_NO_ID ? own->cost - own->alpha : 0;
        own->value = own->alpha = 0;
    }
}

/* Sheds rounding errors: starts from the slacks, and brings the basic columns back in. */
static sd_status invert(sd_simplex *lp) {
    uint32_t *wanted = lp->touched.items, count = 0, rows = lp->row_count;
    for (uint32_t position = 0; position < rows; position++) {
        if (lp->basis[position] >= lp->column_count) continue;
        wanted[count++] = lp->basis[position];
        lp->unknowns[lp->basis[position]].position = SD_NO_ID;
    }
    for (uint32_t row = 0; row < rows; row++) {
        lp->shift[row] = slack_of(lp, row)->position == SD_NO_ID; /* whether it is to leave */
        ((double *)memset(inverse_row(lp, row), 0, rows * sizeof *lp->inverse))[row] = 1;
        lp->norms[row] = 1;
        lp->basis[row] = lp->column_count + row;
        slack_of(lp, row)->position = row;
    }
    for (uint32_t i = 0; i < count; i++) {
        SD_TRY(sd_tick(lp->run, 8 * (int64_t)rows));
        transform_unknown(lp, wanted[i]);
        uint32_t best = 0;
        for (uint32_t row = 1; row < rows; row++)
            if (fabs(lp->column[row]) * lp->shift[row] > fabs(lp->column[best]) * lp->shift[best])
                best = row;
        if (fabs(lp->column[best]) * lp->shift[best] < SMALLEST_PIVOT) continue;
        lp->shift[best] = 0;
        exchange(lp, best, wanted[i]);
    }
    lp->age = 0;
    lp->work += (uint64_t)rows * rows / 4;
    recompute_costs(lp);
    place_unknowns(lp);
    return SD_OK;
}

static uint32_t choose_leaving(const sd_simplex *lp) {
    uint32_t best = SD_NO_ID;
    double steepest = 0;
    for (uint32_t position = 0; position < lp->row_count; position++) {
        const sd_unknown *own = &lp->unknowns[lp->basis[position]];
        double excess = SD_MAX(own->min - own->value, own->value - own->max);
        if (excess > PRIMAL_TOLERANCE && excess * excess > steepest * lp->norms[position]) {
            steepest = excess * excess / lp->norms[position];
            best = position;
        }
    }
    return best;
}

/* Lists the unknowns whose reduced costs shrink as the step grows, with the step that ends each. */
static void list_ratios(sd_simplex *lp, uint32_t position, double direction) {
    uint32_t count = list_nonzeros(lp, inverse_row(lp, position));
    lp->touched.count = lp->ratios.count = 0;
    for (uint32_t i = 0; i < count; i++)
        scatter(lp, lp->nonzeros[i].index, direction * lp->nonzeros[i].value);
    for (size_t i = 0; i < lp->touched.count; i++) {
        const sd_unknown *own = &lp->unknowns[lp->touched.items[i]];
        if (own->position != SD_NO_ID || own->min == own->max) continue;
        if ((own->value == own->min ? own->alpha : -own->alpha) > SMALLEST_PIVOT)
            lp->ratios.items[lp->ratios.count++] =
                (sd_coefficient){SD_MAX(own->reduced / own->alpha, 0), lp->touched.items[i]};
    }
    lp->work += lp->touched.count + lp->row_count;
}

/* The ratio to pass next: of those that are about the least, the one with the largest pivot. */
static size_t next_ratio(sd_simplex *lp) {
    const sd_coefficient *ratios = lp->ratios.items;
    double least = INFINITY, largest = 0;
    size_t best = 0;
    for (size_t i = 0; i < lp->ratios.count; i++) least = SD_MIN(least, ratios[i].value);
    for (size_t i = 0; i < lp->ratios.count; i++) {
        if (ratios[i].value > least + DUAL_TOLERANCE) continue;
        double size = fabs(lp->unknowns[ratios[i].index].alpha);
        if (size > largest) largest = size, best = i;
    }
    lp->work += lp->ratios.count / 2;
    return best;
}

/* Takes the longest step that helps, flipping the unknowns that it passes. Returns the one at which
 * it ends, or SD_NO_ID if it never does. */
static uint32_t choose_entering(sd_simplex *lp, double slope, double *step) {
    enum { MOST_FLIPS = 64 };
    for (int flips = 0; lp->ratios.count > 0; flips++) {
        size_t next = next_ratio(lp);
        sd_coefficient ratio = lp->ratios.items[next];
        const sd_unknown *own = &lp->unknowns[ratio.index];
        lp->objective += slope * (ratio.value - *step);
        *step = ratio.value;
        slope -= fabs(own->alpha) * (own->max - own->min);
        if (slope <= PRIMAL_TOLERANCE || flips == MOST_FLIPS) return ratio.index;
        move(lp, ratio.index, own->value == own->min ? own->max : own->min);
        lp->ratios.items[next] = lp->ratios.items[--lp->ratios.count];
    }
    return SD_NO_ID;
}

/* Returns false if the unknown at `position` cannot reach its bound. */
static bool pivot(sd_simplex *lp, uint32_t position) {
    sd_unknown *leaving = &lp->unknowns[lp->basis[position]];
    double direction = leaving->value > leaving->max ? 1 : -1, step = 0;
    double bound = direction > 0 ? leaving->max : leaving->min;
    list_ratios(lp, position, direction);
    uint32_t entering = choose_entering(lp, fabs(leaving->value - bound), &step);
    double alpha = entering == SD_NO_ID ? 0 : direction * lp->unknowns[entering].alpha;
    for (size_t i = 0; i < lp->touched.count; i++) {
        sd_unknown *own = &lp->unknowns[lp->touched.items[i]];
        if (own->position == SD_NO_ID && entering != SD_NO_ID) own->reduced -= step * own->alpha;
        own->alpha = 0;
    }
    settle_moves(lp);
    lp->culprit = position;
    lp->direction = direction;
    if (entering == SD_NO_ID) return false;
    transform_unknown(lp, entering);
    lp->pivots++;
    lp->age++;
    if (fabs(lp->column[position] - alpha) > 1e-6 * fabs(alpha)) {
        lp->age = UINT32_MAX; /* the row and the column disagree */
        return true;
    }
    double stride = (leaving->value - bound) / lp->column[position];
    for (uint32_t i = 0; i < lp->row_count; i++)
        lp->unknowns[lp->basis[i]].value -= stride * lp->column[i];
    lp->unknowns[entering].value += stride;
    lp->unknowns[entering].reduced = 0;
    leaving->value = bound;
    leaving->reduced = -direction * step;
    exchange(lp, position, entering);
    return true;
}

sd_simplex_outcome sd_simplex_solve(sd_simplex *lp, double cutoff, uint32_t pivot_limit) {
    if (!lp->is_indexed && index_columns(lp) != SD_OK) return SD_SIMPLEX_UNFINISHED;
    place_unknowns(lp);
    for (uint32_t pivots = 0;; pivots++) {
        uint64_t work = lp->work;
        if (lp->age > PIVOTS_PER_INVERSION + lp->row_count && invert(lp) != SD_OK) break;
        if (lp->objective > cutoff) return SD_SIMPLEX_TOO_COSTLY;
        uint32_t position = choose_leaving(lp);
        if (position == SD_NO_ID) return SD_SIMPLEX_OPTIMAL;
        if (pivots == pivot_limit) break;
        if (!pivot(lp, position)) return SD_SIMPLEX_INFEASIBLE;
        if (sd_tick(lp->run, (int64_t)(lp->work - work) / 4) != SD_OK) break;
    }
    return SD_SIMPLEX_UNFINISHED;
}
