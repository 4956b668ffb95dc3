#include "mdp/linear.h"
#include "mdp/packing.h"

#include <string.h>

enum { FIRST_ROUND = 32, STATES_PER_TICK = 1024 };

/* With G a sweep that leaves out the rewards, and b a sweep from zero: solves (I - G) x = b. */
typedef struct krylov {
    sd_run *run;
    sd_bellman packed;
    size_t count;
    double target;
    double sweeps;
    double *x, *saved;
    double *r, *shadow, *p, *v, *t; /* as in van der Vorst's paper, whose s shares r */
} krylov;

static uint32_t likeliest_move(const sd_sparse *chain, uint32_t state) {
    uint32_t target = state;
    double greatest = 0;
    for (uint32_t i = chain->first_entry[state]; i < chain->first_entry[state + 1]; i++) {
        if (chain->target[i] == state || chain->probability[i] <= greatest) continue;
        greatest = chain->probability[i];
        target = chain->target[i];
    }
    return target;
}

/* Orders the states so that each comes after its likeliest successor, except where those cycle. */
static sd_status order_states(sd_run *run, const sd_sparse *chain, uint32_t *states,
                              uint32_t *position) {
    memset(position, 0xff, chain->states * sizeof *position);
    for (uint32_t root = 0, count = 0; root < chain->states; root++) {
        uint32_t first = count;
        for (uint32_t state = root; position[state] == SD_NO_ID;
             state = likeliest_move(chain, state)) {
            position[state] = count;
            states[count++] = state;
            SD_TRY(sd_tick(run, 1 + chain->entries / chain->states));
        }
        for (uint32_t k = first; k < count; k++) position[states[k]] = count - 1 - (k - first);
    }
    for (uint32_t state = 0; state < chain->states; state++) states[position[state]] = state;
    return SD_OK;
}

/* Writes to `change` what a sweep would add to `from`. */
static sd_status sweep(krylov *self, const double *from, double reward_share, double *change) {
    const sd_sparse chain = self->packed.sparse;
    memcpy(change, from, self->count * sizeof *from);
    for (uint32_t first = 0; first < chain.states; first += STATES_PER_TICK) {
        uint32_t end = SD_MIN(first + STATES_PER_TICK, chain.states);
        for (uint32_t state = first; state < end; state++)
            change[state] =
                reward_share * chain.reward[state] + sd_mdp_expect(&chain, state, change);
        SD_TRY(sd_count_backups(self->run, end - first,
                                chain.first_entry[end] - chain.first_entry[first]));
    }
    for (size_t i = 0; i < self->count; i++) change[i] -= from[i];
    self->sweeps++;
    return SD_OK;
}

static double dot(const double *a, const double *b, size_t count) {
    double lanes[8] = {0}, sum = 0;
    size_t i = 0;
    for (; i + 8 <= count; i += 8)
        for (size_t k = 0; k < 8; k++) lanes[k] += a[i + k] * b[i + k];
    for (; i < count; i++) sum += a[i] * b[i];
    for (size_t k = 0; k < 8; k++) sum += lanes[k];
    return sum;
}

/* NaN counts as infinite. */
static double largest(const double *a, size_t count) {
    double most = 0;
    for (size_t i = 0; i < count; i++)
        if (!(fabs(a[i]) <= most)) most = isnan(a[i]) ? INFINITY : fabs(a[i]);
    return most;
}

/* Moves x by `size` times `direction`, where `image` is what a sweep adds to `direction`. */
static void move(krylov *self, double size, const double *direction, const double *image) {
    for (size_t i = 0; i < self->count; i++) {
        self->x[i] += size * direction[i];
        self->r[i] += size * image[i];
    }
}

