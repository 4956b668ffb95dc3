/* Models big enough for each of `auto`'s methods, against plain sweeps in extended precision. */
#include "mdp/horizon.h"
#include "support/suite.h"

#include <string.h>

typedef struct workshop {
    sd_error error;
    sd_run run;
    sd_random random;
    sd_sparse_builder builder;
    sd_sparse model;
    double discount;
    long double *truth;
} workshop;

#define OK(call) EXPECT((call) == SD_OK, "%s", #call)

static void move(workshop *self, uint32_t target, double probability) {
    OK(sd_sparse_add_entry(&self->builder, target, probability));
}

static void choice(workshop *self, double reward, bool may_end) {
    OK(sd_sparse_end_choice(&self->builder, 0, reward, may_end));
}

static uint32_t any(workshop *self, uint32_t bound) {
    return (uint32_t)sd_random_below(&self->random, bound);
}

typedef void shape_fn(workshop *self, uint32_t state, uint32_t states);

static void mixed(workshop *self, uint32_t state, uint32_t states) {
    for (int action = 0; action < 3; action++) {
        uint32_t count = 4U << any(self, 3);
        for (uint32_t i = 0; i < count; i++) move(self, any(self, states), 1.0 / count);
        choice(self, sd_random_unit(&self->random), false);
    }
}

static void leaky(workshop *self, uint32_t state, uint32_t states) {
    for (int action = 0; action < 3; action++) {
        for (int i = 0; i < 3; i++) move(self, any(self, states), 31.0 / 96);
        choice(self, sd_random_unit(&self->random) - 0.5, true);
    }
}

/* Each action orders up to a level, from which demand takes its share. */
static void banded(workshop *self, uint32_t state, uint32_t states) {
    for (uint32_t level = state; level < SD_MIN(state + 12, states); level++) {
        for (uint32_t sold = 0; sold < 16; sold++)
            move(self, level - SD_MIN(sold, level), 1.0 / 16);
        choice(self, fmin(level, 9) - (level > state ? 2 : 0) - level / 16.0, false);
    }
}

static void maze(workshop *self, uint32_t state, uint32_t states, double toll) {
    uint32_t side = (uint32_t)sqrt(states), x = state % side, y = state / side;
    uint32_t next[] = {state - (y ? side : 0), state + (y + 1 < side ? side : 0),
                       state + (x + 1 < side), state - (x > 0)};
    if (state == states / 3 || any(self, 200) == 0) {
        choice(self, state == states / 3 ? 1 : -1, true);
        return;
    }
    for (int way = 0; way < 4; way++) {
        move(self, next[way], 0.75);
        move(self, next[~way & 2], 0.125);
        move(self, next[(~way & 2) + 1], 0.125);
        choice(self, -toll, false);
    }
}

static void costly_maze(workshop *self, uint32_t state, uint32_t states) {
    maze(self, state, states, 0.01);
}
static void free_maze(workshop *self, uint32_t state, uint32_t states) {
    maze(self, state, states, 0);
}

/* Stages of a few states each, which lead only to later stages. */
static void staged(workshop *self, uint32_t state, uint32_t states) {
    uint32_t size = state < states / 2       ? 1
                    : state < states / 4 * 3 ? 4
                                             : 64,
             first = state / size * size;
    for (int action = 0; action < 3; action++) {
        uint32_t onward = first + size + any(self, 8);
        move(self, SD_MIN(first + any(self, size), states - 1), 0.75);
        if (onward < states) move(self, onward, 0.25);
        choice(self, sd_random_unit(&self->random) - 0.75, onward >= states);
    }
}

/* Moves leap, but so few that a policy can keep to a short cycle. */
static void sparse(workshop *self, uint32_t state, uint32_t states) {
    for (int action = 0; action < 2; action++) {
        move(self, any(self, states), 0.96875);
        if (any(self, 2)) move(self, any(self, states), 0.03125);
        else move(self, state, 0.03125);
        choice(self, sd_random_unit(&self->random), false);
    }
}

/* Moves leap, and mix too slowly for sweeps from the last one's values. */
static void forked(workshop *self, uint32_t state, uint32_t states) {
    for (int action = 0; action < 2; action++) {
        double share = (1 + any(self, 63)) / 64.0;
        move(self, any(self, states), share);
        move(self, any(self, states), 1 - share);
        choice(self, sd_random_unit(&self->random), false);
    }
}

/* Play ends in the first state, which only the rows show. */
static void draining(workshop *self, uint32_t state, uint32_t states) {
    for (int action = 0; action < 2; action++) {
        move(self, state ? any(self, states) : 0, 0.875);
        move(self, 0, 0.125);
        choice(self, state ? sd_random_unit(&self->random) : 0, false);
    }
}

