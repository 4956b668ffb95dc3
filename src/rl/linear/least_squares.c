#include "rl/linear/least_squares.h"

#include <string.h>

/* Added to the diagonal, as a share of it, so that features which depend on each other share their
 * weight. */
#define LEAST_RIDGE 1e-11

sd_status sd_sums_widen(sd_run *run, sd_sums *sums, size_t size) {
    if (size > SD_MAX_LEAST_SQUARES)
        return sd_invalid(run, SD_KEY(NULL, "features"),
                          "least squares takes at most %d weights, and this needs %zu; use "
                          "approximate_td or approximate_q",
                          SD_MAX_LEAST_SQUARES, size);
    if (sums->matrix && size == sums->size) return SD_OK;
    double *matrix = NULL;
    SD_TRY(SD_RESIZE(run, matrix, size * size + size + 1));
    double *vector = matrix + size * size;
    for (size_t i = 0; sums->matrix && i < sums->size; i++) {
        SD_TRY(sd_tick(run, (int64_t)size));
        memcpy(matrix + i * size, sums->matrix + i * sums->size, sums->size * sizeof *matrix);
        vector[i] = sums->vector[i];
    }
    sd_block_free(sums->matrix);
    *sums = (sd_sums){size, matrix, vector, sums->is_partial};
    return SD_OK;
}

sd_status sd_sums_copy(sd_run *run, sd_sums *to, const sd_sums *from) {
    size_t size = from->size;
    SD_TRY(sd_sums_widen(run, to, size));
    for (size_t row = 0; row <= size; row++) { /* the vector follows the matrix */
        SD_TRY(sd_tick(run, (int64_t)size));
        memcpy(to->matrix + row * size, from->matrix + row * size, size * sizeof *to->matrix);
    }
    return SD_OK;
}

static void subtract(double *restrict row, const double *restrict pivot, double factor,
                     size_t count) {
    for (size_t i = 0; i < count; i++) row[i] -= factor * pivot[i];
}

/* Where each weight has a term, and they are in order, a step adds to whole rows. */
static sd_status add_dense(sd_linear_learner *learner, const sd_component *from,
                           const sd_component *to, double reward) {
    const sd_sums sums = learner->sums;
    double discount = learner->training->environment.discount, *rise = learner->rise;
    for (size_t i = 0; i < sums.size; i++)
        rise[i] = (to ? discount * to[i].value : 0) - from[i].value;
    for (size_t i = 0; i < sums.size; i++) {
        double credit = learner->eligibility ? learner->eligibility[i] : from[i].value;
        if (credit == 0) continue;
        sums.vector[i] += credit * reward;
        subtract(sums.matrix + i * sums.size, rise, credit, sums.size);
    }
    return sd_tick(learner->training->run, (int64_t)(sums.size * (1 + sums.size / 4)));
}

sd_status sd_sums_add(sd_linear_learner *learner, const sd_component *from, const sd_component *to,
                      size_t count, double reward) {
    sd_sums *sums = &learner->sums;
    if (learner->method == SD_LEAST_SQUARES_VALUES && count == sums->size)
        return add_dense(learner, from, to, reward);
    double discount = learner->training->environment.discount;
    const double *eligibility = learner->eligibility;
    for (size_t i = 0; i < (eligibility ? sums->size : count); i++) {
        size_t index = eligibility ? i : from[i].index;
        double credit = eligibility ? eligibility[i] : from[i].value;
        double *row = sums->matrix + index * sums->size;
        if (credit == 0) continue;
        sums->vector[index] += credit * reward;
        for (size_t j = 0; j < count; j++) {
            double own = credit * from[j].value, onward = to ? credit * discount * to[j].value : 0;
            bool is_same = !to || to[j].index == from[j].index;
            row[from[j].index] += is_same ? own - onward : own;
            if (!is_same) row[to[j].index] -= onward;
        }
        SD_TRY(sd_tick(learner->training->run, 1 + (int64_t)count / 2));
    }
    return SD_OK;
}

static void swap_rows(double *a, double *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

/* Gaussian elimination with partial pivoting, which skips the many zeros of tile codings. The
 * solution replaces the vector; an unknown with no pivot is 0. */
static sd_status eliminate(sd_run *run, sd_sums *system) {
    size_t size = system->size;
    double *matrix = system->matrix, *vector = system->vector;
    for (size_t k = 0; k < size; k++) {
        size_t best = k;
        for (size_t i = k + 1; i < size; i++)
            if (fabs(matrix[i * size + k]) > fabs(matrix[best * size + k])) best = i;
        double *pivot = matrix + k * size + k;
        swap_rows(pivot, matrix + best * size + k, size - k);
        swap_rows(vector + k, vector + best, 1);
        SD_TRY(sd_tick(run, (int64_t)size));
        for (size_t i = k + 1; i < size; i++) {
            double *row = matrix + i * size + k;
            if (*row == 0) continue;
            double factor = *row / *pivot;
            subtract(row, pivot, factor, size - k);
            vector[i] -= factor * vector[k];
            SD_TRY(sd_tick(run, 1 + (int64_t)(size - k) / 16));
        }
    }
    for (size_t k = size; k-- > 0;) {
        const double *row = matrix + k * size;
        for (size_t j = k + 1; j < size; j++) vector[k] -= row[j] * vector[j];
        vector[k] = row[k] == 0 ? 0 : vector[k] / row[k];
        SD_TRY(sd_tick(run, 1 + (int64_t)size / 4));
    }
    return SD_OK;
}

static sd_status solve_copy(sd_linear_learner *learner, sd_sums *system, bool *has_changed) {
    sd_run *run = learner->training->run;
    size_t size = learner->sums.size;
    bool is_empty = true;
    SD_TRY(sd_sums_copy(run, system, &learner->sums));
    for (size_t i = 0; i < size; i++) {
        double *diagonal = &system->matrix[i * size + i];
        is_empty &= *diagonal == 0;
        *diagonal += LEAST_RIDGE * fabs(*diagonal) + learner->training->settings.ridge;
    }
    if (is_empty) return SD_OK;
    SD_TRY(eliminate(run, system));
    size_t bytes = size * sizeof *system->vector;
    *has_changed = memcmp(learner->weights.items, system->vector, bytes) != 0;
    memcpy(learner->weights.items, system->vector, bytes);
    if (!*has_changed) return SD_OK;
    return sd_linear_trace(learner, NULL, "steps", (double)learner->training->steps);
}

sd_status sd_sums_solve(sd_linear_learner *learner, bool *has_changed) {
    sd_sums system = {0};
    bool is_new = false;
    bool is_usable = !learner->sums.is_partial && learner->sums.size == learner->weights.count;
    sd_status status = is_usable ? solve_copy(learner, &system, &is_new) : SD_OK;
    sd_block_free(system.matrix);
    if (has_changed) *has_changed = is_new;
    return status;
}