/* At most `steps` of BiCGSTAB from x, whose residual is in r. Ends early if it breaks down. */
static sd_status stabilised_steps(krylov *self, size_t steps, double target) {
    size_t count = self->count;
    memcpy(self->p, self->r, count * sizeof *self->r);
    double rho = dot(self->shadow, self->r, count);
    for (; steps > 0 && largest(self->r, count) > target; steps--) {
        SD_TRY(sweep(self, self->p, 0, self->v));
        double alpha = -rho / dot(self->shadow, self->v, count);
        if (!isnormal(alpha)) break;
        move(self, alpha, self->p, self->v);
        SD_TRY(sweep(self, self->r, 0, self->t));
        double omega = -dot(self->t, self->r, count) / dot(self->t, self->t, count);
        if (!isnormal(omega)) break;
        move(self, omega, self->r, self->t);
        double next_rho = dot(self->shadow, self->r, count), beta = next_rho / rho * alpha / omega;
        for (size_t i = 0; i < count; i++)
            self->p[i] = self->r[i] + beta * (self->p[i] + omega * self->v[i]);
        rho = next_rho;
    }
    return SD_OK;
}

static sd_status plain_sweeps(krylov *self, size_t count, double target) {
    for (; count > 0 && largest(self->r, self->count) > target; count--) {
        for (size_t i = 0; i < self->count; i++) self->x[i] += self->r[i];
        SD_TRY(sweep(self, self->x, 1, self->r));
    }
    return SD_OK;
}

/* Leaves the best values found in `saved`. */
static sd_status iterate(krylov *self, double most_sweeps, bool *is_solved) {
    size_t count = self->count, bytes = count * sizeof *self->x;
    SD_TRY(sweep(self, self->x, 1, self->r));
    for (size_t steps = FIRST_ROUND;; steps *= 2) {
        memcpy(self->saved, self->x, bytes);
        double before = largest(self->r, count);
        double floor = sd_rounding(&self->packed, largest(self->x, count));
        double target = SD_MAX(self->target, floor);
        *is_solved = before <= target || isinf(before);
        if (*is_solved || self->sweeps >= most_sweeps) return SD_OK;

        SD_TRY(stabilised_steps(self, steps, target / 2));
        SD_TRY(sweep(self, self->x, 1, self->r));
        if (largest(self->r, count) < before / 2) continue;
        if (!(largest(self->r, count) < before)) {
            memcpy(self->x, self->saved, bytes);
            SD_TRY(sweep(self, self->x, 1, self->r));
        }
        SD_TRY(plain_sweeps(self, 2 * steps, target));
        *is_solved = before <= 64 * floor;
        if (*is_solved) return SD_OK;
    }
}

static sd_status solve(sd_run *run, const sd_sparse *chain, double discount, double target,
                       double most_sweeps, double *values, bool *is_solved) {
    uint32_t *states, *position, count = chain->states;
    sd_sparse packed;
    SD_TRY(SD_ALLOC(run, states, count));
    SD_TRY(SD_ALLOC(run, position, count));
    SD_TRY(order_states(run, chain, states, position));
    SD_TRY(
        sd_pack(run, chain, discount, (sd_packing_plan){states, count, position, values}, &packed));

    krylov self = {run, sd_bellman_of(&packed, 1), count, target};
    double **vectors[] = {&self.x, &self.saved, &self.r, &self.shadow, &self.p, &self.v, &self.t};
    for (size_t i = 0; i < SD_COUNT(vectors); i++) SD_TRY(SD_ALLOC(run, *vectors[i], count));
    /* A random shadow, unlike the usual first residual, is not led astray by sparse rewards. */
    sd_random random = sd_random_seed(0, 0);
    for (uint32_t k = 0; k < count; k++) {
        self.x[k] = self.saved[k] = values[states[k]];
        self.shadow[k] = sd_random_unit(&random);
    }
    sd_status status = iterate(&self, most_sweeps, is_solved);
    for (uint32_t k = 0; k < count; k++) values[states[k]] = self.saved[k];
    return status;
}

sd_status sd_krylov_solve(sd_run *run, const sd_sparse *chain, double discount, double target,
                          double most_sweeps, double *values, bool *is_solved) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    return sd_run_join(&scratch,
                       solve(&scratch, chain, discount, target, most_sweeps, values, is_solved));
}