/* Moves are too long for elimination, and go mostly onward. */
static void drifting(workshop *self, uint32_t state, uint32_t states) {
    for (int action = 0; action < 3; action++) {
        uint32_t ahead = state + any(self, 300), back = any(self, 300);
        move(self, SD_MIN(ahead, states - 1), 0.75);
        move(self, state - SD_MIN(back, state), 0.25);
        choice(self, sd_random_unit(&self->random) - 8.0 * state / states, false);
    }
}

/* A few states have more choices than a sweep's block holds. */
static void lopsided(workshop *self, uint32_t state, uint32_t states) {
    for (uint32_t action = state % 500 ? 1 + any(self, 4) : 1500; action > 0; action--) {
        for (int i = 0; i < 8; i++) move(self, any(self, states), 0.125);
        choice(self, any(self, 4), false);
    }
}

static long double exact_q(const workshop *self, uint32_t c, const long double *values) {
    const sd_sparse *model = &self->model;
    long double mean = 0;
    for (uint32_t i = model->first_entry[c]; i < model->first_entry[c + 1]; i++)
        mean += model->probability[i] * values[model->target[i]];
    return model->reward[c] + self->discount * mean;
}

/* Sweeps in place, with `policy` or the best choices, until next to nothing moves. */
static long double *converge(workshop *self, const uint32_t *policy) {
    const sd_sparse *model = &self->model;
    long double *values;
    OK(SD_ALLOC(&self->run, values, model->states));
    for (long double moved = 1; moved > 1e-12L;) {
        moved = 0;
        for (uint32_t k = 0; k < 2 * model->states; k++) {
            uint32_t s = k < model->states ? k : 2 * model->states - 1 - k;
            long double best = exact_q(self, policy ? policy[s] : model->first_choice[s], values);
            for (uint32_t c = model->first_choice[s] + 1; !policy && c < model->first_choice[s + 1];
                 c++) {
                long double q = exact_q(self, c, values);
                best = SD_MAX(best, q);
            }
            moved = SD_MAX(moved, fabsl(best - values[s]));
            values[s] = best;
        }
    }
    return values;
}

static void build(workshop *self, shape_fn *shape, uint32_t states, double discount) {
    *self = (workshop){.random = sd_random_seed(states, 0), .discount = discount};
    sd_run_init(&self->run, &self->error);
    self->builder.run = &self->run;
    for (uint32_t state = 0; state < states; state++) {
        shape(self, state, states);
        OK(sd_sparse_end_state(&self->builder));
    }
    OK(sd_sparse_finish(&self->builder, &self->model));
}

static void expect_within_bound(const workshop *self, const sd_mdp_answer *answer,
                                const long double *truth) {
    for (uint32_t s = 0; s < self->model.states; s++)
        EXPECT(fabsl(answer->values[s] - truth[s]) <= answer->error_bound + 1e-9L,
               "state %u: %.12g, not %.12Lg within %g", s, answer->values[s], truth[s],
               answer->error_bound);
}

static sd_mdp_answer solve_by(workshop *self, sd_mdp_method method) {
    sd_mdp_answer answer;
    OK(sd_mdp_solve(&self->run, &self->model, (sd_mdp_goal){self->discount, 1e-6, method},
                    &answer));
    ck_assert(answer.is_settled && answer.error_bound <= 1e-6);
    if (self->truth) expect_within_bound(self, &answer, self->truth);
    return answer;
}

static void check_shape(shape_fn *shape, uint32_t states, double discount, const char *method) {
    workshop self;
    build(&self, shape, states, discount);
    self.truth = converge(&self, NULL);
    sd_mdp_answer answer = solve_by(&self, SD_MDP_AUTO);
    if (method) ck_assert_str_eq(answer.method, method);
    expect_within_bound(&self, &answer, converge(&self, answer.policy));
    solve_by(&self, SD_MDP_VALUE_ITERATION);
    solve_by(&self, SD_MDP_POLICY_ITERATION);
    sd_run_release(&self.run);
}

TEST(a_well_mixed_model) { check_shape(mixed, 2000, 0.9, "modified_policy_iteration"); }
TEST(a_sparse_model) { check_shape(sparse, 2000, 0.9, "modified_policy_iteration"); }
TEST(a_sparse_model_near_discount_1) { check_shape(sparse, 1000, 0.99, "krylov_policy_iteration"); }
TEST(a_forked_model_near_discount_1) {
    check_shape(forked, 2000, 0.99, "modified_policy_iteration");
}
TEST(a_model_that_drains) { check_shape(draining, 2000, 0.999, "modified_policy_iteration"); }
TEST(a_drifting_model) { check_shape(drifting, 3000, 0.9, "modified_policy_iteration"); }
TEST(a_lopsided_model) { check_shape(lopsided, 1500, 0.8, "modified_policy_iteration"); }
TEST(a_banded_model) { check_shape(banded, 300, 0.95, "policy_iteration"); }
TEST(a_maze) { check_shape(costly_maze, 64 * 64, 0.99, "wavefront"); }
TEST(an_undiscounted_maze) { check_shape(costly_maze, 56 * 56, 1, "wavefront"); }
TEST(a_maze_of_free_loops) { check_shape(free_maze, 24 * 24, 1, NULL); }
TEST(a_model_that_ends_slowly) { check_shape(leaky, 1500, 1, NULL); }
TEST(a_model_in_stages) { check_shape(staged, 8192, 1, NULL); }

static void expect_same(const workshop *self, sd_mdp_answer a, sd_mdp_answer b) {
    ck_assert_mem_eq(a.values, b.values, self->model.states * sizeof *a.values);
    ck_assert_mem_eq(a.policy, b.policy, self->model.states * sizeof *a.policy);
}

TEST(shared_rows_change_no_result) {
    workshop self;
    build(&self, banded, 300, 0.9);
    sd_mdp_answer plain[] = {solve_by(&self, SD_MDP_AUTO), solve_by(&self, SD_MDP_VALUE_ITERATION)};
    OK(sd_sparse_share_rows(&self.run, &self.model, true));
    ck_assert_uint_eq(self.model.sharing->rows, 300);
    expect_same(&self, plain[0], solve_by(&self, SD_MDP_AUTO));
    expect_same(&self, plain[1], solve_by(&self, SD_MDP_VALUE_ITERATION));
    sd_run_release(&self.run);
}

static sd_mdp_answer plan_by(workshop *self, sd_mdp_method method, uint64_t steps) {
    sd_mdp_answer answer;
    OK(sd_horizon_solve(&self->run, &self->model, (sd_mdp_goal){self->discount, 1e-6, method},
                        &(sd_horizon){steps}, &answer));
    return answer;
}

/* Q-value iteration works out every choice. */
TEST(skipping_choices_changes_no_horizon) {
    shape_fn *const shapes[] = {mixed, banded, lopsided};
    const double discounts[] = {0.9, 1, 1.25};
    for (size_t i = 0; i < SD_COUNT(shapes) * SD_COUNT(discounts); i++) {
        workshop self;
        build(&self, shapes[i / SD_COUNT(discounts)], 600, discounts[i % SD_COUNT(discounts)]);
        for (uint64_t steps = 2; steps < 100; steps *= 3)
            expect_same(&self, plan_by(&self, SD_MDP_Q_VALUE_ITERATION, steps),
                        plan_by(&self, SD_MDP_VALUE_ITERATION, steps));
        sd_run_release(&self.run);
    }
}

TEST(threads_change_no_result) {
    workshop self;
    build(&self, mixed, 14000, 0.9);
    sd_mdp_answer answers[2][4];
    for (unsigned i = 0; i < 2; i++) {
        self.run.threads = 1 + 2 * i;
        answers[i][0] = solve_by(&self, SD_MDP_AUTO);
        answers[i][1] = solve_by(&self, SD_MDP_VALUE_ITERATION);
        answers[i][2] = solve_by(&self, SD_MDP_POLICY_ITERATION);
        answers[i][3] = plan_by(&self, SD_MDP_AUTO, 8);
    }
    for (size_t k = 0; k < SD_COUNT(*answers); k++)
        expect_same(&self, answers[0][k], answers[1][k]);
    sd_run_release(&self.run);
}

/* Each limit strikes in another phase; with some room, a leaner method takes over. */
TEST(any_limit_leaves_a_sound_answer) {
    for (int undiscounted = 0; undiscounted < 2; undiscounted++) {
        workshop self;
        build(&self, costly_maze, 32 * 32, undiscounted ? 1 : 0.99);
        self.truth = converge(&self, NULL);
        for (double limit = 1000; limit < 2e6; limit *= 1.2) {
            for (int is_memory = 0; is_memory < 2; is_memory++) {
                sd_run run;
                sd_mdp_answer answer;
                sd_run_init(&run, &self.error);
                if (is_memory) sd_run_limit_memory(&run, (size_t)limit);
                else run.node_limit = (uint64_t)limit / 16;
                sd_status status =
                    sd_mdp_solve(&run, &self.model, (sd_mdp_goal){self.discount, 1e-6}, &answer);
                EXPECT(status == (answer.is_settled ? SD_OK : SD_STOPPED), "limit %g", limit);
                EXPECT(status == SD_OK ||
                           run.stopped == (is_memory ? SD_STOP_MEMORY : SD_STOP_NODES),
                       "limit %g", limit);
                if (answer.values) expect_within_bound(&self, &answer, self.truth);
                sd_run_release(&run);
            }
        }
        sd_run_release(&self.run);
    }
}
